/* Typed members of a JSON object that another program wrote. A member that is absent gives the fallback. So does a
 * wrong one, which also latches `status`, so one check after a run of reads is enough. */
#pragma once

#include <jansson.h>
#include <troupe/status.h>

typedef struct tr_fields {
    const json_t *json;
    tr_error *error;
    tr_status status;
} tr_fields;

/* It has failed already unless `json` is an object. */
tr_fields tr_fields_of(const json_t *json, tr_error *error);
/* Fails unless the object has that member. */
void tr_fields_require(tr_fields *fields, const char *key);
/* Within a thousand million either side of 0. */
double tr_fields_number(tr_fields *fields, const char *key, double fallback);
/* From 0 to UINT32_MAX. */
uint32_t tr_fields_whole(tr_fields *fields, const char *key, uint32_t fallback);
/* Leaves `numbers` as they are if it is absent. */
void tr_fields_numbers(tr_fields *fields, const char *key, double *numbers, size_t count);
/* The fallback is "". */
const char *tr_fields_text(tr_fields *fields, const char *key);
/* The fallback is NULL. */
const json_t *tr_fields_array(tr_fields *fields, const char *key);
/* Whether it is a number from 0 to UINT32_MAX, however it is spelt. */
bool tr_json_to_whole(const json_t *json, uint32_t *whole);
