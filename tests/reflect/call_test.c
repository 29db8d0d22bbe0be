#include <jansson.h>
#include <troupe/delegate.h>

#include "tests/reflect/common.h"

#define ARGS(...) LIST(tr_named_arg, __VA_ARGS__)

static tr_named_arg arg(const char *name, tr_value value) {
    return (tr_named_arg){name, value.type, value.data};
}

TEST(a_class_with_a_property_and_a_function) {
    Hello *hello = create(tr_registry_find_class(registry, "Hello"));
    assert_ok(tr_object_set_text(hello, "Count", "4", NULL, &error));
    assert_ok(tr_object_call(hello, "Say", NULL, 0, &error));
    assert_int_equal(hello->Count, 5);
    assert_refused(tr_object_call(hello, "Sey", NULL, 0, &error), TR_ERR_NOT_FOUND, "did you mean Say");
}

TEST(enums_count_from_zero_and_have_display_names) {
    assert_int_equal(tr_enum_find_name(SearchCase_type()->enumeration, "IgnoreCase")->value, 1);
    assert_int_equal(MyEnum_type()->size, 1);
    assert_string_equal(tr_enum_find_value(MyEnum_type()->enumeration, 2)->display_name, "Song");
}

TEST(members_carry_their_specifiers) {
    assert_non_null(tr_meta_find(&MyStruct_type()->structure->properties[0]->meta, "BlueprintReadWrite"));
    assert_string_equal(tr_meta_find(&tr_class_find_property(MyClass_class(), "Score")->meta, "category"), "Hello");
    assert_true(MyClass_CallableFuncTest_function()->flags & TR_FUNCTION_CALLABLE);
}

TEST(an_out_parameter_may_be_left_out_and_a_ref_parameter_may_not) {
    MyClass *object = create(MyClass_class());
    tr_value number = value_of("float", "5");
    assert_ok(tr_object_call(object, "CallableFuncTest", NULL, 0, &error));
    assert_ok(tr_object_call(object, "RefCallableFuncTest", ARGS(arg("refParam", number)), &error));
    assert_string_equal(text_of(number), "6");
    assert_ok(tr_object_call(object, "OutCallableFuncTest", ARGS(arg("outParam", number)), &error));
    assert_string_equal(text_of(number), "1");
    assert_ok(tr_object_call(object, "OutCallableFuncTest", NULL, 0, &error));
    assert_refused(tr_object_call(object, "RefCallableFuncTest", NULL, 0, &error), TR_ERR_INVALID, "refParam");
}

/* A script's body: runs what it overrides, and then doubles the score. */
static tr_status double_score(tr_call *call) {
    tr_call inherited = *call;
    inherited.function = call->function->overrides;
    TR_TRY(tr_call_run_exact(&inherited));
    ((MyClass *)call->self)->Score *= 2;
    return TR_OK;
}

TEST(a_class_made_at_run_time_overrides_events) {
    MyClass *native = create(MyClass_class());
    MyClass_NativeFuncTest(native);
    MyClass_ImplementableFuncTest(native);
    assert_near(native->Score, 10, 0);

    const tr_class_decl script = {"Script", "MyClass",
                                  .functions = LIST(tr_function_decl, {"NativeFuncTest", .thunk = double_score},
                                                    {"ImplementableFuncTest", .thunk = double_score})};
    assert_ok(tr_registry_add(registry, &(tr_decls){.classes = &script, .class_count = 1}, &error));
    MyClass *scripted = create(tr_registry_find_class(registry, "Script"));
    MyClass_NativeFuncTest(scripted);
    MyClass_ImplementableFuncTest(scripted);
    assert_near(scripted->Score, 40, 0);
}

TEST(an_interface_holds_only_its_marked_functions_and_serves_only_its_classes) {
    const tr_interface *interface = MyInterface_interface();
    assert_int_equal(interface->function_count, 1);
    assert_true(interface->functions[0]->flags & TR_FUNCTION_CONST);
    assert_true(tr_class_implements(MyClass_class(), interface));
    assert_false(tr_class_implements(Hello_class(), interface));
    const tr_function *function = tr_registry_find_function(registry, "MyInterface.BPFunc");
    assert_ok(tr_function_call(function, create(MyClass_class()), NULL, NULL, 0, &error));
    assert_refused(tr_function_call(function, create(Hello_class()), NULL, NULL, 0, &error), TR_ERR_TYPE, "on a Hello");
}

TEST(defaults_fill_what_a_call_leaves_out) {
    const tr_function *function = tr_registry_find_function(registry, "Example.GetRandomCharacter");
    assert_true(function->flags & TR_FUNCTION_PURE);
    assert_string_equal(tr_meta_find(&function->meta, "DisplayName"), "Random Character");
    tr_value result = value_of("string", NULL);
    assert_ok(tr_function_call(function, NULL, NULL,
                               ARGS(arg("return", result), arg("MaxValue", value_of("int32", "33"))), &error));
    assert_string_equal(text_of(result), "\"!\"");
    assert_ok(tr_function_call(function, NULL, NULL,
                               ARGS(arg("return", result), arg("MinValue", value_of("int32", "126"))), &error));
    assert_string_equal(text_of(result), "\"~\"");
    assert_refused(tr_function_call(function, NULL, NULL, ARGS(arg("MinValue", result)), &error), TR_ERR_TYPE,
                   "MinValue takes int32, not string");
}

