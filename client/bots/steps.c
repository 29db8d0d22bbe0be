#include "client/bots/steps.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/try.h"
#include "replication/physics/custom_step.h"

tr_status tr_bots_load_steps(const char *path, const tr_custom_step *const **steps, tr_error *error) {
    /* Without a slash, dlopen would search the system's folders and not this one. */
    char local[PATH_MAX];
    snprintf(local, sizeof local, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(local, RTLD_NOW | RTLD_LOCAL);
    if (!library) return tr_fail(error, TR_ERR_IO, "%s", dlerror());

    *steps = dlsym(library, "troupe_steps");
    if (!*steps) return tr_fail(error, TR_ERR_NOT_FOUND, "%s has no TR_EXPORT_STEPS", path);
    for (const tr_custom_step *const *step = *steps; *step; step++) TR_TRY(tr_custom_step_check(*step, error));
    return TR_OK;
}
