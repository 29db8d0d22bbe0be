/* Players who stand near each other are sent the same actors. Served one after the other, each finds most of what it
 * needs already in the processor's cache. */
#include "base/prefetch.h"
#include "server/daemon/daemon.h"

#define SQUARE_M 16.0f

enum { COORDINATE_BITS = 16 };

static uint64_t spread_bits(float metres) {
    float square = metres / SQUARE_M + (1 << (COORDINATE_BITS - 1));
    uint64_t bits = (uint64_t)TR_CLAMP(square, 0, (1 << COORDINATE_BITS) - 1), spread = 0;
    for (unsigned bit = 0; bit < COORDINATE_BITS; bit++) spread |= (bits >> bit & 1) << 2 * bit;
    return spread;
}

/* By world, and within it along a Z-order curve. */
static uint64_t place_of(const tr_peer *peer) {
    tr_vec3 location = tr_connection_get_viewer(peer->connection)->location;
    return (uint64_t)(uintptr_t)peer->world << 2 * COORDINATE_BITS | spread_bits(location.y) << 1 |
           spread_bits(location.x);
}

/* Shell's sort: it allocates nothing, as qsort may, and is quick on a list that is nearly in order. */
void tr_peers_sort_by_place(tr_peer_list *peers) {
    tr_peer **items = peers->items;
    for (uint32_t i = 0; i < peers->count; i++) items[i]->place = place_of(items[i]);
    for (uint32_t gap = peers->count; gap > 1;) {
        gap = gap / 4 + 1;
        for (uint32_t i = gap; i < peers->count; i++) {
            tr_peer *moving = items[i];
            uint32_t at = i;
            for (; at >= gap && items[at - gap]->place > moving->place; at -= gap) items[at] = items[at - gap];
            items[at] = moving;
        }
    }
}

void tr_peers_prefetch(const tr_peer_list *peers, uint32_t index, tr_tick_step step) {
    /* Short steps must look further ahead for the same time to pass. */
    uint32_t stride = step == TR_STEP_WRITE || step == TR_STEP_QUERY_INTEREST ? 1 : 3;
    if (index + (TR_PREFETCH_DEPTHS + 1) * stride >= peers->count) return;
    tr_peer *const *items = peers->items + index;
    tr_prefetch(items[(TR_PREFETCH_DEPTHS + 1) * stride], offsetof(tr_peer, name));
    for (unsigned depth = 0; depth < TR_PREFETCH_DEPTHS; depth++) {
        tr_connection_prefetch(items[(TR_PREFETCH_DEPTHS - depth) * stride]->connection, step, depth);
    }
}
