/* Graph files as JSON: their shape, and their specifiers. */
#include <strings.h>

#include "reflect/markup/specifiers.h"
#include "server/graph/set.h"

void *tr_sources_keep(tr_graph_sources *sources, void *memory) {
    tr_vector_push(&sources->memory, memory);
    return memory;
}

void *tr_sources_alloc(tr_graph_sources *sources, size_t count, size_t size) {
    return tr_sources_keep(sources, tr_alloc(count + 1, size));
}

void tr_sources_free(tr_graph_sources *sources) {
    for (uint32_t i = 0; i < sources->list.count; i++) json_decref(sources->list.items[i].json);
    for (uint32_t i = 0; i < sources->memory.count; i++) free(sources->memory.items[i]);
    tr_vector_free(&sources->list);
    tr_vector_free(&sources->enums);
    tr_vector_free(&sources->structs);
    tr_vector_free(&sources->memory);
}

const tr_graph_source *tr_sources_find(const tr_graph_sources *sources, const char *cls) {
    for (uint32_t i = 0; i < sources->list.count; i++) {
        if (strcmp(sources->list.items[i].name, cls) == 0) return &sources->list.items[i];
    }
    return NULL;
}

static tr_status fail_key(const char *key, const char *own, uint32_t target, tr_error *error) {
    tr_near_miss miss = {.word = key};
    char *words = tr_strdup(own), *rest = words;
    while (rest) tr_near_miss_offer(&miss, strsep(&rest, " "));
    for (const tr_specifier *rule = tr_specifiers; rule->key; rule++) {
        if (rule->targets & target) tr_near_miss_offer(&miss, rule->key);
    }
    tr_fail(error, TR_ERR_INVALID, "unknown key \"%.60s\"%s", key, tr_near_miss_hint(&miss).text);
    free(words);
    return TR_ERR_INVALID;
}

tr_status tr_json_check_keys(json_t *object, const char *keys, tr_error *error) {
    if (!json_is_object(object)) return tr_fail(error, TR_ERR_INVALID, "expected an object");
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (!tr_word_among(key, keys)) return fail_key(key, keys, 0, error);
    }
    return TR_OK;
}

static void append_value(const json_t *value, tr_string *out) {
    if (!json_is_array(value) && !json_is_object(value)) {
        tr_json_print(value, 0, out);
        return;
    }
    const char *key, *separator = "";
    size_t index;
    json_t *item;
    tr_string_append(out, "(", 1);
    json_array_foreach(value, index, item) {
        tr_string_appendf(out, "%s", index ? ", " : "");
        append_value(item, out);
    }
    json_object_foreach((json_t *)value, key, item) {
        tr_string_appendf(out, "%s%s=", separator, key);
        append_value(item, out);
        separator = ", ";
    }
    tr_string_append(out, ")", 1);
}

const char *tr_sources_value_text(tr_graph_sources *sources, const json_t *value) {
    if (json_is_string(value)) return json_string_value(value);
    tr_string text = {0};
    append_value(value, &text);
    return tr_sources_keep(sources, text.data);
}

static const char *names_text(tr_graph_sources *sources, const json_t *names) {
    tr_string text = {0};
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        tr_string_appendf(&text, "%s ", name ? name : "?");
    }
    return text.data ? tr_sources_keep(sources, text.data) : "";
}

/* What the value should have been, or NULL. */
static const char *mismatch(const tr_specifier *rule, const json_t *value) {
    bool is_pair = json_array_size(value) == 2 && json_is_number(json_array_get(value, 0)) &&
                   json_is_number(json_array_get(value, 1));
    switch (rule->form) {
    case FORM_FLAG: return json_is_boolean(value) ? NULL : "true or false";
    case FORM_OPTIONAL_TEXT: return json_is_boolean(value) || json_is_string(value) ? NULL : "true or a string";
    case FORM_TEXT:
    case FORM_NAME: return json_is_string(value) ? NULL : "a string";
    case FORM_NAMES: return json_is_array(value) ? NULL : "an array of names";
    case FORM_CHOICE:
        return json_is_string(value) && tr_word_among(json_string_value(value), rule->value) ? NULL : rule->value;
    case FORM_NUMBER: return json_is_number(value) ? NULL : "a number";
    case FORM_POSITIVE: return json_number_value(value) > 0 ? NULL : "a number above 0";
    case FORM_BITS: return json_integer_value(value) >= 4 && json_integer_value(value) <= 24 ? NULL : "4 to 24";
    case FORM_RANGE: return is_pair ? NULL : "[MIN, MAX]";
    case FORM_DEFAULTS: return json_is_object(value) ? NULL : "an object";
    default: return NULL;
    }
}

void tr_meta_append(tr_meta *meta, const char *key, const char *value) {
    ((tr_meta_entry *)meta->entries)[meta->count++] = (tr_meta_entry){key, value};
}

static tr_status read_specifier(tr_graph_sources *sources, const tr_specifier *rule, const json_t *value, tr_meta *meta,
                                tr_error *error) {
    const char *expected = mismatch(rule, value);
    if (expected) {
        return tr_fail(error, TR_ERR_INVALID, "%s takes %s%s", rule->key, rule->form == FORM_CHOICE ? "one of: " : "",
                       expected);
    }
    if (tr_meta_find(meta, rule->key)) return tr_fail(error, TR_ERR_INVALID, "%s is given twice", rule->key);
    if (json_is_null(value)) return TR_OK; /* "Default": null is no default */
    if (rule->form != FORM_VALUE && json_is_boolean(value)) {
        if (json_is_true(value)) tr_meta_append(meta, rule->key, "");
    } else if (rule->form != FORM_DEFAULTS || json_object_size(value) > 0) {
        tr_meta_append(meta, rule->key,
                       rule->form == FORM_NAMES ? names_text(sources, value) : tr_sources_value_text(sources, value));
    }
    return TR_OK;
}

