#include "replication/authority/freeze.h"

#include <assert.h>

#include "replication/authority/encode.h"

void tr_freezer_free(tr_freezer *freezer) {
    for (uint32_t i = 0; i < freezer->fields.count; i++) {
        tr_undo_field *saved = &freezer->fields.items[i];
        if (saved->container) tr_container_shadow_free(saved->container);
        free(saved->container);
        free(saved->text);
    }
    tr_vector_free(&freezer->objects);
    tr_vector_free(&freezer->fields);
    tr_vector_free(&freezer->changes);
    tr_vector_free(&freezer->shadows);
}

void tr_snapshots_free(tr_snapshots *snapshots) {
    for (uint32_t i = 0; i < snapshots->records.count; i++) tr_bits_free(&snapshots->records.items[i]);
    tr_vector_free(&snapshots->records);
    tr_vector_free(&snapshots->free_records);
    tr_u64_map_free(&snapshots->record_by_channel);
}

void tr_freezer_save_pose(tr_authority *authority, tr_net_index net) {
    tr_net_object_extra *extra = &authority->extras.items[net];
    if (extra->undo) return;
    tr_vector_push(&authority->freezer.objects, (tr_undo_object){net, 0, tr_net_object_at(authority, net)->pose});
    extra->undo = authority->freezer.objects.count;
}

/* Makes the entry's shadow, a shallow copy so far, own its value. */
static void copy_value(tr_undo_field *saved, const tr_field *field) {
    tr_shadow_field *shadow = &saved->shadow;
    if (!tr_shadow_fits(shadow, field, 0, TR_INLINE_VALUE_MAX)) {
        *shadow = (tr_shadow_field){.changed_tick = TR_SHADOW_OMITTED};
    } else if (field->kind == TR_FIELD_TEXT) {
        if (!saved->text) saved->text = tr_alloc(1, sizeof *saved->text + TR_INLINE_VALUE_MAX);
        memcpy(saved->text, shadow->text, sizeof *saved->text + shadow->text->size);
        shadow->text = saved->text;
    } else if (field->kind == TR_FIELD_SEQUENCE) {
        if (!saved->container) saved->container = tr_alloc(1, sizeof *saved->container);
        saved->container->keyed = shadow->sequence->keyed;
        saved->container->horizon_tick = shadow->sequence->horizon_tick;
        tr_wire_container_copy(&saved->container->list, &shadow->sequence->list);
        shadow->sequence = saved->container;
    }
}

void tr_freezer_save_field(tr_authority *authority, tr_net_index net, uint32_t index) {
    tr_freezer *freezer = &authority->freezer;
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    tr_undo_object *undo = &freezer->objects.items[authority->extras.items[net].undo - 1];
    if (freezer->fields_used == freezer->fields.count) tr_vector_push(&freezer->fields, (tr_undo_field){0});
    tr_undo_field *saved = &freezer->fields.items[freezer->fields_used++];
    saved->index = index;
    saved->older = undo->newest_field;
    saved->shadow = net_object->shadows[index];
    undo->newest_field = freezer->fields_used;
    if (saved->shadow.changed_tick) copy_value(saved, &net_object->layout->fields.items[index]);
}

/* The object as it was before this tick's publishing. Its shadows last until the next call. */
static tr_net_object undone(tr_authority *authority, tr_net_index net) {
    tr_freezer *freezer = &authority->freezer;
    tr_net_object before = *tr_net_object_at(authority, net);
    if (!authority->extras.items[net].undo) return before;

    const tr_undo_object *undo = &freezer->objects.items[authority->extras.items[net].undo - 1];
    freezer->shadows.count = 0;
    for (uint32_t i = 0; i < before.layout->fields.count; i++) tr_vector_push(&freezer->shadows, before.shadows[i]);
    for (uint32_t at = undo->newest_field; at; at = freezer->fields.items[at - 1].older) {
        freezer->shadows.items[freezer->fields.items[at - 1].index] = freezer->fields.items[at - 1].shadow;
    }
    before.shadows = freezer->shadows.items;
    before.pose = undo->pose;
    return before;
}

