/* A restored world is constructed afresh, and then given what play had made of it. In order:
 *
 *  1. Every saved actor is made, and gets its level's values and then those that play changed.
 *  2. Each is constructed. The components that it adds stand for the saved ones; the others are added.
 *  3. Those with state that no save holds get their set-up events again.
 *  4. All that steps 2 and 3 did to saved state is undone. They could destroy nothing; what they spawned is taken back,
 *     and values, timers and bindings are set as they were saved.
 *  5. What is new in the level or the build begins play, and the game hears Restored and PlayerAway.
 *
 * Version 1 held less, and counted on set-up events for the rest. So there every object gets them, and only what the
 * save holds is undone.
 *
 * The stages are a table, so that a large world can be restored a little at a time, between the ticks of others. */
#include "server/world/activity.h"
#include "server/world/collision/collision.h"
#include "server/world/navigation/navigation.h"
#include "server/world/save/restore_internal.h"

/* No living object has this generation. */
#define LAPSED_GENERATION ((uint64_t)UINT32_MAX << 32)

typedef void object_step(tr_restore *restore, const tr_saved_object *saved, void *object);

static tr_restored_object *record_of(const tr_restore *restore, const tr_saved_object *saved) {
    return &restore->objects[saved - restore->save->objects.items];
}

static void *object_of(const tr_restore *restore, const tr_saved_object *saved) {
    return saved ? tr_heap_edit(restore->world->heap, record_of(restore, saved)->ref, NULL) : NULL;
}

void *tr_restore_find(const tr_restore *restore, tr_id id, const tr_class *cls) {
    const tr_saved_object *saved = tr_save_find(restore->save, id);
    return saved ? (void *)tr_heap_get(restore->world->heap, record_of(restore, saved)->ref, cls) : NULL;
}

static tr_status ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    if (tr_save_id_has_lapsed(id)) {
        ref->bits = LAPSED_GENERATION | (uint32_t)id;
        return TR_OK;
    }
    const void *object = tr_restore_find(user, id, target);
    if (!object) return tr_fail(error, TR_ERR_NOT_FOUND, "the save does not hold %s", tr_id_format(id).text);
    *ref = tr_ref_to(object);
    return TR_OK;
}

/* Making objects */

static bool needs_set_up(const tr_restore *restore, const tr_class *cls) {
    int8_t *known = &restore->has_unsaved_state[cls->index];
    if (!*known) *known = restore->save->version == 1 || tr_class_has_unsaved_state(cls, NULL) ? 1 : -1;
    return *known > 0;
}

static void adopt(tr_restore *restore, const tr_saved_object *saved, void *object) {
    record_of(restore, saved)->ref = tr_ref_to(object);
    tr_engine_state *engine = tr_engine_state_of(object);
    engine->flags |= tr_flags_from_saved(saved->flags) | TR_FLAG_RESTORED;
    if (needs_set_up(restore, saved->cls)) engine->flags |= TR_FLAG_SETS_UP;
}

static tr_component *make_component(tr_restore *restore, tr_actor *actor, const tr_saved_object *saved) {
    tr_component *component = tr_component_create_with_id(actor, saved->cls, saved->id, saved->name);
    adopt(restore, saved, component);
    return component;
}

static bool is_free_part(const tr_restore *restore, const tr_saved_object *actor, const tr_saved_object *part,
                         const tr_class *cls) {
    return part > actor && part <= actor + actor->component_count && part->cls == cls &&
           !record_of(restore, part)->ref.bits;
}

/* Construction usually asks in the order of the list, so the search goes on from the last find. */
static const tr_saved_built_in *claim_built_in(tr_restore *restore, const tr_saved_object *actor, const tr_class *cls,
                                               tr_name name) {
    uint32_t *next = &record_of(restore, actor)->next_built_in;
    while (*next < actor->built_in_count && restore->is_claimed[actor->first_built_in + *next]) ++*next;
    for (uint32_t i = actor->first_built_in + *next; i < actor->first_built_in + actor->built_in_count; i++) {
        const tr_saved_built_in *built_in = &restore->save->built_ins.items[i];
        if (restore->is_claimed[i] || built_in->cls != cls || built_in->name.id != name.id) continue;
        restore->is_claimed[i] = true;
        return built_in;
    }
    return NULL;
}

