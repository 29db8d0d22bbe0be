/* Checks a save, and matches it with the game and its level. */
#include <troupe/node.h>

#include "server/world/save/jobs.h"

static uint64_t read_number(tr_save *save, const char *key) {
    tr_unpacker in = tr_save_section(save, key);
    uint64_t number = tr_unpack_uint(&in);
    save->is_malformed |= in.failed;
    return number;
}

static void read_clock(tr_save *save) {
    tr_unpacker dilation = tr_save_section(save, "dilation"), paused = tr_save_section(save, "paused");
    save->clock.now_ns = save->clock.base_ns = read_number(save, "time_ns");
    save->clock.dilation = (float)tr_unpack_double(&dilation);
    save->clock.paused = tr_unpack_bool(&paused);
    save->is_malformed |= dilation.failed || paused.failed || !(save->clock.dilation > 0 && save->clock.dilation <= 20);
    if (save->version == 1) return;
    save->clock.base_ns = read_number(save, "clock_base_ns");
    save->clock.ticks = read_number(save, "clock_ticks");
    save->tick_hz = (uint32_t)read_number(save, "tick_hz");
    save->is_malformed |= save->tick_hz == 0 || save->clock.ticks >> 40;
}

static void read_counters(tr_save *save) {
    save->last_id = read_number(save, "last_id");
    save->random = read_number(save, "random");
    save->players_numbered = (uint32_t)read_number(save, "players_numbered");
    save->mode = read_number(save, "mode");
    save->state = read_number(save, "state");
    if (save->version == 1) return;
    save->seed = read_number(save, "seed");
    save->last_collider = (uint32_t)read_number(save, "last_collider");
}

static tr_level *load_saved_level(tr_save *save, const char *name, const char *file) {
    tr_level *first = tr_level_load(save->options.game, file, NULL);
    if (first && tr_level_find(first, name)) return first;
    tr_level_release(first);
    return NULL;
}

/* A world that was saved without a level takes up any. */
static void choose_level(tr_save *save) {
    tr_unpacker name_in = tr_save_section(save, "level"), file_in = tr_save_section(save, "level_file");
    tr_string name_text = {0}, file_text = {0};
    const char *name = tr_unpack_text(&name_in, &name_text), *file = tr_unpack_text(&file_in, &file_text);
    save->is_malformed |= name_in.failed || file_in.failed;
    save->first = save->options.level;
    if (*name && !tr_level_find(save->first, name) && !save->options.level_was_given) {
        tr_level *own = load_saved_level(save, name, file);
        save->owns_level = own;
        if (own) save->first = own;
    }
    save->level = tr_level_find(save->first, name);
    if (!save->level && *name) {
        tr_migration_lose(&save->migration,
                          "the world is in the level \"%s\", which \"%s\" does not lead to: give --level %s", name,
                          save->first->name, file);
    }
    if (!save->level) save->level = save->first;
    tr_string_free(&name_text);
    tr_string_free(&file_text);
}

static void add_timer(tr_save *save, const tr_saved_object *object, tr_saved_timer timer, const char *function) {
    timer.function = tr_migration_function(object->cls, function);
    if (tr_function_takes_just(timer.function, NULL)) {
        tr_vector_push(&save->timers, timer);
    } else {
        tr_migration_lose(&save->migration, "%s: a timer for %s, which %s cannot run", object->former->name, function,
                          object->cls->name);
    }
}

/* It takes over `wait.kept`. */
static void add_wait(tr_save *save, const tr_saved_object *object, tr_saved_timer wait) {
    const tr_wait_codec *codec = save->options.game->options.waits;
    wait.function = codec ? tr_class_find_function(object->cls, TR_GRAPH_RESUME) : NULL;
    tr_error cause;
    tr_status status =
        wait.function
            ? codec->read(wait.function, object->cls, NULL, wait.ticket, NULL, tr_string_text(&wait.kept), &cause)
            : tr_fail(&cause, TR_ERR_NOT_FOUND, "a wait at %s, and it is no longer a graph", tr_name_text(wait.ticket));
    if (status != TR_OK) tr_migration_lose(&save->migration, "%s: %s", object->cls->name, cause.message);
    if (status == TR_OK) {
        tr_vector_push(&save->timers, wait);
    } else {
        tr_string_free(&wait.kept);
    }
}

