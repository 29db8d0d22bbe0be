#include "proto/web/http3.h"

#include <assert.h>
#include <nghttp3/nghttp3.h>

#include "base/byte_cursor.h"
#include "base/memory.h"

enum { FRAME_DATA, FRAME_HEADERS };

size_t tr_quic_put_varint(uint8_t *at, uint64_t value) {
    unsigned order = value < 1 << 6 ? 0 : value < 1 << 14 ? 1 : value < 1 << 30 ? 2 : 3;
    size_t size = (size_t)1 << order;
    for (size_t i = 0; i < size; i++) at[i] = (uint8_t)(value >> 8 * (size - 1 - i));
    at[0] |= (uint8_t)(order << 6);
    return size;
}

size_t tr_quic_take_varint(tr_bytes bytes, uint64_t *value) {
    size_t size = bytes.size > 0 ? (size_t)1 << (bytes.data[0] >> 6) : 1;
    if (size > bytes.size) return 0;
    *value = bytes.data[0] & 63;
    for (size_t i = 1; i < size; i++) *value = *value << 8 | bytes.data[i];
    return size;
}

/* Browsers follow different drafts of WebTransport, and each looks for its own draft's setting. */
tr_bytes tr_http3_control_stream(void) {
    /* clang-format off */
    static const uint8_t stream[] = {
        0x00, 0x04, 23,                               /* a control stream; SETTINGS, and its size */
        0x08, 1,                                      /* extended CONNECT */
        0x33, 1,                                      /* HTTP datagrams */
        0xab, 0x60, 0x37, 0x42, 1,                    /* WebTransport, as of draft 2 */
        0xc0, 0, 0, 0, 0xc6, 0x71, 0x70, 0x6a, 1,     /* at most one session, as of draft 7 */
        0x94, 0xe9, 0xcd, 0x29, 1,                    /* the same, as of draft 13 */
    };
    /* clang-format on */
    _Static_assert(sizeof stream == 3 + 23, "the frame's size is right");
    return (tr_bytes){stream, sizeof stream};
}

static nghttp3_nv field(const char *name, const char *value) {
    return (nghttp3_nv){
        .name = (uint8_t *)name, .value = (uint8_t *)value, .namelen = strlen(name), .valuelen = strlen(value)};
}

static size_t write_headers(const nghttp3_nv *fields, size_t count, uint8_t out[TR_HTTP3_WRITTEN_MAX]) {
    const nghttp3_mem *memory = nghttp3_mem_default();
    nghttp3_qpack_encoder *encoder;
    nghttp3_buf prefix = {0}, lines = {0}, table_updates = {0};
    if (nghttp3_qpack_encoder_new(&encoder, 0, memory) != 0 ||
        nghttp3_qpack_encoder_encode(encoder, &prefix, &lines, &table_updates, 0, fields, count) != 0) {
        abort(); /* out of memory */
    }
    size_t size = nghttp3_buf_len(&prefix) + nghttp3_buf_len(&lines);
    assert(size + 3 <= TR_HTTP3_WRITTEN_MAX);
    uint8_t *at = tr_put_uint(out, FRAME_HEADERS, 1);
    at += tr_quic_put_varint(at, size);
    at = tr_put_raw(at, prefix.pos, nghttp3_buf_len(&prefix));
    at = tr_put_raw(at, lines.pos, nghttp3_buf_len(&lines));

    nghttp3_buf_free(&prefix, memory);
    nghttp3_buf_free(&lines, memory);
    nghttp3_buf_free(&table_updates, memory);
    nghttp3_qpack_encoder_del(encoder);
    return (size_t)(at - out);
}

size_t tr_http3_write_connect(const tr_web_target *target, uint8_t out[TR_HTTP3_WRITTEN_MAX]) {
    nghttp3_nv fields[] = {field(":method", "CONNECT"), field(":protocol", "webtransport"), field(":scheme", "https"),
                           field(":authority", target->authority), field(":path", target->path)};
    return write_headers(fields, TR_COUNT(fields), out);
}

