/* Saved actors go through the same events as new ones, so that whatever those set up, and no save holds, is there
 * again. What the events do to saved state is then undone: values are written again, and spawns are taken back. */
#include "server/world/save/restore.h"

#include <troupe/node.h>

#include "server/graph/waits.h"
#include "server/world/world.h"

typedef void object_step(tr_world *world, const tr_saved_object *saved, void *object);

/* Any event may destroy any object, so each is looked up as its turn comes. */
static void for_each_object(tr_world *world, object_step *step) {
    const tr_saved_world *saved = world->restoring;
    for (uint32_t i = 0; i < saved->objects.count; i++) {
        const tr_object *object = tr_world_find(world, saved->objects.items[i].id);
        if (tr_is_valid(object)) step(world, &saved->objects.items[i], tr_object_edit(object));
    }
}

static bool is_actor(const void *object) {
    return tr_has_flag(object, TR_FLAG_ACTOR);
}

tr_id tr_restore_claim(const tr_actor *actor, const tr_class *cls, tr_name name) {
    const tr_world *world = tr_world_of(actor);
    uint32_t index = tr_u64_map_get(&world->restoring->by_id, actor->engine.id);
    if (index == TR_NONE) return 0;
    const tr_saved_object *saved = &world->restoring->objects.items[index];
    for (const tr_saved_object *part = saved + 1; part <= saved + saved->component_count; part++) {
        if (part->cls == cls && part->name.id == name.id && !tr_world_find(world, part->id)) return part->id;
    }
    return 0;
}

bool tr_actor_was_restored(const void *self) {
    if (TR_GUARD_ANY(TR_READS, self) != TR_OK) return false;
    return tr_has_flag(self, TR_FLAG_RESTORED);
}

static void add_given_components(tr_world *world, const tr_saved_object *saved, void *actor) {
    (void)world;
    for (const tr_saved_object *part = saved + 1; part <= saved + saved->component_count; part++) {
        if (!(part->flags & TR_FLAG_GIVEN)) continue;
        tr_component_register(tr_component_create(actor, part->cls, part->id, part->name));
    }
}

static void create_actors(tr_world *world) {
    const tr_saved_world *saved = world->restoring;
    for (uint32_t i = 0; i < saved->objects.count; i += 1 + saved->objects.items[i].component_count) {
        const tr_saved_object *object = &saved->objects.items[i];
        tr_actor *actor = tr_actor_create(world, object->cls, object->id, object->name);
        actor->engine.flags |= object->flags | TR_FLAG_RESTORED;
        if (object->placement != TR_NONE) tr_level_instance_assign(world, object->placement, actor);
        if (object->id == saved->mode) world->mode = (tr_game_mode *)actor;
        if (object->id == saved->state) world->state = (tr_game_state *)actor;
    }
}

static void write_values(tr_world *world, const tr_saved_object *saved, void *object) {
    const tr_saved_world *whole = world->restoring;
    whole->write(whole->user, (uint32_t)(saved - whole->objects.items), object, &world->links);
}

/* Two actors may trade places in a tree, which looks like a cycle until both are written. So ties wait for that. */
static void reconcile(tr_world *world, const tr_saved_object *saved, void *object) {
    (void)world, (void)saved;
    if (is_actor(object)) tr_actor_apply_writes(object);
}

static void write_all_values(tr_world *world) {
    for_each_object(world, write_values);
    tr_game_apply_settings(world->game, world->mode);
    for_each_object(world, reconcile);
}

static void initialize(tr_world *world, const tr_saved_object *saved, void *object) {
    (void)world, (void)saved;
    if (is_actor(object)) tr_actor_initialize(object);
}

static void begin_play(tr_world *world, const tr_saved_object *saved, void *object) {
    (void)world, (void)saved;
    if (is_actor(object)) tr_actor_begin_play(object);
}

static void add_missing_components(tr_world *world, const tr_saved_object *saved, void *actor) {
    for (const tr_saved_object *part = saved + 1; part <= saved + saved->component_count; part++) {
        if (part->is_optional || tr_world_find(world, part->id) || !tr_is_alive(actor)) continue;
        tr_component *component = tr_component_create(actor, part->cls, part->id, part->name);
        write_values(world, part, component);
        tr_component_register(component);
    }
}

static void resume_possession(tr_world *world, const tr_saved_object *saved, void *object) {
    (void)world, (void)saved;
    if (TR_AS(tr_controller, object)) tr_controller_resume(object);
}

static bool is_spawned_again(const tr_actor *actor) {
    return !tr_actor_was_restored(actor) && !tr_actor_is_placed(actor) && !tr_actor_is_essential(actor) &&
           !tr_class_is_transient(actor->base.cls);
}

/* The save holds what became of the first ones. These never began play, so they hear of no end. */
static void take_back_spawns(tr_world *world) {
    TR_EACH(tr_actor, actor, world) {
        if (is_spawned_again(actor)) tr_actor_end((tr_actor *)actor, TR_END_LEVEL_TRANSITION);
    }
}

