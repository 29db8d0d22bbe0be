#include <troupe/string.h>

#include <stdarg.h>
#include <stdio.h>

#include "base/buffer.h"

tr_string tr_string_borrow(const char *text) {
    return (tr_string){(char *)text, text ? (uint32_t)strlen(text) : 0, 0};
}

const char *tr_string_text(const tr_string *string) {
    return string->data ? string->data : "";
}

/* Keeps the first `kept` bytes and puts `bytes`, which may lie in the string itself, after them. */
static void splice(tr_string *string, size_t kept, const char *bytes, size_t length) {
    char *outgrown = NULL;
    bool was_owned = string->capacity > 0;
    if (kept + length >= string->capacity) {
        outgrown = string->data;
        char *grown = tr_vector_grow(NULL, &string->capacity, TR_MAX(kept + length + 1, 24), 1);
        tr_buffer_acquired(string, grown, 0);
        string->data = kept ? memcpy(grown, string->data, kept) : grown;
    }
    if (length) memmove(string->data + kept, bytes, length);
    string->length = (uint32_t)(kept + length);
    string->data[string->length] = '\0';
    tr_buffer_release(outgrown, was_owned);
}

void tr_string_set(tr_string *string, const char *text) {
    tr_string_set_bytes(string, text, text ? strlen(text) : 0);
}

void tr_string_set_bytes(tr_string *string, const char *bytes, size_t length) {
    if (length == 0 && string->capacity == 0) {
        tr_string_free(string);
        return;
    }
    splice(string, 0, bytes, length);
}

void tr_string_append(tr_string *string, const char *bytes, size_t length) {
    splice(string, string->length, bytes, length);
}

void tr_string_appendf(tr_string *string, const char *format, ...) {
    char small[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(small, sizeof small, format, arguments);
    va_end(arguments);
    if (length < (int)sizeof small) {
        tr_string_append(string, small, (size_t)TR_MAX(length, 0));
        return;
    }
    char *large = tr_alloc((size_t)length + 1, 1);
    va_start(arguments, format);
    vsnprintf(large, (size_t)length + 1, format, arguments);
    va_end(arguments);
    tr_string_append(string, large, (size_t)length);
    free(large);
}

void tr_string_free(tr_string *string) {
    tr_buffer_release(string->data, string->capacity > 0);
    *string = (tr_string){0};
}
