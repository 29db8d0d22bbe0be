#include "server/host/sessions.h"

#include <assert.h>
#include <inttypes.h>
#include <unistd.h>
#include <uv.h>

#include "base/clock.h"
#include "base/prefetch.h"
#include "base/try.h"
#include "base/u64_map.h"

/* What each thread has to itself. */
typedef struct worker {
    tr_sessions *sessions;
    uint32_t number;
    tr_writer *writer;
} worker;

struct tr_sessions {
    tr_sessions_options options;
    tr_transport *transports[TR_TRANSPORTS_MAX];
    uint32_t transport_count, worker_count;
    worker workers[TR_THREADS_MAX];
    tr_netcode_server *netcode;
    tr_address_list public_addresses;
    tr_session_list all, by_slot;

    uint32_t write_interval;
    uint32_t departures; /* from worlds, since the last tr_sessions_remove_closed */
    uint32_t receiving;  /* the transport that is being read */
    uint64_t arrival_ns; /* of the datagram that netcode is acting on */
    uint64_t advice_paid_ns[TR_NETCODE_DROP_COUNT];
    uint64_t datagrams_received, bytes_received, flood_drops;
};

static uint8_t *reserve(void *context, const tr_path *path, size_t size) {
    const worker *own = context;
    tr_transport *transport = own->sessions->transports[path->transport];
    return transport->reserve(transport, own->number, path, size);
}

static tr_datagram_sink sink_of(tr_sessions *self, uint32_t number) {
    return (tr_datagram_sink){reserve, &self->workers[number]};
}

static void flush(tr_sessions *self, uint32_t number) {
    for (uint32_t i = 0; i < self->transport_count; i++) self->transports[i]->flush(self->transports[i], number);
}

/* Closing */

/* A kick binds: a client that never hears of it is told when it next connects, and is not let in. */
static void close_slot(tr_sessions *self, const tr_session *session) {
    const tr_close_reason *reason = tr_connection_close_reason(session->connection);
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_write_close(packet, (uint8_t)reason->code, reason->text);
    tr_netcode_server_close(self->netcode, session->slot, uv_hrtime(),
                            (tr_netcode_farewell){packet, size, reason->code == TR_CLOSE_KICKED});
}

static void free_session(tr_sessions *self, tr_session *session) {
    assert(tr_connection_get_state(session->connection) == TR_CONNECTION_CLOSED);
    self->departures += session->world != NULL;
    if (self->options.handlers.closed) self->options.handlers.closed(self->options.handlers.user, session);
    tr_connection_destroy(session->connection);
    tr_vector_remove_item(&self->all, session);
    self->by_slot.items[session->slot] = NULL;
    free(session);
}

static void remove_session(tr_sessions *self, tr_session *session) {
    close_slot(self, session);
    free_session(self, session);
}

void tr_sessions_disconnect(tr_sessions *self, tr_session *session, tr_close_code code, const char *reason) {
    tr_connection_close(session->connection, code, "%s", reason);
    remove_session(self, session);
    flush(self, 0);
}

void tr_sessions_disconnect_all(tr_sessions *self, tr_close_code code, const char *reason) {
    while (self->all.count > 0) tr_sessions_disconnect(self, self->all.items[self->all.count - 1], code, reason);
    tr_netcode_server_finish_closing(self->netcode, uv_hrtime());
    flush(self, 0);
}

/* A player who leaves is taken out of every view that holds it, so a crowd that leaves together takes turns. */
static bool may_remove_now(const tr_sessions *self, const tr_session *session) {
    return !session->world || self->departures < self->options.settings->server.logins_per_tick;
}

void tr_sessions_remove_closed(tr_sessions *self) {
    uint32_t at = 0;
    while (at < self->all.count) {
        tr_sessions_prefetch(&self->all, at, self->all.count, TR_STEP_DISPATCH);
        tr_session *session = self->all.items[at];
        if (tr_connection_close_reason(session->connection) && may_remove_now(self, session)) {
            remove_session(self, session);
        } else {
            at++;
        }
    }
    self->departures = 0;
}

/* What netcode reports */

