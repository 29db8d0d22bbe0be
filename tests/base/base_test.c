/* The small parts that every layer uses. */
#include "base/block_pool.h"
#include "base/number.h"
#include "base/options.h"
#include "base/sized.h"
#include "base/spelling.h"
#include "base/u64_map.h"
#include "base/utf8.h"
#include "tests/support/unit.h"

static tr_error error;

TEST(a_sized_struct_keeps_defaults_and_refuses_a_size_that_is_zero_or_larger) {
    struct options {
        uint32_t struct_size, old, added;
    } known = {.added = 7};
    assert_int_equal(tr_sized_read(&known, sizeof known, &(struct options){8, 1, 2}, "options", &error), TR_OK);
    assert_true(known.old == 1 && known.added == 7);
    assert_int_equal(tr_sized_read(&known, sizeof known, &(struct options){0, 5, 5}, "options", &error),
                     TR_ERR_INVALID);
    assert_int_equal(tr_sized_read(&known, sizeof known, &(struct options){16, 5, 5}, "options", &error),
                     TR_ERR_VERSION);
    assert_int_equal(known.old, 1);
}

TEST(a_pool_gives_zeroed_blocks_and_then_reuses_them_as_they_were) {
    tr_block_pool pool = {0};
    uint64_t *first = tr_block_take(&pool, sizeof *first), *second = tr_block_take(&pool, sizeof *second);
    assert_true(first != second && *first == 0 && *second == 0);
    *first = 5;
    tr_block_give(&pool, first);
    assert_ptr_equal(tr_block_take(&pool, sizeof *first), first);
    assert_int_equal(*first, 5);
    tr_block_pool_free(&pool);
}

TEST(a_swap_remove_refiles_the_last_key_even_when_that_is_the_one_removed) {
    tr_u64_map map = {0};
    for (uint32_t i = 0; i < 3; i++) tr_u64_map_put(&map, 10 + i, i);
    assert_int_equal(tr_u64_map_swap_remove(&map, 10, 12), 0);
    assert_int_equal(tr_u64_map_get(&map, 12), 0);
    assert_int_equal(tr_u64_map_swap_remove(&map, 11, 11), 1);
    assert_int_equal(map.count, 1);
    tr_u64_map_free(&map);
}

static tr_status note_flag(void *user, const tr_flag *flag, const char *value, tr_error *cause) {
    (void)cause;
    tr_string_appendf(user, "%s:%s ", flag->name, value ? value : "-");
    return TR_OK;
}

TEST(flags_are_taken_in_order_in_all_their_forms) {
    tr_string seen = {0};
    tr_words words = {0};
    const tr_flag flags[] = {
        {"D", "NAME", .take = note_flag}, {"set", "X", .take = note_flag}, {"fast", .take = note_flag}};
    const tr_usage usage = {.flags = flags, .flag_count = 3, .words = &words, .user = &seen};
    char *argv[] = {"", "-DA=1", "--set", "b=2", "-D", "C", "--fast", "word", "--fast=no", "--", "--set"};
    bool wants_help;
    assert_int_equal(tr_flags_read(&usage, TR_COUNT(argv), argv, &wants_help, &error), TR_OK);
    assert_string_equal(seen.data, "D:A=1 set:b=2 D:C fast:- fast:no ");
    assert_int_equal(words.count, 2);
    assert_int_not_equal(tr_flags_read(&usage, 2, (char *[]){"", "--fats"}, &wants_help, &error), TR_OK);
    assert_contains(error.message, "did you mean --fast?");
    tr_string_free(&seen);
}

TEST(numbers_as_people_write_them_become_plain_or_are_refused) {
    static const char *const cases[][2] = {
        {"12,5", "12.5"},   {" +1 250 ", "1250"},     {"1'250.5", "1250.5"},    {"1.250.000,25", "1250000.25"},
        {"0,125", "0.125"}, {"1250,125", "1250.125"}, {"1,250E+2", "1.250E+2"}, {"-7,5%", "-7.5e-2"},
        {"0x1f", "0x1f"},   {"lots", "lots"},         {"1,250", NULL},          {"-1.250", NULL},
        {"12,500%", NULL},  {"1,250,5", NULL},
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        tr_plain_number plain;
        assert_int_equal(tr_spelling_plain_number(cases[i][0], '\0', &plain, &error) == TR_OK, cases[i][1] != NULL);
        if (cases[i][1]) assert_string_equal(plain.text, cases[i][1]);
    }
    double number;
    assert_string_equal(tr_number_scan(" 1.5e3f , 2", &number), ", 2");
    assert_string_equal(tr_number_format(number + 0.25).text, "1500.25");
}

TEST(only_standard_utf8_is_valid) {
    assert_int_equal(tr_utf8_valid_length("a\xc3\xa9\xf0\x9f\x98\x80\xe2\x82", 9), 7);
    static const char *const invalid[] = {"\xc0\x80",         "\xe0\x80\x80", "\xed\xa0\x80",
                                          "\xf4\x90\x80\x80", "\x80",         "\xff"};
    for (size_t i = 0; i < TR_COUNT(invalid); i++)
        assert_int_equal(tr_utf8_valid_length(invalid[i], strlen(invalid[i])), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sized_struct_keeps_defaults_and_refuses_a_size_that_is_zero_or_larger),
        cmocka_unit_test(a_pool_gives_zeroed_blocks_and_then_reuses_them_as_they_were),
        cmocka_unit_test(a_swap_remove_refiles_the_last_key_even_when_that_is_the_one_removed),
        cmocka_unit_test(flags_are_taken_in_order_in_all_their_forms),
        cmocka_unit_test(numbers_as_people_write_them_become_plain_or_are_refused),
        cmocka_unit_test(only_standard_utf8_is_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
