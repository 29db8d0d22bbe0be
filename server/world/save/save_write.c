/* Encodes a save in memory: the world's own fields, and the order in which its objects do things. The disk is the
 * business of services/saves. */
#include <troupe/node.h>

#include "server/world/collision/collision.h"
#include "server/world/save/jobs.h"

static tr_class_plan plan_class(const tr_class *cls) {
    tr_class_plan plan = {.is_transient = tr_class_is_transient(cls)};
    for (uint32_t i = 0; i < cls->property_count; i++) {
        if (!tr_property_is_transient(cls->properties[i])) tr_vector_push(&plan.properties, cls->properties[i]);
    }
    tr_class_has_unsaved_state(cls, &plan.padding);
    return plan;
}

static bool is_any_class(const tr_class *cls) {
    return cls != NULL;
}

void tr_save_describe_game(const tr_game *game, tr_string *out) {
    tr_registry_describe(tr_game_registry(game), &(tr_description_filter){.keep_class = is_any_class}, out);
}

tr_save_plan *tr_save_plan_create(const tr_game *game) {
    const tr_registry *registry = tr_game_registry(game);
    tr_save_plan *plan = tr_alloc(1, sizeof *plan);
    tr_save_describe_game(game, &plan->description);
    for (uint32_t i = 0; i < tr_registry_class_count(registry); i++) {
        const tr_class *cls = tr_registry_class_at(registry, i);
        tr_vector_push(&plan->classes, plan_class(cls));
        if (!plan->resume) plan->resume = tr_class_find_function(cls, TR_GRAPH_RESUME);
    }
    return plan;
}

void tr_save_plan_destroy(tr_save_plan *plan) {
    for (uint32_t i = 0; i < plan->classes.count; i++) {
        tr_vector_free(&plan->classes.items[i].properties);
        tr_vector_free(&plan->classes.items[i].padding);
    }
    tr_vector_free(&plan->classes);
    tr_string_free(&plan->description);
    free(plan);
}

bool tr_save_holds(const tr_save_writer *to, const void *object) {
    const tr_class *cls = tr_class_of(object);
    if (cls->index >= to->plan->classes.count || tr_registry_class_at(to->links.registry, cls->index) != cls)
        return false;
    bool is_transient = to->plan->classes.items[cls->index].is_transient;
    if (!tr_is_actor_or_component(to->world, object)) return !is_transient;
    if (!tr_is_alive(object) || tr_engine_state_of(object)->stage < TR_STAGE_REGISTERED) return false;
    if (!tr_has_flag(object, TR_FLAG_ACTOR)) return !is_transient && tr_save_holds(to, tr_owning_actor(object));
    return !is_transient || tr_actor_is_essential(object);
}

static tr_id id_of(void *user, tr_ref ref) {
    tr_save_writer *to = user;
    if (!ref.bits) return 0;
    const tr_object *object = tr_heap_get(to->world->heap, ref, NULL);
    if (object && tr_is_actor_or_component(to->world, object)) return tr_id_of(object);
    uint32_t number = tr_u64_map_get(&to->numbers, ref.bits);
    if (number == TR_NONE) {
        if (object) tr_vector_push(&to->plain, object);
        number = object ? to->plain.count : to->lapsed_count++;
        tr_u64_map_put(&to->numbers, ref.bits, number);
    }
    return object ? number : TR_SAVE_LAPSED + number;
}

void tr_save_write_ref(tr_save_writer *to, tr_ref ref) {
    tr_pack_uint(to->out, id_of(to, ref));
}

void tr_save_write_refs(tr_save_writer *to, const tr_ref *refs, uint32_t count) {
    tr_pack_array(to->out, count);
    for (uint32_t i = 0; i < count; i++) tr_save_write_ref(to, refs[i]);
}

tr_string *tr_save_field(const tr_save_writer *to, const char *key) {
    tr_pack_text(to->out, key);
    return to->out;
}

static int compare_order(const void *a, const void *b) {
    const tr_timer *first = *(tr_timer *const *)a, *second = *(tr_timer *const *)b;
    return (first->order > second->order) - (first->order < second->order);
}

static void write_timer(tr_save_writer *to, const tr_timer *timer) {
    tr_pack_array(to->out, 6);
    tr_save_write_ref(to, timer->object->ref);
    tr_pack_text(to->out, timer->function->name);
    tr_pack_uint(to->out, timer->due_ns);
    tr_pack_uint(to->out, timer->period_ns);
    tr_pack_text(to->out, tr_name_text(timer->ticket));
    tr_string kept = {0};
    if (tr_timer_is_of_graph(timer)) {
        to->world->game->options.waits->write(timer->function, timer->object, timer->ticket, &to->links, &kept);
    }
    tr_pack_text(to->out, tr_string_text(&kept));
    tr_string_free(&kept);
}

