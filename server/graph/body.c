/* Reads the nodes of one function. All of the named ones get their settings, and so their pins, before any is linked.
 */
#include "server/graph/model.h"

static bool is_node(const json_t *json) {
    return json_is_string(json_object_get(json, "node"));
}

/* "@node" and "$variable". Doubling the sign makes it plain text. */
static bool is_reference(const json_t *json) {
    const char *text = json_string_value(json);
    return text && (text[0] == '@' || text[0] == '$') && text[1] != text[0];
}

static void set_literal(tr_pin *pin, json_t *json) {
    const char *text = json_string_value(json);
    bool is_escaped = text && (text[0] == '@' || text[0] == '$');
    json_t *literal = is_escaped ? json_string(text + 1) : json_incref(json);
    tr_pin_set_json(pin, literal, false);
    json_decref(literal);
}

static json_t *value_for(const tr_pin *pin, json_t *spec) {
    const char *key;
    json_t *value;
    json_object_foreach(spec, key, value) {
        if (tr_node_find_pin(pin->node, key) == pin) return value;
    }
    return NULL;
}

/* A literal may add pins behind its own, and those get their turn too. */
static void apply_literals(tr_node *node, json_t *spec, tr_pin_role role) {
    for (uint32_t i = 0; i < node->pins.count && tr_graph_is_sound(node->graph); i++) {
        tr_pin *pin = node->pins.items[i];
        json_t *value = pin->role == role ? value_for(pin, spec) : NULL;
        if (!value) continue;
        if (!is_node(value) && !is_reference(value)) {
            set_literal(pin, value);
        } else if (role == TR_PIN_SETTING) {
            tr_node_fail(node, pin, "it decides what the node is, so it takes a literal and no link");
        }
    }
}

static tr_node *create(tr_graph *graph, const char *id, json_t *spec) {
    if (!is_node(spec)) tr_graph_fail(graph, "node \"%.120s\": expected {\"node\": KIND, PIN: VALUE, ...}", id);
    if (json_object_size(spec) > TR_GRAPH_PINS_MAX) tr_graph_fail(graph, "node \"%.120s\": too many pins", id);
    if (!tr_graph_is_sound(graph)) return NULL;
    tr_node *node = tr_graph_add_node(graph, id, json_string_value(json_object_get(spec, "node")));
    if (!node) return NULL;
    apply_literals(node, spec, TR_PIN_SETTING);
    apply_literals(node, spec, TR_PIN_INPUT);
    for (uint32_t i = 0; i < node->pins.count; i++) {
        const tr_pin *pin = node->pins.items[i];
        if (pin->role == TR_PIN_SETTING && !pin->literal) tr_node_fail(node, pin, "it must be given");
    }
    return node;
}

/* The pin that a link from `holder` means when it names none: the first way in, or the result. */
static tr_pin *usual_pin(const tr_node *node, const tr_pin *holder) {
    if (!node) return NULL;
    tr_pin_role role = holder->role == TR_PIN_THEN ? TR_PIN_EXECUTE : TR_PIN_OUTPUT;
    tr_pin *first = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->pins.count; i++) {
        tr_pin *pin = node->pins.items[i];
        if (pin->role == role && (role == TR_PIN_EXECUTE || strcmp(pin->name, "return") == 0)) return pin;
        if (pin->role == role && count++ == 0) first = pin;
    }
    if (count == 1) return first;
    const char *cause = role == TR_PIN_EXECUTE ? "is pure: it runs when its output is read"
                        : count == 0           ? "has no output"
                                               : "has several outputs; give it a name, and write \"@NAME.PIN\"";
    tr_node_fail(holder->node, holder, "\"%s\" %s", node->id, cause);
    return NULL;
}

static tr_node *spawn_with(tr_node *reader, const char *what, const char *setting) {
    tr_node *node = tr_node_spawn(reader, what);
    tr_pin_set_literal(tr_node_pin_at(node, 0), setting);
    return node;
}

/* ".x" after a struct, and ".health" after a reference. */
static tr_pin *step_into(tr_pin *holder, tr_pin *source, const char *member) {
    const tr_type *type = source->type;
    if (type && type->kind == TR_KIND_STRUCT) {
        tr_node *parts = spawn_with(holder->node, "Break", type->name);
        tr_pin_link(source, tr_node_pin_at(parts, 1));
        return tr_node_pin(parts, member);
    }
    if (type && type->kind == TR_KIND_REF) {
        char *path = tr_graph_format("%s.%s", type->target->name, member);
        tr_node *getter = spawn_with(holder->node, "Get", path);
        free(path);
        tr_pin_link(source, tr_node_pin(getter, "Target"));
        return tr_node_pin(getter, "Value");
    }
    tr_node_fail(holder->node, holder, "%s has no member \"%.60s\"%s", type ? type->name : "a wildcard", member,
                 type ? "" : "; use a Break or a Get node");
    return NULL;
}

static tr_node *named_node(const tr_pin *holder, const char *id) {
    const tr_graph *graph = holder->node->graph;
    tr_node *node = tr_string_map_get(&graph->by_id, id);
    if (node) return node;
    tr_near_miss miss = {.word = id};
    for (uint32_t i = 0; i < graph->nodes.count; i++) tr_near_miss_offer(&miss, graph->nodes.items[i]->id);
    tr_node_fail(holder->node, holder, "there is no node \"%.60s\"%s", id, tr_near_miss_hint(&miss).text);
    return NULL;
}

