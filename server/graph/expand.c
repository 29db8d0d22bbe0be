/* From nodes as written to primitives whose pins all have types. */
#include <troupe/thunk.h>

#include "base/suggest.h"
#include "server/graph/model.h"

enum { GENERATIONS_MAX = 16 };

static bool is_live(const tr_pin *pin) {
    return !pin->is_removed && !pin->node->is_expanded;
}

static bool is_undecided(const tr_pin *pin) {
    return is_live(pin) && pin->declared && !pin->type;
}

static bool is_single(const tr_pin *pin) {
    return pin->declared->kind == TR_KIND_WILDCARD;
}

/* A function's metadata says which of its wildcards are tied. */
static void spread_in_call(tr_node *node, const tr_pin *decided) {
    const tr_type *types[TR_PARAMS_MAX] = {0};
    for (uint32_t i = 0; i < node->pins.count; i++) {
        const tr_pin *pin = node->pins.items[i];
        if (pin->property && pin->property->wildcard) types[pin->property->index] = pin->type;
    }
    tr_error error;
    if (tr_function_resolve(node->function, types, &error) != TR_OK) {
        tr_node_fail(node, decided, "%s", error.message);
        return;
    }
    for (uint32_t i = 0; i < node->pins.count; i++) {
        tr_pin *pin = node->pins.items[i];
        if (is_undecided(pin)) pin->type = types[pin->property->index];
    }
}

/* The wildcards of a built-in node are all of one type, or arrays of it. */
static void spread_in_primitive(tr_node *node, const tr_pin *decided) {
    const tr_type *element = is_single(decided) ? decided->type : decided->type->element;
    for (uint32_t i = 0; i < node->pins.count; i++) {
        tr_pin *pin = node->pins.items[i];
        if (is_undecided(pin)) pin->type = is_single(pin) ? element : tr_type_container(TR_KIND_ARRAY, NULL, element);
    }
}

static void spread(tr_pin *decided) {
    tr_node *node = decided->node;
    if (node->function) {
        spread_in_call(node, decided);
    } else if (node->primitive) {
        spread_in_primitive(node, decided);
    }
}

static void decide(tr_pin *pin, const tr_type *type) {
    if (!is_single(pin) && pin->declared->kind != type->kind) {
        tr_node_fail(pin->node, pin, "it is %s, and cannot be linked to %s", pin->declared->name, type->name);
        return;
    }
    pin->type = type;
    spread(pin);
}

/* A container binds harder than a single value, which may still be converted; and a source harder than its reader. */
typedef enum evidence { CONTAINERS, SOURCES, READERS, EVIDENCE_COUNT } evidence;

static bool follow_links(tr_graph *graph, evidence strength) {
    bool changed = false;
    for (uint32_t i = 0; i < graph->pins.count && tr_graph_is_sound(graph); i++) {
        tr_pin *input = graph->pins.items[i], *source = tr_pin_peer(input);
        if (!source || input->role != TR_PIN_INPUT || !is_live(input)) continue;
        tr_pin *open = input->type ? source : input, *known = input->type ? input : source;
        if (!is_undecided(open) || !known->type) continue;
        if ((!is_single(open) ? CONTAINERS : open == input ? SOURCES : READERS) != strength) continue;
        decide(open, known->type);
        changed = true;
    }
    return changed;
}

void tr_graph_infer(tr_graph *graph) {
    for (uint32_t i = 0; i < graph->pins.count; i++) {
        tr_pin *pin = graph->pins.items[i];
        if (is_live(pin) && pin->value && pin->type != pin->declared) spread(pin);
    }
    evidence strength = CONTAINERS;
    while (strength < EVIDENCE_COUNT && tr_graph_is_sound(graph)) {
        strength = follow_links(graph, strength) ? CONTAINERS : strength + 1;
    }
}

static const char *spelling_of(const json_t *literal) {
    if (json_is_boolean(literal)) return "bool";
    if (json_is_number(literal)) return json_is_integer(literal) ? "int32" : "float";
    return json_is_string(literal) ? "string" : NULL;
}

