/* Data tables: rows of one struct type, by name. */
#include <strings.h>

#include "server/graph/set.h"

void *tr_table_add_row(tr_data_table *table, const char *name, tr_error *error) {
    tr_string key = tr_string_borrow(name);
    if (!*name) {
        tr_fail(error, TR_ERR_INVALID, "a row has no name");
    } else if (tr_map_find(table->type, &table->rows, &key)) {
        tr_fail(error, TR_ERR_EXISTS, "two rows are named \"%.60s\"", name);
    } else {
        return tr_map_put(table->type, &table->rows, &key);
    }
    return NULL;
}

static tr_status read_json_row(tr_data_table *table, const char *name, const json_t *json, const tr_links *links,
                               tr_error *error) {
    void *row = tr_table_add_row(table, name, error);
    if (!row) return error->status;
    const tr_type *type = table->type->element;
    tr_status status = tr_value_from_jansson(type, row, json, links, error);
    if (status == TR_OK) status = tr_property_check(&(tr_property){type->name, .type = type}, row, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "row \"%.60s\"", name);
}

/* A row of an array holds its own name, which is also a member if the struct has one so called. */
static tr_status read_listed_row(tr_data_table *table, json_t *json, const tr_links *links, tr_error *error) {
    const char *key = json_object_get(json, "Name") ? "Name" : "name";
    json_t *name = json_incref(json_object_get(json, key));
    if (!tr_struct_find_property(table->type->element->structure, key)) json_object_del(json, key);
    tr_status status = read_json_row(table, json_is_string(name) ? json_string_value(name) : "", json, links, error);
    json_decref(name);
    return status;
}

static tr_status read_json_rows(tr_data_table *table, json_t *rows, const tr_links *links, tr_error *error) {
    if (!json_is_object(rows) && !json_is_array(rows)) {
        return tr_fail(error, TR_ERR_INVALID, "expected rows by name, or an array of rows that each have \"name\"");
    }
    const char *name;
    size_t index;
    json_t *row;
    json_object_foreach(rows, name, row) TR_TRY(read_json_row(table, name, row, links, error));
    json_array_foreach(rows, index, row) TR_TRY(read_listed_row(table, row, links, error));
    return TR_OK;
}

static tr_status read_rows(tr_data_table *table, const tr_graph_file *file, const tr_links *links, tr_error *error) {
    const char *dot = strrchr(file->name, '.');
    if (!dot || strcasecmp(dot, ".json") != 0) return tr_table_read_csv(table, file, links, error);
    json_t *rows = tr_json_parse(file->text, file->size, error);
    if (!rows) return error->status;
    tr_status status = read_json_rows(table, rows, links, error);
    json_decref(rows);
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
    TR_TRY(tr_json_check_keys(json, "file row comment", error));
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

    tr_data_table *table = tr_alloc(1, sizeof *table);
    table->name = tr_strdup(name);
    table->type = tr_type_container(TR_KIND_MAP, tr_registry_type(NULL, "string", NULL), row);
    tr_string_map_add(&revision->tables, table->name, table);
    tr_status status = read_rows(table, file, &(tr_links){.registry = revision->registry}, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "%s", file->name);
}

tr_status tr_tables_load(tr_graph_revision *revision, tr_graph_files files, tr_error *error) {
    for (uint32_t i = 0; i < revision->sources.list.count; i++) {
        const tr_graph_source *source = &revision->sources.list.items[i];
        const char *name;
        json_t *json;
        json_object_foreach(json_object_get(source->json, "tables"), name, json) {
            tr_status status = load_table(revision, name, json, files, error);
            if (status != TR_OK) return tr_fail_within(error, status, "%s: table \"%.60s\"", source->file, name);
        }
    }
    return TR_OK;
}

void tr_tables_free(tr_string_map *tables) {
    for (uint32_t i = 0; i < tables->entries.count; i++) {
        tr_data_table *table = tables->entries.items[i].value;
        tr_value_destroy(table->type, &table->rows);
        free(table->name);
        free(table);
    }
    tr_string_map_free(tables);
}
