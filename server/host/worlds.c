/* Opening and closing a host's worlds, and the ids that each is given. */
#include <inttypes.h>

#include "base/random.h"
#include "base/try.h"
#include "server/host/internal.h"

enum { EPOCH_CHECK_TICKS = 64 };

const tr_hosted_world_list *tr_host_worlds(const tr_host *host) {
    return &host->worlds;
}

static bool lasts(const tr_hosted_world *hosted) {
    return !hosted->is_hidden && !hosted->is_evicting && !tr_world_is_transient(hosted->world);
}

tr_hosted_world *tr_host_find_world(const tr_host *host, const char *name) {
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        tr_hosted_world *hosted = host->worlds.items[i];
        if (*name ? !hosted->is_hidden && strcmp(tr_world_name(hosted->world), name) == 0 : lasts(hosted))
            return hosted;
    }
    return NULL;
}

tr_hosted_world *tr_host_find_world_for_token(const tr_host *host, const char *name) {
    tr_hosted_world *named = tr_host_find_world(host, name);
    return named || !tr_world_name_is_made_up(name) ? named : tr_host_find_world(host, "");
}

bool tr_host_has_other_lasting_world(const tr_host *host, const tr_hosted_world *hosted) {
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        const tr_hosted_world *other = host->worlds.items[i];
        if (other != hosted && lasts(other) && !other->is_closing) return true;
    }
    return false;
}

static bool is_name_taken(const tr_host *host, const char *name) {
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        if (strcmp(tr_world_name(host->worlds.items[i]->world), name) == 0) return true;
    }
    return tr_host_is_opening(host, name);
}

static uint32_t epoch_of(tr_id id) {
    return (uint32_t)(id >> TR_ID_SERIAL_BITS);
}

uint32_t tr_host_epoch(const tr_host *host) {
    return host->ids.epoch;
}

static tr_id take_id_range(tr_id_ranges *ids) {
    if (!ids->released.count) return tr_id_range_start(ids->epoch, ids->count++);
    tr_id last = tr_vector_pop(&ids->released);
    return epoch_of(last) >= ids->epoch ? last : tr_id_range_start(ids->epoch, tr_id_range_of(last));
}

tr_status tr_host_pass_ids(tr_host *host, tr_id last_id, tr_error *error) {
    if (epoch_of(last_id) < host->ids.epoch) return TR_OK;
    return tr_data_next_epoch(host->settings.server.data, epoch_of(last_id), &host->ids.epoch, error);
}

static void write_epoch(uv_work_t *work) {
    const tr_host *host = work->data;
    tr_error error;
    if (tr_data_next_epoch(host->settings.server.data, host->ids.writing - 1, &(uint32_t){0}, &error) != TR_OK) {
        tr_log_say(host->log, TR_LOG_ERROR, "%s", error.message);
    }
}

static void after_epoch(uv_work_t *work, int unused) {
    (void)unused;
    ((tr_host *)work->data)->ids.writing = 0;
}

/* A world that uses up its range goes on in the next epoch. */
void tr_host_record_epoch(tr_host *host) {
    tr_id_ranges *ids = &host->ids;
    if (ids->writing || host->clock.tick % EPOCH_CHECK_TICKS != 0) return;
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        uint32_t epoch = epoch_of(tr_world_last_id(host->worlds.items[i]->world));
        if (epoch > ids->epoch) ids->writing = ids->epoch = epoch;
    }
    ids->work.data = host;
    if (ids->writing) uv_queue_work(host->options.loop, &ids->work, write_epoch, after_epoch);
}

static uint64_t seed_for(uint64_t seed, const char *name) {
    for (; *name; name++) seed = tr_random_next(&(tr_random){seed + (uint8_t)*name});
    return seed;
}

static void discard(tr_host *host, tr_hosted_world *hosted) {
    tr_authority_totals_add(&host->counters.authorities, tr_authority_get_stats(tr_world_authority(hosted->world)));
    tr_vector_remove_item(&host->worlds, hosted);
    if (!host->has_stopped) {
        tr_host_route_last_messages(host, hosted->world); /* or the end would withdraw those that have a `then` */
        tr_world_end(hosted->world);
        tr_host_route_last_messages(host, hosted->world);
        tr_services_world_ended(host, hosted);
    }
    tr_vector_push(&host->ids.released, tr_world_last_id(hosted->world));
    if (host->has_stopped && host->settings.save.enabled) {
        tr_world_destroy_saved(hosted->world);
    } else {
        tr_world_destroy(hosted->world);
    }
    tr_vector_free(&hosted->sessions);
    free(hosted);
}