tr_component *tr_restore_component(tr_actor *actor, const tr_class *cls, tr_name name) {
    tr_restore *restore = tr_world_of(actor)->restoring;
    const tr_saved_object *saved = tr_save_find(restore->save, tr_id_of(actor));
    bool is_built_in = actor->engine.stage <= TR_STAGE_CONSTRUCTING && restore->save->version > 1;
    if (is_built_in) {
        const tr_saved_built_in *built_in = claim_built_in(restore, saved, cls, name);
        const tr_saved_object *part = built_in ? tr_save_find(restore->save, built_in->id) : NULL;
        if (part && is_free_part(restore, saved, part, cls)) return make_component(restore, actor, part);
        tr_component *component = tr_component_create_with_id(actor, cls, 0, name);
        if (built_in && !built_in->id) tr_vector_push(&restore->destroyed, tr_ref_to(component));
        return component;
    }
    for (const tr_saved_object *part = saved + 1; part <= saved + saved->component_count; part++) {
        if (is_free_part(restore, saved, part, cls) && part->name.id == name.id)
            return make_component(restore, actor, part);
    }
    return tr_component_create_with_id(actor, cls, 0, name);
}

uint32_t tr_restore_collider(const void *shape) {
    if (!tr_is_being_restored(shape)) return 0;
    return tr_save_find(tr_world_of(shape)->restoring->save, tr_id_of(shape))->collider;
}

static void make_actor(tr_restore *restore, const tr_saved_object *saved, void *none) {
    (void)none;
    tr_world *world = restore->world;
    tr_actor *actor = tr_actor_create(world, saved->cls, saved->id, saved->name);
    adopt(restore, saved, actor);
    for (const tr_saved_object *part = saved + 1; part <= saved + saved->component_count; part++) {
        if (part->flags & TR_SAVED_GIVEN) tr_component_register(make_component(restore, actor, part));
    }
    if (saved->placement != TR_NONE) tr_level_instance_assign(world, saved->placement, actor);
    if (saved->id == restore->save->mode) world->mode = (tr_game_mode *)actor;
    if (saved->id == restore->save->state && TR_AS(tr_game_state, actor)) world->state = (tr_game_state *)actor;
}

static void make_plain_objects(tr_restore *restore) {
    for (uint32_t i = restore->save->first_plain; i < restore->save->objects.count; i++) {
        const tr_saved_object *saved = &restore->save->objects.items[i];
        tr_object *object = tr_object_create(restore->world->heap, saved->cls, (tr_ref){0}, (tr_name){0});
        tr_object_set_root(object, saved->flags & TR_SAVED_ROOT);
        restore->objects[i].ref = object->ref;
    }
}

static void place_plain_objects(tr_restore *restore) {
    for (uint32_t i = restore->save->first_plain; i < restore->save->objects.count; i++) {
        const tr_saved_object *saved = &restore->save->objects.items[i];
        const void *object = object_of(restore, saved);
        if (object)
            tr_object_rename(object, tr_ref_to(tr_restore_find(restore, saved->outer, NULL)), saved->name, NULL);
    }
}

/* Values */

static void write_played(tr_restore *restore, const tr_saved_object *saved, void *object) {
    tr_save_read_values(restore->save, saved, saved->played, object, &restore->links);
}

/* A level's component waits, because what it holds at the end of construction is its baseline. */
static void write_played_early(tr_restore *restore, const tr_saved_object *saved, void *object) {
    if (!TR_AS(tr_component, object) || saved->flags & TR_SAVED_GIVEN || restore->save->version == 1) {
        write_played(restore, saved, object);
    }
}

static void copy_property(const tr_property *property, void *to, const void *from) {
    tr_value_copy(property->type, (char *)to + property->offset, (const char *)from + property->offset);
}

