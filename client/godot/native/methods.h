/* The methods of TroupeNative, which is <troupe/flat.h> as a Godot class. */
#pragma once

#include <troupe/flat.h>

#include "client/godot/native/variant.h"

enum { TR_GODOT_ARGUMENTS_MAX = 9 };

typedef struct tr_godot_client {
    tr_flat *flat; /* never NULL */
} tr_godot_client;

typedef union tr_godot_argument {
    bool flag;
    uint32_t index;
    int64_t whole;
    double real;
    const char *text;
    tr_bytes bytes;
} tr_godot_argument;

typedef struct tr_godot_method {
    const char *name;
    const char *signature; /* a letter for each argument: the first of its member's name above */
    void (*run)(tr_godot_client *self, const tr_godot_argument *args, gd_variant *result);
} tr_godot_method;

/* It ends with one that has no name. */
extern const tr_godot_method tr_godot_methods[];
