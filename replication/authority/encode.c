#include "replication/authority/encode.h"

#include <assert.h>

typedef struct record_encoder {
    tr_connection *connection;
    uint32_t channel_id;
    const tr_net_channel *channel;
    uint64_t acked_tick;
    const tr_net_object *net_object;
    tr_bit_writer *out;
    tr_property_bits_list *property_bits;
    tr_disclosed_field *scratch;
    tr_encoded result;
} record_encoder;

/* A field that has never left its default has tick 0, and a full record's baseline is 0, so one test serves both. */
static uint32_t next_owed_field(const record_encoder *encoder, uint32_t index) {
    const tr_net_channel *channel = encoder->channel;
    const tr_layout *layout = encoder->net_object->layout;
    bool is_revealing = channel->send_flags & TR_SEND_REVEALING && channel->state == TR_CHANNEL_OPEN;
    if (encoder->net_object->fields_tick <= encoder->acked_tick && !is_revealing) return TR_NONE;
    bool is_first = !(channel->relevancy_flags & TR_RELEVANCY_HELD);
    for (; index < layout->fields.count; index++) {
        if (is_revealing &&
            tr_disclosure_owes_field(encoder->connection, encoder->channel_id, index, encoder->acked_tick))
            return index;
        if (encoder->net_object->shadows[index].changed_tick <= encoder->acked_tick) continue;
        tr_condition condition = layout->fields.items[index].condition;
        if ((is_first ? tr_condition_shows : tr_condition_updates)(condition, channel->audience)) return index;
    }
    return TR_NONE;
}

static void count_property_bits(const record_encoder *encoder, uint32_t counter, size_t start) {
    if (!encoder->property_bits) return;
    tr_vector_push(encoder->property_bits, (tr_property_bits){encoder->net_object->layout->first_counter + counter,
                                                              (uint32_t)(encoder->out->length - start)});
}

static void write_field(record_encoder *encoder, uint32_t index) {
    const tr_field *field = &encoder->net_object->layout->fields.items[index];
    const tr_shadow_field *shadow = &encoder->net_object->shadows[index];
    bool out_of_band = encoder->channel->send_flags & TR_SEND_OUT_OF_BAND &&
                       tr_large_values_has(encoder->connection, encoder->channel_id, index);
    if (!out_of_band && shadow->changed_tick != TR_SHADOW_OMITTED) {
        uint64_t baseline_tick = encoder->acked_tick;
        if (field->has_refs) {
            shadow = tr_disclose_field(encoder->connection, encoder->channel_id, field, shadow, baseline_tick,
                                       &encoder->result.withheld, encoder->scratch);
            encoder->result.is_private |= encoder->scratch->is_private;
        }
        if (tr_shadow_fits(shadow, field, baseline_tick, TR_INLINE_VALUE_MAX)) {
            tr_shadow_write(shadow, field, baseline_tick, encoder->out);
            return;
        }
    }
    if (!out_of_band) tr_large_values_add(encoder->connection, encoder->channel_id, index);
    encoder->result.is_private = true;
    tr_bits_put(encoder->out, TR_VALUE_OUT_OF_BAND, TR_FORM_BITS);
}

/* Each field's number is one more than the count of those skipped; 0 ends the list. */
static void write_fields(record_encoder *encoder, uint32_t first) {
    uint32_t index = first, next = 0;
    while (index != TR_NONE) {
        size_t start = encoder->out->length;
        tr_bits_put_golomb(encoder->out, index - next + 1, TR_FIELD_ORDER);
        write_field(encoder, index);
        count_property_bits(encoder, 1 + encoder->net_object->layout->fields.items[index].property->index, start);
        next = index + 1;
        index = next_owed_field(encoder, next);
    }
    tr_bits_put_golomb(encoder->out, 0, TR_FIELD_ORDER);
}

static void write_full(record_encoder *encoder) {
    const tr_net_object *net_object = encoder->net_object;
    tr_id_write(net_object->id, encoder->out);
    tr_bits_put_golomb(encoder->out, net_object->layout->index, TR_CLASS_ORDER);
    tr_bits_put(encoder->out, encoder->channel->audience, TR_AUDIENCE_BITS);
    if (net_object->layout->location) tr_pose_write(&net_object->layout->pose_format, &net_object->pose, encoder->out);
    write_fields(encoder, next_owed_field(encoder, 0));
}

