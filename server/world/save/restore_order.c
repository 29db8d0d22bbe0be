/* Restores what lies between objects: players, timers, listeners, and the order in which objects are walked, ticked and
 * listed. Version 1 has only the first two. These sections name objects and can lose nothing, so they are not checked
 * beforehand: what names nothing fitting is passed over. */
#include "server/world/collision/collision.h"
#include "server/world/save/jobs.h"
#include "server/world/save/restore_internal.h"

static void *read_object(const tr_restore *restore, tr_unpacker *in, const tr_class *cls) {
    return tr_restore_find(restore, tr_unpack_uint(in), cls);
}

static const tr_class *read_class(const tr_restore *restore, tr_unpacker *in) {
    tr_migration *migration = &restore->save->migration;
    return tr_migration_class(migration, tr_registry_find_class(migration->saved, tr_save_text(restore->save, in)));
}

/* What set-up events put on the list stays only if it is not saved itself. */
static void read_actor_list(const tr_restore *restore, tr_unpacker *in, const tr_class *cls, tr_ref_list *list) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const void *actor = tr_heap_get(restore->world->heap, list->items[i], NULL);
        if (actor && !tr_actor_was_restored(actor)) list->items[kept++] = list->items[i];
    }
    list->count = kept;
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) {
        const void *actor = read_object(restore, in, cls);
        if (actor) tr_vector_push(list, tr_ref_to(actor));
    }
}

typedef struct saved_player {
    tr_login login; /* its texts last for the step */
    tr_player_controller *controller;
    bool was_connected;
    tr_unpacker rest; /* what version 1 lacks */
} saved_player;

static void each_player(tr_restore *restore, void (*step)(tr_restore *restore, saved_player *saved)) {
    tr_unpacker in = tr_save_section(restore->save, "players");
    saved_player saved = {0};
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_unpack_tuple(&in, restore->save->version == 1 ? 5 : 9);
        saved.login.client_id = tr_unpack_uint(&in);
        tr_unpack_text(&in, &saved.login.name);
        tr_unpack_text(&in, &saved.login.options);
        saved.controller = read_object(restore, &in, TR_CLASS(tr_player_controller));
        saved.was_connected = tr_unpack_bool(&in);
        saved.rest = in;
        for (int i = 0; restore->save->version > 1 && i < 4; i++) tr_unpack_skip(&in);
        if (saved.controller && !in.failed) step(restore, &saved);
    }
    tr_value_destroy(TR_TYPE(tr_login), &saved.login);
}

static void bind_player(tr_restore *restore, saved_player *saved) {
    tr_world *world = restore->world;
    if (saved->controller->player || tr_player_find(&world->players, saved->login.client_id)) return;
    tr_player *player = tr_player_add(&world->players, saved->login.client_id);
    tr_value_copy(TR_TYPE(tr_login), &player->login, &saved->login);
    player->least_grace_s = restore->save->options.rejoin_s;
    tr_player_bind(world, player, saved->controller);
}

void tr_restore_bind_players(tr_restore *restore) {
    each_player(restore, bind_player);
}

static void announce_player(tr_restore *restore, saved_player *saved) {
    if (saved->was_connected && saved->controller->player) tr_player_go_away(restore->world, saved->controller->player);
}

void tr_restore_announce_players(tr_restore *restore) {
    each_player(restore, announce_player);
}

static void restore_player(tr_restore *restore, saved_player *saved) {
    tr_player *player = saved->controller->player;
    if (!player) return;
    read_actor_list(restore, &saved->rest, TR_CLASS(tr_actor), &player->listeners);
    player->input_names[0] = tr_input_classes_make(read_class(restore, &saved->rest), tr_class_of(saved->controller));
    uint16_t held = (uint16_t)tr_unpack_uint32(&saved->rest);
    if (restore->save->is_exact) player->held_actions = held;
    uint32_t tick_hz = tr_world_tick_hz(restore->world);
    player->away_ticks = (uint64_t)tr_unpack_uint32(&saved->rest) * tick_hz / restore->save->tick_hz;
    player->least_grace_s = (float)player->away_ticks / (float)tick_hz + restore->save->options.rejoin_s;
    player->wants_transfer = false;
}

