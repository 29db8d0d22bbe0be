/* A predicting client and an input queue, against a peer that says anything. The input is a list of messages, each
 * behind a byte of kind and a byte of size. */
#include <assert.h>

#include "replication/prediction/input.h"
#include "replication/prediction/messages.h"
#include "replication/prediction/predictor.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct both_ends {
    tr_input_queue queue;
    tr_scene scene;
    tr_predictor predictor;
} both_ends;

static void take_shapes(tr_scene *scene, tr_bytes message) {
    for (tr_shape_update update; message.size && tr_shape_update_read(&message, &update);) {
        tr_scene_remove(scene, update.id);
        if (update.event != TR_SHAPE_PUT) continue;
        tr_posed_shape posed = tr_posed_shape_make(update.shape, update.pose);
        tr_scene_put(scene, &(tr_collider){.id = update.id, .posed = posed, .filter = update.filter});
    }
}

static void take(both_ends *ends, uint8_t kind, tr_bytes message) {
    tr_move_setup setup;
    tr_move_report report;
    if (kind == 0) tr_input_queue_receive(&ends->queue, message.data, message.size);
    tr_aim_report_read(message, &(tr_aim_report){0});
    tr_spawn_message_read(message, &(tr_spawn_message){0});
    tr_mesh_request_read(message, &(tr_mesh_request){0});
    tr_mesh_chunk_read(message, &(tr_mesh_chunk){0});
    if (kind == 1) take_shapes(&ends->scene, message);
    if (kind == 2 && tr_move_setup_read(message, &setup)) {
        ends->predictor.settings = setup.settings;
        ends->predictor.seconds = setup.seconds;
    }
    if (kind == 3 && tr_move_report_read(message, &report)) {
        tr_predictor_confirm(&ends->predictor, report.progress.input, &report.state, NULL, false);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    both_ends ends = {
        .predictor = {.step.function = tr_move_step, .settings = TR_MOVE_SETTINGS_INIT, .seconds = 1.0f / 30}};
    ends.predictor.scene = &ends.scene;
    tr_predictor_confirm(&ends.predictor, 0, &(tr_move_state){0}, NULL, false);
    for (size_t at = 0; at + 2 <= size; at += 2 + data[at + 1]) {
        take(&ends, data[at] % 4, (tr_bytes){data + at + 2, TR_MIN(data[at + 1], size - at - 2)});
        tr_input input;
        tr_input_queue_take(&ends.queue, &input);
        assert(ends.queue.newest - ends.queue.taken <= tr_input_queue_capacity(&ends.queue));
        tr_predictor_step(&ends.predictor, ends.predictor.newest + 1, &input);
    }
    tr_scene_free(&ends.scene);
    return 0;
}