tr_status tr_host_open_world(tr_host *host, const char *name, tr_level *level, tr_hosted_world **opened,
                             tr_error *error) {
    return tr_host_open_instance(host, name, level, NULL, opened, error);
}

static tr_status plan_world(const tr_host *host, tr_world_options *options, uint64_t serial, tr_error *error) {
    const char *name = options->name;
    if (tr_world_name_check(name, error) != TR_OK) return TR_ERR_INVALID;
    if (is_name_taken(host, name)) return tr_fail(error, TR_ERR_EXISTS, "there is already a world %s", name);
    if (host->worlds.count + host->reserved.count == TR_WORLDS_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "a daemon holds at most %d worlds", TR_WORLDS_MAX);
    }
    if (!options->level) options->level = host->loaded.level;
    options->seed = seed_for(host->seed + (serial << 32), name);
    return options->instance ? tr_instance_check(options->instance, host->loaded.game, options->level, error) : TR_OK;
}

tr_status tr_host_reserve_world(tr_host *host, tr_world_options *options, tr_error *error) {
    TR_TRY(plan_world(host, options, 0, error));
    tr_vector_push(&host->reserved, options->name);
    return TR_OK;
}

void tr_host_end_reservation(tr_host *host, const char *name) {
    tr_vector_remove_item(&host->reserved, name);
}

bool tr_host_is_opening(const tr_host *host, const char *name) {
    for (uint32_t i = 0; i < host->reserved.count; i++) {
        if (!name || strcmp(host->reserved.items[i], name) == 0) return true;
    }
    return false;
}

tr_world *tr_host_create_world(tr_host *host, tr_world_options options) {
    options.tick = host->clock.tick;
    options.last_id = take_id_range(&host->ids);
    return tr_world_create(host->loaded.game, &options);
}

tr_status tr_host_add_world(tr_host *host, tr_world *world, tr_hosted_world **opened, tr_error *error) {
    tr_hosted_world *hosted = tr_alloc(1, sizeof *hosted);
    hosted->world = world;
    tr_vector_push(&host->worlds, hosted);
    tr_status status = tr_services_world_opened(host, hosted, error);
    if (status != TR_OK) discard(host, hosted);
    if (status == TR_OK && opened) *opened = hosted;
    return status;
}

tr_status tr_host_open_instance(tr_host *host, const char *name, tr_level *level, const tr_instance *instance,
                                tr_hosted_world **opened, tr_error *error) {
    char made_up[TR_NAME_MAX + 1];
    /* A transient world of the same name as an earlier one must not repeat its dice. */
    uint64_t serial = instance && instance->is_transient ? ++host->instances_opened : 0;
    snprintf(made_up, sizeof made_up, TR_MADE_UP_NAME "%u-%" PRIu64, host->ids.epoch, serial);
    tr_world_options options = {.name = name ? name : made_up, .level = level, .instance = instance};
    TR_TRY(plan_world(host, &options, serial, error));
    TR_TRY(tr_services_world_opening(host, &options, error));
    return tr_host_add_world(host, tr_host_create_world(host, options), opened, error);
}

bool tr_host_is_being_left(const tr_host *host, const tr_hosted_world *hosted) {
    for (uint32_t i = 0; i < host->waiting.count; i++) {
        if (tr_connection_authority(host->waiting.items[i]->connection) == tr_world_authority(hosted->world))
            return true;
    }
    return false;
}

/* A player who has just moved on stays attached for a round trip. Its client dials again, and finds its new world. */
static void release_connections(tr_host *host, const tr_hosted_world *hosted) {
    for (uint32_t i = host->waiting.count; i-- > 0;) {
        tr_session *session = host->waiting.items[i];
        if (tr_connection_authority(session->connection) != tr_world_authority(hosted->world)) continue;
        tr_sessions_disconnect(host->sessions, session, TR_CLOSE_OVERLOADED, "the world that it was leaving closed");
    }
}

void tr_host_empty_world(tr_host *host, tr_hosted_world *hosted) {
    uint64_t client_id;
    while (tr_world_player_at(hosted->world, 0, &client_id)) {
        tr_world_remove_player(hosted->world, client_id, TR_LOGOUT_WORLD_CLOSED);
    }
    while (hosted->sessions.count > 0) {
        tr_session *session = hosted->sessions.items[hosted->sessions.count - 1];
        tr_sessions_disconnect(host->sessions, session, TR_CLOSE_KICKED, "the world was closed");
    }
    release_connections(host, hosted);
}

/* A shutdown leaves the players away, for the next start. */
void tr_host_close_world(tr_host *host, tr_hosted_world *hosted) {
    if (!host->has_stopped) tr_host_empty_world(host, hosted);
    tr_services_world_closing(host, hosted);
    discard(host, hosted);
}
