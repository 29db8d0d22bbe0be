#include "caravan.generated.h"

static const char *const TOWNS[] = {"0", "1"};

static uint32_t roll(const void *self, uint32_t sides) {
    return tr_world_random_below(tr_world_of(self), sides);
}

/* Or 2, for an instance. */
static uint32_t number_of(const Town *self) {
    char first = tr_world_name(tr_world_of(self))[0];
    return first == '0' || first == '1' ? (uint32_t)(first - '0') : 2;
}

Parcel Parcel_Weigh(const Parcel *parcel) {
    return *parcel;
}

void Trader_Pay_Implementation(Trader *self, uint32_t town, uint32_t hops) {
    Purse *purse = TR_EDIT(Purse, tr_actor_player_data(self));
    Parcel parcel = {(purse->gold + 1) / 2, hops};
    if (tr_topic_publish(self, TOWNS[town], TR_VALUE(Parcel, &parcel)) == TR_OK) purse->gold -= parcel.gold;
}

int32_t Trader_Ask_Implementation(Trader *self, int32_t question) {
    tr_deferred_reply reply = tr_rpc_defer(self);
    Parcel parcel = {.gold = question};
    tr_http_send(self,
                 TR_HTTP(.url = "http://echo.example", .body = TR_VALUE(Parcel, &parcel),
                         .then = TR_FUNCTION(Trader_Asked), .context = TR_VALUE(tr_deferred_reply, &reply)),
                 NULL);
    return -1;
}

void Trader_Asked(Trader *self, const tr_http_response *response, const Parcel *echo, const tr_deferred_reply *reply) {
    if (response->ok) TR_RPC_ANSWER(self, *reply, &echo->gold);
}

void Trader_Give_Implementation(Trader *self, uint64_t to, uint32_t fate) {
    Purse *purse = TR_EDIT_PLAYER_DATA(Purse, self);
    Parcel parcel = {.gold = (purse->gold + 1) / 2};
    tr_value value = TR_VALUE(Parcel, &parcel);
    tr_status status =
        tr_player_send(self, TR_PLAYER_MESSAGE(.client_id = to, .function = TR_FUNCTION(Trader_Receive),
                                               .message = value, .then = TR_FUNCTION(Trader_Gave), .context = value));
    if (status == TR_OK) purse->gold -= parcel.gold;
    if (fate == 1) tr_player_controller_send_to_world(self, TOWNS[roll(self, 2)], NULL);
    if (fate == 2) tr_actor_destroy(self);
}

void Trader_Gave(Trader *self, const tr_outcome *outcome, const Parcel *parcel) {
    caravan_note_failure(outcome->failure);
    if (!outcome->ok) TR_EDIT_PLAYER_DATA(Purse, self)->gold += parcel->gold;
}

void Trader_Pledge_Implementation(Trader *self, float timeout_s) {
    if (tr_world_is_transient(tr_world_of(self))) return; /* no checkpoint would hold the context */
    Purse *purse = TR_EDIT_PLAYER_DATA(Purse, self);
    Parcel parcel = {.gold = (purse->gold + 1) / 2};
    const tr_http_request *request = TR_HTTP(.url = "http://bank.example", .timeout_s = timeout_s,
                                             .then = TR_FUNCTION(Trader_Pledged), .context = TR_VALUE(Parcel, &parcel));
    if (tr_http_send(self, request, NULL) == TR_OK) purse->gold -= parcel.gold;
}

void Trader_Pledged(Trader *self, const tr_http_response *response, const Parcel *parcel) {
    caravan_note_failure(response->failure);
    TR_EDIT_PLAYER_DATA(Purse, self)->gold += parcel->gold;
}

void Trader_Receive(Trader *self, const Parcel *parcel) {
    TR_EDIT(Purse, tr_actor_player_data(self))->gold += parcel->gold;
    /* Sometimes that is the sender, of this gift or of one that is next in line. */
    const tr_player_controller *other = tr_world_find_player(tr_world_of(self), 1 + roll(self, 40));
    if (other) tr_actor_destroy(other);
}

static void bank(Town *self, Parcel parcel) {
    tr_http_send(self,
                 TR_HTTP(.url = "http://bank.example", .timeout_s = 1, .then = TR_FUNCTION(Town_Banked),
                         .context = TR_VALUE(Parcel, &parcel)),
                 NULL);
    self->escrow += parcel.gold;
}

