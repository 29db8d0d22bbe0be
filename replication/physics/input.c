/* The built-in input, to and from the quantized form in which the move step reads it. */
#include <troupe/motion.h>

#include "base/memory.h"

#define STEPS_PER_DEGREE (65536 / 360.0f)

static int8_t quantize_unit(float value) {
    return isnan(value) ? 0 : (int8_t)lroundf(TR_CLAMP(value, -1.0f, 1.0f) * TR_INPUT_FULL);
}

static int16_t quantize_angle(float degrees) {
    return isfinite(degrees) ? (int16_t)(uint16_t)lroundf(fmodf(degrees, 360) * STEPS_PER_DEGREE) : 0;
}

static tr_vec3 within_unit_circle(float x, float y) {
    float length = sqrtf(x * x + y * y);
    return length > 1 ? (tr_vec3){x / length, y / length, 0} : (tr_vec3){x, y, 0};
}

void tr_input_set_move(tr_input *input, tr_vec3 direction) {
    if (!isfinite(direction.x) || !isfinite(direction.y)) direction = (tr_vec3){0, 0, 0};
    direction = within_unit_circle(direction.x, direction.y);
    input->move_x = quantize_unit(direction.x);
    input->move_y = quantize_unit(direction.y);
}

tr_vec3 tr_input_get_move(const tr_input *input) {
    return within_unit_circle((float)input->move_x / TR_INPUT_FULL, (float)input->move_y / TR_INPUT_FULL);
}

void tr_input_set_look(tr_input *input, tr_rotation look) {
    input->yaw = quantize_angle(look.yaw);
    input->pitch = quantize_angle(look.pitch);
}

tr_rotation tr_input_get_look(const tr_input *input) {
    return (tr_rotation){.pitch = input->pitch / STEPS_PER_DEGREE, .yaw = input->yaw / STEPS_PER_DEGREE};
}

void tr_input_set_axis(tr_input *input, uint32_t index, float value) {
    if (index < TR_INPUT_AXES) input->axes[index] = quantize_unit(value);
}

float tr_input_get_axis(const tr_input *input, uint32_t index) {
    return index < TR_INPUT_AXES ? TR_MAX((float)input->axes[index] / TR_INPUT_FULL, -1.0f) : 0;
}
