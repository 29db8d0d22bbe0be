/* Values as jansson trees, for programs that already hold one. Include <jansson.h> to use them.
 *
 * A struct is an object, and a member that it leaves out takes its default. Integers beyond 2^53 are strings, and so
 * are "NaN", "Infinity" and "-Infinity". Bytes that are not UTF-8 are written as U+FFFD. */
#pragma once

#include <troupe/call.h>
#include <troupe/serialize.h>

TR_BEGIN_DECLS

struct json_t;

/* Returns a new reference. */
TR_API struct json_t *tr_value_to_jansson(const tr_type *type, const void *value, const tr_links *links);
/* Replaces the value, or leaves it as it was. Ranges are for tr_property_check. */
TR_API tr_status tr_value_from_jansson(const tr_type *type, void *value, const struct json_t *json,
                                       const tr_links *links, tr_error *error);

/* Fills a frame from {"parameter": value}, which may be NULL, and checks ranges. An input without a default must be
 * given. */
TR_API tr_status tr_frame_from_jansson(tr_frame *frame, const struct json_t *args, const tr_links *links,
                                       tr_error *error);

/* Parses any JSON value, after a byte order mark if there is one. Refuses duplicate keys. NULL, with line and column
 * in the error, on failure. */
TR_API struct json_t *tr_json_parse(const char *text, size_t size, tr_error *error);
/* Appends a tree, on one line if `indent` is 0. Unlike json_dumps, it prints the shortest form of a number: 0.1. */
TR_API void tr_json_print(const struct json_t *json, unsigned indent, tr_string *out);

TR_END_DECLS
