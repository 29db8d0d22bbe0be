/* A graph as JSON, and as a Graphviz drawing. */
#include "server/graph/model.h"

static json_t *pin_to_jansson(const tr_pin *pin) {
    const tr_pin *peer = tr_pin_peer(pin);
    if (peer) return json_sprintf("@%s.%s", peer->node->id, peer->name);
    if (pin->literal_is_text && pin->value) return tr_value_to_jansson(pin->type, pin->value, NULL);
    return pin->literal ? json_incref(pin->literal) : pin->value ? json_string("(given by the expansion)") : NULL;
}

static json_t *node_to_jansson(const tr_node *node) {
    json_t *json = json_pack("{ss}", "node", node->title), *types = json_object();
    for (uint32_t i = 0; i < node->pins.count; i++) {
        const tr_pin *pin = node->pins.items[i];
        json_t *value = pin_to_jansson(pin);
        if (value) json_object_set_new(json, pin->name, value);
        if (!pin->declared || pin->role == TR_PIN_SETTING) continue;
        json_object_set_new(types, pin->name, json_string((pin->type ? pin->type : pin->declared)->name));
    }
    if (json_object_size(types) > 0) json_object_set(json, "types", types);
    json_decref(types);
    return json;
}

json_t *tr_graph_to_jansson(const tr_graph *graph) {
    json_t *nodes = json_object();
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const tr_node *node = graph->nodes.items[i];
        bool is_start = graph->start && node == graph->start->node;
        if (!node->is_expanded && !is_start) json_object_set_new(nodes, node->id, node_to_jansson(node));
    }
    return json_pack("{so? so}", "then", graph->start ? pin_to_jansson(graph->start) : NULL, "nodes", nodes);
}

/* For a quoted name or a record's label. Control characters would end up in the drawing, so they become spaces. */
static void append_escaped(tr_string *out, const char *text) {
    for (; *text; text++) {
        if (strchr("\"\\{}|<>&", *text)) tr_string_append(out, "\\", 1);
        tr_string_append(out, (unsigned char)*text < ' ' ? " " : text, 1);
    }
}

static void append_name(tr_string *out, const tr_node *node) {
    tr_string_append(out, "\"", 1);
    append_escaped(out, tr_graph_name(node->graph));
    tr_string_append(out, " ", 1);
    append_escaped(out, node->id);
    tr_string_append(out, "\"", 1);
}

static uint32_t port_of(const tr_pin *pin) {
    uint32_t index = 0;
    while (pin->node->pins.items[index] != pin) index++;
    return index;
}

static void append_ports(tr_string *out, const tr_node *node, bool outputs) {
    const char *separator = "";
    for (uint32_t i = 0; i < node->pins.count; i++) {
        const tr_pin *pin = node->pins.items[i];
        bool is_output = pin->role == TR_PIN_THEN || pin->role == TR_PIN_OUTPUT;
        if (is_output != outputs || (!pin->link && !pin->is_target && !pin->literal)) continue;
        tr_string_appendf(out, "%s<p%u> ", separator, i);
        append_escaped(out, pin->name);
        tr_string literal = {0};
        if (pin->literal) tr_json_print(pin->literal, 0, &literal);
        if (pin->literal) tr_string_append(out, " = ", 3);
        append_escaped(out, tr_string_text(&literal));
        tr_string_free(&literal);
        separator = "|";
    }
}

static void append_node(tr_string *out, const tr_node *node) {
    bool is_start = node->graph->start && node == node->graph->start->node;
    tr_string_append(out, "    ", 4);
    append_name(out, node);
    tr_string_appendf(out, " [fillcolor=\"%s\", label=\"",
                      is_start                ? "#f6d5d0"
                      : tr_node_is_pure(node) ? "#dcedd5"
                                              : "#d6e4f5");
    append_escaped(out, node->title);
    tr_string_appendf(out, "|{{");
    append_ports(out, node, false);
    tr_string_appendf(out, "}|{");
    append_ports(out, node, true);
    tr_string_appendf(out, "}}\"];\n");
}

static void append_link(tr_string *out, const tr_pin *holder) {
    const tr_pin *peer = tr_pin_peer(holder);
    if (!peer) return;
    bool is_control = holder->role == TR_PIN_THEN;
    const tr_pin *from = is_control ? holder : peer, *to = is_control ? peer : holder;
    tr_string_append(out, "    ", 4);
    append_name(out, from->node);
    tr_string_appendf(out, ":p%u:e -> ", port_of(from));
    append_name(out, to->node);
    tr_string_appendf(out, ":p%u:w [%s];\n", port_of(to), is_control ? "penwidth=2, weight=4" : "color=\"#4a8a3c\"");
}

void tr_graph_to_dot(const tr_graph *graph, tr_string *out) {
    tr_string_appendf(out, "  subgraph \"cluster ");
    append_escaped(out, tr_graph_name(graph));
    tr_string_appendf(out, "\" {\n    label=\"");
    append_escaped(out, tr_graph_name(graph));
    tr_string_appendf(out, "\";\n    node [shape=record, style=filled];\n");
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const tr_node *node = graph->nodes.items[i];
        if (node->is_expanded) continue;
        append_node(out, node);
        for (uint32_t k = 0; k < node->pins.count; k++) append_link(out, node->pins.items[k]);
    }
    tr_string_appendf(out, "  }\n");
}
