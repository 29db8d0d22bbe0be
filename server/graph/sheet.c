/* Tables as spreadsheets save them: a header that names members, and then a row on each line. The sheet is read twice,
 * first to see whether its numbers have decimal commas or points. */
#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "reflect/property_defaults.h"
#include "reflect/serialize/file_values.h"
#include "server/graph/csv.h"
#include "server/graph/set.h"

enum { TABLE_BYTES_MAX = 256 << 20 };

typedef struct sheet {
    tr_table *table;
    const tr_struct *row;
    const tr_links *links;
    tr_error *error;

    const char *text, *end;
    char separator;
    tr_csv_reader csv;
    const tr_property *members[TR_CSV_COLUMNS_MAX]; /* by column; NULL where there is none */
    bool is_skipped[TR_CSV_COLUMNS_MAX];
    uint32_t key_column;
    uint32_t comma_line, point_line; /* of the first sure decimal comma and decimal point, or 0 */
} sheet;

static tr_status start(sheet *in, char separator) {
    tr_csv_close(&in->csv);
    tr_csv_open(&in->csv, in->text, in->end, separator, 1);
    return tr_csv_read(&in->csv, in->error);
}

static uint32_t count_member_headings(const sheet *in) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < in->csv.cells.count; i++)
        count += tr_struct_find_loosely(in->row, tr_csv_cell(&in->csv, i)) != NULL;
    return count;
}

/* Excel's "sep=;" line says which. Otherwise it is the one that finds the most members in the header, or else the most
 * columns. */
static void choose_separator(sheet *in) {
    static const char candidates[] = ",;\t|";
    if (in->end - in->text >= 5 && memcmp(in->text, "sep=", 4) == 0 && strchr(candidates, in->text[4])) {
        in->separator = in->text[4];
        in->text += 5;
        return;
    }
    uint32_t best = 0;
    in->separator = ',';
    for (const char *candidate = candidates; *candidate; candidate++) {
        if (start(in, *candidate) != TR_OK) continue;
        uint32_t score = count_member_headings(in) * TR_CSV_COLUMNS_MAX + in->csv.cells.count;
        if (score > best) in->separator = *candidate;
        best = TR_MAX(best, score);
    }
}

static uint32_t find_heading(const sheet *in, const char *heading) {
    for (uint32_t i = 0; i < in->csv.cells.count; i++) {
        if (tr_spelling_same_name(tr_csv_cell(&in->csv, i), heading)) return i;
    }
    return TR_NONE;
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    return length >= strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;
}

static bool sounds_like_a_key(const char *heading) {
    return ends_with(heading, "id") || ends_with(heading, "key") || ends_with(heading, "code") ||
           tr_spelling_same_name(heading, "row name");
}

/* The column that names the rows: the one that the table's "key" gives; Unreal's ---; Name; or else the first. */
static tr_status choose_key_column(sheet *in, const char *key) {
    const char *first = tr_csv_cell(&in->csv, 0);
    in->key_column = find_heading(in, key ? key : "name");
    if (key && in->key_column == TR_NONE)
        return tr_fail(in->error, TR_ERR_NOT_FOUND, "no column is the key, \"%.60s\"", key);
    if (key) return TR_OK;
    if (in->key_column == TR_NONE || strcmp(first, "---") == 0) in->key_column = 0;
    if (in->key_column == 0 || !tr_struct_find_loosely(in->row, "name")) return TR_OK;

    /* Name is a member, and may be only that. */
    const tr_property *member = tr_struct_find_loosely(in->row, first);
    if (!member && sounds_like_a_key(first)) in->key_column = 0;
    if (!member || !(sounds_like_a_key(first) || tr_type_is_textual(member->type))) return TR_OK;
    return tr_fail(
        in->error, TR_ERR_INVALID,
        "either %.60s or %s could name the rows; say which in the table's declaration, as \"key\": \"%.60s\"", first,
        tr_csv_cell(&in->csv, in->key_column), first);
}

/* The key's heading is free, so a slip there would otherwise drop a whole column. */
static tr_status check_key_heading(const sheet *in) {
    const char *heading = tr_csv_cell(&in->csv, in->key_column);
    if (in->members[in->key_column] || tr_spelling_same_name(heading, "name")) return TR_OK;
    tr_near_miss miss = {.word = heading};
    for (uint32_t i = 0; i < in->row->property_count; i++) {
        bool has_column = false;
        for (uint32_t k = 0; k < in->csv.cells.count; k++) has_column |= in->members[k] == in->row->properties[i];
        if (!has_column) tr_near_miss_offer(&miss, in->row->properties[i]->name);
    }
    if (!miss.best || strlen(heading) < 3) return TR_OK;
    return tr_fail(in->error, TR_ERR_NOT_FOUND,
                   "%s has no \"%.60s\"%s If that column only names the rows, call it Name", in->row->name, heading,
                   tr_near_miss_hint(&miss).text);
}

