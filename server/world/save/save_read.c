/* Matches a save with the game and its level. All of it is checked here, so that the restore cannot fail. */
#include "server/graph/waits.h"
#include "server/world/save/migration.h"

struct tr_save {
    tr_saved_world world;
    tr_migration migration;
    TR_VECTOR(tr_bytes) values; /* of each object */
    tr_id last_id;
    tr_level *first;
    bool owns_level;
};

typedef struct reader {
    tr_save *save;
    const tr_game *game;
    tr_unpacker fields;
    tr_u64_map placements; /* by key_of, until each is claimed */
    const tr_class *state_class;
    bool is_malformed;
} reader;

static const char *read_text(const reader *from, tr_unpacker *in) {
    return tr_unpack_text(in, &from->save->migration.text);
}

static const tr_class *read_former_class(const reader *from, tr_unpacker *in) {
    const tr_class *former = tr_registry_find_class(from->save->migration.saved, read_text(from, in));
    tr_unpack_require(in, former);
    return former;
}

static tr_level *load_saved_level(reader *from, const char *name) {
    tr_unpacker in = tr_checked_record_field(from->fields, "level_file");
    tr_level *first = tr_level_load(from->game, read_text(from, &in), NULL);
    if (first && tr_level_find(first, name)) return first;
    tr_level_release(first);
    return NULL;
}

static void choose_level(reader *from) {
    tr_save *save = from->save;
    tr_unpacker in = tr_checked_record_field(from->fields, "level");
    tr_string text = {0};
    const char *name = tr_unpack_text(&in, &text);
    tr_level *own = *name && !tr_level_find(save->first, name) ? load_saved_level(from, name) : NULL;
    save->owns_level = own;
    if (own) save->first = own;
    save->world.level = tr_level_find(save->first, name);
    if (!save->world.level) save->world.level = save->first;
    from->is_malformed |= in.failed;
    tr_string_free(&text);
}

static uint64_t key_of(const tr_class *cls, tr_name name, uint32_t ordinal) {
    return name.id || !cls ? name.id : (uint64_t)(cls->index + 1) << 32 | ordinal;
}

static void index_placements(reader *from) {
    const tr_level *level = from->save->world.level;
    uint32_t *ordinals = tr_placement_ordinals(level);
    for (uint32_t i = 0; i < level->placements.count; i++) {
        const tr_placement *placement = &level->placements.items[i];
        if (placement->actor != TR_NONE) continue;
        tr_u64_map_put(&from->placements, key_of(placement->cls, placement->name, ordinals[i]), i);
    }
    free(ordinals);
}

static const tr_class *choose_state_class(const tr_game *game, const tr_level *level) {
    tr_game_mode *mode = tr_alloc(1, level->mode->size);
    tr_object_init(level->mode, mode);
    tr_level_write_props(mode, level->mode_props, &(tr_links){.registry = tr_game_registry(game)}, NULL);
    tr_game_apply_settings(game, mode);
    const tr_class *cls = mode->game_state_class;
    tr_object_deinit(mode);
    free(mode);
    return cls;
}

/* TR_NONE if the level no longer has it. */
static uint32_t read_place(reader *from, tr_unpacker *in) {
    tr_unpack_tuple(in, 3);
    const tr_class *cls = tr_migration_class(&from->save->migration, read_former_class(from, in));
    tr_name name = tr_name_intern(read_text(from, in));
    uint64_t key = key_of(cls, name, tr_unpack_uint32(in));
    uint32_t index = tr_u64_map_get(&from->placements, key);
    tr_u64_map_remove(&from->placements, key);
    return index;
}

static void read_destroyed(reader *from) {
    tr_unpacker in = tr_checked_record_field(from->fields, "destroyed");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        uint32_t index = read_place(from, &in);
        if (index != TR_NONE) tr_u64_map_put(&from->save->world.destroyed, index, 0);
    }
    from->is_malformed |= in.failed;
}

