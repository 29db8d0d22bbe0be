/* What graphs do when they run. */
#include "fixture.h"

static void says(const char *text, int32_t n, const char *journal) {
    fixture_load(text);
    const char *said = fixture_run(n);
    assert_string_equal(tr_string_text(&the.log), "");
    assert_string_equal(said, journal);
}

/* It must stop with one line in the log, and leave the object fit to run again. */
static void stops(const char *text, const char *cause) {
    fixture_load(text);
    fixture_run(0);
    assert_contains(tr_string_text(&the.log), cause);
    assert_string_equal(strchr(tr_string_text(&the.log), '\n'), "\n");
    fixture_run(0);
    assert_contains(strchr(tr_string_text(&the.log), '\n'), cause);
}

TEST(an_override_takes_arguments_calls_its_parent_and_returns) {
    fixture_load(
        CLASS(RUN("'then': '@up', 'nodes': {'up': {'node': 'Call Parent', 'n': '$n', 'Then': {'node': 'Return', "
                  "'Value': {'node': 'Math.AddInt', 'a': '@up', 'b': 1}}}}")));
    assert_int_equal(Machine_Run(the.object, 20), 41);
    assert_string_equal(tr_string_text(&the.object->journal), "parent");
}

TEST(implementable_events_and_interfaces_get_their_bodies) {
    fixture_load(CLASS("'Implements': ['Pokable'], 'events': {'Idle': {'then': " SAY(
        "'idle'") "}, "
                  "'Poke': {'then': {'node': 'Return', 'Value': 7}}}"));
    Machine_Idle(the.object);
    assert_string_equal(tr_string_text(&the.object->journal), "idle");
    assert_int_equal(Pokable_Poke((Pokable *)the.object), 7);
}

TEST(branch_and_select_follow_their_condition) {
    const char *text =
        CLASS(RUN("'then': {'node': 'Branch', 'Condition': '@big', 'False': " SAY("'small'") ", 'True': " SAY(
            "{'node': 'Select', 'Condition': '@big', 'True': '$n', 'False': 0}") "}, "
                                                                                 "'nodes': {'big': {'node': "
                                                                                 "'Math.GreaterInt', 'a': '$n', 'b': "
                                                                                 "5}}"));
    says(text, 5, "small");
    says(text, 6, "6");
}

TEST(a_sequence_finishes_each_chain_before_the_next) {
    says(CLASS(RUN("'then': {'node': 'Sequence', 'Count': 4, 'Then 0': " SAY_THEN(
             "1", "'@shared'") ", 'Then 2': "
                               "'@shared', 'Then 3': " SAY("3") "}, 'nodes': {'shared': " SAY("2") "}")),
         0, "1 2 2 3");
}

TEST(a_switch_goes_by_value_and_not_by_position) {
    const char *text = CLASS("'variables': {'gear': {'type': 'Gear', 'Default': 'GEAR_REVERSE'}}, " RUN(
        "'then': '@pick', 'nodes': {'pick': {'node': 'Switch', 'Enum': 'Gear', 'Selection': '$gear', "
        "'GEAR_REVERSE': " SAY_THEN(
            "'back'",
            "{'node': 'Set', 'Variable': 'gear', 'Value': 'GEAR_HIGH', 'Then': "
            "'@pick'}") ", 'GEAR_HIGH': " SAY_THEN("'high'", "{'node': 'Set', 'Variable': 'gear', 'Value': 'GEAR_LOW', "
                                                             "'Then': '@pick'}") ", 'Otherwise': " SAY("'other"
                                                                                                       "'") "}"
                                                                                                            "}"));
    says(text, 0, "back high other");
}

#define LOOP(first, last, body)                                                                              \
    "'then': '@loop', 'nodes': {'loop': {'node': 'For', 'First': " first ", 'Last': " last ", 'Body': " body \
    ", 'Completed': " SAY("'done'") "}}"

