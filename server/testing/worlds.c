/* A test's worlds, and what passes between them: players, messages, and the opening and closing of instances. */
#include "server/testing/internal.h"
#include "server/world/world.h"

static bool is_closing(const tr_test *test, const tr_world *world) {
    for (uint32_t i = 0; i < test->closing.count; i++) {
        if (test->closing.items[i] == world) return true;
    }
    return false;
}

tr_world *tr_test_world(const tr_test *test, const char *name) {
    for (uint32_t i = 0; i < test->worlds.count; i++) {
        tr_world *world = test->worlds.items[i];
        if (name && *name ? strcmp(world->name, name) == 0 : !world->instance) return world;
    }
    return NULL;
}

tr_world *tr_test_world_at(const tr_test *test, uint32_t index) {
    return index < test->worlds.count ? test->worlds.items[index] : NULL;
}

tr_world *tr_test_open_world(tr_test *test, const char *name, tr_level *level, const tr_instance *instance) {
    uint32_t range = test->worlds_opened++ % TR_ID_RANGES;
    test->epoch += range == 0 && test->worlds_opened > 1;
    tr_world_options options = {
        .name = name,
        .level = level,
        .seed = tr_random_next(&(tr_random){test->options.seed ^ (uint64_t)test->worlds_opened << 32}),
        .last_id = tr_id_range_start(test->epoch, range),
        .tick = test->tick,
        .instance = instance};
    tr_save *save = instance && instance->is_transient ? NULL : tr_test_folder_open(test, name, level, instance);
    if (save) tr_save_fill_options(save, &options);
    tr_world *world = tr_world_create(test->game, &options);
    tr_save_destroy(save);
    tr_vector_push(&test->worlds, world);
    return world;
}

static tr_status move(tr_test *test, tr_world *from, const tr_transfer *wanted) {
    tr_world *to = tr_test_world(test, wanted->world);
    TR_TRY(tr_world_transfer_player(from, to, wanted, NULL));
    tr_test_players_note_move(test, wanted->client_id, to);
    return TR_OK;
}

static uint32_t deliver_messages(const tr_test *test, tr_world *from) {
    tr_job_list messages = {0};
    tr_world_take_jobs(from, TR_QUEUE_MESSAGES, &messages);
    uint32_t count = messages.count;
    for (uint32_t i = 0; i < count; i++) {
        tr_message_deliver(messages.items[i], from, test->worlds.items, test->worlds.count);
        tr_job_destroy(messages.items[i]);
    }
    tr_vector_free(&messages);
    return count;
}

void tr_test_run_transfers(tr_test *test) {
    for (uint32_t i = 0; i < test->worlds.count; i++) {
        tr_world *from = test->worlds.items[i];
        tr_transfer wanted;
        for (uint32_t left = tr_world_count_transfers(from); left > 0; left--) {
            if (tr_world_take_transfer(from, &wanted)) move(test, from, &wanted);
        }
    }
    for (uint32_t round = 0, delivered = 1; round < TR_MESSAGE_ROUNDS_MAX && delivered; round++) {
        delivered = 0;
        for (uint32_t i = 0; i < test->worlds.count; i++) delivered += deliver_messages(test, test->worlds.items[i]);
    }
}

/* Opening */

static tr_level *load_level(tr_test *test, const char *name, tr_error *error) {
    if (!*name) return test->level;
    for (uint32_t i = 0; i < test->levels.count; i++) {
        if (strcmp(test->levels.items[i].name, name) == 0) return test->levels.items[i].level;
    }
    tr_string path = {0};
    tr_game_level_path(test->game, name, &path);
    tr_level *level = tr_level_load(test->game, path.data, error);
    tr_string_free(&path);
    if (level) tr_vector_push(&test->levels, (tr_test_level){tr_strdup(name), level});
    return level;
}

static void find_or_open(tr_test *test, tr_test_job *opening) {
    tr_open_job *open = &opening->job->open;
    const char *name = tr_string_text(&open->name);
    opening->to = *name || open->must_be_open ? tr_test_world(test, name) : NULL;
    if (opening->to) return;
    tr_error cause;
    tr_fail(&cause, TR_ERR_NOT_FOUND, "there is no world %s", name);
    tr_level *level = open->must_be_open ? NULL : load_level(test, tr_string_text(&open->level), &cause);
    if (!level || tr_instance_check(&open->instance, test->game, level, &cause) != TR_OK) {
        tr_job_fail(opening->job, level ? TR_FAILURE_REFUSED : TR_FAILURE_NOT_FOUND, "%s", cause.message);
        return;
    }
    if (!*name) tr_string_appendf(&open->name, TR_MADE_UP_NAME "%u-%u", test->epoch, test->worlds_opened);
    opening->to = tr_test_open_world(test, open->name.data, level, &open->instance);
    opening->has_opened = open->must_be_open = true;
}

