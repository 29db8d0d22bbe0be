#include "replication/replica/reorder_buffer.h"

#include "tests/support/unit.h"

typedef struct receiver {
    tr_reorder_buffer buffer;
    char taken[256]; /* each packet's body is one letter */
    size_t count;
} receiver;

static void take_held(receiver *r, uint64_t now_ms) {
    tr_packet packet;
    while (tr_reorder_buffer_next(&r->buffer, now_ms * TR_NS_PER_MS, &packet))
        r->taken[r->count++] = (char)packet.body.data[0];
}

/* Packet 0 is "a". */
static void arrive(receiver *r, uint64_t now_ms, const char *letters) {
    for (const char *letter = letters; *letter; letter++) {
        uint8_t bytes[] = {0, (uint8_t)*letter};
        tr_packet packet = {.whole = {bytes, 2}, .body = {bytes + 1, 1}, .number = (uint8_t)(*letter - 'a')};
        if (!tr_reorder_buffer_hold(&r->buffer, now_ms * TR_NS_PER_MS, &packet)) r->taken[r->count++] = *letter;
        take_held(r, 0);
    }
    take_held(r, now_ms);
}

TEST(one_poll_is_put_in_order_and_a_loss_holds_nothing_up_past_it) {
    receiver r = {0};
    arrive(&r, 1, "acddb");
    assert_string_equal(r.taken, "abcd");
    arrive(&r, 2, "gf");
    assert_string_equal(r.taken, "abcdfg");
    tr_vector_free(&r.buffer.held);
}

TEST(packets_that_keep_coming_too_late_are_waited_for_but_only_so_long) {
    receiver r = {0};
    arrive(&r, 1, "g");
    arrive(&r, 2, "abcdef");
    r = (receiver){.buffer = r.buffer};
    arrive(&r, 100, "i");
    arrive(&r, 110, "hk");
    assert_string_equal(r.taken, "hi");
    take_held(&r, 121);
    assert_string_equal(r.taken, "hi");
    take_held(&r, 122);
    assert_string_equal(r.taken, "hik");
    tr_vector_free(&r.buffer.held);
}

TEST(a_full_buffer_gives_up_on_its_gap) {
    receiver r = {.buffer.lateness_ns = TR_NS_PER_S};
    for (int i = 1; i < TR_REORDER_HELD_MAX; i++) arrive(&r, 1, (char[]){(char)('a' + i), 0});
    assert_int_equal(r.count, 0);
    arrive(&r, 1, (char[]){(char)('a' + TR_REORDER_HELD_MAX), 0});
    assert_int_equal(r.count, TR_REORDER_HELD_MAX);
    tr_vector_free(&r.buffer.held);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_poll_is_put_in_order_and_a_loss_holds_nothing_up_past_it),
        cmocka_unit_test(packets_that_keep_coming_too_late_are_waited_for_but_only_so_long),
        cmocka_unit_test(a_full_buffer_gives_up_on_its_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
