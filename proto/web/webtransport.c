/* WebTransport over HTTP/3, on ngtcp2. After QUIC's handshake each end opens a control stream with its settings, and
 * the client sends one CONNECT request. Once that is answered with 200, each QUIC datagram is the request stream's id
 * divided by four, then a netcode datagram. The session ends when that stream does.
 *
 * Flow control is never extended, so all that a peer can send on streams is bounded by the first windows. */
#include "proto/web/webtransport.h"

#include <assert.h>
#include <ngtcp2/ngtcp2_crypto_gnutls.h>
#include <sodium.h>

#include "base/byte_cursor.h"
#include "base/clock.h"
#include "base/memory.h"
#include "proto/web/http3.h"
#include "proto/web/quic.h"

/* Netcode's timeout and the owner's handshake deadline are the ones that count. */
#define IDLE_TIMEOUT_NS (3600 * TR_NS_PER_S)
#define ACK_DELAY_MAX_NS (100 * TR_NS_PER_MS)

enum { STREAM_WINDOW = 16384, UNIDIRECTIONAL_STREAMS = 8, H3_NO_ERROR = 0x100, NO_STREAM = -1 };

/* ngtcp2 reads its bytes again for each repeat, so they stay where they are. */
typedef struct outgoing_stream {
    int64_t id;
    tr_bytes unsent;
} outgoing_stream;

struct tr_webtransport {
    ngtcp2_conn *quic;
    tr_web_state state;
    uint64_t now_ns; /* ngtcp2's clock must never go back */
    tr_web_handlers handlers;
    bool handshake_done, is_refused;
    outgoing_stream control, request;

    const char *failure;
    bool owes_close;
    int quic_error;

    ngtcp2_crypto_conn_ref reference;
    gnutls_session_t tls;
    tr_credentials *credentials;
    tr_web_target *target;        /* NULL in a server */
    const tr_quic_secret *secret; /* NULL in a client */
    uint32_t connection;
    TR_VECTOR(uint8_t) head; /* the start of the request stream, until it has been read */
    uint8_t written[TR_HTTP3_WRITTEN_MAX];
};

static void fail(tr_webtransport *self, const char *reason) {
    if (self->state == TR_WEB_CLOSED) return;
    self->state = TR_WEB_CLOSED;
    self->failure = reason;
    self->owes_close = true;
}

static void fail_in_quic(tr_webtransport *self, int error) {
    if (self->state == TR_WEB_CLOSED) return;
    self->quic_error = error;
    switch (error) {
    case NGTCP2_ERR_DRAINING: fail(self, "the other end closed the QUIC connection"); break;
    case NGTCP2_ERR_CRYPTO: fail(self, "QUIC's TLS handshake failed"); break;
    case NGTCP2_ERR_HANDSHAKE_TIMEOUT:
    case NGTCP2_ERR_IDLE_CLOSE: fail(self, "the QUIC connection timed out; is UDP blocked?"); break;
    default: fail(self, "the other end broke QUIC's protocol");
    }
    self->owes_close = error != NGTCP2_ERR_DRAINING && error != NGTCP2_ERR_DROP_CONN &&
                       error != NGTCP2_ERR_IDLE_CLOSE && error != NGTCP2_ERR_RETRY;
}

static uint64_t set_time(tr_webtransport *self, uint64_t now_ns) {
    self->now_ns = TR_MAX(self->now_ns, now_ns);
    return self->now_ns;
}

/* HTTP/3 */

static void answer_request(tr_webtransport *self, const tr_http3_head *head) {
    bool is_session = head->is_connect && head->is_webtransport;
    self->is_refused = !is_session || !self->handlers.on_request(self->handlers.user, &head->request);
    const char *status = !is_session ? "400" : self->is_refused ? "403" : "200";
    self->request.unsent = (tr_bytes){self->written, tr_http3_write_response(status, self->written)};
    if (!self->is_refused) self->state = TR_WEB_OPEN;
}

