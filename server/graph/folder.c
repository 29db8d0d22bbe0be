/* The files of a folder of graphs. */
#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "server/graph/set.h"

enum { FILES_MAX = 4096 };

/* Editors and spreadsheets keep their locks and drafts under names that start with a dot or a tilde. */
static int is_wanted(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    if (!dot || entry->d_name[0] == '.' || entry->d_name[0] == '~') return false;
    return strcasecmp(dot, ".json") == 0 || strcasecmp(dot, ".csv") == 0 || strcasecmp(dot, ".tsv") == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void free_entries(struct dirent **entries, int count) {
    for (int i = 0; i < count; i++) free(entries[i]);
    if (count >= 0) free(entries);
}

static tr_status read_file(const char *path, tr_graph_file *file, tr_error *error) {
    char *text;
    tr_status status = tr_file_read_regular(path, TR_GRAPH_FILE_MAX, &text, &file->size, error);
    file->text = text;
    return status == TR_ERR_NOT_FOUND ? TR_ERR_IO : status; /* callers take that for a missing folder */
}

tr_status tr_graph_files_read(const char *folder, tr_graph_files *files, tr_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_wanted, by_name);
    *files = (tr_graph_files){0};
    if (count < 0) {
        return tr_fail(error, errno == ENOENT ? TR_ERR_NOT_FOUND : TR_ERR_IO, "cannot read the graphs in %s: %s",
                       folder, strerror(errno));
    }
    tr_status status =
        count > FILES_MAX ? tr_fail(error, TR_ERR_LIMIT, "%s has over %d files", folder, FILES_MAX) : TR_OK;
    tr_graph_file *items = tr_alloc((size_t)count + 1, sizeof *items);
    files->items = items;
    for (int i = 0; i < count && status == TR_OK; i++) {
        char *path = tr_graph_format("%s/%s", folder, entries[i]->d_name);
        items[files->count++].name = tr_strdup(entries[i]->d_name);
        status = read_file(path, &items[i], error);
        free(path);
    }
    free_entries(entries, count);
    if (status != TR_OK) tr_graph_files_free(files);
    return status;
}

void tr_graph_files_free(tr_graph_files *files) {
    for (uint32_t i = 0; i < files->count; i++) {
        free((char *)files->items[i].name);
        free((char *)files->items[i].text);
    }
    free((void *)files->items);
    *files = (tr_graph_files){0};
}

uint64_t tr_graph_folder_stamp(const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_wanted, by_name);
    uint64_t stamp = (uint64_t)count;
    for (int i = 0; i < count; i++) {
        char *path = tr_graph_format("%s/%s", folder, entries[i]->d_name);
        struct stat facts = {0};
        stat(path, &facts);
        const int64_t marks[] = {(int64_t)facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
        stamp = tr_hash_bytes(tr_hash_bytes(stamp, path, strlen(path)), (const char *)marks, sizeof marks);
        free(path);
    }
    free_entries(entries, count);
    return stamp;
}

void tr_graph_folder_beside(const char *module_path, tr_string *folder) {
    size_t length = strlen(module_path);
    bool has_suffix = length > 3 && strcmp(module_path + length - 3, ".so") == 0;
    tr_string_set_bytes(folder, module_path, has_suffix ? length - 3 : length);
    tr_string_appendf(folder, ".graphs");
}

tr_graph_set *tr_graph_set_open(const tr_graph_options *options, const char *module_path, const char *folder,
                                tr_error *error) {
    tr_string beside = {0};
    if (!folder) tr_graph_folder_beside(module_path, &beside);
    tr_graph_files files;
    tr_status status = tr_graph_files_read(folder ? folder : beside.data, &files, error);
    tr_string_free(&beside);
    if (status != TR_OK && (folder || status != TR_ERR_NOT_FOUND)) return NULL;
    tr_graph_set *set = tr_graph_set_load(options, files, error);
    tr_graph_files_free(&files);
    return set;
}

const tr_registry *tr_game_open_types(const char *module_path, tr_error *error) {
    const tr_module *module = tr_module_open(module_path, error);
    if (!module) return NULL;
    tr_graph_options options = {.registry = tr_module_registry(module, NULL)};
    const tr_graph_set *graphs = tr_graph_set_open(&options, module_path, NULL, error);
    return graphs ? tr_graph_set_registry(graphs) : NULL;
}
