/* One connection to SQLite or PostgreSQL. All of this blocks, and a connection belongs to one thread at a time.
 *
 * A statement is built in pieces and then run. The first failure is latched: later statements do nothing and give no
 * rows, until tr_sql_finish reports it. So a transaction reads as a list of statements, with one check at its end. */
#pragma once

#include <troupe/string.h>

#include "base/memory.h"

/* No statement, and no try to connect, takes longer. */
enum { TR_SQL_TIMEOUT_S = 10 };

typedef struct tr_sql tr_sql;

/* What differs between the two databases. */
typedef struct tr_sql_driver {
    const char *begin;       /* a transaction that will write */
    const char *lock_tables; /* keeps two daemons from creating the tables at once */
    const char *find_tables; /* gives a row if they exist */
    const char *now_ms;      /* by the database's clock, so that daemons need not agree on the time */
    const char *for_share;   /* after a SELECT: its rows cannot change before the transaction ends */
    const char *client_id_type, *json_type;

    tr_status (*connect)(tr_sql *sql, tr_error *error);
    /* TR_ERR_CLOSED if the connection is lost. */
    tr_status (*execute)(tr_sql *sql, tr_error *error);
    void (*disconnect)(void *connection);
} tr_sql_driver;

extern const tr_sql_driver tr_sqlite_driver, tr_postgresql_driver;

struct tr_sql {
    const tr_sql_driver *driver;
    char *target;     /* a file, or a connection string, which may hold a password */
    void *connection; /* made when it is needed */
    bool has_run;     /* a statement, since tr_sql_finish */
    tr_error error;

    tr_string statement;
    TR_VECTOR(const char *) parameters;

    /* The last statement's result. */
    TR_VECTOR(char *) cells;
    uint32_t row_count, column_count;
    uint64_t changed_count;
};

void tr_sql_init(tr_sql *sql, const tr_sql_driver *driver, const char *target);
void tr_sql_free(tr_sql *sql);

/* For our own text, which has no $, and for numbers. */
void tr_sql_add(tr_sql *sql, const char *format, ...) TR_PRINTF(2, 3);
/* For anyone's text, which the driver binds or quotes. It must last until the statement has run. NULL is NULL. */
void tr_sql_add_text(tr_sql *sql, const char *text);
/* Adds the last piece, and runs the statement. */
void tr_sql_run(tr_sql *sql, const char *format, ...) TR_PRINTF(2, 3);

/* NULL for NULL, and outside the result. It lasts until the next statement. */
const char *tr_sql_text(const tr_sql *sql, uint32_t row, uint32_t column);
/* 0 in the same cases. */
uint64_t tr_sql_number(const tr_sql *sql, uint32_t row, uint32_t column);

static inline bool tr_sql_has_failed(const tr_sql *sql) {
    return sql->error.status != TR_OK;
}

/* Latches a failure of the caller's own. */
void tr_sql_fail(tr_sql *sql, tr_status status, const char *message);
/* Gives the first failure and clears it. A failure also drops the connection, which rolls back any transaction. */
tr_status tr_sql_finish(tr_sql *sql, tr_error *error);