/* In the order of setting, which breaks ties. */
static void write_timers(tr_save_writer *to) {
    const tr_timers *timers = &to->world->timers;
    TR_VECTOR(const tr_timer *) saved = {0};
    for (uint32_t i = 0; i < timers->heap.count; i++) {
        if (tr_save_holds(to, timers->heap.items[i]->object)) tr_vector_push(&saved, timers->heap.items[i]);
    }
    if (saved.count) qsort(saved.items, saved.count, sizeof *saved.items, compare_order);
    tr_pack_array(to->out, saved.count);
    for (uint32_t i = 0; i < saved.count; i++) write_timer(to, saved.items[i]);
    tr_vector_free(&saved);
}

static void write_tickets(tr_save_writer *to) {
    const tr_wait_codec *waits = to->world->game->options.waits;
    const tr_function *resume = to->plan->resume;
    uint32_t count = 0;
    while (resume && waits->ticket_at(resume, count).id) count++;
    tr_pack_array(to->out, count);
    for (uint32_t i = 0; i < count; i++) tr_pack_text(to->out, tr_name_text(waits->ticket_at(resume, i)));
}

static void write_walk_order(tr_save_writer *to) {
    const tr_object_index *objects = &to->world->objects;
    tr_pack_array(to->out, objects->classes.count);
    for (uint32_t i = 0; i < objects->classes.count; i++) tr_pack_text(to->out, objects->classes.items[i].cls->name);
}

static void write_tick_order(tr_save_writer *to) {
    const tr_ticks *ticks = &to->world->ticks;
    tr_pack_map(to->out, tr_ticks_count(ticks));
    for (unsigned group = 0; group < TR_TICK_GROUPS; group++) {
        for (uint32_t i = 0; i < ticks->groups[group].entries.count; i++) {
            const tr_tick_entry *entry = &ticks->groups[group].entries.items[i];
            if (!entry->object) continue;
            tr_save_write_ref(to, entry->object->ref);
            tr_pack_float(to->out, entry->waited_s);
        }
    }
}

/* Each actor that has a parent there, after its elder siblings. */
static void write_sibling_order(tr_save_writer *to, tr_hierarchy kind) {
    tr_ref_list children = {0};
    TR_EACH(tr_actor, parent, to->world) {
        const tr_actor *child = tr_hierarchy_next_child(parent, NULL, kind);
        for (; child; child = tr_hierarchy_next_child(parent, child, kind)) tr_vector_push(&children, tr_ref_to(child));
    }
    tr_save_write_refs(to, children.items, children.count);
    tr_vector_free(&children);
}

static void write_players(tr_save_writer *to) {
    const tr_players *players = &to->world->players;
    tr_pack_array(to->out, players->logged_in);
    for (uint32_t i = 0; i < players->all.count; i++) {
        const tr_player *player = players->all.items[i];
        if (!player->controller) continue;
        tr_pack_array(to->out, 9);
        tr_pack_uint(to->out, player->login.client_id);
        tr_pack_text(to->out, tr_string_text(&player->login.name));
        tr_pack_text(to->out, tr_string_text(&player->login.options));
        tr_save_write_ref(to, tr_ref_to(player->controller));
        tr_pack_bool(to->out, player->connection || player->arriving);
        tr_save_write_refs(to, player->listeners.items, player->listeners.count);
        tr_pack_text(to->out, player->input_names[0].pawn ? player->input_names[0].pawn->name : "");
        tr_pack_uint(to->out, player->held_actions);
        tr_pack_uint(to->out, player->away_ticks);
    }
}

static void write_transfers(tr_save_writer *to) {
    const tr_players *players = &to->world->players;
    tr_pack_array(to->out, players->moving.count);
    for (uint32_t i = 0; i < players->moving.count; i++) {
        const tr_player *player = tr_player_find(players, players->moving.items[i]);
        bool is_wanted = player && player->wants_transfer;
        tr_pack_array(to->out, 3);
        tr_save_write_ref(to, tr_ref_to(is_wanted ? player->controller : NULL));
        tr_pack_text(to->out, is_wanted ? tr_string_text(&player->transfer_world) : "");
        tr_pack_text(to->out, is_wanted ? tr_string_text(&player->transfer_options) : "");
    }
}

