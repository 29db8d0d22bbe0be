/* A game's custom move steps, for bots that predict. */
#pragma once

#include <troupe/motion.h>

/* Loads a shared library that has TR_EXPORT_STEPS, such as the game's module, for the rest of the process's life. The
 * list ends with NULL. */
tr_status tr_bots_load_steps(const char *path, const tr_custom_step *const **steps, tr_error *error);