static tr_status check_combination(const tr_meta *meta, const tr_specifier *rule, tr_error *error) {
    bool satisfied = !rule->needs;
    for (uint32_t i = 0; i < meta->count; i++) {
        const char *other = meta->entries[i].key;
        if (other == rule->key) continue;
        satisfied = satisfied || tr_word_among(other, rule->needs);
        if (!rule->excludes || !tr_word_among(other, rule->excludes)) continue;
        return tr_fail(error, TR_ERR_INVALID, "%s and %s contradict each other", rule->key, other);
    }
    return satisfied ? TR_OK : tr_fail(error, TR_ERR_INVALID, "%s needs one of: %s", rule->key, rule->needs);
}

tr_status tr_sources_read_meta(tr_graph_sources *sources, tr_meta_request request, tr_meta *meta, tr_error *error) {
    static const char for_c_only[] =
        "CustomThunk Override WithValidation NetMotion Context Name ScriptOperator ScriptMethod";
    json_t *custom = json_object_get(request.json, "meta"), *value;
    size_t room = json_object_size(request.json) + json_object_size(custom) + request.extra;
    *meta = (tr_meta){tr_sources_alloc(sources, room, sizeof(tr_meta_entry)), 0};
    const char *key;
    json_object_foreach(request.json, key, value) {
        if (tr_word_among(key, request.own) || strcmp(key, "comment") == 0) continue;
        if (value == custom && json_is_object(custom)) continue;
        const tr_specifier *rule = tr_specifier_find(key);
        bool fits = rule && rule->targets & request.target && !tr_word_among(rule->key, for_c_only);
        if (rule && !fits) return tr_fail(error, TR_ERR_INVALID, "%s does not apply here", rule->key);
        TR_TRY(fits ? read_specifier(sources, rule, value, meta, error)
                    : fail_key(key, request.own, request.target, error));
    }
    for (uint32_t i = 0; i < meta->count; i++)
        TR_TRY(check_combination(meta, tr_specifier_find(meta->entries[i].key), error));
    json_object_foreach(custom, key, value) {
        /* The registry reads these as it does specifiers, and they have had no check. */
        if (tr_specifier_find(key))
            return tr_fail(error, TR_ERR_INVALID, "%s is a specifier, and goes outside \"meta\"", key);
        tr_meta_append(meta, key, tr_sources_value_text(sources, value));
    }
    return TR_OK;
}

static tr_status check_shape(tr_graph_source *source, tr_error *error) {
    static const char *const sections[] = {"enums", "structs", "tables", "variables", "functions", "events"};
    const json_t *version = json_object_get(source->json, "version");
    if (version && json_number_value(version) != TR_GRAPH_FORMAT) {
        return tr_fail(error, TR_ERR_VERSION, "this program reads only \"version\": %d", TR_GRAPH_FORMAT);
    }
    source->name = json_string_value(json_object_get(source->json, "class"));
    source->parent = json_string_value(json_object_get(source->json, "parent"));
    if (!source->name || !source->parent) {
        return tr_fail(error, TR_ERR_INVALID, "expected an object with \"class\" and \"parent\", each a name");
    }
    for (size_t i = 0; i < TR_COUNT(sections); i++) {
        const json_t *section = json_object_get(source->json, sections[i]);
        if (section && !json_is_object(section)) {
            return tr_fail(error, TR_ERR_INVALID, "\"%s\" must be an object, by name", sections[i]);
        }
    }
    return TR_OK;
}

static tr_status parse_file(tr_graph_sources *sources, const tr_graph_file *file, tr_error *error) {
    tr_graph_source source = {.file = tr_sources_keep(sources, tr_strdup(file->name))};
    source.json = tr_json_parse(file->text, file->size, error);
    if (!source.json) return error->status;
    tr_status status = check_shape(&source, error);
    const tr_graph_source *twin = status == TR_OK ? tr_sources_find(sources, source.name) : NULL;
    if (twin) status = tr_fail(error, TR_ERR_EXISTS, "%s also declares %s", twin->file, source.name);
    if (status == TR_OK) tr_vector_push(&sources->list, source);
    if (status != TR_OK) json_decref(source.json);
    return status;
}

bool tr_graph_file_has_suffix(const tr_graph_file *file, const char *suffix) {
    size_t length = strlen(file->name);
    return length >= strlen(suffix) && strcasecmp(file->name + length - strlen(suffix), suffix) == 0;
}

tr_status tr_sources_parse(tr_graph_sources *sources, tr_graph_files files, tr_error *error) {
    for (uint32_t i = 0; i < files.count; i++) {
        const tr_graph_file *file = &files.items[i];
        if (!tr_graph_file_has_suffix(file, TR_GRAPH_SUFFIX)) continue;
        tr_status status = parse_file(sources, file, error);
        if (status != TR_OK) return tr_fail_within(error, status, "%s", file->name);
    }
    return TR_OK;
}
