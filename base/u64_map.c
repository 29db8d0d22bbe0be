#include "base/u64_map.h"

#include "base/memory.h"

static tr_u64_map_cell *probe(const tr_u64_map *table, uint64_t key) {
    uint32_t at = tr_u64_map_home(table, key);
    while (table->cells[at].value != TR_NONE && table->cells[at].key != key) at = (at + 1) & (table->capacity - 1);
    return &table->cells[at];
}

void tr_u64_map_reserve(tr_u64_map *table, uint32_t count) {
    uint32_t capacity = TR_MAX(table->capacity, 16);
    while (count > capacity / 8 * 5) capacity *= 2;
    if (capacity == table->capacity) return;

    tr_u64_map old = *table;
    table->cells = tr_realloc(NULL, capacity, sizeof *table->cells);
    table->capacity = capacity;
    memset(table->cells, 0xff, capacity * sizeof *table->cells);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.cells[i].value != TR_NONE) *probe(table, old.cells[i].key) = old.cells[i];
    }
    free(old.cells);
}

void tr_u64_map_put(tr_u64_map *table, uint64_t key, uint32_t value) {
    tr_u64_map_reserve(table, table->count + 1);
    tr_u64_map_cell *cell = probe(table, key);
    if (cell->value == TR_NONE) table->count++;
    *cell = (tr_u64_map_cell){key, value};
}

/* Later cells shift back into the hole, so churn leaves no tombstones and never forces a rebuild. */
bool tr_u64_map_remove(tr_u64_map *table, uint64_t key) {
    if (table->count == 0) return false;
    uint32_t mask = table->capacity - 1;
    uint32_t hole = (uint32_t)(probe(table, key) - table->cells);
    if (table->cells[hole].value == TR_NONE) return false;

    for (uint32_t at = (hole + 1) & mask; table->cells[at].value != TR_NONE; at = (at + 1) & mask) {
        uint32_t from_home = (at - tr_u64_map_home(table, table->cells[at].key)) & mask;
        if (from_home < ((at - hole) & mask)) continue;
        table->cells[hole] = table->cells[at];
        hole = at;
    }
    table->cells[hole].value = TR_NONE;
    table->count--;
    return true;
}

void tr_u64_map_clear(tr_u64_map *table) {
    if (table->count) memset(table->cells, 0xff, table->capacity * sizeof *table->cells);
    table->count = 0;
}

void tr_u64_map_free(tr_u64_map *table) {
    free(table->cells);
    *table = (tr_u64_map){0};
}
