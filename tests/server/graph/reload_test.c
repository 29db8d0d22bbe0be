/* Replacing graphs while their objects live. */
#include "fixture.h"

#define COUNTER(variables, step)                                                      \
    CLASS("'variables': {" variables                                                  \
          "}, " RUN("'then': {'node': 'Set', 'Variable': 'count', 'Value': {'node': " \
                    "'Math.AddInt', 'a': '$count', 'b': " step "}, 'Then': " SAY("'$count'") "}"))
#define COUNT "'count': {'type': 'int32', 'Replicated': true}"

static void accepted(const char *text) {
    if (!fixture_revise(text)) fail_msg("%s", the.error.message);
}

static void refused(const char *text, const char *cause) {
    assert_false(fixture_revise(text));
    assert_contains(the.error.message, cause);
}

TEST(new_code_runs_on_the_old_variables) {
    fixture_load(COUNTER(COUNT, "1"));
    assert_string_equal(fixture_run(0), "1");
    accepted(COUNTER(COUNT, "10"));
    assert_string_equal(fixture_run(0), "11");
}

TEST(a_refused_revision_leaves_the_old_one_running) {
    fixture_load(COUNTER(COUNT ", 'own': 'bool'", "1"));
    refused(COUNTER(COUNT, "'$missing'"), "has no variable \"missing\"");
    refused("{", "test.graph.json: line 1");
    refused(COUNTER("'count': 'int32'", "2"), "test.graph.json: count changes what is replicated");
    refused(COUNTER("'count': {'type': 'int32', 'Replicated': true, 'Default': 3}", "2"), "what is replicated");
    refused(COUNTER(COUNT ", 'more': {'type': 'bool', 'Replicated': true}", "2"), "more changes what is replicated");
    refused(CLASS("'variables': {" COUNT "}, 'functions': {'Cheat': {'Server': true}}"),
            "Cheat changes what clients can call");
    refused(COUNTER(COUNT ", 'own': 'string'", "2"), "own has another type");
    refused(COUNTER(COUNT ", 'more': {'type': 'bool', 'SaveGame': true}", "2"), "more is new in saves");
    refused("{'class': 'Other', 'parent': 'Machine'}", "Other is a new class");
    assert_string_equal(fixture_run(0), "1");
}

TEST(an_added_variable_starts_at_its_default_and_outlives_later_revisions) {
    fixture_load(CLASS("'comment': 'empty'"));
    accepted(COUNTER("'count': {'type': 'int32', 'Default': 5}", "1"));
    assert_string_equal(fixture_run(0), "6");
    accepted(COUNTER("'first': 'string', 'count': 'int32'", "10"));
    assert_string_equal(fixture_run(0), "16");
}

TEST(a_new_default_is_for_new_objects_only) {
    fixture_load(COUNTER("'count': {'type': 'int32', 'Default': 5}", "0"));
    accepted(COUNTER("'count': {'type': 'int32', 'Default': 7}", "0"));
    assert_string_equal(fixture_run(0), "5");
    the.object = fixture_make("Test");
    assert_string_equal(fixture_run(0), "7");
}

TEST(functions_and_overrides_come_and_go_for_subclasses_too) {
    the.second_file = "{'class': 'Heir', 'parent': 'Test'}";
    fixture_load(CLASS("'comment': 'empty'"));
    the.object = fixture_make("Heir");
    accepted(CLASS("'functions': {'Hello': {'then': " SAY("'hello'") "}}, " RUN(
        "'then': {'node': 'Call Parent', 'Then': {'node': 'Hello'}}")));
    assert_string_equal(fixture_run(0), "parent hello");
    accepted(CLASS("'comment': 'empty'"));
    assert_string_equal(fixture_run(0), "parent");
}

#define WAITER(word) \
    CLASS(RUN("'then': {'node': 'Later', 'Ticket': 'soon', 'Resumed': " SAY_THEN(word, SAY("'$n'")) "}"))

TEST(a_wait_under_way_resumes_in_the_new_code_with_its_values) {
    fixture_load(WAITER("'old'"));
    fixture_run(42);
    accepted(WAITER("'new'"));
    fixture_resume("soon");
    assert_string_equal(tr_string_text(&the.object->journal), "new 42");
    accepted(CLASS("'comment': 'empty'"));
    fixture_resume("soon");
    assert_string_equal(tr_string_text(&the.object->journal), "new 42");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(new_code_runs_on_the_old_variables),
        fixture_test(a_refused_revision_leaves_the_old_one_running),
        fixture_test(an_added_variable_starts_at_its_default_and_outlives_later_revisions),
        fixture_test(a_new_default_is_for_new_objects_only),
        fixture_test(functions_and_overrides_come_and_go_for_subclasses_too),
        fixture_test(a_wait_under_way_resumes_in_the_new_code_with_its_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
