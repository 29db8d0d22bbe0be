/* Shadow state: what one field of one object last published, and when. What a connection lacks follows from that tick
 * and the one that it acknowledged, so nothing is kept for each connection and field. */
#pragma once

#include "replication/authority/container_shadow.h"
#include "replication/layout.h"

typedef struct tr_text_shadow {
    uint32_t size, capacity;
    uint8_t bytes[];
} tr_text_shadow;

typedef struct tr_shadow_field {
    uint64_t changed_tick; /* 0 if it has always held the class default; the pointers are then NULL */
    union {
        uint64_t code;
        tr_text_shadow *text;
        tr_container_shadow *sequence;
    };
} tr_shadow_field;

/* Memory that comparing needs. Zeroed is empty. */
typedef struct tr_shadow_scratch {
    tr_container_change change;
    tr_bit_writer whole;
} tr_shadow_scratch;

void tr_shadow_scratch_free(tr_shadow_scratch *scratch);

void tr_shadow_init(tr_shadow_field *shadow, const tr_field *field);
void tr_shadow_free(tr_shadow_field *shadow, const tr_field *field);

/* What a text field last published. */
tr_bytes tr_shadow_text(const tr_shadow_field *shadow, const tr_field *field);

/* Decides most comparisons without encoding anything. False means that it does not know. */
static inline bool tr_shadow_is_plainly_same(const tr_shadow_field *shadow, const tr_field *field, const void *value) {
    if (!field->plain_size) return false;
    uint64_t bits = tr_load_bits(value, field->plain_size);
    return bits == shadow->code && (bits == 0 || field->is_own_code);
}

typedef enum tr_shadow_comparison { TR_SHADOW_SAME, TR_SHADOW_DIFFERS, TR_SHADOW_TOO_LARGE } tr_shadow_comparison;

tr_shadow_comparison tr_shadow_compare(const tr_shadow_field *shadow, const tr_field *field, const void *value,
                                       const tr_links *links, tr_shadow_scratch *scratch);
/* Directly after a comparison that differed. */
void tr_shadow_publish(tr_shadow_field *shadow, const tr_field *field, const void *value, const tr_links *links,
                       tr_shadow_scratch *scratch, uint64_t tick);

/* These two are for a shadow that changed after the baseline. */
bool tr_shadow_fits(const tr_shadow_field *shadow, const tr_field *field, uint64_t baseline_tick, size_t bytes);
void tr_shadow_write(const tr_shadow_field *shadow, const tr_field *field, uint64_t baseline_tick, tr_bit_writer *out);

void tr_shadow_decode(const tr_shadow_field *shadow, const tr_field *field, const tr_registry *registry, void *value);
