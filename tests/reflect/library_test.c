#include "tests/reflect/common.h"

typedef struct example {
    const char *function;
    const char *first_type; /* decides the wildcards; NULL if there are none */
    const char *inputs;     /* the text of each parameter, separated by ';' */
    const char *expected;   /* the written parameters and the result; or a part of the error */
} example;

static void fill_frame(tr_frame *frame, const char *inputs) {
    for (uint32_t i = 0; *inputs; i++) {
        char text[256] = {0};
        size_t length = strcspn(inputs, ";");
        assert_ok(tr_value_from_text(frame->types[i], frame->args[i], memcpy(text, inputs, length), &links, &error));
        inputs += length + (inputs[length] != '\0');
    }
}

static void check(const example *given) {
    const tr_function *function = tr_registry_find_function(registry, given->function);
    assert_non_null(function);
    const tr_type *types[TR_PARAMS_MAX] = {given->first_type ? type_of(given->first_type) : NULL};
    tr_frame frame;
    assert_ok(tr_frame_init(&frame, function, types, &error));
    fill_frame(&frame, given->inputs);
    tr_call call = tr_frame_call(&frame, NULL, heap, &error);
    bool failed = tr_call_run(&call) != TR_OK;

    tr_string outputs = {0};
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (function->params[i]->flags & TR_PARAM_WRITTEN)
            tr_string_appendf(&outputs, ";%s", text_of((tr_value){frame.types[i], frame.args[i]}));
    }
    if (frame.result) tr_string_appendf(&outputs, ";%s", text_of((tr_value){function->result->type, frame.result}));
    if (failed ? !strstr(error.message, given->expected) : strcmp(outputs.data + 1, given->expected) != 0) {
        fail_msg("%s(%s) gave %s", given->function, given->inputs, failed ? error.message : outputs.data + 1);
    }
    tr_string_free(&outputs);
    tr_frame_destroy(&frame);
}

#define CHECK_ALL(examples) \
    for (size_t i = 0; i < TR_COUNT(examples); i++) check(&(examples)[i])

TEST(array_functions_serve_any_type) {
    static const example examples[] = {
        {"Array.Length", "array<Visit>", "((), ())", "2"},
        {"Array.IsEmpty", "array<bool>", "()", "true"},
        {"Array.LastIndex", "array<bool>", "()", "-1"},
        {"Array.IsValidIndex", "array<int8>", "(5);1", "false"},
        {"Array.Get", "array<string>", "(a, b);1", "\"b\""},
        {"Array.Get", "array<string>", "(a, b);-1", "index -1 is out of range"},
        {"Array.Find", "array<name>", "(a, b);b", "1"},
        {"Array.Contains", "array<float>", "(1, 2);3", "false"},
        {"Array.Set", "array<string>", "(a, b);0;c", "(\"c\", \"b\")"},
        {"Array.Add", "array<array<int8>>", "((1));(2, 3)", "((1), (2, 3));1"},
        {"Array.AddUnique", "array<int8>", "(4, 5);4", "(4, 5);0"},
        {"Array.Insert", "array<int8>", "(4, 5);2;6", "(4, 5, 6)"},
        {"Array.Append", "array<string>", "(a);(b)", "(\"a\", \"b\")"},
        {"Array.RemoveIndex", "array<int8>", "(4, 5);0", "(5)"},
        {"Array.RemoveItem", "array<string>", "(a, b, a, c);a", "(\"b\", \"c\");true"},
        {"Array.Clear", "array<string>", "(a)", "()"},
        {"Array.Resize", "array<tr_color>", "();1", "((r=0, g=0, b=0, a=255))"},
        {"Array.Resize", "array<Visit>", "();2000000000", "takes over"},
        {"Array.Swap", "array<int8>", "(1, 2, 3);0;2", "(3, 2, 1)"},
        {"Array.Reverse", "array<int8>", "(1, 2, 3, 4)", "(4, 3, 2, 1)"},
        {"Array.Sort", "array<float>", "(2, NaN, -1)", "(-1, 2, NaN)"},
        {"Array.SortByProperty", "array<tr_vec3>", "((1, 0), (2, 5), (3, 0));y;true",
         "((x=2, y=5, z=0), (x=1, y=0, z=0), (x=3, y=0, z=0))"},
        {"Array.SortByProperty", "array<Visit>", "(());whom", "did you mean who"},
    };
    CHECK_ALL(examples);
}

