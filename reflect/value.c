#include "reflect/value_internal.h"

int64_t tr_value_get_int(const tr_type *type, const void *value) {
    bool is_signed = type->flags & TR_TYPE_SIGNED;
    switch (type->size) {
    case 1: return is_signed ? (int64_t)(*(const int8_t *)value) : (int64_t)(*(const uint8_t *)value);
    case 2: return is_signed ? (int64_t)(*(const int16_t *)value) : (int64_t)(*(const uint16_t *)value);
    case 4: return is_signed ? (int64_t)(*(const int32_t *)value) : (int64_t)(*(const uint32_t *)value);
    default: return *(const int64_t *)value;
    }
}

void tr_value_set_int(const tr_type *type, void *value, int64_t number) {
    switch (type->size) {
    case 1: *(uint8_t *)value = type->kind == TR_KIND_BOOL ? number != 0 : (uint8_t)number; break;
    case 2: *(uint16_t *)value = (uint16_t)number; break;
    case 4: *(uint32_t *)value = (uint32_t)number; break;
    default: *(int64_t *)value = number;
    }
}

bool tr_type_holds_int(const tr_type *type, uint64_t bits, bool negative) {
    bool is_signed = type->flags & TR_TYPE_SIGNED;
    uint64_t max = UINT64_MAX >> (64 - type->size * 8 + is_signed);
    return negative ? is_signed && ~bits <= max : bits <= max;
}

/* A struct may hold itself through a container, so the depth is bounded. */
static bool holds_reals(const tr_type *type, int levels) {
    if (tr_type_is_real(type) || levels == 0) return tr_type_is_real(type);
    bool found =
        (type->key && holds_reals(type->key, levels - 1)) || (type->element && holds_reals(type->element, levels - 1));
    for (uint32_t i = 0; type->structure && i < type->structure->property_count && !found; i++) {
        found = holds_reals(type->structure->properties[i]->type, levels - 1);
    }
    return found;
}

bool tr_type_holds_reals(const tr_type *type) {
    return holds_reals(type, 4);
}

double tr_value_get_real(const tr_type *type, const void *value) {
    if (type->kind == TR_KIND_FLOAT) return *(const float *)value;
    if (type->kind == TR_KIND_DOUBLE) return *(const double *)value;
    if (type->kind == TR_KIND_UINT64) return (double)*(const uint64_t *)value;
    return (double)tr_value_get_int(type, value);
}

void tr_value_set_real(const tr_type *type, void *value, double number) {
    if (type->kind == TR_KIND_FLOAT) {
        *(float *)value = (float)number;
    } else {
        *(double *)value = number;
    }
}

tr_string tr_value_get_string(const tr_type *type, const void *value) {
    if (type->kind == TR_KIND_NAME) return tr_string_borrow(tr_name_text(*(const tr_name *)value));
    const tr_string *string = value;
    return (tr_string){(char *)tr_string_text(string), string->length, 0};
}

tr_sequence_view tr_sequence_of(const tr_type *type, const void *value) {
    if (type->kind == TR_KIND_FIXED_ARRAY)
        return (tr_sequence_view){.items = (char *)value, .count = type->length, .stride = type->element->size};
    const tr_array *array = value; /* maps, sets and multicasts begin with one */
    tr_sequence_view view = {.items = array->items, .count = array->count, .stride = type->element->size};
    if (type->kind == TR_KIND_MAP || type->kind == TR_KIND_SET) {
        view.holes = tr_map_holes(value);
        view.capacity = array->capacity & ~TR_MAP_BORROWED;
    }
    if (type->key) {
        view.element_offset = (uint32_t)tr_align_up(type->key->size, type->element->align);
        view.stride = (uint32_t)tr_align_up(view.element_offset + type->element->size, type->key->align);
    }
    return view;
}

void tr_value_init(const tr_type *type, void *value) {
    memset(value, 0, type->size);
    if (type->structure && type->structure->defaults) tr_value_copy(type, value, type->structure->defaults);
    if (type->kind != TR_KIND_FIXED_ARRAY) return;
    tr_sequence_view items = tr_sequence_of(type, value);
    for (uint32_t i = 0; i < items.count; i++) tr_value_init(type->element, tr_sequence_element(&items, i));
}