static tr_connection *open_connection(const tr_sessions *self, tr_session *session) {
    const tr_settings *settings = self->options.settings;
    return tr_connection_create(
        &(tr_connection_options){.schema = self->options.schema,
                                 .client_id = session->client_id,
                                 .tick_hz = settings->server.tick_rate,
                                 .rate_max = settings->net.rate_max,
                                 .rate_min = TR_MIN(settings->net.rate_min, settings->net.rate_max),
                                 .packet_overhead = TR_NETCODE_OVERHEAD,
                                 .queue_bytes = settings->net.call_queue,
                                 .calls_per_s = settings->net.call_rate,
                                 .observer = self->options.observers,
                                 .user = session});
}

/* A token's game data reaches the game as the text of its login options. */
static tr_status read_user_data(tr_session *session, const uint8_t bytes[TR_USER_DATA_SIZE], tr_error *error) {
    tr_user_data data;
    TR_TRY(tr_user_data_read(bytes, &data, error));
    memcpy(session->name, data.name, sizeof session->name);
    memcpy(session->world_name, data.world, sizeof session->world_name);
    memcpy(session->options, data.game, sizeof data.game);
    return TR_OK;
}

static void set_link_path(const tr_sessions *self, const tr_session *session) {
    tr_link_set_path(tr_connection_link(session->connection), self->arrival_ns,
                     tr_sessions_transport(self, session)->path);
}

static void on_joined(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]) {
    tr_sessions *self = context;
    tr_session *session = tr_alloc(1, sizeof *session);
    *session = (tr_session){.slot = slot, .client_id = client_id, .joined_ns = self->arrival_ns};
    session->connection = open_connection(self, session);
    set_link_path(self, session);
    while (self->by_slot.count <= slot) tr_vector_push(&self->by_slot, NULL);
    self->by_slot.items[slot] = session;
    tr_vector_push(&self->all, session);

    tr_error refusal;
    const tr_session_handlers *handlers = &self->options.handlers;
    if (read_user_data(session, user_data, &refusal) != TR_OK ||
        (handlers->opened && handlers->opened(handlers->user, session, &refusal) != TR_OK)) {
        tr_sessions_disconnect(self, session, TR_CLOSE_REFUSED, refusal.message);
    }
}

static void on_payload(void *context, uint32_t slot, const uint8_t *payload, size_t size) {
    tr_sessions *self = context;
    tr_session *session = self->by_slot.items[slot];
    if (tr_pace_allows(&session->packets_paid_ns, self->arrival_ns, self->options.settings->net.packet_rate)) {
        tr_connection_receive(session->connection, self->arrival_ns, payload, size);
    } else {
        self->flood_drops++;
    }
}

static void on_moved(void *context, uint32_t slot, const tr_path *from) {
    tr_sessions *self = context;
    tr_session *session = self->by_slot.items[slot];
    set_link_path(self, session);

    tr_error refusal;
    const tr_session_handlers *handlers = &self->options.handlers;
    if (handlers->moved && handlers->moved(handlers->user, session, &from->remote, &refusal) != TR_OK) {
        tr_sessions_disconnect(self, session, TR_CLOSE_KICKED, refusal.message);
    }
}

static void on_leaving(void *context, uint32_t slot, tr_netcode_leave why) {
    static const tr_close_reason reasons[] = {
        [TR_NETCODE_LEFT_GOODBYE] = {TR_CLOSE_LEFT, "the client said goodbye"},
        [TR_NETCODE_LEFT_TIMED_OUT] = {TR_CLOSE_TIMEOUT, "the server heard nothing from the client for too long"},
        [TR_NETCODE_LEFT_REPLACED] = {TR_CLOSE_REPLACED, "a newer connection took the place of this one"},
        [TR_NETCODE_LEFT_PATH_CLOSED] = {TR_CLOSE_LEFT, "the client's connection closed"},
    };
    tr_sessions *self = context;
    tr_session *session = self->by_slot.items[slot];
    tr_connection_close(session->connection, reasons[why].code, "%s", reasons[why].text);
    if (why != TR_NETCODE_LEFT_REPLACED && !may_remove_now(self, session)) {
        tr_netcode_server_linger(self->netcode, slot);
        return;
    }
    if (why == TR_NETCODE_LEFT_TIMED_OUT || why == TR_NETCODE_LEFT_REPLACED) close_slot(self, session);
    free_session(self, session);
}

/* Receiving */

