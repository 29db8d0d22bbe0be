/* Getting onto something that moves.
 *
 * The pawn is predicted ahead of the server and other actors are drawn behind it, so a moving deck is not drawn where
 * the pawn will meet it. A pawn that landed would have to slide across the difference. So while the pawn heads for a
 * deck, the deck's picture catches up with the pawn's time; and once the pawn is aboard it falls back, pawn and all. */
#include "client/core/smoothing.h"
#include "replication/physics/move.h"

#define LOOK_AHEAD_S 0.7f
#define CATCH_UP_S 0.3f
#define FALL_BACK_S 1.0f /* the deck then seems about a quarter slower */
#define AHEAD_SMOOTHING_S 0.2f
#define ALONGSIDE_M 0.5f

/* The seconds until a pawn that keeps its course meets the collider; INFINITY if it is not closing in. */
static float time_to_reach(const tr_posed_shape *pawn, tr_vec3 velocity, const tr_collider *collider, float tick_s) {
    tr_vec3 its_velocity = tr_vec3_scale(tr_collider_motion_at(collider, pawn->centre), 1 / tick_s);
    tr_vec3 relative = tr_vec3_sub(velocity, its_velocity);
    tr_separation gap = tr_collider_separation(pawn, collider, ALONGSIDE_M + tr_vec3_length(relative) * LOOK_AHEAD_S);
    if (gap.distance <= ALONGSIDE_M) return 0;
    float closing = -tr_vec3_dot(gap.normal, relative);
    return closing > 0 ? (gap.distance - ALONGSIDE_M) / closing : INFINITY;
}

/* The actor of the moving shape that the pawn will soon be on, or 0. Nothing is drawn ahead for a pawn that only waits,
 * since a forecast overshoots wherever a lift stops. */
static tr_id find_next_base(const tr_prediction *prediction) {
    const tr_predictor *predictor = &prediction->predictor;
    tr_move_state state = *tr_predictor_state(predictor);
    if (state.grounded && tr_vec3_equal(state.velocity, (tr_vec3){0, 0, 0})) return 0;
    const tr_collider *base = tr_scene_find(&prediction->scene, state.base);
    tr_vec3 velocity = state.velocity;
    if (base) velocity = tr_vec3_along(velocity, tr_collider_motion_at(base, state.location), 1 / predictor->seconds);
    if (!state.grounded) velocity.z -= predictor->settings.gravity * LOOK_AHEAD_S / 2;
    tr_posed_shape pawn = tr_move_capsule(&(tr_move){.state = &state, .settings = &predictor->settings}).probe.posed;

    tr_id present = base ? tr_prediction_carrier(prediction, base->id) : 0, next = 0;
    float soonest_s = LOOK_AHEAD_S;
    for (uint32_t i = 0; i < prediction->moving.count; i++) {
        const tr_shape_update *shape = &prediction->moving.items[i].update;
        const tr_collider *collider = tr_scene_find(&prediction->scene, shape->id);
        if (!collider || !collider->is_forecast || collider->refuses_riders) continue;
        if (shape->base_actor == present || collider->attach_root == predictor->owner) continue;
        float seconds = time_to_reach(&pawn, velocity, collider, predictor->seconds);
        if (seconds >= soonest_s) continue;
        soonest_s = seconds;
        next = shape->base_actor;
    }
    return next;
}

void tr_boarding_advance(tr_client *client, double pawn_tick, float seconds) {
    tr_prediction *prediction = &client->motion->prediction;
    tr_boarding *boarding = &prediction->boarding;
    tr_id next = prediction->predictor.started ? find_next_base(prediction) : 0;
    double ahead = pawn_tick - client->motion->clock.render_tick;
    if (boarding->lead == 0) *boarding = (tr_boarding){.base = next, .ahead = ahead};
    if (!boarding->base) return;

    boarding->ahead += (ahead - boarding->ahead) * TR_MIN(seconds / AHEAD_SMOOTHING_S, 1);
    float change = next == boarding->base ? seconds / CATCH_UP_S : -seconds / (next ? CATCH_UP_S : FALL_BACK_S);
    boarding->lead = TR_CLAMP(boarding->lead + change, 0.0f, 1.0f);
}
