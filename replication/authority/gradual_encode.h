/* Encoding millions of items would hold up a tick. So a very long container of plain items is copied, the copy is
 * encoded over several ticks, and the result is published whole. If the container has changed meanwhile, that begins
 * again. Clients lose nothing by it: such a value goes in fragments anyway, apart from its object's other fields. */
#pragma once

#include "replication/authority/authority.h"
#include "replication/authority/shadow_field.h"

typedef struct tr_gradual_encode {
    tr_net_index net;
    uint32_t field;
    tr_id id;
    uint32_t count, done; /* items. With none it only waits for memory, and has its object published again */
    tr_bit_writer raw, encoded;
} tr_gradual_encode;

/* Oldest first. Zeroed is empty. */
typedef struct tr_gradual_encodes {
    TR_VECTOR(tr_gradual_encode) jobs;
} tr_gradual_encodes;

void tr_gradual_encodes_free(tr_gradual_encodes *encodes);

/* Whether a value of a sequence field is of that kind. */
bool tr_gradual_encode_suits(const tr_field *field, const void *value);
/* For a field that has none under way. It does nothing if the value is as it was published. */
void tr_gradual_encode_begin(tr_authority *authority, tr_net_index net, uint32_t field, const void *value);
/* Whether the shadow has room for a text. If that takes memory which is not ready, it waits, and gives false. */
bool tr_gradual_encode_make_room(tr_authority *authority, tr_net_index net, uint32_t field, const void *value);
/* NULL if there is none. A `field` of TR_NONE finds any of the object's. */
tr_gradual_encode *tr_gradual_encode_find(const tr_authority *authority, tr_net_index net, uint32_t field);
/* Whether the value is still what it copied. */
bool tr_gradual_encode_is_of(tr_authority *authority, const tr_gradual_encode *job, const void *value);
/* Does one tick's share, and makes due the objects whose encodings are done. */
void tr_gradual_encodes_advance(tr_authority *authority);
/* For one that is done. False if it is the same on the wire as what was published. */
bool tr_gradual_encode_publish(tr_gradual_encode *job, tr_shadow_field *shadow, uint64_t tick);
void tr_gradual_encode_end(tr_authority *authority, tr_gradual_encode *job);
