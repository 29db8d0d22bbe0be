/* The records of a packet's body, and streams, which are records too large for one. */
#include "base/prefetch.h"
#include "replication/replica/state.h"

enum { PREFETCH_STEP = 6 };

static tr_copy *copy_on(const tr_replica_set *mirror, uint32_t channel) {
    return channel < mirror->channels.count ? mirror->channels.items[channel] : NULL;
}

static inline void start_history(tr_replica_set *mirror, tr_copy *copy) {
    if (copy->history.samples) return;
    tr_pose_history_start(&copy->history, &mirror->histories, mirror->state_ticks);
    tr_pose_history_push(&copy->history, copy->first_pose.tick, &copy->first_pose.pose);
}

TR_ALWAYS_INLINE void set_pose(tr_replica_set *mirror, tr_copy *copy, uint64_t tick, const tr_wire_pose *pose) {
    const tr_layout *layout = copy->layout;
    bool is_first = copy->replica.tick == 0;
    if (is_first) {
        copy->first_pose = (tr_timed_pose){tick, *pose};
    } else {
        start_history(mirror, copy);
        tr_pose_history_push(&copy->history, tick, pose);
    }
    if (!is_first && mirror->options.listener.on_update) {
        tr_changes_open(mirror, copy, layout->location);
        tr_changes_open(mirror, copy, layout->rotation);
    }
    *(tr_vec3 *)tr_copy_at(copy, layout->location->offset) = tr_pose_location(&layout->pose_format, pose);
    *(tr_rotation *)tr_copy_at(copy, layout->rotation->offset) = tr_pose_rotation(&layout->pose_format, pose);
}

static inline bool read_pose(tr_replica_set *mirror, tr_copy *copy, tr_pose_form form, tr_baseline baseline,
                             tr_bit_reader *in, uint64_t tick) {
    if (form == TR_POSE_SAME) return true;
    if (!copy->layout->location) return false;
    tr_wire_pose pose;
    if (form == TR_POSE_ABSOLUTE) {
        pose = tr_pose_read(&copy->layout->pose_format, in);
    } else {
        start_history(mirror, copy);
        if (baseline.age == 0 || !tr_pose_predict(&copy->history, false, tick, baseline, &pose)) return false;
        tr_residual_read(&copy->layout->pose_format, baseline, form == TR_POSE_PLANAR, in, &pose);
    }
    set_pose(mirror, copy, tick, &pose);
    return true;
}

static inline bool finish_record(tr_replica_set *mirror, tr_copy *copy, bool valid, uint64_t tick) {
    copy->replica.tick = tick;
    mirror->info.updates++;
    if (mirror->changed.changes.count) tr_changes_report(mirror, valid ? copy : NULL);
    return valid;
}

static bool read_update(tr_replica_set *mirror, uint32_t channel, tr_baseline baseline, tr_bit_reader *in,
                        uint64_t tick) {
    tr_copy *copy = copy_on(mirror, channel);
    if (!copy) return false;
    tr_pose_form form = TR_POSE_PLANAR;
    bool has_fields = false;
    if (!tr_bits_get(in, 1)) {
        form = (tr_pose_form)tr_bits_get(in, TR_FORM_BITS);
        has_fields = tr_bits_get(in, 1);
    }
    bool valid = read_pose(mirror, copy, form, baseline, in, tick) &&
                 (!has_fields || tr_copy_read_fields(mirror, copy, in, false, false));
    return finish_record(mirror, copy, valid && !tr_bits_failed(in), tick);
}

static bool read_state(tr_replica_set *mirror, tr_copy *copy, bool is_new, tr_bit_reader *in, uint64_t tick) {
    tr_pose_form form = copy->layout->location ? TR_POSE_ABSOLUTE : TR_POSE_SAME;
    return read_pose(mirror, copy, form, (tr_baseline){0, 0}, in, tick) &&
           tr_copy_read_fields(mirror, copy, in, true, is_new) && !tr_bits_failed(in);
}

static bool spawn(tr_replica_set *mirror, uint32_t channel, tr_copy *copy, tr_bit_reader *in, uint64_t tick) {
    const tr_replica_set_listener *listener = &mirror->options.listener;
    if (!finish_record(mirror, copy, read_state(mirror, copy, true, in, tick), tick)) {
        tr_copy_destroy(mirror, copy);
        return false;
    }
    while (mirror->channels.count <= channel) tr_vector_push(&mirror->channels, NULL);
    mirror->channels.items[channel] = copy;
    if (listener->on_spawn) listener->on_spawn(listener->user, &copy->replica);
    tr_references_notify(mirror, copy->replica.id);
    return true;
}

