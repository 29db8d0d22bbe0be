/* The records of a packet's body, and large values, which are records too large for one. */
#include "base/prefetch.h"
#include "replication/replica/internal.h"

enum { PREFETCH_STEP = 6 };

/* What a packet has said of the updates that follow. Zeroed is no baseline. */
typedef struct pose_context {
    tr_pose_codec codec;
    tr_sample_ages ages; /* as in the last record: its neighbours have usually been updated in the same ticks */
    bool is_version_1;
} pose_context;

/* Each age's coding is stated once in a packet. */
typedef struct stated_codings {
    uint32_t ages; /* a bit for each */
    tr_pose_coding by_age[TR_BASELINE_AGE_MAX + 1];
} stated_codings;

static tr_replica_entry *entry_on(const tr_replica_set *set, uint32_t channel) {
    return channel < set->channels.count ? set->channels.items[channel] : NULL;
}

static inline void start_history(tr_replica_set *set, tr_replica_entry *entry) {
    if (entry->history.samples) return;
    tr_pose_history_start(&entry->history, &set->histories, set->state_ticks);
    tr_pose_history_push(&entry->history, entry->first_pose.tick, &entry->first_pose.pose);
}

TR_ALWAYS_INLINE void set_pose(tr_replica_set *set, tr_replica_entry *entry, uint64_t tick, const tr_wire_pose *pose) {
    const tr_layout *layout = entry->layout;
    bool is_first = entry->replica.tick == 0;
    if (is_first) {
        entry->first_pose = (tr_timed_pose){tick, *pose};
    } else {
        start_history(set, entry);
        tr_pose_history_push(&entry->history, tick, pose);
    }
    if (!is_first && set->options.listener.on_update) {
        tr_changes_open(set, entry, layout->location);
        tr_changes_open(set, entry, layout->rotation);
    }
    *(tr_vec3 *)tr_entry_at(entry, layout->location->offset) = tr_pose_location(&layout->pose_format, pose);
    *(tr_rotation *)tr_entry_at(entry, layout->rotation->offset) = tr_pose_rotation(&layout->pose_format, pose);
}

static inline bool read_pose(tr_replica_set *set, tr_replica_entry *entry, tr_pose_form form, pose_context *context,
                             tr_bit_reader *in, uint64_t tick) {
    if (form == TR_POSE_SAME) return true;
    if (!entry->layout->location) return false;
    tr_wire_pose pose;
    if (form == TR_POSE_ABSOLUTE) {
        pose = tr_pose_read(&entry->layout->pose_format, in);
    } else {
        start_history(set, entry);
        const tr_pose_format *format = &entry->layout->pose_format;
        const tr_pose_codec *codec = &context->codec;
        tr_pose_pair pair;
        if (codec->baseline.age == 0 ||
            !tr_pose_history_pair(&entry->history, tick, codec->baseline, &context->ages, &pair))
            return false;
        if (context->is_version_1) {
            pose = tr_residual_read_version_1(format, codec->baseline, pair, form == TR_POSE_PLANAR, in);
        } else {
            tr_residual residual = tr_residual_read(&codec->coding, form == TR_POSE_PLANAR, in);
            pose = tr_residual_apply(format, codec, pair, &residual);
        }
    }
    set_pose(set, entry, tick, &pose);
    if (tr_pose_is_unusual(&pose)) {
        tr_pose_decode(&entry->layout->pose_format, &pose, tr_entry_at(entry, entry->layout->location->offset),
                       tr_entry_at(entry, entry->layout->rotation->offset));
    }
    return true;
}

static inline bool finish_record(tr_replica_set *set, tr_replica_entry *entry, bool valid, uint64_t tick) {
    entry->replica.tick = tick;
    set->info.updates++;
    if (set->changed.changes.count) tr_changes_report(set, valid ? entry : NULL);
    return valid;
}

