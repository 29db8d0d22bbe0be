/* The settings file: [section] and key = value, one to a line. */
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/spelling.h"
#include "base/try.h"
#include "base/utf8.h"
#include "server/host/settings/settings.h"

#define BLANKS " \t"

enum { FILE_SIZE_MAX = 1 << 20 };

typedef struct first_use {
    tr_setting_words name;
    int line;
} first_use;

typedef struct reader {
    const char *path, *folder;
    int line;
    const char *section;
    tr_settings *settings;
    TR_VECTOR(first_use) used;
    tr_error *error;
} reader;

/* Text pasted from a web page has no-break spaces. Between double quotes they are kept. */
static void make_spaces_plain(char *line) {
    char *out = line;
    bool is_quoted = false;
    while (*line) {
        is_quoted ^= *line == '"';
        bool is_no_break = !is_quoted && strncmp(line, "\u00a0", 2) == 0;
        *out++ = is_no_break ? ' ' : *line;
        line += is_no_break ? 2 : 1;
    }
    *out = '\0';
}

/* Terminates the text from `start` up to `end`, without the blanks around it. */
static char *trim(char *start, char *end) {
    while (end > start && strchr(BLANKS, end[-1])) end--;
    *end = '\0';
    return start + strspn(start, BLANKS);
}

static bool is_comment_or_end(const char *text) {
    text += strspn(text, BLANKS);
    return !*text || *text == '#' || *text == ';';
}

/* NULL if the quote at `open` is not closed. */
static char *closing_quote(char *open) {
    for (char *at = open + 1; *at; at++) {
        if (*at == *open) return at;
        if (*at == '\\' && at[1] == '"' && !is_comment_or_end(at + 2)) at++;
    }
    return NULL;
}

/* The first # or ; that follows a blank and lies outside double quotes, or the end. At the very start of a value, a
 * blank must follow it too, since #FF8800 is a colour. */
static char *find_comment(char *value) {
    char *at = value;
    for (; *at; at++) {
        if (*at == '"' && closing_quote(at)) at = closing_quote(at);
        if (*at != '#' && *at != ';') continue;
        if (at == value ? *at == ';' || strchr(BLANKS, at[1]) : strchr(BLANKS, at[-1]) != NULL) break;
    }
    return at;
}

/* Whether `value` could be only the start of the setting's value. */
static bool could_go_on(const char *name, const char *value) {
    double number;
    bool flag;
    const tr_setting *setting = tr_setting_find(name);
    if (!setting)
        return *value && *value != '(' && !tr_number_parse(value, &number) && !tr_spelling_read_bool(value, &flag);
    return setting->kind == TR_SETTING_TEXT || setting->kind == TR_SETTING_PATH || setting->kind == TR_SETTING_MODULE;
}

static tr_status read_value(const reader *in, const char *name, char *text, const char **value) {
    char *closing = *text == '"' || *text == '\'' ? closing_quote(text) : NULL;
    if (closing && is_comment_or_end(closing + 1)) {
        /* One with escaped quotes keeps its own, and is read as a value's text form. */
        bool has_escapes = *text == '"' && memchr(text + 1, '"', (size_t)(closing - text - 1));
        closing[has_escapes] = '\0';
        *value = has_escapes ? text : text + 1;
        return TR_OK;
    }
    char *comment = find_comment(text), mark = *comment;
    bool touches_a_word = mark && !strchr(BLANKS, comment[1]) && comment[1] != mark;
    *value = trim(text, comment);
    if (!touches_a_word || !could_go_on(name, *value)) return TR_OK;
    return tr_fail(
        in->error, TR_ERR_INVALID,
        "%s: \"%c%.20s\" could be a comment or part of the value; put the value in quotes, or a space after the %c",
        name, mark, comment + 1, mark);
}

static tr_status note_use(reader *in, const char *name) {
    first_use use = {tr_setting_variable(name), in->line};
    for (uint32_t i = 0; i < in->used.count; i++) {
        if (strcmp(in->used.items[i].name.text, use.name.text) != 0) continue;
        return tr_fail(in->error, TR_ERR_EXISTS, "%s was already set on line %d", name, in->used.items[i].line);
    }
    tr_vector_push(&in->used, use);
    return TR_OK;
}

static tr_status read_entry(reader *in, char *line, char *equals) {
    char name[256], place[TR_SETTING_PLACE_MAX];
    snprintf(name, sizeof name, "%.100s%s%.150s", in->section, *in->section ? "." : "", trim(line, equals));
    snprintf(place, sizeof place, "%.200s:%d", in->path, in->line);
    const char *value;
    TR_TRY(read_value(in, name, equals + 1 + strspn(equals + 1, BLANKS), &value));
    TR_TRY(note_use(in, name));
    return tr_settings_assign(in->settings, name, value, (tr_setting_origin){in->folder, place}, in->error);
}

static tr_status read_line(reader *in, char *line) {
    if (strlen(line) >= TR_SETTING_TEXT_MAX) {
        return tr_fail(in->error, TR_ERR_LIMIT, "the line is longer than %d bytes", TR_SETTING_TEXT_MAX - 1);
    }
    make_spaces_plain(line);
    line += strspn(line, BLANKS);
    if (is_comment_or_end(line)) return TR_OK;
    char *end = strpbrk(line, *line == '[' ? "]" : "=:");
    if (!end || end == line || (*line == '[' && !is_comment_or_end(end + 1))) {
        return tr_fail(in->error, TR_ERR_INVALID, "expected [section] or key = value");
    }
    if (*line != '[') return read_entry(in, line, end);
    in->section = trim(line + 1, end);
    return TR_OK;
}

static tr_status read_lines(reader *in, char *text) {
    while (*text) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (*end == '\r');
        text += *text == '\n';
        *end = '\0';
        in->line++;
        tr_status status = read_line(in, line);
        if (status != TR_OK) return tr_fail_within(in->error, status, "%s:%d", in->path, in->line);
    }
    return TR_OK;
}

tr_status tr_settings_read_file(tr_settings *settings, const char *path, tr_error *error) {
    char *text;
    size_t size;
    TR_TRY(tr_file_read(path, FILE_SIZE_MAX, &text, &size, error));
    tr_file_name folder = tr_folder_of(path);
    reader in = {path, folder.text, .section = "", .settings = settings, .error = error};
    tr_status status = tr_utf8_check_file(text, size, error);
    status = status == TR_OK ? read_lines(&in, text) : tr_fail_within(error, status, "%s", path);
    tr_vector_free(&in.used);
    free(text);
    return status;
}
