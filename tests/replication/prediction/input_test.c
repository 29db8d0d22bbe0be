#include "base/memory.h"
#include "base/random.h"
#include "replication/prediction/input.h"
#include "tests/support/unit.h"

enum { CAPACITY = 16 }; /* at 30 Hz */

typedef struct line {
    tr_input_sender sender;
    tr_input_queue queue;
    tr_input_context context;
    uint8_t message[TR_INPUT_MESSAGE_MAX];
    size_t size;
} line;

static void write_only(line *l, tr_input input) {
    tr_input_sender_add(&l->sender, (tr_input_entry){input, l->context});
    tr_input_sender_begin_packet(&l->sender, 30);
    l->size = tr_input_sender_write(&l->sender, l->message);
}

static void deliver(line *l, tr_input input) {
    write_only(l, input);
    assert_true(tr_input_queue_receive(&l->queue, l->message, l->size));
}

static tr_input take(line *l, tr_input_source expected) {
    tr_input input;
    assert_int_equal(tr_input_queue_take(&l->queue, &input), expected);
    return input;
}

TEST(messages_have_their_documented_bytes) {
    line l = {.sender = {.number = 0x1230, .packet_ends = {0x1230, 0x1230, 0x1230, 0x1230}}};
    for (int i = 0; i < 4; i++) write_only(&l, (tr_input){.move_x = 127, .yaw = 0x4000});
    assert_int_equal(l.size, 8);
    assert_memory_equal(l.message, "\x34\x12\x08\x03\x7f\x00\x00\x40", 8);
    write_only(&l, (tr_input){.move_x = 127, .yaw = 0x4000, .actions = 2, .jump = true});
    assert_int_equal(l.size, 13);
    assert_memory_equal(l.message, "\x35\x12\x09\x8b\x7f\x00\x00\x40\x02\x00\x08\x00\x00", 13);
    l.context = (tr_input_context){0xabcd, 7};
    for (int i = 0; i < 4; i++) write_only(&l, (tr_input){0});
    assert_int_equal(l.size, 7);
    assert_memory_equal(l.message, "\x39\x12\x08\x00\xcd\xab\x07", 7);
    assert_int_equal(tr_input_names_hash((tr_input_names){"Fire;Use", NULL}), 0x5e57);

    tr_look_message_write((tr_look_message){3, 0x4000, -2}, l.message);
    assert_memory_equal(l.message, "\x03\x00\x40\xfe\xff", TR_LOOK_MESSAGE_SIZE);
    tr_look_message look;
    assert_true(tr_look_message_read((tr_bytes){l.message, TR_LOOK_MESSAGE_SIZE}, &look) && look.pitch == -2);
    assert_false(tr_look_message_read((tr_bytes){l.message, TR_LOOK_MESSAGE_SIZE - 1}, &look));
}

TEST(values_survive_and_nonsense_is_neutral) {
    tr_input input = {0};
    tr_input_set_look(&input, (tr_rotation){.pitch = -45, .yaw = 270 + 720});
    assert_near(tr_input_get_look(&input).pitch, -45, 0);
    assert_near(tr_input_get_look(&input).yaw, -90, 0);
    tr_input_set_move(&input, (tr_vec3){NAN, INFINITY, 0});
    tr_input_set_look(&input, (tr_rotation){.pitch = NAN, .yaw = INFINITY});
    tr_input_set_axis(&input, TR_INPUT_AXES, 1);
    assert_true(tr_input_equal(&input, &(tr_input){0}));
    assert_near(tr_vec3_length(tr_input_get_move(&(tr_input){.move_x = -128, .move_y = -128})), 1, 1e-6);
    assert_near(tr_input_get_axis(&(tr_input){.axes = {-128}}, 0), -1, 0);
}

TEST(names_are_found_whatever_the_spacing_or_case) {
    assert_int_equal(tr_input_name_index("Fire; Use,Fireball;", "fireball"), 2);
    assert_int_equal(tr_input_name_index("Fireball", "Fire"), -1);
    assert_int_equal(tr_input_name_index(NULL, "Fire"), -1);
}

