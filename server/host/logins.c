/* Which world each session is in: logins, in order of arrival, and moves. A client id is a player of at most one world.
 */
#include <assert.h>
#include <inttypes.h>

#include "base/try.h"
#include "server/host/internal.h"

enum { BUSY_SLOWING = 4 };

static tr_log_entry about(const tr_hosted_world *hosted, uint64_t client_id, tr_log_level level) {
    return (tr_log_entry){.level = level,
                          .topic = TR_TOPIC_CLIENTS,
                          .world = hosted ? tr_world_name(hosted->world) : NULL,
                          .has_client = true,
                          .client_id = client_id};
}

static void set_world(tr_session *session, tr_hosted_world *hosted) {
    if (session->world) tr_vector_remove_item(&session->world->sessions, session);
    session->world = hosted;
    if (hosted) tr_vector_push(&hosted->sessions, session);
}

static void begin_waiting(tr_host *host, tr_session *session) {
    if (!session->waiting_since_ns) tr_vector_push(&host->waiting, session);
    session->waiting_since_ns = uv_hrtime();
}

static void end_waiting(tr_host *host, tr_session *session) {
    if (session->waiting_since_ns) tr_vector_remove_item(&host->waiting, session);
    session->waiting_since_ns = 0;
}

static tr_status on_opened(void *user, tr_session *session, tr_error *error) {
    begin_waiting(user, session);
    return tr_services_admit(user, session, error);
}

static tr_status on_moved(void *user, tr_session *session, const tr_address *from, tr_error *error) {
    tr_host *host = user;
    tr_log_write(host->log, about(session->world, session->client_id, TR_LOG_INFO), "changed address from %s to %s",
                 tr_address_format(from).text, tr_address_format(tr_sessions_address(host->sessions, session)).text);
    return tr_services_admit_address(host, session, error);
}

static void on_closed(void *user, tr_session *session) {
    tr_host *host = user;
    const tr_close_reason *reason = tr_connection_close_reason(session->connection);
    tr_log_write(host->log, about(session->world, session->client_id, host->ready ? TR_LOG_INFO : TR_LOG_DEBUG),
                 "disconnected (%s)%s%s", tr_close_code_name(reason->code), *reason->text ? ": " : "", reason->text);
    host->counters.closes[TR_MIN((unsigned)reason->code, TR_CLOSE_CODES - 1)]++;
    tr_link_totals_add(&host->counters.links, tr_link_get_stats(tr_connection_link(session->connection)));
    if (session->world) tr_world_leave(session->world->world, session->connection);
    set_world(session, NULL);
    end_waiting(host, session);
}

tr_session_handlers tr_logins_handlers(tr_host *host) {
    return (tr_session_handlers){.user = host, .opened = on_opened, .moved = on_moved, .closed = on_closed};
}

static tr_hosted_world *find_player(const tr_host *host, uint64_t client_id) {
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        if (tr_world_has_player(host->worlds.items[i]->world, client_id)) return host->worlds.items[i];
    }
    return NULL;
}

/* The first world is the one in which the player has been lately, unless saves were mixed by hand. */
void tr_host_remove_duplicate_players(tr_host *host, tr_hosted_world *hosted) {
    uint64_t client_id;
    for (uint32_t at = 0; tr_world_player_at(hosted->world, at, &client_id);) {
        const tr_hosted_world *first = find_player(host, client_id);
        if (first == hosted) {
            at++;
            continue;
        }
        tr_log_write(host->log, about(hosted, client_id, TR_LOG_WARNING), "is logged out, being a player of %s too",
                     tr_world_name(first->world));
        tr_world_remove_player(hosted->world, client_id, TR_LOGOUT_WORLD_CLOSED);
    }
}

void tr_host_remove_player(tr_host *host, uint64_t client_id, tr_close_code code, const char *reason) {
    const tr_session *session = tr_sessions_find(host->sessions, client_id);
    if (session) tr_connection_close(session->connection, code, "%s", reason);
    const tr_hosted_world *hosted = find_player(host, client_id);
    if (hosted) tr_world_remove_player(hosted->world, client_id, TR_LOGOUT_KICKED);
}

static tr_status move(tr_host *host, tr_hosted_world *from, const tr_transfer *wanted, tr_error *error) {
    tr_hosted_world *to = tr_host_find_world(host, wanted->world);
    TR_TRY(tr_world_transfer_player(from->world, to ? to->world : NULL, wanted, error));
    host->counters.moves++;
    tr_log_write(host->log, about(to, wanted->client_id, TR_LOG_INFO), "moved here from %s",
                 tr_world_name(from->world));

    /* A session that has yet to log in finds its player wherever that is by then. */
    tr_session *session = tr_sessions_find(host->sessions, wanted->client_id);
    if (session && session->world) {
        set_world(session, to);
        begin_waiting(host, session);
    }
    return TR_OK;
}

tr_status tr_host_transfer(tr_host *host, uint64_t client_id, const char *world, const char *options, tr_error *error) {
    tr_hosted_world *from = find_player(host, client_id);
    if (!from) return tr_fail(error, TR_ERR_NOT_FOUND, "client %" PRIu64 " is a player of no world", client_id);
    return move(host, from, &(tr_transfer){client_id, world, options, false}, error);
}

