#include <stdio.h>

#include "replication/authority/connection_state.h"

enum { DEFAULT_CALL_BYTES_PER_TICK = 4 * 1024 * 1024, DEFAULT_ENTRIES_PER_TICK = 16384 };

tr_authority *tr_authority_create(const tr_authority_options *options) {
    tr_authority *authority = tr_alloc(1, sizeof *authority);
    authority->options = *options;
    if (!options->call_bytes_per_tick) authority->options.call_bytes_per_tick = DEFAULT_CALL_BYTES_PER_TICK;
    if (!options->entries_per_tick) authority->options.entries_per_tick = DEFAULT_ENTRIES_PER_TICK;
    tr_schema_retain(options->schema);
    authority->free_shadows = tr_alloc(tr_schema_layout_count(options->schema), sizeof *authority->free_shadows);
    authority->has_moved = tr_alloc(tr_schema_layout_count(options->schema), sizeof(bool));
    authority->backpressure.relays = tr_alloc(tr_schema_rpc_count(options->schema), sizeof(bool));
    authority->write_check.reported = tr_alloc(tr_schema_counter_count(options->schema), sizeof(bool));
    tr_pose_tuner_init(&authority->pose_tuner);
    /* Slot 0 stands for none. */
    tr_authority_add_slot(authority);
    return authority;
}

static void free_pools(tr_authority *authority) {
    for (uint32_t i = 0; i < tr_schema_layout_count(authority->options.schema); i++) {
        tr_block_pool_free(&authority->free_shadows[i]);
    }
    free(authority->free_shadows);
    free(authority->has_moved);
    tr_history_pool_free(&authority->histories);
}

void tr_authority_destroy(tr_authority *authority) {
    if (!authority) return;
    while (authority->connections.count) {
        tr_connection *connection = authority->connections.items[0];
        tr_connection_close(connection, TR_CLOSE_SHUTDOWN, "the world has ended");
        tr_connection_abandon(connection);
    }
    for (tr_net_index net = 1; net < authority->net_objects.count; net++) {
        const tr_net_object *net_object = tr_net_object_at(authority, net);
        if (net_object->object) tr_authority_remove(authority, net);
        if (!net_object->layout) continue;
        tr_net_object_finalize_removal(authority, net);
        tr_net_object_release(authority, net);
    }
    free_pools(authority);
    tr_vector_free(&authority->net_objects);
    tr_vector_free(&authority->changed_ticks);
    tr_vector_free(&authority->free_nets);
    tr_vector_free(&authority->pending);
    tr_vector_free(&authority->comparisons);
    tr_vector_free(&authority->relevancy_dirty);
    tr_vector_free(&authority->dying);
    tr_vector_free(&authority->woken);
    tr_vector_free(&authority->connections);
    tr_vector_free(&authority->observers);
    tr_watchers_free(&authority->watchers);
    tr_vector_free(&authority->encoded_values);
    tr_write_check_free(&authority->write_check);
    free(authority->backpressure.relays);
    tr_vector_free(&authority->outgoing);
    tr_vector_free(&authority->outgoing_refs);
    tr_vector_free(&authority->extras);
    tr_reference_index_free(&authority->references);
    tr_disclosed_field_free(&authority->disclosed);
    tr_freezer_free(&authority->freezer);
    tr_gradual_encodes_free(&authority->gradual);
    tr_warm_memory_free(&authority->warm_memory);
    tr_sight_free(&authority->sight);
    tr_u64_map_free(&authority->net_by_id);
    tr_u64_map_free(&authority->everywhere);
    tr_u64_map_free(&authority->hooked);
    tr_move_cache_free(&authority->move_cache);
    tr_grid_free(&authority->grid);
    tr_grid_free(&authority->dormant_grid);
    tr_shadow_scratch_free(&authority->scratch);
    tr_string_free(&authority->outgoing_bytes);
    tr_string_free(&authority->message);
    tr_frames_free(&authority->frames);
    tr_schema_release(authority->options.schema);
    free(authority);
}

void tr_authority_report(const tr_authority *authority, tr_connection *connection, const char *format, ...) {
    const tr_authority_host *host = &authority->options.host;
    if (!host->on_problem) return;
    char text[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    host->on_problem(host->user, connection, text);
}

bool tr_authority_has_work(const tr_authority *authority) {
    return authority->connections.count || authority->pending.count || authority->gradual.jobs.count ||
           authority->options.check_writes;
}

const tr_authority_stats *tr_authority_get_stats(const tr_authority *authority) {
    return &authority->stats;
}

uint64_t tr_policy_custom_bit(const tr_class *cls, const tr_property *property) {
    return tr_class_custom_bit(cls, property);
}
