#include <troupe/compatible.h>

#include "base/random.h"
#include "reflect/value_internal.h"
#include "tests/reflect/common.h"

TEST(a_borrowed_string_is_copied_before_it_changes) {
    tr_string string = tr_string_borrow("door");
    for (int i = 0; i < 4; i++) tr_string_append(&string, string.data, string.length);
    assert_int_equal(string.length, 64);
    tr_string_set_bytes(&string, string.data + 61, 3);
    assert_string_equal(string.data, "oor");
    tr_string_free(&string);
}

TEST(a_borrowed_array_is_copied_before_it_changes) {
    static const int32_t items[] = {1, 2, 3};
    tr_array array = {(void *)items, 3, 0};
    tr_value value = {type_of("array<int32>"), &array};
    assert_true(tr_array_remove(value.type, &array, 0));
    *(int32_t *)tr_array_insert(value.type, &array, 1) = 9;
    assert_string_equal(text_of(value), "(2, 9, 3)");
    assert_null(tr_array_insert(value.type, &array, 4));
    tr_value_destroy(value.type, &array);
}

TEST(new_items_hold_their_defaults) {
    tr_value visits = value_of("array<Visit>", NULL), places = value_of("map<int32,tr_transform>", NULL);
    assert_string_equal(((Visit *)tr_array_add(visits.type, visits.data))->who.data, "nobody");
    assert_near(((tr_transform *)tr_map_put(places.type, places.data, &(int32_t){1}))->scale.z, 1, 0);
}

TEST(a_map_agrees_with_a_list_through_many_changes) {
    const tr_type *type = type_of("map<int32,int32>");
    tr_map *map = value_of(type->name, NULL).data;
    int32_t list[200];
    uint32_t count = 0;
    tr_random random = {7};
    for (int step = 0; step < 20000; step++) {
        int32_t key = (int32_t)tr_random_below(&random, TR_COUNT(list));
        uint32_t at = 0;
        while (at < count && list[at] != key) at++;
        assert_int_equal(tr_map_find(type, map, &key) != NULL, at < count);
        if (at < count) {
            assert_int_equal(*(const int32_t *)tr_map_key_at(type, map, at), key);
            assert_int_equal(*(int32_t *)tr_map_find(type, map, &key), -key);
            assert_true(tr_map_remove(type, map, &key));
            memmove(&list[at], &list[at + 1], (--count - at) * sizeof *list);
        } else {
            *(int32_t *)tr_map_put(type, map, &key) = -key;
            list[count++] = key;
        }
        assert_int_equal(tr_map_count(map), count);
    }
}

TEST(a_large_map_serves_as_a_queue_in_bounded_memory) {
    enum { SIZE = 100000 };
    const tr_type *type = type_of("map<int32,int32>");
    tr_map *map = value_of(type->name, NULL).data;
    for (int32_t key = 0; key < 6 * SIZE; key++) {
        *(int32_t *)tr_map_put(type, map, &key) = -key;
        /* Not quite the oldest first, so that a few entries move. */
        if (key >= SIZE) assert_true(tr_map_remove(type, map, &(int32_t){(key - SIZE) ^ 3}));
    }
    assert_in_range(map->entries.capacity, SIZE, 4 * SIZE);
    for (uint32_t i = 0; i < SIZE; i++) {
        const int32_t *key = tr_map_key_at(type, map, i);
        assert_int_equal(*key, 5 * SIZE + i);
        assert_int_equal(*(int32_t *)tr_map_find(type, map, key), -*key);
    }
}

TEST(a_large_map_keeps_its_order_and_copies_whole_while_its_middle_is_removed) {
    enum { SIZE = 3000 };
    tr_value map = value_of("map<int32,string>", NULL), copy = value_of("map<int32,string>", NULL);
    static int32_t list[SIZE];
    for (int32_t key = 0; key < SIZE; key++) {
        tr_string_appendf(tr_map_put(map.type, map.data, &key), "%d", key);
        list[key] = key;
    }
    tr_random random = {3};
    const void *last = tr_map_value_at(map.type, map.data, SIZE - 1);
    for (uint32_t count = SIZE; count > 0; count--) {
        uint32_t at = tr_random_below(&random, count);
        assert_true(tr_map_remove(map.type, map.data, &list[at]));
        memmove(&list[at], &list[at + 1], (count - 1 - at) * sizeof *list);
        if (count == SIZE - 100) assert_ptr_equal(tr_map_find(map.type, map.data, &(int32_t){SIZE - 1}), last);
        if (count % 50) continue;
        tr_value_copy(map.type, copy.data, map.data);
        assert_true(tr_value_equal(map.type, copy.data, map.data));
        for (uint32_t i = 0; i < count - 1; i++) {
            assert_int_equal(*(const int32_t *)tr_map_key_at(map.type, map.data, i), list[i]);
            assert_ptr_equal(tr_map_find(map.type, map.data, &list[i]), tr_map_value_at(map.type, map.data, i));
        }
    }
}

