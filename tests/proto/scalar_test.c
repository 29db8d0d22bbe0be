/* Every value has one wire form. */
#include "proto/scalar.h"

#include "base/memory.h"
#include "base/random.h"
#include "tests/support/unit.h"

#define OPEN -INFINITY, INFINITY

static tr_bit_writer out;

static tr_scalar scalar_of(const char *type, double min, double max, double precision) {
    return tr_scalar_make(tr_registry_type(tr_registry_core(), type, NULL), (tr_number_bounds){min, max, precision},
                          false);
}

static tr_scalar version_1_of(const char *type, double min, double max, double precision) {
    return tr_scalar_make(tr_registry_type(tr_registry_core(), type, NULL), (tr_number_bounds){min, max, precision},
                          true);
}

/* Replaces the value with what the other end gets. Returns its bits on the wire. */
static size_t transmit(const tr_scalar *scalar, void *value) {
    tr_bits_seek(&out, 0);
    tr_scalar_write(scalar, tr_scalar_encode(scalar, value, NULL), &out);
    tr_bit_reader in = tr_bits_reader(out.data, tr_bits_size(&out));
    tr_scalar_decode(scalar, tr_scalar_read(scalar, &in), value);
    assert_int_equal(in.position, out.length);
    return out.length;
}

/* Also checks that a second trip changes nothing. */
static double real_after_trip(const tr_scalar *scalar, double real) {
    float narrow = (float)real;
    bool is_float = scalar->type->kind == TR_KIND_FLOAT;
    void *value = is_float ? (void *)&narrow : &real;
    uint64_t once = 0;
    transmit(scalar, value);
    memcpy(&once, value, scalar->type->size);
    transmit(scalar, value);
    assert_memory_equal(&once, value, scalar->type->size);
    return is_float ? narrow : real;
}

static int64_t integer_after_trip(const tr_scalar *scalar, int64_t number) {
    int64_t value;
    tr_value_set_int(scalar->type, &value, number);
    transmit(scalar, &value);
    return tr_value_get_int(scalar->type, &value);
}

TEST(integers_of_every_width_keep_their_ends) {
    static const struct {
        const char *type;
        int64_t low, high;
    } cases[] = {{"bool", 0, 1},
                 {"int8", INT8_MIN, INT8_MAX},
                 {"int16", INT16_MIN, INT16_MAX},
                 {"int32", INT32_MIN, INT32_MAX},
                 {"int64", INT64_MIN, INT64_MAX},
                 {"uint8", 0, UINT8_MAX},
                 {"uint16", 0, UINT16_MAX},
                 {"uint32", 0, UINT32_MAX},
                 {"uint64", 0, (int64_t)UINT64_MAX}};
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        tr_scalar forms[] = {scalar_of(cases[i].type, OPEN, 0), scalar_of(cases[i].type, -1e30, 1e30, 0)};
        for (size_t form = 0; form < TR_COUNT(forms); form++) {
            assert_int_equal(integer_after_trip(&forms[form], cases[i].low), cases[i].low);
            assert_int_equal(integer_after_trip(&forms[form], cases[i].high), cases[i].high);
            assert_int_equal(integer_after_trip(&forms[form], 0), 0);
        }
    }
}

TEST(a_range_sets_the_width_and_what_is_outside_it_arrives_too) {
    tr_scalar level = scalar_of("int32", -3, 3, 0), flag = scalar_of("bool", OPEN, 0);
    assert_int_equal(transmit(&level, &(int32_t){2}), 3);
    assert_int_equal(transmit(&flag, &(bool){true}), 1);
    assert_int_equal(integer_after_trip(&level, -100), -100);
    assert_int_equal(integer_after_trip(&level, 100), 100);
    assert_int_equal(integer_after_trip(&level, 4), 4);
    tr_scalar die = scalar_of("uint8", 1, 8, 0);
    assert_int_equal(transmit(&die, &(uint8_t){8}), 4);
    assert_int_equal(integer_after_trip(&die, 0), 0);
}

