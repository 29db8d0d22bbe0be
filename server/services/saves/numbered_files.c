#include "server/services/saves/numbered_files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

tr_file_name tr_numbered_path(const char *folder, uint64_t number, const char *ending) {
    char name[64];
    snprintf(name, sizeof name, "%08" PRIu64 "%s", number, ending);
    return tr_file_in(folder, name);
}

static int newest_first(const void *a, const void *b) {
    return (*(const uint64_t *)a < *(const uint64_t *)b) - (*(const uint64_t *)a > *(const uint64_t *)b);
}

tr_status tr_numbered_files_list(const char *folder, const char *const endings[], tr_file_numbers lists[], size_t count,
                                 tr_error *error) {
    DIR *entries = opendir(folder);
    if (!entries) return errno == ENOENT ? TR_OK : tr_file_fail(error, "read", folder);
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        char *ending;
        uint64_t number = strtoull(entry->d_name, &ending, 10);
        if (!isdigit((uint8_t)*entry->d_name) || number >= INT64_MAX) continue;
        for (size_t i = 0; i < count; i++) {
            if (strcmp(ending, endings[i]) == 0) tr_vector_push(&lists[i], number);
        }
    }
    closedir(entries);
    for (size_t i = 0; i < count; i++) {
        if (lists[i].count) qsort(lists[i].items, lists[i].count, sizeof(uint64_t), newest_first);
    }
    return TR_OK;
}
