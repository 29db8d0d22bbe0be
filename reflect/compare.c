/* Order, equality and hashing, which must agree. */
#include <math.h>

#include "reflect/value_internal.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_reals(double a, double b) {
    return isnan(a) || isnan(b) ? ORDER(isnan(a) != 0, isnan(b) != 0) : ORDER(a, b);
}

static int compare_strings(tr_string a, tr_string b) {
    int order = memcmp(a.data, b.data, TR_MIN(a.length, b.length));
    return order ? ORDER(order, 0) : ORDER(a.length, b.length);
}

static int compare_classes(const tr_class *a, const tr_class *b) {
    int order = strcmp(a ? a->name : "", b ? b->name : "");
    return ORDER(order, 0);
}

static int compare_members(const tr_struct *structure, const void *a, const void *b) {
    int order = 0;
    for (uint32_t i = 0; i < structure->property_count && order == 0; i++) {
        const tr_property *member = structure->properties[i];
        order = tr_value_compare(member->type, tr_member_at(a, member), tr_member_at(b, member));
    }
    return order;
}

static int compare_items(const tr_type *type, tr_sequence_view a, tr_sequence_view b) {
    for (uint32_t i = 0; i < TR_MIN(a.count, b.count); i++) {
        int order = type->key ? tr_value_compare(type->key, tr_sequence_key(&a, i), tr_sequence_key(&b, i)) : 0;
        if (!order) order = tr_value_compare(type->element, tr_sequence_element(&a, i), tr_sequence_element(&b, i));
        if (order) return order;
    }
    return ORDER(a.count, b.count);
}

int tr_value_compare(const tr_type *type, const void *a, const void *b) {
    if (type->structure) return compare_members(type->structure, a, b);
    if (type->element) return compare_items(type, tr_sequence_of(type, a), tr_sequence_of(type, b));
    if (tr_type_is_textual(type)) return compare_strings(tr_value_get_string(type, a), tr_value_get_string(type, b));
    if (tr_type_is_real(type)) return compare_reals(tr_value_get_real(type, a), tr_value_get_real(type, b));
    if (type->kind == TR_KIND_CLASS_REF) return compare_classes(*(const tr_class_ref *)a, *(const tr_class_ref *)b);

    int64_t left = tr_value_get_int(type, a), right = tr_value_get_int(type, b);
    return type->flags & TR_TYPE_SIGNED ? ORDER(left, right) : ORDER((uint64_t)left, (uint64_t)right);
}

bool tr_value_equal(const tr_type *type, const void *a, const void *b) {
    if (type->kind == TR_KIND_NAME) return ((const tr_name *)a)->id == ((const tr_name *)b)->id;
    if (type->element && tr_sequence_of(type, a).count != tr_sequence_of(type, b).count) return false;
    return tr_value_compare(type, a, b) == 0;
}

static uint64_t bits_of_real(double number) {
    uint64_t bits = isnan(number);
    if (!bits && number != 0) memcpy(&bits, &number, sizeof bits);
    return bits;
}

static uint64_t hash_scalar(uint64_t hash, const tr_type *type, const void *value) {
    if (tr_type_is_real(type)) return tr_hash_mix(hash, bits_of_real(tr_value_get_real(type, value)));
    if (type->kind == TR_KIND_CLASS_REF) {
        const tr_class *cls = *(const tr_class_ref *)value;
        return cls ? tr_hash_bytes(hash, cls->name, strlen(cls->name)) : tr_hash_mix(hash, 0);
    }
    if (type->flags & TR_TYPE_PLAIN) return tr_hash_mix(hash, (uint64_t)tr_value_get_int(type, value));
    const tr_string *string = value;
    return tr_hash_bytes(hash, string->data, string->length);
}

static uint64_t hash_value(uint64_t hash, const tr_type *type, const void *value) {
    if (type->structure) {
        for (uint32_t i = 0; i < type->structure->property_count; i++) {
            const tr_property *member = type->structure->properties[i];
            hash = hash_value(hash, member->type, tr_member_at(value, member));
        }
        return hash;
    }
    if (!type->element) return hash_scalar(hash, type, value);
    tr_sequence_view items = tr_sequence_of(type, value);
    for (uint32_t i = 0; i < items.count; i++) {
        if (type->key) hash = hash_value(hash, type->key, tr_sequence_key(&items, i));
        hash = hash_value(hash, type->element, tr_sequence_element(&items, i));
    }
    return tr_hash_mix(hash, items.count);
}

uint64_t tr_value_hash_keyed(const tr_type *type, const void *value, uint64_t key) {
    return tr_hash_mix(hash_value(key, type, value), 0);
}

uint64_t tr_value_hash(const tr_type *type, const void *value) {
    return tr_value_hash_keyed(type, value, 1);
}
