/* Graphs, their nodes and their mistakes. */
#include <ctype.h>
#include <stdarg.h>

#include "server/graph/model.h"

char *tr_graph_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) abort();
    va_end(arguments);
    return text;
}

tr_graph *tr_graph_create(const tr_registry *registry) {
    tr_graph *graph = tr_alloc(1, sizeof *graph);
    graph->scope.registry = registry;
    return graph;
}

void tr_graph_destroy(tr_graph *graph) {
    if (!graph) return;
    for (uint32_t i = 0; i < graph->pins.count; i++) tr_pin_free(graph->pins.items[i]);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        tr_node *node = graph->nodes.items[i];
        tr_vector_free(&node->pins);
        free(node->id);
        free(node->title);
        free(node);
    }
    tr_vector_free(&graph->pins);
    tr_vector_free(&graph->nodes);
    tr_vector_free(&graph->locals);
    tr_string_map_free(&graph->by_id);
    free(graph->name);
    free(graph);
}

const char *tr_graph_name(const tr_graph *graph) {
    return graph->name ? graph->name : "";
}

const char *tr_graph_file_name(const tr_graph *graph) {
    return graph->scope.file ? graph->scope.file : "";
}

static TR_PRINTF(2, 0) bool keep_mistake(tr_graph *graph, const char *format, va_list arguments) {
    if (!tr_graph_is_sound(graph)) return false;
    graph->error.status = TR_ERR_INVALID;
    vsnprintf(graph->error.message, sizeof graph->error.message, format, arguments);
    return true;
}

void tr_graph_fail(tr_graph *graph, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    keep_mistake(graph, format, arguments);
    va_end(arguments);
}

void tr_node_fail(const tr_node *node, const tr_pin *pin, const char *format, ...) {
    if (!node) return;
    va_list arguments;
    va_start(arguments, format);
    bool is_first = keep_mistake(node->graph, format, arguments);
    va_end(arguments);
    if (!is_first) return;
    tr_error *error = &node->graph->error;
    if (pin) {
        tr_fail_within(error, error->status, "node \"%.120s\", pin \"%.60s\"", node->id, pin->name);
    } else {
        tr_fail_within(error, error->status, "node \"%.120s\"", node->id);
    }
}

tr_status tr_graph_take_error(tr_graph *graph, tr_error *error) {
    tr_status status = graph->error.status;
    if (error && status != TR_OK) *error = graph->error;
    graph->error.status = TR_OK;
    return status;
}

tr_node *tr_graph_add_node(tr_graph *graph, const char *id, const char *what) {
    if (graph->nodes.count == TR_GRAPH_NODES_MAX) tr_graph_fail(graph, "more than %d nodes", TR_GRAPH_NODES_MAX);
    if (tr_string_map_get(&graph->by_id, id)) tr_graph_fail(graph, "two nodes are named \"%.120s\"", id);
    if (!tr_graph_is_sound(graph)) return NULL;

    tr_node *node = tr_alloc(1, sizeof *node);
    *node = (tr_node){.graph = graph, .id = tr_strdup(id)};
    tr_vector_push(&graph->nodes, node);
    tr_string_map_add(&graph->by_id, node->id, node);
    tr_node_choose_kind(node, what);
    if (!node->kind) return NULL;
    if (node->kind->allocate_pins) node->kind->allocate_pins(node);
    return node;
}

tr_node *tr_node_spawn(tr_node *expanding, const char *what) {
    if (!expanding) return NULL;
    char *id = tr_graph_format("%s#%u", expanding->id, ++expanding->spawned);
    tr_node *node = tr_graph_add_node(expanding->graph, id, what);
    free(id);
    if (node) node->generation = expanding->generation + 1;
    return node;
}

tr_pin *tr_node_find_pin(const tr_node *node, const char *name) {
    tr_pin *alike = NULL;
    for (uint32_t i = 0; i < node->pins.count; i++) {
        tr_pin *pin = node->pins.items[i];
        if (strcmp(pin->name, name) == 0) return pin;
        if (!alike && tr_spelling_same_name(pin->name, name)) alike = pin;
    }
    return alike;
}

tr_pin *tr_node_pin(const tr_node *node, const char *name) {
    tr_pin *pin = node ? tr_node_find_pin(node, name) : NULL;
    if (pin || !node) return pin;
    tr_near_miss miss = {.word = name};
    tr_string names = {0};
    for (uint32_t i = 0; i < node->pins.count; i++) {
        tr_near_miss_offer(&miss, node->pins.items[i]->name);
        tr_string_appendf(&names, "%s%s", i ? ", " : "; it has ", node->pins.items[i]->name);
    }
    tr_hint hint = tr_near_miss_hint(&miss);
    tr_node_fail(node, NULL, "%s has no pin \"%.60s\"%s", node->title, name,
                 miss.best ? hint.text : tr_string_text(&names));
    tr_string_free(&names);
    return NULL;
}

tr_pin *tr_node_pin_at(const tr_node *node, uint32_t index) {
    return node && index < node->pins.count ? node->pins.items[index] : NULL;
}

void tr_node_keep_pins(tr_node *node, uint32_t count) {
    while (node->pins.count > count) tr_node_remove_pin(node->pins.items[node->pins.count - 1]);
}

void tr_node_count_pins(tr_node *node, uint32_t fixed, uint32_t count, tr_pin_role role, const char *prefix) {
    tr_node_keep_pins(node, fixed + count);
    for (uint32_t i = node->pins.count - fixed; i < count; i++) {
        char *name = tr_graph_format("%s %u", prefix, i);
        tr_node_add_pin(node, role, name, "any");
        free(name);
    }
}

bool tr_node_is_pure(const tr_node *node) {
    for (uint32_t i = 0; i < node->pins.count; i++) {
        if (node->pins.items[i]->role == TR_PIN_EXECUTE) return false;
    }
    return true;
}

const tr_registry *tr_node_registry(const tr_node *node) {
    return node ? node->graph->scope.registry : NULL;
}

const tr_class *tr_node_class(const tr_node *node) {
    return node ? node->graph->scope.cls : NULL;
}

const tr_map *tr_node_table(const tr_node *node, const char *name, const tr_type **type) {
    const tr_string_map *tables = node ? node->graph->scope.tables : NULL;
    const tr_table *table = tables ? tr_string_map_get(tables, name) : NULL;
    *type = table ? table->type : NULL;
    if (table) return &table->rows;
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; tables && i < tables->entries.count; i++)
        tr_near_miss_offer(&miss, tables->entries.items[i].key);
    tr_node_fail(node, NULL, "no graph declares the table \"%.60s\"%s", name, tr_near_miss_hint(&miss).text);
    return NULL;
}

const tr_type *tr_node_reference_type(tr_node *node, const tr_class *cls) {
    char *spelling = tr_graph_format("ref<%s>", cls ? cls->name : "tr_object");
    const tr_type *type = tr_registry_type(tr_node_registry(node), spelling, NULL);
    free(spelling);
    return type;
}
