#include "replication/authority/encode.h"

typedef struct record_encoder {
    tr_connection *connection;
    uint32_t channel;
    const tr_entry *entry;
    const tr_subject *subject;
    tr_bit_writer *out;
    tr_share_list *shares;
    tr_encoded result;
} record_encoder;

/* A field that has never left its default has tick 0, and a full record's baseline is 0, so one test serves both. */
static uint32_t next_owed_field(const record_encoder *encoder, uint32_t index) {
    const tr_entry *entry = encoder->entry;
    const tr_layout *layout = encoder->subject->layout;
    if (encoder->subject->fields_tick <= entry->acked_tick) return TR_NONE;
    bool is_first = !(entry->standing & TR_STANDING_HELD);
    for (; index < layout->fields.count; index++) {
        if (encoder->subject->cells[index].changed_tick <= entry->acked_tick) continue;
        tr_condition condition = layout->fields.items[index].condition;
        if ((is_first ? tr_condition_shows : tr_condition_updates)(condition, entry->audience)) return index;
    }
    return TR_NONE;
}

static void note_share(const record_encoder *encoder, uint32_t counter, size_t start) {
    if (!encoder->shares) return;
    tr_vector_push(encoder->shares, (tr_share){encoder->subject->layout->first_counter + counter,
                                               (uint32_t)(encoder->out->length - start)});
}

static void write_field(record_encoder *encoder, uint32_t index) {
    const tr_field *field = &encoder->subject->layout->fields.items[index];
    const tr_cell *cell = &encoder->subject->cells[index];
    bool detached =
        encoder->entry->duty & TR_DUTY_DETACHED && tr_streams_has(encoder->connection, encoder->channel, index);
    if (!detached && tr_cell_fits(cell, field, encoder->entry->acked_tick, TR_INLINE_VALUE_MAX)) {
        tr_cell_write(cell, field, encoder->entry->acked_tick, encoder->out);
        return;
    }
    if (!detached) tr_streams_add(encoder->connection, encoder->channel, index);
    encoder->result.detached = true;
    tr_bits_put(encoder->out, TR_VALUE_STREAMED, TR_FORM_BITS);
}

/* Each field's number is one more than the count of those skipped; 0 ends the list. */
static void write_fields(record_encoder *encoder, uint32_t first) {
    for (uint32_t index = first, next = 0; index != TR_NONE; next = index + 1, index = next_owed_field(encoder, next)) {
        size_t start = encoder->out->length;
        tr_bits_put_golomb(encoder->out, index - next + 1, TR_FIELD_ORDER);
        write_field(encoder, index);
        note_share(encoder, 1 + encoder->subject->layout->fields.items[index].property->index, start);
    }
    tr_bits_put_golomb(encoder->out, 0, TR_FIELD_ORDER);
}

static void write_full(record_encoder *encoder) {
    const tr_subject *subject = encoder->subject;
    tr_id_write(subject->id, encoder->out);
    tr_bits_put_golomb(encoder->out, subject->layout->index, TR_CLASS_ORDER);
    tr_bits_put(encoder->out, encoder->entry->audience, TR_AUDIENCE_BITS);
    if (subject->layout->location) tr_pose_write(&subject->layout->pose_format, &subject->pose, encoder->out);
    write_fields(encoder, next_owed_field(encoder, 0));
}

TR_ALWAYS_INLINE tr_pose_form choose_pose_form(const tr_subject *subject, uint64_t tick, uint64_t acked_tick,
                                               tr_baseline baseline, tr_residual *residual) {
    if (subject->pose_tick <= acked_tick) return TR_POSE_SAME;
    tr_wire_pose predicted;
    if (baseline.age == 0 || !tr_pose_predict(&subject->history, true, tick, baseline, &predicted) ||
        !tr_residual_between(&subject->layout->pose_format, &predicted, &subject->pose, residual)) {
        return TR_POSE_ABSOLUTE;
    }
    return tr_residual_is_planar(residual) ? TR_POSE_PLANAR : TR_POSE_SPATIAL;
}

static void write_update(record_encoder *encoder, tr_baseline baseline) {
    const tr_pose_format *format = &encoder->subject->layout->pose_format;
    tr_residual residual = {0};
    tr_pose_form form = choose_pose_form(encoder->subject, encoder->connection->authority->tick,
                                         encoder->entry->acked_tick, baseline, &residual);
    uint32_t first_field = next_owed_field(encoder, 0);
    bool has_fields = first_field != TR_NONE;
    encoder->result.empty = form == TR_POSE_SAME && !has_fields;
    encoder->result.uses_baseline = form == TR_POSE_PLANAR || form == TR_POSE_SPATIAL;

    if (form == TR_POSE_PLANAR && !has_fields) {
        tr_bits_put(encoder->out, 1, 1);
    } else {
        tr_bits_put(encoder->out, (uint64_t)form << 1 | (uint64_t)has_fields << (1 + TR_FORM_BITS), 2 + TR_FORM_BITS);
    }
    if (encoder->result.uses_baseline) tr_residual_write(format, baseline, &residual, encoder->out);
    if (form == TR_POSE_ABSOLUTE) tr_pose_write(format, &encoder->subject->pose, encoder->out);
    if (has_fields) write_fields(encoder, first_field);
}

tr_code tr_subject_encode_move(const tr_subject *subject, uint64_t tick, uint64_t acked_tick, tr_baseline baseline,
                               unsigned length_max) {
    tr_residual residual;
    if (subject->fields_tick > acked_tick ||
        choose_pose_form(subject, tick, acked_tick, baseline, &residual) != TR_POSE_PLANAR)
        return (tr_code){0, 0};
    tr_code code = tr_residual_planar_code(&subject->layout->pose_format, baseline, &residual, length_max - 1);
    return code.length ? tr_code_join((tr_code){1, 1}, code) : code;
}

tr_encoded tr_entry_encode(tr_connection *connection, uint32_t channel, tr_baseline baseline, tr_bit_writer *out,
                           tr_share_list *shares) {
    const tr_entry *entry = &connection->view.entries.items[channel];
    record_encoder encoder = {connection, channel, entry, tr_subject_at(connection->authority, entry->net),
                              out,        shares,  {0}};
    if (entry->duty & TR_DUTY_FULL) {
        write_full(&encoder);
    } else {
        write_update(&encoder, baseline);
    }
    return encoder.result;
}
