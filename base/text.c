#include "base/text.h"

#include "base/utf8.h"

void tr_string_append_repaired(tr_string *out, const char *bytes, size_t size) {
    size_t at = 0;
    while (at < size) {
        size_t valid = tr_utf8_valid_length(bytes + at, size - at);
        tr_string_append(out, bytes + at, valid);
        if (at + valid < size) tr_string_append(out, TR_UTF8_REPLACEMENT, strlen(TR_UTF8_REPLACEMENT));
        at += valid + 1;
    }
}

void tr_string_append_quoted(tr_string *out, const char *bytes, size_t size) {
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    tr_string_append(out, "\"", 1);
    size_t done = 0;
    for (size_t at = 0; at < size; at++) {
        unsigned char byte = (unsigned char)bytes[at];
        const char *known = memchr(escaped, byte, sizeof escaped - 1);
        if (!known && byte >= 0x20 && byte != 0x7f) continue;
        tr_string_append_repaired(out, bytes + done, at - done);
        tr_string_appendf(out, known ? "\\%c" : "\\u%04x", known ? letters[known - escaped] : byte);
        done = at + 1;
    }
    tr_string_append_repaired(out, bytes + done, size - done);
    tr_string_append(out, "\"", 1);
}

static bool is_active(uint32_t point) {
    bool control = point < 0x20 || (point >= 0x7f && point <= 0x9f);
    bool layout = point == 0x61c || point == 0x200e || point == 0x200f || (point >= 0x2028 && point <= 0x202e) ||
                  (point >= 0x2066 && point <= 0x2069);
    return control || layout;
}

static void append_valid(tr_string *out, const char *text, size_t size) {
    size_t copied = 0;
    size_t at = 0;
    while (at < size) {
        uint32_t point;
        size_t next = at + tr_utf8_decode(text + at, size - at, &point);
        if (is_active(point)) {
            tr_string_append(out, text + copied, at - copied);
            tr_string_appendf(out, "\\u%04x", point);
            copied = next;
        }
        at = next;
    }
    tr_string_append(out, text + copied, size - copied);
}

void tr_append_inert(tr_string *out, const char *text, size_t size) {
    size_t at = 0;
    while (at < size) {
        size_t valid = tr_utf8_valid_length(text + at, size - at);
        append_valid(out, text + at, valid);
        if (at + valid < size) tr_string_appendf(out, TR_UTF8_REPLACEMENT);
        at += valid + 1;
    }
}
