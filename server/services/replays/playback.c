#include "server/services/replays/playback.h"

#include <inttypes.h>

#include "base/memory.h"
#include "server/services/replays/replay_format.h"

enum { END_PARCEL_MAX = 32, TICK_HZ_MAX = 1000 };

typedef struct checkpoint {
    uint64_t tick;
    const uint8_t *start; /* of its segment */
} checkpoint;

typedef struct item {
    uint64_t kind, tick;
    tr_unpacker payloads;
} item;

struct tr_playback {
    tr_replay_summary summary;
    TR_VECTOR(checkpoint) checkpoints;
    tr_unpacker rest; /* of what can be played */
    uint64_t tick;
    tr_replica_set *playing, *next;
    const tr_replica_set_listener *listener; /* or NULL */
    bool is_heard;                           /* the mirror that is being fed is the playing one */
    TR_VECTOR(tr_change) changes;
};

static tr_checked_record_state take_item(tr_unpacker *in, item *taken) {
    tr_unpacker rest = *in;
    tr_checked_record_state state = tr_checked_record_take(&rest, &taken->payloads);
    if (state != TR_CHECKED_RECORD_WHOLE) return state;
    tr_unpack_tuple(&taken->payloads, 3);
    taken->kind = tr_unpack_uint(&taken->payloads);
    taken->tick = tr_unpack_uint(&taken->payloads);
    if (taken->payloads.failed || taken->kind > TR_REPLAY_END || taken->tick > INT64_MAX)
        return TR_CHECKED_RECORD_DAMAGED;
    *in = rest;
    return TR_CHECKED_RECORD_WHOLE;
}

/* A damaged length looks like a cut, but a file that was cut has no end. */
static bool has_an_end(tr_unpacker in) {
    for (ptrdiff_t size = 1; size <= END_PARCEL_MAX && size <= in.end - in.at; size++) {
        item last;
        tr_unpacker tail = {in.end - size, in.end, false};
        if (take_item(&tail, &last) == TR_CHECKED_RECORD_WHOLE && last.kind == TR_REPLAY_END) return true;
    }
    return false;
}

/* Leaves `in` after the last good item. */
static tr_replay_ending index_items(tr_playback *playback, tr_unpacker *in) {
    const uint8_t *segment_start = NULL;
    for (;;) {
        item next;
        tr_unpacker after = *in;
        tr_checked_record_state state = take_item(&after, &next);
        if (state == TR_CHECKED_RECORD_CUT && !has_an_end(*in)) return TR_REPLAY_CUT_SHORT;
        if (state != TR_CHECKED_RECORD_WHOLE || next.tick < playback->summary.last_tick) return TR_REPLAY_DAMAGED;
        if (next.kind == TR_REPLAY_NEXT && !segment_start) segment_start = in->at;
        if (next.kind == TR_REPLAY_CHECKPOINT) {
            if (!segment_start) return TR_REPLAY_DAMAGED;
            tr_vector_push(&playback->checkpoints, (checkpoint){next.tick, segment_start});
            segment_start = NULL;
        }
        playback->summary.last_tick = next.tick;
        *in = after;
        if (next.kind == TR_REPLAY_END) return in->at == in->end ? TR_REPLAY_WHOLE : TR_REPLAY_DAMAGED;
    }
}

static tr_status read_head(tr_replay_summary *summary, tr_unpacker *in, tr_error *error) {
    tr_unpacker fields;
    tr_status status = tr_checked_record_take_head(in, TR_REPLAY_TAG, &(uint32_t){TR_REPLAY_VERSION}, &fields, error);
    if (status != TR_OK) return status;
    tr_unpacker world = tr_checked_record_field(fields, "world"), level = tr_checked_record_field(fields, "level");
    tr_unpacker started = tr_checked_record_field(fields, "started"),
                tick_hz = tr_checked_record_field(fields, "tick_hz");
    tr_unpacker schema = tr_checked_record_field(fields, "schema");
    tr_unpack_text(&world, &summary->world);
    tr_unpack_text(&level, &summary->level);
    summary->started_unix_s = tr_unpack_uint(&started);
    summary->tick_hz = tr_unpack_uint32(&tick_hz);
    if (summary->tick_hz == 0 || summary->tick_hz > TICK_HZ_MAX) {
        return tr_fail(error, TR_ERR_INVALID, "its tick rate is not 1 to %d", TICK_HZ_MAX);
    }
    tr_bytes description = tr_unpack_binary(&schema);
    summary->schema = tr_schema_read((tr_bytes){(const uint8_t *)description.data, description.size}, error);
    return summary->schema ? TR_OK : TR_ERR_INVALID;
}