/* Lists the game's own property for each saved one that play had left alone. */
static void list_unplayed(tr_restore *restore, const tr_saved_object *saved) {
    uint32_t count = saved->former->property_count;
    tr_vector_reserve(&restore->unplayed, count + 1);
    const tr_property **list = restore->unplayed.items;
    memcpy(list, tr_migration_properties(&restore->save->migration, saved->former, saved->cls),
           count * sizeof(const tr_property *));
    tr_unpacker in = tr_unpacker_make(saved->played.data, saved->played.size);
    for (uint32_t left = tr_unpack_map(&in); left > 0; left--) {
        list[tr_unpack_uint32(&in)] = NULL;
        tr_unpack_skip(&in);
    }
    restore->unplayed.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (list[i] && !tr_property_is_transient(list[i])) list[restore->unplayed.count++] = list[i];
    }
}

static void copy_unplayed(tr_restore *restore, const tr_saved_object *saved, void *to, const void *from) {
    list_unplayed(restore, saved);
    for (uint32_t i = 0; i < restore->unplayed.count; i++) copy_property(restore->unplayed.items[i], to, from);
}

/* What play left alone is known from the save if that is exact. Else it is what the new build has made of it by now. */
static void remember_unplayed(tr_restore *restore, const tr_saved_object *saved, void *object) {
    if (restore->save->is_exact || restore->save->version == 1) return;
    tr_restored_object *record = record_of(restore, saved);
    if (!record->copy) {
        record->copy = tr_alloc_aligned(saved->cls->size, saved->cls->align);
        tr_object_init(saved->cls, record->copy);
    }
    copy_unplayed(restore, saved, record->copy, object);
}

static void rewrite_values(tr_restore *restore, const tr_saved_object *saved, void *object) {
    const tr_object *copy = record_of(restore, saved)->copy;
    if (copy) copy_unplayed(restore, saved, object, copy);
    if (restore->save->is_exact) {
        copy_unplayed(restore, saved, object, saved->cls->defaults);
        tr_save_read_values(restore->save, saved, saved->constructed, object, &restore->links);
        uint32_t count = tr_id_of(object) ? restore->unplayed.count : 0;
        for (uint32_t i = 0; i < count; i++) tr_baseline_accept(object, restore->unplayed.items[i]);
    }
    write_played(restore, saved, object);
}

static bool was_set_so(tr_save *save, const tr_game_setting *setting) {
    tr_unpacker settings = tr_save_section(save, "settings");
    if (settings.failed) return false;
    tr_unpacker in = tr_checked_record_field(settings, setting->key);
    return strcmp(tr_save_text(save, &in), setting->value) == 0 && !in.failed;
}

/* An operator who changes a setting means it, whatever play has done to that property. */
static void apply_changed_settings(tr_restore *restore) {
    const tr_game *game = restore->world->game;
    for (uint32_t i = 0; i < game->options.setting_count; i++) {
        const tr_game_setting *setting = &game->options.settings[i];
        if (!was_set_so(restore->save, setting))
            tr_game_apply_setting(game, tr_object_edit(restore->world->mode), setting);
    }
}

/* Two actors may trade places in a tree, which looks like a cycle until both are written. So this comes after. */
static void apply_writes(tr_restore *restore, const tr_saved_object *saved, void *actor) {
    (void)restore, (void)saved;
    tr_actor_apply_writes(actor);
}

/* Events */

static void construct(tr_restore *restore, const tr_saved_object *saved, void *actor) {
    const tr_object *copy = record_of(restore, saved)->copy;
    if (copy) copy_unplayed(restore, saved, actor, copy); /* an earlier construction may have written to it */
    tr_actor_initialize(actor);
    for (const tr_saved_object *part = saved; part <= saved + saved->component_count; part++) {
        void *object = object_of(restore, part);
        if (object) remember_unplayed(restore, part, object);
    }
}

