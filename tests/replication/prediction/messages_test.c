#include "replication/prediction/messages.h"
#include "replication/prediction/rewind.h"
#include "tests/support/unit.h"

#define BYTES(text) ((tr_bytes){(const uint8_t *)(text), sizeof(text) - 1})
#define ONE "\xca\x3f\x80\x00\x00"
#define TWO "\xca\x40\x00\x00\x00"
#define NOT_A_NUMBER "\xca\x7f\xc0\x00\x00"

#define SUBSCRIPTION "\x02\xc3"
#define SETUP "\x09" ONE "\xa3run\xc2\x02" ONE TWO "\x00\x00\x00\x00\x00\x00" ONE "\xc0\x02\x03"
#define REPORT "\x09\xcd\x01\x00\x07\x03\x04\x01\xc2" ONE "\x00\x00\x00" TWO "\x00\xc3\x05\x00\x00" ONE "\xc4\x02hi"
#define SHAPE                                                                                                          \
    "\x00\x05\xc0" ONE ONE TWO "\x00\x00" TWO "\x00\x00\x00\x00" ONE "\x01\x04\xc3\x09" TWO "\x00\x00\x00\x00\x00" ONE \
    "\xc3"
#define HEARTBEAT "\xcd\x01\x00\x07\x03"
#define AIM "\x05\xc3\x01\x09" ONE TWO "\x00\x07" ONE
#define HASH "\xc4\x10sixteen bytes ok"
#define MESH_REQUEST "\x05" HASH
#define MESH_CHUNK HASH "\x09\x07\xc4\x02hi"
#define SPAWN "\x09\x08\x07\x01\xa4Shot"

static void assert_written(tr_string *written, tr_bytes expected) {
    assert_int_equal(written->length, expected.size);
    assert_memory_equal(written->data, expected.data, expected.size);
    tr_string_free(written);
}

TEST(the_golden_bytes_are_read_and_written_back) {
    tr_string out = {0};
    bool predicts;
    assert_true(tr_subscription_read(BYTES(SUBSCRIPTION), &predicts) && predicts);
    tr_subscription_write(&out, predicts);
    assert_written(&out, BYTES(SUBSCRIPTION));

    tr_move_setup setup;
    assert_true(tr_move_setup_read(BYTES(SETUP), &setup));
    assert_true(setup.pawn == 9 && setup.has_own_step && setup.settings.height == 2 &&
                setup.settings.floor_normal_z == 1);
    assert_true(setup.settings.ground_z == -INFINITY && setup.settings.filter.blocks == 3);
    tr_move_setup_write(&out, &setup);
    assert_written(&out, BYTES(SETUP));

    tr_move_report report;
    assert_true(tr_move_report_read(BYTES(REPORT), &report));
    assert_true(report.progress.tick == 256 && report.progress.input == 7 && report.teleports == 4 &&
                report.state.velocity.y == 2 && report.state.base == 5);
    tr_move_report_write(&out, &report);
    assert_written(&out, BYTES(REPORT));

    tr_progress progress;
    assert_true(tr_heartbeat_read(BYTES(HEARTBEAT), &progress) && progress.spawn_count == 3);
    tr_heartbeat_write(&out, progress);
    assert_written(&out, BYTES(HEARTBEAT));

    tr_aim_report aim;
    assert_true(tr_aim_report_read(BYTES(AIM), &aim) && aim.stamp == 5 && aim.drawn[0].location.y == 2);
    tr_aim_report_write(&out, &aim);
    assert_written(&out, BYTES(AIM));
    assert_false(tr_aim_report_read(BYTES("\x05\xc3\x05"), &aim));
    assert_false(tr_aim_report_read(BYTES("\x05\xc3\x00\x07" TWO), &aim));

    tr_spawn_message spawn;
    assert_true(tr_spawn_message_read(BYTES(SPAWN), &spawn) && spawn.progress.input == 7 && spawn.class_name.size == 4);
    tr_spawn_message_write(&out, &spawn);
    assert_written(&out, BYTES(SPAWN));

    tr_mesh_request request;
    assert_true(tr_mesh_request_read(BYTES(MESH_REQUEST), &request) && request.shape == 5);
    tr_mesh_request_write(&out, &request);
    assert_written(&out, BYTES(MESH_REQUEST));

    tr_mesh_chunk chunk;
    assert_true(tr_mesh_chunk_read(BYTES(MESH_CHUNK), &chunk) && chunk.size == 9 && chunk.offset == 7);
    tr_mesh_chunk_write(&out, &chunk);
    assert_written(&out, BYTES(MESH_CHUNK));
    assert_false(tr_mesh_chunk_read(BYTES(HASH "\x09\x08\xc4\x02hi"), &chunk));

    tr_shape_update update;
    tr_bytes rest = BYTES(SHAPE "\x01\x05");
    assert_true(tr_shape_update_read(&rest, &update) && rest.size == 2);
    assert_true(update.shape.half_extents.z == 2 && update.pose.location.y == 2 && update.base_actor == 9);
    tr_shape_update_write(&out, &update);
    assert_written(&out, BYTES(SHAPE));
    assert_true(tr_shape_update_read(&rest, &update) && update.event == TR_SHAPE_REMOVED && update.id == 5);
}

TEST(what_is_cut_short_or_unusable_is_refused) {
    for (size_t size = 0; size < sizeof REPORT - 1; size++) {
        assert_false(tr_move_report_read((tr_bytes){(const uint8_t *)REPORT, size}, &(tr_move_report){0}));
    }
    assert_false(tr_subscription_read(BYTES("\x01\xc3"), &(bool){0}));
    tr_bytes refused[] = {
        BYTES("\x00\x05\xc0" ONE ONE NOT_A_NUMBER "\x00\x00\x00\x00\x00\x00\x00" ONE "\x01\x04\xc3\x00"),
        BYTES("\x00\x05\xc0" ONE ONE ONE "\x00\x00\x00\x00\x00\x00\x00" TWO "\x01\x04\xc3\x00"), /* not a rotation */
        BYTES("\x00\x05\xc0" ONE ONE ONE "\x00\x00\x00\x00\x00\x00\x00" ONE "\x20\x04\xc3\x00"), /* channel 32 */
        BYTES("\x04\x05"),
    };
    for (size_t i = 0; i < TR_COUNT(refused); i++)
        assert_false(tr_shape_update_read(&refused[i], &(tr_shape_update){0}));
}

TEST(a_view_survives_every_wrap_and_is_never_in_the_future) {
    static const uint64_t ticks[] = {20, 2048, 65536, UINT64_C(1) << 32, UINT64_C(1) << 40};
    for (size_t i = 0; i < TR_COUNT(ticks); i++) {
        uint64_t tick = ticks[i] + 3, number = 65530 + 2 * i;
        uint16_t view = tr_view_write((double)tick - 9.25, number);
        assert_near(tr_view_read(view, number + 3 * 65536, tick), (double)tick - 9.25, 0);
        assert_near(tr_view_read(tr_view_write((double)tick + 5, number), number, tick), (double)tick, 0);
        assert_near(tr_view_read(0, number, tick), (double)tick, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_golden_bytes_are_read_and_written_back),
        cmocka_unit_test(what_is_cut_short_or_unusable_is_refused),
        cmocka_unit_test(a_view_survives_every_wrap_and_is_never_in_the_future),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
