#include "base/table_output.h"

#include <ctype.h>
#include <troupe/json_tree.h>

#include "base/console.h"
#include "base/memory.h"

enum { COLUMNS_MAX = 12, GAP = 2 };

static void set_cell(tr_string *cell, const json_t *value) {
    tr_string raw = {0};
    if (json_is_string(value)) {
        tr_string_append(&raw, json_string_value(value), json_string_length(value));
    } else if (value && !json_is_null(value)) {
        tr_json_print(value, 0, &raw);
    } else {
        tr_string_set(&raw, "-");
    }
    tr_string_set(cell, "");
    tr_append_inert(cell, tr_string_text(&raw), raw.length);
    tr_string_free(&raw);
}

static const json_t *member_at(const json_t *row, const char *key) {
    const char *dot = strchr(key, '.');
    return dot ? json_object_get(json_object_getn(row, key, (size_t)(dot - key)), dot + 1) : json_object_get(row, key);
}

static int width_of(const tr_string *cell) {
    int width = 0;
    for (uint32_t i = 0; i < cell->length; i++) width += (cell->data[i] & 0xc0) != 0x80;
    return width;
}

static void print_row(const json_t *row, const char *const *keys, const int *widths) {
    tr_string cell = {0};
    for (int column = 0; keys[column]; column++) {
        set_cell(&cell, member_at(row, keys[column]));
        printf("%s%*s", tr_string_text(&cell), keys[column + 1] ? widths[column] + GAP - width_of(&cell) : 0, "");
    }
    putchar('\n');
    tr_string_free(&cell);
}

void tr_print_table(const json_t *rows, const char *const *keys) {
    int widths[COLUMNS_MAX] = {0};
    tr_string cell = {0};
    size_t i;
    const json_t *row;
    for (int column = 0; keys[column]; column++) {
        const char *dot = strchr(keys[column], '.'), *title = dot ? dot + 1 : keys[column];
        int length = widths[column] = (int)strlen(title);
        json_array_foreach(rows, i, row) {
            set_cell(&cell, member_at(row, keys[column]));
            widths[column] = TR_MAX(widths[column], width_of(&cell));
        }
        for (int at = 0; at < length; at++) putchar(toupper(title[at]));
        printf("%*s", keys[column + 1] ? widths[column] + GAP - length : 0, keys[column + 1] ? "" : "\n");
    }
    json_array_foreach(rows, i, row) print_row(row, keys, widths);
    tr_string_free(&cell);
}

void tr_print_members(const json_t *object) {
    int width = 0;
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)object, key, value) width = TR_MAX(width, (int)strlen(key));

    tr_string cell = {0};
    json_object_foreach((json_t *)object, key, value) {
        set_cell(&cell, value);
        tr_console_print(stdout, "%-*s%s", width + GAP, key, tr_string_text(&cell));
    }
    tr_string_free(&cell);
}

void tr_print_value(const json_t *value) {
    if (json_is_string(value)) {
        tr_console_print(stdout, "%s", json_string_value(value));
    } else {
        tr_console_print_json(stdout, value);
    }
}
