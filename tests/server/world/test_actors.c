#include <stdio.h>

#include "test_actors.generated.h"

#include "tests/server/world/fixture.h"

void Lever_Use_Implementation(Lever *self) {
    self->pulls++;
}

void Drifter_Tick_Implementation(Drifter *self, float delta_s) {
    self->base.location.x += delta_s;
}

void Probe_OnConstruction_Implementation(Probe *self) {
    fixture_note(self, "OnConstruction");
}

void Probe_PostInitializeComponents_Implementation(Probe *self) {
    fixture_note(self, "PostInitializeComponents");
}

void Probe_BeginPlay_Implementation(Probe *self) {
    fixture_note(self, "BeginPlay");
}

void Probe_EndPlay_Implementation(Probe *self, tr_end_reason reason) {
    static const char *const EVENTS[] = {"EndPlay", "EndPlay(travel)", "EndPlay(quit)"};
    fixture_note(self, EVENTS[reason]);
}

void Probe_Destroyed_Implementation(Probe *self) {
    fixture_note(self, "Destroyed");
}

void Probe_Ring(Probe *self) {
    fixture_note(self, "Ring");
}

void Probe_Knock(Probe *self) {
    fixture_note(self, "Knock");
}

void Probe_Steer(Probe *self, float amount) {
    self->last_delta_s = amount;
}

void Probe_Mourn(Probe *self, TREF(tr_actor) actor) {
    (void)actor;
    fixture_note(self, "Mourn");
}

bool Probe_Ask_Validate(Probe *self, int32_t number) {
    if (number == 666) return tr_rpc_kick(self, "cheat %d", number);
    return number >= 0 || tr_rpc_reject(self, "%d is negative", number);
}

int32_t Probe_Ask_Implementation(Probe *self, int32_t number) {
    self->secret = tr_rpc_caller(self) ? (int32_t)tr_rpc_caller(self)->client_id : -1;
    fixture_note(self, "Ask");
    return number + 1;
}

void Probe_Tell_Implementation(Probe *self) {
    fixture_note(self, "Tell");
}

void Probe_Shout_Implementation(Probe *self) {
    fixture_note(self, "Shout");
}

void Ticker_Tick_Implementation(Ticker *self, float delta_s) {
    self->base.last_delta_s = delta_s;
    fixture_note(self, "Tick");
}

bool Picky_IsNetRelevantFor_Implementation(const Picky *self, const tr_player_controller *viewer) {
    if (fixture.on_relevancy) fixture.on_relevancy((void *)self);
    return !self->shown_to || viewer->client_id == self->shown_to;
}

bool Picky_GetNetDormancy_Implementation(const Picky *self, const tr_player_controller *viewer) {
    return viewer->client_id != self->awake_for;
}

float Picky_GetNetPriority_Implementation(const Picky *self, const tr_player_controller *viewer, float usual) {
    (void)self, (void)viewer;
    fixture.priorities_asked++;
    return usual;
}

void Part_OnRegister_Implementation(Part *self) {
    fixture_note(self, "OnRegister");
}

void Part_BeginPlay_Implementation(Part *self) {
    fixture_note(self, "BeginPlay");
}

void Part_Tick_Implementation(Part *self, float delta_s) {
    (void)delta_s;
    fixture_note(self, "Tick");
}

void Part_EndPlay_Implementation(Part *self, tr_end_reason reason) {
    (void)reason;
    fixture_note(self, "EndPlay");
}

void Part_OnUnregister_Implementation(Part *self) {
    fixture_note(self, "OnUnregister");
}

void Part_OnUpdated_Implementation(const Part *self) {
    ((Part *)self)->last_seen_at = tr_scene_component_world_transform(self).location;
    if (self->wear < 0) tr_object_edit(self);
}

void Part_Oil_Implementation(Part *self) {
    fixture_note(self, "Oil");
}

void Puppet_Tick_Implementation(Puppet *self, float delta_s) {
    (void)delta_s;
    fixture_note(self, "Tick");
}

void Puppet_PossessedBy_Implementation(Puppet *self, const tr_controller *controller) {
    (void)controller;
    fixture_note(self, "PossessedBy");
}

void Puppet_UnPossessed_Implementation(Puppet *self, const tr_controller *controller) {
    (void)controller;
    fixture_note(self, "UnPossessed");
}

void Puppet_SetupPlayerInput_Implementation(Puppet *self) {
    tr_actor_bind_action(self, "Fire", TR_ACTION_PRESSED, TR_FUNCTION(Puppet_Fire));
    tr_actor_bind_action(self, "Fire", TR_ACTION_RELEASED, TR_FUNCTION(Puppet_Cease));
    fixture_note(self, "SetupPlayerInput");
}

void Puppet_Restart_Implementation(Puppet *self) {
    fixture_note(self, "Restart");
}

void Puppet_Destroyed_Implementation(Puppet *self) {
    fixture_note(self, "Destroyed");
}

void Puppet_Fire(Puppet *self) {
    fixture_note(self, "Fire");
}

void Puppet_Cease(Puppet *self) {
    fixture_note(self, "Cease");
}

void Brain_Tick_Implementation(Brain *self, float delta_s) {
    Brain_Tick_Super(self, delta_s);
    fixture_note(self, "Tick");
}

void Brain_OnPossess_Implementation(Brain *self, const tr_pawn *pawn) {
    (void)pawn;
    fixture_note(self, "OnPossess");
}

void Brain_OnUnPossess_Implementation(Brain *self, const tr_pawn *pawn) {
    (void)pawn;
    fixture_note(self, "OnUnPossess");
}

void Brain_GameHasEnded_Implementation(Brain *self) {
    fixture_note(self, "GameHasEnded");
}

void Brain_OnMoveCompleted_Implementation(Brain *self) {
    fixture_note(self, "OnMoveCompleted");
}

void Rules_InitGame_Implementation(Rules *self) {
    fixture_note(self, "InitGame");
}

bool Rules_PreLogin_Implementation(Rules *self, const tr_login *login) {
    fixture_note(self, "PreLogin");
    if (strcmp(tr_string_text(&login->options), "unwelcome") == 0)
        return tr_game_mode_refuse(self, "not with those options");
    const char *name = tr_string_text(&login->name);
    return strcmp(name, "troll") != 0 || tr_game_mode_refuse(self, "no %ss", name);
}

const tr_player_controller *Rules_Login_Implementation(Rules *self, const tr_login *login) {
    fixture_note(self, "Login");
    return Rules_Login_Super(self, login);
}

void Rules_PostLogin_Implementation(Rules *self, const tr_player_controller *player) {
    (void)player;
    fixture_note(self, "PostLogin");
}

void Rules_Logout_Implementation(Rules *self, const tr_player_controller *player) {
    (void)player;
    fixture_note(self, "Logout");
}

void Rules_PlayerAway_Implementation(Rules *self, const tr_player_controller *player) {
    (void)player;
    fixture_note(self, "PlayerAway");
}

void Rules_PlayerReturned_Implementation(Rules *self, const tr_player_controller *player) {
    (void)player;
    fixture_note(self, "PlayerReturned");
}

void Rules_MatchStarted_Implementation(Rules *self) {
    fixture_note(self, "MatchStarted");
}

void Rules_MatchEnded_Implementation(Rules *self) {
    fixture_note(self, "MatchEnded");
}

void Rules_MoveRefused_Implementation(Rules *self, const tr_player_controller *player, const char *world,
                                      const char *reason) {
    (void)player;
    char event[96];
    snprintf(event, sizeof event, "MoveRefused(%s: %s)", world, reason);
    fixture_note(self, event);
}
