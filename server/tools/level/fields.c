#include "server/tools/level/fields.h"

#include <math.h>
#include <string.h>

#define NUMBER_MAX 1e9

tr_fields tr_fields_of(const json_t *json, tr_error *error) {
    return (tr_fields){json, error, json_is_object(json) ? TR_OK : tr_fail(error, TR_ERR_TYPE, "expected an object")};
}

static const json_t *member_of(const tr_fields *fields, const char *key) {
    const json_t *member = json_object_get(fields->json, key);
    return json_is_null(member) ? NULL : member;
}

static void refuse(tr_fields *fields, const char *key, const char *expected) {
    if (fields->status == TR_OK) fields->status = tr_fail(fields->error, TR_ERR_TYPE, "%s: expected %s", key, expected);
}

static bool is_number(const json_t *json) {
    return json_is_number(json) && fabs(json_number_value(json)) <= NUMBER_MAX;
}

void tr_fields_require(tr_fields *fields, const char *key) {
    if (fields->status == TR_OK && !member_of(fields, key))
        fields->status = tr_fail(fields->error, TR_ERR_NOT_FOUND, "\"%s\" is missing", key);
}

double tr_fields_number(tr_fields *fields, const char *key, double fallback) {
    const json_t *member = json_object_get(fields->json, key); /* JavaScript writes NaN as null */
    if (is_number(member)) return json_number_value(member);
    if (member) refuse(fields, key, "a number from -1e9 to 1e9");
    return fallback;
}

bool tr_json_to_whole(const json_t *json, uint32_t *whole) {
    double number = json_number_value(json);
    if (!json_is_number(json) || number < 0 || number > UINT32_MAX || number != floor(number)) return false;
    *whole = (uint32_t)number;
    return true;
}

uint32_t tr_fields_whole(tr_fields *fields, const char *key, uint32_t fallback) {
    const json_t *member = member_of(fields, key);
    uint32_t whole = fallback;
    if (member && !tr_json_to_whole(member, &whole)) refuse(fields, key, "a whole number from 0 to 4294967295");
    return whole;
}

void tr_fields_numbers(tr_fields *fields, const char *key, double *numbers, size_t count) {
    const json_t *member = member_of(fields, key);
    if (!member) return;
    bool fits = json_array_size(member) == count;
    for (size_t i = 0; fits && i < count; i++) fits = is_number(json_array_get(member, i));
    for (size_t i = 0; fits && i < count; i++) numbers[i] = json_number_value(json_array_get(member, i));
    if (!fits && fields->status == TR_OK)
        fields->status = tr_fail(fields->error, TR_ERR_TYPE, "%s: expected %zu numbers from -1e9 to 1e9", key, count);
}

const char *tr_fields_text(tr_fields *fields, const char *key) {
    const json_t *member = member_of(fields, key);
    const char *text = json_string_value(member);
    if (text && strlen(text) == json_string_length(member)) return text;
    if (member) refuse(fields, key, "text");
    return "";
}

const json_t *tr_fields_array(tr_fields *fields, const char *key) {
    const json_t *member = member_of(fields, key);
    if (json_is_array(member)) return member;
    if (member) refuse(fields, key, "an array");
    return NULL;
}
