/* Get Variant Data By Type: an output that is typed by the value of an input. It uses only the public API. */
#include <stdio.h>
#include <troupe/node.h>

#include "reflect/library/lookups.h"

static const tr_function *reader_of(tr_node *node) {
    const tr_registry *registry = tr_node_registry(node);
    const tr_variant_type *type = tr_pin_literal(tr_node_pin(node, "Enum Type"));
    switch (type ? *type : TR_VARIANT_DEFAULT) {
    case TR_VARIANT_BOOL: return tr_registry_find_function(registry, "Variant.GetBool");
    case TR_VARIANT_COLOR: return tr_registry_find_function(registry, "Variant.GetColor");
    case TR_VARIANT_FLOAT: return tr_registry_find_function(registry, "Variant.GetFloat");
    default: return NULL;
    }
}

static void allocate_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_THEN, "Then", NULL);
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Out Value", "any");
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_SETTING, "Enum Type", "tr_variant_type"), "Default");
    tr_node_add_pin(node, TR_PIN_INPUT, "In Data", "string");
}

static void literal_changed(tr_node *node, tr_pin *pin) {
    if (pin != tr_node_pin(node, "Enum Type")) return;
    const tr_function *reader = reader_of(node);
    tr_pin_set_type(tr_node_pin(node, "Out Value"), reader ? reader->params[1]->type->name : "any");
}

static void expand(tr_node *node) {
    const tr_function *reader = reader_of(node);
    if (!reader) {
        tr_node_fail(node, tr_node_pin(node, "Enum Type"), "Default reads nothing; choose Bool, Color or Float");
        return;
    }
    char name[64];
    snprintf(name, sizeof name, "%s.%s", reader->scope, reader->name);
    tr_node *call = tr_node_spawn(node, name);
    tr_pin_move(tr_node_pin(node, "Execute"), tr_node_pin(call, "Execute"));
    tr_pin_move(tr_node_pin(node, "Then"), tr_node_pin(call, "Then"));
    tr_pin_move(tr_node_pin(node, "In Data"), tr_node_pin(call, "data"));
    tr_pin_move(tr_node_pin(node, "Out Value"), tr_node_pin(call, "value"));
}

TR_NODE_KIND(variant, .title = "Get Variant Data By Type", .tooltip = "a custom node",
             .category = "BlueprintVariantNodes", .allocate_pins = allocate_pins, .literal_changed = literal_changed,
             .expand = expand)