/* A client cannot be told most of these, so the log is the only place where the cause shows. */
static const char *advice_on(tr_drop drop) {
    switch (drop) {
    case TR_DROP_VERSION: return "it does not speak netcode 1.02";
    case TR_DROP_PROTOCOL_ID: return "its token has another protocol id than net.protocol_id";
    case TR_DROP_TOKEN_EXPIRED: return "its token has expired";
    case TR_DROP_TOKEN_KEY: return "its token was made with another key";
    case TR_DROP_TOKEN_ADDRESS: return "its token names another address; see --public-address";
    case TR_DROP_TOKEN_USED: return "its token was already used";
    case TR_DROP_SERVER_FULL: return "the server is full; see --max-clients";
    case TR_DROP_HANDSHAKE_RATE: return "too many handshakes; see net.handshake_rate";
    default: return NULL;
    }
}

static void handle_datagram(tr_sessions *self, tr_datagram *datagram, uint64_t unix_s) {
    self->datagrams_received++;
    self->bytes_received += datagram->size;
    self->arrival_ns = datagram->arrived_ns;
    tr_drop drop = tr_netcode_server_receive(self->netcode, datagram->arrived_ns, unix_s, &datagram->path,
                                             datagram->bytes, datagram->size);
    if (!drop || !advice_on(drop) || !tr_pace_allows(&self->advice_paid_ns[drop], datagram->arrived_ns, 1)) return;
    tr_log_say(self->options.log, TR_LOG_WARNING, "refused %s: %s", tr_address_format(&datagram->path.remote).text,
               advice_on(drop));
}

/* Level by level for the whole batch, so that its senders' state arrives together. */
static void prefetch_senders(const tr_sessions *self, const tr_datagram *datagrams, uint32_t count) {
    const tr_session *senders[TR_DATAGRAM_BATCH];
    uint32_t known = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = tr_netcode_server_slot_at(self->netcode, &datagrams[i].path);
        if (slot == TR_NONE) continue;
        senders[known] = self->by_slot.items[slot];
        tr_prefetch(senders[known++], offsetof(tr_session, name));
    }
    for (unsigned depth = 0; depth < TR_PREFETCH_DEPTHS; depth++) {
        for (uint32_t i = 0; i < known; i++) tr_connection_prefetch(senders[i]->connection, TR_STEP_RECEIVE, depth);
    }
}

static tr_path on_this_transport(const tr_sessions *self, tr_path path) {
    path.transport = self->receiving;
    return path;
}

static void handle_batch(void *user, tr_datagram *datagrams, uint32_t count) {
    assert(count <= TR_DATAGRAM_BATCH);
    uint64_t unix_s = tr_unix_s();
    for (uint32_t i = 0; i < count; i++) datagrams[i].path = on_this_transport(user, datagrams[i].path);
    prefetch_senders(user, datagrams, count);
    for (uint32_t i = 0; i < count; i++) handle_datagram(user, &datagrams[i], unix_s);
}

static bool has_session(void *user, const tr_path *given) {
    const tr_sessions *self = user;
    tr_path path = on_this_transport(self, *given);
    return tr_netcode_server_slot_at(self->netcode, &path) != TR_NONE;
}

static void on_path_closed(void *user, const tr_path *given) {
    const tr_sessions *self = user;
    tr_path path = on_this_transport(self, *given);
    tr_netcode_server_path_closed(self->netcode, uv_hrtime(), &path);
}

void tr_sessions_receive(tr_sessions *self) {
    for (self->receiving = 0; self->receiving < self->transport_count; self->receiving++) {
        tr_transport *transport = self->transports[self->receiving];
        transport->receive(transport, self->all.count,
                           (tr_datagram_handler){handle_batch, has_session, on_path_closed, self});
    }
    flush(self, 0);
}

uint64_t tr_sessions_receive_due_ns(const tr_sessions *self) {
    uint64_t due_ns = UINT64_MAX;
    for (uint32_t i = 0; i < self->transport_count; i++) {
        uint64_t own_ns = self->transports[i]->receive_due_ns(self->transports[i]);
        due_ns = TR_MIN(due_ns, own_ns);
    }
    return due_ns;
}

/* Sending */

void tr_sessions_prefetch(const tr_session_list *list, uint32_t index, uint32_t end, tr_tick_step step) {
    /* Short steps must look further ahead for the same time to pass. */
    uint32_t stride = step == TR_STEP_DISPATCH ? 3 : 1;
    if (index + (TR_PREFETCH_DEPTHS + 1) * stride >= end) return;
    tr_session *const *items = list->items + index;
    tr_prefetch(items[(TR_PREFETCH_DEPTHS + 1) * stride], offsetof(tr_session, name));
    for (unsigned depth = 0; depth < TR_PREFETCH_DEPTHS; depth++) {
        tr_connection_prefetch(items[(TR_PREFETCH_DEPTHS - depth) * stride]->connection, step, depth);
    }
}

