/* The body of a channel's record: all that its net object has changed since the channel's baseline, as far as its
 * audience may see. The bits seldom depend on anything else, so connections with the same baseline and audience can
 * share them.
 */
#pragma once

#include "replication/authority/connection_state.h"

/* Bits that went to one property, for tr_writer_bits. */
typedef struct tr_property_bits {
    uint32_t counter, bits;
} tr_property_bits;

typedef TR_VECTOR(tr_property_bits) tr_property_bits_list;

typedef struct tr_encoded {
    bool empty;         /* nothing that this audience sees has changed */
    bool uses_baseline; /* the pose is relative, so the record must state the baseline */
    bool is_move;       /* it is the usual update, whose first bit is left to the record's header */
    bool is_private;    /* it depends on more than baseline, audience and `withheld`, so no other can share it */
    tr_withheld withheld;
} tr_encoded;

/* A baseline as of `tick`, as far as poses are still remembered. */
static inline tr_baseline tr_baseline_at(uint64_t tick, uint64_t acked_tick, uint8_t older_gap) {
    uint64_t age = tick - acked_tick;
    if (age > TR_BASELINE_AGE_MAX) return (tr_baseline){0, 0};
    unsigned span = tr_gap_span(older_gap);
    bool has_older = span && age + span <= TR_BASELINE_AGE_MAX;
    return (tr_baseline){(uint8_t)age, has_older ? (uint8_t)(age + span) : 0};
}

static inline tr_baseline tr_channel_baseline(const tr_view *view, const tr_net_channel *channel, uint64_t tick) {
    return channel->state == TR_CHANNEL_FULL
               ? (tr_baseline){0, 0}
               : tr_baseline_at(tick, tr_view_tick(view, channel->acked), channel->older_gap);
}

/* The commonest record, a move in the coding's usual form and nothing else, as the same bits that tr_channel_encode
 * would write. None if it is not that, or takes more than `length_max`. */
tr_code tr_net_object_encode_move(const tr_net_object *net_object, uint64_t tick, uint64_t acked_tick,
                                  const tr_pose_codec *codec, unsigned length_max);

/* With any of these, a channel's record is its own. */
enum { TR_SEND_UNSHARED = TR_SEND_OUT_OF_BAND | TR_SEND_REVEALING | TR_SEND_FROZEN };

typedef struct tr_encode_target {
    tr_bit_writer *out;
    tr_property_bits_list *property_bits; /* or NULL */
    tr_disclosed_field *scratch;          /* the calling thread's */
} tr_encode_target;

/* With a baseline of age 0 the pose is absolute. A field too large for a record starts a transfer. */
tr_encoded tr_channel_encode(tr_connection *connection, uint32_t channel_id, tr_baseline baseline,
                             const tr_encode_target *target);
/* For a FULL channel: its record as it would be if the object had the state of `source`. */
void tr_channel_encode_from(tr_connection *connection, uint32_t channel_id, const tr_net_object *source,
                            const tr_encode_target *target);