static void move_party(tr_test *test, const tr_open_job *open, const tr_world *to) {
    for (uint32_t i = 0; i < open->party.count; i++) {
        tr_party_member member = open->party.items[i];
        tr_world *from = tr_worlds_find_player(test->worlds.items, test->worlds.count, member.client_id);
        if (from && from != to && member.is_admitted)
            move(test, from, &(tr_transfer){member.client_id, to->name, tr_string_text(&open->options), true});
    }
}

/* Gives whether it has ended. */
static bool advance_opening(tr_test *test, tr_test_job *opening) {
    tr_job *job = opening->job;
    if (opening->from) tr_job_fail_if_withdrawn(job, opening->from);
    if (!opening->to && job->failure == TR_FAILURE_NONE) find_or_open(test, opening);
    tr_world *to = opening->to;
    if (to && job->failure == TR_FAILURE_NONE &&
        (is_closing(test, to) || tr_party_admit(job, to, test->worlds.items, test->worlds.count) == TR_ERR_FULL)) {
        if (tr_test_now_ns(test) < opening->deadline_ns) return false;
        tr_job_fail(job, TR_FAILURE_TIMED_OUT, "the world was not ready for the party in time");
    }
    if (to) tr_open_job_set_answer(job, to, !opening->has_opened);
    if (opening->from) tr_world_finish_job(opening->from, job);
    if (to && job->failure == TR_FAILURE_NONE) {
        move_party(test, &job->open, to);
    } else if (to && opening->has_opened && tr_world_is_transient(to) && !tr_world_player_count(to)) {
        tr_world_close(to);
    }
    return true;
}

/* Closing */

void tr_test_close_world(tr_test *test, tr_world *world) {
    uint64_t client_id;
    while (tr_world_player_at(world, 0, &client_id)) tr_world_remove_player(world, client_id, TR_LOGOUT_WORLD_CLOSED);
    if (!tr_world_is_transient(world)) {
        tr_test_checkpoint(test);
        tr_test_folder_of(test, world->name)->is_open = false;
    }
    if (is_closing(test, world)) tr_vector_remove_item(&test->closing, world);
    tr_vector_remove_item(&test->worlds, world);
    deliver_messages(test, world);
    tr_world_end(world);
    deliver_messages(test, world);
    for (uint32_t i = 0; i < test->openings.count; i++) {
        if (test->openings.items[i]->from == world) tr_job_fail_if_withdrawn(test->openings.items[i]->job, world);
    }
    tr_test_take_jobs(test, world, TR_QUEUE_WORK);
    tr_test_jobs_forget_world(test, world);
    tr_world_destroy(world);
}

/* Gives whether it is empty. */
static bool send_players_home(tr_test *test, tr_world *world) {
    const tr_world *home = tr_test_world(test, tr_world_home(world));
    tr_transfer wanted = {.world = home && !is_closing(test, home) ? home->name : ""};
    uint32_t waiting = 0;
    while (tr_world_player_at(world, waiting, &wanted.client_id)) {
        bool is_logged_in = tr_world_has_player(world, wanted.client_id);
        tr_status status = is_logged_in ? move(test, world, &wanted) : TR_ERR_NOT_FOUND;
        waiting += status == TR_ERR_FULL;
        if (status != TR_OK && status != TR_ERR_FULL)
            tr_world_remove_player(world, wanted.client_id, TR_LOGOUT_WORLD_CLOSED);
    }
    return waiting == 0;
}

static bool is_awaited(const tr_test *test, tr_world *world) {
    for (uint32_t i = 0; i < test->openings.count; i++) {
        if (test->openings.items[i]->to == world) return !tr_world_player_count(world);
    }
    return false;
}

void tr_test_advance_instances(tr_test *test) {
    for (uint32_t i = 0; i < test->worlds.count; i++) tr_test_take_jobs(test, test->worlds.items[i], TR_QUEUE_WORLDS);
    for (uint32_t i = 0; i < test->openings.count;) {
        if (advance_opening(test, test->openings.items[i])) {
            tr_test_drop_job(&test->openings, test->openings.items[i]);
        } else {
            i++;
        }
    }
    for (uint32_t i = test->worlds.count; i-- > 0;) {
        tr_world *world = test->worlds.items[i];
        if (!is_closing(test, world) && tr_world_wants_to_close(world) && !is_awaited(test, world))
            tr_vector_push(&test->closing, world);
        if (is_closing(test, world) && send_players_home(test, world) && !tr_test_players_are_attached(test, world))
            tr_test_close_world(test, world);
    }
}
