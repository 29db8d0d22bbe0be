/* Classes that are written as graph files: loading, compiling and replacing them. docs/game/graphs.md has the
 * format. */
#pragma once

#include <troupe/node.h>

#include "base/export.h"

/* One whose name ends in .graph.json declares a class, and one that ends in .tables.json declares tables. The others
 * may be the tables that those name. */
typedef struct tr_graph_file {
    const char *name, *text;
    size_t size;
} tr_graph_file;

typedef struct tr_graph_files {
    const tr_graph_file *items;
    uint32_t count;
} tr_graph_files;

/* Reads the .json, .csv and .tsv files of a folder, in order of name. After a failure there is nothing to free. */
TR_INTERNAL tr_status tr_graph_files_read(const char *folder, tr_graph_files *files, tr_error *error);
TR_INTERNAL void tr_graph_files_free(tr_graph_files *files);
/* Sets `folder` to NAME.graphs, for the module NAME.so. */
TR_INTERNAL void tr_graph_folder_beside(const char *module_path, tr_string *folder);
/* Changes when such a file is added, removed or written, without reading any. */
TR_INTERNAL uint64_t tr_graph_folder_stamp(const char *folder);

typedef struct tr_graph_options {
    const tr_registry *registry; /* the game's; outlives the set */
    /* An event was stopped. Called on the thread that ran it; may be NULL. */
    void (*log)(void *user, const void *self, const char *text);
    /* Shows each function's nodes as written, and again once they are expanded; may be NULL. */
    void (*inspect)(void *user, const tr_graph *graph, bool expanded);
    void *user;
    bool checks_row_names; /* refuses a literal row name that its table lacks, which would only run Row Not Found */
} tr_graph_options;

typedef struct tr_graph_set tr_graph_set;

/* Declares and compiles all of the files, or none. An error names the file, the function, the node and the pin. The
 * set keeps nothing of `files`, and must outlive every object of its classes. */
TR_INTERNAL tr_graph_set *tr_graph_set_load(const tr_graph_options *options, tr_graph_files files, tr_error *error);
/* Loads `folder`; or if that is NULL, the one beside the game's module, which need not exist. */
TR_INTERNAL tr_graph_set *tr_graph_set_open(const tr_graph_options *options, const char *module_path,
                                            const char *folder, tr_error *error);
/* A module's types with those of the graphs beside it, kept for the life of the process. Python finds it by name. */
TR_INTERNAL const tr_registry *tr_game_open_types(const char *module_path, tr_error *error);
TR_INTERNAL void tr_graph_set_destroy(tr_graph_set *set);
/* The game's types and the graphs'. It is the same after a revision. */
TR_INTERNAL const tr_registry *tr_graph_set_registry(const tr_graph_set *set);
/* How many classes the graphs declare. */
TR_INTERNAL uint32_t tr_graph_set_count(const tr_graph_set *set);

typedef struct tr_table {
    char *name, *file;
    const tr_type *type; /* map<string,ROW> */
    tr_map rows;
} tr_table;

/* The installed revision's; NULL past the last. */
TR_INTERNAL const tr_table *tr_graph_set_table_at(const tr_graph_set *set, uint32_t index);

typedef struct tr_graph_revision tr_graph_revision;

/* Compiles changed files against the running classes, and refuses what those cannot take. It may run on another
 * thread while graphs do, but only one revision may be pending at a time. */
TR_INTERNAL tr_graph_revision *tr_graph_set_revise(tr_graph_set *set, tr_graph_files files, tr_error *error);
/* Takes the revision over, while no graph runs. This is the one time that descriptors change: a class may gain an
 * override, and its default object new values. */
TR_INTERNAL void tr_graph_set_install(tr_graph_set *set, tr_graph_revision *revision);
TR_INTERNAL void tr_graph_revision_discard(tr_graph_revision *revision);

struct json_t;

/* Both return a new reference. The catalogue is an array of {"title", "tooltip", "category", "pins"}: node kinds,
 * then the registry's functions and events. A graph is given as a file would hold it, with the type of each pin. */
TR_INTERNAL struct json_t *tr_graph_catalogue(const tr_registry *registry);
TR_INTERNAL struct json_t *tr_graph_to_jansson(const tr_graph *graph);
/* "Class.Function". */
TR_INTERNAL const char *tr_graph_name(const tr_graph *graph);
TR_INTERNAL const char *tr_graph_file_name(const tr_graph *graph);
/* Appends a Graphviz subgraph. */
TR_INTERNAL void tr_graph_to_dot(const tr_graph *graph, tr_string *out);