TEST(actions_and_axes_follow_their_names_into_another_list) {
    tr_input input = {.move_x = 9, .actions = 1 | 4 | 256, .axes = {1, 2, 3, 4}};
    input =
        tr_input_translate(input, (tr_input_names){"Fire;Use;Aim", "Zoom;Lean"}, (tr_input_names){"Boost;aim", "Lean"});
    assert_true(tr_input_equal(&input, &(tr_input){.move_x = 9, .actions = 2, .axes = {2}}));
}

TEST(ten_frames_a_second_lose_no_input_at_any_tick_rate_though_packets_are_lost) {
    for (uint16_t tick_hz = 10; tick_hz <= 240; tick_hz += 10) {
        line l = {.queue = {.tick_hz = tick_hz, .paced = true}};
        int16_t applied = 0;
        for (int frame = 0; frame < 200; frame++) {
            for (int i = 0; i < tick_hz / 10; i++) {
                tr_input_sender_add(&l.sender, (tr_input_entry){.input.yaw = (int16_t)(l.sender.number + 1)});
            }
            tr_input_sender_begin_packet(&l.sender, tick_hz);
            while (frame % 17 != 5 && l.sender.written < l.sender.number) {
                l.size = tr_input_sender_write(&l.sender, l.message);
                assert_true(tr_input_queue_receive(&l.queue, l.message, l.size));
            }
            for (int i = 0; i < tick_hz / 10; i++) {
                tr_input input;
                tr_input_source source = tr_input_queue_take(&l.queue, &input);
                applied += source == TR_INPUT_FRESH;
                assert_true((source == TR_INPUT_FRESH || source == TR_INPUT_LATE) && input.yaw == applied);
            }
        }
        assert_int_equal(applied, 199 * tick_hz / 10);
    }
}

TEST(each_input_is_applied_once_across_the_wrap_despite_loss_and_repeats) {
    line l = {.sender = {.number = 65000, .packet_ends = {65000, 65000, 65000, 65000}}};
    tr_random random = {1};
    int16_t next = 0;
    for (int tick = 0; tick < 2000; tick++) {
        write_only(&l, (tr_input){.yaw = (int16_t)(tick + 1), .axes = {1, -2, 3, (int8_t)tick}});
        for (uint32_t copies = tick % 4 ? tr_random_below(&random, 3) : 1; copies > 0; copies--) {
            assert_true(tr_input_queue_receive(&l.queue, l.message, l.size));
        }
        tr_input input;
        uint64_t skipped = l.queue.stats.skipped;
        if (tr_input_queue_take(&l.queue, &input) != TR_INPUT_FRESH || input.yaw == 0) continue;
        next = (int16_t)(next ? next + 1 + (l.queue.stats.skipped - skipped) : (uint64_t)input.yaw);
        assert_int_equal(input.yaw, next);
        assert_int_equal(input.axes[3], (int8_t)(next - 1));
    }
    assert_in_range(next, 1995, 2000);
    assert_int_equal(l.queue.stats.lost, 0);
}

TEST(a_flood_still_gives_one_input_a_tick_and_loses_no_press) {
    line l = {0};
    for (int i = 0; i < 100; i++) deliver(&l, (tr_input){.move_x = 127, .actions = i == 5, .jump = i == 9});
    tr_input first = take(&l, TR_INPUT_FRESH);
    assert_true(first.actions == 1 && first.jump);
    assert_int_equal(take(&l, TR_INPUT_FRESH).actions, 0);
    assert_int_equal(l.queue.stats.applied, 2);
    assert_int_equal(l.queue.stats.skipped, 100 - CAPACITY);
}

TEST(a_skipped_release_still_parts_two_presses) {
    line l = {0};
    deliver(&l, (tr_input){.actions = 3});
    assert_int_equal(take(&l, TR_INPUT_FRESH).actions, 3);
    for (int i = 0; i <= CAPACITY; i++) deliver(&l, (tr_input){.actions = i ? 3 : 2});
    assert_int_equal(l.queue.stats.skipped, 1);
    assert_int_equal(take(&l, TR_INPUT_FRESH).actions, 2);
    for (int i = 0; i < 3; i++) assert_int_equal(take(&l, TR_INPUT_FRESH).actions, 3);
}

