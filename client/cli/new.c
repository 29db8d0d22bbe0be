/* troupe new: copies the starter game, from share/troupe/starter. */
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "client/cli/commands.h"
#include "client/common/options.h"
#include "client/platform/data_folder.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

static const struct {
    const char *source, *target;
} FILES[] = {
    {"Makefile", "Makefile"},
    {"game.h", "game.h"},
    {"game.c", "game.c"},
    {"level.json", "level.json"},
    {"bot.py", "bot.py"},
    {"test_game.py", "test_game.py"},
    {"pytest.ini", "pytest.ini"},
    {"gitignore", ".gitignore"},
    {"web/index.html", "web/index.html"},
    {"web/main.js", "web/main.js"},
    {"web/level.js", "web/level.js"},
    {"gem.h", "gem.h"},
    {"gem.c", "gem.c"},
    {"test_gem.py", "test_gem.py"},
    {"tests/gem_test.c", "tests/gem_test.c"},
};

typedef struct project {
    const char *folder;
    char name[NAME_MAX + 1];
    char prefix[PATH_MAX]; /* of this Troupe; empty if make could not spell it */
} project;

/* "games/dungeon/" and, from inside it, "." are both dungeon. */
static void take_name(project *game) {
    char whole[PATH_MAX];
    if (!realpath(game->folder, whole)) snprintf(whole, sizeof whole, "%s", game->folder);
    for (size_t end = strlen(whole); end > 0 && whole[end - 1] == '/'; end--) whole[end - 1] = '\0';
    snprintf(game->name, sizeof game->name, "%s", basename(whole));
}

static void take_prefix(project *game) {
    tr_string path = {0};
    tr_installed_path("", &path);
    if (!realpath(path.data, game->prefix) || game->prefix[strspn(game->prefix, NAME_CHARACTERS "/+")]) {
        *game->prefix = '\0';
    }
    tr_string_free(&path);
}

static tr_status make_folders(const char *folder, tr_error *error) {
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%.*s/", PATH_MAX - 1, folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) return tr_fail(error, TR_ERR_IO, "cannot make %s: %m", path);
        *slash = '/';
    }
    return TR_OK;
}

/* A folder may hold other things, such as a repository, but nothing is replaced. */
static tr_status check_room(const project *game, tr_error *error) {
    for (size_t i = 0; i < TR_COUNT(FILES); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", game->folder, FILES[i].target);
        if (lstat(path, &(struct stat){0}) == 0) return tr_fail(error, TR_ERR_STATE, "%s exists already", path);
    }
    return TR_OK;
}

static void write_filled_in(const project *game, const char *text, FILE *out) {
    while (*text) {
        if (strncmp(text, "@NAME@", strlen("@NAME@")) == 0) {
            fputs(game->name, out);
            text += strlen("@NAME@");
        } else if (strncmp(text, "@PREFIX@", strlen("@PREFIX@")) == 0) {
            fputs(game->prefix, out);
            text += strlen("@PREFIX@");
        } else {
            fputc(*text++, out);
        }
    }
}

static tr_status write_file(const project *game, const char *name, const char *text, tr_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", game->folder, name);
    FILE *out = fopen(path, "wx");
    if (out) write_filled_in(game, text, out);
    return out && fclose(out) == 0 ? TR_OK : tr_fail(error, TR_ERR_IO, "cannot write %s: %m", path);
}

static tr_status copy_file(const project *game, size_t index, tr_error *error) {
    tr_string source = {0}, text = {0};
    tr_installed_path("share/troupe/starter/", &source);
    tr_string_appendf(&source, "%s", FILES[index].source);
    tr_status status = tr_read_small_file(source.data, &text, error);
    if (status == TR_OK) status = write_file(game, FILES[index].target, tr_string_text(&text), error);
    tr_string_free(&source);
    tr_string_free(&text);
    return status;
}

static tr_status write_project(const project *game, tr_error *error) {
    tr_status status = check_room(game, error);
    if (status == TR_OK) status = make_folders(tr_file_in(game->folder, "web").text, error);
    if (status == TR_OK) status = make_folders(tr_file_in(game->folder, "tests").text, error);
    for (size_t i = 0; status == TR_OK && i < TR_COUNT(FILES); i++) status = copy_file(game, i, error);
    return status;
}

int tr_command_new(int argc, char **argv) {
    tr_words words = {0};
    const tr_usage usage = {
        "new DIR",
        "Writes a small game to start from: a marked header, its code, a level, a web client, a bot,\n"
        "tests and a Makefile. There, make builds build/NAME.so, NAME being the folder's name.",
        NULL, 0, .words = &words};
    int status = tr_flags_parse(&usage, argc, argv);
    if (status != TR_FLAGS_PARSED) return status;
    if (words.count != 1) return tr_usage_fail(argv[0], "give one folder");

    project game = {.folder = words.items[0]};
    take_name(&game);
    take_prefix(&game);
    if (strchr("-.", *game.name) || game.name[strspn(game.name, NAME_CHARACTERS)]) {
        return tr_usage_fail(argv[0], "\"%s\" cannot name a game: use ASCII letters and digits, then _ - . too",
                             game.name);
    }
    tr_error error;
    if (write_project(&game, &error) != TR_OK) return tr_console_fail("%s", error.message);
    tr_console_print(stdout, "Wrote %s in %s. There, try: make run, make web, make join, make bots, make test",
                     game.name, game.folder);
    return TR_EXIT_OK;
}
