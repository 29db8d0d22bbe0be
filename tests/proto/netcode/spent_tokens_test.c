#include "proto/netcode/spent_tokens.h"
#include "tests/support/unit.h"

TEST(one_client_with_endless_tokens_costs_the_others_nothing_and_reuses_none) {
    tr_spent_tokens spent = {0};
    for (uint64_t i = 0; i < 5000; i++) {
        tr_token_id id = {.client = 1, .token = i, .expires_s = 9000 + i / 10};
        assert_false(tr_spent_tokens_has(&spent, id));
        tr_spent_tokens_add(&spent, id);
    }
    assert_in_range(spent.count, 1, TR_SPENT_TOKENS_PER_CLIENT_MAX + 1);
    assert_false(tr_spent_tokens_has(&spent, (tr_token_id){.client = 2, .token = 5000, .expires_s = 60}));
    tr_spent_tokens_expire(&spent, 9100);
    for (uint64_t i = 1010; i < 5000; i++) assert_true(tr_spent_tokens_has(&spent, (tr_token_id){1, i, 9000 + i / 10}));
    tr_spent_tokens_expire(&spent, 9500);
    assert_int_equal(spent.count + spent.clients.count, 0);
    tr_spent_tokens_free(&spent);
}

TEST(a_full_table_still_takes_new_tokens_and_still_refuses_old_ones) {
    enum { COUNT = TR_SPENT_TOKENS_MAX + 30000 };
    tr_spent_tokens spent = {0};
    for (uint64_t i = 0; i < COUNT; i++) {
        tr_token_id id = {.client = i / 4, .token = i, .expires_s = 1000 + i / 10000};
        assert_false(tr_spent_tokens_has(&spent, id));
        tr_spent_tokens_add(&spent, id);
    }
    assert_true(spent.count <= TR_SPENT_TOKENS_MAX);
    for (uint64_t i = 0; i < COUNT; i++)
        assert_true(tr_spent_tokens_has(&spent, (tr_token_id){i / 4, i, 1000 + i / 10000}));
    tr_spent_tokens_free(&spent);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_client_with_endless_tokens_costs_the_others_nothing_and_reuses_none),
        cmocka_unit_test(a_full_table_still_takes_new_tokens_and_still_refuses_old_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
