/* What `troupe join` shows on a terminal: figures, the map, the pawn's properties, recent events and a bottom line.
 * Everything that came from the server passes through tr_append_inert. */
#pragma once

#include "client/cli/map.h"

enum { TR_SCREEN_LOG_LINES = 5 };

typedef struct tr_screen {
    tr_world_map map;
    tr_string log[TR_SCREEN_LOG_LINES]; /* oldest first */
    tr_string frame, shown;
    tr_client_stats sampled;
    uint64_t sampled_ns;
    double down_per_s, up_per_s, updates_per_s;
} tr_screen;

void tr_screen_log(tr_screen *screen, const char *line);
void tr_screen_draw(tr_screen *screen, tr_client *client, const char *hint, const char *bottom_line);
void tr_screen_free(tr_screen *screen);
