/* The section "jobs" of a save. */
#pragma once

#include "server/world/save/saved_world.h"
#include "server/world/save/writer.h"

void tr_save_write_jobs(tr_save_writer *to);
/* Finds the losses. */
void tr_save_check_jobs(tr_save *save);
/* `links` makes null of a reference that the save does not hold. */
void tr_save_restore_jobs(tr_save *save, tr_world *world, const tr_links *links);