static void freeze(tr_connection *connection, uint32_t channel_id, const tr_net_object *source) {
    tr_snapshots *snapshots = &connection->snapshots;
    if (snapshots->free_records.count == 0) {
        tr_vector_push(&snapshots->free_records, snapshots->records.count);
        tr_vector_push(&snapshots->records, (tr_bit_writer){0});
    }
    uint32_t place = tr_vector_pop(&snapshots->free_records);
    tr_u64_map_put(&snapshots->record_by_channel, channel_id, place);

    tr_bit_writer *record = &snapshots->records.items[place];
    tr_bits_seek(record, 0);
    tr_view_restart(connection, channel_id, TR_CHANNEL_FULL);
    tr_channel_encode_from(connection, channel_id, source,
                           &(tr_encode_target){record, NULL, &connection->authority->disclosed});
    connection->view.channels.items[channel_id].send_flags |= TR_SEND_FROZEN | TR_SEND_DORMANT;
}

void tr_freeze_drop(tr_connection *connection, uint32_t channel_id) {
    tr_snapshots *snapshots = &connection->snapshots;
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    if (!(channel->send_flags & TR_SEND_FROZEN)) return;
    channel->send_flags &= (uint8_t)~TR_SEND_FROZEN;
    tr_vector_push(&snapshots->free_records, tr_u64_map_get(&snapshots->record_by_channel, channel_id));
    tr_u64_map_remove(&snapshots->record_by_channel, channel_id);
}

void tr_freeze_for_new_call(tr_connection *connection, uint32_t channel_id) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    if (channel->send_flags & TR_SEND_FROZEN) {
        tr_view_restart(connection, channel_id, TR_CHANNEL_FULL);
        return;
    }
    /* Initial-only fields are the exception, since no later record could bring them. */
    const tr_net_object *net_object = tr_net_object_at(connection->authority, channel->net);
    tr_freezer *freezer = &connection->authority->freezer;
    freezer->shadows.count = 0;
    for (uint32_t i = 0; i < net_object->layout->fields.count; i++) {
        tr_condition condition = net_object->layout->fields.items[i].condition;
        tr_vector_push(&freezer->shadows,
                       condition.visible == condition.updated ? (tr_shadow_field){0} : net_object->shadows[i]);
    }
    tr_net_object blank = {.layout = net_object->layout,
                           .id = net_object->id,
                           .shadows = freezer->shadows.items,
                           .fields_tick = net_object->fields_tick};
    freeze(connection, channel_id, &blank);
}

void tr_freeze_write_snapshot(const tr_connection *connection, uint32_t channel_id, tr_bit_writer *out) {
    const tr_snapshots *snapshots = &connection->snapshots;
    assert(connection->view.channels.items[channel_id].state == TR_CHANNEL_FULL);
    const tr_bit_writer *record = &snapshots->records.items[tr_u64_map_get(&snapshots->record_by_channel, channel_id)];
    tr_bits_put_run(out, record->data, record->length);
}

void tr_freezer_note_change(tr_connection *connection, uint32_t channel_id) {
    tr_pin_change change = {connection, channel_id, connection->view.channels.items[channel_id].audience};
    tr_vector_push(&connection->authority->freezer.changes, change);
}

static void apply_change(tr_authority *authority, tr_pin_change change) {
    tr_net_channel *channel = &change.connection->view.channels.items[change.channel_id];
    bool is_frozen = channel->send_flags & TR_SEND_FROZEN;
    assert(channel->relevancy_flags & TR_RELEVANCY_PINNED);
    if (is_frozen && tr_channel_sees_state(channel)) {
        /* Its baseline is of a snapshot, and says nothing of the shadow state. */
        tr_freeze_drop(change.connection, change.channel_id);
        tr_view_restart(change.connection, change.channel_id, TR_CHANNEL_FULL);
    } else if (!is_frozen && !tr_channel_sees_state(channel)) {
        tr_net_object before = undone(authority, channel->net);
        channel->audience = change.old_audience;
        freeze(change.connection, change.channel_id, &before);
    }
}

void tr_freezer_apply(tr_authority *authority) {
    tr_freezer *freezer = &authority->freezer;
    for (uint32_t i = 0; i < freezer->changes.count; i++) apply_change(authority, freezer->changes.items[i]);
    for (uint32_t i = 0; i < freezer->objects.count; i++)
        authority->extras.items[freezer->objects.items[i].net].undo = 0;
    freezer->changes.count = 0;
    freezer->objects.count = 0;
    freezer->fields_used = 0;
}
