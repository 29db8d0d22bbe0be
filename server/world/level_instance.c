/* Puts a level into a world, and takes it out again. */
#include <troupe/collision.h>

#include "server/world/save/restore.h"
#include "server/world/world.h"

static tr_status placed_ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    (void)target, (void)error;
    *ref = ((tr_world *)user)->level.placed.items[tr_placement_index(id)];
    return TR_OK;
}

/* They were checked when the level was loaded. */
static void write_props(tr_world *world, const void *object, const json_t *props) {
    tr_links links = {.registry = world->links.registry, .ref_of = placed_ref_of, .user = world};
    tr_level_write_props(tr_object_edit(object), props, &links, NULL);
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)props, key, value) {
        tr_baseline_accept(object, tr_class_find_writable(tr_class_of(object), key, NULL));
    }
}

static void *placed_object(const tr_world *world, uint32_t index) {
    return (void *)tr_heap_get(world->heap, world->level.placed.items[index], NULL);
}

void tr_level_instance_assign(tr_world *world, uint32_t placement, const tr_actor *actor) {
    tr_level_instance *instance = &world->level;
    while (instance->placed.count <= placement) tr_vector_push(&instance->placed, (tr_ref){0});
    instance->placed.items[placement] = actor->base.ref;
    tr_u64_map_put(&instance->placements, actor->base.ref.bits, placement);
}

static tr_component *create_component(tr_world *world, uint32_t index) {
    const tr_placement *placement = &world->level.current->placements.items[index];
    tr_component *component =
        tr_component_create(placed_object(world, placement->actor), placement->cls, placement->name);
    component->engine.flags |= TR_FLAG_BUILT_IN;
    world->level.placed.items[index] = tr_ref_to(component);
    tr_u64_map_put(&world->level.component_placements, tr_ref_to(component).bits, index);
    return component;
}

static void create_placement(tr_world *world, uint32_t index) {
    const tr_placement *placement = &world->level.current->placements.items[index];
    if (placement->actor == TR_NONE) {
        tr_level_instance_assign(world, index, tr_actor_create(world, placement->cls, 0, placement->name));
    } else if (placed_object(world, placement->actor)) {
        tr_component_register(create_component(world, index));
    }
}

static tr_actor *placed_actor(const tr_world *world, uint32_t index) {
    return world->level.current->placements.items[index].actor == TR_NONE ? placed_object(world, index) : NULL;
}

static void write_placement(tr_world *world, uint32_t index) {
    const void *object = placed_object(world, index);
    if (object) write_props(world, object, world->level.current->placements.items[index].props);
}

void tr_level_instance_fill(tr_world *world, const tr_u64_map *left_out) {
    tr_level_instance *instance = &world->level;
    uint32_t count = instance->current->placements.count;
    while (instance->placed.count < count) tr_vector_push(&instance->placed, (tr_ref){0});
    for (uint32_t i = 0; i < count; i++) {
        if (!placed_object(world, i) && tr_u64_map_get(left_out, i) == TR_NONE) create_placement(world, i);
    }
    for (uint32_t i = 0; i < count; i++) write_placement(world, i);
}

void tr_level_instance_initialize(tr_world *world) {
    for (uint32_t i = 0; i < world->level.placed.count; i++) {
        if (placed_actor(world, i)) tr_actor_apply_writes(placed_actor(world, i));
    }
    for (uint32_t i = 0; i < world->level.placed.count; i++) {
        if (placed_actor(world, i)) tr_actor_initialize(placed_actor(world, i));
    }
}

/* Makes a placement again if it is a destroyed actor, or a component of the one that was made last. */
static bool remake(tr_world *world, uint32_t index, uint32_t *last_actor) {
    tr_level_instance *instance = &world->level;
    uint32_t actor = instance->current->placements.items[index].actor;
    if (actor == TR_NONE ? tr_is_valid(placed_object(world, index)) : actor != *last_actor) return false;
    if (actor == TR_NONE) {
        tr_u64_map_remove(&instance->placements, instance->placed.items[index].bits);
        *last_actor = index;
    }
    tr_u64_map_remove(&instance->component_placements, instance->placed.items[index].bits);
    create_placement(world, index);
    return true;
}

void tr_level_instance_respawn(tr_world *world) {
    if (world->phase != TR_PHASE_PLAYING) return;
    TR_VECTOR(uint32_t) made = {0};
    uint32_t last_actor = TR_NONE;
    for (uint32_t i = 0; i < world->level.placed.count; i++) {
        if (remake(world, i, &last_actor)) tr_vector_push(&made, i);
    }
    for (uint32_t i = 0; i < made.count; i++) write_placement(world, made.items[i]);

    static void (*const steps[])(tr_actor *) = {tr_actor_apply_writes, tr_actor_initialize, tr_actor_begin_play};
    for (size_t step = 0; step < TR_COUNT(steps); step++) {
        for (uint32_t i = 0; i < made.count; i++) {
            if (placed_actor(world, made.items[i])) steps[step](placed_actor(world, made.items[i]));
        }
    }
    tr_vector_free(&made);
}

