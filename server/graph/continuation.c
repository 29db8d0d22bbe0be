/* What the rest of an event reads from before its Later node. A class is made to keep that, so that the collector sees
 * its references, and a later revision finds each value by name. */
#include <inttypes.h>

#include "server/graph/compiler.h"

typedef struct survey {
    tr_compiler *compiler;
    tr_continuation *continuation;
    TR_VECTOR(tr_node *) nodes;
    TR_VECTOR(tr_property_decl) properties;
} survey;

static void keep(survey *found, tr_graph_cell cell, const char *node, const char *name) {
    if (cell.operand == TR_NONE || tr_operand_home(cell.operand) != TR_HOME_FRAME) return;
    char *label = tr_graph_format("%s%s%s", node, *node ? "." : "", name);
    uint64_t hash = tr_hash_bytes(1, label, strlen(label));
    tr_property_decl property = {.name = tr_graph_format("value_%" PRIx64, hash), .type = cell.type->name};
    tr_vector_push(&found->properties, property);
    tr_vector_push(&found->continuation->kept, cell);
    tr_vector_push(&found->continuation->labels, label);
}

static void reach(survey *found, tr_node *node) {
    if (node->walk == found->compiler->walk) return;
    node->walk = found->compiler->walk;
    tr_vector_push(&found->nodes, node);
}

static void visit(survey *found, const tr_node *node) {
    uint32_t walk = found->compiler->walk;
    bool is_local = node->variable.type && node->variable.home == TR_HOME_FRAME;
    tr_local *local = is_local ? &node->graph->locals.items[node->variable.local] : NULL;
    if (local && local->walk != walk) {
        local->walk = walk;
        keep(found, (tr_graph_cell){local->type, local->operand}, "", local->name);
    }
    for (uint32_t i = 0; i < node->pins.count; i++) {
        tr_pin *peer = tr_pin_peer(node->pins.items[i]);
        if (!peer) continue;
        if (peer->role == TR_PIN_EXECUTE || tr_node_is_pure(peer->node)) {
            reach(found, peer->node);
        } else if (peer->walk != walk) {
            peer->walk = walk;
            keep(found, (tr_graph_cell){peer->type, peer->place}, peer->node->id, peer->name);
        }
    }
}

static void declare_keeper(survey *found) {
    tr_registry *registry = found->compiler->registry;
    char *name = tr_graph_format("tr_graph_kept_%" PRIu32, tr_registry_class_count(registry));
    tr_class_decl keeper = {name, .properties = found->properties.items, .property_count = found->properties.count};
    tr_error error;
    if (tr_registry_add(registry, &(tr_decls){.classes = &keeper, .class_count = 1}, &error) != TR_OK) {
        tr_graph_fail(found->compiler->graph, "it keeps too much for later: %s", error.message);
    }
    found->continuation->keeper = tr_registry_find_class(registry, name);
    found->compiler->code->uses_state = true;
    free(name);
}

static void survey_later(tr_compiler *compiler, tr_later later) {
    survey found = {.compiler = compiler, .continuation = later.continuation};
    tr_pin *first = tr_pin_peer(later.pin);
    compiler->walk++;
    if (first) reach(&found, first->node);
    for (uint32_t i = 0; i < found.nodes.count; i++) visit(&found, found.nodes.items[i]);
    if (found.properties.count > 0) declare_keeper(&found);
    for (uint32_t i = 0; i < found.properties.count; i++) free((char *)found.properties.items[i].name);
    tr_vector_free(&found.properties);
    tr_vector_free(&found.nodes);
}

void tr_compile_continuations(tr_compiler *compiler) {
    for (uint32_t i = 0; i < compiler->laters.count; i++) survey_later(compiler, compiler->laters.items[i]);
}
