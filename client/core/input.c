/* The player's input: what the program has set, and one numbered copy of it for each server tick. */
#include "base/try.h"
#include "client/core/smoothing.h"

enum { JOINING_HZ = 30 }; /* until the server has told its own rate */

#define CATCH_UP_MAX_NS (200 * TR_NS_PER_MS) /* a longer frame is a stall, and its ticks are not made up */

static tr_input_names names_of(const tr_input_meaning *meaning) {
    return (tr_input_names){meaning->actions, meaning->axes};
}

static char *copy_of(const char *list) {
    return list ? tr_strdup(list) : NULL;
}

void tr_client_free_input(tr_client *client) {
    free(client->meaning.actions);
    free(client->meaning.axes);
}

void tr_client_restart_input(tr_client *client) {
    client->sender = (tr_input_sender){0};
    client->meaning.source = NULL;
    client->context.look_serial = 0;
}

/* When the player takes another pawn, each held action keeps its name, or ends if the new pawn has no such name.
 * Between two pawns the old names stay, so that an action that is held through a respawn goes on. */
void tr_client_update_input_names(tr_client *client) {
    tr_player_ids player = tr_client_player(client);
    const tr_replica *source = tr_client_find(client, player.pawn ? player.pawn : player.controller);
    if (!source || source->cls == client->meaning.source) return;
    tr_input_names old = names_of(&client->meaning);
    tr_input_names names = {tr_client_input_names(client, "InputActions"), tr_client_input_names(client, "InputAxes")};
    /* Its names may be the controller's. */
    if (tr_client_find(client, player.controller)) client->meaning.source = source->cls;
    uint16_t hash = tr_input_names_hash(names);
    if (hash == client->context.names_hash || (!player.pawn && !names.actions && !names.axes)) return;

    if (client->context.names_hash) {
        client->input = tr_input_translate(client->input, old, names);
        client->pressed_actions = tr_input_translate_actions(client->pressed_actions, old.actions, names.actions);
        client->sent_actions = tr_input_translate_actions(client->sent_actions, old.actions, names.actions);
    }
    tr_client_free_input(client);
    client->meaning.actions = copy_of(names.actions);
    client->meaning.axes = copy_of(names.axes);
    client->context.names_hash = hash;
}

tr_input tr_client_get_input(const tr_client *client) {
    return client->input;
}

void tr_client_set_input(tr_client *client, const tr_input *input) {
    client->pressed_actions |= input->actions & ~client->input.actions;
    client->pressed_jump |= input->jump && !client->input.jump;
    tr_input before = client->input;
    client->input = *input;
    if (client->motion) tr_aim_on_change(client, &before);
}

/* The first on a connection only says where the player faced. A program that has set its own look by then keeps it. */
bool tr_client_take_look_message(tr_client *client, tr_bytes message) {
    tr_look_message look;
    if (!tr_look_message_read(message, &look)) return false;
    if (client->context.look_serial || (!client->input.yaw && !client->input.pitch)) {
        client->input.yaw = look.yaw;
        client->input.pitch = look.pitch;
        client->was_turned = true;
    }
    client->context.look_serial = look.serial;
    return true;
}

bool tr_client_was_turned(tr_client *client) {
    bool was_turned = client->was_turned;
    client->was_turned = false;
    return was_turned;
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

/* Without a pawn, what the last one knew can be let go of, but not taken up. */
static tr_status find_name(const tr_client *client, bool is_axis, const char *name, bool lets_go, int *index,
                           tr_error *error) {
    const char *key = is_axis ? "InputAxes" : "InputActions", *names = tr_client_input_names(client, key);
    *index = tr_input_name_index(is_axis ? client->meaning.axes : client->meaning.actions, name);
    bool is_known = *index >= 0 && *index < (is_axis ? TR_INPUT_AXES : TR_INPUT_ACTIONS);
    if (is_known && (lets_go || tr_input_name_index(names, name) >= 0)) return TR_OK;
    if (!tr_client_pawn(client)) return tr_fail(error, TR_ERR_STATE, "the player has no pawn to take %s", name);
    return tr_fail(error, TR_ERR_NOT_FOUND, "%s is not among the pawn's %s (%s)", name, key, names ? names : "none");
}

tr_status tr_client_set_action(tr_client *client, const char *name, bool held, tr_error *error) {
    int index = 0;
    TR_TRY(find_name(client, false, name, !held, &index, error));

    tr_input input = client->input;
    input.actions = held ? input.actions | 1u << index : input.actions & ~(1u << index);
    tr_client_set_input(client, &input);
    return TR_OK;
}

tr_status tr_client_set_axis(tr_client *client, const char *name, float value, tr_error *error) {
    int index = 0;
    TR_TRY(find_name(client, true, name, value == 0, &index, error));
    tr_input_set_axis(&client->input, (uint32_t)index, value);
    return TR_OK;
}

static void add_tick_input(tr_client *client) {
    if (client->events.on_input) client->events.on_input(client->user, client);

    tr_input input = client->input;
    input.actions = tr_input_spend_presses(input.actions, client->sent_actions, &client->pressed_actions);
    input.jump |= client->pressed_jump;
    client->pressed_jump = false;
    if (client->motion) tr_smoothing_on_input(client, client->sender.number + 1, &input);
    client->sent_actions = input.actions;
    tr_input_sender_add(&client->sender, (tr_input_entry){input, client->context});
}

static void send_inputs(tr_client *client, uint32_t tick_hz) {
    if (client->motion) tr_aim_send(client);
    tr_input_sender_begin_packet(&client->sender, tick_hz);
    while (true) {
        uint8_t message[TR_INPUT_MESSAGE_MAX];
        size_t size = tr_input_sender_write(&client->sender, message);
        if (size == 0) return;
        tr_replica_set_send(client->replicas, TR_MESSAGE_INPUT, false, (tr_bytes){message, size});
    }
}

/* A slow frame makes several inputs. */
bool tr_client_step_input(tr_client *client) {
    if (client->now_ns < client->next_input_ns) return false;

    uint32_t tick_hz = tr_replica_set_get_info(client->replicas)->tick_hz;
    uint64_t period_ns = TR_NS_PER_S / (tick_hz ? tick_hz : JOINING_HZ);
    if (client->motion) period_ns = tr_smoothing_input_period_ns(client, period_ns);
    uint64_t missed = (client->now_ns - client->next_input_ns) / period_ns;
    if (missed >= TR_INPUT_REDUNDANCY && missed * period_ns > CATCH_UP_MAX_NS)
        client->next_input_ns += missed * period_ns;

    uint64_t before = client->sender.number;
    while (client->next_input_ns <= client->now_ns) {
        if (client->state == TR_CLIENT_READY && !client->withholds_input) add_tick_input(client);
        client->next_input_ns += period_ns;
    }
    if (client->sender.number != before) send_inputs(client, tick_hz);
    return true;
}
