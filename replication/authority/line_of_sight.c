#include "replication/authority/line_of_sight.h"

#include "replication/authority/connection_state.h"

/* With more in one tick, every occluder is looked for again. */
enum { OPENINGS_MAX = 32 };

enum { PREFETCH_AHEAD = 12 };

void tr_sight_free(tr_sight *sight) {
    tr_vector_free(&sight->volumes);
    tr_vector_free(&sight->openings);
}

void tr_sight_lines_free(tr_sight_lines *lines) {
    tr_vector_free(&lines->lines);
    tr_u64_map_free(&lines->line_by_net);
}

void tr_authority_set_sight_volume(tr_authority *authority, tr_net_index net, const tr_sight_volume *volume) {
    while (authority->sight.volumes.count <= net) tr_vector_push(&authority->sight.volumes, (tr_sight_volume){0});
    authority->sight.volumes.items[net] = *volume;
}

void tr_authority_set_sight_interval(tr_authority *authority, uint32_t ticks) {
    authority->sight.interval_ticks = ticks;
}

void tr_authority_note_opening(tr_authority *authority, tr_vec3 centre, float radius) {
    if (authority->sight.openings.count == OPENINGS_MAX) {
        authority->sight.openings.items[0].radius = INFINITY;
    } else if (authority->sight.volumes.count) {
        tr_vector_push(&authority->sight.openings, (tr_opening){centre, radius});
    }
}

static bool may_have_opened(const tr_sight *sight, const tr_occluder *occluder) {
    for (uint32_t i = 0; i < sight->openings.count; i++) {
        tr_opening opening = sight->openings.items[i];
        bool touches = fabsf(tr_vec3_dot(opening.centre, occluder->normal) - occluder->offset) <= opening.radius;
        for (int axis = 0; touches && axis < 2; axis++) {
            float at = tr_vec3_dot(opening.centre, occluder->axes[axis]);
            touches =
                at + opening.radius >= occluder->filled.low[axis] && at - opening.radius <= occluder->filled.high[axis];
        }
        if (touches) return true;
    }
    return false;
}

static tr_sight_volume eye_of(const tr_connection *connection) {
    const tr_viewer *viewer = &connection->viewer;
    return (tr_sight_volume){
        .centre = viewer->location, .reach = viewer->reach_m, .rise = viewer->rise_m, .drop = viewer->drop_m};
}

static bool find_occluder(const tr_connection *connection, tr_net_index net, tr_occluder *found) {
    const tr_authority *authority = connection->authority;
    const tr_authority_host *host = &authority->options.host;
    tr_sight_volume eye = eye_of(connection);
    return host->find_occluder && net < authority->sight.volumes.count &&
           host->find_occluder(host->user, &eye, &authority->sight.volumes.items[net], found);
}

/* Each object has a phase of its own, so that searches are spread evenly over the ticks. */
static void make_clear(const tr_authority *authority, tr_sight_line *line) {
    uint32_t interval = TR_MAX(authority->sight.interval_ticks, 1);
    uint32_t phase = (uint32_t)(line->net * UINT64_C(0x9e3779b97f4a7c15) >> 40);
    line->state = TR_SIGHT_CLEAR;
    line->due_tick = authority->tick + interval - (authority->tick + phase) % interval;
}

static void advance(const tr_connection *connection, const tr_sight_volume *eye, tr_sight_line *line) {
    const tr_authority *authority = connection->authority;
    if (line->state == TR_SIGHT_CLEAR && authority->tick < line->due_tick) return;
    bool is_cached = line->state != TR_SIGHT_CLEAR && !may_have_opened(&authority->sight, &line->occluder) &&
                     tr_occluder_hides(&line->occluder, eye, &authority->sight.volumes.items[line->net]);
    if (!is_cached && !find_occluder(connection, line->net, &line->occluder)) {
        make_clear(authority, line);
    } else if (line->state == TR_SIGHT_CLEAR) {
        line->state = TR_SIGHT_FADING;
        line->due_tick = authority->tick + authority->sight.interval_ticks;
    } else if (authority->tick >= line->due_tick) {
        line->state = TR_SIGHT_HIDDEN;
    }
}

void tr_sight_update(tr_connection *connection) {
    tr_sight_volume eye = eye_of(connection);
    for (uint32_t i = 0; i < connection->sight.lines.count; i++) {
        tr_sight_line *line = &connection->sight.lines.items[i];
        if (i + PREFETCH_AHEAD < connection->sight.lines.count) tr_prefetch(line + PREFETCH_AHEAD, sizeof *line);
        bool was_hidden = line->state == TR_SIGHT_HIDDEN;
        advance(connection, &eye, line);
        if (was_hidden != (line->state == TR_SIGHT_HIDDEN))
            tr_vector_push(&connection->crossings, (tr_crossing){.net = line->net, .inside = was_hidden});
    }
}

bool tr_sight_hides(tr_connection *connection, tr_net_index net) {
    tr_sight_lines *sight = &connection->sight;
    uint32_t index = tr_u64_map_get(&sight->line_by_net, net);
    if (index != TR_NONE) return sight->lines.items[index].state == TR_SIGHT_HIDDEN;

    tr_sight_line line = {.net = net, .state = TR_SIGHT_HIDDEN};
    if (!find_occluder(connection, net, &line.occluder)) make_clear(connection->authority, &line);
    tr_u64_map_put(&sight->line_by_net, net, sight->lines.count);
    tr_vector_push(&sight->lines, line);
    return line.state == TR_SIGHT_HIDDEN;
}

void tr_sight_drop(tr_connection *connection, tr_net_index net) {
    tr_sight_lines *sight = &connection->sight;
    if (tr_u64_map_get(&sight->line_by_net, net) == TR_NONE) return;
    uint32_t index = tr_u64_map_swap_remove(&sight->line_by_net, net, tr_vector_last(&sight->lines).net);
    tr_vector_swap_remove(&sight->lines, index);
}

bool tr_sight_is_hidden(const tr_connection *connection, tr_net_index net) {
    uint32_t index = tr_u64_map_get(&connection->sight.line_by_net, net);
    return index != TR_NONE && connection->sight.lines.items[index].state == TR_SIGHT_HIDDEN;
}

bool tr_sight_is_occluded(const tr_connection *connection, tr_net_index net) {
    uint32_t index = tr_u64_map_get(&connection->sight.line_by_net, net);
    if (index == TR_NONE) return false;
    return connection->sight.lines.items[index].state != TR_SIGHT_CLEAR ||
           find_occluder(connection, net, &(tr_occluder){0});
}
