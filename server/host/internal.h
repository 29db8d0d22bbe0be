/* The inside of a host, for the files of this folder alone. */
#pragma once

#include "base/thread_pool.h"
#include "server/host/lifecycle.h"
#include "server/host/tick_clock.h"

typedef struct tr_running_service {
    const tr_service *hooks;
    void *state;
} tr_running_service;

typedef struct tr_tick_loop tr_tick_loop;

/* Each open world gives out ids from a range of its own. A range that is used again goes on where it stopped. */
typedef struct tr_id_ranges {
    uint32_t epoch; /* what epoch.json holds, or is about to */
    TR_VECTOR(tr_id) released;
    uint32_t count;
    uv_work_t work;
    uint32_t writing; /* the epoch that a worker is writing, or 0 */
} tr_id_ranges;

struct tr_host {
    tr_host_options options;
    tr_log *log;
    tr_settings settings;
    tr_secrets secrets;
    int lock; /* of the data folder, or -1 */
    bool ready, draining, has_failed, stop_requested, has_stopped;
    char stop_reason[TR_CLOSE_TEXT_MAX + 1];

    tr_loaded_game loaded;
    uint64_t seed, instances_opened;
    tr_id_ranges ids;
    tr_hosted_world_list worlds;
    TR_VECTOR(const char *) reserved; /* the names of those that are being made */
    tr_job_list messages;             /* these two are scratch */
    TR_VECTOR(tr_world *) recipients;

    tr_sessions *sessions;
    tr_web *web;             /* NULL if it is off */
    tr_session_list waiting; /* those attached to no world, in order of arrival */
    tr_address admin_address;
    bool expects_public_address;

    tr_tick_clock clock;
    tr_tick_loop *tick_loop;
    tr_thread_pool *pool;
    char *huge_pages_end; /* NULL if they are off */
    tr_counters counters;
    TR_VECTOR(tr_running_service) services, stopped_services;
};

/* lifecycle.c */

/* Replaces the web listener's own certificate when that is due. */
void tr_host_rotate_certificate(tr_host *host);

/* service_hooks.c: each calls that hook of every service. */

tr_status tr_services_start(tr_host *host, tr_error *error);
tr_status tr_services_world_opening(tr_host *host, tr_world_options *options, tr_error *error);
/* On an error, those that had been told are told that the world is closing. */
tr_status tr_services_world_opened(tr_host *host, tr_hosted_world *hosted, tr_error *error);
tr_status tr_services_worlds_opened(tr_host *host, tr_error *error);
void tr_services_world_closing(tr_host *host, tr_hosted_world *hosted);
void tr_services_world_ended(tr_host *host, tr_hosted_world *hosted);
tr_status tr_services_admit_address(tr_host *host, const tr_session *session, tr_error *error);
tr_status tr_services_admit(tr_host *host, const tr_session *session, tr_error *error);
tr_status tr_services_prepare_login(tr_host *host, const tr_session *session, tr_error *error);
void tr_services_after_tick(tr_host *host);
void tr_services_stop(tr_host *host);
void tr_services_destroy(tr_host *host);

/* logins.c */

tr_session_handlers tr_logins_handlers(tr_host *host);
/* Once a tick: lets go of the sessions that closed, and brings those that are ready into their worlds. */
void tr_logins_advance(tr_host *host, uint64_t now_ns);

/* worlds.c */

/* The world that a token leads to, or NULL. */
tr_hosted_world *tr_host_find_world_for_token(const tr_host *host, const char *name);
/* Keeps epoch.json ahead of the ids that worlds give out. */
void tr_host_record_epoch(tr_host *host);

/* messages.c */

void tr_host_route_messages(tr_host *host);
/* Of a world that has ended, and is no longer among the host's. */
void tr_host_route_last_messages(tr_host *host, tr_world *from);

/* session_order.c */
void tr_sessions_sort_by_location(tr_session_list *list);

/* tick_loop.c */

tr_tick_loop *tr_tick_loop_start(tr_host *host, tr_error *error);
/* It frees itself as the loop runs on. */
void tr_tick_loop_stop(tr_tick_loop *loop);
