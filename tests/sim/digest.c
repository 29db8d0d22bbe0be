#include "tests/sim/digest.h"

#include "base/memory.h"
#include "base/random.h"

typedef struct walk {
    digest sum;
    const tr_replica_set *resolver;
    bool keeps_ids;
} walk;

static void add_bytes(walk *state, const void *bytes, size_t size) {
    state->sum.weight += size + 4;
    state->sum.hash += size + 1;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, TR_MIN(size - at, sizeof word));
        state->sum.hash = tr_random_next(&(tr_random){state->sum.hash ^ word});
    }
}

static void add_text(walk *state, const char *text) {
    add_bytes(state, text, strlen(text));
}

static void add_value(walk *state, const tr_type *type, const void *value);

static void add_item(walk *state, const tr_type *type, const void *container, uint32_t index) {
    state->sum.weight += 8;
    if (type->kind == TR_KIND_MAP) {
        add_value(state, type->key, tr_map_key_at(type, container, index));
        add_value(state, type->element, tr_map_value_at(type, container, index));
    } else if (type->kind == TR_KIND_FIXED_ARRAY) {
        add_value(state, type->element, (const char *)container + index * type->element->size);
    } else {
        const void *item =
            type->kind == TR_KIND_SET ? tr_set_at(type, container, index) : tr_array_at(type, container, index);
        add_value(state, type->element, item);
    }
}

static void add_value(walk *state, const tr_type *type, const void *value) {
    if (type->kind == TR_KIND_STRING || type->kind == TR_KIND_TEXT) {
        add_text(state, tr_string_text(value));
    } else if (type->kind == TR_KIND_CLASS_REF) {
        add_text(state, *(const tr_class_ref *)value ? (*(const tr_class_ref *)value)->name : "");
    } else if (type->kind == TR_KIND_REF) {
        tr_id id = ((const tr_ref *)value)->bits;
        if (state->resolver && !tr_replica_set_find(state->resolver, id)) id = 0;
        if (!state->resolver && !state->keeps_ids) id = id != 0;
        add_bytes(state, &id, sizeof id);
        state->sum.weight += 4;
    } else if (type->kind == TR_KIND_STRUCT) {
        for (uint32_t i = 0; i < type->structure->property_count; i++) {
            const tr_property *member = type->structure->properties[i];
            if (member->flags & TR_PROPERTY_NOT_REPLICATED) continue;
            add_value(state, member->type, (const char *)value + member->offset);
        }
    } else if (type->element) {
        uint32_t count = type->kind == TR_KIND_FIXED_ARRAY ? type->length : ((const tr_array *)value)->count;
        add_bytes(state, &count, sizeof count);
        for (uint32_t i = 0; i < count; i++) add_item(state, type, value, i);
    } else {
        add_bytes(state, value, type->size);
    }
}

digest digest_of(const tr_type *type, const void *value, const tr_replica_set *resolver) {
    walk state = {.resolver = resolver};
    add_value(&state, type, value);
    return state.sum;
}

uint64_t digest_item(const tr_type *type, const void *container, uint32_t index) {
    walk state = {.keeps_ids = true};
    add_item(&state, type, container, index);
    return state.sum.hash;
}