/* For an object that is here already, it is an update like any other: a repeated spawn, or a new audience. */
static bool read_full(tr_replica_set *mirror, uint32_t channel, tr_bit_reader *in, uint64_t tick) {
    const tr_replica_set_listener *listener = &mirror->options.listener;
    tr_id id = tr_id_read(in);
    const tr_layout *layout = tr_schema_layout_at(mirror->info.schema, tr_bits_get_golomb(in, TR_CLASS_ORDER));
    unsigned audience = (unsigned)tr_bits_get(in, TR_AUDIENCE_BITS);
    tr_copy *copy = copy_on(mirror, channel);
    if (!id || !layout || channel >= TR_CHANNELS_MAX || tr_bits_failed(in)) return false;
    if (!copy) {
        if (tr_replica_set_find(mirror, id)) return false;
        copy = tr_copy_create(mirror, layout, id);
        copy->replica.audience = audience;
        return spawn(mirror, channel, copy, in, tick);
    }
    if (copy->replica.id != id || copy->layout != layout) return false;
    unsigned old_audience = copy->replica.audience;
    copy->replica.audience = audience;
    if (!finish_record(mirror, copy, read_state(mirror, copy, false, in, tick), tick)) return false;
    if (audience != old_audience && listener->on_audience)
        listener->on_audience(listener->user, &copy->replica, old_audience);
    return true;
}

static bool read_removal(tr_replica_set *mirror, uint32_t channel, tr_bit_reader *in) {
    tr_removal reason = (tr_removal)tr_bits_get(in, TR_FORM_BITS);
    tr_copy *copy = copy_on(mirror, channel);
    if (tr_bits_failed(in)) return false;
    if (!copy) return true;
    mirror->channels.items[channel] = NULL;
    tr_copy_remove(mirror, copy, reason);
    return true;
}

static bool apply_stream(tr_replica_set *mirror, const tr_assembly *assembly) {
    tr_bit_reader in = tr_bits_reader(assembly->bytes, assembly->size);
    tr_stream_kind kind = (tr_stream_kind)tr_bits_get(&in, TR_FORM_BITS);
    if (kind == TR_STREAM_FIELD) {
        tr_copy *copy = copy_on(mirror, assembly->channel);
        return copy && finish_record(mirror, copy, tr_copy_read_streamed_field(mirror, copy, &in), copy->replica.tick);
    }
    uint64_t tick = tr_bits_get_number(&in);
    if (tick == 0 || tick > mirror->info.tick) return false;
    if (kind == TR_STREAM_FULL) return read_full(mirror, assembly->channel, &in, tick);
    return kind == TR_STREAM_UPDATE && read_update(mirror, assembly->channel, (tr_baseline){0, 0}, &in, tick);
}

static bool read_piece(tr_replica_set *mirror, tr_bit_reader *in) {
    uint32_t lane = (uint32_t)tr_bits_get(in, TR_LANE_BITS), serial = (uint32_t)tr_bits_get(in, 32);
    uint32_t channel = tr_bits_get_golomb(in, TR_SIZE_ORDER);
    uint64_t size = tr_bits_get_number(in), index = tr_bits_get_number(in);
    if (size > (lane < TR_WIDE_LANES ? TR_STREAM_MAX : TR_NARROW_STREAM_MAX)) return false;
    uint32_t count = (uint32_t)((size + TR_PIECE_SIZE - 1) / TR_PIECE_SIZE);
    if (index >= count) return false;
    size_t offset = index * TR_PIECE_SIZE, length = TR_MIN(size - offset, TR_PIECE_SIZE),
           start = (in->position + 7) / 8;
    in->position = (start + length) * 8;
    if (tr_bits_failed(in)) return false;

    if (!mirror->assemblies) mirror->assemblies = tr_alloc(TR_LANES, sizeof *mirror->assemblies);
    tr_assembly *assembly = &mirror->assemblies[lane];
    if (assembly->serial != serial || assembly->size == 0) {
        free(assembly->bytes);
        *assembly = (tr_assembly){serial, channel, count, size, tr_alloc(size + count, 1)};
    }
    if (assembly->size != size || assembly->channel != channel) return false;
    if (!assembly->bytes || assembly->bytes[size + index]) return true;
    memcpy(assembly->bytes + offset, in->data + start, length);
    assembly->bytes[size + index] = 1;
    if (--assembly->missing > 0) return true;

    bool valid = apply_stream(mirror, assembly);
    free(assembly->bytes);
    assembly->bytes = NULL;
    return valid;
}

