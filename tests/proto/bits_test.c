#include "proto/bits.h"

#include "base/random.h"
#include "tests/support/unit.h"

static tr_bit_writer out;

static tr_bit_reader written(void) {
    tr_bit_reader in = tr_bits_reader(out.data, tr_bits_size(&out));
    tr_bits_seek(&out, 0);
    return in;
}

TEST(bits_fill_each_byte_from_its_low_end_and_padding_is_zero) {
    tr_bits_put(&out, UINT32_MAX, 32);
    written();
    tr_bits_put(&out, 1, 1);
    tr_bits_put(&out, 0x1ab, 9);
    tr_bits_put_golomb(&out, 3, 0);
    assert_int_equal(out.length, 15);
    assert_memory_equal(written().data, "\x57\x13", 2);
}

TEST(every_width_round_trips_at_every_offset) {
    tr_random random = {1};
    for (unsigned offset = 0; offset < 8; offset++) {
        for (unsigned width = 0; width <= 64; width++) {
            uint64_t value = width ? (tr_random_next(&random) | UINT64_C(1) << 63) >> (64 - width) : 0;
            tr_bits_put(&out, 0, offset);
            tr_bits_put_wide(&out, value, width);
            tr_bits_put_number(&out, value);
            tr_bits_put(&out, 5, 3);
            tr_bit_reader in = written();
            tr_bits_get(&in, offset);
            assert_int_equal(tr_bits_get_wide(&in, width), value);
            assert_int_equal(tr_bits_get_number(&in), value);
            assert_int_equal(tr_bits_get(&in, 3), 5);
            assert_false(tr_bits_failed(&in));
        }
    }
}

TEST(golomb_codes_round_trip_on_both_sides_of_each_power_of_two) {
    for (unsigned k = 0; k <= 22; k++) {
        for (uint32_t power = 1; power <= 1u << 27; power *= 2) {
            uint32_t values[] = {power - 1, power % (1u << 27)};
            tr_bits_put(&out, 0, 7);
            for (int i = 0; i < 2; i++) tr_bits_put_golomb(&out, values[i], k);
            tr_bit_reader in = written();
            tr_bits_get(&in, 7);
            for (int i = 0; i < 2; i++) assert_int_equal(tr_bits_get_golomb(&in, k), values[i]);
            assert_false(tr_bits_failed(&in));
        }
        assert_int_equal(tr_golomb((1u << k) - 1, k).length, k + 1);
    }
}

TEST(zigzag_alternates_and_reaches_both_ends) {
    const int64_t values[] = {0, -1, 1, INT64_MAX, INT64_MIN};
    const uint64_t codes[] = {0, 1, 2, UINT64_MAX - 1, UINT64_MAX};
    for (int i = 0; i < 5; i++) {
        assert_int_equal(tr_zigzag(values[i]), codes[i]);
        assert_int_equal(tr_unzigzag(codes[i]), values[i]);
    }
}

TEST(bytes_round_trip_at_every_offset) {
    static const char text[] = "more than one word of bytes";
    for (unsigned offset = 0; offset < 8; offset++) {
        tr_bits_put(&out, 0, offset);
        for (int i = 0; i < 2; i++) tr_bits_put_bytes(&out, text, sizeof text);
        tr_bit_reader in = written();
        tr_bits_get(&in, offset);
        char copy[sizeof text];
        tr_bit_writer moved = {0};
        tr_bits_get_bytes(&in, copy, sizeof copy);
        tr_bits_move_bytes(&in, &moved, sizeof text);
        assert_string_equal(copy, text);
        assert_string_equal((const char *)moved.data, text);
        tr_bits_move_bytes(&in, &moved, 1);
        assert_true(tr_bits_failed(&in));
        tr_bits_free(&moved);
    }
}

TEST(a_run_takes_only_the_bits_asked_for) {
    tr_bits_put_run(&out, (const uint8_t *)"\xff\xff", 10);
    assert_memory_equal(written().data, "\xff\x03", 2);
}

TEST(reading_past_the_end_gives_zeros_and_fails) {
    tr_bit_reader in = tr_bits_reader("\xff\xff", 1);
    assert_int_equal(tr_bits_get(&in, 8), 0xff);
    assert_false(tr_bits_failed(&in));
    assert_int_equal(tr_bits_get(&in, 8), 0);
    assert_true(tr_bits_failed(&in));
    assert_int_equal(tr_bits_left(&in), 0);
}

TEST(impossible_codes_fail) {
    tr_bit_reader zeros = tr_bits_reader((uint8_t[16]){0}, 16);
    tr_bits_get_golomb(&zeros, 0);
    assert_true(tr_bits_failed(&zeros));

    tr_bits_put_golomb(&out, 65, 3);
    tr_bits_put_bytes(&out, "0123456789", 10);
    tr_bit_reader number = written(), fitting = number, excessive = number;
    tr_bits_get_number(&number);
    assert_true(tr_bits_failed(&number));
    assert_int_equal(tr_bits_get_count(&fitting, 3, 1), 65);
    assert_int_equal(tr_bits_get_count(&excessive, 3, 2), 0);
    assert_true(tr_bits_failed(&excessive));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bits_fill_each_byte_from_its_low_end_and_padding_is_zero),
        cmocka_unit_test(every_width_round_trips_at_every_offset),
        cmocka_unit_test(golomb_codes_round_trip_on_both_sides_of_each_power_of_two),
        cmocka_unit_test(zigzag_alternates_and_reaches_both_ends),
        cmocka_unit_test(bytes_round_trip_at_every_offset),
        cmocka_unit_test(a_run_takes_only_the_bits_asked_for),
        cmocka_unit_test(reading_past_the_end_gives_zeros_and_fails),
        cmocka_unit_test(impossible_codes_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
