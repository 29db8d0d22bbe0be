/* Splits CSV and TSV text into records, with libcsv. */
#pragma once

#include <csv.h>
#include <troupe/string.h>

#include "base/memory.h"

enum { TR_CSV_COLUMNS_MAX = 1024 };

typedef struct tr_csv_reader {
    struct csv_parser parser;
    const char *at, *end;
    uint32_t line;
    bool record_ended;

    TR_VECTOR(tr_string) cells; /* of the last record read, without the empty ones at its end */
    uint32_t record_line;       /* where it began */
} tr_csv_reader;

/* It borrows the text, which begins on `line`. */
void tr_csv_open(tr_csv_reader *reader, const char *text, const char *end, char separator, uint32_t line);
void tr_csv_close(tr_csv_reader *reader);
/* Reads the next record that holds anything. After the last there are no cells. */
tr_status tr_csv_read(tr_csv_reader *reader, tr_error *error);

static inline const char *tr_csv_cell(const tr_csv_reader *reader, uint32_t column) {
    return column < reader->cells.count ? tr_string_text(&reader->cells.items[column]) : "";
}
