/* Classes that write each of their events into the fixture's journal, as "name.Event". */
#pragma once

#include <troupe/server.h>

TCLASS()
typedef struct Idle {
    tr_actor base;
} Idle;

TINTERFACE()
typedef struct Usable Usable;

TFUNCTION()
void Usable_Use(Usable *self);

TCLASS(Implements=(Usable))
typedef struct Lever {
    tr_actor base;
    TPROPERTY(Replicated) int32_t pulls;
} Lever;

TFUNCTION(Override)
void Lever_Use(Lever *self);

TCLASS(Replicated, NetDormancy=DormantAll)
typedef struct Still {
    tr_actor base;
} Still;

TCLASS(Replicated)
typedef struct Drifter {
    tr_actor base;
} Drifter;

TFUNCTION(Override)
void Drifter_Tick(Drifter *self, float delta_s);

TCLASS(NetCullDistance=50)
typedef struct Probe {
    tr_actor base;
    TPROPERTY(Replicated, Default=7, Range=(0, 100)) int32_t value;
    TPROPERTY(Replicated, Condition=OwnerOnly) int32_t secret;
    TPROPERTY(Replicated, Condition=NetGroup) int32_t plan;
    TPROPERTY(Replicated, Condition=Custom) int32_t extra;
    TPROPERTY() TARRAY(TREF(Probe)) friends;
    TPROPERTY() TMAP(tr_string, TREF(tr_actor)) roles;
    TPROPERTY() float last_delta_s;
} Probe;

TFUNCTION(Override)
void Probe_OnConstruction(Probe *self);
TFUNCTION(Override)
void Probe_PostInitializeComponents(Probe *self);
TFUNCTION(Override)
void Probe_BeginPlay(Probe *self);
TFUNCTION(Override)
void Probe_EndPlay(Probe *self, tr_end_reason reason);
TFUNCTION(Override)
void Probe_Destroyed(Probe *self);
TFUNCTION()
void Probe_Ring(Probe *self);
TFUNCTION()
void Probe_Knock(Probe *self);
TFUNCTION()
void Probe_Steer(Probe *self, float amount);
TFUNCTION()
void Probe_Mourn(Probe *self, TREF(tr_actor) actor);
TFUNCTION(Server, Reliable, WithValidation)
int32_t Probe_Ask(Probe *self, int32_t number);
TFUNCTION(Client, Reliable)
void Probe_Tell(Probe *self);
TFUNCTION(NetMulticast, Reliable)
void Probe_Shout(Probe *self);

TCLASS()
typedef struct Ticker {
    Probe base;
} Ticker;

TFUNCTION(Override)
void Ticker_Tick(Ticker *self, float delta_s);

/** Relevant to, and awake for, only the client whose id it holds. */
TCLASS()
typedef struct Picky {
    Probe base;
    TPROPERTY() uint64_t shown_to;
    TPROPERTY() uint64_t awake_for;
} Picky;

TFUNCTION(Override)
bool Picky_IsNetRelevantFor(const Picky *self, const tr_player_controller *viewer);
TFUNCTION(Override)
bool Picky_GetNetDormancy(const Picky *self, const tr_player_controller *viewer);
TFUNCTION(Override)
float Picky_GetNetPriority(const Picky *self, const tr_player_controller *viewer, float usual);

TCLASS(TickEnabled=false)
typedef struct Part {
    tr_scene_component base;
    TPROPERTY(Replicated) int32_t wear;
    TPROPERTY() tr_vec3 last_seen_at;
} Part;

TFUNCTION(Override)
void Part_OnRegister(Part *self);
TFUNCTION(Override)
void Part_BeginPlay(Part *self);
TFUNCTION(Override)
void Part_Tick(Part *self, float delta_s);
TFUNCTION(Override)
void Part_EndPlay(Part *self, tr_end_reason reason);
TFUNCTION(Override)
void Part_OnUnregister(Part *self);
TFUNCTION(Override)
void Part_OnUpdated(const Part *self);
TFUNCTION(Server, Reliable)
void Part_Oil(Part *self);

TCLASS(TickEnabled=false, meta=(InputActions="Fire;Use", InputAxes="Throttle"))
typedef struct Puppet {
    tr_pawn base;
} Puppet;

TFUNCTION(Override)
void Puppet_Tick(Puppet *self, float delta_s);
TFUNCTION(Override)
void Puppet_PossessedBy(Puppet *self, const tr_controller *controller);
TFUNCTION(Override)
void Puppet_UnPossessed(Puppet *self, const tr_controller *controller);
TFUNCTION(Override)
void Puppet_SetupPlayerInput(Puppet *self);
TFUNCTION(Override)
void Puppet_Restart(Puppet *self);
TFUNCTION(Override)
void Puppet_Destroyed(Puppet *self);
TFUNCTION()
void Puppet_Fire(Puppet *self);
TFUNCTION()
void Puppet_Cease(Puppet *self);

TCLASS(TickEnabled=false)
typedef struct Brain {
    tr_ai_controller base;
} Brain;

TFUNCTION(Override)
void Brain_Tick(Brain *self, float delta_s);
TFUNCTION(Override)
void Brain_OnPossess(Brain *self, const tr_pawn *pawn);
TFUNCTION(Override)
void Brain_OnUnPossess(Brain *self, const tr_pawn *pawn);
TFUNCTION(Override)
void Brain_GameHasEnded(Brain *self);
TFUNCTION(Override)
void Brain_OnMoveCompleted(Brain *self);

TCLASS(DefaultPawnClass=Puppet, ReconnectGraceS=1)
typedef struct Rules {
    tr_game_mode base;
    TPROPERTY(Default=3, Range=(1, 9)) int32_t lives;
} Rules;

TFUNCTION(Override)
void Rules_InitGame(Rules *self);
TFUNCTION(Override)
bool Rules_PreLogin(Rules *self, const tr_login *login);
TFUNCTION(Override)
const tr_player_controller *Rules_Login(Rules *self, const tr_login *login);
TFUNCTION(Override)
void Rules_PostLogin(Rules *self, const tr_player_controller *player);
TFUNCTION(Override)
void Rules_Logout(Rules *self, const tr_player_controller *player);
TFUNCTION(Override)
void Rules_PlayerAway(Rules *self, const tr_player_controller *player);
TFUNCTION(Override)
void Rules_PlayerReturned(Rules *self, const tr_player_controller *player);
TFUNCTION(Override)
void Rules_MatchStarted(Rules *self);
TFUNCTION(Override)
void Rules_MatchEnded(Rules *self);
TFUNCTION(Override)
void Rules_MoveRefused(Rules *self, const tr_player_controller *player, const char *world, const char *reason);