static void read_head(tr_webtransport *self, tr_bytes bytes) {
    tr_vector_reserve(&self->head, self->head.count + bytes.size);
    memcpy(self->head.items + self->head.count, bytes.data, bytes.size);
    self->head.count += (uint32_t)bytes.size;
    assert(self->head.count <= STREAM_WINDOW);

    tr_http3_head head;
    tr_http3_result result = tr_http3_read_head((tr_bytes){self->head.items, self->head.count}, &head);
    if (result == TR_HTTP3_INCOMPLETE) return;
    tr_vector_free(&self->head);
    if (result == TR_HTTP3_MALFORMED) {
        fail(self, "the HTTP/3 headers are malformed");
    } else if (!self->target) {
        answer_request(self, &head);
    } else if (head.is_ok) {
        self->state = TR_WEB_OPEN;
    } else {
        fail(self, "the server does not allow this origin or address");
    }
}

static void open_streams(tr_webtransport *self) {
    if (self->target && !tr_tls_session_verify(self->tls, self->target)) {
        fail(self, "the server's certificate is not trusted, or is not the one in the ticket");
    } else if (ngtcp2_conn_open_uni_stream(self->quic, &self->control.id, NULL) != 0 ||
               (self->target && ngtcp2_conn_open_bidi_stream(self->quic, &self->request.id, NULL) != 0)) {
        fail(self, "the other end allows no HTTP/3 streams");
    } else {
        self->control.unsent = tr_http3_control_stream();
        if (self->target)
            self->request.unsent = (tr_bytes){self->written, tr_http3_write_connect(self->target, self->written)};
    }
}

/* ngtcp2's callbacks */

static int on_handshake_done(ngtcp2_conn *quic, void *user) {
    (void)quic;
    ((tr_webtransport *)user)->handshake_done = true;
    return 0;
}

/* The peer's own control and QPACK streams have nothing that datagrams depend on. */
static int on_stream_data(ngtcp2_conn *quic, uint32_t flags, int64_t id, uint64_t offset, const uint8_t *data,
                          size_t size, void *user, void *stream_user) {
    (void)quic, (void)offset, (void)stream_user;
    tr_webtransport *self = user;
    if (!ngtcp2_is_bidi_stream(id)) return 0;
    self->request.id = id; /* only one is allowed */
    if (self->state == TR_WEB_CONNECTING && !self->is_refused && size > 0) read_head(self, (tr_bytes){data, size});
    if (flags & NGTCP2_STREAM_DATA_FLAG_FIN && !self->is_refused)
        fail(self, "the other end closed the WebTransport session");
    return 0;
}

static int on_stream_reset(ngtcp2_conn *quic, int64_t id, uint64_t final_size, uint64_t code, void *user,
                           void *stream_user) {
    (void)quic, (void)final_size, (void)code, (void)stream_user;
    if (ngtcp2_is_bidi_stream(id)) fail(user, "the other end closed the WebTransport session");
    return 0;
}

static int on_datagram(ngtcp2_conn *quic, uint32_t flags, const uint8_t *data, size_t size, void *user) {
    (void)quic, (void)flags;
    const tr_webtransport *self = user;
    uint64_t quarter_id = 0;
    size_t prefix = tr_quic_take_varint((tr_bytes){data, size}, &quarter_id);
    bool is_ours = self->state == TR_WEB_OPEN && prefix > 0 && quarter_id == (uint64_t)self->request.id / 4;
    if (is_ours && size - prefix <= TR_DATAGRAM_MAX)
        self->handlers.on_datagram(self->handlers.user, (tr_bytes){data + prefix, size - prefix});
    return 0;
}

static void fill_random(uint8_t *bytes, size_t size, const ngtcp2_rand_ctx *context) {
    (void)context;
    randombytes_buf(bytes, size);
}

static int make_cid(ngtcp2_conn *quic, ngtcp2_cid *cid, uint8_t *reset_token, size_t size, void *user) {
    (void)quic;
    const tr_webtransport *self = user;
    cid->datalen = size;
    randombytes_buf(cid->data, size);
    if (self->secret) *cid = tr_quic_make_cid(self->secret, self->connection);
    randombytes_buf(reset_token, NGTCP2_STATELESS_RESET_TOKENLEN);
    return 0;
}

