#include <troupe/json_tree.h>

#include <jansson.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "base/utf8.h"

static const char *advice_for(const json_error_t *cause) {
    if (json_error_code(cause) == json_error_numeric_overflow) return "; write it in quotes";
    if (strstr(cause->text, "near '/'") || strstr(cause->text, "near '#'")) return "; JSON has no comments";
    if (strstr(cause->text, "near '''") || strstr(cause->text, "near '\u201c'"))
        return "; JSON's quotes are plain and double";
    bool ends_early =
        strstr(cause->text, "unexpected token near ']'") || strstr(cause->text, "or '}' expected near '}'");
    return ends_early ? "; JSON has no comma after the last item" : "";
}

json_t *tr_json_parse(const char *text, size_t size, tr_error *error) {
    size_t skipped = tr_utf8_mark_size(text, size);
    json_error_t cause;
    json_t *json = json_loadb(size ? text + skipped : "", size - skipped,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &cause);
    if (json || tr_utf8_check_file(text, size, error) != TR_OK) return json;
    tr_fail(error, TR_ERR_INVALID, "line %d, column %d: %s%s", cause.line, cause.column, cause.text,
            advice_for(&cause));
    return NULL;
}

static void print(const json_t *json, unsigned indent, unsigned depth, tr_string *out);

static void break_line(unsigned indent, unsigned depth, tr_string *out) {
    if (indent) tr_string_appendf(out, "\n%*s", (int)(indent * depth), "");
}

static void print_container(json_t *json, unsigned indent, unsigned depth, tr_string *out) {
    bool is_object = json_is_object(json);
    size_t count = is_object ? json_object_size(json) : json_array_size(json);
    void *member = json_object_iter(json);
    tr_string_append(out, is_object ? "{" : "[", 1);
    for (size_t i = 0; i < count; i++) {
        if (i > 0) tr_string_append(out, ",", 1);
        break_line(indent, depth + 1, out);
        if (is_object) {
            tr_string_append_quoted(out, json_object_iter_key(member), strlen(json_object_iter_key(member)));
            tr_string_append(out, ": ", indent ? 2 : 1);
        }
        print(is_object ? json_object_iter_value(member) : json_array_get(json, i), indent, depth + 1, out);
        member = json_object_iter_next(json, member);
    }
    if (count > 0) break_line(indent, depth, out);
    tr_string_append(out, is_object ? "}" : "]", 1);
}

static void print(const json_t *json, unsigned indent, unsigned depth, tr_string *out) {
    switch (json ? json_typeof(json) : JSON_NULL) {
    case JSON_OBJECT:
    case JSON_ARRAY: print_container((json_t *)json, indent, depth, out); break;
    case JSON_STRING: tr_string_append_quoted(out, json_string_value(json), json_string_length(json)); break;
    case JSON_INTEGER: tr_string_appendf(out, "%lld", (long long)json_integer_value(json)); break;
    case JSON_REAL: tr_string_appendf(out, "%s", tr_number_format(json_real_value(json)).text); break;
    case JSON_TRUE: tr_string_appendf(out, "true"); break;
    case JSON_FALSE: tr_string_appendf(out, "false"); break;
    case JSON_NULL: tr_string_appendf(out, "null"); break;
    }
}

void tr_json_print(const json_t *json, unsigned indent, tr_string *out) {
    print(json, indent, 0, out);
}
