/* The public node API, through the two kinds that come with Troupe and a few of a game's own. */
#include <jansson.h>

#include "fixture.h"

#define VARIANT(type, data)                                                                           \
    CLASS(RUN("'then': '@v', 'nodes': {'v': {'node': 'Get Variant Data By Type', 'Enum Type': '" type \
              "', 'In Data': '" data "', 'Then': " SAY("'@v'") "}}"))

static void variant_gives(const char *text, const char *function, const char *journal) {
    fixture_load(text);
    assert_contains(tr_string_text(&the.expansion), function);
    assert_null(strstr(tr_string_text(&the.expansion), "Get Variant"));
    assert_string_equal(fixture_run(0), journal);
}

TEST(the_variant_node_expands_by_its_enum_and_gives_that_type) {
    variant_gives(VARIANT("Bool", "TRUE"), "Variant.GetBool", "true");
    variant_gives(VARIANT("Float", "-2.5"), "Variant.GetFloat", "-2.5");
    variant_gives(VARIANT("Color", "#FF8000"), "Variant.GetColor", "(r=255, g=128, b=0, a=255)");
    variant_gives(VARIANT("Color", "(g=1, a=2)"), "Variant.GetColor", "(r=0, g=1, b=0, a=2)");
    variant_gives(VARIANT("Color", "#FF80"), "Variant.GetColor", "");
    assert_contains(tr_string_text(&the.log), "expected #RRGGBB");
    fixture_refuses(VARIANT("Default", ""), "node 'v', pin 'Enum Type': Default reads nothing");
}

TEST(retyping_is_at_once_goes_back_to_a_wildcard_and_reports_a_broken_link) {
    tr_graph *graph = tr_graph_create(NULL);
    tr_node *node = tr_graph_add_node(graph, "v", "Get Variant Data By Type");
    tr_pin *type = tr_node_pin(node, "Enum Type"), *out = tr_node_pin(node, "Out Value");
    assert_null(tr_pin_type(out));
    tr_pin_set_literal(type, "Color");
    assert_string_equal(tr_pin_type(out)->name, "tr_color");
    tr_pin_set_literal(type, "Bool");
    tr_pin_link(out, tr_node_pin(tr_graph_add_node(graph, "gate", "Branch"), "Condition"));
    tr_pin_set_literal(type, "Default");
    assert_null(tr_pin_type(out));
    assert_int_equal(tr_graph_take_error(graph, NULL), TR_OK);

    tr_error error;
    tr_pin_set_literal(type, "Float");
    assert_int_equal(tr_graph_take_error(graph, &error), TR_ERR_INVALID);
    assert_string_equal(error.message, "node \"v\", pin \"Out Value\": it is now float, which broke its link with pin "
                                       "\"Condition\" of \"gate\"");
    tr_graph_destroy(graph);
}

TEST(pins_come_and_go_with_a_setting) {
    tr_graph *graph = tr_graph_create(NULL);
    tr_node *node = tr_graph_add_node(graph, "steps", "Sequence");
    tr_pin_set_literal(tr_node_pin(node, "Count"), "3");
    tr_pin_link(tr_node_pin(node, "Then 2"), tr_node_pin(tr_graph_add_node(graph, "last", "Branch"), "Execute"));
    assert_int_equal(tr_graph_take_error(graph, NULL), TR_OK);

    tr_error error;
    tr_pin_set_literal(tr_node_pin(node, "Count"), "2");
    assert_null(tr_node_pin_at(node, 4));
    assert_int_equal(tr_graph_take_error(graph, &error), TR_ERR_INVALID);
    assert_contains(error.message, "it is now gone, which broke its link");
    tr_graph_destroy(graph);
}

static void square_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_INPUT, "X", "float");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Square", "float");
}

static void expand_square(tr_node *node) {
    tr_node *multiply = tr_node_spawn(node, "Math.Multiply");
    tr_pin_move(tr_node_pin(node, "X"), tr_node_pin(multiply, "a"));
    tr_pin_move(tr_node_pin(node, "X"), tr_node_pin(multiply, "b"));
    tr_pin_move(tr_node_pin(node, "Square"), tr_node_pin(multiply, "return"));
}

static void expand_to_nothing(tr_node *node) {
    (void)node;
}

static void expand_to_itself(tr_node *node) {
    tr_pin_move(tr_node_pin(node, "Square"), tr_node_pin(tr_node_spawn(node, "Endless"), "Square"));
}

TR_NODE_KIND(square, .title = "Square", .category = "Math", .allocate_pins = square_pins, .expand = expand_square)
TR_NODE_KIND(careless, .title = "Careless", .allocate_pins = square_pins, .expand = expand_to_nothing)
TR_NODE_KIND(endless, .title = "Endless", .allocate_pins = square_pins, .expand = expand_to_itself)

TEST(a_games_own_kind_takes_one_declaration) {
    fixture_load(CLASS(RUN("'then': " SAY("{'node': 'Square', 'X': {'node': 'Square', 'X': '$n'}}"))));
    assert_string_equal(fixture_run(3), "81");
    fixture_refuses(CLASS(RUN("'then': " SAY("{'node': 'Careless'}"))),
                    "the expansion of Careless left this link behind");
    fixture_refuses(CLASS(RUN("'then': " SAY("{'node': 'Endless'}"))), "still expanding");
}

TEST(the_catalogue_gives_a_nodes_pins_in_order) {
    static const char *const names[] = {"Then", "Out Value", "Execute", "Enum Type", "In Data"};
    json_t *catalogue = tr_graph_catalogue(NULL), *entry, *found = NULL;
    size_t index;
    json_array_foreach(catalogue, index, entry) {
        const char *title = json_string_value(json_object_get(entry, "title"));
        assert_string_not_equal(title, "Table.FindRow");
        if (strcmp(title, "Get Variant Data By Type") == 0) found = entry;
    }
    assert_string_equal(json_string_value(json_object_get(found, "category")), "BlueprintVariantNodes");
    for (size_t i = 0; i < 5; i++) {
        const json_t *pin = json_array_get(json_object_get(found, "pins"), i);
        assert_string_equal(json_string_value(json_object_get(pin, "name")), names[i]);
    }
    json_decref(catalogue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(the_variant_node_expands_by_its_enum_and_gives_that_type),
        fixture_test(retyping_is_at_once_goes_back_to_a_wildcard_and_reports_a_broken_link),
        fixture_test(pins_come_and_go_with_a_setting),
        fixture_test(a_games_own_kind_takes_one_declaration),
        fixture_test(the_catalogue_gives_a_nodes_pins_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