static bool could_hold(const tr_world *world, const tr_saved_object *saved, const tr_timer *timer) {
    if (!tr_class_find_function(saved->former, timer->function->name)) return false;
    return !tr_timer_is_of_graph(timer) ||
           tr_u64_map_get(&world->restoring->tickets, tr_graph_ticket_of_node(timer->ticket).id) != TR_NONE;
}

/* A timer that the save could have held, and does not, had run out or been cleared. */
static void restore_timers(tr_world *world, const tr_saved_object *saved, void *object) {
    const tr_cold_data *cold = tr_engine_state_of(object)->cold;
    for (const tr_timer *timer = cold ? cold->timers : NULL, *next; timer; timer = next) {
        next = timer->next;
        if (could_hold(world, saved, timer)) tr_timer_stop(object, timer->function, timer->ticket);
    }
    for (uint32_t i = 0; i < saved->timer_count; i++) {
        const tr_saved_timer *timer = &world->restoring->timers.items[saved->first_timer + i];
        tr_timer_start_ns(object, timer->function, (tr_name){0}, timer->left_ns, timer->period_ns);
    }
}

static tr_status ref_or_null(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    const tr_world *world = user;
    if (world->links.ref_of(user, id, target, ref, error) != TR_OK) *ref = (tr_ref){0};
    return TR_OK;
}

static void restore_wait(tr_world *world, const tr_saved_wait *wait) {
    const tr_object *object = tr_world_find(world, wait->object);
    const tr_function *resume = tr_is_valid(object) ? tr_class_find_function(object->cls, TR_GRAPH_RESUME) : NULL;
    tr_links links = {.registry = world->links.registry, .ref_of = ref_or_null, .user = world};
    if (!resume) return;
    tr_status status = tr_graph_wait_read(resume, object->cls, tr_object_edit(object), wait->ticket, &links,
                                          tr_string_text(&wait->kept), NULL);
    if (status == TR_OK) tr_timer_start_ns(object, resume, wait->ticket, wait->left_ns, wait->period_ns);
}

static void raise_restored(tr_world *world, const tr_saved_object *saved, void *object) {
    (void)world, (void)saved;
    if (is_actor(object)) tr_actor_Restored(object);
}

static tr_player_controller *controller_of(const tr_world *world, const tr_saved_player *player) {
    return TR_EDIT(tr_player_controller, tr_world_find(world, player->controller));
}

static void await_players(tr_world *world) {
    const tr_saved_world *saved = world->restoring;
    for (uint32_t i = 0; i < saved->players.count; i++) {
        tr_player_controller *controller = controller_of(world, &saved->players.items[i]);
        const tr_login *login = &saved->players.items[i].login;
        if (!controller || controller->player || tr_player_find(&world->players, login->client_id)) continue;
        tr_player *player = tr_player_add(&world->players, login->client_id);
        tr_value_copy(TR_TYPE(tr_login), &player->login, login);
        player->least_grace_s = saved->rejoin_s;
        tr_player_bind(world, player, controller);
    }
}

static void announce_absences(tr_world *world) {
    const tr_saved_world *saved = world->restoring;
    for (uint32_t i = 0; i < saved->players.count; i++) {
        const tr_player_controller *controller = controller_of(world, &saved->players.items[i]);
        if (controller && controller->player && saved->players.items[i].was_connected) {
            tr_player_go_away(world, controller->player);
        }
    }
}

static void restore_counters(tr_world *world) {
    const tr_saved_world *saved = world->restoring;
    world->clock = (tr_game_clock){.now_ns = saved->time_ns, .paused = saved->paused};
    world->random.state = saved->random;
    world->players.numbered = saved->players_numbered;
    tr_world_set_time_dilation(world, saved->dilation);
}

static void construct(tr_world *world) {
    create_actors(world);
    for_each_object(world, add_given_components);
    tr_level_instance_fill(world, &world->restoring->destroyed);
    tr_level_instance_configure_mode(world);
    write_all_values(world);
    restore_counters(world);
    await_players(world);
    tr_level_instance_init_game(world);
    for_each_object(world, initialize);
    write_all_values(world);
}

static void resume(tr_world *world) {
    for_each_object(world, begin_play);
    for_each_object(world, add_missing_components);
    take_back_spawns(world);
    write_all_values(world);
    for_each_object(world, resume_possession);
    take_back_spawns(world);
    write_all_values(world);
    restore_counters(world);
    for_each_object(world, restore_timers);
    for (uint32_t i = 0; i < world->restoring->waits.count; i++) restore_wait(world, &world->restoring->waits.items[i]);
}

void tr_world_restore(tr_world *world, const tr_saved_world *saved) {
    world->restoring = saved;
    world->phase = TR_PHASE_LOADING;
    world->level.current = saved->level;
    construct(world);
    resume(world);
    tr_level_instance_initialize(world);
    tr_level_instance_begin_play(world);
    for_each_object(world, raise_restored);
    announce_absences(world);
    world->restoring = NULL;
}
