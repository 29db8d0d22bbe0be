/* Engine functions in the shapes that graphs can call. C code has plainer ways to do each. */
#pragma once

#include <troupe/collision.h>
#include <troupe/game_mode.h>
#include <troupe/jobs.h>
#include <troupe/navigation.h>

TMODULE(tr_engine)

/** Writes a line in the daemon's log. */
TFUNCTION(BlueprintCallable, Category="World", Keywords="print debug")
void tr_world_Log(TPARAM(Context) tr_world *world, const char *text);

/** Gives it a sphere that raises OnBeginOverlap and OnEndOverlap for pawns, and blocks nothing. */
TFUNCTION(BlueprintCallable, Category="Collision")
const tr_sphere_component *tr_actor_AddTrigger(const void *self, TPARAM(Default=1, ClampMin=0) float radius);

/** Gives it a component. Cast the result to set its properties. */
TFUNCTION(BlueprintCallable, Category="Component")
const tr_component *tr_actor_AddComponent(const void *self, TSUBCLASS(tr_component) cls, tr_name name);

/** Its first component of a class, or none. Cast the result to reach its properties. */
TFUNCTION(BlueprintPure, Category="Component")
const tr_component *tr_actor_FindComponent(const void *self, TSUBCLASS(tr_component) cls);

/** Hangs it on another actor, or on a socket of that. It stays where it is, unless it snaps. False if it cannot. */
TFUNCTION(BlueprintCallable, Category="Actor")
bool tr_actor_AttachTo(const void *self, const tr_actor *parent, tr_name socket, bool snap);

/** Frees it from its parent, where it is. */
TFUNCTION(BlueprintCallable, Category="Actor")
void tr_actor_Detach(const void *self);

/** Whether something blocks the line, and what does first. */
TFUNCTION(BlueprintCallable, Category="Collision", Keywords="ray cast")
bool tr_world_LineTrace(TPARAM(Context) tr_world *world, tr_vec3 from, tr_vec3 to,
                               TPARAM(Default=TR_CHANNEL_VISIBILITY) tr_channel channel, const tr_actor *ignore,
                                      tr_hit *hit);

/** At the end of this tick, changes to the level of that name, or without one to the next. False if there is none. */
TFUNCTION(BlueprintCallable, Category="World", Keywords="level map")
bool tr_world_Travel(TPARAM(Context) tr_world *world, const char *level);

/** For PreLogin: what the player is told, if it then returns false. */
TFUNCTION(BlueprintCallable, Category="Game")
void tr_game_mode_Refuse(const void *self, const char *reason);

/** The actors of a class, or with none of any, that overlap its shapes. */
TFUNCTION(BlueprintPure, Category="Collision")
TARRAY(TREF(tr_actor)) tr_actor_GetOverlappingActors(const void *self, TSUBCLASS(tr_actor) cls);

/** The living actors of a class. */
TFUNCTION(BlueprintCallable, Category="World")
TARRAY(TREF(tr_actor)) tr_world_GetActors(TPARAM(Context) tr_world *world, TSUBCLASS(tr_actor) cls);

/** The corners of a way between two points, for that pawn or for one of the default size. */
TFUNCTION(BlueprintCallable, Category="Navigation")
TARRAY(tr_vec3) tr_world_FindPath(TPARAM(Context) tr_world *world, const tr_pawn *pawn, tr_vec3 from, tr_vec3 to,
                                         tr_path_result *result);

/* What the nodes Spawn, Delay, Set Timer and Clear Timer expand to. `slot` is that of the class's TR_GRAPH_RESUME. */

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
const tr_actor *tr_graph_Spawn(TPARAM(Context) tr_world *world, TSUBCLASS(tr_actor) cls, tr_vec3 location,
                                      tr_rotation rotation, const tr_actor *owner, const tr_actor *instigator);

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
void tr_graph_Wait(const void *object, uint32_t slot, tr_name ticket, float seconds, bool repeats);

TFUNCTION(BlueprintPure, meta=(BlueprintInternalUseOnly))
bool tr_graph_IsWaiting(const void *object, uint32_t slot, tr_name ticket);

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
void tr_graph_StopWaiting(const void *object, uint32_t slot, tr_name ticket);

/* What HTTP Request expands to. The first resumes the graph when the request ends, and the others then give how. */

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
void tr_graph_SendRequest(const void *object, uint32_t slot, tr_name ticket, const char *method, const char *url,
                          const TARRAY(tr_string) *path, const TMAP(tr_string, tr_string) *query,
                          const TMAP(tr_string, tr_string) *headers, const char *json, float timeout,
                          const char *answer_type);

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
bool tr_graph_TakeResponse(TPARAM(Context) tr_world *world, tr_http_response *response);

TFUNCTION(BlueprintCallable, CustomThunk, meta=(BlueprintInternalUseOnly, CustomStructureParam="answer"))
void tr_graph_TakeAnswer(tr_any *answer);

/* What AI Move To and AI Move To Actor expand to. `who` is an AI controller or its pawn. */

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
const tr_ai_controller *tr_graph_FindMover(const void *who);

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
void tr_graph_MoveTo(const void *object, uint32_t slot, tr_name ticket, const tr_ai_controller *controller,
                     tr_vec3 goal, float radius);

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
void tr_graph_MoveToActor(const void *object, uint32_t slot, tr_name ticket, const tr_ai_controller *controller,
                          const tr_actor *goal, float radius);

TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
tr_move_result tr_graph_MoveResult(const tr_ai_controller *controller);

/* What Pick Data Table Row expands to: a row's name, or "". */
TFUNCTION(BlueprintCallable, meta=(BlueprintInternalUseOnly))
const char *tr_graph_PickRow(TPARAM(Context) tr_world *world, const char *table, const char *weight);
