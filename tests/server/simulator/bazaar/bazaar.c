#include <stdio.h>
#include <stdlib.h>

#include "bazaar.generated.h"

enum { THINGS_MAX = 24, PARTS_MAX = 5, SPREAD = 4 };

static uint32_t roll(const void *object, uint32_t sides) {
    return tr_world_random_below(tr_world_of(object), sides);
}

static float between(const void *object, float low, float high) {
    return tr_world_random(tr_world_of(object), low, high);
}

static tr_vec3 somewhere(const void *object) {
    tr_vec3 place;
    place.x = between(object, -SPREAD, SPREAD);
    place.y = between(object, -SPREAD, SPREAD);
    place.z = between(object, 0.5f, 2);
    return place;
}

/* By the order of a walk, so that a restore must keep that too. NULL if there is none. */
static void *any(const void *object, const tr_class *cls) {
    tr_world *world = tr_world_of(object);
    uint32_t skipped = roll(object, tr_world_count(world, cls) + !tr_world_count(world, cls));
    tr_cursor cursor = {0};
    const void *found = tr_world_next(world, cls, &cursor);
    while (found && skipped-- > 0) found = tr_world_next(world, cls, &cursor);
    return found ? tr_object_edit(found) : NULL;
}

#define ANY(Class, object) ((Class *)any(object, TR_CLASS(Class)))

static Bazaar *bazaar_of(const void *object) {
    return TR_EDIT(Bazaar, tr_world_game_mode(tr_world_of(object)));
}

static int32_t pay(int32_t *from, int32_t *to, int32_t most) {
    int32_t amount = *from < most ? *from : most;
    *from -= amount;
    *to += amount;
    return amount;
}

static Pouch *pouch_of(const Thing *thing) {
    return TR_EDIT(Pouch, TR_GET(Pouch, thing, thing->pouch));
}

static void empty_pockets(Thing *self) {
    if (!bazaar_of(self)) return;
    pay(&self->gold, &bazaar_of(self)->gold, INT32_MAX);
    if (pouch_of(self)) pay(&pouch_of(self)->gold, &bazaar_of(self)->gold, INT32_MAX);
}

/* Things */

void Gadget_Tick_Implementation(Gadget *self, float delta_s) {
    self->wear += delta_s;
    bazaar_event(self, "Tick", (int64_t)(self->wear * 1000));
}

void Thing_OnConstruction_Implementation(Thing *self) {
    tr_sphere_component *sense = TR_ADD_COMPONENT(tr_sphere_component, self, "sense");
    sense->radius = 1.2f;
    sense->base.response = TR_RESPONSE_OVERLAP;
    TR_ADD_COMPONENT(Gadget, self, "handle");
    self->mood = (int32_t)roll(self, 100);
}

void Thing_BeginPlay_Implementation(Thing *self) {
    if (!TR_AS(Lamp, self)) bazaar_event(self, "BeginPlay", self->mood);
    tr_timer_set(self, TR_FUNCTION(Thing_Wake), between(self, 0, 2));
}

void Thing_Tick_Implementation(Thing *self, float delta_s) {
    bazaar_event(self, "Tick", (int64_t)(delta_s * 1000));
    if (self->mood % 3 == 0) self->base.location.x += (self->base.location.x > SPREAD ? -40 : 2) * delta_s;
}

void Thing_EndPlay_Implementation(Thing *self, tr_end_reason reason) {
    bazaar_event(self, "EndPlay", reason);
    empty_pockets(self);
}

void Thing_Reset_Implementation(Thing *self) {
    empty_pockets(self);
    Thing_Reset_Super(self);
}

void Thing_OnBeginOverlap_Implementation(Thing *self, const tr_actor *other) {
    bazaar_event(self, "BeginOverlap", (int64_t)tr_id_of(other));
    Thing *thing = TR_EDIT(Thing, other);
    if (!tr_is_valid(thing) || !tr_is_valid(self)) return;
    int32_t amount = pay(&thing->gold, &self->gold, 3);
    tr_multicast_broadcast(TR_TYPE(OnPaid), &self->on_paid, tr_world_heap(tr_world_of(self)), (void *[]){&amount},
                           NULL);
}

