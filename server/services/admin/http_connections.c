#include "server/services/admin/http_connections.h"

#include <assert.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

/* Time in the kernel's backlog counts against the grace, or a long backlog of idle connections would take a grace
 * period for each batch. Nothing has been sent yet, so the kernel's time since the last send is the connection's age.
 */
static uint64_t connected_at_ns(int socket, uint64_t now_ns) {
    struct tcp_info info = {0};
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return now_ns - TR_MIN(info.tcpi_last_data_sent * TR_NS_PER_MS, now_ns);
}

tr_http_connection *tr_http_connections_add(tr_http_connections *connections, int socket, uint64_t now_ns) {
    tr_http_connection *connection = tr_alloc(1, sizeof *connection);
    *connection = (tr_http_connection){.socket = socket,
                                       .wait = TR_HTTP_WAITS_FOR_STRANGER,
                                       .is_new = true,
                                       .since_ns = connected_at_ns(socket, now_ns)};
    tr_vector_push(&connections->all, connection);
    return connection;
}

static void set_answer_bytes(tr_http_connections *connections, tr_http_connection *connection, size_t bytes) {
    assert(connections->answer_bytes >= connection->answer_bytes);
    connections->answer_bytes = connections->answer_bytes - connection->answer_bytes + bytes;
    connection->answer_bytes = bytes;
}

void tr_http_connections_remove(tr_http_connections *connections, tr_http_connection *connection) {
    set_answer_bytes(connections, connection, 0);
    tr_vector_remove_item(&connections->all, connection);
    free(connection);
}

void tr_http_connection_set_wait(tr_http_connection *connection, tr_http_wait wait, uint64_t now_ns) {
    if (connection->wait == TR_HTTP_EVICTED) return;
    connection->wait = wait;
    connection->is_new = true;
    connection->has_shown_token |= wait == TR_HTTP_WAITS_FOR_OPERATOR;
    if (connection->has_shown_token) connection->since_ns = now_ns;
}

/* The HTTP library owns the socket. It sees the shutdown in its next pass, and closes it. */
static void evict(tr_http_connections *connections, tr_http_connection *connection) {
    assert(connection->wait == TR_HTTP_WAITS_FOR_STRANGER || connection->wait == TR_HTTP_WAITS_FOR_OPERATOR);
    shutdown(connection->socket, SHUT_RDWR);
    connection->wait = TR_HTTP_EVICTED;
    set_answer_bytes(connections, connection, 0);
    connections->evictions++;
}

/* NULL if there is room, or none may be evicted. Each kind keeps an eighth of the limit, so that it is not shut out. */
static tr_http_connection *choose_victim(const tr_http_connections *connections) {
    uint32_t counts[TR_HTTP_EVICTED + 1] = {0}, eighth = connections->limit / 8;
    tr_http_connection *oldest[TR_HTTP_EVICTED + 1] = {0};
    for (uint32_t i = 0; i < connections->all.count; i++) {
        tr_http_connection *connection = connections->all.items[i];
        tr_http_wait wait = connection->wait;
        counts[wait]++;
        if (connection->is_new) continue;
        if (!oldest[wait] || connection->since_ns < oldest[wait]->since_ns) oldest[wait] = connection;
    }
    if (connections->all.count - counts[TR_HTTP_EVICTED] < connections->limit) return NULL;
    if (counts[TR_HTTP_WAITS_FOR_STRANGER] > eighth) return oldest[TR_HTTP_WAITS_FOR_STRANGER];
    return counts[TR_HTTP_WAITS_FOR_OPERATOR] > eighth ? oldest[TR_HTTP_WAITS_FOR_OPERATOR] : NULL;
}

void tr_http_connections_make_room(tr_http_connections *connections, uint64_t now_ns) {
    tr_http_connection *victim = connections->all.count < connections->limit ? NULL : choose_victim(connections);
    if (victim && now_ns - victim->since_ns >= TR_HTTP_GRACE_NS) evict(connections, victim);
    for (uint32_t i = 0; i < connections->all.count; i++) connections->all.items[i]->is_new = false;
}

static bool is_unread(const tr_http_connection *connection, uint64_t now_ns) {
    return connection->answer_bytes > 0 && connection->wait != TR_HTTP_WAITS_FOR_SERVER &&
           now_ns - connection->since_ns >= TR_HTTP_UNREAD_NS;
}

static void evict_unread(tr_http_connections *connections, uint64_t now_ns) {
    for (uint32_t i = 0; i < connections->all.count && connections->answer_bytes > TR_HTTP_ANSWERS_MAX; i++) {
        if (is_unread(connections->all.items[i], now_ns)) evict(connections, connections->all.items[i]);
    }
}

bool tr_http_connections_hold_answer(tr_http_connections *connections, tr_http_connection *connection, size_t bytes,
                                     uint64_t now_ns) {
    if (bytes <= TR_HTTP_SMALL_ANSWER || connection->wait == TR_HTTP_EVICTED) bytes = 0;
    set_answer_bytes(connections, connection, bytes);
    if (bytes == 0) return true;
    evict_unread(connections, now_ns);
    return connections->answer_bytes <= TR_HTTP_ANSWERS_MAX || connections->answer_bytes == bytes;
}

bool tr_http_connections_have_memory(tr_http_connections *connections, uint64_t now_ns) {
    evict_unread(connections, now_ns);
    return connections->answer_bytes <= TR_HTTP_ANSWERS_MAX;
}
