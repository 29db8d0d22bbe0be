/* What bots do without a script: wander, and press and call what the options name. */
#include "base/memory.h"
#include "client/bots/worker.h"
#include "client/common/rpc_target.h"
#include "client/core/tooling.h"

#define TURN_MAX_RADIANS 0.1 /* in one tick */
#define STUCK_M 0.2f
enum { ACTION_MS = 1000 };

typedef struct wanderer {
    tr_bot *bot;
    float heading;
    tr_vec3 last_place;
    uint64_t next_action_ns;
} wanderer;

typedef struct awaited_reply {
    tr_bot *bot;
    uint64_t called_ns;
} awaited_reply;

static void count_reply(void *user, tr_status status, const void *result) {
    (void)result;
    awaited_reply *awaited = user;
    tr_bot_count_call(awaited->bot, status, tr_client_now_ns() - awaited->called_ns);
    free(awaited);
}

static tr_status call(tr_bot *bot, const tr_replica *callee, const char *name, const char *args, tr_error *error) {
    awaited_reply *awaited = NULL;
    if (tr_class_find_function(callee->cls, name)->result) {
        awaited = tr_alloc(1, sizeof *awaited);
        *awaited = (awaited_reply){bot, tr_client_now_ns()};
    }
    tr_reply reply = {awaited ? count_reply : NULL, awaited};
    tr_status status = tr_client_call_json(bot->client, callee, name, args, reply, error);
    if (status || !awaited) tr_bot_count_call(bot, status, 0);
    if (status) free(awaited);
    return status;
}

/* `option` is NAME or NAME=JSON. Back-pressure is counted; any other refusal is a mistake in the option. */
static void call_from_option(tr_bot *bot, const char *option) {
    const char *equals = strchr(option, '=');
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(option, "="), option);

    tr_error error;
    const tr_replica *callee = tr_find_rpc_target(bot->client, NULL, name, &error);
    if (!callee && !tr_client_pawn(bot->client)) return;
    tr_status status = callee ? call(bot, callee, name, equals ? equals + 1 : NULL, &error) : TR_ERR_NOT_FOUND;
    if (status && status != TR_ERR_FULL) tr_bot_fail(bot, "--call: %s", error.message);
}

static void press(tr_bot *bot, const char *action) {
    tr_error error;
    if (tr_client_set_action(bot->client, action, true, &error) == TR_ERR_NOT_FOUND) {
        tr_bot_fail(bot, "--press: %s", error.message);
    }
    tr_client_set_action(bot->client, action, false, NULL);
}

static void face_anywhere(wanderer *self) {
    self->heading = (float)tr_random_between(&self->bot->random, -TR_PI, TR_PI);
}

static void turn_if_stuck(wanderer *self) {
    tr_transform place;
    if (!tr_client_locate(self->bot->client, tr_client_pawn(self->bot->client), &place)) return;
    if (tr_vec3_distance(place.location, self->last_place) < STUCK_M) face_anywhere(self);
    self->last_place = place.location;
}

static void act_each_second(wanderer *self, const tr_bots_options *options) {
    turn_if_stuck(self);
    for (uint32_t i = 0; i < options->presses.count; i++) press(self->bot, options->presses.items[i]);
    for (uint32_t i = 0; i < options->calls.count; i++) call_from_option(self->bot, options->calls.items[i]);
}

static void steer(wanderer *self) {
    self->heading += (float)tr_random_between(&self->bot->random, -TURN_MAX_RADIANS, TURN_MAX_RADIANS);
    if (fabsf(self->heading) > TR_PI) self->heading -= copysignf(2 * TR_PI, self->heading);

    tr_input input = {0};
    tr_input_set_move(&input, tr_vec3_make(cosf(self->heading), sinf(self->heading), 0));
    tr_input_set_look(&input, (tr_rotation){.yaw = self->heading / TR_RADIANS_PER_DEGREE});
    tr_client_set_input(self->bot->client, &input);
}

static void on_input(void *user, tr_client *client) {
    wanderer *self = user;
    const tr_worker *worker = self->bot->worker;
    if (!worker->options->still) steer(self);
    if (tr_client_polled_ns(client) < self->next_action_ns) return;
    self->next_action_ns = tr_client_polled_ns(client) + ACTION_MS * TR_NS_PER_MS;
    act_each_second(self, worker->options);
}

static tr_client *create(void *user, tr_bot *bot, tr_client_options *options, tr_error *error) {
    (void)user;
    static const tr_client_events events = {.struct_size = sizeof events, .on_input = on_input};
    wanderer *self = bot->user = tr_alloc(1, sizeof *self);
    self->bot = bot;
    face_anywhere(self);

    options->events = &events;
    options->user = self;
    tr_client *client = tr_bot_create_client(bot, options, error);
    if (!client) free(self);
    return client;
}

static void stop(void *user, tr_bot *bot) {
    (void)user;
    free(bot->user);
}

const tr_behaviour *tr_native_behaviour(void) {
    static const tr_behaviour behaviour = {.create = create, .stop = stop};
    return &behaviour;
}
