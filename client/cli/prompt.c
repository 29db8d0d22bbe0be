/* The RPC prompt's language: Say hello there; Equip 2; 1-7 Unlock {"code": 5}. */
#include <troupe/json.h>

#include "base/memory.h"
#include "client/cli/join.h"
#include "client/common/rpc_target.h"

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

static json_t *take_word(const char **text) {
    size_t size = strcspn(*text, " ");
    json_t *word = json_stringn(*text, size);
    *text = skip_spaces(*text + size);
    return word;
}

static bool is_textual(const tr_type *type) {
    return type->kind == TR_KIND_STRING || type->kind == TR_KIND_NAME || type->kind == TR_KIND_TEXT;
}

/* JSON where it reads as JSON, and otherwise a bare word. Text that comes last takes the rest of the line. */
static json_t *take_argument(const char **text, const tr_type *type, bool is_last) {
    bool bare_text = type && is_textual(type) && **text != '"';
    if (bare_text && is_last) {
        json_t *rest = json_string(*text);
        *text += strlen(*text);
        return rest;
    }
    json_error_t end;
    json_t *value = bare_text ? NULL : json_loads(*text, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
    if (value && ((*text)[end.position] == ' ' || !(*text)[end.position])) {
        *text = skip_spaces(*text + end.position);
        return value;
    }
    json_decref(value);
    return take_word(text);
}

static json_t *parse_arguments(const tr_function *function, const char *text) {
    json_t *named = *text == '{' ? json_loads(text, 0, NULL) : NULL;
    if (named && function->param_count && json_object_get(named, function->params[0]->name)) return named;
    json_decref(named);

    json_t *list = json_array();
    for (uint32_t i = 0; *text; i++) {
        const tr_type *type = i < function->param_count ? function->params[i]->type : NULL;
        json_array_append_new(list, take_argument(&text, type, i + 1 == function->param_count));
    }
    return list;
}

json_t *tr_prompt_parse(const tr_client *client, const char *line, tr_error *error) {
    line = skip_spaces(line);
    json_t *target = *line >= '0' && *line <= '9' ? take_word(&line) : NULL;
    json_t *name = take_word(&line);
    const char *name_text = name ? json_string_value(name) : "";

    const tr_replica *replica = tr_find_rpc_target(client, json_string_value(target), name_text, error);
    const tr_function *function = replica ? tr_class_find_function(replica->cls, name_text) : NULL;
    if (replica && !function) tr_fail(error, TR_ERR_NOT_FOUND, "%s has no RPC %s", replica->cls->name, name_text);
    json_decref(target);
    json_decref(name);
    if (!function) return NULL;
    return json_pack("{ss so so}", "call", function->name, "id", tr_id_to_jansson(replica->id), "args",
                     parse_arguments(function, line));
}

static void append_signature(const tr_function *function, tr_string *out) {
    tr_string_appendf(out, "%s(", function->name);
    for (uint32_t i = 0; i < function->param_count; i++) {
        tr_string_appendf(out, "%s%s", i ? ", " : "", function->params[i]->name);
    }
    tr_string_appendf(out, ")  ");
}

void tr_prompt_list(const tr_client *client, const char *prefix, tr_string *out) {
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_client_next(client, &cursor));) {
        for (uint32_t i = 0; tr_replica_is_owned(replica) && i < replica->cls->function_count; i++) {
            const tr_function *function = replica->cls->functions[i];
            bool matches = strncmp(function->name, prefix, strcspn(prefix, " ")) == 0;
            if (matches && function->flags & TR_FUNCTION_SERVER) append_signature(function, out);
        }
    }
}
