/* What both ends of a connection agree on. docs/internals/protocol.md gives the bytes. */
#pragma once

#include <stdarg.h>
#include <troupe/replica.h>

#include "proto/link/link.h"

enum {
    TR_PROTOCOL_VERSION = 2,
    TR_CALL_MAX = 64 * 1024,       /* a reliable call's arguments, or a reply, or a host message */
    TR_UNRELIABLE_CALL_MAX = 1024, /* an unreliable call's arguments, or host message */
    TR_SCHEMA_MAX = 4 * 1024 * 1024,
    TR_VALUE_MAX = 32 * 1024 * 1024, /* the wire form of one string or container: room for any 16 MiB of data */
    TR_CHANNELS_MAX = 1 << 20,       /* objects that one connection can hold */
    TR_REPLIES_MAX = 256,            /* calls that await a reply, each way */
    TR_SCHEMA_HASH_SIZE = 16,
};

/* A message's first byte. From TR_MESSAGE_HOST up they belong to the programs around replication (input, clock),
 * which get them unread. */
typedef enum tr_message_kind {
    TR_MESSAGE_HELLO = 1,
    TR_MESSAGE_WELCOME,
    TR_MESSAGE_ACCEPT,
    TR_MESSAGE_PLAYER,
    TR_MESSAGE_CALL,
    TR_MESSAGE_REPLY,
    TR_MESSAGE_HOST = 32,
} tr_message_kind;

typedef struct tr_close_reason {
    tr_close_code code;
    char text[TR_CLOSE_TEXT_MAX + 1];
} tr_close_reason;

/* Release it with free. */
tr_close_reason *tr_close_reason_create(tr_close_code code, const char *format, va_list arguments) TR_PRINTF(2, 0);