TEST(map_and_set_functions_serve_any_type) {
    static const example examples[] = {
        {"Map.Length", "map<int8,int8>", "((1, 2))", "1"},
        {"Map.Contains", "map<name,int8>", "(a=1);a", "true"},
        {"Map.Find", "map<string,int8>", "(a=1);a", "1;true"},
        {"Map.Find", "map<string,int8>", "(a=1);b;9", "0;false"},
        {"Map.Keys", "map<int8,string>", "((2, a), (1, b))", "(2, 1)"},
        {"Map.Values", "map<int8,string>", "((2, a), (1, b))", "(\"a\", \"b\")"},
        {"Map.Add", "map<int8,string>", "((2, a));2;b", "((2, \"b\"))"},
        {"Map.Append", "map<int8,int8>", "((1, 1), (2, 2));((3, 3), (1, 9))", "((1, 9), (2, 2), (3, 3))"},
        {"Map.Remove", "map<int8,int8>", "((1, 1), (2, 2));1", "((2, 2));true"},
        {"Map.Clear", "map<string,string>", "(a=b)", "()"},
        {"Set.IsEmpty", "set<int8>", "(1)", "false"},
        {"Set.Contains", "set<Lock>", "(LOCK_BOLT);LOCK_BOLT", "true"},
        {"Set.ToArray", "set<int8>", "(2, 1)", "(2, 1)"},
        {"Set.Union", "set<int8>", "(1, 2);(2, 3)", "(1, 2, 3)"},
        {"Set.Intersection", "set<int8>", "(1, 2);(2, 3)", "(2)"},
        {"Set.Difference", "set<int8>", "(1, 2);(2, 3)", "(1)"},
        {"Set.Add", "set<int8>", "(1);1", "(1);false"},
        {"Set.AddItems", "set<int8>", "(1);(2, 1, 3)", "(1, 2, 3)"},
        {"Set.Remove", "set<string>", "(a);a", "();true"},
        {"Set.RemoveItems", "set<int8>", "(1, 2, 3);(3, 1, 7)", "(2)"},
    };
    CHECK_ALL(examples);
}

TEST(values_numbers_and_strings_take_any_input) {
    static const example examples[] = {
        {"Value.Equal", "Visit", "(a, 1);(a, 1)", "true"},
        {"Value.Compare", "string", "b;a", "1"},
        {"Value.ToString", "name", "front", "\"front\""},
        {"Value.ToJson", "int8[2]", "(1, 2)", "\"[1,2]\""},
        {"Math.Divide", NULL, "1;0", "0"},
        {"Math.DivideInt", NULL, "-2147483648;-1", "-2147483648"},
        {"Math.AddInt", NULL, "2147483647;1", "-2147483648"},
        {"Math.Round", NULL, "1e30", "2147483647"},
        {"Math.Floor", NULL, "NaN", "0"},
        {"Math.Clamp", NULL, "7", "1"},
        {"Math.NormalizeAngle", NULL, "270", "-90"},
        {"Vector.Cross", NULL, "(1, 0, 0);(0, 1, 0)", "(x=0, y=0, z=1)"},
        {"Vector.Facing", NULL, "(0, 2, 0)", "(pitch=0, yaw=90, roll=0)"},
        {"String.Length", NULL, "é日😀", "3"},
        {"String.Find", NULL, "日本語;語", "2"},
        {"String.Substring", NULL, "日本語;1;2147483647", "\"本語\""},
        {"String.Replace", NULL, "a-b-c;-;--", "\"a--b--c\""},
        {"String.ToUpper", NULL, "aé`z{", "\"Aé`Z{\""},
        {"String.Trim", NULL, "  a b ", "\"a b\""},
        {"String.EndsWith", NULL, "a;aa", "false"},
        {"String.Split", NULL, "a,,b;,", "(\"a\", \"\", \"b\")"},
        {"String.Join", NULL, "(a, b);+", "\"a+b\""},
    };
    CHECK_ALL(examples);
}

static tr_status call_with(const char *name, const tr_value *values, size_t count) {
    const tr_function *function = tr_registry_find_function(registry, name);
    tr_named_arg args[TR_PARAMS_MAX];
    for (size_t i = 0; i < count; i++)
        args[i] = (tr_named_arg){function->params[i]->name, values[i].type, values[i].data};
    return tr_function_call(function, NULL, heap, args, (uint32_t)count, &error);
}

#define CALL(name, ...) call_with(name, LIST(tr_value, __VA_ARGS__))

TEST(an_argument_may_lie_in_the_container_that_changes) {
    tr_value array = value_of("array<string>", "(a, b)");
    assert_ok(CALL("Array.Add", array, {array.type->element, tr_array_at(array.type, array.data, 0)}));
    assert_ok(CALL("Array.Append", array, array));
    assert_ok(CALL("Array.RemoveItem", array, {array.type->element, tr_array_at(array.type, array.data, 0)}));
    assert_string_equal(text_of(array), "(\"b\", \"b\")");
}

