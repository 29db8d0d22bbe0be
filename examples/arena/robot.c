#include "robot.generated.h"

#include "scenery.generated.h"

static const float THINK_PERIOD_S = 0.5f;

static const Fighter *fighter_of(const Robot *self) {
    return TR_GET(Fighter, self, self->base.base.pawn);
}

void Robot_BeginPlay_Implementation(Robot *self) {
    tr_timer_repeat(self, TR_FUNCTION(Robot_Think), THINK_PERIOD_S);
}

void Robot_Roam(Robot *self) {
    tr_world *world = tr_world_of(self);
    uint32_t left = tr_world_random_below(world, tr_world_count(world, TR_CLASS(Pickup)));
    TR_EACH(Pickup, pickup, world) {
        if (left-- == 0) tr_ai_controller_move_to(self, pickup->base.location, 0.5f);
    }
}

void Robot_OnMoveCompleted_Implementation(Robot *self) {
    Robot_Roam(self);
}

/* Where it found no path, as on top of a wall, it walks straight until it next thinks. */
static void keep_moving(Robot *self) {
    self->base.move_along_paths = self->base.is_moving || self->base.move_result == TR_MOVE_NONE;
    if (!self->base.is_moving) Robot_Roam(self);
}

static const Fighter *nearest_enemy(const Robot *self, const Fighter *fighter) {
    const Fighter *nearest = NULL;
    float reach = self->sight;
    TR_EACH(Fighter, other, tr_world_of(self)) {
        if (other->team == fighter->team || other->health == 0) continue;
        float distance = tr_vec3_distance(tr_actor_world_location(fighter), tr_actor_world_location(other));
        if (distance >= reach || !tr_actor_can_see(fighter, (const tr_actor *)other)) continue;
        nearest = other;
        reach = distance;
    }
    return nearest;
}

void Robot_Think(Robot *self) {
    Fighter *fighter = TR_EDIT(Fighter, fighter_of(self));
    if (!fighter || fighter->health == 0) return;
    keep_moving(self);
    if (fighter->health < FULL_HEALTH / 2) Fighter_UseMedkit_Implementation(fighter);

    /* It shoots only at an enemy that it has had time to turn to. */
    const Fighter *enemy = nearest_enemy(self, fighter);
    if (enemy && tr_ref_equal(self->base.focus, tr_ref_to(enemy))) Fighter_Fire(fighter);
    self->base.focus = tr_ref_to(enemy);
}
