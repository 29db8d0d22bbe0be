#include "reflect/gen/headers.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "reflect/gen/tokens.h"

enum { HEADER_MIB_MAX = 32 };

static void spell(gen_run *run, gen_header *header, const char *spelling) {
    const char *slash = strrchr(spelling, '/'), *name = slash ? slash + 1 : spelling, *dot = strrchr(name, '.');
    header->spelling = spelling;
    header->stem = gen_copy(run, spelling, dot && dot > name ? (size_t)(dot - spelling) : strlen(spelling));
}

static gen_header *add_header(gen_run *run, const char *path) {
    gen_header *header = gen_alloc(run, sizeof *header);
    header->path = path;
    spell(run, header, path);
    list_push(run, &run->headers, header);
    return header;
}

static void read_text(gen_run *run, gen_header *header, const char *text, size_t size) {
    gen_tokens written = gen_lex(run, header, text, size);
    gen_tokens kept = gen_preprocess(run, header, &written);
    gen_parse(run, header, (gen_span){kept.items, kept.items + kept.count - 1});
}

/* Its path below the first include folder that holds it; else the path as given. */
static const char *spelling_of(gen_run *run, const char *path) {
    char file[PATH_MAX], folder[PATH_MAX];
    if (!realpath(path, file)) return path;
    list_each (candidate, &run->include_folders) {
        size_t length = realpath(*candidate, folder) ? strlen(folder) : 0;
        if (length == 0 || strncmp(file, folder, length) != 0 || file[length] != '/') continue;
        return gen_format(run, "%s", file + length + 1);
    }
    return path;
}

static gen_header *read_file(gen_run *run, const char *path, const struct stat *facts, const gen_token *at) {
    list_each (known, &run->headers) {
        if ((*known)->device == facts->st_dev && (*known)->inode == facts->st_ino) return *known;
    }
    if (facts->st_size > HEADER_MIB_MAX << 20) gen_fail(run, at, "%s is larger than %d MiB", path, HEADER_MIB_MAX);
    FILE *file = fopen(path, "rb");
    if (!file) gen_fail(run, at, "cannot read %s: %s", path, strerror(errno));
    char *text = gen_alloc(run, (size_t)facts->st_size);
    size_t size = fread(text, 1, (size_t)facts->st_size, file);
    fclose(file);
    if (size != (size_t)facts->st_size) gen_fail(run, at, "cannot read all of %s", path);

    gen_header *header = add_header(run, path);
    header->device = facts->st_dev;
    header->inode = facts->st_ino;
    spell(run, header, spelling_of(run, path));
    read_text(run, header, text, size);
    return header;
}

static const char *find_include(gen_run *run, const gen_header *from, bool quoted, const char *name,
                                struct stat *facts) {
    if (quoted && from->inode != 0) {
        const char *slash = name[0] == '/' ? NULL : strrchr(from->path, '/');
        const char *path = gen_format(run, "%.*s%s", slash ? (int)(slash + 1 - from->path) : 0, from->path, name);
        if (stat(path, facts) == 0 && S_ISREG(facts->st_mode)) return path;
    }
    list_each (folder, &run->include_folders) {
        const char *path = gen_format(run, "%s/%s", *folder, name);
        if (stat(path, facts) == 0 && S_ISREG(facts->st_mode)) return path;
    }
    return NULL;
}

void gen_include(gen_run *run, gen_header *from, const gen_token *at, const char *name) {
    /* Our own output may be stale or missing, so we read the header that it comes from. */
    const char *suffix = strstr(name, ".generated.h");
    if (suffix) name = gen_format(run, "%.*s.h", (int)(suffix - name), name);
    struct stat facts;
    const char *path = find_include(run, from, at->kind == TOKEN_STRING, name, &facts);
    if (!path) return;
    if (++run->include_depth > GEN_DEPTH_MAX) gen_fail(run, at, "includes nest more than %d deep", GEN_DEPTH_MAX);
    gen_header *header = read_file(run, path, &facts, at);
    run->include_depth--;
    list_push(run, &from->includes, header);
}

/* Keeps the list sorted, so that the order of arguments leaves no trace in the output. */
static void list_header(gen_run *run, gen_header *header) {
    const char *slash = strrchr(header->stem, '/');
    if (slash && !run->library) header->stem = slash + 1;
    list_each (other, &run->listed) {
        if (!same((*other)->stem, header->stem)) continue;
        gen_fail(run, NULL, "%s and %s would both make %s.generated.h; rename one", (*other)->path, header->path,
                 header->stem);
    }
    header->listed = true;
    list_push(run, &run->listed, header);
    gen_header **at = &run->listed.items[run->listed.count - 1];
    for (; at > run->listed.items && strcmp(at[-1]->stem, header->stem) > 0; at--) at[0] = at[-1];
    *at = header;
}

void gen_list_file(gen_run *run, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) gen_fail(run, NULL, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(facts.st_mode)) gen_fail(run, NULL, "%s is not a file", path);
    run->include_depth = 0;
    gen_header *header = read_file(run, path, &facts, NULL);
    if (header->listed) return;
    spell(run, header, spelling_of(run, path));
    list_header(run, header);
}

void gen_list_text(gen_run *run, const char *name, const char *text, size_t size) {
    gen_header *header = add_header(run, name);
    read_text(run, header, text, size);
    list_header(run, header);
}

void gen_read_macros(gen_run *run, const char *directives) {
    gen_header *header = gen_alloc(run, sizeof *header);
    header->path = "<command line>";
    gen_symbol_of(run, "__cplusplus")->is_macro = TRUTH_NO;
    gen_tokens tokens = gen_lex(run, header, directives, strlen(directives));
    gen_preprocess(run, header, &tokens);
}