static ngtcp2_conn *quic_of(ngtcp2_crypto_conn_ref *reference) {
    return ((tr_webtransport *)reference->user_data)->quic;
}

static const ngtcp2_callbacks CALLBACKS = {
    .client_initial = ngtcp2_crypto_client_initial_cb,
    .recv_client_initial = ngtcp2_crypto_recv_client_initial_cb,
    .recv_crypto_data = ngtcp2_crypto_recv_crypto_data_cb,
    .recv_retry = ngtcp2_crypto_recv_retry_cb,
    .encrypt = ngtcp2_crypto_encrypt_cb,
    .decrypt = ngtcp2_crypto_decrypt_cb,
    .hp_mask = ngtcp2_crypto_hp_mask_cb,
    .update_key = ngtcp2_crypto_update_key_cb,
    .delete_crypto_aead_ctx = ngtcp2_crypto_delete_crypto_aead_ctx_cb,
    .delete_crypto_cipher_ctx = ngtcp2_crypto_delete_crypto_cipher_ctx_cb,
    .get_path_challenge_data = ngtcp2_crypto_get_path_challenge_data_cb,
    .version_negotiation = ngtcp2_crypto_version_negotiation_cb,
    .handshake_completed = on_handshake_done,
    .recv_stream_data = on_stream_data,
    .stream_reset = on_stream_reset,
    .recv_datagram = on_datagram,
    .rand = fill_random,
    .get_new_connection_id = make_cid,
};

/* Setting up */

typedef struct quic_setup {
    ngtcp2_settings settings;
    ngtcp2_transport_params parameters;
    ngtcp2_path_storage path;
} quic_setup;

static tr_webtransport *begin_setup(const tr_webtransport_options *options, quic_setup *setup) {
    tr_quic_path_init(&setup->path, &options->path);
    ngtcp2_settings_default(&setup->settings);
    setup->settings.initial_ts = options->now_ns;
    setup->settings.initial_rtt = 100 * TR_NS_PER_MS;
    setup->settings.max_tx_udp_payload_size = TR_QUIC_PACKET_MAX;
    setup->settings.no_pmtud = 1;

    ngtcp2_transport_params *parameters = &setup->parameters;
    ngtcp2_transport_params_default(parameters);
    parameters->initial_max_streams_uni = UNIDIRECTIONAL_STREAMS;
    parameters->initial_max_stream_data_uni = STREAM_WINDOW;
    parameters->initial_max_stream_data_bidi_local = parameters->initial_max_stream_data_bidi_remote = STREAM_WINDOW;
    parameters->initial_max_data = 4 * (uint64_t)STREAM_WINDOW;
    parameters->max_idle_timeout = IDLE_TIMEOUT_NS;
    parameters->max_ack_delay = ACK_DELAY_MAX_NS;
    parameters->max_udp_payload_size = parameters->max_datagram_frame_size = TR_WEBTRANSPORT_RECEIVED_MAX;
    parameters->active_connection_id_limit = 4;

    tr_webtransport *self = tr_alloc(1, sizeof *self);
    self->now_ns = options->now_ns;
    self->handlers = options->handlers;
    self->credentials = tr_credentials_retain(options->credentials);
    self->control.id = self->request.id = NO_STREAM;
    self->reference = (ngtcp2_crypto_conn_ref){quic_of, self};
    return self;
}

/* `result` is that of creating the QUIC connection. */
static tr_webtransport *finish_setup(tr_webtransport *self, int result) {
    if (result != 0) self->quic = NULL;
    if (self->quic) self->tls = tr_tls_session_create(self->credentials, self->target, true);
    int (*configure)(gnutls_session_t) =
        self->target ? ngtcp2_crypto_gnutls_configure_client_session : ngtcp2_crypto_gnutls_configure_server_session;
    if (!self->tls || configure(self->tls) != 0) {
        tr_webtransport_destroy(self);
        return NULL;
    }
    gnutls_session_set_ptr(self->tls, &self->reference);
    ngtcp2_conn_set_tls_native_handle(self->quic, self->tls);
    return self;
}

