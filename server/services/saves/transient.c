/* A transient world is in no checkpoint, but its players' data and what it has sent to other worlds are. So its game
 * may ask for one all the same. */
#include "server/services/saves/internal.h"

bool tr_saves_transient_wants_checkpoint(const tr_saves *self) {
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) {
        tr_world *world = worlds->items[i]->world;
        if (tr_world_is_transient(world) && tr_world_wants_checkpoint(world)) return true;
    }
    return false;
}

void tr_saves_transient_begin_checkpoint(const tr_saves *self) {
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) {
        if (tr_world_is_transient(worlds->items[i]->world)) tr_world_begin_checkpoint(worlds->items[i]->world);
    }
}

void tr_saves_transient_end_checkpoint(const tr_saves *self) {
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) {
        tr_world *world = worlds->items[i]->world;
        if (tr_world_is_transient(world)) tr_world_end_checkpoint(world, self->error.status == TR_OK);
    }
}
