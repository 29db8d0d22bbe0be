/* What one field of one object last published, and when. What a connection lacks follows from that tick and the one
 * that it acknowledged, so nothing is kept per connection and field. */
#pragma once

#include "replication/authority/sequence.h"
#include "replication/layout.h"

typedef struct tr_text_cell {
    uint32_t size, capacity;
    uint8_t bytes[];
} tr_text_cell;

typedef struct tr_cell {
    uint64_t changed_tick; /* 0 if it has always held the class default; the pointers are then NULL */
    union {
        uint64_t code;
        tr_text_cell *text;
        tr_sequence *sequence;
    };
} tr_cell;

/* Memory that comparing needs. Zeroed is empty. */
typedef struct tr_cell_scratch {
    tr_sequence fresh;
    tr_bit_writer whole;
} tr_cell_scratch;

void tr_cell_scratch_free(tr_cell_scratch *scratch);

void tr_cell_init(tr_cell *cell, const tr_field *field);
void tr_cell_free(tr_cell *cell, const tr_field *field);

/* Settles most comparisons without encoding anything. False means that it does not know. */
static inline bool tr_cell_is_plainly_same(const tr_cell *cell, const tr_field *field, const void *value) {
    if (!field->plain_size) return false;
    uint64_t bits = tr_load_bits(value, field->plain_size);
    return bits == cell->code && (bits == 0 || field->is_own_code);
}

typedef enum tr_cell_verdict { TR_CELL_SAME, TR_CELL_DIFFERS, TR_CELL_TOO_LARGE } tr_cell_verdict;

tr_cell_verdict tr_cell_compare(const tr_cell *cell, const tr_field *field, const void *value, const tr_links *links,
                                tr_cell_scratch *scratch);
/* Directly after a comparison that differed. */
void tr_cell_publish(tr_cell *cell, const tr_field *field, const void *value, const tr_links *links,
                     tr_cell_scratch *scratch, uint64_t tick);

/* These two are for a cell that changed after the baseline. */
bool tr_cell_fits(const tr_cell *cell, const tr_field *field, uint64_t baseline_tick, size_t bytes);
void tr_cell_write(const tr_cell *cell, const tr_field *field, uint64_t baseline_tick, tr_bit_writer *out);

void tr_cell_decode(const tr_cell *cell, const tr_field *field, const tr_registry *registry, void *value);
