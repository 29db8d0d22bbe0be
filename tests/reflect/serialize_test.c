#include <inttypes.h>
#include <stdio.h>
#include <troupe/compatible.h>

#include "base/pack.h"
#include "tests/reflect/common.h"
#include "tests/support/random_types.h"

/* Also the fuzzer's seed. */
#define GOLDEN_DESCRIPTION "tests/fuzz/seeds/description/version-1"

static tr_status read_json(tr_value value, const char *json) {
    return tr_value_from_json(value.type, value.data, json, strlen(json), &links, &error);
}

TEST(json_has_the_documented_shapes) {
    static const char *const cases[][3] = {
        {"tr_vec3", "(0.1, 0, 1e6)", "{\"x\":0.1,\"y\":0,\"z\":1000000}"},
        {"array<float>", "(nan, -inf, -0.0)", "[\"NaN\",\"-Infinity\",-0.0]"},
        {"int64[2]", "(9007199254740992, -9007199254740993)", "[9007199254740992,\"-9007199254740993\"]"},
        {"Lock", "Keypad", "\"LOCK_CODE\""},
        {"map<name,bool>", "(a=true)", "{\"a\":true}"},
        {"map<int32,bool>", "((1, true))", "[[1,true]]"},
        {"set<string>", "(b, \"a\\n\")", "[\"b\",\"a\\n\"]"},
        {"array<ref<Door>>", "(3-14, null)", "[\"3-14\",null]"},
        {"class<Door>", "Gate", "\"Gate\""},
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++)
        assert_string_equal(json_of(value_of(cases[i][0], cases[i][1])), cases[i][2]);
}

TEST(a_member_left_out_takes_its_default) {
    tr_value visit = value_of("Visit", "(ann, 5)");
    assert_ok(read_json(visit, "\xef\xbb\xbf {\"seconds\": 7}\r\n"));
    assert_string_equal(text_of(visit), "(who=\"nobody\", seconds=7)");
}

TEST(bad_json_names_its_place_and_changes_nothing) {
    static const char *const cases[][4] = {
        {"array<Visit>", "((a, 1))", "[{}, {\"who\": 3}]", "[1].who: expected a string, not 3"},
        {"Visit", "(a, 1)", "{\"secnds\": 1}", "did you mean seconds"},
        {"Visit", "(a, 1)", "{\"who\": \"b\",\n\"who\": \"c\"}", "line 2"},
        {"uint8", "1", "256", "expected uint8, not 256"},
        {"uint64", "1", "-1", "uint64"},
        {"int32", "1", "1.5", "int32"},
        {"int32", "1", "\"2\"", "int32"},
        {"float", "1", "1e39", "float"},
        {"Lock", "LOCK_CODE", "\"LOCK_COD\"", "did you mean LOCK_CODE"},
        {"bool[2]", "(true, true)", "[false]", "expected 2 items"},
        {"class<Door>", "Gate", "\"Hello\"", "Hello is not a Door"},
        {"ref<Door>", "1-1", "\"1-\"", "an id or null"},
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        tr_value value = value_of(cases[i][0], cases[i][1]);
        assert_int_not_equal(read_json(value, cases[i][2]), TR_OK);
        assert_contains(error.message, cases[i][3]);
        assert_true(tr_value_equal(value.type, value.data, value_of(cases[i][0], cases[i][1]).data));
    }
}

TEST(bad_text_is_refused) {
    static const char *const cases[] = {"(1, 2", "(x=1, 2)", "(x=1, x=2)", "(1, 2, 3, 4)",
                                        "(1) 2", "(,)",      "(\"1)",      "(a)"};
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        assert_int_not_equal(tr_value_from_text(type_of("tr_vec3"), &(tr_vec3){0}, cases[i], NULL, NULL), TR_OK);
    }
}