static tr_pin *follow_reference(tr_pin *holder, const char *reference) {
    char *text = tr_strdup(reference + 1), *rest = text;
    const char *first = strsep(&rest, ".");
    tr_pin *pin;
    if (reference[0] == '$') {
        bool is_self = strcmp(first, "self") == 0;
        pin = usual_pin(is_self ? tr_node_spawn(holder->node, "Self") : spawn_with(holder->node, "Get", first), holder);
    } else {
        tr_node *node = named_node(holder, first);
        pin = rest ? tr_node_pin(node, strsep(&rest, ".")) : usual_pin(node, holder);
    }
    while (pin && rest) pin = step_into(holder, pin, strsep(&rest, "."));
    free(text);
    return pin;
}

static void connect_pins(tr_node *node, json_t *spec, uint32_t depth);

static tr_pin *node_in_place(tr_pin *holder, json_t *spec, uint32_t depth) {
    if (depth == TR_GRAPH_NESTING_MAX) {
        tr_node_fail(holder->node, holder, "nodes nest more than %d deep; name some", TR_GRAPH_NESTING_MAX);
        return NULL;
    }
    char *id = tr_graph_format("%s/%s", holder->node->id, holder->name);
    tr_node *node = create(holder->node->graph, id, spec);
    free(id);
    if (node) connect_pins(node, spec, depth + 1);
    return usual_pin(node, holder);
}

static void connect_pin(tr_pin *pin, json_t *value, uint32_t depth) {
    if (pin->role == TR_PIN_EXECUTE || pin->role == TR_PIN_OUTPUT) {
        tr_node_fail(pin->node, pin, "a link is written at its other end, as \"@%s.%s\"", pin->node->id, pin->name);
    } else if (is_node(value) || is_reference(value)) {
        tr_pin *peer =
            is_node(value) ? node_in_place(pin, value, depth) : follow_reference(pin, json_string_value(value));
        tr_pin_link(pin->role == TR_PIN_THEN ? pin : peer, pin->role == TR_PIN_THEN ? peer : pin);
    } else if (pin->role == TR_PIN_THEN && !json_is_null(value)) {
        tr_node_fail(pin->node, pin, "expected \"@NODE\", or a node");
    }
}

static void connect_pins(tr_node *node, json_t *spec, uint32_t depth) {
    const char *key;
    json_t *value;
    json_object_foreach(spec, key, value) {
        bool is_note = strcmp(key, "node") == 0 || (strcmp(key, "comment") == 0 && !tr_node_find_pin(node, key));
        tr_pin *pin = is_note ? NULL : tr_node_pin(node, key);
        if (pin && value_for(pin, spec) != value) tr_node_fail(node, pin, "it is given twice");
        if (!tr_graph_is_sound(node->graph)) return;
        if (pin) connect_pin(pin, value, depth);
    }
}

static void add_local(tr_graph *graph, const char *name, const json_t *spelling) {
    tr_error error = {.message = "expected a type, such as \"int32\""};
    const char *text = json_string_value(spelling);
    const tr_type *type = text ? tr_registry_type(graph->scope.registry, text, &error) : NULL;
    if (!type) tr_graph_fail(graph, "local \"%.60s\": %s", name, error.message);
    if (type && type->flags & TR_TYPE_WILDCARD) tr_graph_fail(graph, "local \"%.60s\" cannot be a wildcard", name);
    if (tr_function_find_param(graph->function, name)) tr_graph_fail(graph, "local \"%.60s\" is a parameter", name);
    if (graph->locals.count == TR_GRAPH_PINS_MAX) tr_graph_fail(graph, "more than %d locals", TR_GRAPH_PINS_MAX);
    if (tr_graph_is_sound(graph)) tr_vector_push(&graph->locals, (tr_local){.name = name, .type = type});
}

static void read_locals(tr_graph *graph, json_t *locals) {
    for (uint32_t i = 0; i < graph->function->param_count; i++) {
        const tr_property *param = graph->function->params[i];
        tr_vector_push(&graph->locals, (tr_local){.name = param->name, .type = param->type});
    }
    const char *name;
    json_t *spelling;
    json_object_foreach(locals, name, spelling) add_local(graph, name, spelling);
}

void tr_graph_read_body(tr_graph *graph, json_t *body) {
    json_t *nodes = json_object_get(body, "nodes"), *first = json_object_get(body, "then"), *spec;
    const char *id;
    read_locals(graph, json_object_get(body, "locals"));
    const char *start = json_object_get(nodes, "start") ? "start#0" : "start";
    graph->start = tr_node_pin(tr_graph_add_node(graph, start, "Event"), "Then");
    json_object_foreach(nodes, id, spec) {
        if (!*id || strpbrk(id, "./#")) tr_graph_fail(graph, "node \"%.120s\": a name cannot hold . / or #", id);
        create(graph, id, spec);
    }
    if (json_object_size(nodes) > 0 && !first) tr_graph_fail(graph, "\"then\" must say which node runs first");
    json_object_foreach(nodes, id, spec) {
        if (tr_graph_is_sound(graph)) connect_pins(tr_string_map_get(&graph->by_id, id), spec, 0);
    }
    if (first && tr_graph_is_sound(graph)) connect_pin(graph->start, first, 0);
}
