/* The actors of the collision, movement and smoothing tests. */
#pragma once

#include <troupe/server.h>

TMODULE(collision_actors)

/** Writes its events in the events, under its letter. */
TCLASS(Replicated, AlwaysRelevant)
typedef struct Recorder {
    tr_actor base;
    TPROPERTY() int32_t letter;
    TPROPERTY() bool notes_shapes;
    TPROPERTY() bool dies_on_touch;
    TPROPERTY() bool kills_on_touch;
    TPROPERTY() bool refuses_riders;
    TPROPERTY() tr_vec3 last_impulse;
    TPROPERTY() tr_hit last_hit;
} Recorder;

TFUNCTION(Override)
void Recorder_OnBeginOverlap(Recorder *self, const tr_actor *other);

TFUNCTION(Override)
void Recorder_OnEndOverlap(Recorder *self, const tr_actor *other);

TFUNCTION(Override)
void Recorder_OnShapeBeginOverlap(Recorder *self, const tr_shape_component *own, const tr_shape_component *other);

TFUNCTION(Override)
void Recorder_OnShapeEndOverlap(Recorder *self, const tr_shape_component *own, const tr_shape_component *other);

TFUNCTION(Override)
void Recorder_OnHit(Recorder *self, const tr_actor *other, tr_vec3 impulse, const tr_hit *hit);

TFUNCTION(Override)
void Recorder_OnCrushed(Recorder *self, const tr_actor *crusher, const tr_hit *hit);

TFUNCTION(Override)
bool Recorder_CanBeStoodOn(const Recorder *self);

TFUNCTION()
void Recorder_HearOverlap(Recorder *self, TREF(tr_actor) actor, TREF(tr_actor) other);

TFUNCTION()
void Recorder_HearHit(Recorder *self, TREF(tr_actor) actor, TREF(tr_actor) other, tr_vec3 impulse, const tr_hit *hit);

/** Makes its own mover, which waits until it is played. */
TCLASS(Replicated)
typedef struct Gate {
    tr_actor base;
    TPROPERTY() TREF(tr_box_component) bars;
} Gate;

TFUNCTION(Override)
void Gate_OnConstruction(Gate *self);

/** Goes round a circle of 5 m at 5 m/s. */
TCLASS(AlwaysRelevant)
typedef struct Circler {
    tr_actor base;
    /** Its angle, in radians. */
    TPROPERTY(Replicated, Interpolate) float glow;
    TPROPERTY(Replicated, Interpolate) tr_color tint;
    TPROPERTY(Replicated, Interpolate) float spokes[7];
    TPROPERTY(Replicated) int32_t laps;
} Circler;

TFUNCTION(Override)
void Circler_Tick(Circler *self, float delta_s);

TCLASS(Replicated, InitialLifeSpan=1.5)
typedef struct Grenade {
    tr_actor base;
} Grenade;

typedef struct Dash {
    uint32_t cooldown_ticks, count;
} Dash;

/** Judges each of its shots twice: as its player saw things, and as they are. */
TCLASS(meta=(InputActions="Fire;Dash"))
typedef struct Gunner {
    tr_character base;
    TPROPERTY() int32_t shots;
    TPROPERTY() int32_t hits_as_seen;
    TPROPERTY() int32_t hits_as_is;
    TPROPERTY() int32_t crushed_ticks;
    /** What counts as a hit, beside a Circler. */
    TPROPERTY() TREF(tr_actor) target;
    /** Each shot also throws a Grenade, while there are any. */
    TPROPERTY() int32_t grenades;
    Dash dash;
} Gunner;

TFUNCTION(Override)
void Gunner_OnCrushed(Gunner *self, const tr_actor *crusher, const tr_hit *hit);

TFUNCTION(Override)
void Gunner_SetupPlayerInput(Gunner *self);

TFUNCTION()
void Gunner_Fire(Gunner *self);

/** The same shot, asked for by an RPC, at a point. */
TFUNCTION(Server, Unreliable)
void Gunner_FireAt(Gunner *self, tr_vec3 target);

/** Counts the edges of Fire that it hears, and its ticks of Boost. */
TCLASS(meta=(InputActions="Fire;Use"))
typedef struct Listener {
    tr_default_pawn base;
    TPROPERTY() int32_t presses;
    TPROPERTY() int32_t releases;
    TPROPERTY() int32_t held_ticks;
    TPROPERTY() int32_t boosts;
    /** On a press, its controller takes this pawn. */
    TPROPERTY() TREF(tr_pawn) successor;
} Listener;

TFUNCTION(Override)
void Listener_SetupPlayerInput(Listener *self);

TFUNCTION(Override)
void Listener_EndPlay(Listener *self, tr_end_reason reason);

TFUNCTION()
void Listener_Press(Listener *self);

TFUNCTION()
void Listener_Release(Listener *self);

TFUNCTION()
void Listener_Hold(Listener *self);

TFUNCTION()
void Listener_Boost(Listener *self);

/** Has Boost where its parent has Fire, and Fire elsewhere. */
TCLASS(meta=(InputActions="Boost;Horn;Fire"))
typedef struct Driver {
    Listener base;
} Driver;

typedef struct Steering {
    float heading;
} Steering;

/** Drives forward by its input's x, and turns by its y. */
TCLASS()
typedef struct Cart {
    tr_default_pawn base;
    Steering steering;
} Cart;

TFUNCTION(Override)
void Cart_OnConstruction(Cart *self);

extern const tr_custom_step dash_step, cart_step;

tr_vec3 circler_place(double tick, uint32_t tick_hz);
/* A step of the game's own: the Dash action throws the pawn forward, at most once a second. */
void dashing_step(tr_move *move);

/* The events since the last call, such as "a+b b+a": + begins, - ends, ! hits, x crushes; ( and ) are for shapes. */
const char *take_events(void);

/** Gives the same answer about every player. */
TCLASS(Replicated, NetLineOfSight)
typedef struct Scout {
    tr_actor base;
    TPROPERTY() tr_relevancy answer;
} Scout;

TFUNCTION(Override)
tr_relevancy Scout_GetNetRelevancy(const Scout *self, const tr_player_controller *viewer);

TCLASS(Replicated, NetLineOfSight, NetDormancy=DormantAll)
typedef struct Treasure {
    tr_actor base;
    TPROPERTY(Replicated) int32_t coins;
} Treasure;