void tr_save_read_old_timers(tr_save *save, tr_unpacker *in, const tr_saved_object *object) {
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) {
        tr_unpack_tuple(in, 3);
        const char *function = tr_save_text(save, in);
        tr_saved_timer timer = {.object = object->id, .due_ns = save->clock.now_ns + tr_unpack_uint(in)};
        timer.period_ns = tr_unpack_uint(in);
        add_timer(save, object, timer, function);
    }
    save->is_malformed |= in->failed;
}

static void read_old_waits(tr_save *save) {
    tr_unpacker in = tr_save_section(save, "waits");
    if (in.failed) return; /* it is optional */
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_unpack_tuple(&in, 5);
        tr_saved_timer wait = {.object = tr_unpack_uint(&in)};
        wait.ticket = tr_name_intern(tr_save_text(save, &in));
        wait.due_ns = save->clock.now_ns + tr_unpack_uint(&in);
        wait.period_ns = tr_unpack_uint(&in);
        tr_bytes kept = tr_unpack_string(&in);
        if (!tr_save_find(save, wait.object)) continue;
        tr_string_append(&wait.kept, (const char *)kept.data, kept.size);
        add_wait(save, tr_save_find(save, wait.object), wait);
    }
    save->is_malformed |= in.failed;
}

static const tr_saved_object *find_actor_or_component(const tr_save *save, tr_id id) {
    return id >= 2 * TR_SAVE_LAPSED ? tr_save_find(save, id) : NULL;
}

static void read_timers(tr_save *save) {
    tr_unpacker in = tr_save_section(save, "timers");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_unpack_tuple(&in, 6);
        tr_saved_timer timer = {.object = tr_unpack_uint(&in)};
        tr_name function = tr_name_intern(tr_save_text(save, &in));
        timer.due_ns = tr_unpack_uint(&in);
        timer.period_ns = tr_unpack_uint(&in);
        timer.ticket = tr_name_intern(tr_save_text(save, &in));
        tr_bytes kept = tr_unpack_string(&in);
        const tr_saved_object *object = find_actor_or_component(save, timer.object);
        if (object && timer.ticket.id) {
            tr_string_append(&timer.kept, (const char *)kept.data, kept.size);
            add_wait(save, object, timer);
        } else if (object) {
            add_timer(save, object, timer, tr_name_text(function));
        }
    }
    save->is_malformed |= in.failed;
}

static void read_tickets(tr_save *save) {
    tr_unpacker in = tr_save_section(save, "tickets");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_name ticket = tr_name_find(tr_save_text(save, &in));
        if (ticket.id) tr_u64_map_put(&save->tickets, ticket.id, 0);
    }
}

static void read_checkpoint_requests(tr_save *save) {
    tr_unpacker in = tr_save_section(save, "checkpoint_requests");
    for (uint32_t left = tr_unpack_array(&in); left > 0 && !in.failed; left--) {
        tr_unpack_tuple(&in, 2);
        const tr_saved_object *object = find_actor_or_component(save, tr_unpack_uint(&in));
        const char *name = tr_save_text(save, &in);
        if (!object || !*name) continue;
        const tr_function *function = tr_migration_function(object->cls, name);
        if (tr_function_takes_just(function, "bool")) {
            tr_vector_push(&save->requests, (tr_saved_request){object->id, function});
        } else {
            tr_migration_lose(&save->migration, "%s: it awaits a checkpoint with %s, which %s cannot run",
                              object->former->name, name, object->cls->name);
        }
    }
    save->is_malformed |= in.failed;
}

static tr_status check_reference(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    (void)error;
    const tr_saved_object *object = tr_save_find(user, id);
    ref->bits = id;
    return object && target && !tr_class_is(object->cls, target) ? TR_ERR_TYPE : TR_OK;
}