void tr_level_instance_configure_mode(tr_world *world) {
    const tr_level *level = world->level.current;
    if (!world->mode) world->mode = (tr_game_mode *)tr_actor_create(world, level->mode, 0, (tr_name){0});
    tr_game_mode *mode = tr_object_edit(world->mode);
    write_props(world, mode, level->mode_props);
    tr_game_apply_settings(world->game, mode);
    for (uint32_t i = 0; i < world->game->options.setting_count; i++) {
        const tr_property *set = tr_class_find_writable(level->mode, world->game->options.settings[i].key, NULL);
        if (set) tr_baseline_accept(mode, set);
    }
    tr_instance_apply_settings(world, mode);
    mode->match_state = TR_MATCH_WAITING;
}

void tr_level_instance_init_game(tr_world *world) {
    tr_game_mode *mode = tr_object_edit(world->mode);
    tr_actor_initialize(&mode->base);
    if (!world->state && mode->game_state_class) {
        world->state = (tr_game_state *)tr_actor_create(world, mode->game_state_class, 0, (tr_name){0});
    }
    if (world->state) tr_actor_initialize(&world->state->base);
    tr_world_update_state(world);
    TR_SET_UP(mode, tr_game_mode_InitGame(mode));
}

void tr_level_instance_begin_play(tr_world *world) {
    world->phase = TR_PHASE_PLAYING;
    for (uint32_t i = 0; i < world->waiting_to_begin.count; i++) {
        tr_actor *actor = (tr_actor *)tr_heap_get(world->heap, world->waiting_to_begin.items[i], NULL);
        if (actor) tr_actor_begin_play(actor);
    }
    tr_vector_free(&world->waiting_to_begin);
}

static void load(tr_world *world, const tr_level *level) {
    world->phase = TR_PHASE_LOADING;
    world->level.current = level;
    tr_level_instance_configure_mode(world);
    tr_level_instance_init_game(world);
    tr_level_instance_fill(world, &(tr_u64_map){0});
    tr_level_instance_initialize(world);
    tr_level_instance_begin_play(world);
    if (!world->mode->delayed_start) tr_game_mode_start_match(world->mode);
}

static bool stays(const tr_actor *actor, bool keep_mode) {
    if (tr_actor_is_essential(actor) || TR_AS(tr_player_controller, actor)) return true;
    return keep_mode && actor->survives_travel && actor->engine.stage == TR_STAGE_PLAYING;
}

/* EndPlay may spawn, so it goes round until nothing is left. What is spawned now never begins play. */
static void end_actors(tr_world *world, tr_end_reason reason, bool keep_mode) {
    for (bool ended_any = true; ended_any;) {
        ended_any = false;
        TR_EACH(tr_actor, actor, world) {
            if (stays(actor, keep_mode)) continue;
            tr_actor_end((tr_actor *)actor, reason);
            ended_any = true;
        }
    }
}

static void end_game_mode(tr_world *world, tr_end_reason reason) {
    TR_EACH(tr_player_controller, playerless, world) tr_actor_end((tr_actor *)playerless, reason);
    tr_actor_end(&world->mode->base, reason);
    if (world->state) tr_actor_end(&world->state->base, reason);
    world->mode = NULL;
    world->state = NULL;
    end_actors(world, reason, false);
}

/* What outlasts its level can get nothing from that level again. */
static void release_survivors(tr_world *world) {
    if (world->mode) tr_baseline_forget(world->mode);
    for (uint32_t i = 0; i < world->level.placed.count; i++) {
        const void *object = placed_object(world, i);
        if (!object) continue;
        tr_baseline_forget(object);
        if (tr_has_flag(object, TR_FLAG_BUILT_IN))
            tr_engine_state_of(object)->flags ^= TR_FLAG_BUILT_IN | TR_FLAG_GIVEN;
    }
}

/* The next level may give the same name to another mesh. */
static void keep_survivors_meshes(tr_world *world) {
    TR_EACH(tr_mesh_component, component, world) {
        const tr_level_mesh *found = tr_level_meshes_find(&world->level.current->meshes, component->mesh);
        if (found) TR_EDIT(tr_mesh_component, component)->mesh = found->full_name;
    }
}

static void unload(tr_world *world, tr_end_reason reason, bool keep_mode) {
    world->phase = TR_PHASE_UNLOADING;
    ((tr_game_mode *)tr_object_edit(world->mode))->match_state = TR_MATCH_WAITING;
    if (!keep_mode)
        tr_players_log_all_out(world, reason == TR_END_QUIT ? TR_LOGOUT_WORLD_CLOSED : TR_LOGOUT_LEVEL_TRANSITION);
    end_actors(world, reason, keep_mode);
    if (!keep_mode) end_game_mode(world, reason);
    release_survivors(world);
    if (keep_mode) keep_survivors_meshes(world);
    world->players.waiting_pawns.count = 0;
    world->level.placed.count = 0;
    tr_u64_map_clear(&world->level.placements);
    tr_u64_map_clear(&world->level.component_placements);
}

