/* What a host does for a world's navigation meshes. A world never bakes: it hands out a copy of its obstacles, and gets
 * the tiles back as a command. So its state still follows from its seed and its commands, and no tick waits.
 *
 *     tr_world_take_bake      between ticks
 *     tr_bake_step            on any thread, until it is done
 *     tr_world_give_bake      between ticks
 */
#pragma once

#include <troupe/world.h>

#include "server/world/navigation/tile_cache.h"

typedef struct tr_bake tr_bake;

/* NULL if no more is wanted. Each of its meshes has one out at a time. */
TR_INTERNAL tr_bake *tr_world_take_bake(tr_world *world);
/* Runs the command, and takes the bake. */
TR_INTERNAL void tr_world_give_bake(tr_world *world, tr_bake *bake);
/* Whether a bake is wanted or out. A host that steps a world waits, and so gets the same steps on any machine. */
TR_INTERNAL bool tr_world_awaits_bake(tr_world *world);
/* For one whose world has closed. */
TR_INTERNAL void tr_bake_destroy(tr_bake *bake);

/* Goes on until it would have to bake more than `limit` tiles that the cache lacks. True when it is done. */
TR_INTERNAL bool tr_bake_step(tr_bake *bake, tr_tile_cache *cache, uint32_t limit);
/* How many tiles the cache has lacked. */
TR_INTERNAL uint32_t tr_bake_miss_count(const tr_bake *bake);
/* For a whole mesh, what to file it under: a hash of the level's name and the agent. 0 for a few changed tiles. */
TR_INTERNAL uint64_t tr_bake_file_key(const tr_bake *bake);
/* Once it is done: what tr_tile_cache_read takes. */
TR_INTERNAL void tr_bake_write_file(const tr_bake *bake, tr_string *out);
