/* What a world does for graphs. */
#pragma once

#include <troupe/world.h>

#include "base/export.h"
#include "server/graph/loader.h"

/* For tr_graph_options.log. A graph can fail every tick, so its lines are limited. */
TR_INTERNAL void tr_world_log_for_graph(void *user, const void *self, const char *text);

/* After a revision is installed: an object whose class has gained Tick starts to tick. */
TR_INTERNAL void tr_world_refresh_graphs(tr_world *world);
