/* Matches a save's actors, components and plain objects with the game's classes and its level. */
#include "server/world/save/saved_world.h"

typedef struct reader {
    tr_save *save;
    TR_VECTOR(tr_saved_place) places; /* of the destroyed actors, and then of the others in their order */
    uint32_t next_place;
    const tr_class *state_class;
} reader;

static void skip(tr_unpacker *in, unsigned count) {
    while (count-- > 0) tr_unpack_skip(in);
}

static const tr_class *read_former_class(tr_save *save, tr_unpacker *in) {
    const tr_class *former = tr_registry_find_class(save->migration.saved, tr_save_text(save, in));
    tr_unpack_require(in, former);
    return former;
}

static void read_place(reader *from, tr_unpacker *in) {
    tr_save *save = from->save;
    uint32_t key_count = save->version == 1 ? 1 : TR_FINGERPRINT_COUNT;
    tr_unpack_tuple(in, 2 + key_count);
    tr_saved_place place = {.cls = tr_migration_class(&save->migration, read_former_class(save, in)),
                            .placement = TR_NONE};
    place.name = tr_name_intern(tr_save_text(save, in));
    for (uint32_t i = 0; i < key_count; i++) place.keys[i] = tr_unpack_uint(in);
    tr_vector_push(&from->places, place);
}

static uint32_t actor_fields(const tr_save *save) {
    return save->version == 1 ? TR_SAVE_1_ACTOR_FIELDS : TR_SAVE_ACTOR_FIELDS;
}

static void match_places(reader *from) {
    enum { BEFORE_PLACE = 4 };
    tr_save *save = from->save;
    tr_unpacker destroyed = tr_save_section(save, "destroyed"), actors = tr_save_section(save, "actors");
    for (uint32_t left = tr_unpack_array(&destroyed); left > 0 && !destroyed.failed; left--)
        read_place(from, &destroyed);
    from->next_place = from->places.count;
    for (uint32_t left = tr_unpack_array(&actors); left > 0 && !actors.failed; left--) {
        tr_unpack_tuple(&actors, actor_fields(save));
        skip(&actors, BEFORE_PLACE);
        if (!tr_unpack_nil(&actors)) read_place(from, &actors);
        skip(&actors, actor_fields(save) - BEFORE_PLACE - 1);
    }
    save->is_malformed |= destroyed.failed || actors.failed;
    if (from->places.count) tr_match_placements(save->level, save->version, from->places.items, from->places.count);
    for (uint32_t i = 0; i < from->next_place; i++) {
        if (from->places.items[i].placement != TR_NONE)
            tr_u64_map_put(&save->destroyed, from->places.items[i].placement, 0);
    }
}

static tr_saved_object read_identity(tr_save *save, tr_unpacker *in, bool is_plain) {
    tr_saved_object object = {.id = tr_unpack_uint(in), .placement = TR_NONE};
    bool is_in_range =
        is_plain ? object.id < TR_SAVE_LAPSED : object.id >= 2 * TR_SAVE_LAPSED && object.id <= save->last_id;
    tr_unpack_require(in, object.id && is_in_range && !tr_save_find(save, object.id));
    object.former = read_former_class(save, in);
    object.cls = tr_migration_class(&save->migration, object.former);
    object.name = tr_name_intern(tr_save_text(save, in));
    object.flags = tr_unpack_uint32(in);
    return object;
}

static void keep(tr_save *save, tr_saved_object object) {
    bool is_optional = object.flags & TR_SAVED_OPTIONAL;
    if (!is_optional && tr_class_is_transient(object.cls) && !tr_class_is_transient(object.former)) {
        tr_migration_lose(&save->migration, "%s: %s is now Transient", object.former->name, object.cls->name);
    }
    tr_u64_map_put(&save->by_id, object.id, save->objects.count);
    tr_vector_push(&save->objects, object);
}

/* Gives where the timers are, in version 1. */
static tr_unpacker read_state(tr_save *save, tr_unpacker *in, tr_saved_object *object) {
    object->played = tr_unpack_skip(in);
    tr_unpacker timers = *in;
    tr_bytes second = tr_unpack_skip(in);
    if (save->version == 1) return timers;
    object->constructed = second;
    if (!tr_unpack_nil(in)) object->details = tr_unpack_skip(in);
    return timers;
}

static void read_component(tr_save *save, tr_unpacker *in) {
    tr_unpack_tuple(in, save->version == 1 ? TR_SAVE_1_COMPONENT_FIELDS : TR_SAVE_COMPONENT_FIELDS);
    tr_saved_object object = read_identity(save, in, false);
    tr_unpacker timers = read_state(save, in, &object);
    if (save->version > 1) object.collider = tr_unpack_uint32(in);
    if (in->failed) return;
    if (object.cls && tr_class_is(object.cls, TR_CLASS(tr_component)) && !tr_meta_find(&object.cls->meta, "Abstract")) {
        keep(save, object);
        if (save->version == 1) tr_save_read_old_timers(save, &timers, &object);
    } else if (!(object.flags & TR_SAVED_OPTIONAL)) {
        tr_migration_lose(&save->migration, "%s: the game has no such component class", object.former->name);
    }
}