static void write_checkpoint_requests(tr_save_writer *to) {
    const tr_world *world = to->world;
    tr_pack_array(to->out, world->checkpoint_requests.count);
    for (uint32_t i = 0; i < world->checkpoint_requests.count; i++) {
        tr_checkpoint_waiter request = world->checkpoint_requests.items[i];
        tr_pack_array(to->out, 2);
        tr_save_write_ref(to, request.object);
        tr_pack_text(to->out, request.function ? request.function->name : "");
    }
}

static void write_settings(tr_save_writer *to) {
    const tr_game_options *options = &to->world->game->options;
    tr_pack_map(to->out, options->setting_count);
    for (uint32_t i = 0; i < options->setting_count; i++) {
        tr_pack_text(tr_save_field(to, options->settings[i].key), options->settings[i].value);
    }
}

static void write_owned_order(tr_save_writer *to) {
    write_sibling_order(to, TR_HIERARCHY_OWNER);
}

static void write_attached_order(tr_save_writer *to) {
    write_sibling_order(to, TR_HIERARCHY_ATTACHMENT);
}

static void write_listeners(tr_save_writer *to) {
    tr_save_write_refs(to, to->world->players.listeners.items, to->world->players.listeners.count);
}

static void write_waiting_pawns(tr_save_writer *to) {
    tr_save_write_refs(to, to->world->players.waiting_pawns.items, to->world->players.waiting_pawns.count);
}

static void write_collision(tr_save_writer *to) {
    tr_collision_save(to->world->collision, &to->links, to->out);
}

static const struct {
    const char *key;
    void (*write)(tr_save_writer *to);
} SECTIONS[] = {
    {"settings", write_settings},
    {"players", write_players},
    {"destroyed", tr_save_write_destroyed},
    {"actors", tr_save_write_actors},
    {"tickets", write_tickets},
    {"timers", write_timers},
    {"walk_order", write_walk_order},
    {"tick_order", write_tick_order},
    {"owned_order", write_owned_order},
    {"attached_order", write_attached_order},
    {"listeners", write_listeners},
    {"waiting_pawns", write_waiting_pawns},
    {"transfers", write_transfers},
    {"checkpoint_requests", write_checkpoint_requests},
    {"jobs", tr_save_write_jobs},
    {"collision", write_collision},
    {"objects", tr_save_write_plain_objects},
};

static void write_fields(tr_save_writer *to) {
    const tr_world *world = to->world;
    const tr_level_instance *level = &world->level;
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"tick", world->tick},
        {"tick_hz", world->game->options.tick_hz},
        {"last_id", world->last_id},
        {"basis", tr_save_basis(world->game, level->current)},
        {"time_ns", world->clock.now_ns},
        {"clock_base_ns", world->clock.base_ns},
        {"clock_ticks", world->clock.ticks},
        {"seed", world->seed},
        {"random", world->random.state},
        {"players_numbered", world->players.numbered},
        {"last_collider", world->collision->last_collider},
        {"mode", tr_id_of(world->mode)},
        {"state", tr_id_of(world->state)},
    };
    enum { OTHER_FIELDS = 7 };
    tr_checked_record_write_head(to->out, TR_SAVE_TAG, TR_SAVE_VERSION,
                                 OTHER_FIELDS + TR_COUNT(numbers) + TR_COUNT(SECTIONS));
    tr_pack_text(tr_save_field(to, "world"), world->name);
    tr_pack_text(tr_save_field(to, "level"), level->current->name);
    tr_pack_text(tr_save_field(to, "level_file"), level->first->path);
    tr_pack_text(tr_save_field(to, "travelling_to"), level->destination ? level->destination->name : "");
    tr_pack_float(tr_save_field(to, "dilation"), world->clock.dilation);
    tr_pack_bool(tr_save_field(to, "paused"), world->clock.paused);
    for (size_t i = 0; i < TR_COUNT(numbers); i++) tr_pack_uint(tr_save_field(to, numbers[i].key), numbers[i].value);
    tr_pack_binary(tr_save_field(to, "schema"), to->plan->description.data, to->plan->description.length);
    for (size_t i = 0; i < TR_COUNT(SECTIONS); i++) {
        tr_save_field(to, SECTIONS[i].key);
        SECTIONS[i].write(to);
    }
}

void tr_save_write(const tr_save_plan *plan, const tr_world *world, tr_string *out) {
    tr_save_writer to = {.plan = plan, .world = world, .out = out};
    to.links = (tr_links){.registry = world->links.registry, .id_of = id_of, .user = &to};
    uint32_t opened = tr_checked_record_open(out);
    write_fields(&to);
    tr_checked_record_seal(out, opened);
    tr_vector_free(&to.plain);
    tr_vector_free(&to.played);
    tr_vector_free(&to.constructed);
    tr_u64_map_free(&to.numbers);
}