static tr_status read_file(tr_playback *playback, tr_bytes bytes, tr_error *error) {
    tr_replay_summary *summary = &playback->summary;
    /* tr_unpacker_make stops at 4 GiB, which is a limit for one item and not for a file of them. */
    tr_unpacker in = {bytes.data, bytes.data + bytes.size, false};
    tr_status status = read_head(summary, &in, error);
    if (status != TR_OK) return status;
    summary->ending = index_items(playback, &in);
    summary->good_bytes = (size_t)(in.at - bytes.data);
    summary->checkpoints = playback->checkpoints.count;
    if (summary->checkpoints == 0) {
        return tr_fail(error, TR_ERR_INVALID, "it %s before its first tick",
                       summary->ending == TR_REPLAY_DAMAGED ? "is damaged" : "ends");
    }
    summary->first_tick = playback->checkpoints.items[0].tick;
    playback->rest = (tr_unpacker){in.at, in.at, false};
    return TR_OK;
}

tr_playback *tr_playback_open(tr_bytes bytes, tr_error *error) {
    tr_playback *playback = tr_alloc(1, sizeof *playback);
    if (read_file(playback, bytes, error) == TR_OK) return playback;
    tr_playback_close(playback);
    return NULL;
}

static void drop_mirrors(tr_playback *playback) {
    tr_replica_set_destroy(playback->playing);
    tr_replica_set_destroy(playback->next);
    playback->playing = playback->next = NULL;
}

void tr_playback_close(tr_playback *playback) {
    if (!playback) return;
    drop_mirrors(playback);
    tr_schema_release(playback->summary.schema);
    tr_string_free(&playback->summary.world);
    tr_string_free(&playback->summary.level);
    tr_vector_free(&playback->checkpoints);
    tr_vector_free(&playback->changes);
    free(playback);
}

static const tr_replica_set_listener *listener_of(const tr_playback *playback) {
    return playback->is_heard ? playback->listener : NULL;
}

static void on_spawn(void *user, tr_replica *replica) {
    const tr_replica_set_listener *listener = listener_of(user);
    if (listener) listener->on_spawn(listener->user, replica);
}

static void on_update(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    const tr_replica_set_listener *listener = listener_of(user);
    if (listener) listener->on_update(listener->user, replica, changes, count);
}

static void on_remove(void *user, tr_replica *replica, tr_removal reason) {
    const tr_replica_set_listener *listener = listener_of(user);
    if (listener) listener->on_remove(listener->user, replica, reason);
}

static tr_status on_call(void *user, tr_replica *replica, tr_call *call) {
    const tr_replica_set_listener *listener = listener_of(user);
    return listener ? listener->on_call(listener->user, replica, call) : TR_OK;
}

static tr_replica_set *create_mirror(tr_playback *playback) {
    tr_replica_set_listener listener = {
        .user = playback, .on_spawn = on_spawn, .on_update = on_update, .on_remove = on_remove, .on_call = on_call};
    return tr_replica_set_create(
        &(tr_replica_set_options){.listener = listener, .known_schema = playback->summary.schema, .replay_mode = true});
}

static tr_status feed(tr_playback *playback, tr_replica_set *mirror, tr_unpacker payloads, tr_error *error) {
    uint64_t now_ns = playback->tick * (TR_NS_PER_S / playback->summary.tick_hz);
    playback->is_heard = mirror == playback->playing;
    for (uint32_t left = tr_unpack_array(&payloads); left > 0; left--) {
        tr_bytes payload = tr_unpack_binary(&payloads);
        tr_replica_set_receive(mirror, now_ns, (const uint8_t *)payload.data, payload.size);
    }
    const tr_close_reason *closure = tr_replica_set_close_reason(mirror);
    if (!closure && !payloads.failed && tr_replica_set_get_info(mirror)->schema == playback->summary.schema)
        return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "tick %" PRIu64 " cannot be played: %s", playback->tick,
                   closure ? closure->text : "it is malformed");
}