TEST(a_for_loop_covers_both_ends_and_can_break) {
    says(CLASS(RUN(LOOP("1", "'$n'", SAY("'@loop.Index'")))), 3, "1 2 3 done");
    says(CLASS(RUN(LOOP("1", "'$n'", SAY("'@loop.Index'")))), 0, "done");
    says(CLASS(RUN(LOOP("2147483647", "2147483647", SAY("'@loop.Index'")))), 0, "2147483647 done");
    says(CLASS(RUN(LOOP("1", "9", SAY_THEN("'@loop.Index'", "'@loop.Break'")))), 0, "1 done");
}

TEST(a_while_loop_reads_its_condition_anew) {
    says(CLASS(RUN(
             "'then': {'node': 'While', 'Condition': {'node': 'Math.GreaterInt', 'a': '$n', 'b': 0}, 'Body': " SAY_THEN(
                 "'$n'",
                 "{'node': 'Set', 'Variable': 'n', 'Value': {'node': 'Math.SubtractInt', 'a': '$n', 'b': 1}}") "}")),
         3, "3 2 1");
}

TEST(wildcards_take_their_types_from_links) {
    says(CLASS("'variables': {'names': {'type': 'array<string>', 'Default': ['b']}}, " RUN(
             "'then': {'node': 'Array.Add', 'array': '$names', 'item': '@@a', 'Then': '@each'}, 'nodes': {'each': "
             "{'node': 'For Each', 'Array': '$names', 'Body': " SAY("'@each.Element'") "}}")),
         0, "b @a");
    says(CLASS(RUN("'then': " SAY("{'node': 'Make Array', 'Count': 2, 'Item 0': 1.5, 'Item 1': 2}"))), 0, "(1.5, 2)");
}

TEST(a_loop_survives_its_array_being_emptied) {
    says(CLASS("'variables': {'all': {'type': 'array<string>', 'Default': ['a', 'b']}}, " RUN(
             "'then': '@each', 'nodes': {'each': {'node': 'For Each', 'Array': '$all', 'Body': "
             "{'node': 'Array.Clear', 'array': '$all', 'Then': " SAY("'@each.Element'") "}}}")),
         0, "a");
}

TEST(structs_are_made_broken_and_set_by_member) {
    says(CLASS(RUN("'then': {'node': 'Set', 'Variable': 'place', 'Value': {'node': 'Make', 'Struct': 'tr_vec3', "
                   "'x': '$n', 'y': 2}, 'Then': {'node': 'Set', 'Variable': 'place.z', 'Value': '$place.x', "
                   "'Then': " SAY("'$place'") "}}")),
         4, "(x=4, y=2, z=4)");
    says(CLASS(RUN("'then': " SAY("{'node': 'Make', 'Struct': 'tr_color', 'r': '$n'}"))), 300,
         "(r=255, g=0, b=0, a=255)");
}

TEST(a_cast_guards_the_use_of_another_object) {
    fixture_load(
        CLASS(RUN("'then': '@cast', 'nodes': {'cast': {'node': 'Cast', 'Class': 'Test', 'Object': '$other', "
                  "'Failed': " SAY("'none'") ", 'Then': {'node': 'Set', 'Variable': 'Machine.level', 'Target': "
                                             "'@cast', 'Value': '$n', 'Then': " SAY("'@cast.As.level'") "}}}")));
    assert_string_equal(fixture_run(3), "none");
    the.object->other = fixture_make("Machine")->base.ref;
    assert_string_equal(fixture_run(3), "none");

    Machine *other = fixture_make("Test");
    the.object->other = other->base.ref;
    for (bool routine; tr_heap_take_touched(the.heap, &routine);) continue;
    assert_string_equal(fixture_run(3), "3");
    assert_ptr_equal(tr_heap_take_touched(the.heap, &(bool){0}), the.object);
    assert_ptr_equal(tr_heap_take_touched(the.heap, &(bool){0}), other);
}

#define FACTORIAL                                                                                                    \
    "'Factorial': {'BlueprintPure': true, 'params': {'n': 'int32'}, 'returns': 'int32', 'then': {'node': 'Branch', " \
    "'Condition': {'node': 'Math.LessInt', 'a': '$n', 'b': 2}, 'True': {'node': 'Return', 'Value': 1}, 'False': "    \
    "{'node': 'Return', 'Value': {'node': 'Math.MultiplyInt', 'a': '$n', 'b': {'node': 'Factorial', 'n': "           \
    "{'node': 'Math.SubtractInt', 'a': '$n', 'b': 1}}}}}}"

