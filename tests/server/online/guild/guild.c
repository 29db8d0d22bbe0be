#include <stdio.h>
#include <unistd.h>

#include "guild.generated.h"

static const char *backend_of(const void *object) {
    return tr_string_text(&TR_AS(Guild, tr_world_game_mode(tr_world_of(object)))->backend);
}

static const char *failure_name(tr_failure failure) {
    return tr_enum_find_value(TR_TYPE(tr_failure)->enumeration, failure)->name;
}

#define NOTE(guild, ...) tr_string_appendf(Guild_journal_add(guild), __VA_ARGS__)

int32_t Member_Redeem_Implementation(Member *self, const char *code) {
    tr_deferred_reply reply = tr_rpc_defer(self);
    Coupon coupon = {tr_string_borrow(code)};
    tr_status status = tr_http_send(self,
                                    TR_HTTP(.url = backend_of(self), .path = TR_HTTP_PATH("coupons", "redeem"),
                                            .body = TR_VALUE(Coupon, &coupon), .then = TR_FUNCTION(Member_Redeemed),
                                            .context = TR_VALUE(tr_deferred_reply, &reply)),
                                    NULL);
    if (status != TR_OK) tr_rpc_fail(self, reply, status);
    return 0;
}

void Member_Redeemed(Member *self, const tr_http_response *response, const Prize *prize,
                     const tr_deferred_reply *reply) {
    if (!response->ok) {
        tr_rpc_fail(self, *reply, TR_ERR_DENIED);
        return;
    }
    self->gold += prize->gold;
    TR_RPC_ANSWER(self, *reply, &prize->gold);
}

int32_t Member_Wonder_Implementation(Member *self) {
    tr_rpc_defer(self);
    return 1;
}

void Member_Say_Implementation(Member *self, const char *text) {
    tr_topic_publish(self, "chat", TR_VALUE(Line, &(Line){tr_string_borrow(text)}));
}

void Guild_PostLogin_Implementation(Guild *self, const tr_player_controller *player) {
    (void)self;
    tr_topic_subscribe(player, "chat", TR_FUNCTION(Member_Hear));
}

void Guild_Award(Guild *self, uint64_t to, int32_t gold) {
    Gift gift = {gold};
    tr_status status =
        tr_player_send(self, TR_PLAYER_MESSAGE(.client_id = to, .function = TR_FUNCTION(Member_Receive),
                                               .message = TR_VALUE(Gift, &gift), .then = TR_FUNCTION(Guild_Awarded),
                                               .context = TR_VALUE(Gift, &gift)));
    if (status == TR_OK) self->treasury -= gold;
}

void Member_Receive(Member *self, const Gift *gift) {
    self->gold += gift->gold;
}

void Guild_Awarded(Guild *self, const tr_outcome *outcome, const Gift *gift) {
    if (!outcome->ok) self->treasury += gift->gold;
}

void Guild_InitGame_Implementation(Guild *self) {
    self->first_difficulty = self->difficulty;
    tr_topic_subscribe(self, "chat", TR_FUNCTION(Guild_Note));
}

void Guild_Logout_Implementation(Guild *self, const tr_player_controller *player) {
    if (!self->backend.length || player->logout_reason == TR_LOGOUT_MOVED) return;
    tr_http_send(player, TR_HTTP(.method = "DELETE", .url = backend_of(self), .path = TR_HTTP_PATH("session")), NULL);
}

const char *Guild_Fetch(Guild *self, const Errand *errand) {
    tr_http_request request =
        *TR_HTTP(.url = tr_string_text(&errand->url), .timeout_s = errand->timeout_s,
                 .response_bytes_max = errand->response_bytes_max, .then = TR_FUNCTION(Guild_Fetched));
    const char *const *path = TR_HTTP_PATH(tr_string_text(&errand->segment));
    const tr_http_pair *query = TR_HTTP_PAIRS({"q", tr_string_text(&errand->query)}, {"page", "2"});
    const tr_http_pair *headers = TR_HTTP_PAIRS({"Authorization", tr_string_text(&errand->secret)}, {"X-Empty", ""});
    Line label = {errand->query};
    request.context = TR_VALUE(Line, &label);
    if (errand->method.length) request.method = errand->method.data;
    if (errand->segment.length) request.path = path;
    if (errand->query.length) request.query = query;
    if (errand->secret.length) request.headers = headers;
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < errand->count && status == TR_OK; i++)
        status = tr_http_send(self, &request, &self->last_job);
    return tr_status_name(status);
}

void Guild_Fetched(Guild *self, const tr_http_response *response, const Prize *prize, const Line *label) {
    tr_value_copy(TR_TYPE(tr_http_response), &self->last_response, response);
    NOTE(self, "%s %d %d %s", failure_name(response->failure), response->status, prize->gold,
         tr_string_text(&label->text));
}

static void dawdle(const Plan *plan) {
    while (plan->is_deaf || (plan->is_endless && !tr_job_is_abandoned())) usleep(1000);
}

tr_status Maze_Dig(const Plan *plan, Maze *maze, tr_error *error) {
    dawdle(plan);
    if (plan->rooms == 0) return tr_fail(error, TR_ERR_RANGE, "a maze needs a room");
    for (uint32_t i = 0; i < plan->rooms && !tr_job_is_abandoned(); i++) *Maze_depths_add(maze) = i * i;
    return TR_OK;
}