/* `is_move` if the record's header has said that it is the usual update. */
static bool read_update(tr_replica_set *set, uint32_t channel, pose_context *context, bool is_move, tr_bit_reader *in,
                        uint64_t tick) {
    tr_replica_entry *entry = entry_on(set, channel);
    if (!entry) return false;
    tr_pose_form form = context->codec.coding.is_spatial ? TR_POSE_SPATIAL : TR_POSE_PLANAR;
    bool has_fields = false;
    if (!is_move && !tr_bits_get(in, 1)) {
        form = (tr_pose_form)tr_bits_get(in, TR_FORM_BITS);
        has_fields = tr_bits_get(in, 1);
    } else {
        tr_stuffing_skip(&context->codec.coding, in);
    }
    bool valid = read_pose(set, entry, form, context, in, tick) &&
                 (!has_fields || tr_entry_read_fields(set, entry, in, false, false));
    return finish_record(set, entry, valid && !tr_bits_failed(in), tick);
}

static bool read_state(tr_replica_set *set, tr_replica_entry *entry, bool is_new, tr_bit_reader *in, uint64_t tick) {
    tr_pose_form form = entry->layout->location ? TR_POSE_ABSOLUTE : TR_POSE_SAME;
    return read_pose(set, entry, form, &(pose_context){0}, in, tick) &&
           tr_entry_read_fields(set, entry, in, true, is_new) && !tr_bits_failed(in);
}

static bool spawn(tr_replica_set *set, uint32_t channel, tr_replica_entry *entry, tr_bit_reader *in, uint64_t tick) {
    const tr_replica_set_listener *listener = &set->options.listener;
    if (!finish_record(set, entry, read_state(set, entry, true, in, tick), tick)) {
        tr_entry_destroy(set, entry);
        return false;
    }
    while (set->channels.count <= channel) tr_vector_push(&set->channels, NULL);
    set->channels.items[channel] = entry;
    if (listener->on_spawn) listener->on_spawn(listener->user, &entry->replica);
    tr_references_notify(set, entry->replica.id);
    return true;
}

/* For an object that is here already, it is an update like any other: a repeated spawn, or a new audience. */
static bool read_full(tr_replica_set *set, uint32_t channel, tr_bit_reader *in, uint64_t tick) {
    const tr_replica_set_listener *listener = &set->options.listener;
    tr_id id = tr_id_read(in);
    const tr_layout *layout = tr_schema_layout_at(set->info.schema, tr_bits_get_golomb(in, TR_CLASS_ORDER));
    unsigned audience = (unsigned)tr_bits_get(in, TR_AUDIENCE_BITS);
    tr_replica_entry *entry = entry_on(set, channel);
    if (!id || !layout || channel >= TR_CHANNELS_MAX || tr_bits_failed(in)) return false;
    if (!entry) {
        if (tr_replica_set_find(set, id)) return false;
        entry = tr_entry_create(set, layout, id);
        entry->replica.audience = audience;
        return spawn(set, channel, entry, in, tick);
    }
    if (entry->replica.id != id || entry->layout != layout) return false;
    unsigned old_audience = entry->replica.audience;
    entry->replica.audience = audience;
    if (!finish_record(set, entry, read_state(set, entry, false, in, tick), tick)) return false;
    if (audience != old_audience && listener->on_audience)
        listener->on_audience(listener->user, &entry->replica, old_audience);
    return true;
}

static bool read_removal(tr_replica_set *set, uint32_t channel, tr_bit_reader *in) {
    tr_removal reason = (tr_removal)tr_bits_get(in, TR_FORM_BITS);
    tr_replica_entry *entry = entry_on(set, channel);
    if (tr_bits_failed(in)) return false;
    if (!entry) return true;
    set->channels.items[channel] = NULL;
    tr_entry_remove(set, entry, reason);
    return true;
}

static bool apply_transfer(tr_replica_set *set, const tr_reassembly *reassembly) {
    tr_bit_reader in = tr_bits_reader(reassembly->bytes, reassembly->size);
    tr_transfer_kind kind = (tr_transfer_kind)tr_bits_get(&in, TR_FORM_BITS);
    if (kind == TR_TRANSFER_FIELD) {
        tr_replica_entry *entry = entry_on(set, reassembly->channel);
        return entry && finish_record(set, entry, tr_entry_read_large_field(set, entry, &in), entry->replica.tick);
    }
    uint64_t tick = tr_bits_get_number(&in);
    if (tick == 0 || tick > set->info.tick) return false;
    if (kind == TR_TRANSFER_FULL) return read_full(set, reassembly->channel, &in, tick);
    return kind == TR_TRANSFER_UPDATE && read_update(set, reassembly->channel, &(pose_context){0}, false, &in, tick);
}

