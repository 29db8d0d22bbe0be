/* Loads a game's shared object. */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <troupe/registry.h>
#include <troupe/value.h>

#include "base/try.h"

/* The loader maps a file that was cut short, and the process then dies of SIGBUS. */
static tr_status check_whole(FILE *file, uint64_t size, tr_error *error) {
    ElfW(Ehdr) header;
    if (fread(&header, sizeof header, 1, file) != 1 || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return tr_fail(error, TR_ERR_INVALID, "it is not a shared object");
    }
    bool native = header.e_ehsize == sizeof header;
    if (native && header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > size) {
        return tr_fail(error, TR_ERR_INVALID, "the file is cut short");
    }
    return TR_OK;
}

static tr_status check_file(const char *path, tr_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0) return tr_fail(error, TR_ERR_NOT_FOUND, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode)) return tr_fail(error, TR_ERR_INVALID, "it is not a file");
    FILE *file = fopen(path, "rbe");
    if (!file) return tr_fail(error, TR_ERR_IO, "%s", strerror(errno));
    tr_status status = check_whole(file, (uint64_t)facts.st_size, error);
    fclose(file);
    return status;
}

static tr_status load(const char *path, const tr_module **module, tr_error *error) {
    TR_TRY(check_file(path, error));
    tr_string located = {0}; /* without a slash, dlopen would search the library path */
    tr_string_appendf(&located, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(located.data, RTLD_NOW | RTLD_LOCAL);
    tr_string_free(&located);
    if (!library) return tr_fail(error, TR_ERR_INVALID, "%s", dlerror());

    const tr_module *(*entry)(void) = (const tr_module *(*)(void))dlsym(library, "troupe_module");
    *module = entry ? entry() : NULL;
    if (*module) return tr_module_registry(*module, error) ? TR_OK : error->status;
    dlclose(library);
    return tr_fail(error, TR_ERR_INVALID, "it is not a Troupe game: it has no troupe_module, which troupe-gen writes");
}

const tr_module *tr_module_open(const char *path, tr_error *error) {
    const tr_module *module = NULL;
    tr_error cause;
    if (load(path, &module, &cause) == TR_OK) return module;
    tr_fail(error, cause.status, "cannot load the game %s: %s", path, cause.message);
    return NULL;
}
