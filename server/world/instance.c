#include "server/world/instance.h"

#include <ctype.h>
#include <strings.h>

#include "proto/netcode/token.h"
#include "server/world/world.h"

tr_status tr_world_name_check(const char *name, tr_error *error) {
    size_t size = 0;
    while (isalnum((uint8_t)name[size]) || name[size] == '-' || name[size] == '_') size++;
    if (size >= 1 && size <= TR_NAME_MAX && !name[size]) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "\"%.100s\" is not a world's name: use 1 to %d letters, digits, - and _",
                   name, TR_NAME_MAX);
}

tr_instance tr_instance_copy(const tr_instance *instance) {
    tr_instance copy = *instance;
    copy.home = (tr_string){0};
    tr_string_set(&copy.home, tr_string_text(&instance->home));
    copy.settings = json_deep_copy(instance->settings);
    return copy;
}

void tr_instance_free(tr_instance *instance) {
    tr_string_free(&instance->home);
    json_decref(instance->settings);
    instance->settings = NULL;
}

tr_status tr_instance_check(const tr_instance *instance, const tr_game *game, const tr_level *level, tr_error *error) {
    void *mode = tr_alloc_aligned(level->mode->size, level->mode->align);
    tr_object_init(level->mode, mode);
    tr_status status =
        tr_level_write_props(mode, instance->settings, &(tr_links){.registry = tr_game_registry(game)}, error);
    if (status == TR_OK) status = tr_game_mode_check_classes(mode, error);
    tr_object_deinit(mode);
    free(mode);
    return status == TR_OK ? TR_OK : tr_fail_within(error, TR_ERR_INVALID, "settings");
}

void tr_instance_drop_unfit_settings(tr_instance *instance, const tr_game *game, const tr_level *level) {
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(instance->settings, next, key, value) {
        tr_instance alone = {.settings = json_pack("{s:O}", key, value)};
        if (tr_instance_check(&alone, game, level, NULL) != TR_OK) json_object_del(instance->settings, key);
        tr_instance_free(&alone);
    }
}

void tr_game_level_path(const tr_game *game, const char *level, tr_string *path) {
    const char *dot = strrchr(level, '.');
    tr_string_set(path, "");
    tr_string_appendf(path, "%s/%s%s", game->options.folder, level,
                      dot && strcasecmp(dot, ".json") == 0 ? "" : ".json");
}

void tr_instance_start(tr_world *world, const tr_instance *given) {
    if (!given) return;
    world->instance = tr_alloc(1, sizeof *world->instance);
    world->instance->given = tr_instance_copy(given);
}

void tr_instance_end(tr_world *world) {
    if (world->instance) tr_instance_free(&world->instance->given);
    free(world->instance);
}

/* They are no part of the baseline, so a save holds them as if play had set them. A later level may have another game
 * mode, which takes those that it has. */
void tr_instance_apply_settings(const tr_world *world, tr_game_mode *mode) {
    if (!world->instance || world->restoring) return;
    tr_instance fitting = {.settings = json_copy(world->instance->given.settings)};
    tr_instance_drop_unfit_settings(&fitting, world->game, world->level.current);
    tr_level_write_props(mode, fitting.settings, &(tr_links){.registry = world->links.registry}, NULL);
    tr_instance_free(&fitting);
}

void tr_instance_tick(tr_world *world) {
    tr_instance_state *state = world->instance;
    if (!state->given.closes_when_empty || world->suspended) return;
    state->empty_ticks = world->players.logged_in ? 0 : state->empty_ticks + 1;
}

const tr_instance *tr_world_instance(const tr_world *world) {
    return world->instance ? &world->instance->given : NULL;
}

bool tr_world_wants_to_close(const tr_world *world) {
    const tr_instance_state *state = world->instance;
    if (!state || state->is_asked_to_close) return state;
    float allowed_s = state->has_had_player ? state->given.empty_timeout_s : state->given.arrival_timeout_s;
    return state->given.closes_when_empty && !world->players.logged_in &&
           (double)state->empty_ticks > (double)allowed_s * tr_world_tick_hz(world);
}

void tr_world_stay_open(tr_world *world) {
    if (world->instance) *world->instance = (tr_instance_state){.given = world->instance->given};
}

tr_status tr_world_close(tr_world *world) {
    TR_TRY(TR_GUARD_WORLD(TR_CHANGES, world));
    if (!world->instance) return tr_guard_refuse(__func__, world, TR_ERR_STATE, "%s is no instance", world->name);
    world->instance->is_asked_to_close |= !world->restoring;
    return TR_OK;
}

bool tr_world_is_transient(tr_world *world) {
    return TR_GUARD_WORLD(TR_READS, world) == TR_OK && world->instance && world->instance->given.is_transient;
}

const char *tr_world_home(tr_world *world) {
    return TR_GUARD_WORLD(TR_READS, world) == TR_OK && world->instance ? tr_string_text(&world->instance->given.home)
                                                                       : "";
}
