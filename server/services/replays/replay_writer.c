#include "server/services/replays/replay_writer.h"

#include "replication/authority/inspect.h"
#include "server/services/replays/replay_format.h"

enum {
    FIRST_BUDGET = 48 * 1024, /* so that a large world's checkpoint is spread over many ticks */
    PATIENCE_S = 2,           /* a large value that changes all the time is never settled */
};

static void write_head(const tr_replay_writer *recording, const tr_world *world, uint64_t unix_s, tr_string *out) {
    tr_bytes description = tr_schema_description(recording->schema);
    uint32_t opened = tr_checked_record_open(out);
    tr_checked_record_write_head(out, TR_REPLAY_TAG, TR_REPLAY_VERSION, 5);
    tr_pack_text(out, "world");
    tr_pack_text(out, tr_world_name(world));
    tr_pack_text(out, "level");
    tr_pack_text(out, tr_world_level_name(world));
    tr_pack_text(out, "started");
    tr_pack_uint(out, unix_s);
    tr_pack_text(out, "tick_hz");
    tr_pack_uint(out, recording->tick_hz);
    tr_pack_text(out, "schema");
    tr_pack_binary(out, description.data, description.size);
    tr_checked_record_seal(out, opened);
}

static void write_item(const tr_replay_writer *recording, tr_replay_item kind, tr_segment *segment, tr_string *out) {
    uint32_t opened = tr_checked_record_open(out);
    tr_pack_array(out, 3);
    tr_pack_uint(out, kind);
    tr_pack_uint(out, recording->tick);
    if (segment) {
        tr_segment_move_payloads(segment, out);
    } else {
        tr_pack_array(out, 0);
    }
    tr_checked_record_seal(out, opened);
}

static void start_next_segment(tr_replay_writer *recording) {
    tr_segment_start(&recording->next, recording->authority, recording->schema, recording->tick_hz, recording->writer,
                     recording->tick);
    recording->next_began_tick = recording->tick;
    recording->next_budget = FIRST_BUDGET;
    recording->patience_ticks = PATIENCE_S * recording->tick_hz;
}

void tr_replay_writer_start(tr_replay_writer *recording, const tr_game *game, const tr_world *world, uint64_t unix_s,
                            tr_string *out) {
    *recording = (tr_replay_writer){.authority = tr_world_authority(world),
                                    .schema = tr_game_schema(game),
                                    .writer = tr_writer_create(tr_game_schema(game)),
                                    .tick_hz = tr_world_tick_hz(world),
                                    .tick = tr_world_tick_number(world)};
    write_head(recording, world, unix_s, out);
    start_next_segment(recording);
}

static tr_status record(tr_replay_writer *recording, tr_replay_item kind, tr_segment *segment, tr_string *out,
                        tr_error *error) {
    if (!segment->connection) return TR_OK;
    tr_segment_record(segment, recording->writer, recording->tick,
                      kind == TR_REPLAY_NEXT ? recording->next_budget : UINT64_MAX);
    if (segment->payload_count) write_item(recording, kind, segment, out);
    const tr_close_reason *closure = tr_connection_close_reason(segment->connection);
    return closure ? tr_fail(error, TR_ERR_CLOSED, "the recorder was disconnected: %s", closure->text) : TR_OK;
}

/* Its budget grows, so that it catches up with any rate of change. */
static bool next_segment_is_ready(tr_replay_writer *recording) {
    if (!recording->next.connection) return false;
    recording->next_budget = TR_MIN(recording->next_budget + recording->next_budget / 32, UINT32_MAX);
    if (recording->next.is_behind || tr_connection_awaits_entries(recording->next.connection)) return false;
    return --recording->patience_ticks == 0 || tr_connection_get_stats(recording->next.connection).caught_up;
}

tr_status tr_replay_writer_add_tick(tr_replay_writer *recording, uint64_t tick, uint64_t checkpoint_ticks,
                                    tr_string *out, tr_error *error) {
    recording->tick = tick;
    tr_status status = record(recording, TR_REPLAY_TICK, &recording->playing, out, error);
    if (status == TR_OK) status = record(recording, TR_REPLAY_NEXT, &recording->next, out, error);
    if (status != TR_OK) return status;
    if (next_segment_is_ready(recording)) {
        write_item(recording, TR_REPLAY_CHECKPOINT, NULL, out);
        tr_segment_stop(&recording->playing);
        recording->playing = recording->next;
        recording->next = (tr_segment){0};
    }
    if (!recording->next.connection && tick - recording->next_began_tick >= checkpoint_ticks)
        start_next_segment(recording);
    return TR_OK;
}

void tr_replay_writer_end(tr_replay_writer *recording, tr_string *out) {
    write_item(recording, TR_REPLAY_END, NULL, out);
    tr_segment_stop(&recording->playing);
    tr_segment_stop(&recording->next);
    tr_writer_destroy(recording->writer);
}
