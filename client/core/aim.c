/* What the player was looking at on making an input, for the server's lag compensation.
 *
 * Each input carries the render tick of a frame. That is enough for what updates on every tick. For the player's own
 * pawn, and for what updates slowly, the picture also depends on which packets came and when, so while an action is
 * held or changes, an aim report says where those were drawn. */
#include "client/core/smoothing.h"

#define DRAWN_RECENTLY_S 0.25
#define AIM_REACH_M 3.0f /* an actor further than this from the line of aim is not reported */
#define BODY_HEIGHT_M 1.8f

enum { HELD_SENDS = 2 };

/* Neither the height of the eyes nor that of the target is known here, so a body's height costs nothing. */
static float distance_from_aim(tr_vec3 from, tr_vec3 forward, tr_vec3 target) {
    tr_vec3 way = tr_vec3_sub(target, from);
    tr_vec3 miss = tr_vec3_along(way, forward, -TR_MAX(tr_vec3_dot(way, forward), 0));
    miss.z = TR_MAX(fabsf(miss.z) - BODY_HEIGHT_M, 0.1f * fabsf(miss.z));
    return tr_vec3_length(miss);
}

/* The first place is the pawn's. The others are kept in order of distance. */
static void report_if_near(tr_aim_report *report, float *distances, const tr_interp_track *entry, float distance) {
    uint32_t at = report->drawn_count;
    report->drawn_count = TR_MIN(at + 1, TR_DRAWN_MAX);
    while (at > 1 && distances[at - 1] > distance) {
        if (at < TR_DRAWN_MAX) {
            report->drawn[at] = report->drawn[at - 1];
            distances[at] = distances[at - 1];
        }
        at--;
    }
    if (at == TR_DRAWN_MAX) return;
    report->drawn[at].actor = entry->id;
    report->drawn[at].location = entry->drawn_location;
    distances[at] = distance;
}

static void fill_report(const tr_client *client, tr_aim_report *report) {
    const tr_interpolation *interpolation = &client->motion->interpolation;
    const tr_interp_track *own = tr_interpolation_find_place(interpolation, tr_client_player(client).pawn);
    *report = (tr_aim_report){0};
    if (!own || own->drawn_tick != interpolation->drawn_tick) return;
    report->is_predicted = own->was_predicted;
    report->lead = interpolation->drawn_boarding.lead;
    report->led = report->lead > 0 ? interpolation->drawn_boarding.base : 0;
    float distances[TR_DRAWN_MAX];
    report_if_near(report, distances, own, 0);

    tr_vec3 forward = tr_rotation_forward(tr_input_get_look(&client->input));
    for (uint32_t i = 1; i < interpolation->tracks.count; i++) {
        const tr_interp_track *entry = &interpolation->tracks.items[i];
        if (entry == own || entry->drawn_tick != interpolation->drawn_tick || !entry->was_slow) continue;
        float distance = distance_from_aim(own->drawn_location, forward, entry->drawn_location);
        if (distance < AIM_REACH_M) report_if_near(report, distances, entry, distance);
    }
}

/* An input without actions takes the present, which is also the best guess for an RPC that follows it. */
static void capture(tr_client *client, bool is_aimed) {
    tr_client_motion *motion = client->motion;
    double drawn_tick = motion->interpolation.drawn_tick;
    bool has_drawn = is_aimed && drawn_tick > 0 &&
                     motion->clock.render_tick - drawn_tick < TR_MAX(DRAWN_RECENTLY_S * motion->clock.rate, 1);
    motion->aim.tick = has_drawn ? drawn_tick : motion->clock.render_tick;
    motion->aim.report.drawn_count = 0;
    if (has_drawn) fill_report(client, &motion->aim.report);
}

/* A shot belongs to the frame in which it was aimed, though its input may leave a few frames later. */
void tr_aim_on_change(tr_client *client, const tr_input *before) {
    tr_aim *aim = &client->motion->aim;
    bool has_turned = client->input.yaw != before->yaw || client->input.pitch != before->pitch;
    bool has_pressed = client->input.actions & ~before->actions, has_changed = client->input.actions != before->actions;
    if (!tr_clock_is_running(&client->motion->clock) || !(has_pressed || (aim->is_latched ? has_turned : has_changed)))
        return;
    capture(client, true);
    aim->is_latched = true;
}

static void queue_report(tr_aim *aim, uint8_t sends) {
    tr_outgoing_aim *newest = &aim->outgoing[aim->outgoing_count % TR_INPUT_REDUNDANCY];
    if (newest->report.stamp != aim->report.stamp || newest->report.drawn_count == 0) {
        newest = &aim->outgoing[++aim->outgoing_count % TR_INPUT_REDUNDANCY];
        newest->sends_left = 0;
    }
    newest->report = aim->report;
    newest->sends_left = TR_MAX(newest->sends_left, sends);
}

void tr_aim_on_input(tr_client *client, uint64_t number, tr_input *input) {
    tr_aim *aim = &client->motion->aim;
    input->view = 0;
    if (!tr_clock_is_running(&client->motion->clock)) return;
    bool is_edge = input->actions != client->sent_actions;
    if (!aim->is_latched) capture(client, input->actions || is_edge);
    aim->is_latched &= client->pressed_actions != 0;

    input->view = tr_view_write(aim->tick, number);
    aim->report.stamp = tr_view_stamp(input->view, number);
    if (aim->report.drawn_count) queue_report(aim, is_edge ? TR_INPUT_REDUNDANCY : HELD_SENDS);
}

void tr_aim_send(tr_client *client) {
    tr_client_motion *motion = client->motion;
    for (uint32_t i = 0; i < TR_INPUT_REDUNDANCY; i++) {
        tr_outgoing_aim *outgoing = &motion->aim.outgoing[i];
        if (outgoing->sends_left == 0) continue;
        outgoing->sends_left--;
        tr_aim_report_write(&motion->message, &outgoing->report);
        tr_smoothing_send(client, TR_MESSAGE_AIM, false);
    }
}