TEST(bytes_that_are_not_utf8_are_repaired_on_the_way_out_and_refused_on_the_way_in) {
    tr_string bad = tr_string_borrow("a\xff\xed\xa0\x80");
    tr_value value = {type_of("string"), &bad};
    assert_string_equal(json_of(value), "\"a\ufffd\ufffd\ufffd\ufffd\"");
    assert_int_equal(tr_value_from_msgpack(value.type, &bad, "\xa2\xc0\x80", 3, NULL, NULL), TR_ERR_TYPE);
}

TEST(messagepack_has_its_golden_bytes) {
    static const char golden[] = "\x81\x02\x91\x92\xa2hi\xca\x3f\xc0\x00\x00";
    tr_value value = value_of("map<Lock,array<Visit>>", "((LOCK_CODE, ((hi, 1.5))))");
    tr_string packed = {0};
    tr_value_to_msgpack(value.type, value.data, NULL, &packed);
    assert_int_equal(packed.length, sizeof golden - 1);
    assert_memory_equal(packed.data, golden, packed.length);
    tr_string_free(&packed);
}

TEST(messagepack_reuses_the_memory_of_its_destination) {
    tr_value visits = value_of("array<Visit>", "((somebody, 1))");
    const Visit *item = tr_array_at(visits.type, visits.data, 0);
    const char *text = item->who.data;
    assert_ok(tr_value_from_msgpack(visits.type, visits.data, "\x91\x92\xa2hi\x02", 6, NULL, &error));
    assert_ptr_equal(tr_array_at(visits.type, visits.data, 0), item);
    assert_ptr_equal(item->who.data, text);
    assert_string_equal(text, "hi");
}

TEST(the_cursor_believes_no_count_and_latches_its_failure) {
    tr_unpacker in = tr_unpacker_make("\xdd\x10\x00\x00\x00\x05", 6);
    assert_int_equal(tr_unpack_array(&in), 0);
    assert_int_equal(tr_unpack_uint(&in), 0);
    assert_true(in.failed);

    in = tr_unpacker_make("\x92\x81\xa1k\xc7\x01\x05x\xd1\xff\x00\xd0\x80", 13);
    assert_int_equal(tr_unpack_skip(&in).size, 11);
    assert_int_equal(tr_unpack_int(&in), -128);
    assert_true(tr_unpack_finished(&in));
}

static tr_ref pick_ref(void *random, const tr_class *target) {
    (void)target;
    return (tr_ref){tr_random_next(random) >> tr_random_below(random, 64) >> 1};
}

static void expect_same(tr_status status, tr_value original, void *copy, const char *way, uint64_t seed) {
    if (status != TR_OK) fail_msg("seed %" PRIu64 ", %s of %s: %s", seed, way, original.type->name, error.message);
    if (!tr_value_equal(original.type, original.data, copy)) {
        fail_msg("seed %" PRIu64 ": %s changed %s", seed, way, text_of(original));
    }
    assert_true(tr_value_hash(original.type, original.data) == tr_value_hash(original.type, copy));
}

/* Each way writes over another random value. */
static void check_round_trips(const random_values *source, tr_value value, uint64_t seed) {
    const tr_type *type = value.type;
    tr_scratch scratch;
    void *copy = tr_scratch_begin(&scratch, type);
    random_value_fill(source, type, copy);
    tr_value_copy(type, copy, value.data);
    expect_same(TR_OK, value, copy, "a copy", seed);

    random_value_mutate(source, type, copy);
    expect_same(tr_value_from_text(type, copy, text_of(value), &links, &error), value, copy, "text", seed);
    random_value_fill(source, type, copy);
    expect_same(read_json((tr_value){type, copy}, json_of(value)), value, copy, "JSON", seed);

    tr_string packed = {0};
    tr_value_to_msgpack(type, value.data, &links, &packed);
    random_value_fill(source, type, copy);
    expect_same(tr_value_from_msgpack(type, copy, packed.data, packed.length, &links, &error), value, copy,
                "MessagePack", seed);
    size_t cut = tr_random_below(source->random, packed.length);
    assert_int_not_equal(tr_value_from_msgpack(type, copy, packed.data, cut, &links, NULL), TR_OK);
    expect_same(TR_OK, value, copy, "input that was cut short", seed);
    tr_string_free(&packed);
    tr_scratch_end(&scratch);
}

