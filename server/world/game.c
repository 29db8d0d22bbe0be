#include "server/world/game.h"

#include <strings.h>

#include "base/error_path.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/try.h"
#include "reflect/property_defaults.h"
#include "server/world/net.h"
#include "server/world/player_slots.h"

static const char MODE_KEY[] = "mode";

static const tr_class *next_subclass(const tr_game *game, const tr_class *ancestor, uint32_t *cursor) {
    while (*cursor < tr_registry_class_count(game->options.registry)) {
        const tr_class *cls = tr_registry_class_at(game->options.registry, (*cursor)++);
        if (tr_class_is(cls, ancestor)) return cls;
    }
    return NULL;
}

const tr_class *tr_game_find_class(const tr_game *game, const char *name, const tr_class *ancestor, tr_error *error) {
    const tr_class *cls = tr_registry_find_class(game->options.registry, name);
    if (cls && tr_class_is(cls, ancestor)) return cls;
    if (cls) {
        tr_fail(error, TR_ERR_TYPE, "%s is not a %s", name, ancestor->name);
        return NULL;
    }
    tr_near_miss miss = {.word = name};
    for (uint32_t cursor = 0; (cls = next_subclass(game, ancestor, &cursor));) {
        if (strcasecmp(cls->name, name) == 0) return cls;
        tr_near_miss_offer(&miss, cls->name);
    }
    tr_fail(error, TR_ERR_NOT_FOUND, "no class is named \"%s\"%s", name, tr_near_miss_hint(&miss).text);
    return NULL;
}

static const tr_property *find_in_any_case(const tr_class *cls, tr_near_miss *miss) {
    const tr_property *exact = tr_class_find_property(cls, miss->word);
    if (exact) return exact;
    for (uint32_t i = 0; i < cls->property_count; i++) {
        if (strcasecmp(cls->properties[i]->name, miss->word) == 0) return cls->properties[i];
        tr_near_miss_offer(miss, cls->properties[i]->name);
    }
    return NULL;
}

const tr_property *tr_class_find_writable(const tr_class *cls, const char *name, tr_error *error) {
    tr_near_miss miss = {.word = name};
    const tr_property *property = find_in_any_case(cls, &miss);
    if (!property) {
        tr_fail(error, TR_ERR_NOT_FOUND, "%s has no property \"%s\"%s", cls->name, name, tr_near_miss_hint(&miss).text);
    } else if (property->flags & TR_PROPERTY_READ_ONLY) {
        tr_fail(error, TR_ERR_DENIED, "%s.%s is read-only", cls->name, property->name);
        return NULL;
    }
    return property;
}

static bool has_subclass(const tr_game *game, const tr_class *cls) {
    uint32_t cursor = 0;
    next_subclass(game, cls, &cursor);
    return next_subclass(game, cls, &cursor) != NULL;
}

/* Of the game modes that have no subclass. NULL unless there is exactly one. */
static const tr_class *only_mode(const tr_game *game, bool needs_level, tr_error *error) {
    const tr_class *only = NULL, *cls;
    for (uint32_t cursor = 0; (cls = next_subclass(game, TR_CLASS(tr_game_mode), &cursor));) {
        bool has_level = ((const tr_game_mode *)cls->defaults)->default_level.length;
        if (has_subclass(game, cls) || (needs_level && !has_level)) continue;
        if (only) {
            tr_fail(error, TR_ERR_INVALID,
                    "both %s and %s are game modes; name one with --set game.mode=CLASS or a level's \"game_mode\"",
                    only->name, cls->name);
            return NULL;
        }
        only = cls;
    }
    return only;
}

const tr_class *tr_game_choose_mode(const tr_game *game, const tr_class *named, tr_error *error) {
    if (game->chosen_mode) return game->chosen_mode;
    if (named) return named;
    const tr_class *with_level = only_mode(game, true, NULL);
    return with_level ? with_level : only_mode(game, false, error);
}

static tr_status check_class(const tr_class *given, const tr_class *chosen, const tr_class *usual, tr_error *error) {
    if (!chosen || chosen == usual || (given && tr_class_is(given, chosen))) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "this game needs %s or a subclass, not %s", chosen->name,
                   given ? given->name : "None");
}

tr_status tr_game_mode_check_classes(const tr_game_mode *mode, tr_error *error) {
    const tr_game_mode *own = mode->base.base.cls->defaults;
    tr_status status = check_class(mode->player_controller_class, own->player_controller_class, NULL, error);
    if (status == TR_OK)
        status = check_class(mode->player_state_class, own->player_state_class, TR_CLASS(tr_player_state), error);
    if (status == TR_OK)
        status = check_class(mode->game_state_class, own->game_state_class, TR_CLASS(tr_game_state), error);
    return status;
}

static tr_status write_setting(const tr_game *game, void *mode, const tr_game_setting *setting, tr_error *error) {
    const tr_property *property = tr_class_find_writable(((tr_object *)mode)->cls, setting->key, error);
    if (!property) return TR_ERR_NOT_FOUND;

    void *value = (char *)mode + property->offset;
    tr_links links = {.registry = game->options.registry};
    const void *defaults = (const char *)((tr_object *)mode)->cls->defaults + property->offset;
    tr_status status = tr_value_from_text_with_defaults(property->type, value, defaults, setting->value, &links, error);
    if (status != TR_OK) return tr_fail_in_value(error, status, property->name);
    return tr_property_check(property, value, error);
}

/* They were checked against every game mode, so the only ones that fail here are meant for another. */
void tr_game_apply_setting(const tr_game *game, tr_game_mode *mode, const tr_game_setting *setting) {
    write_setting(game, mode, setting, NULL);
}