static void read_built_ins(tr_save *save, tr_unpacker *in, tr_saved_object *actor) {
    actor->first_built_in = save->built_ins.count;
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) {
        tr_unpack_tuple(in, 3);
        tr_saved_built_in built_in = {.cls = tr_migration_class(&save->migration, read_former_class(save, in))};
        built_in.name = tr_name_intern(tr_save_text(save, in));
        built_in.id = tr_unpack_uint(in);
        tr_vector_push(&save->built_ins, built_in);
    }
    actor->built_in_count = save->built_ins.count - actor->first_built_in;
}

/* `components` is where its list of those begins. */
static bool was_changed_by_play(const tr_save *save, const tr_saved_object *actor, tr_unpacker components) {
    tr_unpacker played = tr_unpacker_make(actor->played.data, actor->played.size);
    if (save->version == 1 || tr_unpack_map(&played) > 0) return true;
    for (uint32_t left = tr_unpack_array(&components); left > 0 && !components.failed; left--) {
        tr_unpack_tuple(&components, TR_SAVE_COMPONENT_FIELDS);
        skip(&components, 3);
        if (!(tr_unpack_uint32(&components) & TR_SAVED_OPTIONAL)) return true;
        skip(&components, TR_SAVE_COMPONENT_FIELDS - 4);
    }
    return false;
}

static void lose_placed(tr_save *save, const tr_saved_object *actor) {
    if (actor->name.id) {
        tr_migration_lose(&save->migration, "%s %s: the level \"%s\" no longer places it", actor->former->name,
                          tr_name_text(actor->name), save->level->name);
    } else {
        tr_migration_lose(&save->migration,
                          "%s %s: it has no name, and the level \"%s\" has nothing that is clearly it",
                          actor->former->name, tr_id_format(actor->id).text, save->level->name);
    }
}

/* The level and the game mode have the last word on the classes of what they make. NULL if it has no place. */
static const tr_class *choose_class(const reader *from, const tr_saved_object *actor, bool was_placed,
                                    bool was_changed) {
    tr_save *save = from->save;
    if (actor->id == save->mode) return save->level->mode;
    if (actor->id == save->state && from->state_class) return from->state_class;
    if (actor->placement != TR_NONE) return save->level->placements.items[actor->placement].cls;
    if (was_placed && !was_changed) return NULL;

    tr_error cause;
    if (!actor->cls) {
        tr_migration_lose(&save->migration, "%s: the game has no such class", actor->former->name);
    } else if (was_placed) {
        lose_placed(save, actor);
    } else if (!tr_class_is(actor->cls, TR_CLASS(tr_player_data)) &&
               tr_class_check_spawnable(actor->cls, &cause) != TR_OK) {
        tr_migration_lose(&save->migration, "%s: %s", actor->former->name, cause.message);
    } else {
        return actor->cls;
    }
    return NULL;
}

static void read_actor(reader *from, tr_unpacker *in) {
    tr_save *save = from->save;
    tr_unpack_tuple(in, actor_fields(save));
    tr_saved_object actor = read_identity(save, in, false);
    bool was_placed = !tr_unpack_nil(in);
    if (was_placed) tr_unpack_skip(in);
    tr_unpacker timers = read_state(save, in, &actor);
    if (save->version > 1) read_built_ins(save, in, &actor);
    if (in->failed) return;
    if (was_placed && actor.id != save->mode && actor.id != save->state)
        actor.placement = from->places.items[from->next_place].placement;
    from->next_place += was_placed;

    actor.cls = choose_class(from, &actor, was_placed, was_changed_by_play(save, &actor, *in));
    if (!actor.cls) {
        tr_unpack_skip(in);
        return;
    }
    uint32_t index = save->objects.count;
    keep(save, actor);
    if (save->version == 1) tr_save_read_old_timers(save, &timers, &actor);
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) read_component(save, in);
    save->objects.items[index].component_count = save->objects.count - index - 1;
}

static void read_plain_object(tr_save *save, tr_unpacker *in) {
    tr_unpack_tuple(in, TR_SAVE_OBJECT_FIELDS);
    tr_saved_object object = read_identity(save, in, true);
    object.outer = tr_unpack_uint(in);
    object.played = tr_unpack_skip(in);
    if (in->failed) return;
    if (object.cls && !tr_class_is(object.cls, TR_CLASS(tr_actor)) &&
        !tr_class_is(object.cls, TR_CLASS(tr_component))) {
        keep(save, object);
    } else {
        tr_migration_lose(&save->migration, "%s: the game has no such class of plain objects", object.former->name);
    }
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

void tr_save_read_objects(tr_save *save) {
    reader from = {.save = save, .state_class = choose_state_class(save->options.game, save->level)};
    match_places(&from);
    tr_unpacker in = tr_save_section(save, "actors");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed && !save->is_malformed; left--)
        read_actor(&from, &in);
    tr_vector_free(&from.places);
    save->is_malformed |= in.failed;
    save->first_plain = save->objects.count;
    if (save->version == 1) return;

    in = tr_save_section(save, "objects");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) read_plain_object(save, &in);
    save->is_malformed |= in.failed;
}
