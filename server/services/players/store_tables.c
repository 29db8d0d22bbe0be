/* Making a store's tables, joining it, and moving it. */
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#include "base/try.h"
#include "server/services/players/store.h"

tr_random_id tr_random_id_make(void) {
    uint8_t bytes[sizeof(tr_random_id) / 2];
    randombytes_buf(bytes, sizeof bytes);
    tr_random_id id;
    sodium_bin2hex(id.text, sizeof id.text, bytes, sizeof bytes);
    return id;
}

void tr_store_free(tr_store *store) {
    tr_sql_free(&store->sql);
    for (uint32_t i = 0; i < store->schemas.count; i++) tr_string_free(&store->schemas.items[i].description);
    tr_vector_free(&store->schemas);
}

static void create_tables(tr_sql *sql) {
    const char *id = sql->driver->client_id_type, *json = sql->driver->json_type;
    char row[200];
    snprintf(row, sizeof row, "saved_ms BIGINT, name TEXT, schema_hash TEXT, class TEXT, data %s", json);
    tr_sql_run(sql, "CREATE TABLE troupe_store (id TEXT NOT NULL, version INTEGER NOT NULL)");
    tr_sql_run(sql, "CREATE TABLE troupe_players (client_id %s PRIMARY KEY, %s NOT NULL)", id, row);
    tr_sql_run(sql, "CREATE INDEX troupe_players_by_name ON troupe_players (name)");
    tr_sql_run(sql, "CREATE TABLE troupe_schemas (hash TEXT PRIMARY KEY, description TEXT NOT NULL)");
    tr_sql_run(sql, "CREATE TABLE troupe_daemons (id TEXT PRIMARY KEY, name TEXT NOT NULL, "
                    "incarnation BIGINT NOT NULL, last_commit BIGINT NOT NULL, lease_end_ms BIGINT NOT NULL)");
    tr_sql_run(sql, "CREATE TABLE troupe_holds (client_id %s PRIMARY KEY, daemon TEXT NOT NULL, wanted_ms BIGINT)", id);
    tr_sql_run(sql, "CREATE INDEX troupe_holds_by_daemon ON troupe_holds (daemon)");
    tr_sql_run(sql,
               "CREATE TABLE troupe_undo (client_id %s, %s, daemon TEXT, commit_number BIGINT, "
               "PRIMARY KEY (client_id, daemon, commit_number))",
               id, row);
    tr_sql_run(sql, "CREATE INDEX troupe_undo_by_commit ON troupe_undo (daemon, commit_number)");
    tr_sql_run(sql, "CREATE TABLE troupe_before_loss (client_id %s NOT NULL, %s)", id, row);
    tr_sql_run(sql, "CREATE INDEX troupe_before_loss_by_client ON troupe_before_loss (client_id)");
    tr_sql_run(sql, "INSERT INTO troupe_store VALUES ('%s', %d)", tr_random_id_make().text, TR_STORE_VERSION);
}

static bool has_tables(tr_sql *sql) {
    tr_sql_run(sql, "%s", sql->driver->find_tables);
    return sql->row_count > 0;
}

static void read_identity(tr_sql *sql, tr_random_id *id) {
    tr_sql_run(sql, "SELECT id, version FROM troupe_store");
    snprintf(id->text, sizeof id->text, "%s", tr_sql_text(sql, 0, 0) ? tr_sql_text(sql, 0, 0) : "");
    if (tr_sql_number(sql, 0, 1) > TR_STORE_VERSION)
        tr_sql_fail(sql, TR_ERR_VERSION, "the player store was made by a later version of trouped");
    if (sql->row_count != 1 || !tr_random_id_is_valid(id->text))
        tr_sql_fail(sql, TR_ERR_INVALID, "the player store's table troupe_store is damaged");
}

tr_status tr_store_open(tr_store *store, tr_random_id *id, tr_error *error) {
    tr_sql *sql = &store->sql;
    tr_sql_run(sql, "%s", sql->driver->begin);
    tr_sql_run(sql, "%s", sql->driver->lock_tables);
    if (!has_tables(sql)) create_tables(sql);
    read_identity(sql, id);
    tr_sql_run(sql, "COMMIT");
    return tr_sql_finish(sql, error);
}

tr_status tr_store_identify(tr_store *store, tr_random_id *id, tr_error *error) {
    if (!has_tables(&store->sql)) tr_sql_fail(&store->sql, TR_ERR_NOT_FOUND, "the player store has no tables");
    read_identity(&store->sql, id);
    return tr_sql_finish(&store->sql, error);
}

