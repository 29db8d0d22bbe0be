#include "fighter.generated.h"

static const float BOLT_SPEED = 25, BOLT_DAMAGE = 20, BOLT_RELOAD_S = 0.4f;
static const float RAIL_RANGE = 40, RAIL_DAMAGE = 60, RAIL_RELOAD_S = 1;
static const float MUZZLE_DISTANCE = 0.6f;

static const ArenaMode *mode_of(const Fighter *self) {
    return TR_AS(ArenaMode, tr_world_game_mode(tr_world_of(self)));
}

static bool can_fight(const Fighter *self) {
    return self->health > 0 && mode_of(self)->base.match_state == TR_MATCH_IN_PROGRESS;
}

void Fighter_OnConstruction_Implementation(Fighter *self) {
    Fighter_OnConstruction_Super(self);
    tr_capsule_component *capsule = tr_character_capsule_edit(&self->base);
    capsule->base.lag_compensated = true;
    /* Clients predict against walls only, so bumping into each other would feel like lag. */
    capsule->base.ignores |= TR_CHANNEL_BIT(TR_CHANNEL_PAWN);
}

void Fighter_PossessedBy_Implementation(Fighter *self, const tr_controller *controller) {
    self->team = arena_team_of(controller);
}

void Fighter_SetupPlayerInput_Implementation(Fighter *self) {
    tr_actor_bind_action(self, "Fire", TR_ACTION_HELD, TR_FUNCTION(Fighter_Fire));
    tr_actor_bind_action(self, "Rail", TR_ACTION_PRESSED, TR_FUNCTION(Fighter_FireRail));
    tr_actor_bind_action(self, "Use", TR_ACTION_PRESSED, TR_FUNCTION(Fighter_UseMedkit));
}

bool fighter_take(Fighter *fighter, Item item) {
    int32_t *count = Fighter_inventory_put(fighter, item);
    if (*count >= ITEMS_MAX) return false;
    ++*count;
    return true;
}

static bool spend(Fighter *self, Item item) {
    if (!Fighter_inventory_find(self, item)) return false;
    if (--*Fighter_inventory_put(self, item) <= 0) Fighter_inventory_remove(self, item);
    return true;
}

bool Fighter_UseMedkit_Implementation(Fighter *self) {
    if (!can_fight(self) || self->health == FULL_HEALTH || !spend(self, ITEM_MEDKIT)) return false;
    self->health = FULL_HEALTH;
    return true;
}

static bool can_shoot(const Fighter *self) {
    return can_fight(self) && tr_world_time_s(tr_world_of(self)) >= self->reloaded_at_s;
}

static tr_vec3 ahead_of_eyes(const Fighter *self, float distance) {
    tr_vec3 eyes;
    tr_rotation aim;
    tr_actor_GetViewPoint((const tr_actor *)self, &eyes, &aim);
    return tr_vec3_add(eyes, tr_vec3_scale(tr_rotation_forward(aim), distance));
}

void Fighter_Fire(Fighter *self) {
    if (!can_shoot(self)) return;
    tr_world *world = tr_world_of(self);
    self->reloaded_at_s = tr_world_time_s(world) + BOLT_RELOAD_S;
    Bolt *bolt = TR_SPAWN(Bolt, world, .location = ahead_of_eyes(self, MUZZLE_DISTANCE), .rotation = tr_pawn_aim(self),
                          .instigator = self);
    bolt->team = self->team;
}

void Fighter_FireRail(Fighter *self) {
    if (!can_shoot(self) || !spend(self, ITEM_RAIL_CELL)) return;
    tr_world *world = tr_world_of(self);
    self->reloaded_at_s = tr_world_time_s(world) + RAIL_RELOAD_S;

    tr_vec3 from = ahead_of_eyes(self, 0), to = ahead_of_eyes(self, RAIL_RANGE);
    const tr_query *query = TR_QUERY(.channel = TR_CHANNEL_WEAPON, .ignore = self, .as_seen_by = self);
    tr_hit hit;
    if (tr_world_line_trace(world, from, to, query, &hit)) {
        to = hit.point;
        const Fighter *victim = TR_GET(Fighter, self, hit.actor);
        if (victim) tr_actor_apply_damage(victim, RAIL_DAMAGE, self);
    }
    Fighter_RailFired(self, from, to);
}

static void set_in_play(Fighter *self, bool in_play) {
    tr_actor *actor = (tr_actor *)self;
    actor->hidden = !in_play;
    actor->enable_collision = in_play;
    tr_character_movement_edit(&self->base)->ignore_input = !in_play;
}

float Fighter_TakeDamage_Implementation(Fighter *self, float amount, const tr_controller *instigator,
                                        const tr_actor *causer) {
    (void)causer;
    if (!can_fight(self) || (instigator && arena_team_of(instigator) == self->team)) return 0;
    float taken = fminf(fmaxf(amount, 0), (float)self->health);
    self->health -= (int32_t)taken;
    if (self->health > 0) return taken;

    arena_count_kill(instigator, TR_GET(tr_controller, self, self->base.base.controller));
    Fighter_inventory_clear(self);
    set_in_play(self, false);
    tr_timer_set(self, TR_FUNCTION(Fighter_Respawn), mode_of(self)->respawn_s);
    return taken;
}

void Fighter_Respawn(Fighter *self) {
    const tr_controller *controller = TR_GET(tr_controller, self, self->base.base.controller);
    const tr_actor *start = tr_game_mode_ChoosePlayerStart(TR_EDIT(tr_game_mode, mode_of(self)), controller);
    if (start) tr_actor_teleport(self, start->location);
    self->health = FULL_HEALTH;
    set_in_play(self, true);
}

void Bolt_OnConstruction_Implementation(Bolt *self) {
    tr_sphere_component *ball = TR_ADD_COMPONENT(tr_sphere_component, self, "ball");
    ball->radius = 0.1f;
    ball->base.channel = TR_CHANNEL_PROJECTILE;
    ball->base.ignores = TR_CHANNEL_BIT(TR_CHANNEL_PROJECTILE) | TR_CHANNEL_BIT(TR_CHANNEL_WEAPON) |
                         TR_CHANNEL_BIT(TR_CHANNEL_VISIBILITY);
    ball->base.generate_overlap_events = ball->base.can_be_stood_on = false;

    tr_body_component *body = TR_ADD_COMPONENT(tr_body_component, self, "body");
    body->velocity = tr_vec3_scale(tr_rotation_forward(self->base.rotation), BOLT_SPEED);
    body->gravity_scale = 0;
}

void Bolt_OnHit_Implementation(Bolt *self, const tr_actor *other, tr_vec3 impulse, const tr_hit *hit) {
    (void)impulse, (void)hit;
    if (tr_is_valid(other)) tr_actor_apply_damage(other, BOLT_DAMAGE, self);
    tr_actor_destroy(self);
}
