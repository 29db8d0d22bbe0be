/* The game that every binding is checked against: every kind of value, and RPCs in both directions. */
#pragma once

#include <troupe/server.h>

#include "dash.h"

TENUM()
typedef enum Style { STYLE_PLAIN, STYLE_BAROQUE = 7 } Style;

TSTRUCT()
typedef struct Plaque {
    TPROPERTY() tr_string title;
    TPROPERTY() int32_t year;
} Plaque;

TCLASS(AlwaysRelevant)
typedef struct Statue {
    tr_actor base;
    TPROPERTY(Replicated, Interpolate) float polish;
} Statue;

/** Has no members of its own, and so tests that the generated types still tell it from its parent. */
TCLASS()
typedef struct Bust {
    Statue base;
} Bust;

/** Flies along +x at 10 metres a second, for two seconds. */
TCLASS(Replicated, AlwaysRelevant)
typedef struct Dart {
    tr_actor base;
} Dart;

TFUNCTION(Override)
void Dart_Tick(Dart *self, float delta_s);

TSTRUCT()
typedef struct Everything {
    TPROPERTY() bool flag;
    TPROPERTY() int8_t tiny;
    TPROPERTY() uint8_t octet;
    TPROPERTY() uint16_t small;
    TPROPERTY() int32_t whole;
    TPROPERTY() uint32_t natural;
    TPROPERTY() int64_t large;
    TPROPERTY() uint64_t huge;
    TPROPERTY() float real;
    TPROPERTY() double precise;
    TPROPERTY() tr_string text;
    TPROPERTY() tr_name name;
    TPROPERTY() tr_text caption;
    TPROPERTY() Style style;
    TPROPERTY() tr_vec3 place;
    TPROPERTY() int16_t pair[2];
    TPROPERTY() TARRAY(Plaque) plaques;
    TPROPERTY() TMAP(Style, int32_t) counts;
    TPROPERTY() TSET(tr_string) tags;
    TPROPERTY() TREF(Statue) favourite;
    TPROPERTY() TSUBCLASS(Statue) kind;
} Everything;

TCLASS(meta=(InputActions="Dash", InputAxes="Lean"))
typedef struct Visitor {
    tr_character base;
    TPROPERTY(Replicated) Everything kept;
    TPROPERTY(Replicated) TARRAY(int32_t) numbers;
    TPROPERTY(Replicated) TREF(Statue) statue;
    TPROPERTY(Replicated) tr_string answer;
    TPROPERTY(Replicated) float lean;
    Dash dash;
} Visitor;

TFUNCTION(Override)
void Visitor_Tick(Visitor *self, float delta_s);

/** Keeps it, reports it as JSON, shows it to everyone, and replies with it. */
TFUNCTION(Server, Reliable)
Everything Visitor_Keep(Visitor *self, const Everything *value);

TFUNCTION(NetMulticast, Reliable)
void Visitor_Shown(const Visitor *self, const Everything *value);

/** Changes each container in `kept`, and leaves the rest of it alone. */
TFUNCTION(Server, Reliable)
void Visitor_Rearrange(Visitor *self);

/** Appends that many numbers, and replies with how many there are. */
TFUNCTION(Server, Reliable)
int32_t Visitor_Count(Visitor *self, TPARAM(Default=1, Range=(1, 5000)) int32_t more);

/** Replies with the length of the text, which may take many datagrams. */
TFUNCTION(Server, Reliable, WithValidation)
int32_t Visitor_Measure(Visitor *self, const char *text);

/** Spawns a bust two metres above the visitor, and attached to it. */
TFUNCTION(Server, Reliable)
void Visitor_Carve(Visitor *self);

TFUNCTION(Server, Reliable)
void Visitor_Smash(Visitor *self);

/** Spawns a dart a metre above the visitor, for a client to predict. */
TFUNCTION(Server, Reliable)
void Visitor_Throw(Visitor *self);

/** From now on the visitor moves by the game's own step, which only a client that has it can predict. */
TFUNCTION(Server, Reliable)
void Visitor_LearnToDash(Visitor *self);

/** Has the server call Double, and put the reply, or the name of its error, in `answer`. */
TFUNCTION(Server, Reliable)
void Visitor_Quiz(Visitor *self, int32_t number);

TFUNCTION(Client, Reliable)
int32_t Visitor_Double(Visitor *self, int32_t number);

/** Writes to the server's log, where a test reads it. */
TFUNCTION(Server, Reliable)
void Visitor_Report(Visitor *self, const char *text);

TCLASS()
typedef struct Guest {
    tr_player_controller base;
} Guest;

/** Sent at login, before the client is ready. */
TFUNCTION(Client, Reliable)
void Guest_Welcome(const Guest *self, const char *text);

TCLASS(DefaultPawnClass=Visitor, PlayerControllerClass=Guest)
typedef struct Gallery {
    tr_game_mode base;
} Gallery;

TFUNCTION(Override)
void Gallery_PostLogin(Gallery *self, const tr_player_controller *player);