void tr_host_move_party(tr_host *host, const tr_open_job *open, const tr_hosted_world *to) {
    for (uint32_t i = 0; i < open->party.count; i++) {
        tr_transfer wanted = {open->party.items[i].client_id, tr_world_name(to->world), tr_string_text(&open->options),
                              true};
        tr_hosted_world *from = find_player(host, wanted.client_id);
        if (from && from != to && open->party.items[i].is_admitted) move(host, from, &wanted, NULL);
    }
}

/* A login may ask for a move in its turn. That waits for the next call, so that no chain holds up the tick. */
void tr_host_run_transfers(tr_host *host) {
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        tr_hosted_world *from = host->worlds.items[i];
        tr_transfer wanted;
        for (uint32_t left = tr_world_count_transfers(from->world); left > 0; left--) {
            tr_error error;
            if (!tr_world_take_transfer(from->world, &wanted) || move(host, from, &wanted, &error) == TR_OK) continue;
            if (error.status == TR_ERR_FULL) continue;
            tr_log_write(host->log, about(from, wanted.client_id, TR_LOG_WARNING), "stays, because %s", error.message);
        }
    }
    tr_host_route_messages(host);
}

/* A token's issuer cannot know where the game has moved a player since, so a player who is waited for goes back there,
 * whatever world the token names. */
static tr_hosted_world *world_for(const tr_host *host, const tr_session *session) {
    tr_hosted_world *hosted = session->world ? session->world : find_player(host, session->client_id);
    return hosted ? hosted : tr_host_find_world_for_token(host, session->world_name);
}

static void count_login(tr_host *host, tr_session *session, tr_hosted_world *hosted) {
    set_world(session, hosted);
    host->counters.logins++;
    tr_log_write(host->log, about(hosted, session->client_id, TR_LOG_INFO), "joined from %s%s%s",
                 tr_address_format(tr_sessions_address(host->sessions, session)).text, *session->name ? " as " : "",
                 session->name);
}

/* Both return whether it goes on waiting. */
static bool log_in(tr_host *host, tr_session *session, uint32_t *logins_left) {
    tr_error refusal;
    tr_status status = tr_services_prepare_login(host, session, &refusal);
    if (status == TR_ERR_FULL || (status == TR_OK && *logins_left == 0)) return true;
    tr_hosted_world *hosted = world_for(host, session);
    if (status == TR_OK && !hosted)
        status = tr_fail(&refusal, TR_ERR_NOT_FOUND, "there is no world %s", session->world_name);
    if (status != TR_OK) {
        tr_connection_close(session->connection, TR_CLOSE_REFUSED, "%s", refusal.message);
        return false;
    }
    if (tr_world_is_logging_out(hosted->world, session->client_id)) return true;
    bool is_returning = tr_world_has_player(hosted->world, session->client_id);
    if (!is_returning && tr_world_is_deferring_login(hosted->world, session->client_id)) return true;

    --*logins_left;
    tr_command join = {TR_COMMAND_JOIN, session->connection, session->name, session->options, NULL, NULL};
    status = tr_world_execute(hosted->world, join);
    if (status == TR_OK && !session->world) count_login(host, session, hosted);
    return status == TR_ERR_FULL;
}

static bool advance(tr_host *host, tr_session *session, uint64_t now_ns, uint32_t *logins_left) {
    tr_connection_dispatch(session->connection, host->clock.tick, false);
    tr_connection_state state = tr_connection_get_state(session->connection);
    assert(state != TR_CONNECTION_ATTACHED);
    if (state == TR_CONNECTION_FREE) return log_in(host, session, logins_left);
    uint64_t progress = tr_link_get_stats(tr_connection_link(session->connection))->content_delivered;
    if (progress != session->progress) session->waiting_since_ns = now_ns;
    session->progress = progress;
    uint32_t timeout_s = host->settings.net.greeting_timeout;
    if (tr_elapsed(session->waiting_since_ns, now_ns) > timeout_s * TR_NS_PER_S) {
        tr_connection_close(session->connection, TR_CLOSE_TIMEOUT,
                            "the client made no progress for %u s, and did not %s", timeout_s,
                            state == TR_CONNECTION_HANDSHAKING ? "agree on the schema" : "leave its world");
    }
    return true;
}

/* Each login may put something in every view. Players are loaded in batches, and a busy tick has no room for a whole
 * one. */
static uint32_t logins_allowed(const tr_host *host) {
    uint32_t most = host->settings.server.logins_per_tick;
    bool is_busy = host->counters.ticks.last_ns > TR_NS_PER_S / host->clock.hz / 2;
    return is_busy ? (most + BUSY_SLOWING - 1) / BUSY_SLOWING : most;
}

void tr_logins_advance(tr_host *host, uint64_t now_ns) {
    uint32_t logins_left = logins_allowed(host), kept = 0;
    for (uint32_t i = 0; i < host->waiting.count; i++) {
        tr_session *session = host->waiting.items[i];
        if (advance(host, session, now_ns, &logins_left)) {
            host->waiting.items[kept++] = session;
        } else {
            session->waiting_since_ns = 0;
        }
    }
    host->waiting.count = kept;
    tr_sessions_remove_closed(host->sessions);
}
