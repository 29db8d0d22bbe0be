/* The driver for a database that daemons share. It waits with poll, since a frozen server times nothing out. */
#include <errno.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>
#include <uv.h>

#include "base/clock.h"
#include "server/services/players/sql.h"

static tr_status fail(tr_error *error, tr_status status, const char *message) {
    return tr_fail(error, status, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

static void ignore_notice(void *user, const char *message) {
    (void)user, (void)message;
}

/* libpq's own message would quote the string, password and all. */
static tr_status check_target(const char *target, tr_error *error) {
    PQconninfoOption *options = PQconninfoParse(target, NULL);
    if (!options) {
        return tr_fail(error, TR_ERR_INVALID,
                       "players.database is neither a postgresql:// URL nor a list such as \"host=db dbname=game\"");
    }
    PQconninfoFree(options);
    return TR_OK;
}

/* In another encoding, one player's name could make every commit fail. */
static tr_status set_up(PGconn *connection, tr_error *error) {
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, true) != 0)
        return fail(error, TR_ERR_IO, PQerrorMessage(connection));
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    const char *encoding = PQparameterStatus(connection, "server_encoding");
    if (!encoding || strcmp(encoding, "UTF8") == 0 || strcmp(encoding, "SQL_ASCII") == 0) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "the player database's encoding is %s; create it with UTF8", encoding);
}

static tr_status connect_to_server(tr_sql *sql, tr_error *error) {
    if (check_target(sql->target, error) != TR_OK) return TR_ERR_INVALID;
    char timeout[16];
    snprintf(timeout, sizeof timeout, "%d", TR_SQL_TIMEOUT_S / 2);
    const char *keys[] = {"connect_timeout", "fallback_application_name", "dbname", "client_encoding", NULL};
    const char *values[] = {timeout, "trouped", sql->target, "UTF8", NULL};
    PGconn *connection = PQconnectdbParams(keys, values, true);
    tr_status status = set_up(connection, error);
    if (status == TR_OK) {
        sql->connection = connection;
    } else {
        PQfinish(connection);
    }
    return status;
}

/* Until PQgetResult would not block. */
static tr_status await_result(PGconn *connection, uint64_t deadline_ns, tr_error *error) {
    for (;;) {
        int unsent = PQflush(connection);
        if (unsent < 0 || !PQconsumeInput(connection)) return fail(error, TR_ERR_CLOSED, PQerrorMessage(connection));
        if (!unsent && !PQisBusy(connection)) return TR_OK;
        struct pollfd socket = {.fd = PQsocket(connection), .events = (short)(POLLIN | (unsent ? POLLOUT : 0))};
        int left_ms = (int)(tr_elapsed(uv_hrtime(), deadline_ns) / TR_NS_PER_MS);
        if (poll(&socket, 1, left_ms) == 0)
            return tr_fail(error, TR_ERR_TIMEOUT, "PostgreSQL gave no answer in %d s", TR_SQL_TIMEOUT_S);
    }
}

static tr_status read_result(tr_sql *sql, PGresult *result, tr_error *error) {
    if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK) {
        const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
        bool is_lost = !severity || strcmp(severity, "FATAL") == 0;
        return fail(error, is_lost ? TR_ERR_CLOSED : TR_ERR_IO, PQresultErrorMessage(result));
    }
    sql->row_count = (uint32_t)PQntuples(result);
    sql->column_count = (uint32_t)PQnfields(result);
    sql->changed_count = strtoull(PQcmdTuples(result), NULL, 10);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++) {
            char *text = PQgetisnull(result, row, column) ? NULL : tr_strdup(PQgetvalue(result, row, column));
            tr_vector_push(&sql->cells, text);
        }
    }
    return TR_OK;
}

/* Parameters would go in several messages, and the server times nothing out between those. A daemon that froze there
 * would keep its locks for good. So libpq quotes them, and the statement goes as one message. */
static bool send_statement(const tr_sql *sql) {
    tr_string text = {0};
    const char *rest = sql->statement.data;
    bool is_quoted = true;
    for (uint32_t i = 0; is_quoted && i < sql->parameters.count; i++) {
        const char *mark = strchr(rest, '$'), *value = sql->parameters.items[i];
        char *literal = value ? PQescapeLiteral(sql->connection, value, strlen(value)) : NULL;
        is_quoted = literal || !value;
        tr_string_appendf(&text, "%.*s%s", (int)(mark - rest), rest, literal ? literal : "NULL");
        PQfreemem(literal);
        rest = mark + 1 + strspn(mark + 1, "0123456789");
    }
    tr_string_appendf(&text, "%s", rest);
    bool is_sent = is_quoted && PQsendQuery(sql->connection, text.data);
    tr_string_free(&text);
    return is_sent;
}

static tr_status execute(tr_sql *sql, tr_error *error) {
    PGconn *connection = sql->connection;
    if (!send_statement(sql)) return fail(error, TR_ERR_CLOSED, PQerrorMessage(connection));

    uint64_t deadline_ns = uv_hrtime() + TR_SQL_TIMEOUT_S * TR_NS_PER_S;
    for (;;) {
        tr_status status = await_result(connection, deadline_ns, error);
        PGresult *result = status == TR_OK ? PQgetResult(connection) : NULL;
        if (!result) return status;
        status = read_result(sql, result, error);
        PQclear(result);
        if (status != TR_OK) return status;
    }
}

static void disconnect(void *connection) {
    PQfinish(connection);
}

const tr_sql_driver tr_postgresql_driver = {
    /* A daemon that freezes inside a transaction must not keep its locks. */
    .begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'; "
             "SET LOCAL statement_timeout = '10s'",
    .lock_tables = "SELECT pg_advisory_xact_lock(hashtext('troupe_store'))",
    .find_tables = "SELECT 1 FROM pg_class WHERE relname = 'troupe_store' AND pg_table_is_visible(oid)",
    .now_ms = "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
    .for_share = "FOR SHARE",
    .client_id_type = "NUMERIC(20)",
    .json_type = "JSON", /* JSONB would sort a map's keys */
    .connect = connect_to_server,
    .execute = execute,
    .disconnect = disconnect,
};
