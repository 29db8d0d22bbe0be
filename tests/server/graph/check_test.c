/* What the loader and the compiler refuse, and what they say. */
#include "rig.h"

#define NODE(json) CLASS(RUN("'then': '@it', 'nodes': {'it': " json "}"))

TEST(an_error_names_the_file_the_function_the_node_and_the_pin) {
    rig_refuses(NODE("{'node': 'Branch', 'Condition': '$place'}"),
                "test.graph.json: Test.Run: node 'it', pin 'Condition': it takes bool, but place is tr_vec3");
    rig_refuses(NODE("{'node': 'Branch', 'Condition': {'node': 'Math.Add'}}"),
                "pin 'return' of 'it/Condition' is float");
    rig_refuses(NODE("{'node': 'Branch', 'Condition': 'yes'}"), "node 'it', pin 'Condition': expected true or false");
    rig_refuses(NODE("{'node': 'Set', 'Variable': 'level', 'Value': 11}"), "pin 'Value': level");
    rig_refuses("{'class': 'Test',\n 'parent': }", "test.graph.json: line 2");
}

TEST(a_near_miss_gets_a_suggestion) {
    rig_refuses(NODE("{'node': 'Brnach'}"), "did you mean Branch?");
    rig_refuses(NODE("{'node': 'Math.AdInt'}"), "did you mean Math.AddInt?");
    rig_refuses(NODE("{'node': 'Branch', 'Conditon': true}"), "did you mean Condition?");
    rig_refuses(NODE("{'node': 'Branch', 'True': '@itt'}"), "did you mean it?");
    rig_refuses(NODE(SAY("'$levl'")), "did you mean level?");
    rig_refuses(CLASS("'events': {'Rum': {}}"), "did you mean Run?");
    rig_refuses(CLASS("'varables': {}"), "did you mean variables?");
    rig_refuses(CLASS("'variables': {'x': {'type': 'bool', 'Replicatd': true}}"), "did you mean Replicated?");
    rig_refuses("{'class': 'Test', 'parent': 'Machin'}", "did you mean Machine?");
    rig_refuses("{'class': 'Test', 'parent': 'Object'}", "did you mean tr_object?");
    rig_refuses(CLASS("'variables': {'x': 'int'}"), "types are spelt like bool, int32");
    rig_refuses(NODE("{'node': 'Append'}"), "did you mean Array.Append or Map.Append or String.Append?");
    rig_refuses(NODE(SAY("{'node': 'String.Trim', 'text': '$level'}")), "is int32; use Value.ToString");
}

TEST(declarations_keep_the_rules_of_headers) {
    rig_refuses(CLASS("'version': 2"), "only 'version': 1");
    rig_refuses(CLASS("'variables': {'x': 'flot'}"), "test.graph.json: Test.x");
    rig_refuses(CLASS("'variables': {'x': {'type': 'bool', 'Condition': 'OwnerOnly'}}"), "Condition needs");
    rig_refuses(CLASS("'functions': {'F': {'Server': true, 'Client': true}}"), "contradict");
    rig_refuses(CLASS("'functions': {'F': {'Server': true, 'returns': 'bool'}}"), "only a reliable");
    rig_refuses(CLASS("'functions': {'F': {'params': {'x': 'any'}}}"), "wildcard");
    rig_refuses(CLASS("'functions': {'Run': {}}"), "put it under 'events'");
    rig_refuses(CLASS("'events': {'Secret': {}}"), "neither an event nor an RPC");
    rig_refuses("{'class': 'Test', 'parent': 'Test'}", "its own ancestor");
    the.second_file = CLASS("'comment': ''");
    rig_refuses(CLASS("'comment': ''"), "more.graph.json: test.graph.json also declares Test");
}

TEST(a_node_may_be_named_start) {
    rig_refuses(CLASS(RUN("'then': '@start', 'nodes': {'start': {'node': 'Branch', 'Condition': 5}}")),
                "node 'start', pin 'Condition'");
}

TEST(links_must_make_sense) {
    rig_refuses(NODE("{'node': 'Math.AddInt'}"), "'it' is pure");
    rig_refuses(NODE("{'node': 'Branch', 'True': 5}"), "expected '@NODE'");
    rig_refuses(NODE("{'node': 'Branch', 'Execute': '@it'}"), "written at its other end");
    rig_refuses(NODE("{'node': 'Branch', 'true': '@it', 'True': '@it'}"), "given twice");
    rig_refuses(NODE("{'node': 'Cast', 'Class': '$other'}"), "takes a literal and no link");
    rig_refuses(NODE("{'node': 'Cast'}"), "pin 'Class': it must be given");
    rig_refuses(NODE("{'node': 'Set', 'Variable': 'level', 'Value': '$place.x'}"), "is float; use Math.Round");
    rig_refuses(NODE("{'node': 'Set', 'Variable': 'level', 'Value': {'node': 'Math.Add'}}"), "use Math.AddInt");
    rig_refuses(NODE("{'node': 'Idle', 'self': '$other'}"), "use a Cast");
    rig_refuses(CLASS(RUN("'nodes': {'it': {'node': 'Idle'}}")), "which node runs first");
    rig_refuses(CLASS(RUN("'then': " SAY("'@a'") ", 'nodes': {'a': {'node': 'Math.AddInt', 'a': '@a'}}")),
                "depends on itself");
    rig_refuses(CLASS(RUN("'then': " SAY("'@a'") ", 'nodes': {'a': {'node': 'Run'}}")), "nothing runs it");
}

TEST(wildcards_must_be_decided_and_agree) {
    rig_refuses(NODE("{'node': 'Say'}"), "pin 'value': nothing decides its type");
    rig_refuses(NODE("{'node': 'For Each', 'Array': '$level'}"), "it is array<any>, and cannot be linked to int32");
    rig_refuses(CLASS(RUN("'locals': {'all': 'array<int32>'}, 'then': {'node': 'Array.Add', 'array': '$all', 'item': "
                          "'$place'}")),
                "pin 'item': it takes int32");
}

TEST(a_graph_changes_only_what_it_may) {
    rig_refuses(NODE("{'node': 'Secret'}"), "not BlueprintCallable");
    rig_refuses(NODE("{'node': 'Set', 'Variable': 'serial'}"), "serial is read-only");
    rig_refuses(NODE("{'node': 'Set', 'Variable': 'graph_state_of_Test'}"), "has no variable");
    rig_refuses(NODE("{'node': 'Array.Clear', 'array': {'node': 'Make Array', 'Item 0': 1}}"), "changed in place");
    rig_refuses(CLASS("'functions': {'F': {'BlueprintPure': true, 'then': {'node': 'Set', 'Variable': 'level'}}}"),
                "Test.F may change nothing");
    rig_refuses(CLASS("'functions': {'F': {'BlueprintPure': true, 'then': {'node': 'Idle'}}}"), "and Idle might");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(an_error_names_the_file_the_function_the_node_and_the_pin),
        rig_test(a_near_miss_gets_a_suggestion),
        rig_test(declarations_keep_the_rules_of_headers),
        rig_test(a_node_may_be_named_start),
        rig_test(links_must_make_sense),
        rig_test(wildcards_must_be_decided_and_agree),
        rig_test(a_graph_changes_only_what_it_may),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
