/* A sequence in its wire form, as both ends keep it. Each item has a key, and the keys rise, so that a key is both an
 * identity and a place in the order. A delta names keys and states results, so it can be applied to any version
 * between its baseline and itself, any number of times. */
#pragma once

#include "proto/codec.h"
#include "replication/protocol.h"

/* A longer sequence is not tracked by item, and is sent whole when it changes. */
#define TR_KEYED_ITEMS_MAX (UINT32_C(1) << 17)

/* The room that new keys leave for later insertions, and where they start. */
#define TR_KEY_STEP (UINT64_C(1) << 20)
#define TR_FIRST_KEY (UINT64_C(1) << 52)

typedef struct tr_wire_item {
    uint64_t key;
    uint64_t changed_tick;
    uint32_t offset, size; /* in the list's bytes */
} tr_wire_item;

/* Zeroed is empty. */
typedef struct tr_wire_container {
    TR_VECTOR(tr_wire_item) items;
    tr_bit_writer bytes; /* the items, in order, each padded to a byte */
} tr_wire_container;

void tr_wire_container_clear(tr_wire_container *list);
void tr_wire_container_free(tr_wire_container *list);
void tr_wire_container_copy(tr_wire_container *to, const tr_wire_container *from);
/* Adds `count` items of another list, with their keys and ticks. */
void tr_wire_container_append(tr_wire_container *to, const tr_wire_container *from, uint32_t first, uint32_t count);
void tr_wire_container_truncate(tr_wire_container *list, uint32_t count);
/* Makes an item of the bytes written since the last one. */
void tr_wire_container_end_item(tr_wire_container *list, uint64_t key, uint64_t changed_tick);
bool tr_wire_container_items_equal(const tr_wire_container *a, uint32_t a_index, const tr_wire_container *b,
                                   uint32_t b_index);
/* False if an item is malformed. */
bool tr_wire_container_decode(const tr_wire_container *list, const tr_codec *codec, const tr_registry *registry,
                              void *sequence);

/* Keys are written in rising order, each relative to the one before; start `previous` at 0. */
void tr_key_write(uint64_t key, uint64_t *previous, tr_bit_writer *out);
uint64_t tr_key_read(uint64_t *previous, tr_bit_reader *in);
