/* From a setting's text to its value. */
#include <ctype.h>
#include <strings.h>
#include <troupe/serialize.h>

#include "base/memory.h"
#include "base/spelling.h"
#include "base/suggest.h"
#include "base/try.h"
#include "server/host/settings/settings.h"
#include "server/world/hosting.h"

#define GAME_PREFIX "game."

static tr_setting_words list_choices(const char *const *choices) {
    tr_setting_words words = {0};
    for (size_t i = 0, used = 0; choices[i]; i++) {
        const char *joint = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        used += (size_t)snprintf(words.text + used, sizeof words.text - used, "%s%s", joint, choices[i]);
    }
    return words;
}

tr_setting_words tr_setting_bounds(const tr_setting *setting) {
    static const tr_setting_words by_kind[] = {
        [TR_SETTING_ID] = {"a 64-bit number"},
        [TR_SETTING_SWITCH] = {"true or false"},
        [TR_SETTING_TEXT] = {"text"},
        [TR_SETTING_PATH] = {"a path"},
        [TR_SETTING_MODULE] = {"a path or name"},
        [TR_SETTING_NAMES] = {"names between commas"},
        [TR_SETTING_ADDRESS] = {"IP:PORT"},
        [TR_SETTING_ADDRESS_OR_OFF] = {"IP:PORT or off"},
        [TR_SETTING_ADDRESSES] = {"IP:PORT, or several between commas"},
    };
    if (setting->kind == TR_SETTING_CHOICE) return list_choices(setting->choices);
    if (setting->kind == TR_SETTING_ID && setting->min > 0) return (tr_setting_words){"a 64-bit number, not 0"};
    tr_setting_words words = by_kind[setting->kind];
    if (setting->kind == TR_SETTING_NUMBER)
        snprintf(words.text, sizeof words.text, "%u to %u", setting->min, setting->max);
    return words;
}

tr_setting_words tr_setting_variable(const char *name) {
    tr_setting_words words;
    snprintf(words.text, sizeof words.text, "TROUPE_%s", name);
    for (char *at = words.text; *at; at++) *at = *at == '.' || *at == '-' ? '_' : (char)toupper((uint8_t)*at);
    return words;
}

static tr_status refuse(const tr_setting *setting, const char *value, tr_error *error) {
    tr_near_miss miss = {.word = value};
    for (size_t i = 0; setting->choices && setting->choices[i]; i++) tr_near_miss_offer(&miss, setting->choices[i]);
    return tr_fail(error, TR_ERR_RANGE, "%s is \"%.100s\"; expected %s%s", setting->name, value,
                   tr_setting_bounds(setting).text, tr_near_miss_hint(&miss).text);
}

static bool parse_unsigned(const char *text, uint64_t *number) {
    return tr_value_from_text(tr_registry_type(NULL, "uint64", NULL), number, text, NULL, NULL) == TR_OK;
}

static bool parse_number(const tr_setting *setting, const char *text, uint32_t *field) {
    uint64_t number;
    if (!parse_unsigned(text, &number) || number < setting->min || number > setting->max) return false;
    *field = (uint32_t)number;
    return true;
}

static bool parse_choice(const char *const *choices, const char *text, uint32_t *index) {
    for (*index = 0; choices[*index]; ++*index) {
        if (strcasecmp(choices[*index], text) == 0) return true;
    }
    return false;
}

static bool parse_text(const tr_setting *setting, const char *text, const char *folder, char *field) {
    bool is_path = setting->kind == TR_SETTING_PATH || (setting->kind == TR_SETTING_MODULE && strpbrk(text, "./"));
    bool relative = is_path && folder && *text && *text != '/';
    int size = snprintf(field, setting->size, "%s%s%s", relative ? folder : "", relative ? "/" : "", text);
    return (size_t)size < setting->size && (*text || !*setting->fallback);
}

