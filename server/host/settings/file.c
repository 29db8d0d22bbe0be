/* The INI file. inih is fed through a reader of ours, which counts lines and removes their indentation. */
#include <ini.h>

#include "base/file.h"
#include "base/memory.h"
#include "server/host/settings/settings.h"

enum { FILE_SIZE_MAX = 1 << 20 };

typedef struct first_use {
    tr_setting_words name;
    int line;
} first_use;

typedef struct ini_reading {
    const char *rest, *folder;
    int line, failed_line;
    tr_settings *settings;
    TR_VECTOR(first_use) used;
    tr_error cause;
} ini_reading;

/* Debian's inih keeps its line limit in a variable; in other builds it is fixed. */
extern int ini_max_line __attribute__((weak)); // NOLINT(readability-redundant-declaration): only Debian declares it

static char *next_line(char *line, int room, void *context) {
    ini_reading *reading = context;
    if (!*reading->rest || reading->failed_line) return NULL;
    reading->line++;
    const char *start = reading->rest + strspn(reading->rest, " \t");
    size_t size = strcspn(start, "\r\n");
    reading->rest = start + size + (start[size] == '\r');
    reading->rest += *reading->rest == '\n';
    if (size + 2 > (size_t)room) {
        reading->failed_line = reading->line;
        tr_fail(&reading->cause, TR_ERR_LIMIT, "the line is longer than %d bytes", room - 2);
        return NULL;
    }
    snprintf(line, (size_t)room, "%.*s\n", (int)size, start);
    return line;
}

static void trim_end(char *text, size_t size) {
    while (size > 0 && (text[size - 1] == ' ' || text[size - 1] == '\t')) size--;
    text[size] = '\0';
}

/* inih knows only " ;" as the start of a comment after a value, and keeps quotes. */
static char *bare_value(char *value) {
    char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (closing) {
        const char *after = closing + 1 + strspn(closing + 1, " \t");
        if (*after && *after != '#') return value;
        *closing = '\0';
        return value + 1;
    }
    for (char *hash = strchr(value, '#'); hash; hash = strchr(hash + 1, '#')) {
        if (hash > value && (hash[-1] == ' ' || hash[-1] == '\t')) trim_end(value, (size_t)(hash - value));
    }
    return value;
}

static tr_status assign_once(ini_reading *reading, const char *name, const char *value) {
    first_use use = {tr_setting_variable(name), reading->line};
    for (uint32_t i = 0; i < reading->used.count; i++) {
        if (strcmp(reading->used.items[i].name.text, use.name.text) != 0) continue;
        return tr_fail(&reading->cause, TR_ERR_EXISTS, "%s was already set on line %d", name,
                       reading->used.items[i].line);
    }
    tr_vector_push(&reading->used, use);
    char *copy = tr_strdup(value);
    tr_status status = tr_settings_assign(reading->settings, name, bare_value(copy), reading->folder, &reading->cause);
    free(copy);
    return status;
}

static int take_entry(void *context, const char *section, const char *key, const char *value) {
    ini_reading *reading = context;
    char name[256];
    snprintf(name, sizeof name, "%.100s", section + strspn(section, " \t"));
    trim_end(name, strlen(name));
    size_t used = strlen(name);
    snprintf(name + used, sizeof name - used, "%s%.150s", used ? "." : "", key);
    if (assign_once(reading, name, value ? value : "") != TR_OK) reading->failed_line = reading->line;
    return !reading->failed_line;
}

/* Text pasted from a web page has no-break spaces. Between double quotes they are kept. */
static void plain_spaces(char *text) {
    char *out = text;
    for (bool quoted = false; *text; text++) {
        quoted = *text != '\n' && quoted != (*text == '"');
        bool no_break = !quoted && strncmp(text, "\xc2\xa0", 2) == 0;
        *out++ = no_break ? ' ' : *text;
        text += no_break;
    }
    *out = '\0';
}

tr_status tr_settings_read_file(tr_settings *settings, const char *path, tr_error *error) {
    char *text;
    size_t size;
    tr_status status = tr_file_read(path, FILE_SIZE_MAX, &text, &size, error);
    if (status != TR_OK) return status;
    if (strlen(text) != size) {
        free(text);
        return tr_fail(error, TR_ERR_INVALID, "%s is not UTF-8 text", path);
    }

    plain_spaces(text);
    if (&ini_max_line) ini_max_line = TR_SETTING_TEXT_MAX;
    tr_file_name folder = tr_folder_of(path);
    ini_reading reading = {.rest = text, .folder = folder.text, .settings = settings};
    int bad_line = ini_parse_stream(next_line, &reading, take_entry, &reading);
    tr_vector_free(&reading.used);
    free(text);
    if (bad_line != 0 && bad_line != reading.failed_line) {
        return tr_fail(error, TR_ERR_INVALID, "%s:%d: expected [section] or key = value", path, bad_line);
    }
    if (!reading.failed_line) return TR_OK;
    return tr_fail(error, reading.cause.status, "%s:%d: %s", path, reading.failed_line, reading.cause.message);
}
