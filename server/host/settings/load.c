/* Flags and variables, and the order in which the sources of settings apply. */
#include <ctype.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "server/host/settings/settings.h"

#define VARIABLE_PREFIX "TROUPE_"
#define GAME_VARIABLE_PREFIX "TROUPE_GAME_"
#define CONFIG_VARIABLE "TROUPE_CONFIG"

static const char *const ERRAND_FLAGS[] = {
    [TR_RUN_CHECK] = "check", [TR_RUN_HELP] = "help", [TR_RUN_REFERENCE] = "reference", [TR_RUN_VERSION] = "version"};

typedef struct flag_reading {
    tr_invocation *invocation;
    int next;
    char flag[64];        /* the one being read, without its dashes */
    const char *attached; /* what followed its "=", or NULL */
    const char *config;
} flag_reading;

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

static tr_status refuse_flag(const char *flag, tr_error *error) {
    tr_near_miss miss = {.word = flag};
    tr_near_miss_offer(&miss, "config");
    tr_near_miss_offer(&miss, "set");
    for (size_t i = TR_RUN_CHECK; i < TR_COUNT(ERRAND_FLAGS); i++) tr_near_miss_offer(&miss, ERRAND_FLAGS[i]);
    for (size_t i = 0; i < tr_setting_count; i++) {
        if (tr_setting_table[i].flag) tr_near_miss_offer(&miss, tr_setting_table[i].flag);
    }
    if (miss.best) return tr_fail(error, TR_ERR_NOT_FOUND, "unknown flag --%s; did you mean --%s?", flag, miss.best);
    return tr_fail(error, TR_ERR_NOT_FOUND, "unknown flag --%s; see --help", flag);
}

static const char *take_value(flag_reading *reading) {
    if (reading->attached) return reading->attached;
    const tr_invocation *invocation = reading->invocation;
    if (reading->next == invocation->argc || starts_with(invocation->argv[reading->next], "--")) return NULL;
    return invocation->argv[reading->next++];
}

static tr_status read_set(tr_settings *settings, const char *assignment, tr_error *error) {
    char name[256];
    const char *value = split_assignment(assignment, name, sizeof name);
    if (!value) return tr_fail(error, TR_ERR_INVALID, "expected SECTION.KEY=VALUE, not \"%s\"", name);
    return tr_settings_assign(settings, name, value, NULL, error);
}

static tr_status read_flag(flag_reading *reading, tr_settings *settings, tr_error *error) {
    for (tr_run_mode mode = TR_RUN_CHECK; mode < TR_COUNT(ERRAND_FLAGS); mode++) {
        if (strcmp(reading->flag, ERRAND_FLAGS[mode]) != 0) continue;
        reading->invocation->mode = TR_MAX(reading->invocation->mode, mode);
        return reading->attached ? tr_fail(error, TR_ERR_INVALID, "--%s takes no value", reading->flag) : TR_OK;
    }
    const tr_setting *row = setting_of_flag(reading->flag);
    bool is_config = strcmp(reading->flag, "config") == 0, is_set = strcmp(reading->flag, "set") == 0;
    if (!row && !is_config && !is_set) return refuse_flag(reading->flag, error);

    const char *value = row && row->kind == TR_SETTING_SWITCH && !reading->attached ? "true" : take_value(reading);
    if (!value) return tr_fail(error, TR_ERR_INVALID, "--%s needs a value", reading->flag);
    if (is_config) {
        reading->config = value;
        return TR_OK;
    }
    tr_status status = row ? tr_setting_assign(row, settings, value, NULL, error) : read_set(settings, value, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "--%s", reading->flag);
}

static tr_status read_flags(tr_settings *settings, tr_invocation *invocation, const char **config, tr_error *error) {
    flag_reading reading = {.invocation = invocation, .next = 1, .config = *config};
    tr_status status = TR_OK;
    while (status == TR_OK && reading.next < invocation->argc) {
        const char *word = invocation->argv[reading.next++];
        if (strcmp(word, "-h") == 0) word = "--help";
        if (!starts_with(word, "--")) {
            return tr_fail(error, TR_ERR_INVALID, "unexpected argument \"%.100s\"; see --help", word);
        }
        reading.attached = split_assignment(word + 2, reading.flag, sizeof reading.flag);
        status = read_flag(&reading, settings, error);
    }
    *config = reading.config;
    return status;
}

static tr_status read_game_variable(tr_settings *settings, const char *variable, const char *value, tr_error *error) {
    char name[300];
    snprintf(name, sizeof name, "game.%s", variable + strlen(GAME_VARIABLE_PREFIX));
    for (char *at = name; *at; at++) *at = (char)tolower((uint8_t)*at);
    return tr_settings_assign(settings, name, value, NULL, error);
}

/* Other programs use the prefix too, and Kubernetes sets such names for a service called troupe. So only a variable
 * that looks like a slip of the finger is refused. */
static tr_status read_variable(tr_settings *settings, const char *variable, const char *value, tr_error *error) {
    if (strstr(variable, "_SERVICE_") || strstr(variable, "_PORT") || strcmp(variable, CONFIG_VARIABLE) == 0)
        return TR_OK;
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
    const char *config = config_in(invocation->environment);
    tr_settings_reset(settings);
    tr_status status = read_flags(settings, invocation, &config, error);
    invocation->wrong_usage = status != TR_OK;
    if (status != TR_OK || invocation->mode >= TR_RUN_HELP) return status;

    tr_settings_reset(settings);
    if (*config) status = tr_settings_read_file(settings, config, error);
    if (status == TR_OK) status = read_variables(settings, invocation->environment, error);
    return status == TR_OK ? read_flags(settings, invocation, &config, error) : status;
}
