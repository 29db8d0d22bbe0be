/* A web transport's connections. Anyone can open one, so until netcode has given it a session it is "waiting", and has
 * a deadline. Waiting connections are capped in all and for each host. At the first cap the oldest is closed, so idle
 * ones cannot keep a player out; the second keeps one host from closing everyone else's that way. */
#include <assert.h>
#include <sodium.h>

#include "server/host/web/internal.h"

#define SWEEP_INTERVAL_NS (100 * TR_NS_PER_MS)

/* One IPv6 subscriber has at least a /64. */
enum { HOST_BYTES = 8 };

void tr_web_table_init(tr_web_table *table) {
    TAILQ_INIT(&table->waiting);
    crypto_shorthash_keygen(table->hash_key);
}

void tr_web_table_free(tr_web_table *table) {
    table->handler = (tr_datagram_handler){0};
    for (uint32_t i = 0; i < table->by_number.count; i++) {
        if (table->by_number.items[i]) table->close(table->by_number.items[i]);
    }
    tr_vector_free(&table->by_number);
    tr_vector_free(&table->free_numbers);
}

tr_web_connection *tr_web_table_find(const tr_web_table *table, uint32_t number) {
    return number - 1 < table->by_number.count ? table->by_number.items[number - 1] : NULL;
}

static uint16_t host_bucket(const tr_web_table *table, const tr_address *address) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, address->ip, HOST_BYTES, table->hash_key);
    return hash % TR_WEB_HOST_BUCKETS;
}

static void begin_waiting(tr_web_connection *connection, uint64_t now_ns) {
    tr_web_table *table = connection->table;
    connection->waiting_since_ns = now_ns;
    TAILQ_INSERT_TAIL(&table->waiting, connection, waiting);
    table->waiting_count++;
    table->waiting_by_host[connection->host]++;
    table->web->stats.waiting++;
}

static void end_waiting(tr_web_connection *connection) {
    tr_web_table *table = connection->table;
    assert(table->waiting_by_host[connection->host] > 0);
    TAILQ_REMOVE(&table->waiting, connection, waiting);
    table->waiting_count--;
    table->waiting_by_host[connection->host]--;
    table->web->stats.waiting--;
}

static void refuse(tr_web_connection *connection, tr_web_refusal refusal, const char *reason) {
    if (!connection->was_refused)
        tr_web_note_refusal(connection->table->web, refusal, &connection->path.remote, reason);
    connection->was_refused = true;
}

void tr_web_table_note_failure(tr_web_connection *connection, const char *reason) {
    refuse(connection, TR_WEB_REFUSED_PROTOCOL, reason);
}

static void update_session(tr_web_connection *connection, uint64_t now_ns) {
    tr_web_table *table = connection->table;
    bool has_session = table->handler.has_session(table->handler.user, &connection->path);
    if (has_session == connection->has_session) return;
    connection->has_session = has_session;
    if (has_session) {
        end_waiting(connection);
    } else {
        begin_waiting(connection, now_ns);
        connection->was_refused = true; /* the session's end has been logged */
    }
    if (table->session_changed) table->session_changed(connection);
}

static bool host_has_room(const tr_web_table *table, const tr_address *from) {
    const tr_settings *settings = table->web->settings;
    return table->waiting_by_host[host_bucket(table, from)] < settings->web.handshakes_max / 2 ||
           tr_web_is_proxy(settings, from);
}

static bool is_full(const tr_web_table *table) {
    return table->waiting_count >= table->web->settings->web.handshakes_max ||
           table->by_number.count - table->free_numbers.count >= table->connections_max;
}

bool tr_web_table_make_room(tr_web_table *table, const tr_address *from) {
    if (!host_has_room(table, from)) {
        tr_web_note_refusal(table->web, TR_WEB_REFUSED_LIMIT, from,
                            "its host has too many handshakes; see web.handshakes_max");
        return false;
    }
    tr_web_table_hand_over(table);
    while (is_full(table) && table->waiting_count > 0) {
        tr_web_connection *oldest = TAILQ_FIRST(&table->waiting);
        update_session(oldest, 0);
        if (oldest->has_session) continue;
        refuse(oldest, TR_WEB_REFUSED_LIMIT, "it was the oldest of too many handshakes; see web.handshakes_max");
        table->close(oldest);
    }
    if (!is_full(table)) return true;
    tr_web_note_refusal(table->web, TR_WEB_REFUSED_LIMIT, from, "the limit on open files is reached; see ulimit -n");
    return false;
}

