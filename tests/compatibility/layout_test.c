/* What a client that was compiled against the first release has built into it, on a 64-bit machine. Anything put among
 * a struct's members or an enum's entries moves the last one, so that is the one named. */
#include <troupe/path.h>
#include <troupe/smoothing.h>

#include "tests/support/unit.h"

#define assert_grows_after(type, last, offset) assert_int_equal(offsetof(type, last), offset)
#define assert_fixed(type, last, offset, size)  \
    do {                                        \
        assert_grows_after(type, last, offset); \
        assert_int_equal(sizeof(type), size);   \
    } while (0)
/* An older caller's struct_size would cover a member that was later put in the padding. */
#define assert_no_tail_padding(type, last) \
    assert_int_equal(offsetof(type, last) + sizeof((type *)0)->last, sizeof(type))

TEST(structs_that_callers_allocate_or_index_keep_their_size) {
    if (sizeof(void *) != 8) skip();
    assert_fixed(tr_error, message, 4, 512);
    assert_fixed(tr_string, capacity, 12, 16);
    assert_fixed(tr_array, capacity, 12, 16);
    assert_fixed(tr_map, buckets, 16, 24);
    assert_fixed(tr_object, flags, 36, 40);
    assert_fixed(tr_transform, scale, 24, 36);
    assert_fixed(tr_value, data, 8, 16);
    assert_fixed(tr_reply, user, 8, 16);
    assert_fixed(tr_call, args_read, 56, 64);
    assert_fixed(tr_frame, memory, 528, 536);
    assert_fixed(tr_links, user, 24, 32);
    assert_fixed(tr_place, read_only, 32, 40);
    assert_fixed(tr_player_ids, game_state, 24, 32);
    assert_fixed(tr_change, item_count, 24, 32);
    assert_fixed(tr_item_change, index, 8, 12);
    assert_fixed(tr_input, jump, 14, 16);
    assert_fixed(tr_link_conditions, seed, 12, 16);
    assert_fixed(tr_level_shape, carrier, 64, 72);
    assert_fixed(tr_contact, collider, 32, 36);
    assert_fixed(tr_move_state, grounded, 40, 44);
    assert_fixed(tr_move_settings, filter, 40, 52);
}

TEST(the_others_grow_only_at_the_end) {
    if (sizeof(void *) != 8) skip();
    assert_grows_after(tr_client_options, conditions, 56);
    assert_grows_after(tr_client_events, on_input, 80);
    assert_grows_after(tr_smoothing_options, game_state_size, 16);
    assert_grows_after(tr_local_token_options, world, 32);
    assert_grows_after(tr_client_stats, rejoins, 76);
    assert_grows_after(tr_smoothing_stats, delay_s, 16);
    assert_grows_after(tr_replica, user, 40);
    assert_grows_after(tr_move, contact_count, 212);
    assert_grows_after(tr_type, signature, 72);
    assert_grows_after(tr_property, key_wildcard, 81);
    assert_grows_after(tr_enum, meta, 32);
    assert_grows_after(tr_enum_entry, meta, 24);
    assert_grows_after(tr_struct, defaults, 48);
    assert_grows_after(tr_function, meta, 96);
    assert_grows_after(tr_class, ancestors, 120);
}

TEST(options_end_with_their_last_member) {
    assert_no_tail_padding(tr_client_options, conditions);
    assert_no_tail_padding(tr_client_events, on_input);
    assert_no_tail_padding(tr_smoothing_options, game_state_size);
    assert_no_tail_padding(tr_local_token_options, world);
}

TEST(enums_grow_only_at_the_end) {
    assert_int_equal(TR_ERR_IO, 13);
    assert_int_equal(TR_KIND_WILDCARD, 24);
    assert_int_equal(TR_CLIENT_CLOSED, 4);
    assert_int_equal(TR_CLOSE_OVERLOADED, 8);
    assert_int_equal(TR_REMOVAL_DISCONNECTED, 4);
    assert_int_equal(TR_REPLICA_AUTHORITY, 2);
    assert_int_equal(TR_ITEM_CHANGED, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(structs_that_callers_allocate_or_index_keep_their_size),
        cmocka_unit_test(the_others_grow_only_at_the_end),
        cmocka_unit_test(options_end_with_their_last_member),
        cmocka_unit_test(enums_grow_only_at_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
