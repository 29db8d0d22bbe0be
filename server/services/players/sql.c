#include "server/services/players/sql.h"

#include <stdarg.h>
#include <stdio.h>

void tr_sql_init(tr_sql *sql, const tr_sql_driver *driver, const char *target) {
    *sql = (tr_sql){.driver = driver, .target = tr_strdup(target)};
}

static void clear_result(tr_sql *sql) {
    while (sql->cells.count) free(tr_vector_pop(&sql->cells));
    sql->row_count = sql->column_count = 0;
    sql->changed_count = 0;
}

static void disconnect(tr_sql *sql) {
    if (sql->connection) sql->driver->disconnect(sql->connection);
    sql->connection = NULL;
}

void tr_sql_free(tr_sql *sql) {
    disconnect(sql);
    clear_result(sql);
    tr_vector_free(&sql->cells);
    tr_vector_free(&sql->parameters);
    tr_string_free(&sql->statement);
    free(sql->target);
}

TR_PRINTF(2, 0) static void add(tr_sql *sql, const char *format, va_list arguments) {
    char *piece;
    int length = vasprintf(&piece, format, arguments);
    if (length < 0) abort();
    tr_string_append(&sql->statement, piece, (size_t)length);
    free(piece);
}

void tr_sql_add(tr_sql *sql, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(sql, format, arguments);
    va_end(arguments);
}

void tr_sql_add_text(tr_sql *sql, const char *text) {
    tr_vector_push(&sql->parameters, text);
    tr_string_appendf(&sql->statement, "$%u", sql->parameters.count);
}

static tr_status execute(tr_sql *sql) {
    sql->error = (tr_error){0};
    tr_status status = sql->connection ? TR_OK : sql->driver->connect(sql, &sql->error);
    return status == TR_OK ? sql->driver->execute(sql, &sql->error) : status;
}

/* A connection may have been lost while it was idle, as when the database restarts. So a first statement, which is
 * BEGIN or can be repeated, gets a second try. */
static void execute_or_reconnect(tr_sql *sql) {
    bool was_idle = sql->connection && !sql->has_run;
    sql->has_run = true;
    if (execute(sql) != TR_ERR_CLOSED || !was_idle) return;
    disconnect(sql);
    execute(sql);
}

void tr_sql_run(tr_sql *sql, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(sql, format, arguments);
    va_end(arguments);
    clear_result(sql);
    if (!tr_sql_has_failed(sql)) execute_or_reconnect(sql);
    if (tr_sql_has_failed(sql)) clear_result(sql);
    tr_string_set(&sql->statement, "");
    sql->parameters.count = 0;
}

const char *tr_sql_text(const tr_sql *sql, uint32_t row, uint32_t column) {
    bool is_inside = row < sql->row_count && column < sql->column_count;
    return is_inside ? sql->cells.items[(size_t)row * sql->column_count + column] : NULL;
}

uint64_t tr_sql_number(const tr_sql *sql, uint32_t row, uint32_t column) {
    const char *text = tr_sql_text(sql, row, column);
    return text ? strtoull(text, NULL, 10) : 0;
}

void tr_sql_fail(tr_sql *sql, tr_status status, const char *message) {
    if (!tr_sql_has_failed(sql)) tr_fail(&sql->error, status, "%s", message);
}

tr_status tr_sql_finish(tr_sql *sql, tr_error *error) {
    tr_status status = sql->error.status;
    if (status != TR_OK) {
        tr_fail(error, status, "%s", sql->error.message);
        disconnect(sql);
    }
    sql->error.status = TR_OK;
    sql->has_run = false;
    return status;
}
