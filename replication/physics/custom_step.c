#include "replication/physics/custom_step.h"

#include "base/byte_cursor.h"
#include "base/memory.h"

enum { WORD_WIRE_SIZE = 8 };

static uint32_t wire_size_of(const tr_state_member *member) {
    return member->form == TR_STATE_BYTES ? member->size : WORD_WIRE_SIZE;
}

uint32_t tr_custom_step_wire_size(const tr_custom_step *step) {
    if (!step->members) return step->state_size;
    uint32_t size = 0;
    for (uint32_t i = 0; i < step->member_count; i++) size += wire_size_of(&step->members[i]);
    return size;
}

/* Padding is shorter than the alignment that it serves, which divides the member's size and is at most 8. */
static uint32_t alignment_bound(uint32_t size) {
    return TR_MIN(size & (0 - size), 8u);
}

static tr_status check_members(const tr_custom_step *step, tr_error *error) {
    uint32_t end = 0, widest = 1;
    for (uint32_t i = 0; i < step->member_count; i++) {
        const tr_state_member *member = &step->members[i];
        bool fits = member->size > 0 && member->offset >= end && member->offset + member->size <= step->state_size;
        if (!fits || (member->form != TR_STATE_BYTES && member->size > WORD_WIRE_SIZE)) {
            return tr_fail(error, TR_ERR_INVALID, "step %s: member %u is out of order, or not of its state", step->name,
                           i);
        }
        if (member->offset - end >= alignment_bound(member->size)) {
            return tr_fail(error, TR_ERR_INVALID, "step %s lists no member for byte %u of its state", step->name, end);
        }
        end = member->offset + member->size;
        widest = TR_MAX(widest, alignment_bound(member->size));
    }
    if (step->state_size - end < widest) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "step %s lists no member for byte %u of its state", step->name, end);
}

tr_status tr_custom_step_check(const tr_custom_step *step, tr_error *error) {
    if (!step || !step->function || !step->name || !*step->name || (step->member_count && !step->members)) {
        return tr_fail(error, TR_ERR_INVALID, "a step needs a name and a function");
    }
    if (strlen(step->name) > TR_STEP_NAME_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "a step's name has at most %d bytes", TR_STEP_NAME_MAX);
    }
    if (step->state_size > TR_GAME_STATE_MAX || tr_custom_step_wire_size(step) > TR_GAME_STATE_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "step %s has over %d bytes of state", step->name, TR_GAME_STATE_MAX);
    }
    return check_members(step, error);
}

static uint64_t widen(const tr_state_member *member, const uint8_t *bytes) {
    uint64_t word = tr_take_uint(&(tr_byte_cursor){.at = bytes, .left = member->size}, member->size);
    uint64_t sign = member->form == TR_STATE_SIGNED_WORD ? UINT64_C(1) << (8 * member->size - 1) : 0;
    return (word ^ sign) - sign;
}

void tr_custom_step_write(const tr_custom_step *step, const void *state, uint8_t *wire) {
    if (!step->members && step->state_size) memcpy(wire, state, step->state_size);
    for (uint32_t i = 0; i < step->member_count; i++) {
        const tr_state_member *member = &step->members[i];
        const uint8_t *bytes = (const uint8_t *)state + member->offset;
        wire = member->form == TR_STATE_BYTES ? tr_put_raw(wire, bytes, member->size)
                                              : tr_put_uint(wire, widen(member, bytes), WORD_WIRE_SIZE);
    }
}

void tr_custom_step_read(const tr_custom_step *step, const uint8_t *wire, void *state) {
    if (!step->members && step->state_size) memcpy(state, wire, step->state_size);
    for (uint32_t i = 0; i < step->member_count; i++) {
        const tr_state_member *member = &step->members[i];
        memcpy((uint8_t *)state + member->offset, wire, member->size);
        wire += wire_size_of(member);
    }
}
