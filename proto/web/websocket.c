/* Three layers, each fed by the one before: TLS if there is any, the HTTP upgrade until it is done, and then frames.
 * wslay's frame API does the framing; its event API would allocate for each message. */
#include "proto/web/websocket.h"

#include <errno.h>
#include <sodium.h>
#include <wslay/wslay.h>

#include "base/memory.h"
#include "proto/web/upgrade.h"

enum { CONTROL_PAYLOAD_MAX = 125, TLS_HANDSHAKE_BYTES_MAX = 64 << 10, TLS_RECORD_START = 0x16 };

struct tr_websocket {
    tr_web_state state;
    const char *failure;
    tr_web_handlers handlers;
    tr_queue plain_out, sealed_out; /* without TLS only the first is used */
    tr_bytes plain_in, sealed_in;   /* what is left of the bytes being received */

    wslay_frame_context_ptr frames;
    bool in_frame, in_message; /* the second is between the frames of a fragmented message */
    size_t frame_left, message_size, control_size;
    uint8_t message[TR_DATAGRAM_MAX], control[CONTROL_PAYLOAD_MAX];

    tr_credentials *credentials;
    gnutls_session_t tls;
    bool tls_ready;
    size_t tls_handshake_bytes;

    TR_VECTOR(char) head;
    tr_web_target *target; /* NULL in a server */
    char key[TR_UPGRADE_KEY_SIZE + 1];
};

static void fail(tr_websocket *self, const char *reason) {
    if (self->state != TR_WEB_CLOSED) self->failure = reason;
    self->state = TR_WEB_CLOSED;
}

static size_t take(tr_bytes *from, void *out, size_t size) {
    size = TR_MIN(size, from->size);
    if (size == 0) return 0;
    memcpy(out, from->data, size);
    *from = (tr_bytes){from->data + size, from->size - size};
    return size;
}

static ssize_t put(tr_queue *out, const void *bytes, size_t size) {
    if (size > 0) memcpy(tr_queue_extend(out, size), bytes, size);
    return (ssize_t)size;
}

/* Frames */

static ssize_t write_frame_bytes(const uint8_t *bytes, size_t size, int flags, void *user) {
    (void)flags;
    return put(&((tr_websocket *)user)->plain_out, bytes, size);
}

static ssize_t read_frame_bytes(uint8_t *bytes, size_t size, int flags, void *user) {
    (void)flags;
    return (ssize_t)take(&((tr_websocket *)user)->plain_in, bytes, size);
}

static int make_mask(uint8_t *mask, size_t size, void *user) {
    (void)user;
    randombytes_buf(mask, size);
    return 0;
}

static void send_frame(tr_websocket *self, uint8_t opcode, tr_bytes payload) {
    struct wslay_frame_iocb frame = {.fin = 1,
                                     .opcode = opcode,
                                     .payload_length = payload.size,
                                     .mask = self->target != NULL,
                                     .data = payload.data,
                                     .data_length = payload.size};
    wslay_frame_send(self->frames, &frame);
    if (tr_queue_size(&self->plain_out) + tr_queue_size(&self->sealed_out) > TR_WEBSOCKET_OUTPUT_MAX)
        fail(self, "the peer does not read what it is sent");
}

static void close_with(tr_websocket *self, uint16_t code, const char *reason) {
    uint8_t payload[] = {(uint8_t)(code >> 8), (uint8_t)code};
    if (self->state == TR_WEB_OPEN) send_frame(self, WSLAY_CONNECTION_CLOSE, (tr_bytes){payload, sizeof payload});
    fail(self, reason);
}

static bool frame_is_in_order(const tr_websocket *self, const struct wslay_frame_iocb *frame) {
    bool is_server = !self->target;
    if (frame->rsv || frame->mask != is_server) return false;
    switch (frame->opcode) {
    case WSLAY_CONTINUATION_FRAME: return self->in_message;
    case WSLAY_TEXT_FRAME:
    case WSLAY_BINARY_FRAME: return !self->in_message;
    case WSLAY_CONNECTION_CLOSE:
    case WSLAY_PING:
    case WSLAY_PONG: return frame->fin && frame->payload_length <= CONTROL_PAYLOAD_MAX;
    default: return false;
    }
}

static void begin_frame(tr_websocket *self, const struct wslay_frame_iocb *frame) {
    if (!frame_is_in_order(self, frame)) {
        close_with(self, WSLAY_CODE_PROTOCOL_ERROR, "a WebSocket frame breaks the protocol");
    } else if (frame->opcode == WSLAY_TEXT_FRAME) {
        close_with(self, WSLAY_CODE_UNSUPPORTED_DATA, "a WebSocket message is text, not binary");
    } else if (!wslay_is_ctrl_frame(frame->opcode) &&
               frame->payload_length > sizeof self->message - self->message_size) {
        close_with(self, WSLAY_CODE_MESSAGE_TOO_BIG, "a WebSocket message is larger than a datagram");
    }
    self->in_frame = true;
    self->frame_left = (size_t)frame->payload_length;
    self->control_size = 0;
}

