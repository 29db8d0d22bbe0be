/* What the rest of an event reads from before its Later node. A class is made to keep that, so that the collector sees
 * its references, and a later revision finds each value by name. */
#include <inttypes.h>

#include "server/graph/compiler.h"

typedef struct liveness {
    tr_compiler *compiler;
    tr_later later;
    bool is_before; /* the first of two walks, which marks what can run before the wait */
    TR_VECTOR(tr_node *) nodes;
    TR_VECTOR(tr_property_decl) properties;
} liveness;

static void keep(liveness *found, tr_graph_cell cell, const char *node, const char *name) {
    if (cell.operand == TR_NONE || tr_operand_home(cell.operand) != TR_HOME_FRAME) return;
    char *label = tr_graph_format("%s%s%s", node, *node ? "." : "", name);
    uint64_t hash = tr_hash_bytes(1, label, strlen(label));
    tr_property_decl property = {.name = tr_graph_format("value_%" PRIx64, hash), .type = cell.type->name};
    tr_vector_push(&found->properties, property);
    tr_vector_push(&found->later.continuation->kept, (tr_kept_value){cell.type, cell.operand, label});
}

static void reach(liveness *found, tr_node *node) {
    if (node->walk == found->compiler->walk) return;
    node->walk = found->compiler->walk;
    node->precedes_wait |= found->is_before;
    tr_vector_push(&found->nodes, node);
}

static void visit_local(liveness *found, tr_local *local) {
    if (local->walk == found->compiler->walk) return;
    local->walk = found->compiler->walk;
    local->precedes_wait |= found->is_before;
    if (!found->is_before && local->precedes_wait)
        keep(found, (tr_graph_cell){local->type, local->operand}, "", local->name);
}

/* A Later node's own output is read only before its wait. */
static void visit_output(liveness *found, tr_pin *output) {
    if (found->is_before || output->walk == found->compiler->walk) return;
    output->walk = found->compiler->walk;
    if (!output->node->precedes_wait || tr_node_find_pin(output->node, "Resumed")) return;
    keep(found, (tr_graph_cell){output->type, output->place}, output->node->id, output->name);
}

static void visit(liveness *found, const tr_node *node) {
    if (node->variable.type && node->variable.home == TR_HOME_FRAME) {
        visit_local(found, &node->graph->locals.items[node->variable.local]);
    }
    for (uint32_t i = 0; i < node->pins.count; i++) {
        tr_pin *pin = node->pins.items[i], *peer = tr_pin_peer(pin);
        if (!peer || (found->is_before && pin == found->later.pin)) continue;
        if (peer->role == TR_PIN_EXECUTE || tr_node_is_pure(peer->node)) {
            reach(found, peer->node);
        } else {
            visit_output(found, peer);
        }
    }
}

/* Visits all that can run from a TR_PIN_THEN on, and the pure nodes that those read. */
static void walk_from(liveness *found, const tr_pin *then) {
    tr_pin *first = tr_pin_peer(then);
    found->compiler->walk++;
    found->nodes.count = 0;
    if (first) reach(found, first->node);
    for (uint32_t i = 0; i < found->nodes.count; i++) visit(found, found->nodes.items[i]);
}

static void mark_before(liveness *found) {
    tr_graph *graph = found->compiler->graph;
    for (uint32_t i = 0; i < graph->nodes.count; i++) graph->nodes.items[i]->precedes_wait = false;
    for (uint32_t i = 0; i < graph->locals.count; i++) {
        graph->locals.items[i].precedes_wait = i < found->compiler->code->params.count;
    }
    found->is_before = true;
    walk_from(found, graph->start);
    found->is_before = false;
}

static void declare_capture(liveness *found) {
    tr_registry *registry = found->compiler->registry;
    char *name = tr_graph_format("tr_graph_kept_%" PRIu32, tr_registry_class_count(registry));
    tr_class_decl capture = {name, .properties = found->properties.items, .property_count = found->properties.count};
    tr_error error;
    if (tr_registry_add(registry, &(tr_decls){.classes = &capture, .class_count = 1}, &error) != TR_OK) {
        tr_graph_fail(found->compiler->graph, "it keeps too much for later: %s", error.message);
    }
    found->later.continuation->capture = tr_registry_find_class(registry, name);
    found->compiler->code->uses_state = true;
    free(name);
}

static void find_live_values(tr_compiler *compiler, tr_later later) {
    liveness found = {.compiler = compiler, .later = later};
    mark_before(&found);
    walk_from(&found, later.pin);
    later.continuation->waits_for_each_call &= found.properties.count > 0;
    if (found.properties.count > 0) declare_capture(&found);
    for (uint32_t i = 0; i < found.properties.count; i++) free((char *)found.properties.items[i].name);
    tr_vector_free(&found.properties);
    tr_vector_free(&found.nodes);
}

void tr_compile_continuations(tr_compiler *compiler) {
    for (uint32_t i = 0; i < compiler->laters.count; i++) find_live_values(compiler, compiler->laters.items[i]);
}