TEST(functions_recurse_and_have_outputs_and_defaults) {
    says(CLASS("'functions': {" FACTORIAL "}, " RUN("'then': " SAY("{'node': 'Factorial', 'n': '$n'}"))), 5, "120");
    says(CLASS("'functions': {'Echo': {'params': {'in': {'type': 'string', 'Default': 'hi'}, 'out': {'type': 'string', "
               "'out': true}}, 'then': {'node': 'Set', 'Variable': 'out', 'Value': '$in'}}}, " RUN(
                   "'then': '@echo', 'nodes': {'echo': {'node': 'Echo', 'Then': " SAY("'@echo.out'") "}}")),
         0, "hi");
}

TEST(a_graph_extends_a_graph_in_a_later_or_earlier_file) {
    the.second_file =
        "{'class': 'Base', 'parent': 'Machine', 'variables': {'kid': 'ref<Test>'}, 'functions': {'Greet': "
        "{'then': " SAY("'base'") "}}, " RUN("'then': {'node': 'Greet'}") "}";
    says("{'class': 'Test', 'parent': 'Base', 'events': {'Greet': {'then': {'node': 'Call Parent', 'Then': " SAY(
             "'test'") "}}}}",
         0, "base test");
}

static tr_status note_sending(tr_call *call, tr_reply reply) {
    (void)reply;
    tr_string_appendf(&the.object->journal, "sent %s", call->function->name);
    return TR_OK;
}

TEST(an_rpc_is_sent_and_validated) {
    fixture_load(
        CLASS("'functions': {'Open': {'Server': true, 'Reliable': true, 'params': {'code': 'int32'}, 'validate': "
              "{'then': {'node': 'Return', 'Value': {'node': 'Math.GreaterInt', 'a': '$code', 'b': 0}}}}}, " RUN(
                  "'then': {'node': 'Open'}")));
    tr_heap_set_rpc_sender(the.heap, note_sending);
    assert_string_equal(fixture_run(0), "sent Open");
    int32_t code = 0;
    tr_call call = {tr_class_find_function(the.object->base.cls, "Open"), the.object, .args = (void *[]){&code}};
    assert_int_equal(call.function->validate(&call), TR_ERR_DENIED);
    code = 1;
    assert_int_equal(call.function->validate(&call), TR_OK);
}

TEST(the_rest_of_an_event_keeps_its_values_through_a_collection) {
    fixture_load(
        CLASS(RUN("'locals': {'word': 'string'}, 'then': {'node': 'Set', 'Variable': 'word', 'Value': 'kept', "
                  "'Then': '@up'}, 'nodes': {'up': {'node': 'Call Parent', 'n': '$n', 'Then': {'node': 'Later', "
                  "'Ticket': 'soon', 'Resumed': " SAY_THEN("'$word'", SAY_THEN("'$n'", SAY("'@up'"))) "}}}")));
    assert_string_equal(fixture_run(4), "parent");
    tr_heap_request_collection(the.heap);
    tr_heap_collect(the.heap, NULL);
    fixture_resume("soon");
    assert_string_equal(tr_string_text(&the.object->journal), "parent kept 4 8");

    tr_object_kill(the.object);
    tr_heap_request_collection(the.heap);
    tr_heap_collect(the.heap, NULL);
    assert_int_equal(tr_heap_count(the.heap), 0);
}

TEST(a_runaway_stops_its_one_event_with_one_line) {
    stops(CLASS(RUN("'then': '@spin', 'nodes': {'spin': {'node': 'While', 'Condition': true}}")),
          "test.graph.json: Test.Run: stopped at node \"spin\": the event took more than 1000000 steps");
    stops(CLASS(RUN("'then': {'node': 'Run'}")), "endless recursion");
    stops(CLASS(RUN("'then': '@again', 'nodes': {'again': {'node': 'Sequence', 'Then 0': '@again'}}")), "lead back");
    stops(CLASS(RUN("'locals': {'s': 'string'}, 'then': {'node': 'While', 'Condition': true, 'Body': {'node': 'Set', "
                    "'Variable': 's', 'Value': {'node': 'String.Append', 'a': '$s', 'b': {'node': 'String.Append', "
                    "'a': '$s', 'b': 'x'}}}}")),
          "steps");
}