static void add_missing_components(tr_restore *restore, const tr_saved_object *saved, void *actor) {
    for (const tr_saved_object *part = saved + 1; part <= saved + saved->component_count; part++) {
        if (record_of(restore, part)->ref.bits || (part->flags & TR_SAVED_OPTIONAL && !restore->save->is_exact))
            continue;
        tr_component *component = make_component(restore, actor, part);
        tr_save_read_values(restore->save, part, restore->save->is_exact ? part->constructed : (tr_bytes){0}, component,
                            &restore->links);
        write_played(restore, part, component);
        remember_unplayed(restore, part, component);
        tr_component_register(component);
    }
}

/* An actor whose set-up is to come may add its later components itself. */
static void add_components_early(tr_restore *restore, const tr_saved_object *saved, void *actor) {
    if (!tr_has_flag(actor, TR_FLAG_SETS_UP)) add_missing_components(restore, saved, actor);
}

static void begin_play(tr_restore *restore, const tr_saved_object *saved, void *actor) {
    (void)restore, (void)saved;
    tr_actor_begin_play(actor);
}

static void resume_possession(tr_restore *restore, const tr_saved_object *saved, void *actor) {
    (void)saved;
    tr_controller *controller = TR_EDIT(tr_controller, actor);
    tr_pawn *pawn = controller ? TR_EDIT(tr_pawn, TR_GET(tr_pawn, controller, controller->pawn)) : NULL;
    if (!pawn) return;
    if (tr_has_flag(controller, TR_FLAG_SETS_UP) || tr_has_flag(pawn, TR_FLAG_SETS_UP)) {
        tr_controller_resume(controller);
    } else if (!restore->save->is_exact && TR_AS(tr_player_controller, controller)) {
        tr_pawn_set_up_input(pawn);
    }
}

static bool is_spawned_again(const tr_actor *actor) {
    return !tr_actor_was_restored(actor) && !tr_actor_is_placed(actor) && !tr_actor_is_essential(actor) &&
           !tr_class_is_transient(actor->base.cls);
}

static bool is_added_again(const tr_restore *restore, const tr_component *component) {
    if (tr_actor_was_restored(component) || tr_class_is_transient(tr_class_of(component))) return false;
    return restore->save->version > 1 && (restore->save->is_exact || !tr_has_flag(component, TR_FLAG_BUILT_IN));
}

/* The save holds what became of the first ones. These never began play, so they hear of no end. */
static void take_back(tr_restore *restore) {
    tr_world *world = restore->world;
    for (uint32_t i = 0; i < restore->destroyed.count; i++) {
        tr_component *component = tr_heap_edit(world->heap, restore->destroyed.items[i], NULL);
        if (component) tr_component_end(component);
    }
    TR_EACH(tr_actor, actor, world) {
        if (is_spawned_again(actor)) tr_actor_end((tr_actor *)actor, TR_END_LEVEL_TRANSITION);
        if (!tr_actor_was_restored(actor)) continue;
        TR_EACH_COMPONENT(component, actor) {
            if (is_added_again(restore, component)) tr_component_end(component);
        }
    }
    world->level.destination = NULL;
    world->checkpoint_requests.count = 0;
}

static void restore_details(tr_restore *restore, const tr_saved_object *saved, void *object) {
    if (restore->save->version == 1 || !tr_id_of(object)) return;
    uint16_t saved_flags = tr_flags_from_saved(~(unsigned)TR_SAVED_SETS_UP);
    tr_engine_state *engine = tr_engine_state_of(object);
    engine->flags = (engine->flags & ~saved_flags) | tr_flags_from_saved(saved->flags);
    tr_save_read_details(restore->save, saved, object, &restore->links);
}

static void refresh_policy(tr_restore *restore, const tr_saved_object *saved, void *actor) {
    (void)restore, (void)saved;
    tr_net_refresh(actor);
}

static void restore_counters(tr_restore *restore) {
    tr_world *world = restore->world;
    const tr_save *save = restore->save;
    world->clock = save->clock;
    world->random.state = save->random;
    world->players.numbered = save->players_numbered;
    if (save->version > 1) world->seed = save->seed;
    if (save->tick_hz != tr_world_tick_hz(world)) tr_world_set_time_dilation(world, save->clock.dilation);
    tr_world_update_state(world);
}