static tr_status add_column(sheet *in, uint32_t column) {
    const char *heading = tr_csv_cell(&in->csv, column);
    const tr_property *member = tr_struct_find_loosely(in->row, heading);
    for (uint32_t i = 0; member && i < column; i++) {
        if (in->members[i] == member) return tr_fail(in->error, TR_ERR_EXISTS, "two columns are %s", member->name);
    }
    in->members[column] = member;
    in->is_skipped[column] = !member && (*heading == '#' || column == in->key_column);
    if (member || !*heading || in->is_skipped[column]) return TR_OK;
    tr_status status =
        tr_properties_miss(in->row->properties, in->row->property_count, in->row->name, heading, in->error);
    return tr_fail_within(in->error, status, "column %u (a heading that starts with # would be skipped)", column + 1);
}

static tr_status read_header(sheet *in, const char *key) {
    TR_TRY(start(in, in->separator));
    if (in->csv.cells.count == 0) return tr_fail(in->error, TR_ERR_INVALID, "the file is empty; it needs a header");
    bool has_name = find_heading(in, "name") != TR_NONE && in->csv.cells.count > 1;
    if (count_member_headings(in) == 0 && !has_name) {
        return tr_fail(in->error, TR_ERR_INVALID,
                       "there is no header row: the first row must be the header, but names no member of %s. Remove "
                       "any title above the header, or add one such as \"name%c%s\"",
                       in->row->name, in->separator, in->row->property_count ? in->row->properties[0]->name : "");
    }
    TR_TRY(choose_key_column(in, key));
    for (uint32_t i = 0; i < in->csv.cells.count; i++) TR_TRY(add_column(in, i));
    return key ? TR_OK : check_key_heading(in);
}

static bool is_number(const tr_property *member) {
    return member && (tr_type_is_integer(member->type) || tr_type_is_real(member->type));
}

static tr_status note_decimal_marks(sheet *in) {
    for (uint32_t i = 0; i < in->csv.cells.count; i++) {
        char mark = is_number(in->members[i]) ? tr_spelling_decimal_mark(tr_csv_cell(&in->csv, i)) : '\0';
        if (mark == ',' && !in->comma_line) in->comma_line = in->csv.record_line;
        if (mark == '.' && !in->point_line) in->point_line = in->csv.record_line;
    }
    return TR_OK;
}

/* What the sheet's other numbers show, or 0. Where commas separate cells, decimals have a point until one does not. */
static char decimal_mark(const sheet *in) {
    if (in->comma_line) return in->point_line ? '\0' : ',';
    return in->point_line || in->separator == ',' ? '.' : '\0';
}

static tr_status read_number(const sheet *in, const tr_type *type, void *value, const char *cell) {
    tr_plain_number plain;
    bool is_ambiguous = tr_spelling_is_ambiguous(cell);
    char group_mark = in->comma_line && !in->point_line ? '.' : in->point_line && !in->comma_line ? ',' : '\0';
    if (is_ambiguous && tr_type_is_integer(type) && group_mark && strchr(cell, group_mark)) {
        const char *mark = strchr(cell, group_mark);
        snprintf(plain.text, sizeof plain.text, "%.*s%.100s", (int)(mark - cell), cell, mark + 1);
        cell = plain.text;
    } else if (is_ambiguous && tr_type_is_real(type)) {
        if (in->comma_line && strchr(cell, '.')) {
            return tr_fail(
                in->error, TR_ERR_INVALID,
                "line %u has a decimal comma, so the point in line %u may group thousands; use one of them throughout",
                in->comma_line, in->csv.record_line);
        }
        TR_TRY(tr_spelling_plain_number(cell, decimal_mark(in), &plain, in->error));
        cell = plain.text;
    }
    return tr_value_from_text(type, value, cell, NULL, in->error);
}

/* Where decimals may have commas, (0,5) could be one number or two. A struct with all of its members cannot be misread.
 */
static tr_status check_list(const sheet *in, const tr_type *type, const char *cell) {
    bool may_have_commas = in->comma_line || (in->separator == ';' && !in->point_line);
    if (!may_have_commas || strpbrk(cell, ".\"") || !tr_type_holds_reals(type)) return TR_OK;
    uint32_t items = 1, between_digits = 0;
    for (const char *at = strchr(cell, ','); at; at = strchr(at + 1, ',')) {
        items++;
        between_digits += at > cell && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
    }
    if (between_digits == 0 || (type->structure && items == type->structure->property_count && !strchr(cell, ' ')))
        return TR_OK;
    return tr_fail(
        in->error, TR_ERR_INVALID,
        "\"%.60s\" could be read in two ways; in a list, write decimals with a point, and a space after each comma",
        cell);
}

