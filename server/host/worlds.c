#include "base/random.h"
#include "server/daemon/services.h"

tr_hosted_world *tr_daemon_find_world(const tr_daemon *daemon, const char *name) {
    for (uint32_t i = 0; i < daemon->worlds.count; i++) {
        if (!*name || strcmp(tr_world_name(daemon->worlds.items[i]->world), name) == 0) return daemon->worlds.items[i];
    }
    return NULL;
}

static uint64_t seed_for(uint64_t seed, const char *name) {
    for (; *name; name++) seed = tr_random_next(&(tr_random){seed + (uint8_t)*name});
    return seed;
}

static void discard(tr_daemon *daemon, tr_hosted_world *hosted) {
    tr_authority_totals_add(&daemon->counters.authorities, tr_authority_get_stats(tr_world_authority(hosted->world)));
    tr_list_remove(&daemon->worlds, hosted);
    tr_world_destroy(hosted->world);
    tr_vector_free(&hosted->peers);
    free(hosted);
}

tr_status tr_daemon_open_world(tr_daemon *daemon, const char *name, tr_level *level, tr_hosted_world **opened,
                               tr_error *error) {
    if (tr_world_name_check(name, error) != TR_OK) return TR_ERR_INVALID;
    if (tr_daemon_find_world(daemon, name)) return tr_fail(error, TR_ERR_EXISTS, "there is already a world %s", name);
    if (daemon->worlds.count == TR_WORLDS_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "a daemon holds at most %d worlds", TR_WORLDS_MAX);
    }
    tr_world_options options = {.name = name,
                                .level = level ? level : daemon->level,
                                .seed = seed_for(daemon->seed, name),
                                .tick = daemon->cadence.tick};
    tr_status status = tr_services_world_opening(daemon, &options, error);
    if (status != TR_OK) return status;

    tr_hosted_world *hosted = tr_alloc(1, sizeof *hosted);
    hosted->world = tr_world_create(daemon->game, &options);
    tr_vector_push(&daemon->worlds, hosted);
    status = tr_services_world_opened(daemon, hosted, error);
    if (status != TR_OK) discard(daemon, hosted);
    if (status == TR_OK && opened) *opened = hosted;
    return status;
}

void tr_daemon_close_world(tr_daemon *daemon, tr_hosted_world *hosted) {
    tr_services_world_closing(daemon, hosted);
    while (hosted->peers.count > 0) {
        tr_daemon_disconnect(daemon, hosted->peers.items[hosted->peers.count - 1], TR_CLOSE_KICKED,
                             "the world was closed");
    }
    discard(daemon, hosted);
}
