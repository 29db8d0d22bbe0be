/* What the tests of navigation build their levels from. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum BlockForm {
    BLOCK_BOX,
    BLOCK_SPHERE,
    /** One quad of a mesh, which rises along x from the bottom of the box to its top. */
    BLOCK_RAMP,
    /** A height field that fills the box with rolling hills. */
    BLOCK_HILLS,
} BlockForm;

TCLASS()
typedef struct Block {
    tr_actor base;
    TPROPERTY() BlockForm form;
    TPROPERTY() tr_vec3 size;
    TPROPERTY() TREF(tr_shape_component) shape;
} Block;

TFUNCTION(Override)
void Block_OnConstruction(Block *self);

/** Counts how its moves end. */
TCLASS()
typedef struct Hunter {
    tr_ai_controller base;
    TPROPERTY() uint32_t endings;
    TPROPERTY() tr_move_result heard;
} Hunter;

TFUNCTION(Override)
void Hunter_OnMoveCompleted(Hunter *self);

TFUNCTION(Override)
void Hunter_OnMoveFailed(Hunter *self, tr_move_result cause);
