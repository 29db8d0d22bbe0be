/* A custom step's state on the wire. Its members follow each other without padding, and those whose width depends on
 * the platform take eight bytes, so a 32-bit client reads what a 64-bit server wrote. Every platform that Troupe runs
 * on is little-endian. */
#pragma once

#include <troupe/motion.h>

/* A step that was given as a bare function: it has no name, and its state is one run of bytes. */
static inline tr_custom_step tr_custom_step_unnamed(tr_move_function function, size_t state_size) {
    return (tr_custom_step){.name = "", .function = function, .state_size = (uint32_t)state_size};
}

/* Checks a named step: that its members are in order, and leave no more of its state out than padding would. */
tr_status tr_custom_step_check(const tr_custom_step *step, tr_error *error);

/* At most TR_GAME_STATE_MAX, for a step that has been checked. */
uint32_t tr_custom_step_wire_size(const tr_custom_step *step);
void tr_custom_step_write(const tr_custom_step *step, const void *state, uint8_t *wire);
void tr_custom_step_read(const tr_custom_step *step, const uint8_t *wire, void *state);