size_t tr_http3_write_response(const char *status, uint8_t out[TR_HTTP3_WRITTEN_MAX]) {
    nghttp3_nv fields[] = {field(":status", status)};
    return write_headers(fields, TR_COUNT(fields), out);
}

static bool equals(nghttp3_vec text, const char *word) {
    return text.len == strlen(word) && memcmp(text.base, word, text.len) == 0;
}

/* False if it cannot be kept. */
static bool take_field(nghttp3_vec name, nghttp3_vec value, tr_http3_head *head) {
    if (equals(name, ":method")) head->is_connect = equals(value, "CONNECT");
    if (equals(name, ":protocol"))
        head->is_webtransport = equals(value, "webtransport") || equals(value, "webtransport-h3");
    if (equals(name, ":status")) head->is_ok = equals(value, "200");
    if (!equals(name, "origin") || value.len == 0) return true;
    if (value.len >= sizeof head->request.origin || memchr(value.base, '\0', value.len)) return false;
    *tr_put_raw((uint8_t *)head->request.origin, value.base, value.len) = '\0';
    return true;
}

static bool read_fields(nghttp3_qpack_decoder *decoder, nghttp3_qpack_stream_context *context, tr_bytes section,
                        tr_http3_head *head) {
    for (;;) {
        nghttp3_qpack_nv line;
        uint8_t flags = 0;
        nghttp3_ssize used =
            nghttp3_qpack_decoder_read_request(decoder, context, &line, &flags, section.data, section.size, 1);
        if (used < 0 || !(flags & NGHTTP3_QPACK_DECODE_FLAG_EMIT))
            return used >= 0 && flags & NGHTTP3_QPACK_DECODE_FLAG_FINAL;
        section = (tr_bytes){section.data + used, section.size - (size_t)used};

        bool kept = take_field(nghttp3_rcbuf_get_buf(line.name), nghttp3_rcbuf_get_buf(line.value), head);
        nghttp3_rcbuf_decref(line.name);
        nghttp3_rcbuf_decref(line.value);
        if (!kept) return false;
    }
}

static bool read_section(tr_bytes section, tr_http3_head *head) {
    const nghttp3_mem *memory = nghttp3_mem_default();
    nghttp3_qpack_decoder *decoder;
    nghttp3_qpack_stream_context *context;
    if (nghttp3_qpack_decoder_new(&decoder, 0, 0, memory) != 0 ||
        nghttp3_qpack_stream_context_new(&context, 0, memory) != 0) {
        abort(); /* out of memory */
    }
    *head = (tr_http3_head){0};
    bool is_valid = read_fields(decoder, context, section, head);
    nghttp3_qpack_stream_context_del(context);
    nghttp3_qpack_decoder_del(decoder);
    return is_valid;
}

/* Frames of unknown types may come first, and are skipped. */
tr_http3_result tr_http3_read_head(tr_bytes stream, tr_http3_head *head) {
    for (;;) {
        uint64_t type = 0, size = 0;
        size_t type_size = tr_quic_take_varint(stream, &type);
        size_t length_size = tr_quic_take_varint((tr_bytes){stream.data + type_size, stream.size - type_size}, &size);
        if (type_size == 0 || length_size == 0) return TR_HTTP3_INCOMPLETE;
        if (type == FRAME_DATA || size > TR_HTTP3_HEAD_MAX) return TR_HTTP3_MALFORMED;
        size_t start = type_size + length_size, end = start + (size_t)size;
        if (end > stream.size) return TR_HTTP3_INCOMPLETE;
        if (type == FRAME_HEADERS)
            return read_section((tr_bytes){stream.data + start, (size_t)size}, head) ? TR_HTTP3_COMPLETE
                                                                                     : TR_HTTP3_MALFORMED;
        stream = (tr_bytes){stream.data + end, stream.size - end};
    }
}
