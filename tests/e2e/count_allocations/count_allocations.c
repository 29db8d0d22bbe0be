/* Preloaded into a daemon, this counts its allocations in the file that ALLOCATION_COUNT_FILE names. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name): glibc's own names.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static atomic_ullong before_start, *counter = &before_start;

__attribute__((constructor)) static void start(void) {
    const char *path = getenv("ALLOCATION_COUNT_FILE");
    int file = path ? open(path, O_RDWR) : -1;
    counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (counter == MAP_FAILED) abort();
    close(file);
}

EXPORTED void *malloc(size_t size) {
    ++*counter;
    return __libc_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size) {
    ++*counter;
    return __libc_calloc(count, size);
}

EXPORTED void *realloc(void *memory, size_t size) {
    ++*counter;
    return __libc_realloc(memory, size);
}

EXPORTED int posix_memalign(void **memory, size_t alignment, size_t size) {
    ++*counter;
    *memory = __libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
