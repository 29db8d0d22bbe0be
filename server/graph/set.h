/* A set of graph classes. The classes are declared once; a revision holds the code that they run for the time being. */
#pragma once

#include "base/bytes.h"
#include "server/graph/code.h"

#define TR_GRAPH_SUFFIX ".graph.json"
#define TR_TABLES_SUFFIX ".tables.json"
enum { TR_GRAPH_FORMAT = 1, TR_GRAPH_FILE_MAX = 16 << 20 };

/* One graph file. */
typedef struct tr_graph_source {
    const char *file, *name, *parent;
    json_t *json;
    tr_class_decl decl;
} tr_graph_source;

/* A set of files, parsed. It owns the memory that their declarations point to. */
typedef struct tr_graph_sources {
    TR_VECTOR(tr_graph_source) list;
    TR_VECTOR(tr_enum_decl) enums;
    TR_VECTOR(tr_struct_decl) structs;
    TR_VECTOR(void *) memory;
} tr_graph_sources;

/* What a graph function's thunk_data points to. It lasts through revisions. */
typedef struct tr_graph_binding {
    char *name;                            /* "Class.Function" */
    const tr_graph_code *body, *validator; /* NULL if the installed revision has none */
} tr_graph_binding;

typedef struct tr_compiled {
    tr_graph_binding *binding;
    tr_graph_code *code;
    bool is_validator;
} tr_compiled;

struct tr_graph_revision {
    tr_graph_sources sources;
    tr_registry *registry; /* a child of the set's: the state classes */
    tr_string_map tables;
    TR_VECTOR(tr_compiled) functions;
    TR_VECTOR(const tr_continuation *) continuations;
    tr_u64_map by_ticket;
    tr_graph_set *fresh; /* the same files loaded from nothing; NULL in the first revision */
};

struct tr_graph_set {
    tr_graph_options options;
    tr_registry *registry;
    tr_string_map bindings;
    tr_graph_revision *installed;
    TR_VECTOR(tr_registry *) retired; /* objects of their state classes may remain */
    TR_VECTOR(tr_function *) added_overrides;
};

tr_graph_binding *tr_graph_binding_for(tr_graph_set *set, const char *cls, const char *function);
tr_status tr_graph_thunk(tr_call *call);
tr_status tr_graph_validate_thunk(tr_call *call);
tr_status tr_graph_resume_thunk(tr_call *call);
/* NULL if a revision has removed it, or it is another class's. */
const tr_continuation *tr_graph_find_wait(const tr_graph_revision *revision, const tr_class *cls, tr_name ticket);

/* Parses the graph files and checks their shape. */
tr_status tr_sources_parse(tr_graph_sources *sources, tr_graph_files files, tr_error *error);
void tr_sources_free(tr_graph_sources *sources);
const tr_graph_source *tr_sources_find(const tr_graph_sources *sources, const char *cls);
/* Zeroed, or `memory` itself, kept until the sources are freed. */
void *tr_sources_alloc(tr_graph_sources *sources, size_t count, size_t size);
void *tr_sources_keep(tr_graph_sources *sources, void *memory);
/* Fails, with a near miss, at a key that is not among the space-separated `keys`. */
tr_status tr_json_check_keys(json_t *object, const char *keys, tr_error *error);

/* Every key of `json` but the space-separated `own` ones, as specifiers. `extra` leaves room for so many more. */
typedef struct tr_meta_request {
    json_t *json;
    const char *own;
    uint32_t target, extra;
} tr_meta_request;

tr_status tr_sources_read_meta(tr_graph_sources *sources, tr_meta_request request, tr_meta *meta, tr_error *error);
/* Takes up one of the request's `extra` places. */
void tr_meta_append(tr_meta *meta, const char *key, const char *value);
/* A value in the text form of Default=. */
const char *tr_sources_value_text(tr_graph_sources *sources, const json_t *value);

/* Fills in the declarations, with thunks that are bound in `set`. */
tr_status tr_sources_describe(tr_graph_sources *sources, tr_graph_set *set, tr_error *error);
/* Adds all that they declare, and names the file in an error. */
tr_status tr_sources_declare(const tr_graph_sources *sources, tr_registry *registry, tr_error *error);

bool tr_graph_file_has_suffix(const tr_graph_file *file, const char *suffix);
/* Reads the tables that the sources and the *.tables.json files name. */
tr_status tr_tables_load(tr_graph_revision *revision, tr_graph_files files, tr_error *error);
void tr_tables_free(tr_string_map *tables);
/* `table` has its type, and gets its rows. `text` is UTF-8. `key` is the heading that names the rows, or NULL. */
tr_status tr_table_read_sheet(tr_table *table, tr_bytes text, const char *key, const tr_links *links, tr_error *error);
/* The member of a row that can serve as its weight, or NULL. */
const tr_property *tr_table_weight(const tr_type *row_type, const char *name, tr_error *error);
/* A new row with its defaults; NULL if the name is empty or taken. */
void *tr_table_add_row(tr_table *table, const char *name, tr_error *error);

/* Whether the running classes can take what `fresh` declares. */
tr_status tr_graph_check_revision(const tr_graph_set *running, const tr_graph_set *fresh, tr_error *error);
/* Gives the running classes the overrides and defaults that `fresh` has and they lack. */
void tr_graph_update_classes(tr_graph_set *running, const tr_graph_set *fresh);
