/* Values as jansson trees, for programs that already hold one. Include <jansson.h> to use them.
 *
 * A struct is an object, and a member that it leaves out takes its default. Integers beyond 2^53 are strings, and so
 * are "NaN", "Infinity" and "-Infinity". Bytes that are not UTF-8 are written as U+FFFD. */
#pragma once

#include <troupe/call.h>
#include <troupe/json_tree.h>
#include <troupe/serialize.h>

TR_BEGIN_DECLS

/* Returns a new reference. */
TR_API struct json_t *tr_value_to_jansson(const tr_type *type, const void *value, const tr_links *links);
/* Replaces the value, or leaves it as it was. Ranges are for tr_property_check. */
TR_API tr_status tr_value_from_jansson(const tr_type *type, void *value, const struct json_t *json,
                                       const tr_links *links, tr_error *error);

/* Fills a frame from {"parameter": value}, which may be NULL, and checks ranges. An input without a default must be
 * given. */
TR_API tr_status tr_frame_from_jansson(tr_frame *frame, const struct json_t *args, const tr_links *links,
                                       tr_error *error);

TR_END_DECLS
