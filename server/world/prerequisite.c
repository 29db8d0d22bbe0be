/* Who ticks after whom. Cycles are refused here, so the tick need not look for them. */
#include "server/world/world.h"

/* Whether `from` waits, however indirectly, for `target`. If so, `path` gets the way from the target back to it. */
static bool waits_for(const tr_object *from, const void *target, tr_u64_map *visited, tr_string *path) {
    const tr_cold_data *cold = tr_engine_state_of(from)->cold;
    bool found = from == target;
    if (!found && cold && cold->prerequisites.count && tr_u64_map_get(visited, from->ref.bits) == TR_NONE) {
        tr_u64_map_put(visited, from->ref.bits, 0);
        for (uint32_t i = 0; !found && i < cold->prerequisites.count; i++) {
            const tr_object *first = tr_heap_get(from->heap, cold->prerequisites.items[i], NULL);
            found = first && waits_for(first, target, visited, path);
        }
    }
    if (found) tr_string_appendf(path, "%s, then ", tr_label_of(from).text);
    return found;
}

static bool report_cycle(const void *object, const void *first) {
    tr_u64_map visited = {0};
    tr_string path = {0};
    bool found = waits_for(first, object, &visited, &path);
    if (found) {
        tr_world_log(tr_world_of(object), TR_LOG_ERROR, "a tick prerequisite would close a cycle: %s%s",
                     tr_string_text(&path), tr_label_of(object).text);
    }
    tr_string_free(&path);
    tr_u64_map_free(&visited);
    return found;
}

/* Also drops those that are gone. */
static void drop_prerequisite(const tr_object *object, tr_ref unwanted) {
    tr_cold_data *cold = tr_engine_state_of(object)->cold;
    if (!cold) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cold->prerequisites.count; i++) {
        tr_ref ref = cold->prerequisites.items[i];
        if (!tr_ref_equal(ref, unwanted) && tr_heap_get(object->heap, ref, NULL)) {
            cold->prerequisites.items[kept++] = ref;
        }
    }
    cold->prerequisites.count = kept;
}

tr_status tr_tick_add_prerequisite(const void *object, const void *first) {
    TR_TRY(TR_GUARD_ANY(TR_CHANGES, object));
    TR_TRY(TR_GUARD_ANY(TR_CHANGES, first));
    bool may_be_awaited = object == first || tr_has_flag(object, TR_FLAG_PREREQUISITE);
    if (may_be_awaited && report_cycle(object, first)) return TR_ERR_INVALID;

    drop_prerequisite(object, tr_ref_to(first));
    tr_engine_state_of(first)->flags |= TR_FLAG_PREREQUISITE;
    tr_cold_data *cold = tr_cold_data_of(object);
    tr_vector_push(&cold->prerequisites, tr_ref_to(first));
    tr_ticks_refresh(&tr_world_of(object)->ticks, object);
    return TR_OK;
}

tr_status tr_tick_remove_prerequisite(const void *object, const void *first) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, object));
    TR_TRY(TR_GUARD_ANY(TR_READS, first));
    drop_prerequisite(object, tr_ref_to(first));
    tr_ticks_refresh(&tr_world_of(object)->ticks, object);
    return TR_OK;
}