bool tr_random_id_is_valid(const char *text) {
    return strlen(text) == sizeof(tr_random_id) - 1 && !text[strspn(text, "0123456789abcdef")];
}

static void insert_schema(tr_sql *sql, const char *hash, tr_bytes description) {
    size_t size = sodium_base64_encoded_len(description.size, sodium_base64_VARIANT_ORIGINAL);
    char *text = tr_alloc(size, 1);
    sodium_bin2base64(text, size, description.data, description.size, sodium_base64_VARIANT_ORIGINAL);
    tr_sql_add(sql, "INSERT INTO troupe_schemas VALUES (");
    tr_sql_add_text(sql, hash);
    tr_sql_add(sql, ", ");
    tr_sql_add_text(sql, text);
    tr_sql_run(sql, ") ON CONFLICT DO NOTHING");
    free(text);
}

static void insert_daemon(tr_sql *sql, tr_random_id daemon, uint64_t commit) {
    tr_sql_run(sql, "INSERT INTO troupe_daemons VALUES ('%s', '', 0, %" PRIu64 ", 0) ON CONFLICT DO NOTHING",
               daemon.text, commit);
}

tr_status tr_store_register(tr_store *store, const char *name, const tr_player_codec *codec, uint64_t *commit,
                            tr_error *error) {
    tr_sql *sql = &store->sql;
    tr_sql_run(sql, "%s", sql->driver->begin);
    insert_schema(sql, tr_player_codec_hash(codec), tr_player_codec_description(codec));
    insert_daemon(sql, store->daemon, 0);
    tr_sql_add(sql, "UPDATE troupe_daemons SET incarnation = incarnation + 1, name = ");
    tr_sql_add_text(sql, name);
    tr_sql_run(sql, " WHERE id = '%s' RETURNING incarnation, last_commit", store->daemon.text);
    store->incarnation = tr_sql_number(sql, 0, 0);
    *commit = tr_sql_number(sql, 0, 1);
    tr_store_renew_lease(store);
    tr_sql_run(sql, "COMMIT");
    return tr_sql_finish(sql, error);
}

/* Copies a table of rows in batches, by SQLite's own row numbers, and gives how many were there. */
static uint64_t copy_rows(tr_sql *from, tr_sql *to, const char *table, const char *columns, uint64_t *copied) {
    uint64_t count = 0;
    for (uint64_t last = 0; !tr_sql_has_failed(to); last = tr_sql_number(from, from->row_count - 1, 0)) {
        tr_sql_run(from, "SELECT rowid, %s FROM %s p WHERE rowid > %" PRIu64 " ORDER BY rowid LIMIT %d", columns, table,
                   last, TR_STORE_BATCH_MAX);
        if (!from->row_count) break;
        tr_sql_add(to, "INSERT INTO %s VALUES ", table);
        for (uint32_t row = 0; row < from->row_count; row++) {
            for (uint32_t column = 1; column < from->column_count; column++) {
                tr_sql_add(to, "%s", column > 1 ? ", " : row ? "), (" : "(");
                tr_sql_add_text(to, tr_sql_text(from, row, column));
            }
        }
        tr_sql_run(to, ") ON CONFLICT DO NOTHING");
        count += from->row_count;
        *copied += to->changed_count;
    }
    return count;
}

tr_status tr_store_copy(tr_store *from, tr_store *to, uint64_t *copied, uint64_t *passed_over, tr_error *error) {
    uint64_t commit, others = 0;
    TR_TRY(tr_store_last_commit(from, &commit, error));
    *copied = 0;
    tr_sql_run(&to->sql, "%s", to->sql.driver->begin);
    insert_daemon(&to->sql, from->daemon, commit);
    copy_rows(&from->sql, &to->sql, "troupe_schemas", "hash, description", &others);
    copy_rows(&from->sql, &to->sql, "troupe_before_loss", TR_ROW_COLUMNS, &others);
    uint64_t count = copy_rows(&from->sql, &to->sql, "troupe_players", TR_ROW_COLUMNS, copied);
    *passed_over = count - *copied;
    tr_error cause;
    if (tr_sql_finish(&from->sql, &cause) != TR_OK) tr_sql_fail(&to->sql, cause.status, cause.message);
    tr_sql_run(&to->sql, "COMMIT");
    return tr_sql_finish(&to->sql, error);
}
