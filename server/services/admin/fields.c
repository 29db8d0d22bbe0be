#include "server/services/admin/fields.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <troupe/json.h>

json_t *tr_json_id(tr_id id) {
    return id ? json_string_nocheck(tr_id_format(id).text) : json_null();
}

json_t *tr_json_client_id(uint64_t client_id) {
    return json_sprintf("%" PRIu64, client_id);
}

json_t *tr_json_count(uint64_t count) {
    return json_integer((json_int_t)count);
}

json_t *tr_json_figure(double figure) {
    return isfinite(figure) ? json_real(round(figure * 1000) / 1000) : json_null();
}

json_t *tr_json_vec3(tr_vec3 vector) {
    return json_pack("{s:o, s:o, s:o}", "x", tr_json_figure(vector.x), "y", tr_json_figure(vector.y), "z",
                     tr_json_figure(vector.z));
}

tr_status tr_parse_count(const char *what, const char *text, uint64_t *count, tr_error *error) {
    errno = 0;
    uint64_t number = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || errno) {
        return tr_fail(error, TR_ERR_INVALID, "%s is \"%.40s\"; expected a whole number", what, text);
    }
    *count = number;
    return TR_OK;
}

static json_t *given(const json_t *object, const char *key) {
    json_t *field = json_object_get(object, key);
    return json_is_null(field) ? NULL : field;
}

tr_status tr_field_text(const json_t *object, const char *key, size_t size_max, const char **text, tr_error *error) {
    const json_t *field = given(object, key);
    if (!field) return TR_OK;
    if (!json_is_string(field) || strlen(json_string_value(field)) != json_string_length(field)) {
        return tr_fail(error, TR_ERR_TYPE, "\"%s\" must be text", key);
    }
    if (json_string_length(field) > size_max) {
        return tr_fail(error, TR_ERR_RANGE, "\"%s\" is longer than %zu bytes", key, size_max);
    }
    *text = json_string_value(field);
    return TR_OK;
}

tr_status tr_field_number(const json_t *object, const char *key, double min, double max, double *number,
                          tr_error *error) {
    const json_t *field = given(object, key);
    if (!field) return TR_OK;
    if (!json_is_number(field) || json_number_value(field) < min || json_number_value(field) > max) {
        return tr_fail(error, TR_ERR_RANGE, "\"%s\" must be a number from %.10g to %.10g", key, min, max);
    }
    *number = json_number_value(field);
    return TR_OK;
}

tr_status tr_field_count(const json_t *object, const char *key, uint64_t *count, tr_error *error) {
    const json_t *field = given(object, key);
    if (!field) return TR_OK;
    if (json_is_string(field)) return tr_parse_count(key, json_string_value(field), count, error);
    if (!json_is_integer(field) || json_integer_value(field) < 0) {
        return tr_fail(error, TR_ERR_TYPE, "\"%s\" must be a whole number", key);
    }
    *count = (uint64_t)json_integer_value(field);
    return TR_OK;
}

tr_status tr_field_object(const json_t *object, const char *key, json_t **inner, tr_error *error) {
    json_t *field = given(object, key);
    if (!field) return TR_OK;
    if (!json_is_object(field)) return tr_fail(error, TR_ERR_TYPE, "\"%s\" must be an object", key);
    *inner = field;
    return TR_OK;
}

tr_status tr_field_switch(const json_t *object, const char *key, bool *is_on, tr_error *error) {
    const json_t *field = json_object_get(object, key);
    if (json_is_boolean(field)) *is_on = json_is_true(field);
    if (!field || json_is_null(field) || json_is_boolean(field)) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "\"%s\" must be true or false", key);
}
