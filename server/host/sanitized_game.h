/* Running a game that was built with AddressSanitizer in a program that was not. */
#pragma once

#include <troupe/status.h>

/* The sanitizer's runtime must be the first library of a process. So if the module needs it and it is not loaded, this
 * starts the program again with it preloaded, and returns only if that fails. Call it before doing anything that must
 * not happen twice. A file that is not a module is left for tr_module_open to refuse. */
tr_status tr_preload_sanitizer_for(const char *module_path, tr_error *error);
