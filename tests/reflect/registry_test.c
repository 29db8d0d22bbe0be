#include <stdio.h>

#include "tests/reflect/common.h"

/* Declarations are written by position here, and leave their last members zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static tr_status add_struct(tr_struct_decl decl) {
    return tr_registry_add(registry, &(tr_decls){.structs = &decl, .struct_count = 1}, &error);
}

static tr_status add_class(tr_class_decl decl) {
    return tr_registry_add(registry, &(tr_decls){.classes = &decl, .class_count = 1}, &error);
}

static tr_status add_member(const char *type, tr_meta meta) {
    return add_struct((tr_struct_decl){"Holder", 0, 0, &(tr_property_decl){"member", type, .meta = meta}, 1});
}

TEST(equal_types_are_one_pointer_from_any_registry) {
    tr_registry *sibling = tr_registry_create(NULL);
    assert_ptr_equal(type_of("map< string , array<int32> >"),
                     tr_registry_type(sibling, "map<string,array<int32>>", NULL));
    tr_registry_destroy(sibling);
    assert_ptr_equal(type_of("array<Visit>"), Door_visits_type());
    assert_string_equal(type_of("float[4][3]")->element->name, "float[3]");
    assert_int_equal(type_of("float[4][3]")->size, 48);
}

TEST(a_bad_spelling_is_refused_with_a_hint) {
    static const char *const cases[][2] = {
        {"Visti", "did you mean Visit"}, {"Door", "ref<Door>"},       {"ref<Visit>", "unknown class"},
        {"array<int32", "spelling"},     {"map<int32>", "spelling"},  {"int32[0]", "spelling"},
        {"int32 x", "spelling"},         {"int64[9999999]", "limit"}, {"", "spelling"},
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        assert_null(tr_registry_type(registry, cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(a_struct_made_from_data_is_laid_out_as_the_compiler_would) {
    struct Twin {
        bool flag;
        double wide;
        int16_t few[3];
        Visit visit;
        uint8_t tail;
    };
    assert_ok(add_struct((tr_struct_decl){"Twin", 0, 0,
                                          LIST(tr_property_decl, {"flag", "bool"}, {"wide", "double"},
                                               {"few", "int16[3]"}, {"visit", "Visit"}, {"tail", "uint8"})}));
    const tr_type *type = type_of("Twin");
    assert_int_equal(type->size, sizeof(struct Twin));
    assert_int_equal(type->structure->properties[3]->offset, offsetof(struct Twin, visit));
    assert_int_equal(type->structure->properties[4]->offset, offsetof(struct Twin, tail));
    assert_string_equal(((const struct Twin *)type->structure->defaults)->visit.who.data, "nobody");
}

TEST(structs_may_hold_each_other_through_containers_in_any_order) {
    const tr_struct_decl structs[] = {
        {"Forest", 0, 0, LIST(tr_property_decl, {"pairs", "array<Tree[2]>"})},
        {"Tree", 0, 0, LIST(tr_property_decl, {"below", "Forest"}, {"door", "ref<Door>"})},
    };
    assert_ok(tr_registry_add(registry, &(tr_decls){.structs = structs, .struct_count = 2}, &error));
    assert_true(type_of("Forest")->flags & TR_TYPE_HAS_REFS);
    assert_int_equal(type_of("Tree[2]")->size, 2 * type_of("Tree")->size);
    assert_refused(add_member("Holder[2]", (tr_meta){0}), TR_ERR_INVALID, "Holder contains itself");
}

TEST(a_bad_member_is_named_and_nothing_is_added) {
    uint32_t before = tr_registry_declared_count(registry);
    assert_refused(add_member("Nothing", (tr_meta){0}), TR_ERR_NOT_FOUND, "Holder.member: unknown type");
    assert_refused(add_member("any", (tr_meta){0}), TR_ERR_TYPE, "only a parameter");
    assert_refused(add_member("int8", (tr_meta)META({"Default", "128"})), TR_ERR_RANGE, "Holder.member: Default");
    assert_refused(add_member("float", (tr_meta)META({"Range", "(2, 1)"})), TR_ERR_RANGE, "no number");
    assert_refused(add_member("float", (tr_meta)META({"Range", "1"})), TR_ERR_INVALID, "(MIN, MAX)");
    assert_refused(add_member("float", (tr_meta)META({"Precision", "0"})), TR_ERR_RANGE, "above 0");
    assert_refused(add_member("int32", (tr_meta)META({"ClampMax", "5"}, {"Default", "6"})), TR_ERR_RANGE,
                   "out of range");
    assert_refused(add_struct((tr_struct_decl){"Visit"}), TR_ERR_EXISTS, "Visit is declared twice");
    assert_refused(add_struct((tr_struct_decl){"int32"}), TR_ERR_EXISTS, "twice");
    assert_refused(add_struct((tr_struct_decl){"a b"}), TR_ERR_INVALID, "identifier");
    assert_int_equal(tr_registry_declared_count(registry), before);
    assert_ok(add_member("array<Holder>", (tr_meta){0}));
}

TEST(a_number_without_a_default_starts_as_near_to_zero_as_its_range_allows) {
    struct Gauges {
        int32_t level;
        int8_t debt;
        uint8_t whole[2];
        tr_vec3 scale;
        float tilt, given;
    };
    assert_ok(
        add_struct((tr_struct_decl){"Gauges", 0, 0,
                                    LIST(tr_property_decl, {"level", "int32", .meta = META({"Range", "(1, 5)"})},
                                         {"debt", "int8", .meta = META({"ClampMax", "-2.5"})},
                                         {"whole", "uint8[2]", .meta = META({"ClampMin", "2.5"})},
                                         {"scale", "tr_vec3", .meta = META({"Range", "(0.5, 2)"})},
                                         {"tilt", "float", .meta = META({"Range", "(-1, 1)"})},
                                         {"given", "float", .meta = META({"Range", "(1, 5)"}, {"Default", "3"})})}));
    const struct Gauges *fresh = type_of("Gauges")->structure->defaults;
    assert_int_equal(fresh->level, 1);
    assert_int_equal(fresh->debt, -3);
    assert_int_equal(fresh->whole[1], 3);
    assert_true(fresh->scale.z == 0.5f && fresh->tilt == 0 && fresh->given == 3);
    assert_refused(add_member("uint8", (tr_meta)META({"ClampMin", "300"})), TR_ERR_RANGE, "its range holds no uint8");
    assert_refused(add_member("int32", (tr_meta)META({"Range", "(0.2, 0.8)"})), TR_ERR_RANGE, "holds no int32");
}

TEST(a_bad_class_is_refused) {
    assert_refused(add_class((tr_class_decl){"Loop", "Loop"}), TR_ERR_INVALID, "its own ancestor");
    assert_refused(add_class((tr_class_decl){"Hatch", "Dor"}), TR_ERR_NOT_FOUND, "did you mean Door");
    assert_refused(add_class((tr_class_decl){"Hatch", "Door", 0, 0, LIST(tr_property_decl, {"code", "int32"})}),
                   TR_ERR_EXISTS, "Hatch.code");
    assert_refused(add_class((tr_class_decl){"Hatch", "Door", .functions = LIST(tr_function_decl, {"Hear"})}),
                   TR_ERR_TYPE, "differ from those of Door.Hear");
    assert_refused(add_class((tr_class_decl){"Hatch", "Door", .meta = META({"Defaults", "(cod=1)"})}), TR_ERR_NOT_FOUND,
                   "did you mean code");
    assert_refused(add_class((tr_class_decl){"Hatch", .meta = META({"Implements", "(Door)"})}), TR_ERR_NOT_FOUND,
                   "unknown interface");
    assert_null(tr_registry_find_class(registry, "Hatch"));
}

TEST(a_registry_with_children_cannot_grow) {
    tr_registry *child = tr_registry_create(registry);
    assert_refused(add_member("bool", (tr_meta){0}), TR_ERR_STATE, "children");
    tr_registry_destroy(child);
    assert_ok(add_member("bool", (tr_meta){0}));
}

TEST(class_specifiers_and_defaults_change_only_the_subclass) {
    assert_ok(add_class((tr_class_decl){"Hatch", "Gate", 0, 0, LIST(tr_property_decl, {"net_priority", "float"}),
                                        .meta = META({"Open", ""}, {"NetPriority", "2.5"}, {"Lock", "None"})}));
    const tr_class *hatch = tr_registry_find_class(registry, "Hatch");
    const Door *door = create(hatch);
    assert_true(door->open);
    assert_int_equal(door->lock, LOCK_NONE);
    assert_int_equal(door->code, 1234);
    assert_string_equal(Door_visits_at(door, 0)->who.data, "mason");
    assert_near(*(float *)tr_member_at(door, tr_class_find_property(hatch, "net_priority")), 2.5, 0);
    assert_int_equal(((const Door *)Gate_class()->defaults)->lock, LOCK_BOLT);
    assert_int_equal(((const Door *)Door_class()->defaults)->lock, LOCK_CODE);
}

TEST(members_keep_their_order_of_declaration) {
    assert_ok(add_class((tr_class_decl){"Mixed", NULL, 0, 0, LIST(tr_property_decl, {"P1", "bool"}, {"P2", "bool"}),
                                        LIST(tr_function_decl, {"F1", .position = 1}, {"F2", .position = 2})}));
    const tr_member *members = tr_registry_find_class(registry, "Mixed")->members;
    assert_string_equal(members[0].property->name, "P1");
    assert_string_equal(members[1].function->name, "F1");
    assert_string_equal(members[2].property->name, "P2");
    assert_string_equal(members[3].function->name, "F2");
    assert_string_equal(tr_registry_declared_at(registry, tr_registry_declared_count(registry) - 1)->name, "Mixed");
}

TEST(each_of_a_long_line_of_classes_can_add_many_properties) {
    enum { GENERATIONS = 100, EACH = 20 };
    for (int generation = 0; generation < GENERATIONS; generation++) {
        char name[16], parent[16], names[EACH][16];
        tr_property_decl properties[EACH];
        snprintf(name, sizeof name, "C%d", generation);
        snprintf(parent, sizeof parent, "C%d", generation - 1);
        for (int i = 0; i < EACH; i++) {
            snprintf(names[i], sizeof names[i], "p%d", generation * EACH + i);
            properties[i] = (tr_property_decl){names[i], i % 2 ? "string" : "int32"};
        }
        assert_ok(add_class((tr_class_decl){name, generation ? parent : NULL, 0, 0, properties, EACH}));
    }
    const tr_class *last = tr_registry_find_class(registry, "C99");
    assert_int_equal(tr_class_find_property(last, "p1999")->index, 1999);
    assert_true(tr_class_is(last, tr_registry_find_class(registry, "C0")));
    assert_false(tr_class_is(last->parent, last));
    assert_ok(tr_object_set_text(create(last), "p1999", "far", NULL, &error));
}

static void *spell_and_intern(void *found) {
    for (int i = 1; i <= 200; i++) {
        char spelling[32];
        snprintf(spelling, sizeof spelling, "set<Visit[%d]>", i);
        *(const tr_type **)found = tr_registry_type(registry, tr_name_text(tr_name_intern(spelling)), NULL);
    }
    return NULL;
}

TEST(threads_that_spell_a_type_at_once_get_the_same_one) {
    pthread_t threads[4];
    const tr_type *found[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, spell_and_intern, &found[i]);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++) assert_ptr_equal(found[i], type_of("set<Visit[200]>"));
}

TEST(a_module_of_another_abi_is_refused) {
    static const tr_module future = {.abi_version = TR_ABI_VERSION + 1, .name = "future"};
    assert_null(tr_module_registry(&future, &error));
    assert_refused(error.status, TR_ERR_VERSION, "rebuild it");
}

TEST(an_rpc_is_reliable_unless_it_says_otherwise) {
    const tr_class_decl shop = {"Shop", .functions = LIST(tr_function_decl, {"Buy", .meta = META({"Server", ""})},
                                                          {"Wave", .meta = META({"Server", ""}, {"Unreliable", ""})})};
    assert_ok(tr_registry_add(registry, &(tr_decls){.classes = &shop, .class_count = 1}, &error));
    tr_string description = {0};
    tr_registry_describe(registry, NULL, &description);
    tr_registry *described = tr_registry_create(NULL);
    assert_ok(tr_registry_add_described(described, description.data, description.length, &error));
    const tr_registry *both[] = {registry, described};
    for (size_t i = 0; i < TR_COUNT(both); i++) {
        assert_true(tr_registry_find_function(both[i], "Shop.Buy")->flags & TR_FUNCTION_RELIABLE);
        assert_false(tr_registry_find_function(both[i], "Shop.Wave")->flags & TR_FUNCTION_RELIABLE);
    }
    tr_registry_destroy(described);
    tr_string_free(&description);
}

TEST(a_struct_given_in_part_keeps_its_propertys_default) {
    const tr_class_decl classes[] = {
        {"Wall", .properties = LIST(tr_property_decl, {"size", "tr_vec3", .meta = META({"Default", "(1, 2, 3)"})})},
        {"Rampart", "Wall", .meta = META({"Defaults", "(size=(z=9))"})},
    };
    assert_ok(tr_registry_add(registry, &(tr_decls){.classes = classes, .class_count = 2}, &error));
    void *wall = create(tr_registry_find_class(registry, "Rampart"));
    assert_ok(tr_object_set_text(wall, "size", "(x=8)", NULL, &error));
    tr_value size = value_of("tr_vec3", NULL);
    assert_ok(tr_object_get(wall, "size", size, &error));
    assert_string_equal(text_of(size), "(x=8, y=2, z=9)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_HEAP(equal_types_are_one_pointer_from_any_registry),
        TEST_WITH_HEAP(a_bad_spelling_is_refused_with_a_hint),
        TEST_WITH_HEAP(a_struct_made_from_data_is_laid_out_as_the_compiler_would),
        TEST_WITH_HEAP(structs_may_hold_each_other_through_containers_in_any_order),
        TEST_WITH_HEAP(a_bad_member_is_named_and_nothing_is_added),
        TEST_WITH_HEAP(a_number_without_a_default_starts_as_near_to_zero_as_its_range_allows),
        TEST_WITH_HEAP(a_bad_class_is_refused),
        TEST_WITH_HEAP(a_registry_with_children_cannot_grow),
        TEST_WITH_HEAP(class_specifiers_and_defaults_change_only_the_subclass),
        TEST_WITH_HEAP(members_keep_their_order_of_declaration),
        TEST_WITH_HEAP(each_of_a_long_line_of_classes_can_add_many_properties),
        TEST_WITH_HEAP(threads_that_spell_a_type_at_once_get_the_same_one),
        TEST_WITH_HEAP(a_module_of_another_abi_is_refused),
        TEST_WITH_HEAP(an_rpc_is_reliable_unless_it_says_otherwise),
        TEST_WITH_HEAP(a_struct_given_in_part_keeps_its_propertys_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