TEST(all_client_ids_together_add_a_bounded_amount_of_names) {
    char name[256];
    memset(name, 'x', sizeof name);
    size_t total = 0, latest = 1;
    for (uint64_t client = 0; latest > 0; client++) {
        for (latest = 0;; latest += 255) {
            snprintf(name, 24, "%zu", total + latest);
            name[strlen(name)] = '-';
            if (tr_name_check_for_client(client, name, 255, &(size_t){0}, NULL) != TR_OK) break;
            tr_name_intern_for_client(client, name, 255);
        }
        total += latest;
        assert_true(client > 500 || latest > 50000);
        assert_true(total < 64 << 20);
    }
}

TEST(a_maps_own_value_can_be_its_next_key) {
    tr_value map = value_of("map<string,string>", "((a, b), (b, c))");
    tr_map_put(map.type, map.data, tr_map_value_at(map.type, map.data, 1));
    assert_string_equal(json_of(map), "{\"a\":\"b\",\"b\":\"c\",\"c\":\"\"}");
}

TEST(order_equality_and_hash_agree) {
    static const struct {
        const char *type, *a, *b;
        int order;
    } cases[] = {
        {"float", "NaN", "NaN", 0},        {"float", "-0.0", "0", 0},
        {"double", "Infinity", "NaN", -1}, {"int8", "-1", "1", -1},
        {"name", "zebra", "apple", 1},     {"uint64", "0xffffffffffffffff", "1", 1},
        {"string", "ab", "abc", -1},       {"set<int32>", "(1, 2)", "(2, 1)", -1},
        {"Visit", "(a, 1)", "(a, 1)", 0},
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        tr_value a = value_of(cases[i].type, cases[i].a), b = value_of(cases[i].type, cases[i].b);
        assert_int_equal(tr_value_compare(a.type, a.data, b.data), cases[i].order);
        assert_int_equal(tr_value_equal(a.type, a.data, b.data), cases[i].order == 0);
        assert_int_equal(tr_value_hash(a.type, a.data) == tr_value_hash(b.type, b.data), cases[i].order == 0);
    }
}

TEST(a_check_names_the_place_that_is_out_of_range) {
    const tr_property *visits = tr_class_find_property(Door_class(), "visits");
    assert_ok(tr_property_check(visits, value_of("array<Visit>", "((a, 0), (b, 600))").data, &error));
    assert_refused(tr_property_check(visits, value_of("array<Visit>", "((a, 0), (b, 600.5))").data, &error),
                   TR_ERR_RANGE, "visits[1].seconds: 600.5 is out of range; expected 0 to 600");
    assert_refused(tr_property_check(tr_class_find_property(Door_class(), "lock"), &(Lock){1}, &error), TR_ERR_RANGE,
                   "1 is not an entry of Lock");
    assert_refused(tr_property_check(tr_class_find_property(Door_class(), "hinge"), &(tr_vec3){0, NAN, 0}, &error),
                   TR_ERR_RANGE, "hinge.y: NaN");
}

TEST(names_from_outside_are_limited) {
    char long_name[256];
    memset(long_name, 'a', sizeof long_name);
    tr_name name;
    assert_refused(tr_name_intern_untrusted(long_name, 256, &name, &error), TR_ERR_LIMIT, "255");
    assert_refused(tr_name_intern_untrusted("a\0b", 3, &name, &error), TR_ERR_INVALID, "NUL");
    assert_ok(tr_name_intern_untrusted("frontier", 5, &name, &error));
    assert_int_equal(name.id, tr_name_intern("front").id);
    assert_string_equal(tr_name_text((tr_name){UINT32_MAX}), "");
}

