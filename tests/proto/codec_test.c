#include "proto/codec.h"

#include "tests/sim/declare.h"
#include "tests/sim/digest.h"
#include "tests/sim/generate.h"
#include "tests/support/unit.h"

static const char TYPES[] = "struct Gauge\n"
                            "    float level\n"
                            "    float fine Precision=0.125\n"
                            "    int32 scratch NotReplicated\n"
                            "struct Tree\n"
                            "    array<Tree> branches\n"
                            "struct Slab\n"
                            "    double[4096] unsent NotReplicated\n"
                            "class Holder tr_object\n"
                            "    array<Gauge> gauges Range=(0,10) Precision=1\n"
                            "    set<float> marks Precision=1\n"
                            "    Tree tree\n"
                            "    array<Slab> slabs\n";

typedef struct fixture {
    tr_registry *registry;
    tr_codec_set codecs;
    tr_bit_writer out;
    const tr_codec *codec;
    tr_map sent, received; /* room for any container */
} fixture;

static fixture open_property(const char *name) {
    fixture it = {.registry = declare_types(TYPES, (rpc_bodies){0})};
    it.codec = tr_codec_for(&it.codecs, tr_class_find_property(tr_registry_find_class(it.registry, "Holder"), name));
    return it;
}

static void close_fixture(fixture *it) {
    if (it->codec) tr_value_destroy(it->codec->type, &it->sent);
    if (it->codec) tr_value_destroy(it->codec->type, &it->received);
    tr_bits_free(&it->out);
    tr_codec_set_free(&it->codecs);
    tr_registry_destroy(it->registry);
}

static bool decode(const fixture *it, const tr_codec *codec, size_t size, void *value) {
    tr_decoder decoder = {.in = tr_bits_reader(it->out.data, size), .registry = it->registry};
    tr_codec_read(codec, value, &decoder);
    return !tr_bits_failed(&decoder.in);
}

static void assert_arrives_as(const char *property, const char *sent, const char *received) {
    fixture it = open_property(property);
    assert_int_equal(tr_value_from_text(it.codec->type, &it.sent, sent, NULL, NULL), TR_OK);
    tr_codec_write(it.codec, &it.sent, NULL, &it.out);
    assert_true(decode(&it, it.codec, tr_bits_size(&it.out), &it.received));
    assert_int_equal(tr_value_from_text(it.codec->type, &it.sent, received, NULL, NULL), TR_OK);
    assert_true(tr_value_equal(it.codec->type, &it.sent, &it.received));
    close_fixture(&it);
}

TEST(members_inherit_bounds_unless_they_have_their_own_and_some_stay_behind) {
    assert_arrives_as("gauges", "((level=2.4, fine=2.4, scratch=9), (level=11, fine=-1))",
                      "((level=2, fine=2.375), (level=11, fine=-1))");
}

TEST(keys_that_quantize_alike_merge) {
    assert_arrives_as("marks", "(3, 1.1, 0.9)", "(3, 1)");
}

TEST(a_type_that_holds_itself_is_cut_at_the_nesting_limit) {
    fixture it = open_property("tree");
    const tr_type *branches = it.codec->members.items[0].codec->type;
    tr_array *node = &it.sent.entries;
    for (int i = 0; i < TR_CONTAINER_DEPTH_MAX + 9; i++) node = tr_array_add(branches, node);
    assert_false(tr_codec_write(it.codec, &it.sent, NULL, &it.out));
    assert_true(decode(&it, it.codec, tr_bits_size(&it.out), &it.received));
    int depth = 0;
    for (node = &it.received.entries; node->count; node = node->items) depth++;
    assert_int_equal(depth, TR_CONTAINER_DEPTH_MAX);

    tr_bits_seek(&it.out, 0);
    for (int i = 0; i < 1000; i++) tr_bits_put_golomb(&it.out, i < 999, 2);
    assert_false(decode(&it, it.codec, tr_bits_size(&it.out), &it.received));
    close_fixture(&it);
}

TEST(a_few_bits_cannot_claim_unbounded_memory) {
    fixture it = open_property("slabs");
    tr_decoder decoder = {.in = tr_bits_reader("\0", 1), .memory_used = SIZE_MAX / 2};
    tr_codec_read_item(it.codec, &it.received, 0, &decoder);
    assert_true(tr_bits_failed(&decoder.in));
    assert_int_equal(it.received.entries.count, 0);

    tr_bits_put_golomb(&it.out, 1000000, 2);
    assert_false(decode(&it, it.codec, tr_bits_size(&it.out), &it.received));
    assert_int_equal(it.received.entries.count, 0);
    close_fixture(&it);
}

static void check_random_value(fixture *it, const tr_property *property, tr_random *random) {
    const tr_type *type = property->type;
    const tr_codec *codec = tr_codec_for(&it->codecs, property);
    void *sent = tr_alloc(1, type->size), *received = tr_alloc(1, type->size);
    for (int i = 0; i < 30; i++) generate_change(&(generator){random, it->registry, 1, 9}, property, sent);
    tr_bits_seek(&it->out, 0);
    tr_codec_write(codec, sent, NULL, &it->out);
    size_t size = tr_bits_size(&it->out);

    assert_false(decode(it, codec, tr_random_below(random, (uint32_t)size), received));
    assert_true(decode(it, codec, size, received));
    assert_int_equal(digest_of(type, received, NULL).hash, digest_of(type, sent, NULL).hash);
    tr_value_destroy(type, sent);
    tr_value_destroy(type, received);
    free(sent);
    free(received);
}

TEST(random_values_of_random_types_round_trip_and_fail_when_cut_short) {
    for (uint64_t seed = 0; seed < 200; seed++) {
        tr_random random = {seed};
        tr_string types = {0};
        generate_types(&random, &types);
        fixture it = {.registry = declare_types(types.data, (rpc_bodies){0})};
        const tr_class *cls = tr_registry_find_class(it.registry, "C2");
        for (uint32_t i = 0; i < cls->property_count; i++) check_random_value(&it, cls->properties[i], &random);
        close_fixture(&it);
        tr_string_free(&types);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_inherit_bounds_unless_they_have_their_own_and_some_stay_behind),
        cmocka_unit_test(keys_that_quantize_alike_merge),
        cmocka_unit_test(a_type_that_holds_itself_is_cut_at_the_nesting_limit),
        cmocka_unit_test(a_few_bits_cannot_claim_unbounded_memory),
        cmocka_unit_test(random_values_of_random_types_round_trip_and_fail_when_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