/* A restore runs this again, and must undo the request along with the values. */
void Town_InitGame_Implementation(Town *self) {
    self->is_set_up = true;
    if (number_of(self) == 2) return;
    tr_topic_subscribe(self, TOWNS[number_of(self)], TR_FUNCTION(Town_Receive));
    tr_topic_subscribe(self, "news", TR_FUNCTION(Town_Read));
    self->gold = TOWN_GOLD - 1;
    bank(self, (Parcel){.gold = 1});
}

bool Town_PreLogin_Implementation(Town *self, const tr_login *login) {
    (void)login;
    uint32_t fate = roll(self, 10);
    if (fate > 2) return fate < 9;
    Permit permit = {tr_game_mode_defer_login(self)};
    tr_http_send(self,
                 TR_HTTP(.url = "http://gate.example", .then = TR_FUNCTION(Town_Permitted),
                         .context = TR_VALUE(Permit, &permit)),
                 NULL);
    return true;
}

void Town_Permitted(Town *self, const tr_http_response *response, const Permit *permit) {
    if (response->ok) tr_game_mode_accept_login(self, permit->ticket);
}

void Town_Trade(Town *self, uint64_t client_id) {
    Parcel parcel = {.gold = self->gold / 8};
    tr_value value = TR_VALUE(Parcel, &parcel);
    self->gold -= parcel.gold;
    tr_topic_publish(self, "news", TR_VALUE(Bulletin, &(Bulletin){number_of(self), ++self->bulletins_sent}));
    uint32_t way = roll(self, 3);
    if (way == 0) {
        bank(self, parcel);
    } else if (way == 1) {
        self->escrow += parcel.gold;
        tr_job_start(self,
                     TR_JOB(.run = TR_FUNCTION(Parcel_Weigh), .input = value, .timeout_s = 0.5f,
                            .then = TR_FUNCTION(Town_Weighed), .context = value),
                     NULL);
    } else {
        tr_player_send(self, TR_PLAYER_MESSAGE(.client_id = client_id, .function = TR_FUNCTION(Trader_Receive),
                                               .message = value, .then = TR_FUNCTION(Town_Gave), .context = value));
    }
}

/* The long chains keep messages waiting when a checkpoint is taken. */
void Town_Receive(Town *self, const Parcel *parcel) {
    if (parcel->hops == 0) {
        self->gold += parcel->gold;
        return;
    }
    tr_topic_publish(self, TOWNS[1 - number_of(self)], TR_VALUE(Parcel, &(Parcel){parcel->gold, parcel->hops - 1}));
    if (roll(self, 20) == 0) Town_Trade(self, 1 + roll(self, 4));
}

void Town_Read(Town *self, const Bulletin *bulletin) {
    caravan_require(bulletin->number == ++self->bulletins_heard[bulletin->town], "bulletins come once, and in order");
}

void Town_Gave(Town *self, const tr_outcome *outcome, const Parcel *parcel) {
    caravan_require(outcome->ok || outcome->failure == TR_FAILURE_NOT_FOUND, "a gift arrives, or has no taker");
    if (!outcome->ok) self->gold += parcel->gold;
}

static void release(Town *self, tr_failure failure, const Parcel *parcel) {
    caravan_note_failure(failure);
    self->escrow -= parcel->gold;
    self->gold += parcel->gold;
    caravan_require(self->escrow >= 0, "a job ends once");
}

void Town_Banked(Town *self, const tr_http_response *response, const Parcel *parcel) {
    release(self, response->failure, parcel);
}

void Town_Weighed(Town *self, const tr_outcome *outcome, const Parcel *weighed, const Parcel *parcel) {
    caravan_require(weighed->gold == (outcome->ok ? parcel->gold : 0), "an answer is its own job's");
    release(self, outcome->failure, parcel);
}

void Town_Opened(Town *self, const tr_outcome *outcome, const tr_opened_world *world, const Party *party) {
    caravan_require(self->openings-- > 0, "an opening ends once");
    caravan_note_failure(outcome->failure);
    if (outcome->ok) caravan_note_party(party, tr_string_text(&world->name));
}