TEST(depth_that_is_not_needed_is_shed) {
    line l = {0};
    for (int i = 0; i < 10; i++) deliver(&l, (tr_input){0});
    for (int16_t tick = 0; tick < 70; tick++) {
        deliver(&l, (tr_input){.yaw = tick});
        tr_input input = take(&l, TR_INPUT_FRESH);
        if (tick > 60) assert_int_equal(input.yaw, tick);
    }
}

TEST(a_silent_client_stops_but_keeps_looking) {
    line l = {0};
    take(&l, TR_INPUT_NONE);
    deliver(&l, (tr_input){.move_x = 127, .yaw = 5, .actions = 1});
    take(&l, TR_INPUT_FRESH);
    for (int i = 0; i < 8; i++) assert_int_equal(take(&l, TR_INPUT_LATE).move_x, 127);
    tr_input neutral = take(&l, TR_INPUT_NONE);
    assert_true(tr_input_equal(&neutral, &(tr_input){.yaw = 5}));
}

TEST(a_client_is_heard_again_after_any_length_of_outage) {
    static const int outages[] = {20, 32767, 40000, 64000};
    for (size_t i = 0; i < TR_COUNT(outages); i++) {
        line l = {0};
        deliver(&l, (tr_input){0});
        for (int tick = 0; tick < 20; tick++) tr_input_queue_take(&l.queue, &(tr_input){0});
        for (int tick = 0; tick < outages[i]; tick++) write_only(&l, (tr_input){.move_y = 9});
        deliver(&l, (tr_input){.move_y = 9});
        assert_int_equal(take(&l, TR_INPUT_FRESH).move_y, 9);
    }
}

TEST(sending_slowly_cannot_hold_a_pawn_in_the_air) {
    line l = {.queue.paced = true};
    int waits = 0;
    for (int tick = 0; tick < 1000; tick++) {
        if (tick % 5 == 0) deliver(&l, (tr_input){0});
        waits += tr_input_queue_take(&l.queue, &(tr_input){0}) == TR_INPUT_LATE;
    }
    assert_in_range(waits, 1, 110);
}

TEST(malformed_messages_change_nothing) {
    line l = {0};
    for (int8_t i = 1; i < 5; i++) write_only(&l, (tr_input){.move_x = i});
    for (size_t size = 0; size <= l.size + 1; size++) {
        if (size != l.size) assert_false(tr_input_queue_receive(&l.queue, l.message, size));
    }
    take(&l, TR_INPUT_NONE);

    tr_random random = {2};
    for (int i = 0; i < 200000; i++) {
        uint64_t noise = tr_random_next(&random);
        tr_input_queue_receive(&l.queue, (const uint8_t *)&noise, 3 + tr_random_below(&random, 6));
        if (i % 16 == 0) tr_input_queue_take(&l.queue, &(tr_input){0});
        assert_in_range(l.queue.newest - l.queue.taken, 0, CAPACITY);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_have_their_documented_bytes),
        cmocka_unit_test(values_survive_and_nonsense_is_neutral),
        cmocka_unit_test(names_are_found_whatever_the_spacing_or_case),
        cmocka_unit_test(actions_and_axes_follow_their_names_into_another_list),
        cmocka_unit_test(ten_frames_a_second_lose_no_input_at_any_tick_rate_though_packets_are_lost),
        cmocka_unit_test(each_input_is_applied_once_across_the_wrap_despite_loss_and_repeats),
        cmocka_unit_test(a_flood_still_gives_one_input_a_tick_and_loses_no_press),
        cmocka_unit_test(a_skipped_release_still_parts_two_presses),
        cmocka_unit_test(depth_that_is_not_needed_is_shed),
        cmocka_unit_test(a_silent_client_stops_but_keeps_looking),
        cmocka_unit_test(a_client_is_heard_again_after_any_length_of_outage),
        cmocka_unit_test(sending_slowly_cannot_hold_a_pawn_in_the_air),
        cmocka_unit_test(malformed_messages_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
