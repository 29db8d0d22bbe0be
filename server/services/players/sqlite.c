/* The driver for a file in the data folder. */
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "base/file.h"
#include "server/services/players/sql.h"

static tr_status fail(const tr_sql *sql, sqlite3 *database, tr_error *error) {
    return tr_fail(error, TR_ERR_IO, "%s: %s", sql->target, sqlite3_errmsg(database));
}

/* SQLite would make it readable by all. Only a new file is opened here: closing a descriptor of one that is in use
 * would drop the locks of this process's other connection. */
static void create_private(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) close(file);
}

/* With a write-ahead log, a backend that reads holds up no commit. What is erased is overwritten. */
static tr_status open_file(tr_sql *sql, tr_error *error) {
    static const char SET_UP[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
    create_private(sql->target);
    sqlite3 *database;
    bool is_open = sqlite3_open_v2(sql->target, &database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                   sqlite3_busy_timeout(database, TR_SQL_TIMEOUT_S * 1000) == SQLITE_OK &&
                   sqlite3_exec(database, SET_UP, NULL, NULL, NULL) == SQLITE_OK;
    if (is_open) {
        sql->connection = database;
        return TR_OK;
    }
    fail(sql, database, error);
    sqlite3_close(database);
    return TR_ERR_IO;
}

static int read_rows(tr_sql *sql, sqlite3_stmt *statement) {
    sql->column_count = (uint32_t)sqlite3_column_count(statement);
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        for (uint32_t i = 0; i < sql->column_count; i++) {
            const char *text = (const char *)sqlite3_column_text(statement, (int)i);
            tr_vector_push(&sql->cells, text ? tr_strdup(text) : NULL);
        }
        sql->row_count++;
    }
    return code;
}

/* SQLite numbers parameters as they first appear, which is the order of tr_sql_add_text. */
static tr_status execute(tr_sql *sql, tr_error *error) {
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(sql->connection, sql->statement.data, -1, &statement, NULL);
    for (uint32_t i = 0; code == SQLITE_OK && i < sql->parameters.count; i++) {
        code = sqlite3_bind_text(statement, (int)i + 1, sql->parameters.items[i], -1, SQLITE_STATIC);
    }
    if (code == SQLITE_OK) code = read_rows(sql, statement);
    sql->changed_count = (uint64_t)sqlite3_changes(sql->connection);
    tr_status status = code == SQLITE_DONE ? TR_OK : fail(sql, sql->connection, error);
    sqlite3_finalize(statement);
    return status;
}

static void close_file(void *connection) {
    sqlite3_close(connection);
}

const tr_sql_driver tr_sqlite_driver = {
    .begin = "BEGIN IMMEDIATE",
    .lock_tables = "SELECT 1",
    .find_tables = "SELECT 1 FROM sqlite_master WHERE name = 'troupe_store'",
    .now_ms = "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
    .for_share = "",
    .client_id_type = "TEXT", /* its integers stop at 2^63 */
    .json_type = "TEXT",
    .connect = open_file,
    .execute = execute,
    .disconnect = close_file,
};
