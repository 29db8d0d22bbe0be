/* Linked in the place of getrandom, so that hash tables take the same paths for the same input in every run. */
#include <string.h>
#include <sys/types.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's name.
ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags);

ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags) {
    (void)flags;
    memset(bytes, 0x5a, size);
    return (ssize_t)size;
}
// NOLINTEND(bugprone-reserved-identifier)
