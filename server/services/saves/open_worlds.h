/* Which worlds open again at the next start, beyond those in the settings. Each has a note in its folder of saves, so
 * the note goes wherever the folder is moved. All of this blocks. */
#pragma once

#include "base/file.h"
#include "server/host/host.h"

/* Both are durable on return, and cheap if there is nothing to change. "" is the daemon's own level. */
tr_status tr_roster_add(const char *folder, const char *level_file, tr_error *error);
tr_status tr_roster_remove(const char *folder, tr_error *error);

/* `level` is NULL for the daemon's own, and is only lent. */
typedef tr_status tr_roster_visitor(tr_host *host, const char *world, tr_level *level, tr_error *error);

/* Visits the noted worlds under `saves` by name, but for those in the settings. It stops at the first error. */
tr_status tr_roster_visit(tr_host *host, const char *saves, tr_roster_visitor *visitor, tr_error *error);
