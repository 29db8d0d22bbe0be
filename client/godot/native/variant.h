/* Variants from and to C. A function that makes one overwrites `out`, which must hold nothing that needs destroying. */
#pragma once

#include <troupe/string.h>

#include "base/bytes.h"
#include "client/godot/native/engine.h"

/* Around all the rest. */
void tr_variants_open(void);
void tr_variants_close(void);

gd_name tr_godot_name(const char *ascii);
void tr_godot_name_free(gd_name *name);

void tr_variant_from_bool(gd_variant *out, bool value);
void tr_variant_from_int(gd_variant *out, int64_t value);
void tr_variant_from_float(gd_variant *out, double value);
void tr_variant_from_text(gd_variant *out, const char *text);
/* From the nine numbers of tr_flat_render_transform, into Godot's axes as troupe_axes.gd has them. */
void tr_variant_from_transform(gd_variant *out, const double numbers[9]);
void tr_variant_from_bytes(gd_variant *out, const void *bytes, size_t size);
/* An Array of the MessagePack values that lie end to end. An unsigned integer keeps its 64 bits, and so may be
 * negative. */
void tr_variant_from_msgpack(gd_variant *out, const void *bytes, size_t size);

/* The variant must be of the type that is asked for. Bytes last as long as it does. */
bool tr_variant_bool(const gd_variant *variant);
int64_t tr_variant_int(const gd_variant *variant);
double tr_variant_float(const gd_variant *variant);
tr_bytes tr_variant_bytes(const gd_variant *variant);
void tr_variant_text(const gd_variant *variant, tr_string *text);
