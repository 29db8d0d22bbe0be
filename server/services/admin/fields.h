/* Plain values into answers, and out of requests. */
#pragma once

#include <jansson.h>
#include <troupe/math.h>
#include <troupe/serialize.h>

#include "base/json_text.h"

/* 0 becomes null. */
json_t *tr_json_id(tr_id id);
/* In decimal and in quotes, since JavaScript's numbers stop at 2^53. */
json_t *tr_json_client_id(uint64_t client_id);
json_t *tr_json_count(uint64_t count);
/* Rounded to three decimal places; null unless finite. */
json_t *tr_json_figure(double figure);
json_t *tr_json_vec3(tr_vec3 vector);

/* Decimal digits and nothing else. `what` names the value in the error. */
tr_status tr_parse_count(const char *what, const char *text, uint64_t *count, tr_error *error);

/* Each leaves its output as it was if the field is absent or null. Text is borrowed from the object. */
tr_status tr_field_text(const json_t *object, const char *key, size_t size_max, const char **text, tr_error *error);
tr_status tr_field_number(const json_t *object, const char *key, double min, double max, double *number,
                          tr_error *error);
/* A whole number, in quotes or not. */
tr_status tr_field_count(const json_t *object, const char *key, uint64_t *count, tr_error *error);
tr_status tr_field_switch(const json_t *object, const char *key, bool *is_on, tr_error *error);
tr_status tr_field_object(const json_t *object, const char *key, json_t **inner, tr_error *error);
