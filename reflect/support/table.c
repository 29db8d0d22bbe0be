#include "reflect/support/table.h"

#include "reflect/support/memory.h"

static tr_table_cell *probe(const tr_table *table, uint64_t key) {
    uint32_t at = tr_table_home(table, key);
    while (table->cells[at].value != TR_NONE && table->cells[at].key != key) at = (at + 1) & (table->capacity - 1);
    return &table->cells[at];
}

void tr_table_reserve(tr_table *table, uint32_t count) {
    uint32_t capacity = TR_MAX(table->capacity, 16);
    while (count > capacity / 8 * 5) capacity *= 2;
    if (capacity == table->capacity) return;

    tr_table old = *table;
    table->cells = tr_realloc(NULL, capacity, sizeof *table->cells);
    table->capacity = capacity;
    memset(table->cells, 0xff, capacity * sizeof *table->cells);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.cells[i].value != TR_NONE) *probe(table, old.cells[i].key) = old.cells[i];
    }
    free(old.cells);
}

void tr_table_put(tr_table *table, uint64_t key, uint32_t value) {
    tr_table_reserve(table, table->count + 1);
    tr_table_cell *cell = probe(table, key);
    if (cell->value == TR_NONE) table->count++;
    *cell = (tr_table_cell){key, value};
}

/* Later cells shift back into the hole, so churn leaves no tombstones and never forces a rebuild. */
bool tr_table_remove(tr_table *table, uint64_t key) {
    if (table->count == 0) return false;
    uint32_t mask = table->capacity - 1;
    uint32_t hole = (uint32_t)(probe(table, key) - table->cells);
    if (table->cells[hole].value == TR_NONE) return false;

    for (uint32_t at = (hole + 1) & mask; table->cells[at].value != TR_NONE; at = (at + 1) & mask) {
        uint32_t from_home = (at - tr_table_home(table, table->cells[at].key)) & mask;
        if (from_home < ((at - hole) & mask)) continue;
        table->cells[hole] = table->cells[at];
        hole = at;
    }
    table->cells[hole].value = TR_NONE;
    table->count--;
    return true;
}

void tr_table_clear(tr_table *table) {
    if (table->count) memset(table->cells, 0xff, table->capacity * sizeof *table->cells);
    table->count = 0;
}

void tr_table_free(tr_table *table) {
    free(table->cells);
    *table = (tr_table){0};
}