static void report_changes(tr_playback *playback, const tr_replica *old, tr_replica *replica) {
    playback->changes.count = 0;
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        const tr_property *property = replica->cls->properties[i];
        const char *was = (const char *)old->object + property->offset;
        if (tr_value_equal(property->type, was, (const char *)replica->object + property->offset)) continue;
        tr_vector_push(&playback->changes, (tr_change){.property = property, .old_value = was});
    }
    if (playback->changes.count) on_update(playback, replica, playback->changes.items, playback->changes.count);
}

static const tr_replica *counterpart(const tr_replica_set *mirror, const tr_replica *replica) {
    const tr_replica *found = tr_replica_set_find(mirror, replica->id);
    return found && found->cls == replica->cls ? found : NULL;
}

/* The segments nearly always agree. An InitialOnly property may have changed, though, and the listener must end up with
 * what a seek would give. */
static void hand_over(tr_playback *playback) {
    tr_replica_set *old = playback->playing;
    tr_replica *replica;
    playback->is_heard = true;
    for (uint32_t cursor = 0; playback->listener && (replica = tr_replica_set_next(old, &cursor));) {
        if (!counterpart(playback->next, replica)) on_remove(playback, replica, TR_REMOVAL_DESTROYED);
    }
    playback->playing = playback->next;
    playback->next = NULL;
    for (uint32_t cursor = 0; playback->listener && (replica = tr_replica_set_next(playback->playing, &cursor));) {
        const tr_replica *was = counterpart(old, replica);
        if (was) report_changes(playback, was, replica);
        if (!was) on_spawn(playback, replica);
    }
    tr_replica_set_destroy(old);
}

static tr_status play_item(tr_playback *playback, const item *next, tr_error *error) {
    playback->tick = next->tick;
    if (next->kind == TR_REPLAY_CHECKPOINT) hand_over(playback);
    if (next->kind == TR_REPLAY_TICK && playback->playing)
        return feed(playback, playback->playing, next->payloads, error);
    if (next->kind != TR_REPLAY_NEXT) return TR_OK;
    if (!playback->next) playback->next = create_mirror(playback);
    return feed(playback, playback->next, next->payloads, error);
}

tr_status tr_playback_advance(tr_playback *playback, uint64_t tick, const tr_replica_set_listener *listener,
                              tr_error *error) {
    playback->listener = listener;
    item next;
    for (tr_unpacker in = playback->rest; take_item(&in, &next) == TR_CHECKED_RECORD_WHOLE && next.tick <= tick;) {
        playback->rest = in;
        tr_status status = play_item(playback, &next, error);
        if (status != TR_OK) return status;
    }
    playback->tick = TR_MIN(tick, playback->summary.last_tick);
    return TR_OK;
}

tr_status tr_playback_seek(tr_playback *playback, uint64_t tick, tr_error *error) {
    const tr_replay_summary *summary = &playback->summary;
    if (tick < summary->first_tick || tick > summary->last_tick) {
        return tr_fail(error, TR_ERR_RANGE, "it holds ticks %" PRIu64 " to %" PRIu64 ", and not %" PRIu64,
                       summary->first_tick, summary->last_tick, tick);
    }
    const checkpoint *from = playback->checkpoints.items + playback->checkpoints.count - 1;
    while (from->tick > tick) from--;
    drop_mirrors(playback);
    playback->rest.at = from->start;
    return tr_playback_advance(playback, tick, NULL, error);
}

const tr_replay_summary *tr_playback_summary(const tr_playback *playback) {
    return &playback->summary;
}

uint64_t tr_playback_tick(const tr_playback *playback) {
    return playback->tick;
}

const tr_replica_set *tr_playback_mirror(const tr_playback *playback) {
    return playback->playing;
}
