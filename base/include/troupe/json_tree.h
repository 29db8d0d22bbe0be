/* JSON text to and from jansson's trees. Include <jansson.h> to use them. */
#pragma once

#include <troupe/string.h>

TR_BEGIN_DECLS

struct json_t;

/* Parses any JSON value, after a byte order mark if there is one. Refuses duplicate keys. NULL, with line and column
 * in the error, on failure. */
TR_API struct json_t *tr_json_parse(const char *text, size_t size, tr_error *error);
/* Appends a tree, on one line if `indent` is 0. Unlike json_dumps, it prints the shortest form of a number: 0.1. */
TR_API void tr_json_print(const struct json_t *json, unsigned indent, tr_string *out);

TR_END_DECLS
