/* Where a pawn can walk. The answers come from a navigation mesh: the floor that a pawn of one size can stand on, as
 * polygons. It is baked beside the tick from the shapes that block that pawn and are at rest, when it is first asked
 * for, and follows those shapes as they change. An AI controller finds and follows paths by itself:
 * <troupe/controller.h>.
 *
 * In each function `pawn` gives the size, step, slope and what blocks it; NULL stands for a tr_default_pawn. They
 * answer at once, as a trace does, and leave their outputs alone unless they give TR_PATH_FOUND. */
#pragma once

#include <troupe/pawn.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

// clang-format off
/** The answer to a question about the navigation mesh. */
TENUM()
typedef enum tr_path_result {
    /** The call was refused, and the log says why. */
    TR_PATH_REFUSED TMETA(Name="Refused"),
    TR_PATH_FOUND TMETA(Name="Found"),
    /** The mesh is being baked. Ask again in a later tick. */
    TR_PATH_PENDING TMETA(Name="Pending"),
    /** No way leads there. */
    TR_PATH_NO_PATH TMETA(Name="NoPath"),
    /** The pawn could not stand at the start, or anywhere near it. */
    TR_PATH_OFF_MESH TMETA(Name="OffMesh"),
    /** The search is too large, or the world has meshes for too many sizes of pawn. */
    TR_PATH_LIMIT TMETA(Name="Limit"),
} tr_path_result;
// clang-format on

enum { TR_PATH_CORNERS_MAX = 256 };

/* Straight lines between corners, on the floor. The first is the start. */
typedef struct tr_nav_path {
    uint32_t count;  /* of corners */
    bool is_partial; /* it was too long, and ends on the way: ask again from there */
    float length_m;
    tr_vec3 corners[TR_PATH_CORNERS_MAX];
} tr_nav_path;

/** Has the mesh baked, if nothing has asked for it yet. True once it is there and shows the shapes as they are now. */
TFUNCTION(BlueprintCallable, Category="Navigation")
TR_API bool tr_world_prepare_paths(TPARAM(Context) tr_world *world, const tr_pawn *pawn);

/* A short way from one point to another. Each stands for the floor that is nearest to it. */
TR_API tr_path_result tr_world_find_path(tr_world *world, const tr_pawn *pawn, tr_vec3 from, tr_vec3 to,
                                         tr_nav_path *path);

/** The nearest place to stand, at most `range` metres to the side, above or below. OffMesh if there is none. */
TFUNCTION(BlueprintCallable, Category="Navigation")
TR_API tr_path_result tr_world_find_walkable_point(TPARAM(Context) tr_world *world, const tr_pawn *pawn, tr_vec3 point,
                                                          TPARAM(Default=2) float range, tr_vec3 *nearest);

/** A place within `radius` metres of `origin`, seen from above, that can be walked to. It is drawn from the world's
 * seed. */
TFUNCTION(BlueprintCallable, Category="Navigation")
TR_API tr_path_result tr_world_find_random_point(TPARAM(Context) tr_world *world, const tr_pawn *pawn, tr_vec3 origin,
                                                        TPARAM(Default=10) float radius, tr_vec3 *point);

/** Found if the pawn can walk there in a straight line. NoPath if not, and then too `stop` is how far it gets. */
TFUNCTION(BlueprintCallable, Category="Navigation", Keywords="ray cast")
TR_API tr_path_result tr_world_walk_trace(TPARAM(Context) tr_world *world, const tr_pawn *pawn, tr_vec3 from,
                                                 tr_vec3 to, tr_vec3 *stop);

TR_END_DECLS