static void restore_transfers(tr_restore *restore) {
    restore->world->players.moving.count = 0;
    tr_unpacker in = tr_save_section(restore->save, "transfers");
    tr_string name = {0};
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_unpack_tuple(&in, 3);
        const tr_player_controller *controller = read_object(restore, &in, TR_CLASS(tr_player_controller));
        tr_unpack_text(&in, &name);
        const char *options = tr_save_text(restore->save, &in);
        if (controller && controller->player)
            tr_player_want_transfer(restore->world, controller->player, tr_string_text(&name), options);
    }
    tr_string_free(&name);
}

/* A timer that the save could have held, and does not, had run out or been cleared. */
static bool could_hold(const tr_restore *restore, const tr_timer *timer) {
    const tr_save *save = restore->save;
    const tr_saved_object *saved = tr_save_find(save, tr_id_of(timer->object));
    if (!saved || !tr_class_find_function(saved->former, timer->function->name)) return false;
    if (!tr_timer_is_of_graph(timer)) return true;
    return tr_u64_map_get(&save->tickets, restore->world->game->options.waits->ticket_of_node(timer->ticket).id) !=
           TR_NONE;
}

static void stop_repeated_timers(const tr_restore *restore) {
    const tr_timers *timers = &restore->world->timers;
    TR_VECTOR(tr_timer) repeated = {0};
    for (uint32_t i = 0; i < timers->heap.count; i++) {
        if (could_hold(restore, timers->heap.items[i])) tr_vector_push(&repeated, *timers->heap.items[i]);
    }
    for (uint32_t i = 0; i < repeated.count; i++) {
        tr_timer_stop(repeated.items[i].object, repeated.items[i].function, repeated.items[i].ticket);
    }
    tr_vector_free(&repeated);
}

static tr_status ref_or_null(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    const tr_restore *restore = user;
    if (restore->links.ref_of(user, id, target, ref, error) != TR_OK) *ref = (tr_ref){0};
    return TR_OK;
}

void tr_restore_timers(tr_restore *restore) {
    tr_world *world = restore->world;
    stop_repeated_timers(restore);
    tr_links links = {.registry = world->links.registry, .ref_of = ref_or_null, .user = restore};
    for (uint32_t i = 0; i < restore->save->timers.count; i++) {
        const tr_saved_timer *timer = &restore->save->timers.items[i];
        tr_object *object = tr_restore_find(restore, timer->object, NULL);
        if (!object) continue;
        if (timer->ticket.id) {
            world->game->options.waits->read(timer->function, object->cls, object, timer->ticket, &links,
                                             tr_string_text(&timer->kept), NULL);
        }
        /* Unsigned arithmetic makes this the saved time even if that has passed. */
        tr_timer_start_ns(object, timer->function, timer->ticket, timer->due_ns - world->clock.now_ns,
                          timer->period_ns);
    }
}

typedef struct identified_object {
    tr_id id;
    tr_object *object;
} identified_object;

static int compare_identified(const void *a, const void *b) {
    tr_id first = ((const identified_object *)a)->id, second = ((const identified_object *)b)->id;
    return (first > second) - (first < second);
}

/* A walk takes classes in the order of their first objects ever, and within each the oldest first. */
void tr_restore_walk_order(tr_restore *restore) {
    if (restore->save->version == 1) return;
    tr_object_index old = restore->world->objects, *objects = &restore->world->objects;
    *objects = (tr_object_index){0};
    tr_unpacker in = tr_save_section(restore->save, "walk_order");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        const tr_class *cls = read_class(restore, &in);
        if (cls) tr_object_index_add_class(objects, cls);
    }
    /* With their ids beside them, so that sorting does not wait for every object's memory again and again. */
    identified_object *sorted = tr_alloc(old.all.count, sizeof *sorted);
    for (uint32_t i = 0; i < old.all.count; i++)
        sorted[i] = (identified_object){tr_engine_state_of(old.all.items[i])->id, old.all.items[i]};
    qsort(sorted, old.all.count, sizeof *sorted, compare_identified);
    tr_u64_map_reserve(&objects->by_id, old.all.count);
    for (uint32_t i = 0; i < old.all.count; i++) tr_object_index_add(objects, sorted[i].object);
    free(sorted);
    tr_object_index_free(&old);
}

