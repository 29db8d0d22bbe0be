#include <inttypes.h>
#include <math.h>

#include "base/error_path.h"
#include "base/number.h"
#include "reflect/value_internal.h"

typedef struct checker {
    tr_error *error;
    bool placed;
} checker;

static tr_status check_number(const tr_type *type, const void *value, const tr_property *bounds, tr_error *error) {
    double number = tr_value_get_real(type, value);
    if (!isfinite(number)) {
        return tr_fail(error, TR_ERR_RANGE, "%s is not a finite number", tr_number_format(number).text);
    }
    if (!bounds) return TR_OK;
    /* 0.1f is a little more than 0.1, and must pass a limit of 0.1. */
    bool single = type->kind == TR_KIND_FLOAT;
    double min = single ? (float)bounds->min : bounds->min, max = single ? (float)bounds->max : bounds->max;
    if (number >= min && number <= max) return TR_OK;
    return tr_fail(error, TR_ERR_RANGE, "%s is out of range; expected %s to %s",
                   tr_number_format(single ? tr_number_widen((float)number) : number).text,
                   tr_number_format(bounds->min).text, tr_number_format(bounds->max).text);
}

static tr_status check_enum(const tr_type *type, const void *value, tr_error *error) {
    int64_t number = tr_value_get_int(type, value);
    if (tr_enum_find_value(type->enumeration, number)) return TR_OK;
    return tr_fail(error, TR_ERR_RANGE, "%" PRId64 " is not an entry of %s", number, type->name);
}

static tr_status check_property(checker *check, const tr_property *property, const void *value,
                                const tr_property *bounds);

/* `bounds` is the nearest enclosing property that has a range, or NULL. */
static tr_status check_value(checker *check, const tr_type *type, const void *value, const tr_property *bounds) {
    if (type->enumeration) return check_enum(type, value, check->error);
    if (tr_type_is_integer(type) || tr_type_is_real(type)) return check_number(type, value, bounds, check->error);
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        TR_TRY(check_property(check, member, tr_member_at(value, member), bounds));
    }
    tr_sequence_view items = type->element ? tr_sequence_of(type, value) : (tr_sequence_view){0};
    for (uint32_t i = 0; i < items.count; i++) {
        tr_status status = type->key ? check_value(check, type->key, tr_sequence_key(&items, i), NULL) : TR_OK;
        if (status == TR_OK) status = check_value(check, type->element, tr_sequence_element(&items, i), bounds);
        if (status != TR_OK) return tr_fail_in_item(check->error, status, &check->placed, i);
    }
    return TR_OK;
}

static tr_status check_property(checker *check, const tr_property *property, const void *value,
                                const tr_property *bounds) {
    tr_status status = check_value(check, property->type, value, property->has_range ? property : bounds);
    return status == TR_OK ? TR_OK : tr_fail_in_member(check->error, status, &check->placed, property->name);
}

tr_status tr_property_check(const tr_property *property, const void *value, tr_error *error) {
    return check_property(&(checker){.error = error}, property, value, NULL);
}
