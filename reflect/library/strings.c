#include "reflect/library/strings.h"

#include <troupe/registry.h>

#include "base/memory.h"

#define SPACES " \t\r\n"

static const char *skip_characters(const char *text, int64_t count) {
    for (; *text && count > 0; count--) {
        text++;
        while ((*text & 0xc0) == 0x80) text++;
    }
    return text;
}

static int32_t count_characters(const char *from, const char *to) {
    int32_t count = 0;
    for (; from < to; from = skip_characters(from, 1)) count++;
    return count;
}

static tr_string string_between(const char *from, const char *to) {
    tr_string string = {0};
    tr_string_set_bytes(&string, from, (size_t)(to - from));
    return string;
}

int32_t String_Length(const char *text) {
    return count_characters(text, text + strlen(text));
}

tr_string String_Append(const char *a, const char *b) {
    tr_string both = {0};
    tr_string_appendf(&both, "%s%s", a, b);
    return both;
}

bool String_Contains(const char *text, const char *part) {
    return strstr(text, part) != NULL;
}

int32_t String_Find(const char *text, const char *part) {
    const char *found = strstr(text, part);
    return found ? count_characters(text, found) : -1;
}

bool String_StartsWith(const char *text, const char *part) {
    return strncmp(text, part, strlen(part)) == 0;
}

bool String_EndsWith(const char *text, const char *part) {
    return strlen(text) >= strlen(part) && strcmp(text + strlen(text) - strlen(part), part) == 0;
}

tr_string String_Substring(const char *text, int32_t start, int32_t count) {
    return string_between(skip_characters(text, start), skip_characters(text, (int64_t)start + TR_MAX(count, 0)));
}

tr_string String_Replace(const char *text, const char *part, const char *replacement) {
    tr_string out = {0};
    while (*part && strstr(text, part)) {
        const char *found = strstr(text, part);
        tr_string_append(&out, text, (size_t)(found - text));
        tr_string_append(&out, replacement, strlen(replacement));
        text = found + strlen(part);
    }
    tr_string_append(&out, text, strlen(text));
    return out;
}

static tr_string change_case(const char *text, char from_a, char to_a) {
    tr_string out = string_between(text, text + strlen(text));
    for (uint32_t i = 0; i < out.length; i++) {
        int letter = out.data[i] - from_a;
        if (letter >= 0 && letter < 26) out.data[i] = (char)(to_a + letter);
    }
    return out;
}

tr_string String_ToUpper(const char *text) {
    return change_case(text, 'a', 'A');
}

tr_string String_ToLower(const char *text) {
    return change_case(text, 'A', 'a');
}

tr_string String_Trim(const char *text) {
    const char *from = text + strspn(text, SPACES), *to = text + strlen(text);
    while (to > from && strchr(SPACES, to[-1])) to--;
    return string_between(from, to);
}

void String_Split(const char *text, const char *separator, tr_array *pieces) {
    const tr_type *type = tr_registry_type(NULL, "array<string>", NULL);
    tr_array built = {0}; /* aside, because the text may be one of the old pieces */
    while (*separator && strstr(text, separator)) {
        const char *found = strstr(text, separator);
        *(tr_string *)tr_array_add(type, &built) = string_between(text, found);
        text = found + strlen(separator);
    }
    tr_string_set(tr_array_add(type, &built), text);
    tr_value_destroy(type, pieces);
    *pieces = built;
}

tr_string String_Join(const tr_array *pieces, const char *separator) {
    const tr_string *strings = pieces->items;
    tr_string out = {0};
    for (uint32_t i = 0; i < pieces->count; i++) {
        if (i > 0) tr_string_append(&out, separator, strlen(separator));
        tr_string_append(&out, strings[i].data, strings[i].length);
    }
    return out;
}