static tr_registry *read_description(const tr_string *description) {
    tr_registry *described = tr_registry_create(NULL);
    assert_ok(tr_registry_add_described(described, description->data, description->length, &error));
    return described;
}

static tr_registry *describe_and_read(const tr_description_filter *filter) {
    tr_string description = {0}, again = {0};
    tr_registry_describe(registry, filter, &description);
    tr_registry *described = read_description(&description);
    tr_registry_describe(described, NULL, &again);
    assert_true(tr_value_equal(type_of("string"), &description, &again));
    tr_string_free(&description);
    tr_string_free(&again);
    return described;
}

static void check_conversion(tr_value value, const tr_type *described_type, const tr_registry *described,
                             uint64_t seed) {
    tr_scratch there, back;
    assert_ok(tr_type_check_compatible(described_type, value.type, &error));
    tr_value_convert(described_type, tr_scratch_begin(&there, described_type), value.type, value.data, described);
    tr_value_convert(value.type, tr_scratch_begin(&back, value.type), described_type, there.value, registry);
    expect_same(TR_OK, value, back.value, "conversion", seed);
    tr_scratch_end(&there);
    tr_scratch_end(&back);
}

static void check_random_types(uint64_t seed) {
    tr_random random = {seed};
    uint32_t first = tr_registry_class_count(registry);
    random_types_add(registry, &random, &(random_types_options){.class_count = 5});
    tr_registry *described = describe_and_read(NULL);
    const random_values source = {&random, registry, pick_ref, &random, .extreme_reals = true};
    for (uint32_t i = first; i < tr_registry_class_count(registry); i++) {
        const tr_class *cls = tr_registry_class_at(registry, i), *twin = tr_registry_find_class(described, cls->name);
        void *object = create(cls);
        for (uint32_t k = 0; k < cls->property_count; k++) {
            tr_value value = {cls->properties[k]->type, tr_member_at(object, cls->properties[k])};
            random_value_fill(&source, value.type, value.data);
            check_round_trips(&source, value, seed);
            check_conversion(value, twin->properties[k]->type, described, seed);
        }
    }
    tr_registry_destroy(described);
}

/* TROUPE_SEEDS=N runs more. */
TEST(random_values_of_random_types_survive_every_format) {
    const char *wanted = getenv("TROUPE_SEEDS");
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : 150); seed++) {
        check_random_types(seed);
        heap_tear_down(NULL);
        heap_set_up(NULL);
    }
}

static bool is_gate(const tr_class *cls) {
    return cls == Gate_class();
}

static bool is_replicated(const tr_property *property) {
    return property->flags & TR_PROPERTY_REPLICATED;
}

static bool is_rpc(const tr_function *function) {
    return function->flags & TR_FUNCTION_RPC;
}

TEST(a_filtered_description_brings_what_its_classes_need_and_no_more) {
    tr_registry *described = describe_and_read(&(tr_description_filter){is_gate, is_replicated, is_rpc});
    assert_int_equal(tr_registry_declared_count(described) - tr_registry_declared_count(NULL), 4);
    const tr_class *gate = tr_registry_find_class(described, "Gate");
    assert_null(tr_class_find_property(gate, "code"));
    assert_string_equal(tr_class_meta(gate, "ToolTip"), "Opens and shuts.");

    tr_place place;
    assert_ok(tr_object_find_path(gate->defaults, "visits[0].who", &place, &error));
    assert_string_equal(text_of(place.value), "\"mason\"");
    assert_ok(tr_object_find_path(gate->defaults, "spare", &place, &error));
    assert_ptr_equal(*(tr_class_ref *)place.value.data, gate);

    const tr_function *unlock = gate->functions[0];
    assert_int_equal(gate->function_count, 1);
    assert_int_equal(unlock->flags, Door_Unlock_function()->flags);
    assert_near(unlock->params[0]->max, 9999, 0);
    assert_true(*(const bool *)unlock->params[1]->default_value);
    assert_null(unlock->thunk);
    tr_registry_destroy(described);
}

