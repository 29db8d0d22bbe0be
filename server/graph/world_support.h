/* What a world does for graphs. */
#pragma once

#include <troupe/world.h>

#include "base/export.h"
#include "server/graph/loader.h"

/* For tr_graph_options.log. A graph can fail every tick, so its lines are limited. */
TR_INTERNAL void tr_world_log_for_graph(void *user, const void *self, const char *text);

/* After a revision is installed: objects start to use the Tick and the network hooks that their classes have gained. */
TR_INTERNAL void tr_world_refresh_graphs(tr_world *world);

/* Before a revision is installed: appends to `losses` each wait of the world that it could not carry on, after "; " if
 * it is not the first. Waits that are lost for one cause are listed once. */
TR_INTERNAL void tr_world_list_lost_waits(const tr_world *world, const tr_graph_revision *revision, tr_string *losses);