static void fill_level(tr_restore *restore) {
    tr_level_instance_fill(restore->world, &restore->save->destroyed);
    tr_level_instance_configure_mode(restore->world);
}

static void construct_mode(tr_restore *restore) {
    const tr_saved_object *mode = tr_save_find(restore->save, restore->save->mode);
    if (object_of(restore, mode) == (void *)restore->world->mode) construct(restore, mode, restore->world->mode);
    tr_level_instance_init_game(restore->world);
}

static void apply_all_writes(tr_restore *restore) {
    tr_world_apply_writes(restore->world);
}

static void forget_copy(tr_restore *restore, const tr_saved_object *saved, void *object) {
    (void)object;
    tr_restored_object *record = record_of(restore, saved);
    if (record->copy) tr_object_deinit(record->copy);
    free(record->copy);
    record->copy = NULL;
}

static void begin_new_components(const tr_actor *actor) {
    TR_EACH_COMPONENT(component, actor) tr_component_begin_play(component);
}

static void raise_restored(const tr_actor *actor) {
    if (tr_overrides(actor, TR_FUNCTION(tr_actor_Restored))) tr_actor_Restored(tr_object_edit(actor));
}

static void read_each_actor(const tr_restore *restore, void (*step)(const tr_actor *actor)) {
    const tr_save *save = restore->save;
    for (uint32_t i = 0; i < save->first_plain; i += 1 + save->objects.items[i].component_count) {
        const tr_actor *actor = tr_heap_get(restore->world->heap, restore->objects[i].ref, NULL);
        if (actor) step(actor);
    }
}

/* In one piece, since from here on the world has to do with others: its players' data, above all. */
static void resume_play(tr_restore *restore) {
    tr_world *world = restore->world;
    world->restoring = NULL;
    tr_players_restore_data(world);
    tr_level_instance_initialize(world);
    read_each_actor(restore, begin_new_components);
    tr_level_instance_begin_play(world);
    read_each_actor(restore, raise_restored);
    tr_restore_announce_players(restore);
    tr_players_remove_taken_over(world);
    tr_checkpoint_requests_answer(world, &(bool){true});
    tr_jobs_fail_lost(world);
    tr_world_apply_writes(world);
    tr_path_queue_resume(world);
}

/* The stages */

typedef enum stage_kind {
    STAGE_ONCE,
    STAGE_SAVED_ACTORS, /* these two run for each, whether or not it is there, */
    STAGE_SAVED_OBJECTS,
    STAGE_ACTORS, /* and these for each that is */
    STAGE_OBJECTS,
    STAGE_PUBLISH,
} stage_kind;

typedef struct restore_stage {
    stage_kind kind;
    void (*once)(tr_restore *restore);
    object_step *step;
    bool is_for_version_1;
} restore_stage;

// clang-format off
#define ONCE(function) {STAGE_ONCE, function, NULL, false}
#define EACH(kind, function) {STAGE_##kind, NULL, function, false}
#define WRITE_ALL(write, is_for_version_1)                        \
    {STAGE_OBJECTS, NULL, write, is_for_version_1},               \
    {STAGE_ONCE, apply_changed_settings, NULL, is_for_version_1}, \
    {STAGE_ACTORS, NULL, apply_writes, is_for_version_1},         \
    {STAGE_ONCE, restore_counters, NULL, is_for_version_1}

