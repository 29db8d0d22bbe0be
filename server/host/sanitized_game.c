#include "server/host/sanitized_game.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/personality.h>
#include <troupe/string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "base/try.h"

enum { DYNAMIC_ENTRIES_MAX = 512, COMMAND_LINE_MAX = 4 << 20 };

/* What a module's dynamic section says of the sanitizer. */
typedef struct linkage {
    char runtime[NAME_MAX + 1]; /* as in libasan.so.8, or empty */
    char search_path[PATH_MAX];
} linkage;

__attribute__((weak, visibility("default"))) void __asan_init(void); /* NOLINT(bugprone-reserved-identifier) */

/* A program that is linked with the runtime starts it before any constructor, and so must this one. Otherwise it starts
 * at the first malloc, which p11-kit's constructor makes under the locale's lock, and the process hangs at its exit. */
static void start_runtime(void) {
    if (__asan_init) __asan_init();
}

__attribute__((section(".preinit_array"), used)) static void (*const start_runtime_first)(void) = start_runtime;

static bool read_at(int file, uint64_t offset, void *bytes, size_t size) {
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static void read_text(int file, uint64_t offset, char *text, size_t size) {
    ssize_t got = pread(file, text, size - 1, (off_t)offset);
    text[TR_MAX(got, 0)] = '\0';
}

static bool find_dynamic_section(int file, ElfW(Shdr) * dynamic, ElfW(Shdr) * strings) {
    ElfW(Ehdr) header;
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        if (!read_at(file, header.e_shoff + i * sizeof *dynamic, dynamic, sizeof *dynamic)) return false;
        if (dynamic->sh_type != SHT_DYNAMIC) continue;
        return read_at(file, header.e_shoff + dynamic->sh_link * sizeof *strings, strings, sizeof *strings);
    }
    return false;
}

static bool is_runtime(const char *library) {
    return strstr(library, "libasan.so") == library || strstr(library, "libclang_rt.asan") == library;
}

static void read_linkage(int file, linkage *found) {
    ElfW(Shdr) dynamic, strings;
    if (!find_dynamic_section(file, &dynamic, &strings)) return;
    for (size_t i = 0; i < DYNAMIC_ENTRIES_MAX; i++) {
        ElfW(Dyn) entry;
        if (!read_at(file, dynamic.sh_offset + i * sizeof entry, &entry, sizeof entry) || entry.d_tag == DT_NULL)
            return;
        uint64_t text = strings.sh_offset + entry.d_un.d_val;
        if (entry.d_tag == DT_NEEDED && !is_runtime(found->runtime)) {
            read_text(file, text, found->runtime, sizeof found->runtime);
        } else if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) {
            read_text(file, text, found->search_path, sizeof found->search_path);
        }
    }
}

/* gcc's runtime is on the system's search path. clang's is not, so the module's own is tried first. */
static tr_file_name locate_runtime(linkage *found) {
    tr_file_name path;
    char *rest = found->search_path;
    while (rest) {
        path = tr_file_in(strsep(&rest, ":"), found->runtime);
        if (access(path.text, R_OK) == 0) return path;
    }
    snprintf(path.text, sizeof path.text, "%s", found->runtime);
    return path;
}

static tr_status restart_program(tr_error *error) {
    char *words;
    size_t size;
    TR_TRY(tr_file_read("/proc/self/cmdline", COMMAND_LINE_MAX, &words, &size, error));
    TR_VECTOR(char *) arguments = {0};
    for (size_t at = 0; at < size; at += strlen(words + at) + 1) tr_vector_push(&arguments, words + at);
    tr_vector_push(&arguments, NULL);
    char *program = realpath("/proc/self/exe", NULL);
    if (program) execv(program, arguments.items);
    tr_status status = tr_fail(error, TR_ERR_IO, "cannot start again with AddressSanitizer: %m");
    free(program);
    tr_vector_free(&arguments);
    free(words);
    return status;
}

tr_status tr_preload_sanitizer_for(const char *module_path, tr_error *error) {
    int file = tr_sanitizer_is_loaded() ? -1 : open(module_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return TR_OK;
    linkage found = {0};
    read_linkage(file, &found);
    close(file);
    if (!is_runtime(found.runtime)) return TR_OK;

    const char *others = getenv("LD_PRELOAD");
    if (others && strstr(others, found.runtime)) {
        return tr_fail(error, TR_ERR_NOT_FOUND, "%s was built with AddressSanitizer, but %s is not installed",
                       module_path, found.runtime);
    }
    tr_string preload = {0};
    tr_string_appendf(&preload, "%s %s", locate_runtime(&found).text, others ? others : "");
    setenv("LD_PRELOAD", preload.data, true);
    tr_string_free(&preload);
    /* The runtimes of gcc 12 and clang 14 crash in some of the address layouts that newer kernels draw. */
    personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    return restart_program(error);
}