TEST(the_order_of_declarations_does_not_change_a_description) {
    const tr_class_decl classes[] = {{.name = "B"}, {.name = "A"}, {.name = "B"}};
    tr_string descriptions[2] = {0};
    for (int i = 0; i < 2; i++) {
        tr_registry *own = tr_registry_create(NULL);
        assert_ok(tr_registry_add(own, &(tr_decls){.classes = classes + i, .class_count = 2}, &error));
        tr_registry_describe(own, NULL, &descriptions[i]);
        tr_registry_destroy(own);
    }
    assert_true(tr_value_equal(type_of("string"), &descriptions[0], &descriptions[1]));
    tr_value_destroy(type_of("string[2]"), descriptions);
}

TEST(the_golden_description_reads_and_writes_back_but_no_part_of_it_does) {
    char bytes[8192];
    FILE *file = fopen(GOLDEN_DESCRIPTION, "rb");
    assert_non_null(file);
    tr_string golden = {bytes, (uint32_t)fread(bytes, 1, sizeof bytes, file), 0}, written = {0};
    fclose(file);
    tr_registry *described = read_description(&golden);
    tr_registry_describe(described, NULL, &written);
    assert_true(tr_value_equal(type_of("string"), &golden, &written));
    tr_string_free(&written);
    tr_registry_destroy(described);

    described = tr_registry_create(NULL);
    for (size_t size = 0; size < golden.length; size += 7) {
        assert_int_equal(tr_registry_add_described(described, bytes, size, NULL), TR_ERR_INVALID);
    }
    bytes[2 + strlen("troupe.types")] = 2;
    assert_refused(tr_registry_add_described(described, bytes, golden.length, &error), TR_ERR_VERSION, "version 2");
    tr_registry_destroy(described);
}

TEST(a_small_description_cannot_multiply_its_members_by_inheritance) {
    enum { COUNT = 800 };
    static char names[COUNT][16];
    static tr_function_decl functions[COUNT];
    static tr_class_decl classes[COUNT];
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "N%d", i);
        functions[i].name = names[i];
        classes[i] = (tr_class_decl){.name = names[i], .parent = names[0]};
    }
    classes[0] = (tr_class_decl){.name = names[0], .functions = functions, .function_count = COUNT};
    assert_ok(tr_registry_add(registry, &(tr_decls){.classes = classes, .class_count = COUNT}, &error));
    tr_string description = {0};
    tr_registry_describe(registry, NULL, &description);
    tr_registry *described = tr_registry_create(NULL);
    assert_refused(tr_registry_add_described(described, description.data, description.length, &error), TR_ERR_LIMIT,
                   "members in all");
    tr_registry_destroy(described);
    tr_string_free(&description);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_HEAP(a_small_description_cannot_multiply_its_members_by_inheritance),
        TEST_WITH_HEAP(json_has_the_documented_shapes),
        TEST_WITH_HEAP(a_member_left_out_takes_its_default),
        TEST_WITH_HEAP(bad_json_names_its_place_and_changes_nothing),
        TEST_WITH_HEAP(bad_text_is_refused),
        TEST_WITH_HEAP(bytes_that_are_not_utf8_are_repaired_on_the_way_out_and_refused_on_the_way_in),
        TEST_WITH_HEAP(messagepack_has_its_golden_bytes),
        TEST_WITH_HEAP(messagepack_reuses_the_memory_of_its_destination),
        TEST_WITH_HEAP(the_cursor_believes_no_count_and_latches_its_failure),
        TEST_WITH_HEAP(random_values_of_random_types_survive_every_format),
        TEST_WITH_HEAP(a_filtered_description_brings_what_its_classes_need_and_no_more),
        TEST_WITH_HEAP(the_order_of_declarations_does_not_change_a_description),
        TEST_WITH_HEAP(the_golden_description_reads_and_writes_back_but_no_part_of_it_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
