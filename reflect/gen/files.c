#include "reflect/gen/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static void make_parents(gen_run *run, const char *path) {
    char *folder = gen_format(run, "%s", path);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
            gen_fail(run, NULL, "cannot make the folder %s: %s", folder, strerror(errno));
        }
        *slash = '/';
    }
}

static bool holds(gen_run *run, const char *path, const char *text) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    size_t size = strlen(text);
    char *old = gen_alloc(run, size + 1);
    bool equal = fread(old, 1, size + 1, file) == size && memcmp(old, text, size) == 0;
    fclose(file);
    return equal;
}

static void replace(gen_run *run, const char *path, const char *text) {
    make_parents(run, path);
    const char *draft = gen_format(run, "%s.%d.tmp", path, (int)getpid());
    FILE *file = fopen(draft, "wb");
    bool written = file && fputs(text, file) >= 0;
    if (file && fclose(file) == 0 && written && rename(draft, path) == 0) return;
    int cause = errno;
    remove(draft);
    gen_fail(run, NULL, "cannot write %s: %s", path, strerror(cause));
}

void gen_write_outputs(gen_run *run, void *subject) {
    list_each (output, &run->outputs) {
        const char *path = gen_format(run, "%s/%s", (const char *)subject, output->name);
        if (!holds(run, path, output->text)) replace(run, path, output->text);
    }
}

static const char *escape_for_make(gen_run *run, const char *path) {
    gen_text text = {0};
    for (; *path; path++) {
        if (strchr(" #$", *path)) gen_put_char(run, &text, *path == '$' ? '$' : '\\');
        gen_put_char(run, &text, *path);
    }
    return gen_text_of(&text);
}

void gen_write_depfile(gen_run *run, void *subject) {
    gen_text text = {0};
    const char *target = escape_for_make(run, subject);
    list_each (header, &run->headers) {
        /* The second rule lets make go on when a header has been removed. */
        const char *path = escape_for_make(run, (*header)->path);
        gen_put(run, &text, "%s: %s\n%s:\n", target, path, path);
    }
    replace(run, subject, gen_text_of(&text));
}