void tr_game_apply_settings(const tr_game *game, tr_game_mode *mode) {
    for (uint32_t i = 0; i < game->options.setting_count; i++)
        tr_game_apply_setting(game, mode, &game->options.settings[i]);
}

static tr_status try_setting(const tr_game *game, const tr_class *cls, const tr_game_setting *setting,
                             tr_error *error) {
    void *mode = tr_alloc(1, cls->size);
    tr_object_init(cls, mode);
    tr_status status = write_setting(game, mode, setting, error);
    if (status == TR_OK) status = tr_game_mode_check_classes(mode, error);
    tr_object_deinit(mode);
    free(mode);
    return status;
}

/* Any level may bring another game mode, so a setting must suit each one that has it, and one must have it. */
static tr_status check_setting(const tr_game *game, const tr_game_setting *setting, tr_error *error) {
    tr_status outcome = TR_ERR_NOT_FOUND;
    const tr_class *cls;
    for (uint32_t cursor = 0; (cls = next_subclass(game, TR_CLASS(tr_game_mode), &cursor));) {
        if (!tr_class_find_writable(cls, setting->key, error)) continue;
        outcome = try_setting(game, cls, setting, error);
        if (outcome != TR_OK) break;
    }
    return outcome;
}

static tr_status read_setting(tr_game *game, const tr_game_setting *setting, tr_error *error) {
    if (strcasecmp(setting->key, MODE_KEY) != 0) return check_setting(game, setting, error);
    game->chosen_mode = tr_game_find_class(game, setting->value, TR_CLASS(tr_game_mode), error);
    return game->chosen_mode ? TR_OK : TR_ERR_NOT_FOUND;
}

/* An error in the value begins with the property's name already. */
static tr_status fail_in_setting(const tr_game_setting *setting, tr_status status, tr_error *error) {
    size_t length = strlen(setting->key);
    bool is_named =
        error && strcspn(error->message, ":.[") == length && strncasecmp(error->message, setting->key, length) == 0;
    if (is_named) {
        tr_fail(error, status, "game.%s", error->message);
    } else {
        tr_fail_within(error, status, "game.%s", setting->key);
    }
    return setting->place ? tr_fail_within(error, status, "%s", setting->place) : status;
}

static tr_status read_settings(tr_game *game, const tr_game_options *given, tr_error *error) {
    tr_game_setting *kept = tr_alloc(given->setting_count + 1, sizeof *kept);
    game->options.settings = kept;
    game->options.setting_count = 0;
    for (uint32_t i = 0; i < given->setting_count; i++) {
        const tr_game_setting *setting = &given->settings[i];
        tr_status status = read_setting(game, setting, error);
        if (status != TR_OK) return fail_in_setting(setting, status, error);
        if (strcasecmp(setting->key, MODE_KEY) == 0) continue;
        kept[game->options.setting_count++] =
            (tr_game_setting){tr_strdup(setting->key), tr_strdup(setting->value), NULL};
    }
    return TR_OK;
}

static const tr_class *player_data_class_of(const tr_class *mode) {
    return ((const tr_game_mode *)mode->defaults)->player_data_class;
}

/* A player takes its data into any world, so the class is the whole game's. */
static tr_status create_player_slots(tr_game *game, tr_error *error) {
    const tr_class *namer = game->chosen_mode && player_data_class_of(game->chosen_mode) ? game->chosen_mode : NULL;
    bool is_chosen = namer != NULL;
    const tr_class *mode;
    for (uint32_t cursor = 0; !is_chosen && (mode = next_subclass(game, TR_CLASS(tr_game_mode), &cursor));) {
        if (!player_data_class_of(mode)) continue;
        if (namer && player_data_class_of(namer) != player_data_class_of(mode)) {
            return tr_fail(error, TR_ERR_INVALID,
                           "%s and %s differ in their PlayerDataClass, and a daemon has only one", namer->name,
                           mode->name);
        }
        namer = mode;
    }
    if (!namer) return TR_OK;
    TR_TRY(tr_player_data_check_class(player_data_class_of(namer), error));
    game->player_slots = tr_player_slots_create(player_data_class_of(namer));
    return TR_OK;
}

tr_game *tr_game_create(const tr_game_options *options, tr_error *error) {
    if (tr_registry_find_class(options->registry, "tr_actor") != TR_CLASS(tr_actor)) {
        tr_fail(error, TR_ERR_INVALID, "the module is not a game: none of its headers includes <troupe/server.h>");
        return NULL;
    }
    tr_game *game = tr_alloc(1, sizeof *game);
    game->options = *options;
    game->options.folder = tr_strdup(options->folder ? options->folder : ".");
    if (read_settings(game, options, error) == TR_OK && create_player_slots(game, error) == TR_OK)
        game->schema = tr_schema_create_with(options->registry, tr_class_is_secret, error);
    if (game->schema) return game;

    tr_game_destroy(game);
    return NULL;
}

void tr_game_destroy(tr_game *game) {
    if (!game) return;
    for (uint32_t i = 0; i < game->options.setting_count; i++) {
        free((void *)game->options.settings[i].key);
        free((void *)game->options.settings[i].value);
    }
    tr_player_slots_destroy(game->player_slots);
    free((void *)game->options.settings);
    free((void *)game->options.folder);
    if (game->schema) tr_schema_release(game->schema);
    free(game);
}

tr_schema *tr_game_schema(const tr_game *game) {
    return game->schema;
}

const tr_registry *tr_game_registry(const tr_game *game) {
    return game->options.registry;
}
