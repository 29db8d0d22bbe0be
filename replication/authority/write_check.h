/* Finds writes that no touch announced, such as one through a pointer that was kept from an earlier tick.
 *
 * It is a rolling comparison. Each tick compares the next few untouched objects with their shadow state, so that a
 * round takes about two seconds. Long values wait in a queue of their own and are compared a part at a time, so one of
 * them holds up neither a tick nor the round. Work is counted in units, not time, so that a run repeats exactly. */
#pragma once

#include "replication/authority/net_object.h"

typedef struct tr_queued_check {
    tr_net_index net;
    tr_id id;
} tr_queued_check;

typedef struct tr_write_check {
    tr_net_index last_net;
    int64_t credit, long_credit; /* units of work; below zero after a comparison that could not be split */
    TR_VECTOR(tr_queued_check) queue;
    uint32_t first_queued, field; /* how far the long values have got */
    size_t position;              /* in that field: a byte or an item */
    bool *reported;               /* by counter: each class's property is logged once */
} tr_write_check;

void tr_write_check_free(tr_write_check *check);
/* Before the tick's publishing. */
void tr_authority_check_writes(tr_authority *authority);

/* Whether the live value differs from the shadow, other than by references whose targets have been destroyed. Those
 * stay in the shadow until the holder is next published, and clients read them as null. */
bool tr_field_has_changed(const tr_authority *authority, const tr_shadow_field *shadow, const tr_field *field,
                          const void *live, tr_shadow_scratch *scratch);
