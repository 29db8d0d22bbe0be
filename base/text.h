/* Appending anyone's text to a string, in forms that are safe to pass on. Each accepts bytes that are not UTF-8. */
#pragma once

#include <troupe/string.h>

/* With U+FFFD for each byte that is not UTF-8. */
void tr_string_append_repaired(tr_string *out, const char *bytes, size_t size);
/* In quotes, with JSON's escapes. */
void tr_string_append_quoted(tr_string *out, const char *bytes, size_t size);
/* Appends text that a terminal will only show. Control characters and those that change the direction of writing
 * become \uXXXX, so JSON stays the same JSON; bytes that are not UTF-8 become U+FFFD. */
void tr_append_inert(tr_string *out, const char *text, size_t size);
