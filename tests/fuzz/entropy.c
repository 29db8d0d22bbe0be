/* Linked in the place of getentropy, so that hash tables take the same paths for the same input in every run. */
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's name.
int __wrap_getentropy(void *bytes, size_t size);

int __wrap_getentropy(void *bytes, size_t size) {
    memset(bytes, 0x5a, size);
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier)