static tr_saved_object read_identity(const reader *from, tr_unpacker *in) {
    tr_saved_object object = {.id = tr_unpack_uint(in), .placement = TR_NONE};
    bool is_new = tr_u64_map_get(&from->save->world.by_id, object.id) == TR_NONE;
    tr_unpack_require(in, object.id && object.id <= from->save->last_id && is_new);
    object.former = read_former_class(from, in);
    object.cls = tr_migration_class(&from->save->migration, object.former);
    object.name = tr_name_intern(read_text(from, in));
    unsigned flags = tr_unpack_uint32(in);
    object.flags = tr_flags_from_saved(flags);
    object.is_optional = flags & TR_SAVED_OPTIONAL;
    return object;
}

static void read_timers(const reader *from, tr_unpacker *in, tr_saved_object *object) {
    tr_save *save = from->save;
    object->first_timer = save->world.timers.count;
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) {
        tr_unpack_tuple(in, 3);
        const char *name = read_text(from, in);
        tr_saved_timer timer = {.function = tr_migration_function(object->cls, name)};
        timer.left_ns = tr_unpack_uint(in);
        timer.period_ns = tr_unpack_uint(in);
        if (timer.function && timer.function->param_count == 0) {
            tr_vector_push(&save->world.timers, timer);
        } else {
            tr_migration_lose(&save->migration, "%s: a timer for %s, which %s cannot run", object->former->name, name,
                              object->cls->name);
        }
    }
    object->timer_count = save->world.timers.count - object->first_timer;
}

static void keep(const reader *from, tr_unpacker *in, tr_saved_object object) {
    tr_save *save = from->save;
    if (!object.is_optional && tr_class_is_transient(object.cls) && !tr_class_is_transient(object.former)) {
        tr_migration_lose(&save->migration, "%s: %s is now Transient", object.former->name, object.cls->name);
    }
    tr_vector_push(&save->values, tr_unpack_skip(in));
    read_timers(from, in, &object);
    tr_u64_map_put(&save->world.by_id, object.id, save->world.objects.count);
    tr_vector_push(&save->world.objects, object);
}

static void skip(tr_unpacker *in, unsigned count) {
    while (count-- > 0) tr_unpack_skip(in);
}

static void read_component(const reader *from, tr_unpacker *in) {
    tr_unpack_tuple(in, TR_SAVE_COMPONENT_FIELDS);
    tr_saved_object object = read_identity(from, in);
    if (in->failed) return;
    if (object.cls && tr_class_is(object.cls, TR_CLASS(tr_component)) && !tr_meta_find(&object.cls->meta, "Abstract")) {
        keep(from, in, object);
        return;
    }
    skip(in, 2);
    if (object.is_optional) return;
    tr_migration_lose(&from->save->migration, "%s: the game has no such component class", object.former->name);
}

/* The level and the game mode have the last word on the classes of what they make. NULL if it has no place. */
static const tr_class *place_actor(reader *from, tr_unpacker *in, tr_saved_object *actor) {
    const tr_saved_world *world = &from->save->world;
    bool was_placed = !tr_unpack_nil(in);
    if (was_placed) actor->placement = read_place(from, in);
    if (in->failed) return NULL;
    if (actor->id == world->mode) return world->level->mode;
    if (actor->id == world->state && from->state_class) return from->state_class;
    if (actor->placement != TR_NONE) return world->level->placements.items[actor->placement].cls;

    tr_migration *migration = &from->save->migration;
    tr_error cause;
    if (!actor->cls) {
        tr_migration_lose(migration, "%s: the game has no such class", actor->former->name);
    } else if (was_placed) {
        tr_migration_lose(migration, "%s %s: the level \"%s\" no longer places it", actor->former->name,
                          actor->name.id ? tr_name_text(actor->name) : "without a name", world->level->name);
    } else if (tr_class_check_spawnable(actor->cls, &cause) != TR_OK) {
        tr_migration_lose(migration, "%s: %s", actor->former->name, cause.message);
    } else {
        return actor->cls;
    }
    return NULL;
}