static void free_parts(const tr_type *type, void *value) {
    if (type->flags & TR_TYPE_PLAIN) return;
    switch (type->kind) {
    case TR_KIND_STRING:
    case TR_KIND_TEXT: tr_string_free(value); break;
    case TR_KIND_ARRAY:
    case TR_KIND_MULTICAST: tr_array_free(type, value); break;
    case TR_KIND_MAP:
    case TR_KIND_SET: tr_map_free(type, value); break;
    case TR_KIND_FIXED_ARRAY:
        for (size_t i = 0; i < type->length; i++) free_parts(type->element, (char *)value + i * type->element->size);
        break;
    default:
        for (uint32_t i = 0; i < type->structure->property_count; i++) {
            const tr_property *member = type->structure->properties[i];
            free_parts(member->type, tr_member_at(value, member));
        }
    }
}

void tr_value_destroy(const tr_type *type, void *value) {
    free_parts(type, value);
    memset(value, 0, type->size);
}

/* What lies between the members is not reflected, and is copied as it is. */
static void copy_struct(const tr_type *type, char *to, const char *from) {
    uint32_t done = 0;
    for (uint32_t i = 0; i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        if (member->type->flags & TR_TYPE_PLAIN) continue;
        memcpy(to + done, from + done, member->offset - done);
        tr_value_copy(member->type, to + member->offset, from + member->offset);
        done = member->offset + member->type->size;
    }
    memcpy(to + done, from + done, type->size - done);
}

static void copy_elements(const tr_type *type, void *to, const void *from) {
    tr_sequence_view source = tr_sequence_of(type, from);
    if (type->kind != TR_KIND_FIXED_ARRAY) tr_array_resize_zeroed(type, to, source.count);
    tr_sequence_view target = tr_sequence_of(type, to);
    if (type->element->flags & TR_TYPE_PLAIN) {
        if (source.count) memcpy(target.items, source.items, (size_t)source.count * source.stride);
        return;
    }
    for (uint32_t i = 0; i < source.count; i++) {
        tr_value_copy(type->element, tr_sequence_element(&target, i), tr_sequence_element(&source, i));
    }
}

static void copy_entries(const tr_type *type, tr_map *to, const tr_map *from) {
    tr_sequence_view source = tr_sequence_of(type, from);
    tr_map_clear(type, to);
    for (uint32_t i = 0; i < source.count; i++) {
        void *value = tr_map_put_zeroed(type, to, tr_sequence_key(&source, i));
        if (type->key) tr_value_copy(type->element, value, tr_sequence_element(&source, i));
    }
}

void tr_value_copy(const tr_type *type, void *to, const void *from) {
    if (to == from) return;
    if (type->flags & TR_TYPE_PLAIN) {
        memcpy(to, from, type->size);
    } else if (type->structure) {
        copy_struct(type, to, from);
    } else if (type->kind == TR_KIND_MAP || type->kind == TR_KIND_SET) {
        copy_entries(type, to, from);
    } else if (type->element) {
        copy_elements(type, to, from);
    } else {
        const tr_string *string = from;
        tr_string_set_bytes(to, string->data, string->length);
    }
}

void tr_value_visit(const tr_type *type, const void *value, const tr_visitor *visitor) {
    if (visitor->kind == TR_KIND_REF && !(type->flags & TR_TYPE_HAS_REFS)) return;
    if (type->kind == visitor->kind) visitor->visit(visitor->user, value);
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        tr_value_visit(member->type, tr_member_at(value, member), visitor);
    }
    if (!type->element) return;
    tr_sequence_view items = tr_sequence_of(type, value);
    for (uint32_t i = 0; i < items.count; i++) {
        if (type->key) tr_value_visit(type->key, tr_sequence_key(&items, i), visitor);
        tr_value_visit(type->element, tr_sequence_element(&items, i), visitor);
    }
}

void *tr_scratch_begin(tr_scratch *scratch, const tr_type *type) {
    scratch->type = type;
    bool small = type->size <= sizeof scratch->small;
    scratch->value = small ? memset(scratch->small, 0, type->size) : tr_alloc_aligned(type->size, type->align);
    return scratch->value;
}

void tr_swap_bytes(void *a, void *b, size_t size) {
    char *left = a, *right = b;
    for (size_t i = 0; i < size; i++) {
        char byte = left[i];
        left[i] = right[i];
        right[i] = byte;
    }
}

void tr_scratch_swap(tr_scratch *scratch, void *value) {
    tr_swap_bytes(scratch->value, value, scratch->type->size);
}

void tr_scratch_end(tr_scratch *scratch) {
    free_parts(scratch->type, scratch->value);
    if (scratch->value != scratch->small) free(scratch->value);
}
