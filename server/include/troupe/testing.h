/* Runs a game inside a test program: with no daemon, no socket and no thread, and on a clock that moves only when the
 * test says so. Link the program with the game's own files. docs/game/testing.md has examples.
 *
 * A test stands where the daemon would. Its players are real clients on a perfect network, and the test is the backend
 * that answers HTTP requests. Between steps it may call anything that game code may. Keep a tr_ref across a step, not
 * a pointer, unless the object is sure to live. The same calls always give the same game. */
#pragma once

#include <troupe/server.h>

TR_BEGIN_DECLS

/* A game under test, with its worlds and players. */
typedef struct tr_test tr_test;

/* troupe-gen writes this for each game. */
TR_API const tr_module *troupe_module(void);

/* A list of texts: TR_TEST_LIST("round_s=60", "mode=Duel"). */
#define TR_TEST_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* TR_TEST_START makes it. Zero is each field's default. */
typedef struct tr_test_options {
    uint32_t struct_size;
    uint32_t tick_hz;            /* 30 */
    const tr_module *module;     /* the game */
    const char *folder;          /* stands for the module's, where its levels are; "." */
    const char *graphs;          /* the folder of graphs and data tables, if there is one */
    const char *level;           /* a file; by default the game mode's own */
    const char *const *worlds;   /* their names; just "main" */
    const char *const *settings; /* KEY=VALUE, as for --set game.KEY=VALUE */
    bool holds_jobs;             /* functions for workers wait for the test, and do not run after their tick */
    bool is_quiet;               /* the game's log does not go to standard error */
    uint64_t seed;               /* of the worlds' random numbers */
} tr_test_options;

/* NULL if the game, a setting or the level is wrong. If `error` is NULL, that ends the program with the cause. */
TR_API tr_test *tr_test_start(const tr_test_options *options, tr_error *error);
/* tr_test *test = TR_TEST_START(.seed = 7); */
#define TR_TEST_START(...)                                                                                            \
    tr_test_start(&(tr_test_options){.struct_size = sizeof(tr_test_options), .module = troupe_module(), __VA_ARGS__}, \
                  NULL)
/* Ends the test, and frees it with its players and requests. */
TR_API void tr_test_stop(tr_test *test);

/* Runs every world for that many ticks. */
TR_API void tr_test_step(tr_test *test, uint32_t ticks);
/* Runs every world for the ticks that cover that many seconds. */
TR_API void tr_test_step_s(tr_test *test, double seconds);

/* The open world of that name, or NULL. "" is the first. */
TR_API tr_world *tr_test_world(const tr_test *test, const char *name);
/* In order of opening; NULL past the last. */
TR_API tr_world *tr_test_world_at(const tr_test *test, uint32_t index);
/* What the game has logged since the last call, a line each. It lasts until the next. */
TR_API const char *tr_test_take_log(tr_test *test);

/* Players */

/* One connection. It can be asked about until the test stops, also once it has closed. */
typedef struct tr_test_player tr_test_player;

/* Connects with a token for that world, and runs a few ticks: until the player has logged in, or has been refused, or
 * PreLogin has deferred it. The texts may be NULL. */
TR_API tr_test_player *tr_test_join(tr_test *test, uint64_t client_id, const char *name, const char *world,
                                    const char *options);
/* The player logs out. */
TR_API void tr_test_leave(tr_test_player *player);
/* Its connection is lost, so the game waits for it. */
TR_API void tr_test_lose_connection(tr_test_player *player);

/* The player's controller, in whichever world it is. NULL before the login and once the connection has closed. */
TR_API const tr_player_controller *tr_test_controller(const tr_test_player *player);
/* That controller's pawn, or NULL. */
TR_API const tr_pawn *tr_test_pawn(const tr_test_player *player);
/* What its client was told, or NULL while the connection is open. */
TR_API const char *tr_test_close_reason(const tr_test_player *player);
/* Whether its client holds a replica of that actor or component. */
TR_API bool tr_test_sees(const tr_test_player *player, const void *object);
/* The RPCs that its client has got since the last call, a line each: Hear {"text":"hi"}. It lasts until the next. */
TR_API const char *tr_test_take_calls(tr_test_player *player);
/* It sends that input in every tick from now on. */
TR_API void tr_test_hold_input(tr_test_player *player, tr_input input);

/* Has the player's client make a call of a Server RPC, and runs two ticks: TR_TEST_CALL(ada, Hero_Wave(hero)).
 * Ownership, rates and the validator apply. Gives what tr_test_reply would; for an RPC without a result, whether it was
 * sent. */
#define TR_TEST_CALL(player, call) (tr_test_begin_call(player), (void)(call), tr_test_end_call(player))
/* What TR_TEST_CALL does before the call. */
TR_API void tr_test_begin_call(tr_test_player *player);
/* What TR_TEST_CALL does after it. */
TR_API tr_status tr_test_end_call(tr_test_player *player);
/* The status of the player's last call, or TR_ERR_FULL while its reply is awaited. After TR_OK, `result` has been set,
 * unless it is NULL: it must be a valid value of the RPC's result, and `size` its size. */
TR_API tr_status tr_test_reply(const tr_test_player *player, void *result, size_t size);
#define TR_TEST_REPLY(player, pointer) tr_test_reply(player, pointer, sizeof *(pointer))

/* The backend. What the test leaves unanswered times out on its clock. */

/* An HTTP request that the game has sent. */
typedef struct tr_test_request {
    const char *method, *url, *body;
    const char *const *headers; /* "Name: value"; it ends with NULL */
} tr_test_request;

/* One of the HTTP requests that wait for an answer, oldest first; NULL past the last. A request waits from the end of
 * the tick that sent it, and the pointer lasts while it does. */
TR_API const tr_test_request *tr_test_request_at(const tr_test *test, uint32_t index);
/* Answers a request, and runs its `then` at once. `headers` may be NULL. TR_ERR_NOT_FOUND for a request that is NULL or
 * does not wait. */
TR_API tr_status tr_test_respond(tr_test *test, const tr_test_request *request, int32_t status, const char *body,
                                 const tr_http_pair *headers);
/* As tr_test_respond, but the request fails for that cause. */
TR_API tr_status tr_test_fail_request(tr_test *test, const tr_test_request *request, tr_failure failure);

/* Under `holds_jobs`: runs the oldest function that waits, and then its `then`. TR_ERR_NOT_FOUND if none does. */
TR_API tr_status tr_test_run_job(tr_test *test);
/* The same, but the test gives the answer, and the function does not run. TR_ERR_TYPE if `then` takes another. */
TR_API tr_status tr_test_answer_job(tr_test *test, tr_value answer);

/* Restarts. Checkpoints are kept in memory, with the players' data. One is also taken when the game asks for it, and
 * when a saved instance closes. */

/* Takes a checkpoint now. */
TR_API void tr_test_checkpoint(tr_test *test);
/* Closes every connection, forgets every request, and starts again from the last checkpoint, or afresh if there is
 * none. Every pointer to a world or an object is then stale. */
TR_API void tr_test_crash(tr_test *test);
/* The same after a clean stop, which closes the transient worlds and takes a checkpoint. */
TR_API void tr_test_restart(tr_test *test);

TR_END_DECLS
