/* Tables as spreadsheets save them. The first column names the rows, and the header names the others' members. */
#include "base/utf8.h"
#include "server/graph/set.h"

enum { COLUMNS_MAX = 1024, TABLE_BYTES_MAX = 256 << 20 };

typedef struct sheet {
    const char *at, *end;
    char separator;
    uint32_t line, record_line;
    TR_VECTOR(tr_string) cells; /* of the current record */
    TR_VECTOR(const tr_property *) columns;
    bool ignored[COLUMNS_MAX];
    uint32_t name_column;
    uint32_t comma_line, point_line; /* where a decimal comma, and a point that may group thousands, were seen */
    tr_error *error;
} sheet;

static const char *cell_text(const sheet *in, uint32_t column) {
    return column < in->cells.count ? tr_string_text(&in->cells.items[column]) : "";
}

static bool at_line_end(const sheet *in) {
    return in->at == in->end || *in->at == '\n' || *in->at == '\r';
}

static void skip_line_end(sheet *in) {
    if (in->at < in->end && *in->at == '\r') in->at++;
    if (in->at < in->end && *in->at == '\n') in->at++;
    in->line++;
}

/* The length of the space, tab or no-break space at `at`, or 0. */
static size_t blank_length(const sheet *in, const char *at) {
    if (at == in->end || *at == in->separator) return 0;
    return *at == ' ' || *at == '\t' ? 1 : in->end - at >= 2 && memcmp(at, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

static void skip_blanks(sheet *in) {
    for (size_t length; (length = blank_length(in, in->at)) != 0;) in->at += length;
}

static tr_status read_quoted(sheet *in, tr_string *cell) {
    for (in->at++; in->at < in->end;) {
        if (at_line_end(in)) {
            skip_line_end(in);
            tr_string_append(cell, "\n", 1);
        } else if (*in->at != '"' || (++in->at < in->end && *in->at == '"')) {
            tr_string_append(cell, in->at++, 1);
        } else {
            skip_blanks(in);
            if (at_line_end(in) || *in->at == in->separator) return TR_OK;
            return tr_fail(in->error, TR_ERR_INVALID, "text follows a closing quote; a quote inside a cell is doubled");
        }
    }
    return tr_fail(in->error, TR_ERR_INVALID, "a quote is never closed");
}

static tr_status read_cell(sheet *in, tr_string *cell) {
    skip_blanks(in);
    if (in->at < in->end && *in->at == '"') return read_quoted(in, cell);
    const char *start = in->at, *stop = start;
    for (; !at_line_end(in) && *in->at != in->separator; skip_blanks(in)) stop = ++in->at;
    tr_string_set_bytes(cell, start, (size_t)(stop - start));
    return TR_OK;
}

static void clear_cells(sheet *in) {
    while (in->cells.count > 0) tr_string_free(&tr_vector_pop(&in->cells));
}

static tr_status read_line(sheet *in) {
    in->record_line = in->line;
    for (;; in->at++) {
        if (in->cells.count == COLUMNS_MAX)
            return tr_fail(in->error, TR_ERR_LIMIT, "more than %d columns", COLUMNS_MAX);
        tr_vector_push(&in->cells, (tr_string){0});
        TR_TRY(read_cell(in, &in->cells.items[in->cells.count - 1]));
        if (at_line_end(in)) break;
    }
    skip_line_end(in);
    while (in->cells.count > 0 && !*cell_text(in, in->cells.count - 1)) tr_string_free(&tr_vector_pop(&in->cells));
    return TR_OK;
}

/* The next record that holds anything. At the end there are no cells. */
static tr_status read_record(sheet *in) {
    clear_cells(in);
    while (in->cells.count == 0 && in->at < in->end) TR_TRY(read_line(in));
    return TR_OK;
}

/* Excel's "sep=;" line says which; else it is the commonest of the three in the first line that has any. */
static void choose_separator(sheet *in) {
    in->separator = ',';
    if (in->end - in->at >= 5 && memcmp(in->at, "sep=", 4) == 0 && strchr(",;\t|", in->at[4])) {
        in->separator = in->at[4];
        while (!at_line_end(in)) in->at++;
        return;
    }
    static const char candidates[] = ",;\t|";
    uint32_t counts[sizeof candidates] = {0}, most = 0;
    for (const char *at = in->at; at < in->end && !(most > 0 && (*at == '\n' || *at == '\r')); at++) {
        const char *found = strchr(candidates, *at);
        if (!found || ++counts[found - candidates] <= most) continue;
        most++;
        in->separator = *at;
    }
}

static const tr_property *member_for(const tr_struct *row, const char *heading) {
    const tr_property *found = tr_struct_find_property(row, heading);
    for (uint32_t i = 0; i < row->property_count && !found; i++) {
        const char *shown = tr_meta_find(&row->properties[i]->meta, "DisplayName");
        bool fits =
            tr_graph_same_name(row->properties[i]->name, heading) || (shown && tr_graph_same_name(shown, heading));
        if (fits) found = row->properties[i];
    }
    return found;
}

static tr_status add_column(sheet *in, const tr_struct *row, uint32_t column) {
    const char *heading = cell_text(in, column);
    const tr_property *member = member_for(row, heading);
    for (uint32_t i = 0; member && i < in->columns.count; i++) {
        if (in->columns.items[i] == member)
            return tr_fail(in->error, TR_ERR_EXISTS, "two columns are %s", member->name);
    }
    tr_vector_push(&in->columns, member);
    in->ignored[column] = !member && (*heading == '#' || column == in->name_column);
    if (member || !*heading || in->ignored[column]) return TR_OK;
    tr_status status = tr_properties_miss(row->properties, row->property_count, row->name, heading, in->error);
    return tr_fail_within(in->error, status, "column %u (a heading that starts with # would be skipped)", column + 1);
}

static tr_status read_header(sheet *in, const tr_struct *row) {
    TR_TRY(read_record(in));
    if (in->cells.count == 0) return tr_fail(in->error, TR_ERR_INVALID, "the file is empty; it needs a header");
    /* A column called Name names the rows wherever it stands. */
    for (uint32_t i = in->cells.count; i-- > 0;) {
        if (tr_graph_same_name(cell_text(in, i), "name")) in->name_column = i;
    }
    bool has_member = false;
    for (uint32_t i = 0; i < in->cells.count; i++) {
        TR_TRY(add_column(in, row, i));
        has_member |= in->columns.items[i] != NULL;
    }
    if (has_member) return TR_OK;
    return tr_fail(in->error, TR_ERR_INVALID, "the first row must be the header, but names no member of %s", row->name);
}

/* Whether the mark, with a short number before it and three digits after, could be grouping thousands. */
static bool may_group(const char *text, const char *mark) {
    const char *digits = text + (*text == '-' || *text == '+');
    return mark - digits <= 3 && *digits != '0' && mark > digits && strspn(mark + 1, "0123456789") == 3 && !mark[4];
}

/* Takes 1,5 for 1.5, and refuses what could be read in two ways. */
static tr_status mend_number(sheet *in, const tr_type *type, char *text) {
    char *comma = strchr(text, ','), *point = strchr(text, '.');
    bool point_may_group = !comma && point && may_group(text, point);
    bool is_unclear =
        comma ? point || strchr(comma + 1, ',') || may_group(text, comma) : point_may_group && tr_type_is_integer(type);
    if (is_unclear) {
        return tr_fail(in->error, TR_ERR_INVALID,
                       "\"%.40s\" could be read in two ways; use no thousands separator, and a point for decimals",
                       text);
    }
    if (comma) in->comma_line = in->record_line;
    if (point_may_group) in->point_line = in->record_line;
    if (comma) *comma = '.';
    if (!in->comma_line || !in->point_line) return TR_OK;
    return tr_fail(
        in->error, TR_ERR_INVALID,
        "line %u has a decimal comma, so the point in line %u may group thousands; use one of them throughout",
        in->comma_line, in->point_line);
}

static tr_status read_value(sheet *in, const tr_property *member, void *value, tr_string *cell, const tr_links *links) {
    if (member->type->kind == TR_KIND_NAME) {
        *(tr_name *)value = tr_name_intern(cell->data);
    } else if (tr_type_is_textual(member->type)) {
        tr_string_set(value, cell->data);
    } else {
        if (tr_type_is_integer(member->type) || tr_type_is_real(member->type)) {
            TR_TRY(mend_number(in, member->type, cell->data));
        }
        TR_TRY(tr_value_from_text_with_defaults(member->type, value, value, cell->data, links, in->error));
    }
    return tr_property_check(member, value, in->error);
}

static tr_status read_row(sheet *in, tr_data_table *table, const tr_links *links) {
    if ((uint64_t)tr_map_count(&table->rows) * table->type->element->size > TABLE_BYTES_MAX) {
        return tr_fail(in->error, TR_ERR_LIMIT, "the rows take more than %d MiB", TABLE_BYTES_MAX >> 20);
    }
    void *row = tr_table_add_row(table, cell_text(in, in->name_column), in->error);
    if (!row) return in->error->status;
    for (uint32_t i = 0; i < in->cells.count; i++) {
        const tr_property *member = i < in->columns.count ? in->columns.items[i] : NULL;
        if (!*cell_text(in, i) || in->ignored[i]) continue;
        if (!member) return tr_fail(in->error, TR_ERR_INVALID, "column %u has a value but no heading", i + 1);
        tr_status status = read_value(in, member, tr_member_at(row, member), &in->cells.items[i], links);
        if (status != TR_OK) return tr_fail_within(in->error, status, "column %s", member->name);
    }
    return TR_OK;
}

static tr_status read_sheet(sheet *in, tr_data_table *table, const tr_links *links) {
    choose_separator(in);
    TR_TRY(read_header(in, table->type->element->structure));
    for (;;) {
        TR_TRY(read_record(in));
        if (in->cells.count == 0) return TR_OK;
        TR_TRY(read_row(in, table, links));
    }
}

tr_status tr_table_read_csv(tr_data_table *table, const tr_graph_file *file, const tr_links *links, tr_error *error) {
    if (memchr(file->text, '\0', file->size) || !tr_utf8_valid(file->text, file->size)) {
        return tr_fail(error, TR_ERR_INVALID, "it is not UTF-8 text; in a spreadsheet, save it as \"CSV UTF-8\"");
    }
    size_t mark = tr_utf8_mark_size(file->text, file->size);
    sheet in = {.at = file->text + mark, .end = file->text + file->size, .line = 1, .record_line = 1, .error = error};
    tr_status status = read_sheet(&in, table, links);
    clear_cells(&in);
    tr_vector_free(&in.cells);
    tr_vector_free(&in.columns);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "line %u", in.record_line);
}