TEST(a_path_reads_and_writes_inside_an_object) {
    Door *door = create(Door_class());
    assert_ok(tr_object_set_text(door, "visits", "((ann), (bob), (cy))", NULL, &error));
    assert_ok(tr_object_set(door, "visits[2].who", value_of("string", "dee"), &error));
    assert_ok(tr_object_set_text(door, "knocks[\"a]b\"]", "3", NULL, &error));
    assert_string_equal(Door_visits_at(door, 2)->who.data, "dee");
    assert_int_equal(*Door_knocks_find(door, "a]b"), 3);

    tr_value visit = value_of("Visit", NULL);
    assert_ok(tr_object_get(door, "visits[1]", visit, &error));
    assert_string_equal(text_of(visit), "(who=\"bob\", seconds=0)");
    assert_refused(tr_object_get(door, "code", visit, &error), TR_ERR_TYPE, "code is int32, not Visit");
}

TEST(a_refused_path_changes_and_touches_nothing) {
    static const char *const cases[][3] = {
        {"visits[0].who", "a", "past its 0 items"},
        {"visits", "((who=a, seconds=soon))", "visits[0].seconds: expected"},
        {"visits", "((who=a, seconds=601))", "visits[0].seconds: 601 is out of range"},
        {"code", "soon", "code: expected"},
        {"visit", "()", "did you mean visits"},
        {"code", "10000", "expected 0 to 9999"},
        {"knocks[new]", "101", "expected 0 to 100"},
        {"hinge.x", "1", "read-only"},
        {"keys[0]", "2", "read-only"},
        {"code.x", "1", "has no members"},
        {"code[0]", "1", "has no items"},
        {"keys[-1]", "1", "not an index"},
        {"keys[0", "1", "not closed"},
        {"routes[north][0]", "null", "no key north"},
    };
    Door *door = create(Door_class());
    Door_keys_add(door, 1);
    tr_heap_take_touched(heap, NULL);
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        assert_int_not_equal(tr_object_set_text(door, cases[i][0], cases[i][1], NULL, &error), TR_OK);
        assert_contains(error.message, cases[i][2]);
    }
    assert_int_equal(Door_knocks_count(door), 0);
    assert_null(tr_heap_take_touched(heap, NULL));
    assert_ok(tr_object_set_text(door, "code", "1", NULL, &error));
    assert_ptr_equal(tr_heap_take_touched(heap, NULL), door);
}

TEST(a_type_is_compatible_if_every_value_fits) {
    static const struct {
        const char *to, *from;
        bool fits;
    } cases[] = {
        {"int64", "int32", true},
        {"int32", "int64", false},
        {"int32", "uint16", true},
        {"int32", "uint32", false},
        {"uint64", "int8", false},
        {"float", "double", true},
        {"float", "int32", false},
        {"name", "text", true},
        {"Lock", "MyEnum", false},
        {"Visit", "tr_vec3", false},
        {"bool[2]", "bool[3]", false},
        {"map<name,int64>", "map<string,int8>", true},
        {"array<int32>", "set<int32>", false},
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        assert_int_equal(tr_type_check_compatible(type_of(cases[i].to), type_of(cases[i].from), NULL) == TR_OK,
                         cases[i].fits);
    }
}

TEST(conversion_matches_members_and_entries_by_name) {
    const tr_enum_decl lock = {"Lock2", 1, LIST(tr_enum_entry_decl, {"LOCK_BOLT", 1, {0}}, {"LOCK_NEW", 2, {0}}), {0}};
    const tr_struct_decl structs[] = {
        {"Newer", .properties = LIST(tr_property_decl, {"extra", .type = "bool"}, {"seconds", .type = "double"})},
        {"Wrong", .properties = LIST(tr_property_decl, {"seconds", .type = "string"})},
    };
    assert_ok(tr_registry_add(registry, &(tr_decls){&lock, structs, .enum_count = 1, .struct_count = 2}, &error));
    tr_value from = value_of("map<Lock2,Newer>", "((LOCK_NEW, (true, 1)), (LOCK_BOLT, (true, 2.5)))");
    tr_value to = value_of("map<Lock,Visit>", NULL);
    assert_ok(tr_type_check_compatible(to.type, from.type, &error));
    tr_value_convert(to.type, to.data, from.type, from.data, registry);
    assert_string_equal(text_of(to), "((LOCK_BOLT, (who=\"nobody\", seconds=2.5)))");
    assert_refused(tr_type_check_compatible(type_of("array<Visit>"), type_of("array<Wrong>"), &error), TR_ERR_TYPE,
                   "seconds: string cannot be read as float");
}

