/* A game's request for a world, and the admission of the party that is to go there. A party moves in two phases: each
 * member is admitted, which changes nothing and may take some ticks; then all move between the same two ticks. */
#include <troupe/json.h>

#include "base/sized.h"
#include "server/world/world.h"

enum { LEVEL_BYTES_MAX = 1024, OPTIONS_BYTES_MAX = 64 << 10 };

/* A player's text may end up here, so it must not lead out of the module's folder. */
static tr_status check_level(const char *level, tr_error *error) {
    if (*level && *level != '/' && !strstr(level, "..") && strlen(level) <= LEVEL_BYTES_MAX) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "\"%.100s\" is no file within the module's folder", level);
}

static tr_status read_closing(tr_instance *instance, const tr_open_options *options, tr_error *error) {
    if (!(fminf(options->empty_timeout_s, options->arrival_timeout_s) >= 0 &&
          options->empty_timeout_s <= TR_EMPTY_MAX_S && options->arrival_timeout_s <= TR_EMPTY_MAX_S)) {
        return tr_fail(error, TR_ERR_RANGE, "empty_timeout_s and arrival_timeout_s must be from 0 to %d",
                       TR_EMPTY_MAX_S);
    }
    instance->closes_when_empty = !options->stays_open;
    instance->empty_timeout_s = options->empty_timeout_s;
    instance->arrival_timeout_s = options->arrival_timeout_s > 0 ? options->arrival_timeout_s : TR_ARRIVAL_USUAL_S;
    return TR_OK;
}

static tr_status read_settings(tr_job *job, const tr_world *world, tr_value settings, tr_error *error) {
    if (!settings.type) return TR_OK;
    TR_TRY(tr_value_check_portable(settings, "the settings", error));
    if (settings.type->kind != TR_KIND_STRUCT) return tr_fail(error, TR_ERR_TYPE, "the settings must be a struct");
    job->size = tr_value_encoded_size(settings);
    if (job->size > TR_JOB_BYTES_MAX)
        return tr_fail(error, TR_ERR_LIMIT, "the settings may have %d bytes", TR_JOB_BYTES_MAX);
    job->open.instance.settings = tr_value_to_jansson(settings.type, settings.data, &world->links);
    return TR_OK;
}

static tr_status read_world(tr_job *job, tr_world *from, const tr_open_options *options, tr_error *error) {
    tr_open_job *open = &job->open;
    if (options->name) TR_TRY(tr_world_name_check(options->name, error));
    if (options->level) TR_TRY(check_level(options->level, error));
    if (options->is_saved && !options->name) return tr_fail(error, TR_ERR_INVALID, "a saved world needs a name");
    tr_string_set(&open->level, options->level ? options->level : "");
    tr_string_set(&open->instance.home, tr_world_is_transient(from) ? tr_world_home(from) : from->name);
    open->instance.is_transient = !options->is_saved;
    TR_TRY(read_closing(&open->instance, options, error));
    return read_settings(job, from, options->settings, error);
}

void tr_party_add(tr_open_job *open, uint64_t client_id) {
    for (uint32_t i = 0; i < open->party.count; i++) {
        if (open->party.items[i].client_id == client_id) return;
    }
    tr_vector_push(&open->party, (tr_party_member){client_id, false});
}

void tr_party_forget_admissions(tr_open_job *open) {
    for (uint32_t i = 0; i < open->party.count; i++) open->party.items[i].is_admitted = false;
}

static tr_status read_party(tr_job *job, const tr_open_options *options, tr_error *error) {
    if (options->party_count && !options->party) return tr_fail(error, TR_ERR_INVALID, "the party is NULL");
    if (options->party_count > TR_PARTY_MAX)
        return tr_fail(error, TR_ERR_LIMIT, "a party has at most %d players", TR_PARTY_MAX);
    if (options->options && strlen(options->options) > OPTIONS_BYTES_MAX)
        return tr_fail(error, TR_ERR_LIMIT, "the party's options may have %d bytes", OPTIONS_BYTES_MAX);
    for (uint32_t i = 0; i < options->party_count; i++) tr_party_add(&job->open, options->party[i]);
    tr_string_set(&job->open.options, options->options ? options->options : "");
    job->size += job->open.options.length + options->party_count * (uint32_t)sizeof(tr_party_member);
    return TR_OK;
}