void tr_save_read_values(tr_save *save, const tr_saved_object *saved, tr_bytes values, void *object,
                         const tr_links *links) {
    if (!values.size) return;
    tr_unpacker in = tr_unpacker_make(values.data, values.size);
    tr_migrate_values(&save->migration, &in, saved->former, saved->cls, object, links);
    save->is_malformed |= !tr_unpack_finished(&in);
}

static void check_values(tr_save *save) {
    tr_links links = {.registry = tr_game_registry(save->options.game), .ref_of = check_reference, .user = save};
    for (uint32_t i = 0; i < save->objects.count && !save->is_malformed; i++) {
        const tr_saved_object *object = &save->objects.items[i];
        tr_save_read_values(save, object, object->played, NULL, &links);
        if (save->is_exact) tr_save_read_values(save, object, object->constructed, NULL, &links);
        tr_save_read_details(save, object, NULL, &links);
    }
}

static tr_status read_world(tr_save *save, tr_error *error) {
    tr_unpacker schema = tr_save_section(save, "schema");
    const tr_game *game = save->options.game;
    tr_status status = tr_migration_init(&save->migration, tr_game_registry(game), tr_unpack_binary(&schema), error);
    if (status != TR_OK) return tr_fail_within(error, status == TR_ERR_VERSION ? status : TR_ERR_INVALID, "its schema");
    save->migration.keeps_only_save_game = save->version == 1;
    read_clock(save);
    read_counters(save);
    choose_level(save);
    save->is_exact = save->version > 1 && read_number(save, "basis") == tr_save_basis(game, save->level);
    tr_save_read_objects(save);
    read_tickets(save);
    if (save->version == 1) {
        read_old_waits(save);
    } else {
        read_timers(save);
        read_checkpoint_requests(save);
        tr_save_check_jobs(save);
    }
    check_values(save);
    return save->is_malformed ? tr_fail(error, TR_ERR_INVALID, "it is malformed, though its checksum is right") : TR_OK;
}

static void index_sections(tr_save *save) {
    tr_unpacker in = save->fields;
    for (uint32_t left = tr_unpack_map(&in); left > 0 && !in.failed; left--) {
        tr_bytes key = tr_unpack_string(&in);
        tr_vector_push(&save->sections, (tr_saved_section){key, in});
        tr_unpack_skip(&in);
    }
}

tr_save *tr_save_read(const tr_save_options *options, tr_bytes bytes, tr_error *error) {
    tr_save *save = tr_alloc(1, sizeof *save);
    save->options = *options;
    save->version = TR_SAVE_VERSION;
    tr_unpacker in = tr_unpacker_make(bytes.data, bytes.size);
    tr_status status = tr_checked_record_take_head(&in, TR_SAVE_TAG, &save->version, &save->fields, error);
    if (status == TR_OK && !tr_unpack_finished(&in)) status = tr_fail(error, TR_ERR_INVALID, "bytes follow its end");
    if (status == TR_OK) index_sections(save);
    if (status == TR_OK) status = read_world(save, error);
    if (status == TR_OK) return save;
    tr_save_destroy(save);
    return NULL;
}

void tr_save_destroy(tr_save *save) {
    if (!save) return;
    for (uint32_t i = 0; i < save->timers.count; i++) tr_string_free(&save->timers.items[i].kept);
    tr_vector_free(&save->timers);
    tr_vector_free(&save->sections);
    tr_vector_free(&save->objects);
    tr_vector_free(&save->built_ins);
    tr_vector_free(&save->requests);
    tr_u64_map_free(&save->tickets);
    tr_u64_map_free(&save->by_id);
    tr_u64_map_free(&save->destroyed);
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

void tr_save_set_clock_ticks(tr_save *save, uint64_t ticks) {
    if (save->version == 1 || ticks <= save->clock.ticks || ticks >> 40) return;
    tr_game_clock_advance(&save->clock, ticks - save->clock.ticks, save->tick_hz);
}

void tr_save_fill_options(tr_save *save, tr_world_options *options) {
    options->level = save->first;
    options->saved = save;
}
