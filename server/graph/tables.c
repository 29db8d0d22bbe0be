/* Data tables: rows of one struct type, by name. */
#include <iconv.h>

#include "base/utf8.h"
#include "reflect/serialize/file_values.h"
#include "server/graph/set.h"

void *tr_table_add_row(tr_table *table, const char *name, tr_error *error) {
    tr_string key = tr_string_borrow(name + strspn(name, " "));
    while (key.length > 0 && key.data[key.length - 1] == ' ') key.length--;
    if (key.length == 0) {
        tr_fail(error, TR_ERR_INVALID, "a row has no name");
    } else if (tr_map_find(table->type, &table->rows, &key)) {
        tr_fail(error, TR_ERR_EXISTS, "two rows are named \"%.60s\"", name);
    } else {
        return tr_map_put(table->type, &table->rows, &key);
    }
    return NULL;
}

static tr_status read_json_row(tr_table *table, const char *name, const json_t *json, const tr_links *links,
                               tr_error *error) {
    void *row = tr_table_add_row(table, name, error);
    if (!row) return error->status;
    const tr_type *type = table->type->element;
    tr_status status = tr_value_from_file_json(type, row, NULL, json, links, error);
    if (status == TR_OK) status = tr_property_check(&(tr_property){type->name, .type = type}, row, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "row \"%.60s\"", name);
}

/* A row of an array holds its own name, which is also a member if the struct has one so called. Unreal's is "Name", and
 * may stand beside a member's "name". */
static tr_status read_listed_row(tr_table *table, json_t *json, const char *key, const tr_links *links,
                                 tr_error *error) {
    if (!key) key = json_object_get(json, "Name") ? "Name" : "name";
    const json_t *given = json_object_get(json, key);
    if (!json_is_string(given) && !json_is_integer(given)) {
        return tr_fail(error, TR_ERR_INVALID,
                       "row %u has no \"%.60s\" to name it; the table's \"key\" can choose another",
                       tr_map_count(&table->rows) + 1, key);
    }
    char *name = json_is_string(given) ? tr_strdup(json_string_value(given))
                                       : tr_graph_format("%" JSON_INTEGER_FORMAT, json_integer_value(given));
    const tr_property *member = tr_struct_find_loosely(table->type->element->structure, key);
    if (!member || (strcmp(member->name, key) != 0 && json_object_get(json, member->name))) json_object_del(json, key);
    tr_status status = read_json_row(table, name, json, links, error);
    free(name);
    return status;
}

static tr_status read_json_rows(tr_table *table, json_t *rows, const char *key, const tr_links *links,
                                tr_error *error) {
    if (!json_is_object(rows) && !json_is_array(rows)) {
        return tr_fail(error, TR_ERR_INVALID, "expected rows by name, or an array of rows that each have \"name\"");
    }
    const char *name;
    size_t index;
    json_t *row;
    json_object_foreach(rows, name, row) TR_TRY(read_json_row(table, name, row, links, error));
    json_array_foreach(rows, index, row) TR_TRY(read_listed_row(table, row, key, links, error));
    return TR_OK;
}

static tr_status read_rows(tr_table *table, const tr_graph_file *file, const char *key, const tr_links *links,
                           tr_error *error) {
    if (tr_utf8_check_file(file->text, file->size, error) != TR_OK) {
        return tr_fail(error, TR_ERR_INVALID,
                       "%s (in a spreadsheet, \"CSV UTF-8\"), or give the table an \"encoding\" such as "
                       "\"windows-1252\" or \"UTF-16\"",
                       error->message);
    }
    size_t mark = tr_utf8_mark_size(file->text, file->size);
    tr_bytes text = {(const uint8_t *)file->text + mark, file->size - mark};
    if (!tr_graph_file_has_suffix(file, ".json")) return tr_table_read_sheet(table, text, key, links, error);
    json_t *rows = tr_json_parse(file->text, file->size, error);
    if (!rows) return error->status;
    tr_status status = read_json_rows(table, rows, key, links, error);
    json_decref(rows);
    return status;
}

/* The caller frees the text of `decoded`, whatever this returns. */
static tr_status decode(const tr_graph_file *file, const char *encoding, tr_graph_file *decoded, tr_error *error) {
    enum { UTF8_BYTES_PER_BYTE = 4 };
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return tr_fail(error, TR_ERR_NOT_FOUND, "unknown encoding \"%.60s\"; `iconv -l` lists them", encoding);
    size_t left = file->size, room = file->size * UTF8_BYTES_PER_BYTE;
    char *from = (char *)file->text, *to = tr_alloc(room + 1, 1);
    decoded->text = to;
    bool failed = iconv(converter, &from, &left, &to, &room) == (size_t)-1;
    iconv_close(converter);
    decoded->size = (size_t)(to - decoded->text);
    return failed ? tr_fail(error, TR_ERR_INVALID, "byte %zu is not %.60s text", file->size - left + 1, encoding)
                  : TR_OK;
}