TEST(a_former_name_matches_in_both_directions_and_frees_its_name) {
    const tr_enum_decl metals[] = {
        {"OldMetal", 1, LIST(tr_enum_entry_decl, {"IRON", 0, {0}}, {"GOLD", 1, {0}}), {0}},
        {"NewMetal", 1, LIST(tr_enum_entry_decl, {"IRON", 0, {0}}, {"AURUM", 5, META({"FormerName", "OR;GOLD"})}), {0}},
    };
    const tr_struct_decl structs[] = {
        {"Old", .properties = LIST(tr_property_decl, {"hp", .type = "int32"}, {"metal", .type = "OldMetal"})},
        {"New", .properties = LIST(tr_property_decl, {"hp", .type = "string"}, {"metal", .type = "NewMetal"},
                                   {"health", .type = "int32", .meta = META({"FormerName", "hp"})})},
    };
    assert_ok(tr_registry_add(registry, &(tr_decls){metals, structs, .enum_count = 2, .struct_count = 2}, &error));
    tr_value older = value_of("Old", "(7, GOLD)"), newer = value_of("New", NULL), back = value_of("Old", NULL);
    assert_ok(tr_type_check_compatible(newer.type, older.type, &error));
    assert_ok(tr_type_check_compatible(older.type, newer.type, &error));
    tr_value_convert(newer.type, newer.data, older.type, older.data, registry);
    assert_string_equal(text_of(newer), "(hp=\"\", metal=AURUM, health=7)");
    tr_value_convert(back.type, back.data, newer.type, newer.data, registry);
    assert_string_equal(text_of(back), "(hp=7, metal=GOLD)");
}

TEST(names_and_hashes_are_the_same_in_every_run) {
    assert_int_equal(tr_name_intern("longsword").id, 0x9fbfd450);
    tr_value value = value_of("map<name,string>", "(longsword=sharp)");
    assert_int_equal(tr_value_hash(value.type, value.data), 0x443d6d6f2f2ea282);
}

/* So many 32-bit hashes hold several collisions. */
TEST(names_stay_distinct_when_their_hashes_collide) {
    for (int round = 0; round < 2; round++) {
        for (unsigned i = 0; i < 200000; i++) {
            char text[16];
            snprintf(text, sizeof text, "n%x", i * 2654435761u);
            assert_string_equal(tr_name_text(round == 0 ? tr_name_intern(text) : tr_name_find(text)), text);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_HEAP(a_borrowed_string_is_copied_before_it_changes),
        TEST_WITH_HEAP(a_borrowed_array_is_copied_before_it_changes),
        TEST_WITH_HEAP(new_items_hold_their_defaults),
        TEST_WITH_HEAP(a_map_agrees_with_a_list_through_many_changes),
        TEST_WITH_HEAP(a_large_map_serves_as_a_queue_in_bounded_memory),
        TEST_WITH_HEAP(a_large_map_keeps_its_order_and_copies_whole_while_its_middle_is_removed),
        TEST_WITH_HEAP(a_maps_own_value_can_be_its_next_key),
        TEST_WITH_HEAP(order_equality_and_hash_agree),
        TEST_WITH_HEAP(a_check_names_the_place_that_is_out_of_range),
        TEST_WITH_HEAP(names_from_outside_are_limited),
        TEST_WITH_HEAP(a_path_reads_and_writes_inside_an_object),
        TEST_WITH_HEAP(a_refused_path_changes_and_touches_nothing),
        TEST_WITH_HEAP(a_former_name_matches_in_both_directions_and_frees_its_name),
        TEST_WITH_HEAP(names_and_hashes_are_the_same_in_every_run),
        TEST_WITH_HEAP(names_stay_distinct_when_their_hashes_collide),
        TEST_WITH_HEAP(a_type_is_compatible_if_every_value_fits),
        TEST_WITH_HEAP(conversion_matches_members_and_entries_by_name),
        TEST_WITH_HEAP(all_client_ids_together_add_a_bounded_amount_of_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
