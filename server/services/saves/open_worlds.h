/* Which worlds open again at the next start, beyond those in the settings. Each has an open.json in its folder of
 * saves, which goes wherever the folder is moved. All of this blocks. */
#pragma once

#include "base/file.h"
#include "server/host/host.h"

/* What a marker holds of an instance, as a new reference. NULL for NULL. This one does not block. */
json_t *tr_open_worlds_describe(const tr_instance *instance);

/* These are durable on return, and cheap if there is nothing to change. "" is the daemon's own level. */
tr_status tr_open_worlds_replace(const char *folder, const char *level_file, json_t *instance, tr_error *error);
/* Keeps the instance of the marker that is there. */
tr_status tr_open_worlds_add(const char *folder, const char *level_file, tr_error *error);
tr_status tr_open_worlds_remove(const char *folder, tr_error *error);

bool tr_world_is_in_settings(const tr_host *host, const char *world);

/* The level and its file are NULL for the daemon's own, and the instance for a world that is none. All are only lent.
 */
typedef tr_status tr_open_world_visitor(tr_host *host, const char *world, const char *level_file, tr_level *level,
                                        const tr_instance *instance, tr_error *error);

/* Visits the marked worlds under `saves` by name, but for those in the settings. It stops at the first error. */
tr_status tr_open_worlds_visit(tr_host *host, const char *saves, tr_open_world_visitor *visitor, tr_error *error);
