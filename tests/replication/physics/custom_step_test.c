#include "replication/physics/custom_step.h"
#include "tests/support/unit.h"

typedef struct cart {
    bool braking;
    long gear;
    size_t laps;
    float wheels[2];
} cart;

/* The same struct, as a compiler for a 32-bit platform lays it out. */
typedef struct narrow_cart {
    bool braking;
    int32_t gear;
    uint32_t laps;
    float wheels[2];
} narrow_cart;

static const tr_state_member CART[] = {TR_STATE_MEMBER(cart, braking), TR_STATE_MEMBER(cart, gear),
                                       TR_STATE_MEMBER(cart, laps), TR_STATE_MEMBER(cart, wheels)};
static const tr_state_member NARROW_CART[] = {
    {0, 1, TR_STATE_BYTES}, {4, 4, TR_STATE_SIGNED_WORD}, {8, 4, TR_STATE_UNSIGNED_WORD}, {12, 8, TR_STATE_BYTES}};

static const tr_custom_step wide = TR_CUSTOM_STEP("cart", tr_move_step, cart, CART);
static const tr_custom_step narrow = TR_CUSTOM_STEP("cart", tr_move_step, narrow_cart, NARROW_CART);

TEST(state_travels_alike_whatever_the_width_of_a_word) {
    static const uint8_t golden[] = "\x01\xfe\xff\xff\xff\xff\xff\xff\xff\0\0\0\x80\0\0\0\0\0\0\x80\x3f\0\0\0\x40";
    assert_int_equal(tr_custom_step_check(&wide, NULL), TR_OK);
    assert_int_equal(tr_custom_step_check(&narrow, NULL), TR_OK);
    assert_int_equal(tr_custom_step_wire_size(&wide), sizeof golden - 1);
    assert_int_equal(tr_custom_step_wire_size(&narrow), sizeof golden - 1);

    uint8_t wire[TR_GAME_STATE_MAX];
    tr_custom_step_write(&wide, &(cart){true, -2, 0x80000000, {1, 2}}, wire);
    assert_memory_equal(wire, golden, sizeof golden - 1);
    narrow_cart read;
    tr_custom_step_read(&narrow, wire, &read);
    assert_true(read.braking && read.gear == -2 && read.laps == 0x80000000 && read.wheels[1] == 2);
    tr_custom_step_write(&narrow, &read, wire);
    assert_memory_equal(wire, golden, sizeof golden - 1);
}

TEST(a_step_that_leaves_out_a_member_is_refused) {
    for (uint32_t left_out = 0; left_out < 4; left_out++) {
        tr_state_member members[3];
        for (uint32_t i = 0; i < 3; i++) members[i] = CART[i + (i >= left_out)];
        tr_custom_step step = TR_CUSTOM_STEP("cart", tr_move_step, cart, members);
        tr_error error;
        assert_int_equal(tr_custom_step_check(&step, &error), TR_ERR_INVALID);
        assert_contains(error.message, "step cart lists no member for byte");
    }
    assert_int_equal(tr_custom_step_check(&(tr_custom_step){.name = "glide", .function = tr_move_step}, NULL), TR_OK);
    assert_int_equal(tr_custom_step_check(&(tr_custom_step){.function = tr_move_step}, NULL), TR_ERR_INVALID);
    assert_int_equal(tr_custom_step_check(&(tr_custom_step){"big", tr_move_step, 257, 0, NULL}, NULL), TR_ERR_LIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(state_travels_alike_whatever_the_width_of_a_word),
        cmocka_unit_test(a_step_that_leaves_out_a_member_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