TEST(a_shuffle_keeps_the_items_and_follows_its_seed) {
    const char *items = "(1, 2, 3, 4, 5, 6, 7, 8)";
    tr_value a = value_of("array<int8>", items), b = value_of("array<int8>", items);
    assert_ok(CALL("Array.Shuffle", a, value_of("uint64", "5")));
    assert_ok(CALL("Array.Shuffle", b, value_of("uint64", "5")));
    assert_true(tr_value_equal(a.type, a.data, b.data));
    assert_string_not_equal(text_of(a), items);
    assert_ok(CALL("Array.Sort", a));
    assert_string_equal(text_of(a), items);
}

TEST(objects_are_sorted_read_and_written_by_property) {
    Door *high = create(Door_class()), *low = create(Gate_class());
    tr_value low_ref = {type_of("ref<tr_object>"), &low->base.ref}, code = value_of("string", "code");
    assert_ok(CALL("Property.Set", low_ref, code, value_of("int32", "7")));
    assert_refused(CALL("Property.Set", low_ref, code, value_of("int32", "-7")), TR_ERR_RANGE, "code");
    assert_refused(CALL("Property.Set", low_ref, value_of("string", "keys"), value_of("set<int32>", "(1)")),
                   TR_ERR_DENIED, "BlueprintReadOnly");
    tr_value read = value_of("int32", NULL);
    assert_ok(CALL("Property.Get", low_ref, code, read));
    assert_string_equal(text_of(read), "7");

    tr_value doors = value_of("array<ref<Door>>", "(null, null, null)");
    tr_ref *refs = ((tr_array *)doors.data)->items;
    refs[1] = high->base.ref;
    refs[2] = low->base.ref;
    assert_ok(CALL("Array.SortByProperty", doors, code));
    assert_true(tr_ref_equal(refs[0], low->base.ref) && tr_ref_equal(refs[1], high->base.ref) && !refs[2].bits);
}

static void assert_vectors_near(tr_vec3 actual, tr_vec3 expected) {
    assert_near(tr_vec3_distance(actual, expected), 0, 2e-3);
}

TEST(rotations_survive_quaternions_even_straight_up) {
    assert_vectors_near(tr_quat_rotate(tr_quat_from_rotation((tr_rotation){90, 0, 0}), (tr_vec3){1, 0, 0}),
                        (tr_vec3){0, 0, 1});
    for (int i = 0; i < 8 * 8 * 8; i++) {
        int pitch = i % 8, yaw = i / 8 % 8, roll = i / 64;
        tr_rotation rotation = {pitch * 45.0f, yaw * 45.0f, roll * 45.0f};
        tr_quat quat = tr_quat_from_rotation(rotation), again = tr_quat_from_rotation(tr_quat_to_rotation(quat));
        assert_vectors_near(tr_quat_rotate(quat, (tr_vec3){1, 0, 0}), tr_rotation_forward(rotation));
        assert_vectors_near(tr_quat_rotate(again, (tr_vec3){1, 2, 3}), tr_quat_rotate(quat, (tr_vec3){1, 2, 3}));
    }
    tr_quat from = tr_quat_from_rotation((tr_rotation){0, 170, 0}),
            to = tr_quat_from_rotation((tr_rotation){0, -150, 0});
    assert_near(tr_quat_to_rotation(tr_quat_slerp(from, to, 0.5f)).yaw, -170, 1e-3);
}

TEST(a_relative_transform_undoes_a_composed_one) {
    const tr_transform parent = {{10, 0, 1}, {20, 90, -30}, {2, 2, 2}}, child = {{1, 2, 3}, {10, 20, 30}, {1, 1, 3}};
    tr_transform world = tr_transform_compose(&parent, &child), back = tr_transform_relative(&parent, &world);
    tr_vec3 point = {1, 1, 1};
    assert_vectors_near(tr_transform_point(&world, point),
                        tr_transform_point(&parent, tr_transform_point(&child, point)));
    assert_vectors_near(tr_transform_point(&back, point), tr_transform_point(&child, point));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_HEAP(array_functions_serve_any_type),
        TEST_WITH_HEAP(map_and_set_functions_serve_any_type),
        TEST_WITH_HEAP(values_numbers_and_strings_take_any_input),
        TEST_WITH_HEAP(an_argument_may_lie_in_the_container_that_changes),
        TEST_WITH_HEAP(a_shuffle_keeps_the_items_and_follows_its_seed),
        TEST_WITH_HEAP(objects_are_sorted_read_and_written_by_property),
        TEST_WITH_HEAP(rotations_survive_quaternions_even_straight_up),
        TEST_WITH_HEAP(a_relative_transform_undoes_a_composed_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