static void end_frame(tr_websocket *self, const struct wslay_frame_iocb *frame) {
    self->in_frame = false;
    if (frame->opcode == WSLAY_CONNECTION_CLOSE) {
        close_with(self, WSLAY_CODE_NORMAL_CLOSURE, "the other end closed the WebSocket");
    } else if (frame->opcode == WSLAY_PING) {
        send_frame(self, WSLAY_PONG, (tr_bytes){self->control, self->control_size});
    } else if (frame->opcode != WSLAY_PONG) {
        self->in_message = !frame->fin;
        if (self->in_message) return;
        tr_bytes datagram = {self->message, self->message_size};
        self->message_size = 0;
        self->handlers.on_datagram(self->handlers.user, datagram);
    }
}

/* wslay gives a frame in as many parts as it arrived in. */
static void take_frame_part(tr_websocket *self, const struct wslay_frame_iocb *frame) {
    if (!self->in_frame) begin_frame(self, frame);
    if (self->state != TR_WEB_OPEN) return;
    assert(frame->data_length <= self->frame_left);
    bool is_control = wslay_is_ctrl_frame(frame->opcode);
    size_t *size = is_control ? &self->control_size : &self->message_size;
    memcpy((is_control ? self->control : self->message) + *size, frame->data, frame->data_length);
    *size += frame->data_length;
    self->frame_left -= frame->data_length;
    if (self->frame_left == 0) end_frame(self, frame);
}

static void read_frames(tr_websocket *self) {
    while (self->state == TR_WEB_OPEN) {
        struct wslay_frame_iocb frame;
        ssize_t result = wslay_frame_recv(self->frames, &frame);
        if (result >= 0) {
            take_frame_part(self, &frame);
        } else if (result != WSLAY_ERR_WANT_READ) {
            close_with(self, WSLAY_CODE_PROTOCOL_ERROR, "a WebSocket frame breaks the protocol");
        } else if (self->plain_in.size == 0) {
            return;
        }
    }
}

/* The upgrade */

static void finish_upgrade(tr_websocket *self) {
    tr_vector_push(&self->head, '\0');
    const char *refusal = self->target ? tr_upgrade_check_response(self->head.items, self->key)
                                       : tr_upgrade_answer(self->head.items, &self->handlers, &self->plain_out);
    tr_vector_free(&self->head);
    if (refusal) {
        fail(self, refusal);
        return;
    }
    struct wslay_frame_callbacks callbacks = {write_frame_bytes, read_frame_bytes, make_mask};
    if (wslay_frame_context_init(&self->frames, &callbacks, self) != 0) abort();
    self->state = TR_WEB_OPEN;
}

static void read_head(tr_websocket *self) {
    char byte;
    while (self->state == TR_WEB_CONNECTING && take(&self->plain_in, &byte, 1)) {
        tr_vector_push(&self->head, byte);
        uint32_t size = self->head.count;
        if (size == 1 && byte == TLS_RECORD_START) {
            fail(self, "it began with TLS, and this end has no certificate");
        } else if (byte == '\0' || size > TR_UPGRADE_HEAD_MAX) {
            fail(self, "the HTTP head is not text, or is over 16 KiB");
        } else if (size >= 4 && memcmp(self->head.items + size - 4, "\r\n\r\n", 4) == 0) {
            finish_upgrade(self);
        }
    }
}

static void receive_plain(tr_websocket *self, tr_bytes bytes) {
    self->plain_in = bytes;
    read_head(self);
    read_frames(self);
    self->plain_in = (tr_bytes){0};
}

/* TLS */

static ssize_t push_sealed(gnutls_transport_ptr_t user, const void *bytes, size_t size) {
    return put(&((tr_websocket *)user)->sealed_out, bytes, size);
}

static ssize_t pull_sealed(gnutls_transport_ptr_t user, void *bytes, size_t size) {
    tr_websocket *self = user;
    if (self->sealed_in.size > 0) return (ssize_t)take(&self->sealed_in, bytes, size);
    gnutls_transport_set_errno(self->tls, EAGAIN);
    return -1;
}

static int has_sealed(gnutls_transport_ptr_t user, unsigned timeout_ms) {
    (void)timeout_ms;
    return ((tr_websocket *)user)->sealed_in.size > 0;
}