TEST(zero_right_angles_and_both_ends_survive_each_quantizer_twice) {
    static const tr_number_bounds cases[] = {{-180, 180, 0.1}, {-180, 180, 0.25},  {-180.05, 180.07, 1.0 / 3},
                                             {-360, 360, 0},   {-1e6, 1e6, 0.001}, {-181, 200, 45}};
    for (size_t i = 0; i < 2 * TR_COUNT(cases); i++) {
        tr_number_bounds bounds = cases[i / 2];
        tr_scalar scalar = scalar_of(i % 2 ? "float" : "double", bounds.min, bounds.max, bounds.precision);
        const double exact[] = {0, 90, -90, 180, bounds.min, bounds.max};
        for (size_t value = 0; value < TR_COUNT(exact); value++) {
            assert_near(real_after_trip(&scalar, exact[value]), i % 2 ? (float)exact[value] : exact[value], 0);
        }
    }
}

TEST(a_value_moves_by_at_most_half_a_step_and_then_stays) {
    tr_random random = {1};
    for (int i = 0; i < 20000; i++) {
        double min = tr_random_between(&random, -100, 50), max = min + tr_random_between(&random, 0, 100);
        double step = tr_random_between(&random, 0.001, 5), real = tr_random_between(&random, min, max);
        tr_scalar scalar = scalar_of(i % 2 ? "float" : "double", min, max, step);
        assert_near(real_after_trip(&scalar, real), real, step / 2 + 1e-4);
    }
}

TEST(odd_floats_arrive_as_they_are) {
    const tr_scalar forms[] = {scalar_of("float", OPEN, 0), scalar_of("double", -1, 2, 0),
                               scalar_of("float", 5, 9, 0.5), scalar_of("double", 5, 9, 0.5),
                               scalar_of("float", OPEN, 0.5)};
    const double odd[] = {INFINITY, -INFINITY, 0x1p100, -3, 0};
    for (size_t i = 0; i < TR_COUNT(forms); i++) {
        assert_true(isnan(real_after_trip(&forms[i], NAN)));
        for (size_t j = 0; j < TR_COUNT(odd); j++) assert_true(real_after_trip(&forms[i], odd[j]) == odd[j]);
    }
}

TEST(both_zeros_have_one_code_and_so_have_all_nans) {
    tr_scalar scalar = scalar_of("float", OPEN, 0);
    assert_int_equal(tr_scalar_encode(&scalar, &(float){-0.0f}, NULL), 0);
    assert_int_equal(tr_scalar_encode(&scalar, &(float){-nanf("7")}, NULL),
                     tr_scalar_encode(&scalar, &(float){NAN}, NULL));
}

TEST(version_1_has_no_escape_and_decodes_every_code_within_the_bounds) {
    tr_scalar forms[] = {version_1_of("float", 1, 6, 0.3), version_1_of("float", 1, 6, 0),
                         version_1_of("uint16", 1, 8, 0)};
    assert_int_equal(transmit(&forms[2], &(uint16_t){8}), 3);
    tr_random random = {1};
    for (int i = 0; i < 30000; i++) {
        const tr_scalar *scalar = &forms[i % 3];
        union {
            float real;
            uint16_t whole;
        } value;
        tr_scalar_decode(scalar, tr_random_next(&random) >> i % 64, &value);
        assert_near(scalar->type->kind == TR_KIND_FLOAT ? value.real : (float)value.whole, 4.5, 3.5);
    }
}

TEST(ids_round_trip_from_none_to_the_last) {
    const tr_id ids[] = {0, 1, UINT64_C(1) << TR_ID_SERIAL_BITS | 7, UINT64_MAX};
    tr_bits_seek(&out, 0);
    for (size_t i = 0; i < TR_COUNT(ids); i++) tr_id_write(ids[i], &out);
    tr_bit_reader in = tr_bits_reader(out.data, tr_bits_size(&out));
    for (size_t i = 0; i < TR_COUNT(ids); i++) assert_int_equal(tr_id_read(&in), ids[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_of_every_width_keep_their_ends),
        cmocka_unit_test(a_range_sets_the_width_and_what_is_outside_it_arrives_too),
        cmocka_unit_test(zero_right_angles_and_both_ends_survive_each_quantizer_twice),
        cmocka_unit_test(a_value_moves_by_at_most_half_a_step_and_then_stays),
        cmocka_unit_test(odd_floats_arrive_as_they_are),
        cmocka_unit_test(both_zeros_have_one_code_and_so_have_all_nans),
        cmocka_unit_test(version_1_has_no_escape_and_decodes_every_code_within_the_bounds),
        cmocka_unit_test(ids_round_trip_from_none_to_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
