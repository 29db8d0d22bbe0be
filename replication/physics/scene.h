/* The shapes of one world, and the questions that can be asked of them. An answer depends only on which colliders the
 * scene holds, never on the order in which they came, so a client's copy answers as the server's does. */
#pragma once

#include "base/u64_map.h"
#include "replication/physics/mesh.h"

/* The channels below this are the level's: WorldStatic and WorldDynamic. */
enum { TR_LEVEL_CHANNELS = 2, TR_SCENE_CHANNELS = 32 };

/* How a collider moved during the last tick. */
typedef struct tr_collider_motion {
    tr_vec3 linear;  /* of its centre, in metres */
    tr_vec3 angular; /* the axis that it turned about, times the radians */
} tr_collider_motion;

typedef struct tr_collider {
    uint32_t id; /* the caller's choice, but never 0 */
    bool refuses_riders;
    bool is_forecast;     /* on a client: its pose is a guess at the server's, and not its bits */
    uint64_t owner;       /* the actor that it is part of, in the caller's numbering */
    uint64_t attach_root; /* the top of that actor's chain of attachments, which may be the owner */
    void *user;
    tr_posed_shape posed;
    tr_filter filter;
    tr_collider_motion motion; /* kept only for structure */
    const tr_mesh *mesh;       /* or NULL. The caller keeps it, and `posed` is then a box round it */
    tr_vec3 mesh_scale;
} tr_collider;

/* As for two shapes. A separation that is above `range` may be given as INFINITY. */
tr_separation tr_collider_separation(const tr_posed_shape *shape, const tr_collider *collider, float range);
bool tr_collider_sweep(const tr_posed_shape *mover, tr_vec3 delta, const tr_collider *collider, tr_contact *contact);

/* Walls and floors, and whatever else can be stood on; but not a pawn's capsule or a bullet. */
static inline bool tr_collider_is_structure(const tr_collider *collider) {
    return collider->filter.blocks && (collider->filter.channel < TR_LEVEL_CHANNELS || !collider->refuses_riders);
}

static inline bool tr_collider_is_moving(const tr_collider *collider) {
    const tr_vec3 zero = {0, 0, 0};
    return !tr_vec3_equal(collider->motion.linear, zero) || !tr_vec3_equal(collider->motion.angular, zero);
}

/* How far a point that is fixed to it moved, to first order in the angle. */
static inline tr_vec3 tr_collider_motion_at(const tr_collider *collider, tr_vec3 point) {
    tr_vec3 arm = tr_vec3_sub(point, collider->posed.centre);
    return tr_vec3_add(collider->motion.linear, tr_vec3_cross(collider->motion.angular, arm));
}

tr_collider_motion tr_motion_between(const tr_posed_shape *before, const tr_posed_shape *after);
/* At least as far as any point of it moved. */
float tr_collider_motion_bound(const tr_collider *collider);

typedef struct tr_scene_slot {
    tr_collider collider;
    uint32_t leaf;
} tr_scene_slot;

/* The colliders of one channel. A search skips those of the channels that it excludes, or that exclude it. */
typedef struct tr_scene_layer {
    tr_tree tree;
    uint32_t answers;   /* the channels that any has blocked or overlapped since the tree was last empty */
    bool has_structure; /* likewise */
} tr_scene_layer;

enum { TR_NEIGHBOURS_MAX = 128 };

/* All the colliders within some bounds that one probe considers. */
typedef struct tr_neighbourhood {
    tr_bounds bounds;
    uint32_t count;
    struct {
        tr_bounds bounds;
        const tr_collider *collider;
    } items[TR_NEIGHBOURS_MAX];
} tr_neighbourhood;

/* Zeroed is empty. */
struct tr_scene {
    TR_VECTOR(tr_scene_slot) slots;
    tr_u64_map slot_by_id;
    tr_scene_layer layers[TR_SCENE_CHANNELS];
    uint32_t occupied; /* a bit for each layer that is not empty */
    /* NULL, but in a passing copy of the scene for that probe. A search that stays within it then reads no tree. */
    const tr_neighbourhood *neighbourhood;
    float motion_max_m; /* no collider moved further. Putting one raises it, and the owner lowers it */
};

/* Adds the collider, or replaces the one with its id. */
void tr_scene_put(tr_scene *scene, const tr_collider *collider);
void tr_scene_remove(tr_scene *scene, uint32_t id);
/* NULL for a miss. The pointer lasts until the scene changes. */
const tr_collider *tr_scene_find(const tr_scene *scene, uint32_t id);
void tr_scene_free(tr_scene *scene);

static inline bool tr_filters_block(tr_filter a, tr_filter b) {
    return a.blocks & TR_CHANNEL_BIT(b.channel) && b.blocks & TR_CHANNEL_BIT(a.channel);
}

/* Whether they block or overlap. */
static inline bool tr_filters_meet(tr_filter a, tr_filter b) {
    return (a.blocks | a.overlaps) & TR_CHANNEL_BIT(b.channel) && (b.blocks | b.overlaps) & TR_CHANNEL_BIT(a.channel);
}

/* A shape that is swept through the scene or tested against it, and which colliders it passes through. */
typedef struct tr_probe {
    tr_posed_shape posed;
    tr_filter filter;
    uint64_t skipped_owner; /* or 0 */
    uint64_t skipped_root;  /* or 0 */
    uint32_t skipped_id;    /* or 0 */
    bool only_structure;
    bool (*accepts)(void *user, const tr_collider *collider); /* or NULL */
    void *user;
} tr_probe;

bool tr_probe_considers(const tr_probe *probe, const tr_collider *collider);

/* Finds the first collider that blocks the probe on its way. */
bool tr_scene_sweep(const tr_scene *scene, const tr_probe *probe, tr_vec3 delta, tr_contact *contact);
/* One collider's part in that: replaces `*contact`, which starts with a share of INFINITY, if it is met sooner. */
void tr_probe_sweep(const tr_probe *probe, tr_vec3 delta, const tr_collider *collider, tr_contact *contact);
/* The blocking collider that is nearest, or that the probe is deepest in; NULL if none is within `range`. */
const tr_collider *tr_scene_nearest(const tr_scene *scene, const tr_probe *probe, float range, tr_separation *gap);

/* Goes through the colliders that block or overlap the probe and are near its way, in no set order. */
typedef struct tr_scene_search {
    const tr_scene *scene;
    const tr_probe *probe;
    uint32_t layers_left; /* bits */
    uint32_t neighbours_left;
    tr_tree_query query;
} tr_scene_search;

void tr_scene_search_begin(tr_scene_search *search, const tr_scene *scene, const tr_probe *probe, float margin,
                           tr_vec3 delta);
bool tr_scene_search_next(tr_scene_search *search, const tr_collider **found);

/* For a probe that is about to make many searches within `margin` of where it is. False if there are too many. */
bool tr_scene_find_neighbours(const tr_scene *scene, const tr_probe *probe, tr_vec3 margin, tr_neighbourhood *found);
