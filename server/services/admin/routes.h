/* What a route is, and what its handler gets. To add one, write a handler and give it a row in routes.c.
 *
 * A handler runs between ticks. It checks everything before it changes anything, so a failure leaves all as it was. */
#pragma once

#include "server/host/host.h"
#include "server/services/admin/fields.h"
#include "server/services/admin/http.h"

typedef struct tr_timed_pause {
    tr_world *world;
    uint64_t end_ns;
} tr_timed_pause;

typedef struct tr_admin {
    tr_host *host;
    tr_http *http;
    struct tr_bans *bans;
    struct tr_tick_history *history;
    TR_VECTOR(tr_timed_pause) pauses;
    tr_string schema; /* as JSON; it never changes */
    bool is_drawing;  /* a relief, on a worker */
    TR_VECTOR(tr_request *) waiting_to_draw;
    uint64_t started_ns, started_unix_s;
    uint64_t answers[6]; /* by the first digit of the code */
} tr_admin;

/* A request, with what its path names. That is looked up afresh for each turn, so it is never stale. */
typedef struct tr_exchange {
    tr_request *request;
    tr_admin *admin;
    tr_host *host;
    const json_t *body;
    tr_error *error;

    tr_hosted_world *hosted; /* these two from {world} */
    tr_world *world;
    const tr_object *object; /* {actor}: an actor or a component */
    tr_session *session;     /* {client} */
    char name[256];          /* {name} */
    bool writes_read_only;   /* its "props" may name VisibleAnywhere properties */
} tr_exchange;

typedef tr_status tr_handler(tr_exchange *exchange);

enum { TR_ROUTE_KEYS_MAX = 9 };

typedef struct tr_route {
    const char *method, *pattern;
    tr_handler *handler;
    /* The keys that the query and the body may have. Any other is refused, so that a typing slip is never ignored. */
    const char *query[TR_ROUTE_KEYS_MAX + 1], *fields[TR_ROUTE_KEYS_MAX + 1];
    bool writes_world; /* the handler runs as one of that world's commands */
} tr_route;

/* Ends with a zeroed row. Everything under /v1 needs the token. */
extern const tr_route tr_routes[];

/* router.c. `user` is the tr_admin. */

tr_status tr_router_route(void *user, tr_request *request);
tr_status tr_router_handle(void *user, tr_request *request);

/* By its id, or by the name that its level gave it. NULL if there is none. */
const tr_object *tr_admin_find_object(const tr_world *world, const char *id_or_name);
tr_status tr_exchange_find_session(tr_exchange *exchange, const char *client_id);

/* answers.c */

/* Both take the reference and return TR_OK. */
tr_status tr_exchange_answer(tr_exchange *exchange, json_t *json);
tr_status tr_exchange_answer_created(tr_exchange *exchange, json_t *json);

/* An answer with a long list: `head`'s members, and then the list under `key`. Items are printed and freed as they
 * come, because after a tree of a million nodes is freed, malloc spends this thread's next call on merging free chunks.
 * These take the references too. */
void tr_exchange_begin_list(tr_exchange *exchange, json_t *head, const char *key);
bool tr_exchange_has_begun_list(const tr_exchange *exchange);
void tr_exchange_add_item(tr_exchange *exchange, json_t *item);
tr_status tr_exchange_end_list(tr_exchange *exchange);

enum { TR_PAGE_DEFAULT = 1000, TR_PAGE_MAX = 10000 };

/* ?limit=, held to TR_PAGE_MAX. */
tr_status tr_exchange_limit(tr_exchange *exchange, uint32_t *limit);

/* The handlers, by file. */

tr_handler tr_route_health, tr_route_readiness, tr_route_status, tr_route_schema; /* status.c */
tr_handler tr_route_history;                                                      /* tick_history.c */
tr_handler tr_route_metrics, tr_route_traffic;                                    /* metrics.c, traffic.c */
tr_handler tr_route_inspector;                                                    /* assets.c */
tr_handler tr_route_list_worlds, tr_route_get_world, tr_route_open_world, tr_route_close_world, tr_route_pause,
    tr_route_resume, tr_route_step; /* worlds.c */
tr_handler tr_route_list_actors, tr_route_list_names, tr_route_get_actor, tr_route_spawn, tr_route_patch_actor,
    tr_route_destroy_actor;                                                                          /* actors.c */
tr_handler tr_route_save, tr_route_start_replay, tr_route_stop_replay;                               /* storage.c */
tr_handler tr_route_call;                                                                            /* calls.c */
tr_handler tr_route_map;                                                                             /* map.c */
tr_handler tr_route_list_clients, tr_route_get_client, tr_route_kick, tr_route_move, tr_route_mint;  /* clients.c */
tr_handler tr_route_list_players, tr_route_get_player, tr_route_write_player, tr_route_erase_player; /* players.c */
tr_handler tr_route_list_bans, tr_route_ban, tr_route_unban;                                         /* bans.c */
tr_handler tr_route_relief;                                                                          /* geometry.c */
tr_handler tr_route_explain, tr_route_expected; /* explain.c, expected.c */
tr_handler tr_route_navigation, tr_route_prepare_paths, tr_route_find_path, tr_route_actor_path; /* navigation.c */

/* worlds.c */

json_t *tr_admin_describe_world(const tr_hosted_world *hosted);
json_t *tr_admin_describe_worlds(const tr_host *host);
/* Resumes the worlds whose time is up. */
void tr_admin_end_pauses(tr_admin *admin, uint64_t now_ns);
void tr_admin_forget_pause(tr_admin *admin, const tr_world *world);

/* traffic.c */

/* [{"class", "bytes", "properties": {NAME: BYTES}}], without what has sent nothing. */
json_t *tr_admin_describe_traffic(const tr_host *host);
