/* AddressSanitizer, asked at run time: a game may have been built with it although Troupe was not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#if defined(__ELF__)
/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's own names. They are NULL unless its runtime is loaded. */
__attribute__((weak, visibility("default"))) int __asan_address_is_poisoned(void const volatile *address);
__attribute__((weak, visibility("default"))) void __sanitizer_set_death_callback(void (*callback)(void));
/* NOLINTEND(bugprone-reserved-identifier) */

static inline bool tr_sanitizer_is_loaded(void) {
    return __asan_address_is_poisoned != NULL;
}

/* Called after its report, just before it ends the process. */
static inline void tr_sanitizer_on_death(void (*callback)(void)) {
    if (tr_sanitizer_is_loaded()) __sanitizer_set_death_callback(callback);
}
#else
static inline bool tr_sanitizer_is_loaded(void) {
    return false;
}
#endif