/* Unreal exports text as NSLOCTEXT("space", "key", "words") or INVTEXT("words"). */
static tr_status read_localized_text(const sheet *in, tr_text *text, const char *cell) {
    const tr_type *list = tr_registry_type(NULL, "array<string>", NULL);
    tr_array parts = {0};
    tr_status status = tr_value_from_text(list, &parts, strchr(cell, '('), NULL, in->error);
    if (parts.count > 0) tr_value_copy(list->element, &text->string, tr_array_at(list, &parts, parts.count - 1));
    tr_value_destroy(list, &parts);
    return status;
}

static tr_status read_cell(const sheet *in, const tr_type *type, void *value, const char *cell) {
    if (tr_type_is_integer(type) || tr_type_is_real(type)) return read_number(in, type, value, cell);
    if (!tr_type_is_textual(type)) {
        TR_TRY(check_list(in, type, cell));
        return tr_value_from_text_with_defaults(type, value, value, cell, in->links, in->error);
    }
    if (type->kind == TR_KIND_NAME) {
        *(tr_name *)value = tr_name_intern(cell);
        return TR_OK;
    }
    if (strncmp(cell, "NSLOCTEXT(", 10) == 0 || strncmp(cell, "INVTEXT(", 8) == 0)
        return read_localized_text(in, value, cell);
    tr_string_set(value, cell);
    return TR_OK;
}

static bool is_sum_of_rows_above(const tr_table *table, const tr_property *member) {
    uint32_t count = tr_map_count(&table->rows);
    double sum = 0, last = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += last;
        last = tr_value_get_real(member->type, tr_member_at(tr_map_value_at(table->type, &table->rows, i), member));
    }
    return count > 2 && last != 0 && fabs(sum - last) <= 1e-3 * fabs(last);
}

/* A spreadsheet's sums would pass for one more row, and be listed and picked. */
static tr_status check_for_totals(const sheet *in) {
    static const char *const names[] = {"total", "totals", "grand total", "subtotal", "sum"};
    const char *name = tr_csv_cell(&in->csv, in->key_column);
    bool is_called_so = false;
    for (size_t i = 0; i < TR_COUNT(names); i++) is_called_so |= tr_spelling_same_name(name, names[i]);
    for (uint32_t i = 0; is_called_so && i < in->csv.cells.count; i++) {
        if (!is_number(in->members[i]) || !is_sum_of_rows_above(in->table, in->members[i])) continue;
        return tr_fail(in->error, TR_ERR_INVALID,
                       "\"%s\" adds up the rows above it; remove it, or rename it if it is a row", name);
    }
    return TR_OK;
}

static tr_status read_row(sheet *in) {
    tr_table *table = in->table;
    if ((uint64_t)tr_map_count(&table->rows) * table->type->element->size > TABLE_BYTES_MAX) {
        return tr_fail(in->error, TR_ERR_LIMIT, "the rows take more than %d MiB", TABLE_BYTES_MAX >> 20);
    }
    void *row = tr_table_add_row(table, tr_csv_cell(&in->csv, in->key_column), in->error);
    if (!row) return in->error->status;
    for (uint32_t i = 0; i < in->csv.cells.count; i++) {
        const tr_property *member = in->members[i];
        const char *cell = tr_csv_cell(&in->csv, i);
        if (!*cell || in->is_skipped[i]) continue;
        if (!member) return tr_fail(in->error, TR_ERR_INVALID, "column %u has a value but no heading", i + 1);
        tr_status status = read_cell(in, member->type, tr_member_at(row, member), cell);
        if (status != TR_OK) return tr_fail_within(in->error, status, "column %s", member->name);
        status = tr_property_check(member, tr_member_at(row, member), in->error);
        if (status != TR_OK) return tr_fail(in->error, status, "column %s", in->error->message);
    }
    return check_for_totals(in);
}

static tr_status for_each_row(sheet *in, tr_status (*visit)(sheet *in)) {
    TR_TRY(start(in, in->separator));
    for (;;) {
        TR_TRY(tr_csv_read(&in->csv, in->error));
        if (in->csv.cells.count == 0) return TR_OK;
        TR_TRY(visit(in));
    }
}

static tr_status read_sheet(sheet *in, const char *key) {
    choose_separator(in);
    TR_TRY(read_header(in, key));
    TR_TRY(for_each_row(in, note_decimal_marks));
    return for_each_row(in, read_row);
}

tr_status tr_table_read_sheet(tr_table *table, tr_bytes text, const char *key, const tr_links *links, tr_error *error) {
    sheet in = {table, table->type->element->structure, links, error, .text = tr_bytes_chars(text)};
    in.end = in.text + text.size;
    tr_status status = read_sheet(&in, key);
    if (status != TR_OK) tr_fail_within(error, status, "line %u", in.csv.record_line);
    tr_csv_close(&in.csv);
    return status;
}
