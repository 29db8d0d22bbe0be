/* The world from above, in characters: X to the right and Y up. A cell is twice as tall as it is wide. */
#pragma once

#include <troupe/client.h>

enum { TR_MAP_COLUMNS_MAX = 400, TR_MAP_ROWS_MAX = 150 };

typedef struct tr_map_cell {
    char glyph;
    uint8_t colour; /* the terminal's number for it */
    uint8_t layer;  /* the highest is shown */
} tr_map_cell;

typedef struct tr_world_map {
    int columns, rows;
    float column_m;
    tr_vec3 centre; /* follows the pawn, while there is one */
    tr_map_cell cells[TR_MAP_ROWS_MAX][TR_MAP_COLUMNS_MAX];
} tr_world_map;

void tr_world_map_paint(tr_world_map *map, const tr_client *client);
void tr_world_map_append_row(const tr_world_map *map, int row, tr_string *out);
/* The letter that stands for a replica, or 0 if it is not drawn as one. */
char tr_world_map_glyph(const tr_replica *replica);
