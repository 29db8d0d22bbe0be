/* Tables as game code and graphs see them. */
#include <troupe/table.h>

#include "reflect/serialize/file_values.h"
#include "server/graph/set.h"
#include "server/graph/world_functions.generated.h"
#include "server/world/world.h"

static const tr_table *find_table(const tr_world *world, const char *name) {
    const tr_graph_set *set = world->game->options.graphs;
    return set ? tr_string_map_get(&set->installed->tables, name) : NULL;
}

static tr_hint nearest_table(const tr_world *world, const char *name) {
    const tr_graph_set *set = world->game->options.graphs;
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; set && tr_graph_set_table_at(set, i); i++)
        tr_near_miss_offer(&miss, tr_graph_set_table_at(set, i)->name);
    return tr_near_miss_hint(&miss);
}

const tr_table *tr_world_table(const tr_world *world, const char *name, const tr_type *row_type) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK || !name || !row_type) return NULL;
    const tr_table *table = find_table(world, name);
    if (table && table->type->element == row_type) return table;
    if (table) {
        tr_world_log_limited((tr_world *)world, "tr_world_table: the rows of %s are %s, not %s", name,
                             table->type->element->name, row_type->name);
    } else {
        tr_world_log_limited((tr_world *)world, "tr_world_table: there is no table \"%.60s\"%s", name,
                             nearest_table(world, name).text);
    }
    return NULL;
}

const void *tr_table_find(const tr_table *table, const char *row_name) {
    tr_string key = tr_string_borrow(row_name);
    return table ? tr_map_find(table->type, &table->rows, &key) : NULL;
}

uint32_t tr_table_count(const tr_table *table) {
    return table ? tr_map_count(&table->rows) : 0;
}

const void *tr_table_row_at(const tr_table *table, uint32_t index) {
    return table ? tr_map_value_at(table->type, &table->rows, index) : NULL;
}

const char *tr_table_row_name_at(const tr_table *table, uint32_t index) {
    return index < tr_table_count(table) ? tr_string_text(tr_map_key_at(table->type, &table->rows, index)) : NULL;
}

const tr_property *tr_table_weight(const tr_type *row_type, const char *name, tr_error *error) {
    const tr_struct *row = row_type->structure;
    const tr_property *member = tr_struct_find_loosely(row, name);
    if (member && (tr_type_is_integer(member->type) || tr_type_is_real(member->type))) return member;
    if (member) {
        tr_fail(error, TR_ERR_TYPE, "%s.%s is not a number", row->name, member->name);
    } else {
        tr_properties_miss(row->properties, row->property_count, row->name, name, error);
    }
    return NULL;
}

static double weight_at(const tr_table *table, const tr_property *weight, uint32_t index) {
    return weight ? fmax(tr_value_get_real(weight->type, tr_member_at(tr_table_row_at(table, index), weight)), 0) : 1;
}

uint32_t tr_table_pick(const tr_table *table, tr_world *world, const char *weight) {
    if (TR_GUARD_WORLD(TR_CHANGES, world) != TR_OK || !table) return TR_NO_ROW;
    tr_error error;
    const tr_property *member = weight ? tr_table_weight(table->type->element, weight, &error) : NULL;
    if (weight && !member) {
        tr_world_log_limited(world, "tr_table_pick: %s", error.message);
        return TR_NO_ROW;
    }
    double total = 0;
    for (uint32_t i = 0; i < tr_table_count(table); i++) total += weight_at(table, member, i);

    /* If rounding leaves some over, it goes to the last row that can be picked. */
    double left = tr_random_between(&world->random, 0, total);
    uint32_t picked = TR_NO_ROW;
    for (uint32_t i = 0; i < tr_table_count(table) && left >= 0; i++) {
        if (weight_at(table, member, i) > 0) picked = i;
        left -= weight_at(table, member, i);
    }
    return picked;
}

const char *tr_graph_PickRow(tr_world *world, const char *table, const char *weight) {
    const tr_table *found = find_table(world, table);
    return tr_table_row_name_at(found, tr_table_pick(found, world, *weight ? weight : NULL));
}
