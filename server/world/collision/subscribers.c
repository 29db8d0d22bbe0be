/* What clients that interpolate or predict are told each tick. A client that never subscribes costs nothing here. */
#include "replication/physics/custom_step.h"
#include "replication/prediction/messages.h"
#include "server/world/collision/collision.h"

/* Only the first counts, so a client cannot have the level sent over and over. */
void tr_collision_subscribe(tr_collision *collision, tr_player *player, tr_bytes message) {
    bool predicts;
    if (player->subscriber || !tr_subscription_read(message, &predicts)) return;
    tr_subscriber *subscriber = player->subscriber = tr_alloc(1, sizeof *subscriber);
    *subscriber = (tr_subscriber){.collision = collision, .player = player, .predicts = predicts};
    if (predicts) tr_level_shapes_restart(collision, subscriber);
    tr_vector_push(&collision->subscribers, subscriber);
}

void tr_collision_unsubscribe(tr_player *player) {
    tr_subscriber *subscriber = player->subscriber;
    if (!subscriber) return;
    tr_collision *collision = subscriber->collision;
    uint32_t index = 0;
    while (collision->subscribers.items[index] != subscriber) index++;
    tr_vector_swap_remove(&collision->subscribers, index);
    tr_vector_free(&subscriber->pending_shapes);
    tr_string_free(&subscriber->setup);
    tr_vector_free(&subscriber->mesh_requests);
    free(subscriber);
    player->subscriber = NULL;
}

tr_status tr_subscriber_send(const tr_subscriber *subscriber, uint8_t kind, bool reliable) {
    tr_string *text = &subscriber->collision->message;
    tr_bytes message = {(const uint8_t *)tr_string_text(text), text->length};
    text->length = 0;
    return tr_connection_send(subscriber->player->connection, kind, reliable, message);
}

/* NULL unless the pawn takes one step for each input. Otherwise its client shows it as it shows any other actor. */
static const tr_movement_component *predictable_movement(const tr_world *world, const tr_pawn *pawn) {
    const tr_movement_component *movement = pawn ? TR_FIND_COMPONENT(tr_movement_component, pawn) : NULL;
    if (!movement || !tr_tick_is_enabled(movement) || movement->base.tick_interval > 0) return NULL;
    if (tr_world_is_suspended(world) || (tr_world_is_paused(world) && !movement->base.tick_even_when_paused))
        return NULL;
    return movement->step_s > 0 && !pawn->base.attach_parent.bits ? movement : NULL;
}

static void send_setup(tr_collision *collision, tr_subscriber *subscriber, const tr_movement_component *movement) {
    tr_move_setup setup = {0};
    if (movement) {
        setup = (tr_move_setup){.pawn = tr_id_of(tr_component_actor(movement)),
                                .settings = tr_movement_settings(movement),
                                .seconds = movement->step_s,
                                .game_state_size = tr_custom_step_wire_size(&movement->step),
                                .has_own_step = movement->step.function != NULL,
                                .faces_aim = movement->face_aim};
        if (setup.has_own_step) strcpy(setup.step_name, movement->step.name);
    }
    tr_string *message = &collision->message, *sent = &subscriber->setup;
    tr_move_setup_write(message, &setup);
    if (message->length == sent->length && !memcmp(message->data, sent->data, sent->length)) {
        message->length = 0;
        return;
    }
    tr_string_set_bytes(sent, message->data, message->length);
    if (tr_subscriber_send(subscriber, TR_MESSAGE_MOVE_SETUP, true) != TR_OK) sent->length = 0;
}

static tr_progress progress_of(const tr_subscriber *subscriber) {
    return (tr_progress){(uint16_t)tr_world_tick_number(subscriber->collision->world),
                         (uint16_t)subscriber->player->inputs.taken, subscriber->spawn_count};
}

static void send_report(tr_collision *collision, const tr_subscriber *subscriber,
                        const tr_movement_component *movement) {
    const tr_input_queue *queue = &subscriber->player->inputs;
    const tr_actor *pawn = tr_component_actor(movement);
    uint8_t game_state[TR_GAME_STATE_MAX];
    tr_custom_step_write(&movement->step, movement->game_state, game_state);
    tr_move_report report = {.pawn = (uint32_t)tr_id_of(pawn),
                             .progress = progress_of(subscriber),
                             .teleports = pawn->teleports,
                             .surplus = queue->surplus,
                             .ignores_input = movement->ignore_input,
                             .state = tr_movement_state(movement, pawn),
                             .game_state = game_state,
                             .game_state_size = tr_custom_step_wire_size(&movement->step)};
    tr_move_report_write(&collision->message, &report);
    tr_subscriber_send(subscriber, TR_MESSAGE_MOVE_REPORT, false);
}

static void update_subscriber(tr_collision *collision, tr_subscriber *subscriber) {
    const tr_player_controller *controller = subscriber->player->controller;
    if (!controller) return;
    const tr_movement_component *movement = NULL;
    if (subscriber->predicts) {
        movement = predictable_movement(collision->world, TR_GET(tr_pawn, controller, controller->base.pawn));
        subscriber->player->inputs.paced = movement != NULL;

        send_setup(collision, subscriber, movement);
    }
    if (movement && subscriber->player->inputs.newest && !subscriber->player->inputs.is_out_of_step) {
        send_report(collision, subscriber, movement);
    } else {
        tr_heartbeat_write(&collision->message, progress_of(subscriber));
        tr_subscriber_send(subscriber, TR_MESSAGE_HEARTBEAT, false);
    }
}

void tr_collision_note_spawn(const tr_actor *actor) {
    tr_collision *collision = tr_collision_of(actor);
    if (collision->subscribers.count) tr_vector_push(&collision->spawned, actor->base.ref);
}

/* Tells the player who caused an actor which input did, so that its client can match it with one that it predicted. An
 * actor that the player may not see stays untold, and so looks refused. */
static void announce_spawn(tr_collision *collision, const tr_actor *actor) {
    if (!tr_net_of(actor) || actor->hidden || tr_actor_is_restricted(actor)) return;
    const tr_actor *instigator = TR_GET(tr_actor, actor, actor->instigator);
    const tr_player_controller *controller = tr_actor_owning_player(instigator ? instigator : actor);
    tr_subscriber *subscriber = controller && controller->player ? controller->player->subscriber : NULL;
    if (!subscriber) return;

    tr_progress progress = progress_of(subscriber);
    progress.spawn_count++;
    const char *name = actor->base.cls->name;
    tr_spawn_message spawn = {tr_id_of(actor), progress, {(const uint8_t *)name, strlen(name)}};
    tr_spawn_message_write(&collision->message, &spawn);
    if (tr_subscriber_send(subscriber, TR_MESSAGE_SPAWN, true) == TR_OK) subscriber->spawn_count++;
}

void tr_collision_publish(tr_collision *collision) {
    collision->ticking = false;
    tr_lag_compensation_record(collision);
    tr_sight_publish(collision);
    tr_level_shapes_gather(collision);
    for (uint32_t i = 0; i < collision->spawned.count; i++) {
        announce_spawn(collision, tr_heap_get(collision->world->heap, collision->spawned.items[i], NULL));
    }
    collision->spawned.count = 0;
    for (uint32_t i = 0; i < collision->subscribers.count; i++)
        update_subscriber(collision, collision->subscribers.items[i]);
}