void Guild_Dig(Guild *self, const Plan *plan, float timeout_s) {
    tr_job_start(self,
                 TR_JOB(.run = TR_FUNCTION(Maze_Dig), .input = TR_VALUE(Plan, plan), .timeout_s = timeout_s,
                        .then = TR_FUNCTION(Guild_Dug)),
                 &self->last_job);
}

void Guild_Dug(Guild *self, const tr_outcome *outcome, const Maze *maze) {
    NOTE(self, "%s %u %s", failure_name(outcome->failure), Maze_depths_count(maze), tr_string_text(&outcome->error));
}

void Guild_Cancel(Guild *self) {
    tr_job_cancel(self, self->last_job);
}

void Guild_Note(Guild *self, const Line *line) {
    NOTE(self, "%s", tr_string_text(&line->text));
}

void Guild_Whisper(Guild *self, uint64_t to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        char text[16];
        snprintf(text, sizeof text, "%u", i);
        Line line = {tr_string_borrow(text)};
        tr_player_send(self, TR_PLAYER_MESSAGE(.client_id = to, .function = TR_FUNCTION(Member_Hear),
                                               .message = TR_VALUE(Line, &line)));
    }
}

void Guild_Find(Guild *self, uint64_t client_id) {
    tr_player_locate(self, client_id, TR_FUNCTION(Guild_Found));
}

void Guild_Found(Guild *self, const tr_outcome *outcome, const tr_player_location *location) {
    NOTE(self, "%s %s %s", failure_name(outcome->failure), tr_string_text(&location->name),
         tr_string_text(&location->world));
}

tr_string Member_Delve_Implementation(Member *self, uint64_t friend_id, int32_t difficulty) {
    tr_deferred_reply reply = tr_rpc_defer(self);
    uint64_t party[] = {self->base.client_id, friend_id};
    Rules rules = {.difficulty = difficulty, .seats = 4};
    tr_world_open(self, TR_OPEN(.level = "crypt", .settings = TR_VALUE(Rules, &rules), .party = party, .party_count = 2,
                                .then = TR_FUNCTION(Member_Delved), .context = TR_VALUE(tr_deferred_reply, &reply)));
    return (tr_string){0};
}

void Member_Delved(Member *self, const tr_outcome *outcome, const tr_opened_world *crypt,
                   const tr_deferred_reply *reply) {
    if (outcome->ok) {
        TR_RPC_ANSWER(self, *reply, &crypt->name);
    } else {
        tr_rpc_fail(self, *reply, TR_ERR_DENIED);
    }
}

bool Guild_PreLogin_Implementation(Guild *self, const tr_login *login) {
    (void)login;
    return tr_world_player_count(tr_world_of(self)) < self->seats || tr_game_mode_refuse(self, "There is no room");
}

const char *Guild_Open(Guild *self, const Voyage *voyage) {
    return tr_status_name(tr_world_open(
        self, TR_OPEN(.name = voyage->name.length ? voyage->name.data : NULL,
                      .level = voyage->level.length ? voyage->level.data : NULL, .party = voyage->party.items,
                      .party_count = voyage->party.count, .settings = TR_VALUE(Rules, &voyage->rules),
                      .is_saved = voyage->is_saved, .empty_timeout_s = voyage->empty_timeout_s,
                      .arrival_timeout_s = voyage->arrival_timeout_s, .then = TR_FUNCTION(Guild_Opened))));
}

void Guild_Opened(Guild *self, const tr_outcome *outcome, const tr_opened_world *world) {
    NOTE(self, "%s %s%s%s", failure_name(outcome->failure), tr_string_text(&world->name),
         world->was_open ? " was open" : "", tr_string_text(&outcome->error));
}

void Guild_Finish(Guild *self) {
    tr_world_close(tr_world_of(self));
}

void Guild_Commit(Guild *self) {
    tr_checkpoint_request(self, TR_FUNCTION(Guild_Committed));
}

void Guild_Committed(Guild *self, bool is_durable) {
    NOTE(self, "%s", is_durable ? "durable" : "lost");
}

void Guild_EndPlay_Implementation(Guild *self, tr_end_reason reason) {
    (void)reason;
    if (self->difficulty == 9) tr_topic_publish(self, "chat", TR_VALUE(Line, &(Line){tr_string_borrow("it caved in")}));
}

void Courier_Ask(Courier *self) {
    tr_status status =
        tr_http_send(self, TR_HTTP(.url = backend_of(self), .then = TR_FUNCTION(Courier_Answered)), NULL);
    NOTE(TR_EDIT(Guild, tr_world_game_mode(tr_world_of(self))), "asked: %s", tr_status_name(status));
}

void Courier_Answered(Courier *self, const tr_http_response *response) {
    NOTE(TR_EDIT(Guild, tr_world_game_mode(tr_world_of(self))), "%s", failure_name(response->failure));
    if (!response->ok) Courier_Ask(self);
}

void Courier_EndPlay_Implementation(Courier *self, tr_end_reason reason) {
    if (reason == TR_END_DESTROYED) Courier_Ask(self);
}