static const restore_stage STAGES[] = {
    /* 1 */
    EACH(SAVED_ACTORS, make_actor),
    ONCE(make_plain_objects),
    ONCE(fill_level),
    WRITE_ALL(write_played_early, false),
    EACH(OBJECTS, remember_unplayed),
    ONCE(tr_restore_bind_players),
    /* 2 */
    ONCE(construct_mode),
    EACH(ACTORS, construct),
    EACH(ACTORS, add_components_early),
    ONCE(place_plain_objects),
    WRITE_ALL(rewrite_values, false),
    /* 3 */
    EACH(ACTORS, begin_play),
    EACH(ACTORS, add_missing_components),
    ONCE(take_back),
    WRITE_ALL(rewrite_values, true),
    EACH(ACTORS, resume_possession),
    /* 4 */
    ONCE(take_back),
    ONCE(place_plain_objects),
    WRITE_ALL(rewrite_values, false),
    EACH(SAVED_OBJECTS, forget_copy),
    EACH(OBJECTS, restore_details),
    EACH(ACTORS, refresh_policy),
    ONCE(apply_all_writes),
    ONCE(tr_restore_timers),
    ONCE(tr_restore_walk_order),
    ONCE(tr_restore_schedule),
    {STAGE_PUBLISH, NULL, NULL, false},
    /* 5 */
    ONCE(resume_play),
};
// clang-format on

enum { OBJECTS_PER_STEP = 128 };

/* Each of these two gives whether the stage has more to do. */

static bool step_objects(tr_restore *restore, const restore_stage *stage) {
    const tr_save *save = restore->save;
    bool is_for_actors = stage->kind == STAGE_SAVED_ACTORS || stage->kind == STAGE_ACTORS;
    bool needs_object = stage->kind == STAGE_ACTORS || stage->kind == STAGE_OBJECTS;
    uint32_t end = is_for_actors ? save->first_plain : save->objects.count;
    for (uint32_t left = OBJECTS_PER_STEP; left > 0 && restore->next_object < end; left--) {
        const tr_saved_object *saved = &save->objects.items[restore->next_object];
        restore->next_object += 1 + (is_for_actors ? saved->component_count : 0);
        void *object = needs_object ? object_of(restore, saved) : NULL;
        if (object || !needs_object) stage->step(restore, saved, object);
    }
    return restore->next_object < end;
}

static bool step_stage(tr_restore *restore, const restore_stage *stage) {
    tr_world *world = restore->world;
    if (stage->is_for_version_1 && restore->save->version != 1) return false;
    if (stage->kind == STAGE_PUBLISH)
        return restore->is_gradual && tr_authority_publish_early(world->authority, world->tick, OBJECTS_PER_STEP);
    if (stage->kind != STAGE_ONCE) return step_objects(restore, stage);
    stage->once(restore);
    return false;
}

static void free_restore(tr_restore *restore) {
    free(restore->objects);
    free(restore->is_claimed);
    free(restore->has_unsaved_state);
    tr_vector_free(&restore->destroyed);
    tr_vector_free(&restore->unplayed);
    free(restore);
}

bool tr_world_continue_restore(tr_world *world, uint64_t tick) {
    tr_restore *restore = world->restoring;
    if (!restore) return false;
    const tr_world *outer = tr_activity_set_world(world);
    world->tick = tick;
    if (!step_stage(restore, &STAGES[restore->stage])) {
        restore->stage++;
        restore->next_object = 0;
    }
    if (restore->stage == TR_COUNT(STAGES)) free_restore(restore);
    tr_activity_set_world(outer);
    return world->restoring;
}

void tr_world_restore(tr_world *world, tr_save *save, bool is_gradual) {
    assert(world->last_id >= save->last_id);
    tr_restore *restore = tr_alloc(1, sizeof *restore);
    *restore = (tr_restore){.world = world, .save = save, .is_gradual = is_gradual};
    restore->links = (tr_links){.registry = world->links.registry, .ref_of = ref_of, .user = restore};
    restore->objects = tr_alloc(save->objects.count + 1, sizeof *restore->objects);
    restore->is_claimed = tr_alloc(save->built_ins.count + 1, sizeof *restore->is_claimed);
    restore->has_unsaved_state = tr_alloc(tr_registry_class_count(world->links.registry), sizeof(int8_t));
    world->restoring = restore;
    world->phase = TR_PHASE_LOADING;
    world->level.current = save->level;
    world->collision->last_collider = save->last_collider;
    while (!is_gradual && tr_world_continue_restore(world, world->tick)) continue;
}
