/* Puts a level into a world, and takes it out again. */
#include "server/world/world.h"

static tr_status placed_ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    (void)target, (void)error;
    *ref = ((tr_world *)user)->scenery.placed.items[tr_placement_index(id)];
    return TR_OK;
}

/* They were checked when the level was loaded. */
static void write_props(tr_world *world, const void *object, const json_t *props) {
    tr_links links = {.registry = world->links.registry, .ref_of = placed_ref_of, .user = world};
    tr_level_write_props(tr_object_edit(object), props, &links, NULL);
}

static void *placed_object(const tr_world *world, uint32_t index) {
    return (void *)tr_heap_get(world->heap, world->scenery.placed.items[index], NULL);
}

static void create_placement(tr_world *world, const tr_placement *placement) {
    tr_scenery *scenery = &world->scenery;
    if (placement->actor == TR_NONE) {
        tr_ref ref = tr_ref_to(tr_actor_create(world, placement->cls, 0, placement->name));
        tr_table_put(&scenery->placements, ref.bits, scenery->placed.count);
        tr_vector_push(&scenery->placed, ref);
    } else {
        tr_component *component =
            tr_component_create(placed_object(world, placement->actor), placement->cls, 0, placement->name);
        tr_component_register(component);
        tr_vector_push(&scenery->placed, tr_ref_to(component));
    }
}

static void place_actors(tr_world *world) {
    const tr_placement *placements = world->scenery.level->placements.items;
    uint32_t count = world->scenery.level->placements.count;
    for (uint32_t i = 0; i < count; i++) create_placement(world, &placements[i]);
    for (uint32_t i = 0; i < count; i++) write_props(world, placed_object(world, i), placements[i].props);
    for (uint32_t i = 0; i < count; i++) {
        if (placements[i].actor == TR_NONE) tr_actor_reconcile(placed_object(world, i));
    }
    for (uint32_t i = 0; i < count; i++) {
        tr_actor *actor = placements[i].actor == TR_NONE ? placed_object(world, i) : NULL;
        if (actor) tr_actor_initialize(actor);
    }
}

static void prepare_rules(tr_world *world) {
    const tr_level *level = world->scenery.level;
    if (!world->mode) world->mode = (tr_game_mode *)tr_actor_create(world, level->mode, 0, (tr_name){0});
    tr_game_mode *mode = tr_object_edit(world->mode);
    write_props(world, mode, level->mode_props);
    tr_game_apply_settings(world->game, mode);
    mode->match_state = TR_MATCH_WAITING;
    tr_actor_initialize(&mode->base);

    if (!world->state && mode->game_state_class) {
        world->state = (tr_game_state *)tr_actor_create(world, mode->game_state_class, 0, (tr_name){0});
        tr_actor_initialize(&world->state->base);
    }
    tr_world_update_state(world);
    tr_game_mode_InitGame(mode);
}

static void begin_play(tr_world *world) {
    world->phase = TR_PHASE_PLAYING;
    for (uint32_t i = 0; i < world->waiting_to_begin.count; i++) {
        tr_actor *actor = (tr_actor *)tr_heap_get(world->heap, world->waiting_to_begin.items[i], NULL);
        if (actor) tr_actor_begin_play(actor);
    }
    tr_vector_free(&world->waiting_to_begin);
    if (!world->mode->delayed_start) tr_game_mode_start_match(world->mode);
}

static void load(tr_world *world, const tr_level *level) {
    world->phase = TR_PHASE_LOADING;
    world->scenery.level = level;
    prepare_rules(world);
    place_actors(world);
    begin_play(world);
}

static bool stays(const tr_actor *actor, bool keep_rules) {
    if (tr_actor_is_essential(actor) || TR_AS(tr_player_controller, actor)) return true;
    return keep_rules && actor->survives_travel && actor->presence.stage == TR_STAGE_PLAYING;
}

/* EndPlay may spawn, so it goes round until nothing is left. What is spawned now never begins play. */
static void end_actors(tr_world *world, tr_end_reason reason, bool keep_rules) {
    for (bool ended_any = true; ended_any;) {
        ended_any = false;
        TR_EACH(tr_actor, actor, world) {
            if (stays(actor, keep_rules)) continue;
            tr_actor_end((tr_actor *)actor, reason);
            ended_any = true;
        }
    }
}

