/* Data tables: rows of one struct, by name, from the spreadsheets beside the game. docs/game/tables.md has the formats.
 *
 * A table can be reloaded between ticks, so look it up when you need it. Keep a row's name, not a pointer to it. Every
 * function takes a NULL table for an empty one. */
#pragma once

#include <troupe/world.h>

TR_BEGIN_DECLS

/* A data table. */
typedef struct tr_table tr_table;

#define TR_NO_ROW UINT32_MAX

/* NULL, with a line in the log, if there is no such table or its rows are not of that type. */
TR_API const tr_table *tr_world_table(const tr_world *world, const char *name, const tr_type *row_type);
#define TR_TABLE(Row, world, name) tr_world_table(world, name, TR_TYPE(Row))

/* The row of that name, or NULL. */
TR_API const void *tr_table_find(const tr_table *table, const char *row_name);

/* How many rows it has. */
TR_API uint32_t tr_table_count(const tr_table *table);
/* A row, in the order of the file; NULL past the last. */
TR_API const void *tr_table_row_at(const tr_table *table, uint32_t index);
/* That row's name; NULL past the last. */
TR_API const char *tr_table_row_name_at(const tr_table *table, uint32_t index);

/* The index of a row, drawn with the world's generator. Its chance is in proportion to its member `weight`, a number;
 * if that is NULL, all are alike. TR_NO_ROW if no weight is above zero, or if there is no such member, which is logged.
 */
TR_API uint32_t tr_table_pick(const tr_table *table, tr_world *world, const char *weight);

TR_END_DECLS