TEST(a_null_object_or_a_failed_call_names_its_node) {
    stops(
        CLASS("'variables': {'twin': 'ref<Test>'}, " RUN("'then': '@poke', 'nodes': {'poke': {'node': 'Idle', 'self': "
                                                         "'$twin'}}")),
        "stopped at node \"poke\": its object is null or gone");
    stops(CLASS(RUN("'then': '@read', 'nodes': {'read': {'node': 'Variant.GetFloat', 'data': 'many'}}")),
          "stopped at node \"read\": expected a number");
}

TEST(a_struct_literal_keeps_the_variables_default_for_the_rest) {
    says(CLASS("'variables': {'size': {'type': 'tr_vec3', 'Default': [1, 2, 3]}}, " RUN(
             "'then': {'node': 'Set', 'Variable': 'size', 'Value': {'x': 8}, 'Then': " SAY("'$size'") "}")),
         0, "(x=8, y=2, z=3)");
}

#define EACH_CALL(resumed)                                                                                            \
    CLASS(                                                                                                            \
        RUN("'then': '@wait', 'nodes': {'wait': {'node': 'Later', 'Ticket': 'soon', 'Each Call': true, 'Then': " SAY( \
            "'@wait.This Ticket'") ", 'Resumed': " resumed "}}"))

TEST(each_call_that_keeps_a_value_has_its_own_wait_up_to_the_limit) {
    fixture_load(EACH_CALL(SAY("'$n'")));
    assert_string_equal(fixture_run(100), "\"soon\"");
    assert_string_equal(fixture_run(7), "\"soon+1\"");
    fixture_resume("soon+1");
    fixture_resume("soon");
    assert_string_equal(tr_string_text(&the.object->journal), "\"soon+1\" 7 100");
    assert_int_equal(tr_heap_count(the.heap), 2);

    for (int32_t i = 0; i < 4096; i++) fixture_run(i);
    assert_int_equal(the.log.length, 0);
    assert_string_equal(fixture_run(0), "");
    assert_contains(tr_string_text(&the.log), "4096 calls are already waiting");
}

TEST(what_is_made_after_a_wait_is_not_kept_across_it) {
    fixture_load(
        EACH_CALL("'@cast'}, 'cast': {'node': 'Cast', 'Class': 'Test', 'Object': '$self', 'Then': " SAY("'@cast.As'")));
    assert_string_equal(fixture_run(1), "\"soon\"");
    assert_string_equal(fixture_run(2), "\"soon\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(an_override_takes_arguments_calls_its_parent_and_returns),
        fixture_test(implementable_events_and_interfaces_get_their_bodies),
        fixture_test(branch_and_select_follow_their_condition),
        fixture_test(a_sequence_finishes_each_chain_before_the_next),
        fixture_test(a_switch_goes_by_value_and_not_by_position),
        fixture_test(a_for_loop_covers_both_ends_and_can_break),
        fixture_test(a_while_loop_reads_its_condition_anew),
        fixture_test(wildcards_take_their_types_from_links),
        fixture_test(a_loop_survives_its_array_being_emptied),
        fixture_test(structs_are_made_broken_and_set_by_member),
        fixture_test(a_cast_guards_the_use_of_another_object),
        fixture_test(functions_recurse_and_have_outputs_and_defaults),
        fixture_test(a_graph_extends_a_graph_in_a_later_or_earlier_file),
        fixture_test(an_rpc_is_sent_and_validated),
        fixture_test(the_rest_of_an_event_keeps_its_values_through_a_collection),
        fixture_test(a_runaway_stops_its_one_event_with_one_line),
        fixture_test(a_null_object_or_a_failed_call_names_its_node),
        fixture_test(a_struct_literal_keeps_the_variables_default_for_the_rest),
        fixture_test(each_call_that_keeps_a_value_has_its_own_wait_up_to_the_limit),
        fixture_test(what_is_made_after_a_wait_is_not_kept_across_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
