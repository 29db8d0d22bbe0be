/* Calls and replies as messages, for both ends. After the kind byte each is a run of MessagePack values:
 *
 *     call    object id, tick, RPC index, reply number (0 for none), [arguments]
 *     reply   object id, tick, reply number, status, result or nil
 *
 * A client runs one only once it holds that object as of that tick. A client's own have 0 for the tick. */
#pragma once

#include <troupe/call.h>

#include "base/pack.h"
#include "reflect/serialize/msgpack.h"
#include "replication/layout.h"

/* More than the kind byte and the four numbers can take. */
enum { TR_CALL_HEAD_MAX = 40 };

typedef struct tr_call_head {
    tr_message_kind kind;
    tr_id id;
    uint64_t tick;
    uint32_t rpc;     /* calls */
    tr_status status; /* replies */
    uint32_t reply_number;
} tr_call_head;

/* Replaces what `out` holds with a message's kind byte. */
void tr_message_begin(tr_string *out, uint8_t kind);
/* What follows the kind byte. */
tr_unpacker tr_message_rest(tr_bytes message);
tr_status tr_message_send(tr_link *link, bool reliable, const tr_string *message);
/* A message of TR_MESSAGE_HOST or above, built in `out`. */
tr_status tr_host_message_build(tr_string *out, uint8_t kind, bool reliable, tr_bytes content);

void tr_call_head_write(const tr_call_head *head, tr_string *out);
bool tr_call_head_read(tr_bytes message, tr_call_head *head, tr_unpacker *rest);

/* Appends the arguments, or refuses them as too large. */
tr_status tr_arguments_write(const tr_function *function, void *const *args, const tr_msgpack_options *format,
                             tr_string *out, tr_error *error);
tr_status tr_arguments_read(tr_frame *frame, tr_unpacker in, const tr_msgpack_options *format, tr_error *error);
tr_status tr_arguments_check(const tr_function *function, void *const *args, tr_error *error);
/* Appends a reply's last value, and gives the status to send with it. */
tr_status tr_result_write(const tr_frame *frame, tr_status status, const tr_msgpack_options *format, tr_string *out);

/* A frame for each RPC, made when first called and then reused. Zeroed is empty. */
typedef struct tr_frames {
    tr_frame **by_number;
    uint32_t count;
} tr_frames;

tr_frame *tr_frames_get(tr_frames *frames, const tr_schema *schema, const tr_rpc *rpc);
void tr_frames_free(tr_frames *frames);

typedef struct tr_awaited {
    uint32_t number;
    uint64_t deadline;
    const tr_function *function;
    tr_reply reply;
} tr_awaited;

/* The replies that one end waits for. Deadlines are in any one unit. Zeroed is empty. */
typedef struct tr_replies {
    TR_VECTOR(tr_awaited) awaited;
    uint32_t last_number;
} tr_replies;

/* The reply's number, or 0 if TR_REPLIES_MAX are awaited already. */
uint32_t tr_replies_await(tr_replies *replies, const tr_function *function, tr_reply reply, uint64_t deadline);
/* A reply that nobody awaits any more is ignored. */
void tr_replies_deliver(tr_replies *replies, const tr_call_head *head, tr_unpacker in,
                        const tr_msgpack_options *format);
/* Fails those whose deadline has come. */
void tr_replies_expire(tr_replies *replies, uint64_t now, tr_status status);
