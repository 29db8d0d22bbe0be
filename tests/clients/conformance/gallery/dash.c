#include "dash.h"

enum { DASH_ACTION = 1 << 0, DASH_SPEED = 15, COOLDOWN_TICKS = 10 };

static void run_dash(tr_move *move) {
    Dash *dash = move->game_state;
    if (dash->cooldown_ticks > 0) {
        dash->cooldown_ticks--;
    } else if (move->input.actions & DASH_ACTION) {
        move->state->velocity = tr_vec3_scale(tr_rotation_forward(tr_input_get_look(&move->input)), DASH_SPEED);
        *dash = (Dash){.count = dash->count + 1, .cooldown_ticks = COOLDOWN_TICKS};
    }
    tr_move_step(move);
}

static const tr_state_member members[] = {TR_STATE_MEMBER(Dash, count), TR_STATE_MEMBER(Dash, cooldown_ticks)};
const tr_custom_step dash_step = TR_CUSTOM_STEP("dash", run_dash, Dash, members);
TR_EXPORT_STEPS(&dash_step);
