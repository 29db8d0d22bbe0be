/* Flags and variables, and the order in which the sources of settings apply. */
#include <ctype.h>
#include <fnmatch.h>

#include "base/memory.h"
#include "base/options.h"
#include "base/suggest.h"
#include "base/try.h"
#include "server/host/settings/settings.h"

#define VARIABLE_PREFIX "TROUPE_"
#define GAME_VARIABLE_PREFIX "TROUPE_GAME_"
#define CONFIG_VARIABLE "TROUPE_CONFIG"

typedef struct flag_reader {
    tr_settings *settings;
    const char *config;
} flag_reader;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Copies what comes before the first "=", and returns what follows it, or NULL if there is none. */
static const char *split_assignment(const char *text, char *name, size_t room) {
    size_t size = strcspn(text, "=");
    snprintf(name, room, "%.*s", (int)size, text);
    return text[size] ? text + size + 1 : NULL;
}

static const tr_setting *setting_of_flag(const char *flag) {
    for (const tr_setting *row = tr_setting_table; row < tr_setting_table + tr_setting_count; row++) {
        if (row->flag && strcmp(row->flag, flag) == 0) return row;
    }
    return NULL;
}

static tr_status take_assignment(void *user, const tr_flag *flag, const char *assignment, tr_error *error) {
    (void)flag;
    const flag_reader *reader = user;
    char name[256];
    const char *value = split_assignment(assignment, name, sizeof name);
    if (!value) return tr_fail(error, TR_ERR_INVALID, "--set: expected SECTION.KEY=VALUE, not \"%s\"", name);
    tr_status status = tr_settings_assign(reader->settings, name, value, (tr_setting_origin){.place = "--set"}, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "--set");
}

static tr_status take_setting(void *user, const tr_flag *flag, const char *value, tr_error *error) {
    const flag_reader *reader = user;
    tr_status status =
        tr_setting_assign(setting_of_flag(flag->name), reader->settings, value ? value : "true", NULL, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "--%s", flag->name);
}

/* The help is the table's own, so these flags have none. */
static tr_status read_flags(flag_reader *reader, tr_invocation *invocation, tr_error *error) {
    bool modes[TR_RUN_VERSION + 1] = {false};
    const tr_flag own[] = {
        {"config", "FILE", .text = &reader->config}, {"set", "SECTION.KEY=VALUE", .take = take_assignment},
        {"check", .on = &modes[TR_RUN_CHECK]},       {"reference", .on = &modes[TR_RUN_REFERENCE]},
        {"version", .on = &modes[TR_RUN_VERSION]},
    };
    tr_flag *flags = memcpy(tr_alloc(TR_COUNT(own) + tr_setting_count, sizeof *flags), own, sizeof own);
    tr_usage usage = {.flags = flags, .flag_count = TR_COUNT(own), .user = reader};
    for (const tr_setting *row = tr_setting_table; row < tr_setting_table + tr_setting_count; row++) {
        const char *value_name = row->kind == TR_SETTING_SWITCH ? NULL : row->name;
        if (row->flag) flags[usage.flag_count++] = (tr_flag){row->flag, value_name, .take = take_setting};
    }
    tr_status status = tr_flags_read(&usage, invocation->argc, invocation->argv, &modes[TR_RUN_HELP], error);
    free(flags);
    for (size_t mode = 0; mode < TR_COUNT(modes); mode++) {
        if (modes[mode]) invocation->mode = (tr_run_mode)mode;
    }
    return status;
}

static tr_status read_game_variable(tr_settings *settings, const char *variable, const char *value, tr_error *error) {
    char name[300];
    snprintf(name, sizeof name, "game.%s", variable + strlen(GAME_VARIABLE_PREFIX));
    for (char *at = name; *at; at++) *at = (char)tolower((uint8_t)*at);
    return tr_settings_assign(settings, name, value, (tr_setting_origin){.place = variable}, error);
}