void Thing_OnEndOverlap_Implementation(Thing *self, const tr_actor *other) {
    bazaar_event(self, "EndOverlap", (int64_t)tr_id_of(other));
}

void Thing_Wake(Thing *self) {
    bazaar_event(self, "Wake", pay(&bazaar_of(self)->gold, &self->gold, 10));
}

void Thing_Pulse(Thing *self) {
    for (const tr_actor *at = tr_actor_next_owned(self, NULL); at; at = tr_actor_next_owned(self, at)) {
        if (!TR_AS(Flame, at)) bazaar_event(at, "Owned", 0);
    }
    for (const tr_actor *at = tr_actor_next_attached(self, NULL); at; at = tr_actor_next_attached(self, at)) {
        bazaar_event(at, "Attached", 0);
    }
    bazaar_event(self, "Pulse", ++*Thing_tally_put(self, roll(self, 2) ? "heads" : "tails"));
}

void Thing_Envy(Thing *self, int32_t amount) {
    bazaar_event(self, "Envy", amount);
}

void Thing_Mourn(Thing *self, TREF(tr_actor) actor) {
    (void)actor;
    bazaar_event(self, "Mourn", 0);
}

void Crate_OnConstruction_Implementation(Crate *self) {
    Crate_OnConstruction_Super(self);
    TR_ADD_COMPONENT(tr_box_component, self, "box")->base.channel = TR_CHANNEL_DYNAMIC;
    TR_ADD_COMPONENT(tr_body_component, self, "body");
}

void Lamp_BeginPlay_Implementation(Lamp *self) {
    Lamp_BeginPlay_Super(self);
    self->watts = 60;
    self->base.mood = 1;
    TR_SPAWN(Flame, tr_world_of(self), .owner = self);
    TR_SPAWN(Thing, tr_world_of(self), .location = somewhere(self));
    TR_ADD_COMPONENT(Gadget, self, "wick");
    tr_timer_repeat(self, TR_FUNCTION(Lamp_Glow), 0.4f);
}

void Lamp_EndPlay_Implementation(Lamp *self, tr_end_reason reason) {
    Lamp_EndPlay_Super(self, reason);
    TR_EACH(Flame, flame, tr_world_of(self)) {
        if (flame->base.owner.bits == tr_ref_to(self).bits) tr_actor_destroy(flame);
    }
}

void Lamp_Glow(Lamp *self) {
    bazaar_event(self, "Glow", self->watts + tr_world_count(tr_world_of(self), TR_CLASS(Flame)));
}

/* Players */

void Hero_SetupPlayerInput_Implementation(Hero *self) {
    tr_actor_bind_action(self, "Fire", TR_ACTION_PRESSED, TR_FUNCTION(Hero_Fire));
}

void Hero_Fire(Hero *self) {
    bazaar_event(self, "Fire", 0);
}

void Merchant_Haggle_Implementation(Merchant *self, int32_t offer) {
    Thing *thing = ANY(Thing, self);
    if (thing)
        bazaar_event(self, "Haggle",
                     offer % 2 ? pay(&self->gold, &thing->gold, offer) : pay(&thing->gold, &self->gold, offer));
}

bool Bazaar_PreLogin_Implementation(Bazaar *self, const tr_login *login) {
    bazaar_event(self, "PreLogin", (int64_t)login->client_id);
    if (roll(self, 4) == 0) self->ticket = tr_game_mode_defer_login(self);
    return roll(self, 5) > 0 || tr_game_mode_refuse(self, "not today");
}

const tr_player_controller *Bazaar_Login_Implementation(Bazaar *self, const tr_login *login) {
    Merchant *merchant = TR_EDIT(Merchant, Bazaar_Login_Super(self, login));
    merchant->gold = (int32_t)strtol(tr_string_text(&login->options), NULL, 10);
    return &merchant->base;
}

void Bazaar_PostLogin_Implementation(Bazaar *self, const tr_player_controller *player) {
    bazaar_event(player, "PostLogin", ++self->guests);
    Savings *savings = TR_EDIT_PLAYER_DATA(Savings, player);
    bazaar_event(savings, "Visit", ++*Savings_visits_put(savings, tr_world_name(tr_world_of(self))));
    pay(&self->gold, &savings->gold, 2);
}