bool tr_settings_next_world(const tr_settings *settings, tr_world_cursor *cursor) {
    const char *list = settings->server.worlds;
    size_t start = cursor->offset + strspn(list + cursor->offset, TR_LIST_SEPARATORS);
    size_t length = strcspn(list + start, TR_LIST_SEPARATORS);
    snprintf(cursor->name, sizeof cursor->name, "%.*s", (int)length, list + start);
    cursor->offset = start + length;
    return length > 0;
}

static tr_status check_names(char *list, tr_error *error) {
    tr_setting_text earlier = ",";
    while (list) {
        const char *name = strsep(&list, TR_LIST_SEPARATORS);
        if (!*name) continue;
        TR_TRY(tr_world_name_check(name, error));
        char entry[TR_NAME_MAX + 3];
        snprintf(entry, sizeof entry, ",%s,", name);
        if (strstr(earlier, entry)) return tr_fail(error, TR_ERR_EXISTS, "\"%s\" is named twice", name);
        strncat(earlier, entry + 1, sizeof earlier - strlen(earlier) - 1);
    }
    return earlier[1] ? TR_OK : tr_fail(error, TR_ERR_INVALID, "no world is named");
}

static tr_status parse_addresses(char *list, tr_address_list *field, tr_error *error) {
    while (list) {
        const char *item = strsep(&list, TR_LIST_SEPARATORS);
        if (!*item) continue;
        /* The daemon adds its own address to those that it answers to. */
        if (field->count == TR_TOKEN_ADDRESSES_MAX - 1) {
            return tr_fail(error, TR_ERR_LIMIT, "there are more than %u addresses", field->count);
        }
        tr_address *address = &field->items[field->count++];
        TR_TRY(tr_address_parse(item, address, error));
        if (tr_address_is_wildcard(address)) return tr_fail(error, TR_ERR_INVALID, "players cannot dial %s", item);
    }
    return TR_OK;
}

/* The kinds whose errors have more to say than the row's bounds. */
static tr_status parse_compound(const tr_setting *setting, const char *value, void *field, tr_error *error) {
    tr_setting_text copy;
    if ((size_t)snprintf(copy, sizeof copy, "%s", value) >= sizeof copy) {
        return tr_fail(error, TR_ERR_LIMIT, "it is longer than %zu bytes", sizeof copy - 1);
    }
    if (setting->kind == TR_SETTING_ADDRESSES) return parse_addresses(copy, field, error);
    if (setting->kind == TR_SETTING_NAMES) {
        memcpy(field, copy, strlen(copy));
        return check_names(copy, error);
    }
    if (setting->kind == TR_SETTING_ADDRESS_OR_OFF && strcasecmp(value, "off") == 0) return TR_OK;
    return tr_address_parse(value, field, error);
}

/* Clearing the field first lets settings be compared as bytes. */
tr_status tr_setting_assign(const tr_setting *setting, tr_settings *settings, const char *value, const char *folder,
                            tr_error *error) {
    void *field = memset((char *)settings + setting->offset, 0, setting->size);
    bool valid;
    switch (setting->kind) {
    case TR_SETTING_NUMBER: valid = parse_number(setting, value, field); break;
    case TR_SETTING_ID: valid = parse_unsigned(value, field) && *(uint64_t *)field >= setting->min; break;
    case TR_SETTING_SWITCH: valid = tr_spelling_read_bool(value, field); break;
    case TR_SETTING_CHOICE: valid = parse_choice(setting->choices, value, field); break;
    case TR_SETTING_TEXT:
    case TR_SETTING_PATH:
    case TR_SETTING_MODULE: valid = parse_text(setting, value, folder, field); break;
    default:
        if (parse_compound(setting, value, field, error) == TR_OK) return TR_OK;
        return tr_fail_within(error, TR_ERR_INVALID, "%s", setting->name);
    }
    return valid ? TR_OK : refuse(setting, value, error);
}