static bool read_baseline(tr_bit_reader *in, tr_baseline *baseline) {
    if (!tr_bits_get(in, 1)) return true;
    uint32_t age = tr_bits_get_golomb(in, 0) + 1, gap = tr_bits_get_golomb(in, TR_GAP_ORDER);
    *baseline = (tr_baseline){(uint8_t)age, gap ? (uint8_t)(age + gap) : 0};
    return age + gap <= TR_BASELINE_AGE_MAX;
}

/* Records come by rising channel, and where they come in runs the next channels have them too. */
static inline void prefetch_after(const tr_replica_set *mirror, uint32_t channel, tr_baseline baseline) {
    const tr_copy *later = copy_on(mirror, channel + 2 * PREFETCH_STEP),
                  *sooner = copy_on(mirror, channel + PREFETCH_STEP);
    if (later) tr_prefetch(&later->replica, 2 * TR_CACHE_LINE);
    if (!sooner) return;
    tr_pose_history_prefetch(&sooner->history, -1);
    tr_pose_history_prefetch(&sooner->history, baseline.age - 1);
    tr_pose_history_prefetch(&sooner->history, baseline.older_age - 1);
}

/* Most records are a move over the ground on the next channel, and nothing else. This reads a run of those as
 * read_update would, with the reader in registers. Gives the channel after it. */
static uint32_t read_moves(tr_replica_set *mirror, uint32_t channel, tr_baseline baseline, tr_bit_reader *in,
                           uint64_t tick) {
    const tr_code move = tr_code_join(tr_record_code(TR_RECORD_NEXT), (tr_code){1, 1});
    tr_bit_reader local = *in;
    for (; tr_low_bits(tr_bits_peek(&local), move.length) == move.bits && !mirror->closure; channel++) {
        prefetch_after(mirror, channel, baseline);
        tr_copy *copy = copy_on(mirror, channel);
        tr_wire_pose pose;
        if (!copy || !tr_pose_predict(&copy->history, false, tick, baseline, &pose)) break;
        local.position += move.length;
        tr_residual_read(&copy->layout->pose_format, baseline, true, &local, &pose);
        set_pose(mirror, copy, tick, &pose);
        if (!finish_record(mirror, copy, !tr_bits_failed(&local), tick)) break;
    }
    *in = local;
    return channel;
}

bool tr_replica_set_read_records(tr_replica_set *mirror, tr_bit_reader *in, uint64_t tick) {
    tr_baseline baseline = {0, 0};
    bool valid = true;
    for (uint32_t i = 0; i < TR_MIN(mirror->channels.count, 2 * PREFETCH_STEP); i++) {
        if (mirror->channels.items[i]) tr_prefetch(&mirror->channels.items[i]->replica, 2 * TR_CACHE_LINE);
    }
    for (uint32_t channel = 0; valid && !mirror->closure;) {
        if (baseline.age) channel = read_moves(mirror, channel, baseline, in, tick);
        tr_record_kind kind = (tr_record_kind)__builtin_ctzll(tr_bits_peek(in) | UINT64_C(1) << TR_RECORD_END);
        if (kind == TR_RECORD_END) return !tr_bits_failed(in) && tr_bits_left(in) < 8;
        in->position += kind + 1;
        if (kind != TR_RECORD_NEXT && kind != TR_RECORD_PIECE) channel += tr_bits_get_golomb(in, TR_GAP_ORDER);
        if (channel > TR_CHANNELS_MAX) return false;
        switch (kind) {
        case TR_RECORD_FULL: valid = read_full(mirror, channel++, in, tick); break;
        case TR_RECORD_REMOVE: valid = read_removal(mirror, channel++, in); break;
        case TR_RECORD_PIECE: valid = read_piece(mirror, in); break;
        default:
            prefetch_after(mirror, channel, baseline);
            valid = (kind == TR_RECORD_NEXT || read_baseline(in, &baseline)) &&
                    read_update(mirror, channel++, baseline, in, tick);
        }
    }
    return valid;
}
