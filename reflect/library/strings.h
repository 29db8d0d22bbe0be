/* Functions on strings. Lengths and positions count characters, not bytes; letter case is that of ASCII. */
#pragma once

#include <troupe/markup.h>
#include <troupe/value.h>

TMODULE(tr_core)

/** The number of characters. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
int32_t String_Length(const char *text);

/** Whether it has no characters. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
static inline bool String_IsEmpty(const char *text) {
    return !*text;
}

/** One after the other. */
TFUNCTION(BlueprintPure, Category="Utilities|String", meta=(Keywords="concatenate +"))
tr_string String_Append(const char *a, const char *b);

/** Whether it holds the part. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
bool String_Contains(const char *text, const char *part);

/** Where the part first appears, or -1. */
TFUNCTION(BlueprintPure, Category="Utilities|String", meta=(Keywords="search"))
int32_t String_Find(const char *text, const char *part);

/** Whether it begins with the part. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
bool String_StartsWith(const char *text, const char *part);

/** Whether it ends with the part. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
bool String_EndsWith(const char *text, const char *part);

/** Up to `count` characters from `start`. */
TFUNCTION(BlueprintPure, Category="Utilities|String", meta=(Keywords="slice mid"))
tr_string String_Substring(const char *text, int32_t start, int32_t count);

/** Replaces every appearance of the part. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
tr_string String_Replace(const char *text, const char *part, const char *replacement);

/** In capital letters. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
tr_string String_ToUpper(const char *text);

/** In small letters. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
tr_string String_ToLower(const char *text);

/** Without the white space at either end. */
TFUNCTION(BlueprintPure, Category="Utilities|String", meta=(Keywords="strip"))
tr_string String_Trim(const char *text);

/** The pieces between the separators. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
void String_Split(const char *text, const char *separator, TARRAY(tr_string) *pieces);

/** The pieces, with the separator between them. */
TFUNCTION(BlueprintPure, Category="Utilities|String")
tr_string String_Join(const TARRAY(tr_string) *pieces, const char *separator);
