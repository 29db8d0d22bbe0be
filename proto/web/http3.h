/* The little of HTTP/3 (RFC 9114) that WebTransport datagrams need: a SETTINGS frame, and one extended CONNECT request
 * with its response. nghttp3 does the header compression, with no dynamic table. */
#pragma once

#include "proto/web/web.h"

enum { TR_HTTP3_HEAD_MAX = 8192, TR_HTTP3_WRITTEN_MAX = 1024 };

/* QUIC's variable-length integer. Returns the size that was written, or that was read: 0 if it is cut short. */
size_t tr_quic_put_varint(uint8_t *at, uint64_t value);
size_t tr_quic_take_varint(tr_bytes bytes, uint64_t *value);

/* The whole of either end's control stream. */
tr_bytes tr_http3_control_stream(void);
/* Each writes a HEADERS frame, and returns its size. */
size_t tr_http3_write_connect(const tr_web_target *target, uint8_t out[TR_HTTP3_WRITTEN_MAX]);
size_t tr_http3_write_response(const char *status, uint8_t out[TR_HTTP3_WRITTEN_MAX]);

typedef struct tr_http3_head {
    bool is_connect, is_webtransport; /* a request's */
    tr_web_request request;
    bool is_ok; /* a response with status 200 */
} tr_http3_head;

typedef enum tr_http3_result { TR_HTTP3_INCOMPLETE, TR_HTTP3_COMPLETE, TR_HTTP3_MALFORMED } tr_http3_result;

/* Reads the first HEADERS frame from the start of a request stream. */
tr_http3_result tr_http3_read_head(tr_bytes stream, tr_http3_head *head);
