/* MessagePack as calls and schemas need it. */
#pragma once

#include <troupe/serialize.h>

#include "base/export.h"
#include "base/pack.h"

typedef struct tr_msgpack_options {
    const tr_links *links;
    uint32_t omitted_flags; /* a struct's members with any of these are left out, and read as their defaults */
    /* For reading what a client sent; else NULL. Its new names are charged to it, and its containers are limited. */
    const uint64_t *client_id;
    bool nil_is_default; /* for reading a struct's members; see tr_msgpack_take_default */
} tr_msgpack_options;

/* Takes a nil that stands for the default of this member or parameter. For a class, nil is a value. */
static inline bool tr_msgpack_take_default(tr_unpacker *in, const tr_property *property) {
    return property->type->kind != TR_KIND_CLASS_REF && tr_unpack_nil(in);
}

TR_INTERNAL void tr_msgpack_write(const tr_type *type, const void *value, const tr_msgpack_options *options,
                                  tr_string *out);
TR_INTERNAL tr_status tr_msgpack_read(const tr_type *type, void *value, tr_bytes bytes,
                                      const tr_msgpack_options *options, tr_error *error);