void tr_settings_reset(tr_settings *settings) {
    memset(settings, 0, sizeof *settings);
    for (const tr_setting *row = tr_setting_table; row < tr_setting_table + tr_setting_count; row++) {
        if (tr_setting_assign(row, settings, row->fallback, NULL, NULL) != TR_OK) abort();
    }
}

/* Only the game knows its keys, so it checks them when it loads. */
static tr_status assign_to_game(tr_game_settings *game, const char *key, const char *value, const char *place,
                                tr_error *error) {
    uint32_t index = 0;
    while (index < game->count && strcasecmp(game->items[index].key, key) != 0) index++;
    if (index == TR_GAME_SETTINGS_MAX)
        return tr_fail(error, TR_ERR_LIMIT, "there are more than %u game settings", index);
    if (strlen(key) >= sizeof game->items->key || strlen(value) >= sizeof game->items->value) {
        return tr_fail(error, TR_ERR_LIMIT, "game.%.100s: a game's key has at most %zu bytes, and its value %zu", key,
                       sizeof game->items->key - 1, sizeof game->items->value - 1);
    }
    memset(&game->items[index], 0, sizeof *game->items);
    memcpy(game->items[index].key, key, strlen(key));
    memcpy(game->items[index].value, value, strlen(value));
    snprintf(game->items[index].place, sizeof game->items->place, "%s", place ? place : "");
    game->count = TR_MAX(game->count, index + 1);
    return TR_OK;
}

static const char *without_section(const char *name) {
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

const tr_setting *tr_setting_find(const char *name) {
    for (const tr_setting *row = tr_setting_table; row < tr_setting_table + tr_setting_count; row++) {
        if (strcmp(tr_setting_variable(row->name).text, tr_setting_variable(name).text) == 0) return row;
    }
    return NULL;
}

tr_status tr_settings_assign(tr_settings *settings, const char *name, const char *value, tr_setting_origin origin,
                             tr_error *error) {
    if (strncasecmp(name, GAME_PREFIX, strlen(GAME_PREFIX)) == 0) {
        return assign_to_game(&settings->game, without_section(name), value, origin.place, error);
    }
    const tr_setting *setting = tr_setting_find(name);
    if (setting) return tr_setting_assign(setting, settings, value, origin.folder, error);

    tr_near_miss miss = {.word = name};
    const char *in_other_section = NULL;
    for (const tr_setting *row = tr_setting_table; row < tr_setting_table + tr_setting_count; row++) {
        tr_near_miss_offer(&miss, row->name);
        if (!in_other_section && strcasecmp(without_section(row->name), without_section(name)) == 0) {
            in_other_section = row->name;
        }
    }
    if (in_other_section) miss.best = in_other_section;
    if (!miss.best && !strchr(name, '.')) {
        return tr_fail(error, TR_ERR_NOT_FOUND, "there is no setting %.100s; a game mode's property is %s%.100s", name,
                       GAME_PREFIX, name);
    }
    return tr_fail(error, TR_ERR_NOT_FOUND, "there is no setting %.100s%s", name, tr_near_miss_hint(&miss).text);
}

static bool same_game_settings(const tr_game_settings *a, const tr_game_settings *b) {
    bool is_same = a->count == b->count;
    for (uint32_t i = 0; i < a->count && is_same; i++) {
        is_same = strcmp(a->items[i].key, b->items[i].key) == 0 && strcmp(a->items[i].value, b->items[i].value) == 0;
    }
    return is_same;
}

tr_status tr_settings_check_live(const tr_settings *running, const tr_settings *wanted, tr_error *error) {
    for (const tr_setting *row = tr_setting_table; row < tr_setting_table + tr_setting_count; row++) {
        if (row->live ||
            memcmp((const char *)running + row->offset, (const char *)wanted + row->offset, row->size) == 0) {
            continue;
        }
        return tr_fail(error, TR_ERR_STATE, "%s cannot change without a restart", row->name);
    }
    if (same_game_settings(&running->game, &wanted->game)) return TR_OK;
    return tr_fail(error, TR_ERR_STATE, "the game's settings cannot change without a restart");
}
