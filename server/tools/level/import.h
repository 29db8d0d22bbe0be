/* An import. A reader for each format turns files into actors and pieces of geometry, in Troupe's axes. Then
 *
 *   geometry.c   makes meshes and components of the pieces
 *   naming.c     gives each actor the name that it had in the earlier level
 *   output.c     joins that with what people wrote into the earlier level, and replaces its files
 *
 * Nothing is written until all else has succeeded. */
#pragma once

#include <troupe/mesh.h>

#include "server/tools/level/custom_properties.h"
#include "server/tools/level/source_files.h"
#include "server/tools/level/triangles.h"

#define TR_IMPORT_DISTANCE_MAX_M 1e5f

typedef struct tr_import_options {
    const char *root; /* NULL for each file's own folder */
    uint64_t bytes_max, triangles_max;

    double spacing_m, height_m; /* of height maps: between samples, and from black to white */
    tr_vec3 centre;
    uint64_t raw_columns; /* 0 for a square */
    bool raw_is_big_endian;

    double tile_m, wall_height_m; /* of Tiled's maps */
} tr_import_options;

#define TR_IMPORT_OPTIONS_INIT       \
    {.bytes_max = UINT64_C(4) << 30, \
     .triangles_max = 40000000,      \
     .spacing_m = 1,                 \
     .height_m = 100,                \
     .tile_m = 1,                    \
     .wall_height_m = 3}

/* Geometry in its own frame, which any number of pieces may place. */
typedef struct tr_model {
    char *name;
    tr_triangles triangles;
    tr_mesh *height_field; /* in place of those, of which it has only the bounds */
    uint32_t uses;
    bool is_merged;  /* once: any further copy counts as new triangles */
    char *mesh_name; /* once it is in the level as it is */
} tr_model;

typedef struct tr_piece {
    tr_model *model;
    tr_affine place;   /* in the world */
    uint32_t actor;    /* or TR_NONE, for the level's own geometry */
    uint32_t props;    /* among the import's `shape_props` */
    const char *label; /* for errors; from tr_import_label */
} tr_piece;

typedef struct tr_actor_origin {
    const char *name;   /* the editor's, which others may have too; or "" */
    const char *source; /* tells it from those, if anything does */
    const char *label;  /* from tr_import_label */
} tr_actor_origin;

typedef struct tr_imported_actor {
    json_t *json;
    char *name, *source;
    const char *label;
    tr_transform pose;
    bool is_name_given; /* by a custom property */
    bool has_shape;
} tr_imported_actor;

/* A string among some actor's properties that is to hold another's name. */
typedef struct tr_actor_link {
    json_t *text;
    uint32_t actor;
} tr_actor_link;

typedef struct tr_mesh_file {
    char *name;
    tr_blob bytes;
    bool is_new; /* on the disk */
} tr_mesh_file;

typedef struct tr_import {
    tr_import_options options;
    tr_source_files files;
    tr_error *error;
    json_t *notes; /* an array of lines for the user */

    TR_VECTOR(tr_imported_actor) actors;
    TR_VECTOR(tr_actor_link) links;
    TR_VECTOR(tr_model *) models;
    tr_model *cube;
    TR_VECTOR(tr_piece) pieces;
    TR_VECTOR(char *) labels;
    json_t *shape_props;         /* an array of the different sets of properties that shapes have */
    json_t *shape_props_by_text; /* their indices */
    json_t *level_keys;          /* such as "game_mode" */
    uint64_t triangles_read, actor_bytes;

    json_t *meshes; /* as a level lists them */
    TR_VECTOR(tr_mesh_file) mesh_files;
    uint64_t triangles_written;
} tr_import;

/* Free it whatever follows. Each function leaves its cause in `error`. */
void tr_import_init(tr_import *import, const tr_import_options *options, tr_error *error);
void tr_import_free(tr_import *import);
/* The format is known by the first bytes, and a raw height map by its name. */
tr_status tr_import_read(tr_import *import, const char *path);

/* What readers call. */

void tr_import_note(tr_import *import, const char *format, ...) TR_PRINTF(2, 3);
/* The text lasts as long as the import. */
const char *tr_import_label(tr_import *import, const char *format, ...) TR_PRINTF(2, 3);
/* Before making that many. */
tr_status tr_import_count_triangles(tr_import *import, uint64_t count);
/* Fill its triangles, and finish them, before placing it. */
tr_model *tr_import_add_model(tr_import *import, const char *name);
/* From 0 to 1 on each axis. */
tr_model *tr_import_cube(tr_import *import);
tr_status tr_import_add_piece(tr_import *import, tr_piece piece);
/* Gives the index of a shape's properties, which are `inherited`'s with `own` over them. 0 is none, and `own` may be
 * NULL. */
tr_status tr_import_add_shape_props(tr_import *import, uint32_t inherited, const json_t *own, uint32_t *index);
/* As tr_custom_properties_read, with notes of what it passed over. */
tr_status tr_import_read_custom(tr_import *import, tr_custom_properties *custom, const json_t *source,
                                const char *label);
/* It becomes the last of `actors`. */
tr_status tr_import_add_actor(tr_import *import, const tr_custom_properties *custom, tr_actor_origin origin,
                              const tr_affine *place);
/* Cut to fit a tr_name, with a hash of what is lost. The caller frees it. */
char *tr_import_short_name(const char *name);
json_t *tr_vec3_to_level_json(tr_vec3 vector);
/* Sets "location" and "rotation" in `props`, but for what is zero or is there already. */
void tr_pose_to_level_json(const tr_transform *pose, json_t *props);

/* The readers, and the later steps. `earlier` is the level that is being replaced, or NULL. */

tr_status tr_import_glb(tr_import *import, const char *path, tr_blob file);
tr_status tr_import_gltf(tr_import *import, const char *path, const json_t *json);
tr_status tr_import_tiled(tr_import *import, const char *path, const json_t *json);
tr_status tr_import_png(tr_import *import, const char *path, tr_blob file);
tr_status tr_import_raw(tr_import *import, const char *path, tr_blob file);

tr_status tr_import_name_actors(tr_import *import, const json_t *earlier);
/* Adds to `meshes`, with paths in `mesh_folder`, and gives actors their components. */
tr_status tr_import_build_geometry(tr_import *import, const char *mesh_folder);
