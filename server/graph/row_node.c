/* Get Data Table Row: an output that has the row type of the chosen table. It uses only the public API. */
#include <troupe/node.h>

static void allocate_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
    tr_node_add_pin(node, TR_PIN_SETTING, "Table", "string");
    tr_node_add_pin(node, TR_PIN_INPUT, "Row Name", "string");
    tr_node_add_pin(node, TR_PIN_THEN, "Then", NULL);
    tr_node_add_pin(node, TR_PIN_THEN, "Row Not Found", NULL);
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Out Row", "any");
}

static void literal_changed(tr_node *node, tr_pin *pin) {
    if (pin != tr_node_pin(node, "Table")) return;
    const tr_type *type;
    tr_node_table(node, tr_pin_text(pin), &type);
    tr_pin_set_type(tr_node_pin(node, "Out Row"), type ? type->element->name : "any");
}

static void expand(tr_node *node) {
    const tr_type *type;
    const tr_map *rows = tr_node_table(node, tr_pin_text(tr_node_pin(node, "Table")), &type);
    tr_node *find = tr_node_spawn(node, "Table.FindRow"), *branch = tr_node_spawn(node, "Branch");
    tr_pin_set_value(tr_node_pin(find, "rows"), type, rows);
    tr_pin_link(tr_node_pin(find, "Then"), tr_node_pin(branch, "Execute"));
    tr_pin_link(tr_node_pin(find, "return"), tr_node_pin(branch, "Condition"));

    tr_pin_move(tr_node_pin(node, "Execute"), tr_node_pin(find, "Execute"));
    tr_pin_move(tr_node_pin(node, "Row Name"), tr_node_pin(find, "name"));
    tr_pin_move(tr_node_pin(node, "Out Row"), tr_node_pin(find, "row"));
    tr_pin_move(tr_node_pin(node, "Then"), tr_node_pin(branch, "True"));
    tr_pin_move(tr_node_pin(node, "Row Not Found"), tr_node_pin(branch, "False"));
}

TR_NODE_KIND(row, .title = "Get Data Table Row", .tooltip = "Looks a row up by its name.", .category = "Tables",
             .allocate_pins = allocate_pins, .literal_changed = literal_changed, .expand = expand)
