/* The records in the body of a server's packet, which the authority writes and a replica set reads.
 * docs/internals/protocol.md is the specification; these are its numbers. */
#pragma once

#include "proto/bits.h"
#include "replication/protocol.h"

/* A record opens with as many zero bits as its kind's number, then a one. The padding at the end reads as END. */
typedef enum tr_record_kind {
    TR_RECORD_NEXT, /* an update with the last one's baseline: on the next channel or, if that is terse, a later one */
    TR_RECORD_UPDATE, /* changes since a baseline */
    TR_RECORD_FULL,   /* identity, audience, and all that differs from the class defaults */
    TR_RECORD_REMOVE,
    TR_RECORD_FRAGMENT, /* of a large value's transfer */
    TR_RECORD_END,
} tr_record_kind;

static inline tr_code tr_record_code(tr_record_kind kind) {
    return (tr_code){UINT64_C(1) << kind, kind + 1};
}

typedef enum tr_pose_form { TR_POSE_SAME, TR_POSE_PLANAR, TR_POSE_SPATIAL, TR_POSE_ABSOLUTE } tr_pose_form;

/* How a text or a sequence follows its field's number. */
typedef enum tr_value_form {
    TR_VALUE_WHOLE,
    TR_VALUE_ITEMS,       /* all of a sequence, with keys */
    TR_VALUE_DELTA,       /* keys removed, and items added or changed */
    TR_VALUE_OUT_OF_BAND, /* it comes as a large value; keep what is there */
} tr_value_form;

typedef enum tr_transfer_kind { TR_TRANSFER_UPDATE, TR_TRANSFER_FULL, TR_TRANSFER_FIELD } tr_transfer_kind;

enum {
    TR_TICK_BITS = 16,
    TR_FORM_BITS = 2, /* pose forms, value forms, transfer kinds and reasons for removal */
    TR_GAP_ORDER = 1, /* Exp-Golomb orders */
    TR_CLASS_ORDER = 3,
    TR_FIELD_ORDER = 1,
    TR_SIZE_ORDER = 4,

    TR_INLINE_VALUE_MAX = 1024,  /* bytes; a larger value goes out of band */
    TR_INLINE_RECORD_MAX = 1120, /* bytes; a larger update goes in fragments, and still applies whole */
    TR_FRAGMENT_SIZE = 1024,
    TR_SLOT_BITS = 5,
    TR_SLOTS = 1 << TR_SLOT_BITS,
    TR_WIDE_SLOTS = 2, /* the first ones, which alone carry transfers over TR_NARROW_STREAM_MAX */
    TR_NARROW_TRANSFER_MAX = 32 * 1024,
    TR_TRANSFER_MAX = TR_VALUE_MAX + 2 * 1024 * 1024,
};

/* While the last baseline's coding is terse, the usual update on the next channel has no opening, and every other
 * record has this before its own. See tr_stuffing. */
#define TR_TERSE_ESCAPE ((tr_code){4, 3})

static inline tr_code tr_record_opening(tr_record_kind kind, bool is_terse) {
    return is_terse ? tr_code_join(TR_TERSE_ESCAPE, tr_record_code(kind)) : tr_record_code(kind);
}

/* Of an update that skips `gap` channels and keeps the last record's baseline, whose coding may be terse. For the usual
 * update, `is_move`, it includes that update's first bit. */
static inline tr_code tr_update_header(uint32_t gap, bool is_terse, bool is_move) {
    if (is_terse && is_move)
        return gap ? tr_code_join(tr_record_opening(TR_RECORD_NEXT, true), tr_golomb(gap - 1, 0)) : (tr_code){0, 0};
    tr_code header = tr_record_code(TR_RECORD_NEXT);
    if (gap || is_terse) {
        header = tr_code_join(tr_record_opening(TR_RECORD_UPDATE, is_terse), tr_golomb(gap, TR_GAP_ORDER));
        header = tr_code_join(header, (tr_code){0, 1});
    }
    return tr_code_join(header, (tr_code){is_move, is_move});
}