void Bazaar_Logout_Implementation(Bazaar *self, const tr_player_controller *player) {
    bazaar_event(player, "Logout", player->logout_reason);
    self->guests--;
    Merchant *merchant = TR_EDIT(Merchant, player);
    if (player->logout_reason == TR_LOGOUT_MOVED) merchant->gold_in_transit = 0;
    pay(&merchant->gold, &TR_EDIT_PLAYER_DATA(Savings, player)->gold, 3);
    pay(&merchant->gold, &self->gold, INT32_MAX);
    pay(&merchant->gold_in_transit, &self->gold, INT32_MAX);
}

void Bazaar_PlayerAway_Implementation(Bazaar *self, const tr_player_controller *player) {
    bazaar_event(player, "PlayerAway", self->guests);
}

void Bazaar_PlayerReturned_Implementation(Bazaar *self, const tr_player_controller *player) {
    bazaar_event(player, "PlayerReturned", self->guests);
}

void Bazaar_MoveRefused_Implementation(Bazaar *self, const tr_player_controller *player, const char *world,
                                       const char *reason) {
    (void)self, (void)world, (void)reason;
    Merchant *merchant = TR_EDIT(Merchant, player);
    bazaar_event(player, "MoveRefused", pay(&merchant->gold_in_transit, &merchant->gold, INT32_MAX));
}

/* Acts. Each gets two things, which may be the same. Some are refused, as a cycle of owners is. */

static void spawn(Thing *a, Thing *b) {
    if (tr_world_count(tr_world_of(a), TR_CLASS(Thing)) >= THINGS_MAX) return;
    const tr_class *classes[] = {TR_CLASS(Thing), TR_CLASS(Crate), TR_CLASS(Lamp)}, *cls = classes[roll(a, 3)];
    TR_SPAWN_CLASS(cls, tr_world_of(a), .location = somewhere(a), .instigator = b);
}

static void destroy(Thing *a, Thing *b) {
    if (a == b || roll(a, 2)) {
        tr_actor_set_life_span(a, between(a, 0, 1));
    } else {
        tr_actor_destroy(a);
    }
}

static void own(Thing *a, Thing *b) {
    tr_actor_set_owner(a, a == b ? (void *)ANY(Merchant, a) : b);
}

static void attach(Thing *a, Thing *b) {
    tr_attach_rules rules = tr_attach_rules_all(TR_ATTACH_KEEP_WORLD);
    if (roll(a, 3) == 0) {
        tr_actor_detach(a, rules);
    } else {
        tr_actor_attach(a, b, roll(a, 2) ? "handle" : NULL, rules);
    }
}

static void move(Thing *a, Thing *b) {
    tr_actor_set_world_location(a, somewhere(b));
}

static void change_parts(Thing *a, Thing *b) {
    const tr_component *part = tr_actor_component_at(a, roll(b, PARTS_MAX));
    if (part) {
        tr_component_destroy(part);
    } else {
        TR_ADD_COMPONENT(Gadget, a, roll(a, 2) ? "spare" : NULL)->base.relative.location = somewhere(a);
    }
}

static void change_timers(Thing *a, Thing *b) {
    tr_timer_repeat(a, TR_FUNCTION(Thing_Pulse), between(a, 0.1f, 1));
    tr_timer_clear(b, roll(b, 2) ? TR_FUNCTION(Thing_Pulse) : TR_FUNCTION(Thing_Wake));
}

static void change_ticks(Thing *a, Thing *b) {
    a->base.tick_interval = roll(a, 2) ? between(a, 0, 0.3f) : 0;
    a->base.tick_group = (tr_tick_group)roll(a, 4);
    tr_tick_set_enabled(b, roll(b, 4));
    if (roll(a, 2)) tr_tick_add_prerequisite(a, b);
}

static void listen(Thing *a, Thing *b) {
    tr_multicast_add(TR_TYPE(OnPaid), &a->on_paid, b, "Envy", NULL);
    tr_multicast_add(TR_TYPE(tr_on_destroyed), &tr_actor_get_signals(a)->on_destroyed, b, "Mourn", NULL);
    *Thing_acquaintances_add(a) = tr_ref_to(b);
}