static int compare_components(const void *a, const void *b) {
    const tr_object *first = *(tr_object *const *)a, *second = *(tr_object *const *)b;
    if (!first || !second) return !first - !second;
    return (tr_id_of(first) > tr_id_of(second)) - (tr_id_of(first) < tr_id_of(second));
}

static void restore_component_order(const tr_world *world) {
    TR_EACH(tr_actor, actor, world) {
        tr_cold_data *cold = actor->engine.cold;
        if (cold && cold->components.count > 1)
            qsort(cold->components.items, cold->components.count, sizeof(tr_component *), compare_components);
    }
}

static void restore_tick_order(const tr_restore *restore) {
    tr_world *world = restore->world;
    tr_ticks_clear(&world->ticks);
    tr_unpacker in = tr_save_section(restore->save, "tick_order");
    for (uint32_t left = tr_unpack_map(&in); left > 0 && !in.failed; left--) {
        const void *object = read_object(restore, &in, NULL);
        float waited_s = (float)tr_unpack_double(&in);
        if (tr_id_of(object) && isfinite(waited_s)) tr_ticks_resume(&world->ticks, object, waited_s);
    }
    for (uint32_t i = 0; i < world->objects.all.count; i++)
        tr_ticks_refresh(&world->ticks, world->objects.all.items[i]);
}

/* Each goes to the end of its parent's list in turn. */
static void restore_sibling_order(const tr_restore *restore, const char *key, tr_hierarchy kind) {
    tr_unpacker in = tr_save_section(restore->save, key);
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_actor *child = read_object(restore, &in, TR_CLASS(tr_actor));
        if (child) tr_hierarchy_move_last(child, kind);
    }
}

static void restore_requests(tr_restore *restore) {
    tr_world *world = restore->world;
    for (uint32_t i = 0; i < restore->save->requests.count; i++) {
        tr_saved_request request = restore->save->requests.items[i];
        tr_ref object = tr_ref_to(tr_restore_find(restore, request.object, NULL));
        tr_vector_push(&world->checkpoint_requests, (tr_checkpoint_waiter){object, request.function});
    }
    tr_world_begin_checkpoint(world);

    tr_unpacker in = tr_save_section(restore->save, "travelling_to");
    const char *level = tr_save_text(restore->save, &in);
    if (*level) world->level.destination = tr_level_find(world->level.first, level);
}

void tr_restore_schedule(tr_restore *restore) {
    tr_world *world = restore->world;
    if (restore->save->version == 1) return;
    restore_component_order(world);
    restore_tick_order(restore);
    restore_sibling_order(restore, "owned_order", TR_HIERARCHY_OWNER);
    restore_sibling_order(restore, "attached_order", TR_HIERARCHY_ATTACHMENT);

    tr_unpacker listeners = tr_save_section(restore->save, "listeners");
    tr_unpacker pawns = tr_save_section(restore->save, "waiting_pawns");
    tr_unpacker collision = tr_save_section(restore->save, "collision");
    read_actor_list(restore, &listeners, TR_CLASS(tr_actor), &world->players.listeners);
    read_actor_list(restore, &pawns, TR_CLASS(tr_pawn), &world->players.waiting_pawns);
    each_player(restore, restore_player);
    restore_transfers(restore);
    restore_requests(restore);
    tr_save_restore_jobs(restore->save, world,
                         &(tr_links){.registry = world->links.registry, .ref_of = ref_or_null, .user = restore});
    tr_world_apply_writes(world);
    tr_collision_restore(world->collision, &collision, &restore->links, restore->save->is_exact);
}
