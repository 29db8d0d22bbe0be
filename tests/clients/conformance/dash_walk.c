/* Walks the gallery at a round trip of 150 ms, dashing by the game's own step, and prints how prediction fared. It then
 * stays until it is kicked. On Windows, <windows.h> comes first, as it does in most programs there. */
#ifdef _WIN32
#include <windows.h>
#endif

#include <stdio.h>
#include <troupe/flat.h>
#include <troupe/generated.h>

#include "gallery/dash.h"

enum { SETTLING_TICKS = 20, WALKING_TICKS = 90, COASTING_TICKS = 15 };

static tr_status get_token(void *data_dir, tr_string *token, tr_error *error) {
    tr_local_token_options player = TR_LOCAL_TOKEN_OPTIONS_INIT;
    player.data_dir = data_dir;
    player.client_id = 1;
    return tr_local_token_mint(&player, token, error);
}

static void steer(void *user, tr_client *client) {
    (void)user;
    float tick = (float)tr_client_get_smoothing_stats(client)->predicted_ticks - SETTLING_TICKS;
    tr_input input = {0};
    if (tick >= 0 && tick < WALKING_TICKS) {
        tr_input_set_move(&input, tr_vec3_make(cosf(tick / 9), sinf(tick / 9), 0));
        tr_input_set_look(&input, (tr_rotation){.yaw = tick * 7.3f});
        input.actions = 1;
        input.jump = tick == 30;
    }
    tr_client_set_input(client, &input);
}

int main(int argc, char **argv) {
    tr_client_events events = TR_CLIENT_EVENTS_INIT;
    events.on_input = steer;
    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    options.events = &events;
    options.token_source = get_token;
    options.user = argv[argc - 1];
    options.conditions.latency_ms = 150;

    tr_error error;
    tr_client *client = tr_client_create(&options, &error);
    if (!client || tr_client_enable_smoothing(client, NULL, &error) || tr_client_add_step(client, &dash_step, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    unsigned settling_mispredictions = 0;
    bool asked = false, reported = false;
    while (tr_client_poll(client) != TR_CLIENT_CLOSED) {
        const tr_replica *pawn = tr_client_pawn(client);
        if (pawn && !asked) asked = !tr_client_call_json(client, pawn, "LearnToDash", NULL, (tr_reply){0}, NULL);
        const tr_smoothing_stats *stats = tr_client_get_smoothing_stats(client);
        const Dash *dash = tr_client_predicted_game_state(client);
        if (stats->predicted_ticks <= SETTLING_TICKS) settling_mispredictions = (unsigned)stats->mispredictions;
        if (!reported && dash && stats->predicted_ticks >= SETTLING_TICKS + WALKING_TICKS + COASTING_TICKS) {
            printf("{\"dashes\": %ld, \"mispredictions\": %u}\n", dash->count,
                   (unsigned)stats->mispredictions - settling_mispredictions);
            fflush(stdout);
            reported = true;
        }
        tr_client_wait(client, 16);
    }
    fprintf(stderr, "closed: %s\n", tr_client_close_reason(client));
    tr_client_destroy(client);
    return 0;
}