static void bind(Thing *a, Thing *b) {
    const Merchant *merchant = ANY(Merchant, b);
    tr_actor_clear_bindings(b);
    tr_actor_bind_action(a, "Use", (tr_action_event)roll(a, 3), TR_FUNCTION(Thing_Pulse));
    if (merchant) tr_actor_enable_input(a, &merchant->base);
}

static void hoard(Thing *a, Thing *b) {
    if (!pouch_of(a))
        a->pouch =
            tr_ref_to(tr_object_create(tr_world_heap(tr_world_of(a)), TR_CLASS(Pouch), (tr_ref){0}, (tr_name){0}));
    pay(&b->gold, &pouch_of(a)->gold, 4);
}

static void change_policy(Thing *a, Thing *b) {
    a->secret++;
    tr_net_set_custom_condition(a, "secret", roll(a, 2));
    tr_actor_set_net_dormancy(b, roll(b, 2) ? TR_DORMANCY_ALL : TR_DORMANCY_AWAKE);
    b->base.enable_collision = roll(b, 5);
}

static void possess(Thing *a, Thing *b) {
    const tr_controller *controller = ANY(tr_controller, a);
    const Hero *hero = ANY(Hero, b);
    if (controller && hero) tr_controller_possess(controller, hero);
}

static void walk(Thing *a, Thing *b) {
    const tr_ai_controller *controller = ANY(tr_ai_controller, a);
    if (controller) tr_ai_controller_move_to(controller, tr_actor_world_location(b), 0.5f);
}

static void send_away(Thing *a, Thing *b) {
    static const char *const WORLDS[] = {"east", "west", "east", "west", "closed"};
    Merchant *merchant = ANY(Merchant, a);
    if (!merchant) return;
    pay(&b->gold, &merchant->gold_in_transit, 5);
    pay(&merchant->gold, &merchant->gold_in_transit, INT32_MAX);
    char options[16];
    snprintf(options, sizeof options, "%d", merchant->gold_in_transit);
    tr_player_controller_send_to_world(merchant, WORLDS[roll(a, sizeof WORLDS / sizeof *WORLDS)], options);
}

static void bank(Thing *a, Thing *b) {
    Savings *from = ANY(Savings, a), *to = ANY(Savings, b);
    if (!from) return;
    pay(&from->gold, &to->gold, 2);
    pay(&a->gold, &to->gold, 3);
    pay(&from->gold, &b->gold, 1);
}

static void change_world(Thing *a, Thing *b) {
    tr_world *world = tr_world_of(a);
    const Merchant *merchant = ANY(Merchant, b);
    switch (roll(a, 12)) {
    case 0: tr_world_travel(world, NULL); break;
    case 1: tr_game_mode_restart_match(bazaar_of(a)); break;
    case 2: tr_world_set_time_dilation(world, between(a, 0.5f, 2)); break;
    case 3: tr_world_set_paused(world, true); break;
    case 4:
        if (merchant) tr_player_controller_kick(merchant, "out");
        break;
    default: break;
    }
}

void Bazaar_Tick_Implementation(Bazaar *self, float delta_s) {
    static void (*const ACTS[])(Thing *, Thing *) = {
        spawn,  spawn, destroy, own,           attach,  move, move,      change_parts, change_timers, change_ticks,
        listen, bind,  hoard,   change_policy, possess, walk, send_away, bank,         change_world};
    (void)delta_s;
    tr_world *world = tr_world_of(self);
    if (roll(self, 4) == 0) tr_world_set_paused(world, false);
    if (roll(self, 4) == 0) tr_game_mode_accept_login(self, self->ticket);
    if (roll(self, 20) == 0) tr_game_mode_refuse_login(self, self->ticket, "on second thoughts");
    if (tr_world_count(world, TR_CLASS(Thing)) == 0) TR_SPAWN(Thing, world, .location = somewhere(self));
    Thing *a = ANY(Thing, self), *b = ANY(Thing, self);
    ACTS[roll(self, sizeof ACTS / sizeof *ACTS)](a, b);
}
