/* Keeping a loaded game safe from a new build that is copied over its file. */
#pragma once

#include <troupe/status.h>

/* The loader maps a module straight from its file, so writing to the file changes the running code, and truncating it,
 * as cp does, discards even the pages that the process had made its own. This moves the module, and any library that
 * lies beside it, onto copies in memory, at the same addresses. No other thread may be running their code. */
tr_status tr_module_detach(const char *path, tr_error *error);
