/* What the loader and the compiler refuse, and what they say. */
#include "fixture.h"

#define NODE(json) CLASS(RUN("'then': '@it', 'nodes': {'it': " json "}"))

TEST(an_error_names_the_file_the_function_the_node_and_the_pin) {
    fixture_refuses(NODE("{'node': 'Branch', 'Condition': '$place'}"),
                    "test.graph.json: Test.Run: node 'it', pin 'Condition': it takes bool, but place is tr_vec3");
    fixture_refuses(NODE("{'node': 'Branch', 'Condition': {'node': 'Math.Add'}}"),
                    "pin 'return' of 'it/Condition' is float");
    fixture_refuses(NODE("{'node': 'Branch', 'Condition': 'yes'}"),
                    "node 'it', pin 'Condition': expected true or false");
    fixture_refuses(NODE("{'node': 'Set', 'Variable': 'level', 'Value': 11}"), "pin 'Value': level");
    fixture_refuses("{'class': 'Test',\n 'parent': }", "test.graph.json: line 2");
}

TEST(a_near_miss_gets_a_suggestion) {
    fixture_refuses(NODE("{'node': 'Brnach'}"), "did you mean Branch?");
    fixture_refuses(NODE("{'node': 'Math.AdInt'}"), "did you mean Math.AddInt?");
    fixture_refuses(NODE("{'node': 'Branch', 'Conditon': true}"), "did you mean Condition?");
    fixture_refuses(NODE("{'node': 'Branch', 'True': '@itt'}"), "did you mean it?");
    fixture_refuses(NODE(SAY("'$levl'")), "did you mean level?");
    fixture_refuses(CLASS("'events': {'Rum': {}}"), "did you mean Run?");
    fixture_refuses(CLASS("'varables': {}"), "did you mean variables?");
    fixture_refuses(CLASS("'variables': {'x': {'type': 'bool', 'Replicatd': true}}"), "did you mean Replicated?");
    fixture_refuses("{'class': 'Test', 'parent': 'Machin'}", "did you mean Machine?");
    fixture_refuses("{'class': 'Test', 'parent': 'Object'}", "did you mean tr_object?");
    fixture_refuses(CLASS("'variables': {'x': 'int'}"), "types are spelt like bool, int32");
    fixture_refuses(NODE("{'node': 'Append'}"), "did you mean Array.Append or Map.Append or String.Append?");
    fixture_refuses(NODE(SAY("{'node': 'String.Trim', 'text': '$level'}")), "is int32; use Value.ToString");
}

TEST(declarations_keep_the_rules_of_headers) {
    fixture_refuses(CLASS("'version': 2"), "only 'version': 1");
    fixture_refuses(CLASS("'variables': {'x': 'flot'}"), "test.graph.json: Test.x");
    fixture_refuses(CLASS("'variables': {'x': {'type': 'bool', 'Condition': 'OwnerOnly'}}"), "Condition needs");
    fixture_refuses(CLASS("'functions': {'F': {'Server': true, 'Client': true}}"), "contradict");
    fixture_refuses(CLASS("'functions': {'F': {'Server': true, 'Unreliable': true, 'returns': 'bool'}}"),
                    "only a reliable");
    fixture_refuses(CLASS("'functions': {'F': {'params': {'x': 'any'}}}"), "wildcard");
    fixture_refuses(CLASS("'functions': {'Run': {}}"), "put it under 'events'");
    fixture_refuses(CLASS("'events': {'Secret': {}}"), "neither an event nor an RPC");
    fixture_refuses("{'class': 'Test', 'parent': 'Test'}", "its own ancestor");
    the.second_file = CLASS("'comment': ''");
    fixture_refuses(CLASS("'comment': ''"), "more.graph.json: test.graph.json also declares Test");
}

TEST(a_node_may_be_named_start) {
    fixture_refuses(CLASS(RUN("'then': '@start', 'nodes': {'start': {'node': 'Branch', 'Condition': 5}}")),
                    "node 'start', pin 'Condition'");
}

TEST(links_must_make_sense) {
    fixture_refuses(NODE("{'node': 'Math.AddInt'}"), "'it' is pure");
    fixture_refuses(NODE("{'node': 'Branch', 'True': 5}"), "expected '@NODE'");
    fixture_refuses(NODE("{'node': 'Branch', 'Execute': '@it'}"), "written at its other end");
    fixture_refuses(NODE("{'node': 'Branch', 'true': '@it', 'True': '@it'}"), "given twice");
    fixture_refuses(NODE("{'node': 'Cast', 'Class': '$other'}"), "takes a literal and no link");
    fixture_refuses(NODE("{'node': 'Cast'}"), "pin 'Class': it must be given");
    fixture_refuses(NODE("{'node': 'Set', 'Variable': 'level', 'Value': '$place.x'}"), "is float; use Math.Round");
    fixture_refuses(NODE("{'node': 'Set', 'Variable': 'level', 'Value': {'node': 'Math.Add'}}"), "use Math.AddInt");
    fixture_refuses(NODE("{'node': 'Idle', 'self': '$other'}"), "use a Cast");
    fixture_refuses(CLASS(RUN("'nodes': {'it': {'node': 'Idle'}}")), "which node runs first");
    fixture_refuses(CLASS(RUN("'then': " SAY("'@a'") ", 'nodes': {'a': {'node': 'Math.AddInt', 'a': '@a'}}")),
                    "depends on itself");
    fixture_refuses(CLASS(RUN("'then': " SAY("'@a'") ", 'nodes': {'a': {'node': 'Run'}}")), "nothing runs it");
}

TEST(wildcards_must_be_decided_and_agree) {
    fixture_refuses(NODE("{'node': 'Say'}"), "pin 'value': nothing decides its type");
    fixture_refuses(NODE("{'node': 'For Each', 'Array': '$level'}"), "it is array<any>, and cannot be linked to int32");
    fixture_refuses(
        CLASS(RUN("'locals': {'all': 'array<int32>'}, 'then': {'node': 'Array.Add', 'array': '$all', 'item': "
                  "'$place'}")),
        "pin 'item': it takes int32");
}

TEST(a_graph_changes_only_what_it_may) {
    fixture_refuses(NODE("{'node': 'Secret'}"), "not BlueprintCallable");
    fixture_refuses(NODE("{'node': 'Set', 'Variable': 'serial'}"), "serial is read-only");
    fixture_refuses(NODE("{'node': 'Set', 'Variable': 'graph_state_of_Test'}"), "has no variable");
    fixture_refuses(NODE("{'node': 'Array.Clear', 'array': {'node': 'Make Array', 'Item 0': 1}}"), "changed in place");
    fixture_refuses(CLASS("'functions': {'F': {'BlueprintPure': true, 'then': {'node': 'Set', 'Variable': 'level'}}}"),
                    "Test.F may change nothing");
    fixture_refuses(CLASS("'functions': {'F': {'BlueprintPure': true, 'then': {'node': 'Idle'}}}"), "and Idle might");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(an_error_names_the_file_the_function_the_node_and_the_pin),
        fixture_test(a_near_miss_gets_a_suggestion),
        fixture_test(declarations_keep_the_rules_of_headers),
        fixture_test(a_node_may_be_named_start),
        fixture_test(links_must_make_sense),
        fixture_test(wildcards_must_be_decided_and_agree),
        fixture_test(a_graph_changes_only_what_it_may),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
