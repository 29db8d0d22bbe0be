/* The player's input: what the program has set, and one numbered copy of it for each server tick. */
#include "base/try.h"
#include "client/core/smoothing.h"

enum { JOINING_HZ = 30 }; /* until the server has told its own rate */

tr_input tr_client_get_input(const tr_client *client) {
    return client->input;
}

void tr_client_set_input(tr_client *client, const tr_input *input) {
    client->pressed_actions |= input->actions & ~client->input.actions;
    client->pressed_jump |= input->jump && !client->input.jump;
    client->input = *input;
}

void tr_client_withhold_input(tr_client *client, bool withholds) {
    client->withholds_input = withholds;
}

const char *tr_client_input_names(const tr_client *client, const char *key) {
    tr_player_ids player = tr_client_player(client);
    const tr_replica *pawn = tr_client_find(client, player.pawn),
                     *controller = tr_client_find(client, player.controller);
    const char *names = pawn ? tr_class_meta(pawn->cls, key) : NULL;
    return names || !controller ? names : tr_class_meta(controller->cls, key);
}

static tr_status find_name(const tr_client *client, const char *key, const char *name, int limit, int *index,
                           tr_error *error) {
    const char *names = tr_client_input_names(client, key);
    *index = tr_input_name_index(names, name);
    if (*index >= 0 && *index < limit) return TR_OK;
    if (!tr_client_pawn(client)) return tr_fail(error, TR_ERR_STATE, "the player has no pawn to take %s", name);
    return tr_fail(error, TR_ERR_NOT_FOUND, "%s is not among the pawn's %s (%s)", name, key, names ? names : "none");
}

tr_status tr_client_set_action(tr_client *client, const char *name, bool held, tr_error *error) {
    int index = 0;
    TR_TRY(find_name(client, "InputActions", name, TR_INPUT_ACTIONS, &index, error));

    tr_input input = client->input;
    input.actions = held ? input.actions | 1u << index : input.actions & ~(1u << index);
    tr_client_set_input(client, &input);
    return TR_OK;
}

tr_status tr_client_set_axis(tr_client *client, const char *name, float value, tr_error *error) {
    int index = 0;
    TR_TRY(find_name(client, "InputAxes", name, TR_INPUT_AXES, &index, error));
    tr_input_set_axis(&client->input, (uint32_t)index, value);
    return TR_OK;
}

static tr_input make_tick_input(tr_client *client) {
    if (client->events.on_input) client->events.on_input(client->user, client);

    tr_input input = client->input;
    input.actions = tr_input_spend_presses(input.actions, client->sender.recent[0].actions, &client->pressed_actions);
    input.jump |= client->pressed_jump;
    client->pressed_jump = false;
    return input;
}

static void send_tick_input(tr_client *client) {
    tr_input input = make_tick_input(client);
    if (client->motion) tr_smoothing_on_input(client, client->sender.number + 1, &input);
    uint8_t message[TR_INPUT_MESSAGE_MAX];
    size_t size = tr_input_send(&client->sender, &input, message);
    tr_replica_set_send(client->replicas, TR_MESSAGE_INPUT, false, (tr_bytes){message, size});
}

/* A slow frame sends several inputs. After a stall, the ticks that were missed are not made up. */
bool tr_client_step_input(tr_client *client) {
    if (client->now_ns < client->next_input_ns) return false;

    uint32_t tick_hz = tr_replica_set_get_info(client->replicas)->tick_hz;
    uint64_t period_ns = TR_NS_PER_S / (tick_hz ? tick_hz : JOINING_HZ);
    if (client->motion) period_ns = tr_smoothing_input_period_ns(client, period_ns);
    uint64_t missed = (client->now_ns - client->next_input_ns) / period_ns;
    if (missed >= TR_INPUT_REDUNDANCY) client->next_input_ns += missed * period_ns;

    for (; client->next_input_ns <= client->now_ns; client->next_input_ns += period_ns) {
        if (client->state == TR_CLIENT_READY && !client->withholds_input) send_tick_input(client);
    }
    return true;
}