static void continue_handshake(tr_websocket *self) {
    int result = gnutls_handshake(self->tls);
    if (result == GNUTLS_E_AGAIN) return;
    if (result < 0) {
        gnutls_alert_send_appropriate(self->tls, result);
        fail(self, "the TLS handshake failed: the other end does not speak TLS, or refused the certificate");
    } else if (self->target && !tr_tls_session_verify(self->tls, self->target)) {
        fail(self, "the server's certificate is not trusted, or is for another name");
    } else {
        self->tls_ready = true;
    }
}

static void read_record(tr_websocket *self) {
    uint8_t plain[16384];
    ssize_t size = gnutls_record_recv(self->tls, plain, sizeof plain);
    if (size > 0) {
        receive_plain(self, (tr_bytes){plain, (size_t)size});
    } else if (size != GNUTLS_E_AGAIN) {
        fail(self, "the TLS connection ended");
    }
}

static void receive_sealed(tr_websocket *self, tr_bytes bytes) {
    self->sealed_in = bytes;
    if (!self->tls_ready) self->tls_handshake_bytes += bytes.size;
    if (self->tls_handshake_bytes > TLS_HANDSHAKE_BYTES_MAX) fail(self, "the TLS handshake is over 64 KiB");
    while (self->state != TR_WEB_CLOSED && (self->sealed_in.size > 0 || gnutls_record_check_pending(self->tls) > 0)) {
        (self->tls_ready ? read_record : continue_handshake)(self);
    }
    self->sealed_in = (tr_bytes){0};
    if (tr_queue_size(&self->sealed_out) > TR_WEBSOCKET_OUTPUT_MAX)
        fail(self, "the peer does not read what it is sent");
}

static void start_tls(tr_websocket *self) {
    self->tls = tr_tls_session_create(self->credentials, self->target, false);
    if (!self->tls) {
        fail(self, "GnuTLS cannot start a session");
        return;
    }
    gnutls_transport_set_ptr(self->tls, self);
    gnutls_transport_set_push_function(self->tls, push_sealed);
    gnutls_transport_set_pull_function(self->tls, pull_sealed);
    gnutls_transport_set_pull_timeout_function(self->tls, has_sealed);
    if (self->target) continue_handshake(self);
}

static void seal_output(tr_websocket *self) {
    while (self->tls_ready && tr_queue_size(&self->plain_out) > 0) {
        ssize_t size = gnutls_record_send(self->tls, tr_queue_front(&self->plain_out), tr_queue_size(&self->plain_out));
        if (size <= 0) {
            fail(self, "the TLS connection ended");
            return;
        }
        tr_queue_drop(&self->plain_out, (size_t)size);
    }
}

/* The whole */

tr_websocket *tr_websocket_create(const tr_web_target *target, tr_credentials *credentials, tr_web_handlers handlers) {
    tr_websocket *self = tr_alloc(1, sizeof *self);
    self->handlers = handlers;
    self->credentials = tr_credentials_retain(credentials);
    if (target) {
        self->target = memcpy(tr_alloc(1, sizeof *target), target, sizeof *target);
        tr_upgrade_request(target, self->key, &self->plain_out);
    }
    if (credentials) start_tls(self);
    return self;
}

void tr_websocket_destroy(tr_websocket *self) {
    if (!self) return;
    if (self->tls) gnutls_deinit(self->tls);
    if (self->frames) wslay_frame_context_free(self->frames);
    tr_credentials_release(self->credentials);
    tr_queue_free(&self->plain_out);
    tr_queue_free(&self->sealed_out);
    tr_vector_free(&self->head);
    free(self->target);
    free(self);
}

tr_web_state tr_websocket_state(const tr_websocket *self) {
    return self->state;
}

const char *tr_websocket_failure(const tr_websocket *self) {
    return self->failure;
}

void tr_websocket_receive(tr_websocket *self, tr_bytes bytes) {
    if (self->state != TR_WEB_CLOSED) (self->credentials ? receive_sealed : receive_plain)(self, bytes);
}

void tr_websocket_send(tr_websocket *self, tr_bytes datagram) {
    assert(datagram.size >= 1 && datagram.size <= TR_DATAGRAM_MAX);
    if (self->state == TR_WEB_OPEN) send_frame(self, WSLAY_BINARY_FRAME, datagram);
}

void tr_websocket_close(tr_websocket *self) {
    close_with(self, WSLAY_CODE_NORMAL_CLOSURE, "this end closed the WebSocket");
}

static tr_queue *output_of(tr_websocket *self) {
    return self->credentials ? &self->sealed_out : &self->plain_out;
}

tr_bytes tr_websocket_output(tr_websocket *self) {
    seal_output(self);
    const tr_queue *out = output_of(self);
    return tr_queue_size(out) > 0 ? (tr_bytes){tr_queue_front(out), tr_queue_size(out)} : TR_BYTES_EMPTY;
}

void tr_websocket_drop_output(tr_websocket *self, size_t size) {
    tr_queue_drop(output_of(self), size);
}