typedef struct destination {
    tr_netcode_server *netcode;
    tr_datagram_sink sink;
    uint64_t now_ns;
    uint32_t slot;
} destination;

static void seal(void *context, const uint8_t *payload, size_t size) {
    const destination *to = context;
    tr_netcode_server_send(to->netcode, to->slot, to->now_ns, payload, size, &to->sink);
}

void tr_sessions_write(tr_sessions *self, uint32_t number, uint32_t begin, uint32_t end, uint64_t tick) {
    destination to = {.netcode = self->netcode, .sink = sink_of(self, number), .now_ns = uv_hrtime()};
    /* Beyond this range, another worker may be writing. */
    uint32_t prefetch_end = self->worker_count > 1 ? end : self->all.count;
    for (uint32_t i = begin; i < end; i++) {
        const tr_session *session = self->all.items[i];
        if (self->write_interval == 1) {
            tr_sessions_prefetch(&self->all, i, prefetch_end, TR_STEP_WRITE);
        } else if ((tick + session->slot) % self->write_interval != 0) {
            continue;
        }
        to.slot = session->slot;
        tr_connection_write(session->connection, self->workers[number].writer, tick, to.now_ns,
                            (tr_packet_sink){seal, &to});
    }
    flush(self, number);
}

void tr_sessions_take_turns(tr_sessions *self, uint32_t interval) {
    self->write_interval = interval;
}

void tr_sessions_finish_tick(tr_sessions *self, uint64_t received_ns) {
    tr_netcode_server_update(self->netcode, received_ns, tr_unix_s());
    flush(self, 0);
}

/* Setting up */

static tr_netcode_policy netcode_policy(const tr_sessions *self) {
    const tr_secrets *secrets = self->options.secrets;
    tr_netcode_policy policy = {.key = secrets->key,
                                .old_key = secrets->old_key,
                                .has_old_key = secrets->has_old_key,
                                .clients_max = self->options.settings->server.max_clients,
                                .handshakes_per_s = self->options.settings->net.handshake_rate,
                                .addresses = self->public_addresses};
    policy.addresses.items[policy.addresses.count++] = tr_udp_local_address(self->options.udp);
    /* The reference issuer seals an "internal" address into a token: the one that the server was told to listen on. */
    if (policy.addresses.count < TR_TOKEN_ADDRESSES_MAX) {
        policy.addresses.items[policy.addresses.count++] = *tr_udp_address(self->options.udp);
    }
    return policy;
}

tr_sessions *tr_sessions_create(const tr_sessions_options *options) {
    const tr_settings *settings = options->settings;
    tr_sessions *self = tr_alloc(1, sizeof *self);
    self->options = *options;
    self->write_interval = 1;
    self->worker_count = settings->server.threads;
    for (uint32_t i = 0; i < self->worker_count; i++) {
        self->workers[i] = (worker){self, i, tr_writer_create(options->schema)};
    }
    self->public_addresses = tr_udp_public_addresses(options->udp, &settings->net.public_address);
    tr_sessions_add_transport(self, tr_udp_transport_create(options->udp, self->worker_count));
    self->netcode = tr_netcode_server_create(&(tr_netcode_server_options){
        .protocol_id = settings->net.protocol_id,
        .policy = netcode_policy(self),
        .handlers =
            {.context = self, .joined = on_joined, .payload = on_payload, .moved = on_moved, .leaving = on_leaving},
        .sink = sink_of(self, 0)});
    return self;
}

void tr_sessions_destroy(tr_sessions *self) {
    if (!self) return;
    assert(self->all.count == 0);
    tr_netcode_server_destroy(self->netcode);
    for (uint32_t i = 0; i < self->transport_count; i++) self->transports[i]->destroy(self->transports[i]);
    for (uint32_t i = 0; i < self->worker_count; i++) tr_writer_destroy(self->workers[i].writer);
    tr_vector_free(&self->all);
    tr_vector_free(&self->by_slot);
    free(self);
}

void tr_sessions_add_transport(tr_sessions *self, tr_transport *transport) {
    assert(self->transport_count < TR_TRANSPORTS_MAX);
    self->transports[self->transport_count++] = transport;
}