/* The last resort: a wildcard that no link decides takes the type that its literal looks like. */
static void infer_from_literals(tr_graph *graph) {
    for (uint32_t i = 0; i < graph->pins.count && tr_graph_is_sound(graph); i++) {
        tr_pin *pin = graph->pins.items[i];
        if (!is_undecided(pin) || !is_single(pin) || !spelling_of(pin->literal)) continue;
        decide(pin, tr_registry_type(graph->scope.registry, spelling_of(pin->literal), NULL));
        tr_graph_infer(graph);
    }
}

static tr_hint mend_for(const tr_pin *source, const tr_pin *pin) {
    if (source->type->kind == TR_KIND_REF && pin->type->kind == TR_KIND_REF) return (tr_hint){"; use a Cast"};
    if (pin->type->kind == TR_KIND_STRING) return (tr_hint){"; use Value.ToString"};
    if (!tr_type_is_real(source->type) || !tr_type_is_integer(pin->type)) return (tr_hint){""};

    const tr_function *function = source->node->function;
    char twin[96] = "";
    if (function) snprintf(twin, sizeof twin, "%s.%sInt", function->scope, function->name);
    bool has_twin = function && tr_registry_find_function(pin->node->graph->scope.registry, twin);
    tr_hint mend;
    snprintf(mend.text, sizeof mend.text, "; use %s", has_twin ? twin : "Math.Round or Math.Floor");
    return mend;
}

static void check_link(const tr_pin *pin) {
    const tr_pin *source = tr_pin_peer(pin);
    if (!source || !source->type || !pin->type || tr_graph_can_pass(source->type, pin->type)) return;
    /* The Get behind a "$name" is in no file, so its variable says more than its id. */
    char *what = source->node->variable.type ? tr_graph_format("%s", tr_pin_text(tr_node_pin(source->node, "Variable")))
                                             : tr_graph_format("pin \"%s\" of \"%s\"", source->name, source->node->id);
    tr_node_fail(pin->node, pin, "it takes %s, but %s is %s%s", pin->type->name, what, source->type->name,
                 mend_for(source, pin).text);
    free(what);
}

static void check_settings(const tr_node *node) {
    for (uint32_t i = 0; i < node->pins.count; i++) {
        const tr_pin *pin = node->pins.items[i];
        if (pin->role == TR_PIN_SETTING && !pin->literal && !pin->value) tr_node_fail(node, pin, "it must be given");
    }
}

static void expand_node(tr_node *node) {
    if (node->generation == GENERATIONS_MAX) {
        tr_node_fail(node, NULL, "%s is still expanding after %d rounds", node->title, GENERATIONS_MAX);
        return;
    }
    node->kind->expand(node);
    for (uint32_t i = 0; i < node->pins.count; i++) {
        const tr_pin *pin = node->pins.items[i];
        if (pin->is_moved || (!pin->link && !pin->is_target)) continue;
        tr_node_fail(node, pin, "the expansion of %s left this link behind", node->title);
    }
    node->is_expanded = true;
}

/* Checks nodes while they still have the names that their author knows, and expands those that are not primitives. */
static void expand_round(tr_graph *graph, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) check_settings(graph->nodes.items[i]);
    tr_graph_infer(graph);
    for (uint32_t i = 0; i < graph->pins.count; i++) {
        if (is_live(graph->pins.items[i])) check_link(graph->pins.items[i]);
    }
    for (uint32_t i = first; i < end && tr_graph_is_sound(graph); i++) {
        if (!graph->nodes.items[i]->primitive) expand_node(graph->nodes.items[i]);
    }
}

void tr_graph_expand(tr_graph *graph) {
    uint32_t done = 0;
    while (done < graph->nodes.count && tr_graph_is_sound(graph)) {
        uint32_t end = graph->nodes.count;
        expand_round(graph, done, end);
        done = end;
    }
    infer_from_literals(graph);
    for (uint32_t i = 0; i < graph->pins.count && tr_graph_is_sound(graph); i++) {
        tr_pin *pin = graph->pins.items[i];
        if (!is_live(pin)) continue;
        if (is_undecided(pin)) tr_node_fail(pin->node, pin, "nothing decides its type; link it to something typed");
        if (pin->type && pin->type->size > TR_GRAPH_VALUE_MAX) tr_node_fail(pin->node, pin, "its type is too large");
        check_link(pin);
        tr_pin_literal(pin);
    }
}
