/* A hash table from 64-bit keys to 32-bit values. Zeroed is empty. Its hash is not keyed, so keys that a stranger
 * chooses freely must go through a keyed hash first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TR_NONE UINT32_MAX

typedef struct __attribute__((packed, aligned(4))) tr_table_cell {
    uint64_t key;
    uint32_t value; /* TR_NONE in an empty cell */
} tr_table_cell;

typedef struct tr_table {
    tr_table_cell *cells;
    uint32_t count, capacity;
} tr_table;

static inline uint32_t tr_table_home(const tr_table *table, uint64_t key) {
    return (uint32_t)(((key ^ key >> 29) * 0x9e3779b97f4a7c15u) >> 32) & (table->capacity - 1);
}

/* TR_NONE if the key is absent. */
static inline uint32_t tr_table_get(const tr_table *table, uint64_t key) {
    if (table->count == 0) return TR_NONE;
    uint32_t at = tr_table_home(table, key);
    while (table->cells[at].value != TR_NONE && table->cells[at].key != key) at = (at + 1) & (table->capacity - 1);
    return table->cells[at].value;
}

/* Adds or replaces. `value` must not be TR_NONE. */
void tr_table_put(tr_table *table, uint64_t key, uint32_t value);
bool tr_table_remove(tr_table *table, uint64_t key);
void tr_table_reserve(tr_table *table, uint32_t count);
void tr_table_clear(tr_table *table);
void tr_table_free(tr_table *table);