tr_webtransport *tr_webtransport_accept(const tr_webtransport_options *options, const tr_quic_secret *secret,
                                        uint32_t connection, tr_bytes initial) {
    ngtcp2_pkt_hd header;
    ngtcp2_cid original;
    if (ngtcp2_accept(&header, initial.data, initial.size) != 0 ||
        !tr_quic_check_token(secret, options->now_ns, &options->path, &header, &original))
        return NULL;

    quic_setup setup;
    tr_webtransport *self = begin_setup(options, &setup);
    self->secret = secret;
    self->connection = connection;
    TR_QUIC_TOKEN(setup.settings) = TR_QUIC_TOKEN(header);
    TR_QUIC_TOKEN_SIZE(setup.settings) = TR_QUIC_TOKEN_SIZE(header);
    setup.parameters.initial_max_streams_bidi = 1;
    setup.parameters.original_dcid = original;
    setup.parameters.retry_scid = header.dcid;
    setup.parameters.retry_scid_present = 1;
#if NGTCP2_VERSION_NUM >= 0x010000
    setup.parameters.original_dcid_present = 1;
    setup.settings.token_type = NGTCP2_TOKEN_TYPE_RETRY;
#endif
    ngtcp2_cid own = tr_quic_make_cid(secret, connection);
    return finish_setup(self, ngtcp2_conn_server_new(&self->quic, &header.scid, &own, &setup.path.path, header.version,
                                                     &CALLBACKS, &setup.settings, &setup.parameters, NULL, self));
}

tr_webtransport *tr_webtransport_connect(const tr_webtransport_options *options, const tr_web_target *target) {
    quic_setup setup;
    tr_webtransport *self = begin_setup(options, &setup);
    self->target = memcpy(tr_alloc(1, sizeof *target), target, sizeof *target);
    ngtcp2_cid own = {.datalen = 8}, theirs = {.datalen = TR_QUIC_CID_SIZE};
    randombytes_buf(own.data, own.datalen);
    randombytes_buf(theirs.data, theirs.datalen);
    return finish_setup(self, ngtcp2_conn_client_new(&self->quic, &theirs, &own, &setup.path.path, NGTCP2_PROTO_VER_V1,
                                                     &CALLBACKS, &setup.settings, &setup.parameters, NULL, self));
}

void tr_webtransport_destroy(tr_webtransport *self) {
    if (!self) return;
    if (self->quic) ngtcp2_conn_del(self->quic);
    if (self->tls) gnutls_deinit(self->tls);
    tr_credentials_release(self->credentials);
    tr_vector_free(&self->head);
    free(self->target);
    free(self);
}

tr_web_state tr_webtransport_state(const tr_webtransport *self) {
    return self->state;
}

const char *tr_webtransport_failure(const tr_webtransport *self) {
    return self->failure;
}

void tr_webtransport_close(tr_webtransport *self) {
    fail(self, "this end closed the WebTransport session");
}

/* Packets */

void tr_webtransport_receive(tr_webtransport *self, uint64_t now_ns, const tr_path *path, tr_bytes packet) {
    if (self->state == TR_WEB_CLOSED || packet.size == 0) return;
    ngtcp2_path_storage from;
    tr_quic_path_init(&from, path);
    int result = ngtcp2_conn_read_pkt(self->quic, &from.path, NULL, packet.data, packet.size, set_time(self, now_ns));
    if (result != 0) fail_in_quic(self, result);
    if (self->state != TR_WEB_CLOSED && self->handshake_done && self->control.id == NO_STREAM) open_streams(self);
}

typedef struct quic_packet {
    ngtcp2_path_storage to;
    uint8_t bytes[TR_QUIC_PACKET_MAX];
} quic_packet;