void tr_level_instance_open(tr_world *world, const tr_world_options *options) {
    tr_level *level = tr_level_retain(options->level);
    world->level.first = level;
    if (options->saved) {
        tr_world_restore(world, options->saved, options->restores_gradually);
    } else {
        load(world, level);
    }
}

void tr_level_instance_close(tr_world *world) {
    unload(world, TR_END_QUIT, false);
    tr_vector_free(&world->level.placed);
    tr_u64_map_free(&world->level.placements);
    tr_u64_map_free(&world->level.component_placements);
    tr_level_release(world->level.first);
}

void tr_level_instance_travel_if_asked(tr_world *world) {
    const tr_level *destination = world->level.destination;
    if (!destination) return;
    world->level.destination = NULL;
    unload(world, TR_END_LEVEL_TRANSITION, destination->mode == tr_class_of(world->mode));
    load(world, destination);
    tr_players_log_all_in(world);
}

const tr_level *tr_level_find(const tr_level *first, const char *name) {
    for (uint32_t i = 0; i < first->reachable.count; i++) {
        if (strcmp(first->reachable.items[i]->name, name) == 0) return first->reachable.items[i];
    }
    return NULL;
}

const tr_level_mesh *tr_level_instance_find_mesh(const tr_level_instance *instance, tr_name name) {
    const tr_level_mesh *found = tr_level_meshes_find(&instance->current->meshes, name);
    if (found || !strchr(tr_name_text(name), ':')) return found;
    for (uint32_t i = 0; !found && i < instance->first->reachable.count; i++)
        found = tr_level_meshes_find(&instance->first->reachable.items[i]->meshes, name);
    return found;
}

tr_status tr_world_travel(tr_world *world, const char *level) {
    TR_TRY(TR_GUARD_WORLD(TR_CHANGES, world));
    const tr_level *destination = level ? tr_level_find(world->level.first, level) : world->level.current->next;
    if (!destination) return TR_ERR_NOT_FOUND;
    world->level.destination = destination;
    return TR_OK;
}

const char *tr_world_level_name(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return "";
    return world->level.current->name;
}

uint32_t tr_placement_of(const tr_actor *actor) {
    return tr_u64_map_get(&tr_world_of(actor)->level.placements, actor->base.ref.bits);
}

bool tr_actor_is_placed(const void *self) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return false;
    return tr_placement_of(self) != TR_NONE;
}

/* The engine's classes are the ones that its own registry knows. */
uint32_t tr_first_game_property(const tr_class *cls) {
    const tr_registry *engine = tr_module_registry(tr_engine_module(), NULL);
    while (tr_registry_find_class(engine, cls->name) != cls) cls = cls->parent;
    return cls->property_count;
}

/* References to its components were set by OnConstruction, which does not run again. */
static bool names_a_component(const tr_property *property) {
    const tr_class *target = property->type->target;
    return property->type->kind == TR_KIND_REF && target && tr_class_is(target, TR_CLASS(tr_component));
}

uint32_t tr_component_placement(const tr_component *component) {
    return tr_u64_map_get(&tr_world_of(component)->level.component_placements, component->base.ref.bits);
}

void tr_level_instance_write_component(const tr_component *component) {
    uint32_t index = tr_component_placement(component);
    if (index != TR_NONE) write_placement(tr_world_of(component), index);
}

/* An actor's components follow it in the level. */
static void remake_placed_components(tr_world *world, uint32_t index) {
    const tr_level *level = world->level.current;
    for (uint32_t i = index + 1; i < level->placements.count && level->placements.items[i].actor == index; i++) {
        if (tr_is_valid(placed_object(world, i))) continue;
        tr_u64_map_remove(&world->level.component_placements, world->level.placed.items[i].bits);
        tr_baseline_renew_built_in(create_component(world, i));
    }
}

/* Those that were made again begin afresh, and get no OnReset. */
static void reset_components(tr_actor *actor) {
    TR_EACH_COMPONENT(component, actor) {
        if (component->engine.stage >= TR_STAGE_REGISTERED) tr_component_OnReset(tr_object_edit(component));
    }
    if (tr_is_alive(actor)) tr_actor_register_remade(actor);
}

void tr_actor_Reset_Implementation(tr_actor *self) {
    uint32_t index = tr_placement_of(self);
    if (index == TR_NONE) return;
    const tr_class *cls = self->base.cls;
    const tr_actor *defaults = cls->defaults;
    for (uint32_t i = tr_first_game_property(cls); i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (names_a_component(property)) continue;
        tr_value_copy(property->type, (char *)self + property->offset, (const char *)defaults + property->offset);
    }
    tr_vec3 was_at = self->location;
    self->location = defaults->location;
    self->rotation = defaults->rotation;
    self->attach_parent = (tr_ref){0};
    self->attach_socket = (tr_name){0};
    self->hidden = defaults->hidden;
    self->enable_collision = defaults->enable_collision;
    tr_world *world = tr_world_of(self);
    remake_placed_components(world, index);
    tr_actor_remake_constructed(self);
    write_props(world, self, world->level.current->placements.items[index].props);
    if (!tr_vec3_equal(self->location, was_at)) self->teleports++;
    reset_components(self);
}
