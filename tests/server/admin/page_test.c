#include "server/services/admin/page.h"

#include "base/random.h"
#include "tests/support/unit.h"

enum { IDS_MAX = 300 };

static void shuffle(uint64_t *ids, uint32_t count, tr_random *random) {
    for (uint32_t i = count; i > 1; i--) {
        uint32_t other = tr_random_below(random, i);
        uint64_t kept = ids[i - 1];
        ids[i - 1] = ids[other];
        ids[other] = kept;
    }
}

TEST(pages_give_every_id_once_and_in_order_however_the_ids_are_met) {
    for (uint64_t seed = 0; seed < 200; seed++) {
        tr_random random = {seed};
        uint64_t ids[IDS_MAX];
        uint32_t count = tr_random_below(&random, IDS_MAX), seen = 0;
        for (uint32_t i = 0; i < count; i++) ids[i] = i;

        tr_page page = {.limit = 1 + tr_random_below(&random, 40), .has_more = true};
        while (page.has_more) {
            page = (tr_page){.limit = page.limit, .has_after = seen > 0, .after = (uint64_t)seen - 1};
            shuffle(ids, count, &random);
            for (uint32_t i = 0; i < count; i++) {
                tr_page_offer(&page, ids[i]);
                assert_true(page.ids.count < 2 * page.limit);
            }
            tr_page_finish(&page);
            for (uint32_t i = 0; i < page.ids.count; i++) assert_int_equal(page.ids.items[i], seen++);
            assert_int_equal(page.has_more, seen < count);
            assert_true(page.ids.count == page.limit || !page.has_more);
            tr_page_clear(&page);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_give_every_id_once_and_in_order_however_the_ids_are_met),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
