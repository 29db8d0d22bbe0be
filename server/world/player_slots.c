#include "server/world/player_slots.h"

#include <assert.h>

#include "server/world/save/save_format.h"

tr_player_slots *tr_game_player_slots(const tr_game *game) {
    return game->player_slots;
}

tr_player_slots *tr_player_slots_create(const tr_class *cls) {
    tr_player_slots *slots = tr_alloc(1, sizeof *slots);
    slots->cls = cls;
    return slots;
}

void tr_player_slots_destroy(tr_player_slots *slots) {
    if (!slots) return;
    while (slots->all.count) tr_player_slots_remove(slots, tr_vector_last(&slots->all));
    tr_vector_free(&slots->all);
    tr_u64_map_free(&slots->by_client_id);
    free(slots);
}

tr_player_slot *tr_player_slots_find(const tr_player_slots *slots, uint64_t client_id) {
    uint32_t index = tr_u64_map_get(&slots->by_client_id, client_id);
    return index == TR_NONE ? NULL : slots->all.items[index];
}

tr_player_slot *tr_player_slots_add(tr_player_slots *slots, uint64_t client_id) {
    assert(!tr_player_slots_find(slots, client_id));
    tr_player_slot *slot = tr_alloc(1, sizeof *slot);
    *slot = (tr_player_slot){.client_id = client_id, .is_new = true};
    slot->values = tr_player_data_create(slots->cls, client_id);
    tr_u64_map_put(&slots->by_client_id, client_id, slots->all.count);
    tr_vector_push(&slots->all, slot);
    return slot;
}

void tr_player_slots_remove(tr_player_slots *slots, tr_player_slot *slot) {
    assert(!slot->actor);
    uint64_t last_id = tr_vector_last(&slots->all)->client_id;
    uint32_t index = tr_u64_map_swap_remove(&slots->by_client_id, slot->client_id, last_id);
    tr_vector_swap_remove(&slots->all, index);
    tr_player_data_destroy(slot->values);
    tr_string_free(&slot->name);
    free(slot);
}

tr_player_data *tr_player_data_create(const tr_class *cls, uint64_t client_id) {
    tr_player_data *data = tr_alloc_aligned(cls->size, cls->align);
    tr_object_init(cls, data);
    data->client_id = client_id;
    return data;
}

void tr_player_data_destroy(tr_player_data *data) {
    tr_object_deinit(data);
    free(data);
}

bool tr_player_data_keeps(const tr_property *property) {
    return property->index >= TR_CLASS(tr_player_data)->property_count && !tr_property_is_transient(property);
}

void tr_player_data_copy(void *to, const void *from) {
    const tr_class *cls = tr_class_of(to);
    assert(cls == tr_class_of(from));
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (!tr_player_data_keeps(property)) continue;
        tr_value_copy(property->type, (char *)to + property->offset, (const char *)from + property->offset);
    }
}

tr_status tr_player_data_check_class(const tr_class *cls, tr_error *error) {
    if (tr_class_is_transient(cls)) return tr_fail(error, TR_ERR_INVALID, "player data %s is Transient", cls->name);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (!tr_player_data_keeps(property) || !(property->type->flags & TR_TYPE_HAS_REFS)) continue;
        return tr_fail(error, TR_ERR_TYPE,
                       "%s.%s refers to an object, and player data outlasts every world; keep a name or a class "
                       "instead, or mark it Transient",
                       cls->name, property->name);
    }
    return TR_OK;
}