static void end_rules(tr_world *world, tr_end_reason reason) {
    TR_EACH(tr_player_controller, playerless, world) tr_actor_end((tr_actor *)playerless, reason);
    tr_actor_end(&world->mode->base, reason);
    if (world->state) tr_actor_end(&world->state->base, reason);
    world->mode = NULL;
    world->state = NULL;
    end_actors(world, reason, false);
}

static void unload(tr_world *world, tr_end_reason reason, bool keep_rules) {
    world->phase = TR_PHASE_UNLOADING;
    ((tr_game_mode *)tr_object_edit(world->mode))->match_state = TR_MATCH_WAITING;
    if (!keep_rules) tr_players_log_all_out(world);
    end_actors(world, reason, keep_rules);
    if (!keep_rules) end_rules(world, reason);
    world->players.waiting_pawns.count = 0;
    world->scenery.placed.count = 0;
    tr_table_clear(&world->scenery.placements);
}

void tr_scenery_open(tr_world *world, tr_level *level) {
    atomic_fetch_add(&level->references, 1);
    world->scenery.first = level;
    load(world, level);
}

void tr_scenery_close(tr_world *world) {
    unload(world, TR_END_QUIT, false);
    tr_vector_free(&world->scenery.placed);
    tr_table_free(&world->scenery.placements);
    tr_level_release(world->scenery.first);
}

void tr_scenery_travel_if_asked(tr_world *world) {
    const tr_level *destination = world->scenery.destination;
    if (!destination) return;
    world->scenery.destination = NULL;
    unload(world, TR_END_LEVEL_TRANSITION, destination->mode == tr_class_of(world->mode));
    load(world, destination);
    tr_players_log_all_in(world);
}

static const tr_level *find_level(const tr_level *first, const char *name) {
    for (uint32_t i = 0; i < first->campaign.count; i++) {
        if (strcmp(first->campaign.items[i]->name, name) == 0) return first->campaign.items[i];
    }
    return NULL;
}

tr_status tr_world_travel(tr_world *world, const char *level) {
    const tr_level *destination = level ? find_level(world->scenery.first, level) : world->scenery.level->next;
    if (!destination) return TR_ERR_NOT_FOUND;
    world->scenery.destination = destination;
    return TR_OK;
}

const char *tr_world_level_name(const tr_world *world) {
    return world->scenery.level->name;
}

static uint32_t placement_of(const tr_actor *actor) {
    return tr_table_get(&tr_world_of(actor)->scenery.placements, actor->base.ref.bits);
}

bool tr_actor_is_placed(const void *self) {
    return placement_of(self) != TR_NONE;
}

/* The engine's classes are the ones that its own registry knows. */
static uint32_t first_game_property(const tr_class *cls) {
    const tr_registry *engine = tr_module_registry(tr_engine_module(), NULL);
    while (tr_registry_find_class(engine, cls->name) != cls) cls = cls->parent;
    return cls->property_count;
}

/* References to its components were set by OnConstruction, which does not run again. */
static bool names_a_component(const tr_property *property) {
    const tr_class *target = property->type->target;
    return property->type->kind == TR_KIND_REF && target && tr_class_is(target, TR_CLASS(tr_component));
}

void tr_actor_Reset_Implementation(tr_actor *self) {
    uint32_t index = placement_of(self);
    if (index == TR_NONE) return;
    const tr_class *cls = self->base.cls;
    const tr_actor *defaults = cls->defaults;
    for (uint32_t i = first_game_property(cls); i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (names_a_component(property)) continue;
        tr_value_copy(property->type, (char *)self + property->offset, (const char *)defaults + property->offset);
    }
    self->location = defaults->location;
    self->rotation = defaults->rotation;
    self->attach_parent = (tr_ref){0};
    self->attach_socket = (tr_name){0};
    self->hidden = defaults->hidden;
    self->enable_collision = defaults->enable_collision;
    tr_world *world = tr_world_of(self);
    write_props(world, self, world->scenery.level->placements.items[index].props);
}