static tr_status start_opening(const void *self, tr_job *job, const tr_open_options *given, tr_error *error) {
    tr_open_options options = {0};
    TR_TRY(tr_sized_read(&options, sizeof options, given, "the options", error));
    if (!job->open.must_be_open) TR_TRY(read_world(job, tr_world_of(self), &options, error));
    if (job->open.must_be_open && *options.name) TR_TRY(tr_world_name_check(options.name, error));
    tr_string_set(&job->open.name, options.name ? options.name : "");
    TR_TRY(read_party(job, &options, error));
    TR_TRY(tr_job_set_timeout(job, options.timeout_s == 0 ? TR_OPEN_TIMEOUT_USUAL_S : options.timeout_s, error));
    TR_TRY(tr_job_prepare_answer(job, self, options.then, options.context, TR_TYPE(tr_opened_world), error));
    return tr_job_submit(self, job, (tr_job_waiter){.then = options.then, .context = options.context}, NULL, error);
}

tr_status tr_world_open(const void *self, const tr_open_options *options) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    tr_job *job = tr_job_create(TR_JOB_OPEN);
    tr_error error;
    return tr_job_report(__func__, self, job, start_opening(self, job, options, &error), &error);
}

tr_status tr_party_send_to_world(const void *self, const uint64_t *party, uint32_t party_count, const char *world,
                                 const char *options, const tr_function *then) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    TR_TRY(TR_GUARD_GIVEN(world));
    tr_job *job = tr_job_create(TR_JOB_OPEN);
    job->open.must_be_open = true;
    const tr_open_options *move =
        TR_OPEN(.name = world, .party = party, .party_count = party_count, .options = options, .then = then);
    tr_error error;
    return tr_job_report(__func__, self, job, start_opening(self, job, move, &error), &error);
}

void tr_open_job_set_answer(tr_job *job, const tr_world *world, bool was_open) {
    tr_opened_world *opened = job->answer.data;
    if (!opened) return;
    tr_string_set(&opened->name, world->name);
    opened->was_open = was_open;
}

tr_world *tr_worlds_find_player(tr_world *const *worlds, uint32_t count, uint64_t client_id) {
    for (uint32_t i = 0; i < count; i++) {
        if (tr_world_has_player(worlds[i], client_id)) return worlds[i];
    }
    return NULL;
}

tr_status tr_party_admit(tr_job *job, tr_world *to, tr_world *const *worlds, uint32_t count) {
    tr_open_job *open = &job->open;
    tr_status outcome = TR_OK;
    uint32_t online = 0;
    for (uint32_t i = 0; i < open->party.count && job->failure == TR_FAILURE_NONE; i++) {
        tr_party_member *member = &open->party.items[i];
        tr_world *from = tr_worlds_find_player(worlds, count, member->client_id);
        online += from != NULL;
        if (!from || from == to) continue;
        tr_error cause;
        tr_transfer wanted = {member->client_id, to->name, tr_string_text(&open->options), false};
        tr_status status = member->is_admitted ? TR_OK : tr_world_admit_player(from, to, &wanted, &cause);
        member->is_admitted = status == TR_OK;
        to->players.admitted++;
        if (status == TR_OK && tr_jobs_hold_player(from, tr_player_find(&from->players, member->client_id)))
            status = TR_ERR_FULL;
        if (status != TR_OK) outcome = status;
        if (status != TR_OK && status != TR_ERR_FULL) tr_job_fail(job, TR_FAILURE_REFUSED, "%s", cause.message);
    }
    to->players.admitted = 0;
    if (online || !open->party.count) return outcome;
    tr_job_fail(job, TR_FAILURE_NOT_FOUND, "none of the party is a player");
    return TR_ERR_NOT_FOUND;
}
