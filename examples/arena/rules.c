#include "rules.generated.h"

#include <stdio.h>
#include <string.h>

#include "robot.generated.h"
#include "scenery.generated.h"

enum { CHAT_BYTES_MAX = 200 };

static const ArenaScore *score_of(const tr_controller *controller) {
    return controller ? TR_AS(ArenaScore, tr_controller_player_state_get(controller)) : NULL;
}

static ArenaState *edit_state(const void *anything) {
    return TR_EDIT(ArenaState, tr_world_game_state(tr_world_of(anything)));
}

static const char *name_of(const ArenaScore *score) {
    return tr_string_text(&score->base.player_name);
}

Team arena_team_of(const tr_controller *controller) {
    const ArenaScore *score = score_of(controller);
    return score ? score->team : TEAM_NONE;
}

void arena_count_kill(const tr_controller *killer, const tr_controller *victim) {
    ArenaScore *winner = TR_EDIT(ArenaScore, score_of(killer));
    ArenaScore *loser = TR_EDIT(ArenaScore, score_of(victim));
    if (loser) loser->deaths++;
    if (!winner || winner->team == TEAM_NONE) return;
    winner->base.player_score++;
    edit_state(winner)->team_kills[winner->team]++;

    if (!loser || loser->base.is_bot || loser->base.is_away) return;
    char notice[128];
    snprintf(notice, sizeof notice, "%s got you", name_of(winner));
    ArenaPlayer_Notice(TR_AS(ArenaPlayer, victim), notice);
}

void ArenaScore_Reset_Implementation(ArenaScore *self) {
    ArenaScore_Reset_Super(self);
    self->deaths = 0;
}

bool ArenaPlayer_Say_Validate(ArenaPlayer *self, const char *text) {
    size_t length = strlen(text);
    if (length > 0 && length <= CHAT_BYTES_MAX) return true;
    return tr_rpc_reject(self, "a chat line has 1 to %d bytes, not %zu", CHAT_BYTES_MAX, length);
}

void ArenaPlayer_Say_Implementation(ArenaPlayer *self, const char *text) {
    ArenaState_Chat(edit_state(self), name_of(score_of(&self->base.base)), text);
}

/* Onto the smaller team, and under a name if it came without one. */
static void enrol(const tr_controller *controller, const char *title) {
    int members[TEAM_NONE + 1] = {0};
    TR_EACH(ArenaScore, other, tr_world_of(controller)) members[other->team]++;

    ArenaScore *score = TR_EDIT(ArenaScore, score_of(controller));
    score->team = members[TEAM_BLUE] < members[TEAM_RED] ? TEAM_BLUE : TEAM_RED;
    if (!*name_of(score)) tr_string_appendf(&score->base.player_name, "%s %u", title, score->base.player_number);
}

/* After a restore there are robots already, and the setting may have changed. */
static void muster_robots(ArenaMode *self) {
    int32_t count = 0;
    TR_EACH(Robot, robot, tr_world_of(self)) {
        if (++count <= self->robots) continue;
        const Fighter *fighter = TR_GET(Fighter, self, robot->base.base.pawn);
        if (fighter) tr_actor_destroy(fighter);
        tr_actor_destroy(robot);
    }
    for (; count < self->robots; count++) {
        Robot *robot = tr_world_spawn(tr_world_of(self), TR_CLASS(Robot), NULL);
        enrol(&robot->base.base, "Robot");
    }
}

void ArenaMode_BeginPlay_Implementation(ArenaMode *self) {
    if (!tr_actor_was_restored(self)) muster_robots(self);
}

/* A restored world may have another tick rate, or have been closed while ticks went on. */
static void announce_round_end(ArenaMode *self) {
    tr_world *world = tr_world_of(self);
    float left_s = tr_timer_remaining_s(self, TR_FUNCTION(ArenaMode_EndRound));
    edit_state(self)->round_end_tick =
        tr_world_tick_number(world) + (uint64_t)(left_s * (float)tr_world_tick_hz(world));
}

static void field_robots(ArenaMode *self) {
    TR_EACH(Robot, robot, tr_world_of(self)) tr_game_mode_RestartPlayer(&self->base, &robot->base.base);
}

void ArenaMode_Restored_Implementation(ArenaMode *self) {
    announce_round_end(self);
    muster_robots(self);
    field_robots(self);
}

bool ArenaMode_PreLogin_Implementation(ArenaMode *self, const tr_login *login) {
    (void)login;
    if (tr_world_player_count(tr_world_of(self)) < (uint32_t)self->players_max) return true;
    return tr_game_mode_refuse(self, "The arena is full: it takes %d", self->players_max);
}

void ArenaMode_PostLogin_Implementation(ArenaMode *self, const tr_player_controller *player) {
    (void)self;
    enrol(&player->base, "Player");
    bool is_red = arena_team_of(&player->base) == TEAM_RED;
    ArenaPlayer_Notice(TR_AS(ArenaPlayer, player), is_red ? "You play for red" : "You play for blue");
}

const tr_actor *ArenaMode_ChoosePlayerStart_Implementation(ArenaMode *self, const tr_controller *controller) {
    tr_world *world = tr_world_of(self);
    const TeamStart *chosen = NULL;
    uint32_t seen = 0;
    TR_EACH(TeamStart, start, world) {
        if (start->team == arena_team_of(controller) && tr_world_random_below(world, ++seen) == 0) chosen = start;
    }
    return chosen ? &chosen->base.base : ArenaMode_ChoosePlayerStart_Super(self, controller);
}

void ArenaMode_MatchStarted_Implementation(ArenaMode *self) {
    ArenaState *state = edit_state(self);
    state->round++;
    state->team_kills[TEAM_RED] = state->team_kills[TEAM_BLUE] = 0;
    tr_timer_clear(self, TR_FUNCTION(ArenaMode_NextRound));
    tr_timer_set(self, TR_FUNCTION(ArenaMode_EndRound), self->round_s);
    announce_round_end(self);
    field_robots(self);
}

void ArenaMode_EndRound(ArenaMode *self) {
    ArenaState *state = edit_state(self);
    int32_t red = state->team_kills[TEAM_RED], blue = state->team_kills[TEAM_BLUE];
    state->winner = red == blue ? TEAM_NONE : red > blue ? TEAM_RED : TEAM_BLUE;
    tr_world_log(tr_world_of(self), TR_LOG_INFO, "round %d ends: red %d, blue %d", state->round, red, blue);
    tr_game_mode_end_match(self);
    tr_timer_set(self, TR_FUNCTION(ArenaMode_NextRound), self->break_s);
}

void ArenaMode_NextRound(ArenaMode *self) {
    if (tr_world_travel(tr_world_of(self), NULL) != TR_OK) tr_game_mode_restart_match(self);
}