/* For a service called troupe-game, Kubernetes sets TROUPE_GAME_SERVICE_HOST, TROUPE_GAME_SERVICE_PORT and perhaps
 * TROUPE_GAME_SERVICE_PORT_NAME, TROUPE_GAME_PORT=udp://..., and several like TROUPE_GAME_PORT_7777_UDP. */
static bool is_from_kubernetes(const char *variable, const char *value) {
    static const char *const patterns[] = {"*_SERVICE_HOST",     "*_SERVICE_PORT",     "*_SERVICE_PORT_*",
                                           "*_PORT_[0-9]*_TCP*", "*_PORT_[0-9]*_UDP*", "*_PORT_[0-9]*_SCTP*"};
    for (size_t i = 0; i < TR_COUNT(patterns); i++) {
        if (fnmatch(patterns[i], variable, 0) == 0) return true;
    }
    return fnmatch("*_PORT", variable, 0) == 0 && strstr(value, "://");
}

/* Other programs use the prefix too, so an unknown variable is refused only if it looks like a typing mistake. */
static tr_status read_variable(tr_settings *settings, const char *variable, const char *value, tr_error *error) {
    if (is_from_kubernetes(variable, value) || strcmp(variable, CONFIG_VARIABLE) == 0) return TR_OK;
    if (starts_with(variable, GAME_VARIABLE_PREFIX)) return read_game_variable(settings, variable, value, error);

    tr_setting_words best = {0};
    tr_near_miss miss = {.word = variable + strlen(VARIABLE_PREFIX)};
    for (size_t i = 0; i < 2 * tr_setting_count; i++) {
        const tr_setting *row = &tr_setting_table[i / 2];
        tr_setting_words known = tr_setting_variable(i % 2 && row->flag ? row->flag : row->name);
        if (strcmp(known.text, variable) == 0) return tr_setting_assign(row, settings, value, NULL, error);
        tr_near_miss_offer(&miss, known.text + strlen(VARIABLE_PREFIX));
        if (miss.best != known.text + strlen(VARIABLE_PREFIX)) continue;
        best = known;
        miss.best = best.text;
    }
    bool is_slip = miss.best && 4 * (size_t)miss.distance <= strlen(miss.word); /* so HOME is not taken for GAME */
    return is_slip ? tr_fail(error, TR_ERR_NOT_FOUND, "no such setting%s", tr_near_miss_hint(&miss).text) : TR_OK;
}

/* An empty variable counts as unset. */
static tr_status read_variables(tr_settings *settings, char **environment, tr_error *error) {
    for (char **entry = environment; *entry; entry++) {
        char variable[256];
        const char *value = split_assignment(*entry, variable, sizeof variable);
        if (!starts_with(variable, VARIABLE_PREFIX) || !value || !*value) continue;
        tr_status status = read_variable(settings, variable, value, error);
        if (status != TR_OK) return tr_fail_within(error, status, "%s", variable);
    }
    return TR_OK;
}

static const char *config_in(char **environment) {
    for (char **entry = environment; *entry; entry++) {
        if (starts_with(*entry, CONFIG_VARIABLE "=")) return *entry + strlen(CONFIG_VARIABLE "=");
    }
    return "";
}

/* The flags are read twice: first to check them and find the file, and last to have the last word. */
tr_status tr_settings_load(tr_settings *settings, tr_invocation *invocation, tr_error *error) {
    flag_reader reader = {settings, config_in(invocation->environment)};
    tr_settings_reset(settings);
    tr_status status = read_flags(&reader, invocation, error);
    invocation->wrong_usage = status != TR_OK;
    if (status != TR_OK || invocation->mode >= TR_RUN_HELP) return status;

    tr_settings_reset(settings);
    if (*reader.config) TR_TRY(tr_settings_read_file(settings, reader.config, error));
    TR_TRY(read_variables(settings, invocation->environment, error));
    return read_flags(&reader, invocation, error);
}
