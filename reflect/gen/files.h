/* Puts a run's outputs on disk. Both suit gen_attempt. */
#pragma once

#include "reflect/gen/run.h"

/* `subject` is the folder. A file that would not change is left alone, and one that would is replaced whole. */
void gen_write_outputs(gen_run *run, void *subject);

/* `subject` is the file's path: a rule for make that has the file itself depend on each header that was read. */
void gen_write_depfile(gen_run *run, void *subject);