static inline tr_pose_form usual_form(const tr_pose_codec *codec) {
    return codec->coding.is_spatial ? TR_POSE_SPATIAL : TR_POSE_PLANAR;
}

TR_ALWAYS_INLINE tr_pose_form choose_pose_form(const tr_net_object *net_object, uint64_t tick, uint64_t acked_tick,
                                               const tr_pose_codec *codec, tr_residual *residual) {
    if (net_object->pose_tick <= acked_tick) return TR_POSE_SAME;
    tr_pose_pair pair;
    tr_sample_ages ages = tr_usual_sample_ages(codec->baseline, true);
    if (codec->baseline.age == 0 || !tr_pose_history_pair(&net_object->history, tick, codec->baseline, &ages, &pair) ||
        !tr_residual_between(&net_object->layout->pose_format, codec, pair, &net_object->pose, residual)) {
        return TR_POSE_ABSOLUTE;
    }
    return tr_residual_is_planar(residual) ? usual_form(codec) : TR_POSE_SPATIAL;
}

static void write_update(record_encoder *encoder, tr_baseline baseline) {
    const tr_authority *authority = encoder->connection->authority;
    tr_pose_codec codec = tr_pose_tuner_codec(&authority->pose_tuner, baseline);
    tr_residual residual = {0};
    tr_pose_form form = choose_pose_form(encoder->net_object, authority->tick, encoder->acked_tick, &codec, &residual);
    uint32_t first_field = next_owed_field(encoder, 0);
    bool has_fields = first_field != TR_NONE;
    encoder->result.empty = form == TR_POSE_SAME && !has_fields;
    encoder->result.uses_baseline = form == TR_POSE_PLANAR || form == TR_POSE_SPATIAL;
    encoder->result.is_move = form == usual_form(&codec) && !has_fields;

    if (!encoder->result.is_move)
        tr_bits_put(encoder->out, (uint64_t)form << 1 | (uint64_t)has_fields << (1 + TR_FORM_BITS), 2 + TR_FORM_BITS);
    if (encoder->result.uses_baseline)
        tr_residual_write(&codec.coding, form == TR_POSE_PLANAR, encoder->result.is_move, &residual, encoder->out);
    if (form == TR_POSE_ABSOLUTE)
        tr_pose_write(&encoder->net_object->layout->pose_format, &encoder->net_object->pose, encoder->out);
    if (has_fields) write_fields(encoder, first_field);
}

tr_code tr_net_object_encode_move(const tr_net_object *net_object, uint64_t tick, uint64_t acked_tick,
                                  const tr_pose_codec *codec, unsigned length_max) {
    tr_residual residual;
    if (net_object->fields_tick > acked_tick ||
        choose_pose_form(net_object, tick, acked_tick, codec, &residual) != usual_form(codec))
        return (tr_code){0, 0};
    return tr_move_code_within(&codec->coding, &residual, length_max);
}

static record_encoder encoder_for(tr_connection *connection, uint32_t channel_id, const tr_encode_target *target) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    assert(channel->state == TR_CHANNEL_OPEN || (channel->state == TR_CHANNEL_FULL && !channel->acked.since_origin));
    return (record_encoder){.connection = connection,
                            .channel_id = channel_id,
                            .channel = channel,
                            .acked_tick = tr_view_tick(&connection->view, channel->acked),
                            .net_object = tr_net_object_at(connection->authority, channel->net),
                            .out = target->out,
                            .property_bits = target->property_bits,
                            .scratch = target->scratch,
                            .result.is_private = channel->send_flags & TR_SEND_UNSHARED};
}

tr_encoded tr_channel_encode(tr_connection *connection, uint32_t channel_id, tr_baseline baseline,
                             const tr_encode_target *target) {
    record_encoder encoder = encoder_for(connection, channel_id, target);
    if (encoder.channel->send_flags & TR_SEND_FROZEN) {
        tr_freeze_write_snapshot(connection, channel_id, target->out);
        return encoder.result;
    }
    /* Every other record is read from the shadow state, which is current. */
    assert(tr_channel_sees_state(encoder.channel));
    if (encoder.channel->state == TR_CHANNEL_FULL) {
        write_full(&encoder);
    } else {
        write_update(&encoder, baseline);
    }
    return encoder.result;
}

void tr_channel_encode_from(tr_connection *connection, uint32_t channel_id, const tr_net_object *source,
                            const tr_encode_target *target) {
    record_encoder encoder = encoder_for(connection, channel_id, target);
    encoder.net_object = source;
    write_full(&encoder);
}