static void read_actor(reader *from, tr_unpacker *in) {
    tr_saved_world *world = &from->save->world;
    tr_unpack_tuple(in, TR_SAVE_ACTOR_FIELDS);
    tr_saved_object actor = read_identity(from, in);
    actor.cls = place_actor(from, in, &actor);
    if (!actor.cls) {
        skip(in, 3);
        return;
    }
    uint32_t index = world->objects.count;
    keep(from, in, actor);
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) read_component(from, in);
    world->objects.items[index].component_count = world->objects.count - index - 1;
}

static void read_actors(reader *from) {
    tr_unpacker in = tr_checked_record_field(from->fields, "actors");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) read_actor(from, &in);
    from->is_malformed |= in.failed;
}

static void read_players(reader *from) {
    tr_unpacker in = tr_checked_record_field(from->fields, "players");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_unpack_tuple(&in, 5);
        tr_saved_player player = {.login.client_id = tr_unpack_uint(&in)};
        tr_unpack_text(&in, &player.login.name);
        tr_unpack_text(&in, &player.login.options);
        player.controller = tr_unpack_uint(&in);
        player.was_connected = tr_unpack_bool(&in);
        tr_vector_push(&from->save->world.players, player);
    }
    from->is_malformed |= in.failed;
}

/* This field and the next may be absent. */
static void read_tickets(reader *from) {
    tr_unpacker in = tr_checked_record_field(from->fields, "tickets");
    if (in.failed) return;
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_name ticket = tr_name_find(read_text(from, &in));
        if (ticket.id) tr_u64_map_put(&from->save->world.tickets, ticket.id, 0);
    }
    from->is_malformed |= in.failed;
}

static void check_wait(tr_save *save, const tr_saved_wait *wait) {
    uint32_t index = tr_u64_map_get(&save->world.by_id, wait->object);
    if (index == TR_NONE) return;
    const tr_class *cls = save->world.objects.items[index].cls;
    const tr_function *resume = tr_class_find_function(cls, TR_GRAPH_RESUME);
    tr_error cause;
    if (!resume) {
        tr_migration_lose(&save->migration, "%s: a wait at %s, and it is no longer a graph", cls->name,
                          tr_name_text(wait->ticket));
    } else if (tr_graph_wait_read(resume, cls, NULL, wait->ticket, NULL, tr_string_text(&wait->kept), &cause) !=
               TR_OK) {
        tr_migration_lose(&save->migration, "%s: %s", cls->name, cause.message);
    }
}

static void read_waits(reader *from) {
    tr_unpacker in = tr_checked_record_field(from->fields, "waits");
    if (in.failed) return;
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_unpack_tuple(&in, 5);
        tr_saved_wait wait = {.object = tr_unpack_uint(&in)};
        wait.ticket = tr_name_intern(read_text(from, &in));
        wait.left_ns = tr_unpack_uint(&in);
        wait.period_ns = tr_unpack_uint(&in);
        tr_unpack_text(&in, &wait.kept);
        check_wait(from->save, &wait);
        tr_vector_push(&from->save->world.waits, wait);
    }
    from->is_malformed |= in.failed;
}

static uint64_t read_number(reader *from, const char *key) {
    tr_unpacker in = tr_checked_record_field(from->fields, key);
    uint64_t number = tr_unpack_uint(&in);
    from->is_malformed |= in.failed;
    return number;
}

static void read_counters(reader *from) {
    tr_saved_world *world = &from->save->world;
    from->save->last_id = read_number(from, "last_id");
    world->time_ns = read_number(from, "time_ns");
    world->random = read_number(from, "random");
    world->players_numbered = (uint32_t)read_number(from, "players_numbered");
    world->mode = read_number(from, "mode");
    world->state = read_number(from, "state");
    tr_unpacker dilation = tr_checked_record_field(from->fields, "dilation"),
                paused = tr_checked_record_field(from->fields, "paused");
    world->dilation = (float)tr_unpack_double(&dilation);
    world->paused = tr_unpack_bool(&paused);
    from->is_malformed |= dilation.failed || paused.failed;
}