void tr_web_table_add(tr_web_table *table, tr_web_connection *connection, const tr_path *path, uint64_t now_ns) {
    if (table->free_numbers.count == 0) {
        tr_vector_push(&table->by_number, NULL);
        tr_vector_push(&table->free_numbers, table->by_number.count);
    }
    *connection = (tr_web_connection){.table = table, .path = *path, .host = host_bucket(table, &path->remote)};
    connection->path.connection = tr_vector_pop(&table->free_numbers);
    table->by_number.items[connection->path.connection - 1] = connection;
    begin_waiting(connection, now_ns);
}

void tr_web_table_remove(tr_web_connection *connection) {
    tr_web_table *table = connection->table;
    assert(table->inbox_count == 0);
    if (table->handler.closed) table->handler.closed(table->handler.user, &connection->path);
    if (!connection->has_session) end_waiting(connection);
    table->by_number.items[connection->path.connection - 1] = NULL;
    tr_vector_push(&table->free_numbers, connection->path.connection);
}

bool tr_web_table_on_request(void *user, const tr_web_request *request) {
    tr_web_connection *connection = user;
    tr_web_table *table = connection->table;
    const tr_settings *settings = table->web->settings;
    assert(!connection->has_session);
    tr_address client = tr_web_client_address(settings, &connection->path.remote, request->forwarded_for);
    if (!tr_address_equal(&client, &connection->path.remote)) {
        bool has_room = host_has_room(table, &client);
        table->waiting_by_host[connection->host]--;
        connection->path.remote = client;
        connection->host = host_bucket(table, &client);
        table->waiting_by_host[connection->host]++;
        if (!has_room)
            refuse(connection, TR_WEB_REFUSED_LIMIT, "its host has too many handshakes; see web.handshakes_max");
    }
    if (!tr_web_allows_origin(settings, request->origin)) {
        char reason[TR_WEB_HEADER_MAX + 64];
        snprintf(reason, sizeof reason, "its origin, %s, is not in web.origins", request->origin);
        refuse(connection, TR_WEB_REFUSED_ORIGIN, reason);
    }
    return !connection->was_refused;
}

/* A server that is behind receives only once in each long tick. A share of the time since then still lets players in.
 */
uint64_t tr_web_table_handshake_deadline_ns(tr_web_table *table, uint64_t now_ns) {
    uint64_t share_ns = tr_elapsed(table->handshakes_began_ns, now_ns) / 8;
    table->handshakes_began_ns = now_ns;
    return now_ns + TR_CLAMP(share_ns, TR_WEB_HANDSHAKE_BUDGET_NS, 16 * TR_WEB_HANDSHAKE_BUDGET_NS);
}

void tr_web_table_collect(const tr_web_connection *connection, uint64_t arrived_ns, tr_bytes datagram) {
    tr_web_table *table = connection->table;
    if (table->inbox_count == TR_DATAGRAM_BATCH) return;
    tr_datagram *kept = &table->inbox[table->inbox_count++];
    kept->path = connection->path;
    kept->arrived_ns = arrived_ns;
    kept->size = (uint32_t)datagram.size;
    memcpy(kept->bytes, datagram.data, datagram.size);
}

void tr_web_table_hand_over(tr_web_table *table) {
    if (table->inbox_count > 0) table->handler.handle(table->handler.user, table->inbox, table->inbox_count);
    table->inbox_count = 0;
}

bool tr_web_table_sweep(tr_web_table *table, uint64_t now_ns) {
    if (now_ns < table->sweep_due_ns) return false;
    table->sweep_due_ns = now_ns + SWEEP_INTERVAL_NS;
    uint64_t timeout_ns = table->web->settings->web.handshake_timeout * TR_NS_PER_S;
    for (uint32_t i = 0; i < table->by_number.count; i++) {
        tr_web_connection *connection = table->by_number.items[i];
        if (!connection) continue;
        update_session(connection, now_ns);
        if (connection->has_session || tr_elapsed(connection->waiting_since_ns, now_ns) < timeout_ns) continue;
        refuse(connection, TR_WEB_REFUSED_TIMEOUT, "it showed no valid token within web.handshake_timeout");
        table->close(connection);
    }
    return true;
}