/* `size` is what ngtcp2 returned. False if there was no packet. */
static bool emit(tr_webtransport *self, const quic_packet *packet, ngtcp2_ssize size, const tr_datagram_sink *sink) {
    if (size < 0) fail_in_quic(self, (int)size);
    if (size <= 0) return false;
    tr_path path = {.remote = tr_address_from_socket(packet->to.path.remote.addr),
                    .local = tr_address_from_socket(packet->to.path.local.addr)};
    if (tr_address_is_wildcard(&path.local)) path.local = (tr_address){0};
    memcpy(sink->reserve(sink->context, &path, (size_t)size), packet->bytes, (size_t)size);
    return true;
}

static void run_timers(tr_webtransport *self, uint64_t now_ns) {
    set_time(self, now_ns);
    if (self->state == TR_WEB_CLOSED || ngtcp2_conn_get_expiry(self->quic) > self->now_ns) return;
    int result = ngtcp2_conn_handle_expiry(self->quic, self->now_ns);
    if (result != 0) fail_in_quic(self, result);
}

bool tr_webtransport_send(tr_webtransport *self, uint64_t now_ns, tr_bytes datagram, const tr_datagram_sink *sink) {
    run_timers(self, now_ns);
    if (self->state != TR_WEB_OPEN || datagram.size > TR_WEBTRANSPORT_DATAGRAM_MAX) return false;
    uint8_t prefix[8];
    ngtcp2_vec parts[] = {{prefix, tr_quic_put_varint(prefix, (uint64_t)self->request.id / 4)},
                          {(uint8_t *)datagram.data, datagram.size}};
    quic_packet packet;
    ngtcp2_path_storage_zero(&packet.to);

    /* Acks and repeats go first, and may leave no room in their packet. */
    int accepted = 0;
    while (!accepted) {
        ngtcp2_ssize size =
            ngtcp2_conn_writev_datagram(self->quic, &packet.to.path, NULL, packet.bytes, sizeof packet.bytes, &accepted,
                                        0, 0, parts, TR_COUNT(parts), self->now_ns);
        bool is_too_large_for_peer = size == NGTCP2_ERR_INVALID_ARGUMENT;
        if (is_too_large_for_peer || !emit(self, &packet, size, sink)) return false;
    }
    return true;
}

/* False if there was nothing to send. */
static bool write_packet(tr_webtransport *self, const tr_datagram_sink *sink) {
    outgoing_stream none = {.id = NO_STREAM};
    outgoing_stream *stream = self->control.unsent.size   ? &self->control
                              : self->request.unsent.size ? &self->request
                                                          : &none;
    quic_packet packet;
    ngtcp2_path_storage_zero(&packet.to);
    ngtcp2_vec data = {(uint8_t *)stream->unsent.data, stream->unsent.size};
    ngtcp2_ssize taken = 0;
    ngtcp2_ssize size = ngtcp2_conn_writev_stream(self->quic, &packet.to.path, NULL, packet.bytes, sizeof packet.bytes,
                                                  &taken, 0, stream->id, &data, data.len > 0, self->now_ns);
    if (size > 0 && taken > 0) stream->unsent = (tr_bytes){data.base + taken, data.len - (size_t)taken};
    return emit(self, &packet, size, sink);
}

static void write_close(tr_webtransport *self, const tr_datagram_sink *sink) {
    tr_quic_close_error error = {0};
    if (self->quic_error) {
        tr_quic_set_library_error(&error, self->quic_error, NULL, 0);
    } else {
        tr_quic_set_application_error(&error, H3_NO_ERROR, NULL, 0);
    }
    quic_packet packet;
    ngtcp2_path_storage_zero(&packet.to);
    emit(self, &packet,
         ngtcp2_conn_write_connection_close(self->quic, &packet.to.path, NULL, packet.bytes, sizeof packet.bytes,
                                            &error, self->now_ns),
         sink);
    self->owes_close = false;
}

void tr_webtransport_flush(tr_webtransport *self, uint64_t now_ns, const tr_datagram_sink *sink) {
    run_timers(self, now_ns);
    while (self->state != TR_WEB_CLOSED && write_packet(self, sink)) continue;
    if (self->owes_close) write_close(self, sink);
}
