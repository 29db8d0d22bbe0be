/* What a level holds, for people and for scripts. */
#pragma once

#include <jansson.h>
#include <troupe/status.h>

/* It reads the meshes too, and needs no game. NULL on failure. */
json_t *tr_level_describe(const char *path, tr_error *error);
void tr_level_print_description(const json_t *description);