static tr_status read_file(tr_table *table, const tr_graph_file *file, const json_t *declaration, const tr_links *links,
                           tr_error *error) {
    const char *key = json_string_value(json_object_get(declaration, "key"));
    const char *encoding = json_string_value(json_object_get(declaration, "encoding"));
    if (!encoding) return read_rows(table, file, key, links, error);
    tr_graph_file decoded = {.name = file->name};
    tr_status status = decode(file, encoding, &decoded, error);
    if (status == TR_OK) status = read_rows(table, &decoded, key, links, error);
    free((char *)decoded.text);
    return status;
}

static const tr_graph_file *find_file(tr_graph_files files, const char *name, tr_error *error) {
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < files.count; i++) {
        if (strcmp(files.items[i].name, name) == 0) return &files.items[i];
        tr_near_miss_offer(&miss, files.items[i].name);
    }
    tr_fail(error, TR_ERR_NOT_FOUND, "there is no .csv, .tsv or .json file \"%.100s\" beside the graph%s", name,
            tr_near_miss_hint(&miss).text);
    return NULL;
}

static tr_status load_table(tr_graph_revision *revision, const char *name, json_t *json, tr_graph_files files,
                            tr_error *error) {
    TR_TRY(tr_json_check_keys(json, "file row key encoding comment", error));
    const char *file_name = json_string_value(json_object_get(json, "file"));
    const char *spelling = json_string_value(json_object_get(json, "row"));
    if (!file_name || !spelling) return tr_fail(error, TR_ERR_INVALID, "expected {\"file\": NAME, \"row\": STRUCT}");
    if (tr_string_map_get(&revision->tables, name))
        return tr_fail(error, TR_ERR_EXISTS, "another file declares it too");
    const tr_type *row = tr_registry_type(revision->registry, spelling, error);
    const tr_graph_file *file = row ? find_file(files, file_name, error) : NULL;
    if (!file) return error->status;
    if (row->kind != TR_KIND_STRUCT || row->size > TR_GRAPH_VALUE_MAX) {
        return tr_fail(error, TR_ERR_TYPE, "a row must be a struct of at most %d bytes", TR_GRAPH_VALUE_MAX);
    }

    tr_table *table = tr_alloc(1, sizeof *table);
    table->name = tr_strdup(name);
    table->file = tr_strdup(file->name);
    table->type = tr_type_container(TR_KIND_MAP, tr_registry_type(NULL, "string", NULL), row);
    tr_string_map_add(&revision->tables, table->name, table);
    tr_status status = read_file(table, file, json, &(tr_links){.registry = revision->registry}, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "%s", file->name);
}

static tr_status load_tables(tr_graph_revision *revision, const char *declaring_file, json_t *tables,
                             tr_graph_files files, tr_error *error) {
    const char *name;
    json_t *json;
    json_object_foreach(tables, name, json) {
        tr_status status = load_table(revision, name, json, files, error);
        if (status != TR_OK) return tr_fail_within(error, status, "%s: table \"%.60s\"", declaring_file, name);
    }
    return TR_OK;
}

static tr_status load_tables_file(tr_graph_revision *revision, const tr_graph_file *file, tr_graph_files files,
                                  tr_error *error) {
    json_t *tables = tr_json_parse(file->text, file->size, error);
    if (!tables) return tr_fail_within(error, error->status, "%s", file->name);
    tr_status status = json_is_object(tables)
                           ? load_tables(revision, file->name, tables, files, error)
                           : tr_fail(error, TR_ERR_INVALID, "%s: expected tables by name", file->name);
    json_decref(tables);
    return status;
}

tr_status tr_tables_load(tr_graph_revision *revision, tr_graph_files files, tr_error *error) {
    for (uint32_t i = 0; i < revision->sources.list.count; i++) {
        const tr_graph_source *source = &revision->sources.list.items[i];
        TR_TRY(load_tables(revision, source->file, json_object_get(source->json, "tables"), files, error));
    }
    for (uint32_t i = 0; i < files.count; i++) {
        if (!tr_graph_file_has_suffix(&files.items[i], TR_TABLES_SUFFIX)) continue;
        TR_TRY(load_tables_file(revision, &files.items[i], files, error));
    }
    return TR_OK;
}

const tr_table *tr_graph_set_table_at(const tr_graph_set *set, uint32_t index) {
    const tr_string_map *tables = &set->installed->tables;
    return index < tables->entries.count ? tables->entries.items[index].value : NULL;
}

void tr_tables_free(tr_string_map *tables) {
    for (uint32_t i = 0; i < tables->entries.count; i++) {
        tr_table *table = tables->entries.items[i].value;
        tr_value_destroy(table->type, &table->rows);
        free(table->name);
        free(table->file);
        free(table);
    }
    tr_string_map_free(tables);
}
