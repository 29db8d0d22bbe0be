/* Loading a copy of the file would be simpler, but $ORIGIN, dladdr, debuggers and core dumps all need its true path. */
#include "server/host/module_detach.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

typedef struct page_range {
    char *start;
    size_t size;
} page_range;

typedef struct search {
    const char *path;
    char *folder;
    bool is_past_module;
    tr_status status;
    tr_error *error;
} search;

static uintptr_t page_start(uintptr_t address) {
    return address - address % (uintptr_t)getpagesize();
}

/* From the page that holds the segment's start, up to but not including the page that holds `end`. */
static page_range pages_of(const struct dl_phdr_info *object, const ElfW(Phdr) * segment, uintptr_t end) {
    uintptr_t start = page_start(object->dlpi_addr + segment->p_vaddr);
    end = page_start(object->dlpi_addr + segment->p_vaddr + end);
    return (page_range){(char *)start, end - start}; /* NOLINT(performance-no-int-to-ptr) */
}

/* Through a file in memory, because systemd's MemoryDenyWriteExecute forbids making anonymous memory executable. The
 * write is a bare system call, because AddressSanitizer would object to a read of the gaps between variables. */
static bool remap_from_copy(page_range pages, int protection) {
    int copy = memfd_create("game", MFD_CLOEXEC);
    if (copy < 0) return false;
    bool is_done = syscall(SYS_write, copy, pages.start, pages.size) == (long)pages.size &&
                   mmap(pages.start, pages.size, protection, MAP_PRIVATE | MAP_FIXED, copy, 0) != MAP_FAILED;
    close(copy);
    return is_done;
}

static bool detach_object(const struct dl_phdr_info *object) {
    const ElfW(Phdr) *end = object->dlpi_phdr + object->dlpi_phnum;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < end; segment++) {
        if (segment->p_type != PT_LOAD || segment->p_filesz == 0) continue;
        int protection =
            PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
        page_range pages = pages_of(object, segment, segment->p_filesz + (uintptr_t)getpagesize() - 1);
        if (!remap_from_copy(pages, protection)) return false;
    }
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < end; segment++) {
        if (segment->p_type != PT_GNU_RELRO) continue;
        page_range pages = pages_of(object, segment, segment->p_memsz);
        mprotect(pages.start, pages.size, PROT_READ);
    }
    return true;
}

/* The loader lists objects in the order of loading, so the libraries that only the module needs come after it. */
static int visit_object(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    search *self = user;
    char *path = realpath(object->dlpi_name, NULL);
    if (!path) return 0;
    self->is_past_module |= strcmp(path, self->path) == 0;
    bool is_games = self->is_past_module && strncmp(path, self->folder, strlen(self->folder)) == 0;
    if (is_games && !detach_object(object)) self->status = tr_file_fail(self->error, "copy into memory", path);
    free(path);
    return 0;
}

tr_status tr_module_detach(const char *path, tr_error *error) {
    char *whole = realpath(path, NULL);
    if (!whole) return tr_file_fail(error, "find", path);
    tr_file_name folder = tr_file_in(tr_folder_of(whole).text, "");
    search self = {.path = whole, .folder = folder.text, .error = error};
    dl_iterate_phdr(visit_object, &self);
    free(whole);
    return self.status;
}
