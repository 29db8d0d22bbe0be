/* The nodes that read data tables. Their outputs have the row type of the chosen table. */
#include "server/graph/set.h"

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

static void check_row_name(tr_node *node, const tr_type *type, const tr_map *rows) {
    tr_pin *pin = tr_node_pin(node, "Row Name");
    const tr_string *name = tr_pin_literal(pin);
    if (!rows || !name || tr_map_find(type, rows, name)) return;
    tr_near_miss miss = {.word = tr_string_text(name)};
    for (uint32_t i = 0; i < tr_map_count(rows); i++)
        tr_near_miss_offer(&miss, tr_string_text(tr_map_key_at(type, rows, i)));
    tr_node_fail(node, pin, "the table has no row \"%.60s\"%s", miss.word, tr_near_miss_hint(&miss).text);
}

static void expand(tr_node *node) {
    const tr_type *type;
    const tr_map *rows = tr_node_table(node, tr_pin_text(tr_node_pin(node, "Table")), &type);
    if (node->graph->scope.checks_row_names) check_row_name(node, type, rows);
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

static void pick_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
    tr_node_add_pin(node, TR_PIN_SETTING, "Table", "string");
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_SETTING, "Weight", "string"), "");
    tr_node_add_pin(node, TR_PIN_THEN, "Then", NULL);
    tr_node_add_pin(node, TR_PIN_THEN, "Row Not Found", NULL);
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Row Name", "string");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Out Row", "any");
}

static void expand_pick(tr_node *node) {
    static const char *const passed_on[] = {"Table", "Out Row", "Then", "Row Not Found"};
    const tr_type *type;
    tr_pin *weight = tr_node_pin(node, "Weight");
    tr_error error;
    if (!tr_node_table(node, tr_pin_text(tr_node_pin(node, "Table")), &type)) return;
    if (*tr_pin_text(weight) && !tr_table_weight(type->element, tr_pin_text(weight), &error)) {
        tr_node_fail(node, weight, "%s", error.message);
    }
    tr_node *pick = tr_node_spawn(node, "tr_graph.PickRow"), *get = tr_node_spawn(node, "Get Data Table Row");
    for (size_t i = 0; i < TR_COUNT(passed_on); i++)
        tr_pin_move(tr_node_pin(node, passed_on[i]), tr_node_pin(get, passed_on[i]));
    tr_pin_move(tr_node_pin(node, "Execute"), tr_node_pin(pick, "Execute"));
    tr_pin_move(tr_node_pin(node, "Table"), tr_node_pin(pick, "table"));
    tr_pin_move(weight, tr_node_pin(pick, "weight"));
    tr_pin_move(tr_node_pin(node, "Row Name"), tr_node_pin(pick, "return"));
    tr_pin_link(tr_node_pin(pick, "Then"), tr_node_pin(get, "Execute"));
    tr_pin_link(tr_node_pin(pick, "return"), tr_node_pin(get, "Row Name"));
}

TR_NODE_KIND(pick_row, .title = "Pick Data Table Row", .category = "Tables",
             .tooltip = "A row at random, with a chance in proportion to the member that Weight names, if any.",
             .allocate_pins = pick_pins, .literal_changed = literal_changed, .expand = expand_pick)

static void names_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_SETTING, "Table", "string");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Row Names", "array<string>");
}

static void expand_names(tr_node *node) {
    const tr_type *type;
    const tr_map *rows = tr_node_table(node, tr_pin_text(tr_node_pin(node, "Table")), &type);
    tr_node *keys = tr_node_spawn(node, "Map.Keys");
    tr_pin_set_value(tr_node_pin(keys, "map"), type, rows);
    tr_pin_move(tr_node_pin(node, "Row Names"), tr_node_pin(keys, "keys"));
}

TR_NODE_KIND(row_names, .title = "Get Data Table Row Names", .category = "Tables",
             .tooltip = "The names of a table's rows, in order.", .allocate_pins = names_pins, .expand = expand_names)
