/* Typed values out of text and out of tables. Graphs reach them through nodes that fix the type. */
#pragma once

#include <troupe/markup.h>
#include <troupe/math.h>
#include <troupe/thunk.h>

TMODULE(tr_core)

/** What Get Variant Data By Type reads its text as. */
TENUM(BlueprintType)
typedef enum __attribute__((packed)) tr_variant_type {
    TR_VARIANT_DEFAULT = 0 TMETA(Name = "Default"),
    TR_VARIANT_BOOL = 2 TMETA(Name = "Bool"),
    TR_VARIANT_COLOR = 6 TMETA(Name = "Color"),
    TR_VARIANT_FLOAT = 10 TMETA(Name = "Float"),
} tr_variant_type;

/** Reads true or false. */
TFUNCTION(BlueprintCallable, Category="Variant")
tr_status Variant_GetBool(const char *data, bool *value, tr_error *error);

/** Reads #RRGGBB, #RRGGBBAA or (r=255, g=128, b=0). */
TFUNCTION(BlueprintCallable, Category="Variant")
tr_status Variant_GetColor(const char *data, tr_color *value, tr_error *error);

/** Reads a finite number. */
TFUNCTION(BlueprintCallable, Category="Variant")
tr_status Variant_GetFloat(const char *data, float *value, tr_error *error);

TFUNCTION(BlueprintCallable, CustomThunk,
          meta=(MapParam="rows", MapKeyParam="name", MapValueParam="row", BlueprintInternalUseOnly))
bool Table_FindRow(const TMAP(tr_any, tr_any) *rows, const tr_any *name, tr_any *row);