void tr_sessions_apply_settings(tr_sessions *self) {
    const tr_settings *settings = self->options.settings;
    tr_netcode_policy policy = netcode_policy(self);
    tr_netcode_server_set_policy(self->netcode, &policy);
    for (uint32_t i = 0; i < self->all.count; i++) {
        tr_link *link = tr_connection_link(self->all.items[i]->connection);
        tr_link_set_rates(link, settings->net.rate_min, settings->net.rate_max);
    }
}

void tr_sessions_set_public_address(tr_sessions *self, const tr_address *address) {
    self->public_addresses = (tr_address_list){.count = 1, .items = {*address}};
    tr_sessions_apply_settings(self);
}

/* Asking */

const tr_udp *tr_sessions_udp(const tr_sessions *self) {
    return self->options.udp;
}

const tr_address_list *tr_sessions_public_addresses(const tr_sessions *self) {
    return &self->public_addresses;
}

static void describe_secret(json_t *description, const char *key, const char *path) {
    char *whole = *path ? realpath(path, NULL) : NULL;
    if (whole) json_object_set_new(description, key, json_string(whole));
    free(whole);
}

json_t *tr_sessions_describe(const tr_sessions *self) {
    const tr_settings *settings = self->options.settings;
    tr_address_text listen = tr_address_format(tr_udp_address(self->options.udp));
    tr_address_text public = tr_address_format(&self->public_addresses.items[0]);
    json_t *description = json_pack("{s:i, s:i, s:s, s:s, s:n, s:o, s:i}", "version", 1, "pid", (int)getpid(), "listen",
                                    listen.text, "public", public.text, "admin", "protocol_id",
                                    json_sprintf("0x%016" PRIx64, settings->net.protocol_id), "timeout_s",
                                    (int)tr_settings_timeout_s(settings));
    describe_secret(description, "key_file", settings->net.key_file);
    describe_secret(description, "admin_token_file", settings->admin.token_file);
    return description;
}

tr_session_list *tr_sessions_all(tr_sessions *self) {
    return &self->all;
}

tr_session *tr_sessions_find(const tr_sessions *self, uint64_t client_id) {
    uint32_t slot = tr_netcode_server_find(self->netcode, client_id);
    return slot == TR_NONE ? NULL : self->by_slot.items[slot];
}

const tr_address *tr_sessions_address(const tr_sessions *self, const tr_session *session) {
    return &tr_netcode_server_path(self->netcode, session->slot)->remote;
}

const tr_transport *tr_sessions_transport(const tr_sessions *self, const tr_session *session) {
    return self->transports[tr_netcode_server_path(self->netcode, session->slot)->transport];
}

static void add_worker_stats(const tr_sessions *self, uint32_t number, tr_sessions_stats *stats) {
    for (uint32_t i = 0; i < self->transport_count; i++) {
        tr_send_stats sent = self->transports[i]->get_stats(self->transports[i], number);
        stats->sent.datagrams += sent.datagrams;
        stats->sent.bytes += sent.bytes;
        stats->sent.refused += sent.refused;
        stats->sent.sending_ns += sent.sending_ns;
    }
    const tr_writer_stats *written = tr_writer_get_stats(self->workers[number].writer);
    stats->written.updates += written->updates;
    stats->written.spawns += written->spawns;
    stats->written.removals += written->removals;
    stats->written.deferred += written->deferred;
    stats->written.encodings += written->encodings;
    stats->written.streamed_bytes += written->streamed_bytes;
}

tr_sessions_stats tr_sessions_get_stats(const tr_sessions *self) {
    tr_sessions_stats stats = {.netcode = tr_netcode_server_get_stats(self->netcode),
                               .datagrams_received = self->datagrams_received,
                               .bytes_received = self->bytes_received,
                               .flood_drops = self->flood_drops};
    for (uint32_t i = 0; i < self->worker_count; i++) add_worker_stats(self, i, &stats);
    return stats;
}

uint64_t tr_sessions_sending_ns(const tr_sessions *self) {
    tr_sessions_stats own = {0};
    add_worker_stats(self, 0, &own);
    return own.sent.sending_ns;
}

uint64_t tr_sessions_bits(const tr_sessions *self, const tr_class *cls, const tr_property *property) {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < self->worker_count; i++) bits += tr_writer_bits(self->workers[i].writer, cls, property);
    return bits;
}
