/* Players who stand near each other are sent the same actors. Served one after the other, each finds most of what it
 * needs already in the processor's cache. No game can tell the order. */
#include "server/host/internal.h"

#define SQUARE_M 16.0f

enum { COORDINATE_BITS = 16 };

static uint64_t spread_bits(float metres) {
    float square = metres / SQUARE_M + (1 << (COORDINATE_BITS - 1));
    uint64_t bits = (uint64_t)TR_CLAMP(square, 0, (1 << COORDINATE_BITS) - 1), spread = 0;
    for (unsigned bit = 0; bit < COORDINATE_BITS; bit++) spread |= (bits >> bit & 1) << 2 * bit;
    return spread;
}

/* By world, and within it along a Z-order curve. */
static uint64_t sort_key_of(const tr_session *session) {
    uint64_t world = session->world ? tr_id_range_of(tr_world_last_id(session->world->world)) : 0;
    tr_vec3 location = tr_connection_get_viewer(session->connection)->location;
    return world << 2 * COORDINATE_BITS | spread_bits(location.y) << 1 | spread_bits(location.x);
}

/* Shell's sort: it allocates nothing, as qsort may, and is quick on a list that is nearly in order. */
void tr_sessions_sort_by_location(tr_session_list *list) {
    tr_session **items = list->items;
    for (uint32_t i = 0; i < list->count; i++) items[i]->sort_key = sort_key_of(items[i]);
    for (uint32_t gap = list->count; gap > 1;) {
        gap = gap / 4 + 1;
        for (uint32_t i = gap; i < list->count; i++) {
            tr_session *moving = items[i];
            uint32_t at = i;
            while (at >= gap && items[at - gap]->sort_key > moving->sort_key) {
                items[at] = items[at - gap];
                at -= gap;
            }
            items[at] = moving;
        }
    }
}