TEST(a_custom_thunk_passes_eleven_types_in_and_out) {
    static const char *const texts[] = {"true", "200", "-7", "0.5", "n", "s", "t", "(1, 2, 3)", "(scale=(2, 2, 2))",
                                        "1-2",  "Gate"};
    tr_frame frame;
    assert_ok(tr_frame_init(&frame, Example_TestFunction_function(), NULL, &error));
    for (int i = 0; i < 11; i++) assert_ok(tr_value_from_text(frame.types[i], frame.args[i], texts[i], &links, &error));
    tr_call call = tr_frame_call(&frame, NULL, heap, &error);
    assert_ok(tr_call_run(&call));
    for (int i = 0; i < 11; i++) {
        assert_true(tr_value_equal(frame.types[i], frame.args[11 + i], value_of(frame.types[i]->name, texts[i]).data));
    }
    tr_frame_destroy(&frame);
}

static tr_status unlock_by_json(const Door *door, const char *text) {
    json_t *args = tr_json_parse(text, strlen(text), NULL);
    tr_frame frame;
    tr_frame_init(&frame, Door_Unlock_function(), NULL, NULL);
    tr_call call = tr_frame_call(&frame, door, NULL, &error);
    tr_status status = tr_frame_from_jansson(&frame, args, NULL, &error);
    if (status == TR_OK) status = tr_call_run(&call);
    tr_frame_destroy(&frame);
    json_decref(args);
    return status;
}

TEST(arguments_from_json_are_checked) {
    const Door *door = create(Door_class());
    assert_refused(unlock_by_json(door, "{}"), TR_ERR_INVALID, "needs the argument code");
    assert_refused(unlock_by_json(door, "{\"code\": -1}"), TR_ERR_RANGE, "code: -1");
    assert_refused(unlock_by_json(door, "{\"cod\": 1}"), TR_ERR_NOT_FOUND, "did you mean code");
    assert_refused(unlock_by_json(Door_class()->defaults, "{\"code\": 1}"), TR_ERR_DENIED, "class default object");
    assert_ok(unlock_by_json(door, "{\"code\": 1234}"));
    assert_true(door->open);
}

TEST(a_call_touches_self_unless_it_is_const) {
    const Door *door = create(Door_class());
    tr_heap_take_touched(heap, NULL);
    assert_ok(tr_object_call(door, "Fits", ARGS(arg("code", value_of("int32", "1"))), &error));
    assert_null(tr_heap_take_touched(heap, NULL));
    assert_ok(tr_object_call(door, "Hear", ARGS(arg("times", value_of("int32", "1"))), &error));
    assert_ptr_equal(tr_heap_take_touched(heap, NULL), door);
}

TEST(a_delegate_checks_its_signature_and_lapses_with_its_object) {
    const Door *door = create(Door_class());
    tr_delegate delegate = {0};
    bool fits = false;
    void *args[] = {&(int32_t){1234}};
    assert_refused(tr_delegate_bind(OnTry_type(), &delegate, door, "Hear", &error), TR_ERR_TYPE, "signature of OnTry");
    assert_ok(tr_delegate_bind(OnTry_type(), &delegate, door, "Fits", &error));
    assert_ok(tr_delegate_call(OnTry_type(), &delegate, heap, args, &fits, &error));
    assert_true(fits);
    tr_object_kill(door);
    assert_int_equal(tr_delegate_call(OnTry_type(), &delegate, heap, args, &fits, NULL), TR_ERR_NOT_FOUND);
}

TEST(a_broadcast_reaches_each_listener_once_even_if_one_leaves) {
    Door *source = create(Door_class()), *once = create(Door_class()), *always = create(Door_class());
    Door *gone = create(Door_class());
    once->twin = source->base.ref;
    assert_ok(tr_multicast_add(OnKnock_type(), &source->on_knock, once, "HearOnce", &error));
    for (int i = 0; i < 2; i++) assert_ok(tr_multicast_add(OnKnock_type(), &source->on_knock, always, "Hear", &error));
    assert_ok(tr_multicast_add(OnKnock_type(), &source->on_knock, gone, "Hear", &error));
    tr_object_kill(gone);
    void *args[] = {&(int32_t){3}};
    for (int i = 0; i < 2; i++)
        assert_ok(tr_multicast_broadcast(OnKnock_type(), &source->on_knock, heap, args, &error));
    assert_int_equal(once->heard, 3);
    assert_int_equal(always->heard, 6);
    assert_int_equal(gone->heard, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_HEAP(a_class_with_a_property_and_a_function),
        TEST_WITH_HEAP(enums_count_from_zero_and_have_display_names),
        TEST_WITH_HEAP(members_carry_their_specifiers),
        TEST_WITH_HEAP(an_out_parameter_may_be_left_out_and_a_ref_parameter_may_not),
        TEST_WITH_HEAP(a_class_made_at_run_time_overrides_events),
        TEST_WITH_HEAP(an_interface_holds_only_its_marked_functions_and_serves_only_its_classes),
        TEST_WITH_HEAP(defaults_fill_what_a_call_leaves_out),
        TEST_WITH_HEAP(a_custom_thunk_passes_eleven_types_in_and_out),
        TEST_WITH_HEAP(arguments_from_json_are_checked),
        TEST_WITH_HEAP(a_call_touches_self_unless_it_is_const),
        TEST_WITH_HEAP(a_delegate_checks_its_signature_and_lapses_with_its_object),
        TEST_WITH_HEAP(a_broadcast_reaches_each_listener_once_even_if_one_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
