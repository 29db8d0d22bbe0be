#include "server/graph/csv.h"

#include "base/try.h"

#define NO_BREAK_SPACE "\u00a0"

void tr_csv_open(tr_csv_reader *reader, const char *text, const char *end, char separator, uint32_t line) {
    *reader = (tr_csv_reader){.at = text, .end = end, .line = line, .record_line = line};
    csv_init(&reader->parser, 0);
    csv_set_delim(&reader->parser, (unsigned char)separator);
    csv_set_blk_size(&reader->parser, 1 << 16);
}

static void clear_cells(tr_csv_reader *reader) {
    while (reader->cells.count > 0) tr_string_free(&tr_vector_pop(&reader->cells));
}

void tr_csv_close(tr_csv_reader *reader) {
    clear_cells(reader);
    tr_vector_free(&reader->cells);
    csv_free(&reader->parser);
}

static size_t blank_length(const char *bytes, size_t size, bool at_end) {
    if (size >= 2 && memcmp(at_end ? bytes + size - 2 : bytes, NO_BREAK_SPACE, 2) == 0) return 2;
    return size >= 1 && bytes[at_end ? size - 1 : 0] == ' ';
}

/* libcsv trims the spaces around an unquoted cell, but not the no-break spaces of pasted text. */
static void take_cell(void *data, size_t size, void *user) {
    tr_csv_reader *reader = user;
    const char *bytes = data;
    while (!reader->parser.quoted && blank_length(bytes, size, true)) size -= blank_length(bytes, size, true);
    while (!reader->parser.quoted && blank_length(bytes, size, false)) {
        size_t blank = blank_length(bytes, size, false);
        bytes += blank;
        size -= blank;
    }
    tr_string cell = {0};
    tr_string_set_bytes(&cell, bytes, size);
    tr_vector_push(&reader->cells, cell);
}

static void end_record(int terminator, void *user) {
    (void)terminator;
    tr_csv_reader *reader = user;
    while (reader->cells.count > 0 && tr_vector_last(&reader->cells).length == 0) {
        tr_string_free(&tr_vector_pop(&reader->cells));
    }
    reader->record_ended = reader->cells.count > 0;
}

/* Bytes go in one at a time, so that lines can be counted, every line ending is \n, and libcsv is strict only inside
 * quotes: 5" nail is a fine cell, but text after a closing quote is a mistake. */
static tr_status feed(tr_csv_reader *reader, tr_error *error) {
    char byte = *reader->at++;
    if (byte == '\r' && reader->at < reader->end && *reader->at == '\n') reader->at++;
    if (byte == '\r') byte = '\n';
    if (reader->cells.count == 0 && !reader->parser.quoted) reader->record_line = reader->line;
    reader->line += byte == '\n';
    csv_set_opts(&reader->parser, reader->parser.quoted ? CSV_STRICT | CSV_STRICT_FINI : CSV_STRICT_FINI);
    if (csv_parse(&reader->parser, &byte, 1, take_cell, end_record, reader) != 1) {
        return tr_fail(error, TR_ERR_INVALID, "text follows a closing quote; a quote inside a cell is doubled");
    }
    if (reader->cells.count <= TR_CSV_COLUMNS_MAX) return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT, "more than %d columns", TR_CSV_COLUMNS_MAX);
}

/* Many programs write TSV without quoting, so a quote at the start of a cell may only be speech. */
static tr_status check_for_stray_quote(const tr_csv_reader *reader, tr_error *error) {
    for (uint32_t i = 0; reader->parser.delim_char == '\t' && i < reader->cells.count; i++) {
        if (!strchr(tr_csv_cell(reader, i), '\t')) continue;
        return tr_fail(error, TR_ERR_INVALID,
                       "the quote that opens column %u takes in the cells after it; if it is part of the text, put "
                       "that cell in quotes and double it",
                       i + 1);
    }
    return TR_OK;
}

tr_status tr_csv_read(tr_csv_reader *reader, tr_error *error) {
    clear_cells(reader);
    reader->record_ended = false;
    while (!reader->record_ended && reader->at < reader->end) TR_TRY(feed(reader, error));
    if (!reader->record_ended && csv_fini(&reader->parser, take_cell, end_record, reader) != 0) {
        return tr_fail(error, TR_ERR_INVALID, "a quote is never closed");
    }
    return check_for_stray_quote(reader, error);
}
