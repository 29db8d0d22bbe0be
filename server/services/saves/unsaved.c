/* A transient world, or any with saving off, is in no checkpoint. But its players' data and what it has sent to other
 * worlds are, so its game may ask for one all the same. */
#include "server/services/saves/internal.h"

static bool is_unsaved(const tr_saves *self, tr_world *world) {
    return !self->plan || tr_world_is_transient(world);
}

bool tr_saves_unsaved_wants_checkpoint(const tr_saves *self) {
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) {
        tr_world *world = worlds->items[i]->world;
        if (is_unsaved(self, world) && tr_world_wants_checkpoint(world)) return true;
    }
    return false;
}

/* No start will bring these worlds back, so what Logout writes must be in the last checkpoint. */
void tr_saves_unsaved_begin_checkpoint(const tr_saves *self) {
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) {
        if (!is_unsaved(self, worlds->items[i]->world)) continue;
        if (self->is_last) tr_host_empty_world(self->host, worlds->items[i]);
        tr_world_begin_checkpoint(worlds->items[i]->world);
    }
}

void tr_saves_unsaved_end_checkpoint(const tr_saves *self) {
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) {
        tr_world *world = worlds->items[i]->world;
        if (is_unsaved(self, world)) tr_world_end_checkpoint(world, self->error.status == TR_OK);
    }
}