static bool read_fragment(tr_replica_set *set, tr_bit_reader *in) {
    uint32_t slot = (uint32_t)tr_bits_get(in, TR_SLOT_BITS), serial = (uint32_t)tr_bits_get(in, 32);
    uint32_t channel = tr_bits_get_golomb(in, TR_SIZE_ORDER);
    uint64_t size = tr_bits_get_number(in), index = tr_bits_get_number(in);
    if (size > (slot < TR_WIDE_SLOTS ? TR_TRANSFER_MAX : TR_NARROW_TRANSFER_MAX)) return false;
    uint32_t count = (uint32_t)((size + TR_FRAGMENT_SIZE - 1) / TR_FRAGMENT_SIZE);
    if (index >= count) return false;
    size_t offset = index * TR_FRAGMENT_SIZE, length = TR_MIN(size - offset, TR_FRAGMENT_SIZE),
           start = (in->position + 7) / 8;
    in->position = (start + length) * 8;
    if (tr_bits_failed(in)) return false;

    if (!set->reassemblies) set->reassemblies = tr_alloc(TR_SLOTS, sizeof *set->reassemblies);
    tr_reassembly *reassembly = &set->reassemblies[slot];
    if (reassembly->serial != serial || reassembly->size == 0) {
        free(reassembly->bytes);
        *reassembly = (tr_reassembly){serial, channel, count, size, tr_alloc(size + count, 1)};
    }
    if (reassembly->size != size || reassembly->channel != channel) return false;
    if (!reassembly->bytes || reassembly->bytes[size + index]) return true;
    memcpy(reassembly->bytes + offset, in->data + start, length);
    reassembly->bytes[size + index] = 1;
    if (--reassembly->missing > 0) return true;

    bool valid = apply_transfer(set, reassembly);
    free(reassembly->bytes);
    reassembly->bytes = NULL;
    return valid;
}

static bool read_baseline(tr_bit_reader *in, stated_codings *stated, pose_context *context) {
    if (!tr_bits_get(in, 1)) return true;
    uint32_t age = tr_bits_get_golomb(in, 0) + 1, gap = tr_bits_get_golomb(in, TR_GAP_ORDER);
    if (age + gap > TR_BASELINE_AGE_MAX) return false;
    if (!context->is_version_1 && !(stated->ages >> age & 1)) stated->by_age[age] = tr_pose_coding_read(in);
    stated->ages |= UINT32_C(1) << age;
    context->codec =
        tr_pose_codec_make((tr_baseline){(uint8_t)age, gap ? (uint8_t)(age + gap) : 0}, stated->by_age[age]);
    context->ages = tr_usual_sample_ages(context->codec.baseline, false);
    return true;
}

/* Records come by rising channel, and where they come in runs the next channels have them too. */
static inline void prefetch_after(const tr_replica_set *set, uint32_t channel, tr_sample_ages ages) {
    const tr_replica_entry *later = entry_on(set, channel + 2 * PREFETCH_STEP),
                           *sooner = entry_on(set, channel + PREFETCH_STEP);
    if (later) tr_prefetch(&later->replica, 2 * TR_CACHE_LINE);
    if (!sooner) return;
    tr_pose_history_prefetch(&sooner->history, -1);
    tr_pose_history_prefetch(&sooner->history, (int)ages.newer);
    tr_pose_history_prefetch(&sooner->history, (int)ages.older);
}

/* Whether the next record is the usual update on the next channel. Under a terse coding, anything is but the escape and
 * the padding of the last byte. */
TR_ALWAYS_INLINE bool is_at_move(const tr_bit_reader *in, bool is_terse) {
    uint64_t word = tr_bits_peek(in);
    if (is_terse)
        return tr_low_bits(word, TR_TERSE_ESCAPE.length) != TR_TERSE_ESCAPE.bits && (word || tr_bits_left(in) >= 8);
    const tr_code move = tr_update_header(0, false, true);
    return tr_low_bits(word, move.length) == move.bits;
}

