/* Reaching inside a value by a path, such as visits[2].who or knocks["ann"]. Brackets hold an index, or a map's key as
 * text. A path does not follow references. A pointer that it gives lasts until the next change to a container. */
#pragma once

#include <troupe/serialize.h>
#include <troupe/thunk.h>

TR_BEGIN_DECLS

/* The value that a path leads to. */
typedef struct tr_place {
    tr_value value;
    const tr_property *property; /* the last one on the way; NULL if there is none */
    const tr_property *ranged;   /* the last that has a range, or NULL */
    bool read_only;              /* some property on the way is */
} tr_place;

/* Finds the place that a path names in a value. It is as writable as what was passed in. */
TR_API tr_status tr_value_find_path(const tr_type *type, const void *value, const char *path, tr_place *place,
                                    tr_error *error);
/* The same for a path that starts with one of an object's properties. */
TR_API tr_status tr_object_find_path(const void *object, const char *path, tr_place *place, tr_error *error);

/* Copies out to a valid value of exactly the place's type. */
TR_API tr_status tr_object_get(const void *object, const char *path, tr_value out, tr_error *error);
/* Writes a value at the path, and touches the object. It adds a map's key if the path ends in a new one. It refuses a
 * read-only property, and a value that fails tr_property_check; then nothing changes. */
TR_API tr_status tr_object_set(const void *object, const char *path, tr_value value, tr_error *error);
/* As tr_object_set, with the value as text. */
TR_API tr_status tr_object_set_text(const void *object, const char *path, const char *text, const tr_links *links,
                                    tr_error *error);

TR_END_DECLS