static tr_status check_reference(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    (void)error;
    const tr_saved_world *world = user;
    uint32_t index = tr_u64_map_get(&world->by_id, id);
    if (index == TR_NONE) return TR_ERR_NOT_FOUND;
    if (target && !tr_class_is(world->objects.items[index].cls, target)) return TR_ERR_TYPE;
    ref->bits = id;
    return TR_OK;
}

static bool read_values(tr_save *save, uint32_t index, void *object, const tr_links *links) {
    tr_unpacker in = tr_unpacker_make(save->values.items[index].data, save->values.items[index].size);
    tr_migrate_values(&save->migration, &in, &save->world.objects.items[index], object, links);
    return tr_unpack_finished(&in);
}

static void write_object(void *user, uint32_t index, void *object, const tr_links *links) {
    read_values(user, index, object, links);
}

static void check_values(reader *from) {
    tr_saved_world *world = &from->save->world;
    tr_links links = {.ref_of = check_reference, .user = world};
    for (uint32_t i = 0; i < world->objects.count && !from->is_malformed; i++) {
        from->is_malformed = !read_values(from->save, i, NULL, &links);
    }
}

static tr_status read_world(reader *from, tr_error *error) {
    tr_unpacker schema = tr_checked_record_field(from->fields, "schema");
    tr_status status =
        tr_migration_init(&from->save->migration, tr_game_registry(from->game), tr_unpack_binary(&schema), error);
    if (status != TR_OK) return tr_fail_within(error, status == TR_ERR_VERSION ? status : TR_ERR_INVALID, "its schema");
    read_counters(from);
    choose_level(from);
    index_placements(from);
    from->state_class = choose_state_class(from->game, from->save->world.level);
    read_destroyed(from);
    read_actors(from);
    read_players(from);
    read_tickets(from);
    read_waits(from);
    check_values(from);
    return from->is_malformed ? tr_fail(error, TR_ERR_INVALID, "it is malformed, though its checksum is right") : TR_OK;
}

tr_save *tr_save_read(const tr_game *game, tr_level *level, tr_bytes bytes, tr_error *error) {
    tr_save *save = tr_alloc(1, sizeof *save);
    *save = (tr_save){.world = {.write = write_object, .user = save}, .first = level};
    reader from = {.save = save, .game = game};
    tr_unpacker in = tr_unpacker_make(bytes.data, bytes.size);
    tr_status status = tr_checked_record_take_head(&in, TR_SAVE_TAG, TR_SAVE_VERSION, &from.fields, error);
    if (status == TR_OK && !tr_unpack_finished(&in)) status = tr_fail(error, TR_ERR_INVALID, "bytes follow its end");
    if (status == TR_OK) status = read_world(&from, error);
    tr_u64_map_free(&from.placements);
    if (status == TR_OK) return save;
    tr_save_destroy(save);
    return NULL;
}

void tr_save_destroy(tr_save *save) {
    if (!save) return;
    tr_saved_world *world = &save->world;
    for (uint32_t i = 0; i < world->players.count; i++) {
        tr_value_destroy(TR_TYPE(tr_login), &world->players.items[i].login);
    }
    tr_vector_free(&world->players);
    for (uint32_t i = 0; i < world->waits.count; i++) tr_string_free(&world->waits.items[i].kept);
    tr_vector_free(&world->waits);
    tr_u64_map_free(&world->tickets);
    tr_vector_free(&world->objects);
    tr_vector_free(&world->timers);
    tr_u64_map_free(&world->by_id);
    tr_u64_map_free(&world->destroyed);
    tr_vector_free(&save->values);
    tr_migration_free(&save->migration);
    if (save->owns_level) tr_level_release(save->first);
    free(save);
}

const char *tr_save_loss(const tr_save *save, uint32_t index) {
    return index < save->migration.losses.count ? save->migration.losses.items[index] : NULL;
}

tr_id tr_save_last_id(const tr_save *save) {
    return save->last_id;
}

void tr_save_fill_options(tr_save *save, float rejoin_s, tr_world_options *options) {
    save->world.rejoin_s = rejoin_s;
    options->level = save->first;
    options->saved = &save->world;
}