/* Most records are a move on the next channel, and nothing else. This reads a run of those as read_update would, with
 * the reader in registers, and advances `channel`. */
static bool read_moves(tr_replica_set *set, uint32_t *channel, pose_context *context, tr_bit_reader *in,
                       uint64_t tick) {
    const tr_pose_codec codec = context->codec;
    tr_sample_ages ages = context->ages;
    const unsigned header_bits = tr_update_header(0, codec.coding.is_terse, true).length;
    tr_bit_reader local = *in;
    uint32_t next = *channel;
    for (; is_at_move(&local, codec.coding.is_terse) && !set->close_reason; next++) {
        prefetch_after(set, next, ages);
        tr_replica_entry *entry = entry_on(set, next);
        if (!entry || !entry->layout->location) return false;
        start_history(set, entry);
        tr_pose_pair pair;
        if (!tr_pose_history_pair(&entry->history, tick, codec.baseline, &ages, &pair)) return false;
        local.position += header_bits;
        tr_stuffing_skip(&codec.coding, &local);
        tr_residual residual = tr_residual_read(&codec.coding, !codec.coding.is_spatial, &local);
        tr_wire_pose pose = tr_residual_apply(&entry->layout->pose_format, &codec, pair, &residual);
        set_pose(set, entry, tick, &pose);
        if (!finish_record(set, entry, !tr_bits_failed(&local), tick)) return false;
    }
    *in = local;
    *channel = next;
    context->ages = ages;
    return true;
}

/* Advances `channel` to the record's. */
static tr_record_kind read_opening(tr_bit_reader *in, bool is_terse, uint32_t *channel) {
    if (is_terse && tr_bits_peek(in)) in->position += TR_TERSE_ESCAPE.length;
    tr_record_kind kind = (tr_record_kind)__builtin_ctzll(tr_bits_peek(in) | UINT64_C(1) << TR_RECORD_END);
    if (kind == TR_RECORD_END) return kind;
    in->position += kind + 1;
    if (kind == TR_RECORD_NEXT && is_terse) *channel += 1 + tr_bits_get_golomb(in, 0);
    if (kind != TR_RECORD_NEXT && kind != TR_RECORD_FRAGMENT) *channel += tr_bits_get_golomb(in, TR_GAP_ORDER);
    return kind;
}

bool tr_replica_set_read_records(tr_replica_set *set, tr_bit_reader *in, uint64_t tick) {
    pose_context context = {.is_version_1 = tr_schema_is_version_1(set->info.schema)};
    stated_codings stated = {0};
    bool valid = true;
    for (uint32_t i = 0; i < TR_MIN(set->channels.count, 2 * PREFETCH_STEP); i++) {
        if (set->channels.items[i]) tr_prefetch(&set->channels.items[i]->replica, 2 * TR_CACHE_LINE);
    }
    for (uint32_t channel = 0; valid && !set->close_reason;) {
        bool is_terse = context.codec.coding.is_terse;
        if (context.codec.baseline.age && !context.is_version_1 && !read_moves(set, &channel, &context, in, tick))
            return false;
        if (set->close_reason) break;
        tr_record_kind kind = read_opening(in, is_terse, &channel);
        if (kind == TR_RECORD_END) return !tr_bits_failed(in) && tr_bits_left(in) < 8;
        if (channel > TR_CHANNELS_MAX) return false;
        switch (kind) {
        case TR_RECORD_FULL: valid = read_full(set, channel++, in, tick); break;
        case TR_RECORD_REMOVE: valid = read_removal(set, channel++, in); break;
        case TR_RECORD_FRAGMENT: valid = read_fragment(set, in); break;
        default:
            prefetch_after(set, channel, context.ages);
            valid = (kind == TR_RECORD_NEXT || read_baseline(in, &stated, &context)) &&
                    read_update(set, channel++, &context, kind == TR_RECORD_NEXT && is_terse, in, tick);
        }
    }
    return valid;
}
