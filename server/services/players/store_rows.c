/* Reading and writing players' rows. A write first copies the row to an undo log, so that the players can go back with
 * the worlds when a save is damaged. */
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#include "server/services/players/store.h"

void tr_player_row_free(tr_player_row *row) {
    free(row->name);
    free(row->hash);
    free(row->class_name);
    free(row->json);
    *row = (tr_player_row){0};
}

void tr_player_rows_free(tr_player_rows *rows) {
    for (uint32_t i = 0; i < rows->count; i++) tr_player_row_free(&rows->items[i]);
    tr_vector_free(rows);
}

void tr_store_add_ids(tr_store *store, const uint64_t *ids, uint32_t count) {
    tr_sql_add(&store->sql, "(%s", count ? "" : "NULL");
    for (uint32_t i = 0; i < count; i++) tr_sql_add(&store->sql, "%s'%" PRIu64 "'", i ? ", " : "", ids[i]);
    tr_sql_add(&store->sql, ")");
}

/* Reading */

static char *copy_cell(const tr_sql *sql, uint32_t row, uint32_t column) {
    const char *text = tr_sql_text(sql, row, column);
    return tr_strdup(text ? text : "");
}

tr_player_row tr_store_take_row(const tr_store *store, uint32_t row) {
    const tr_sql *sql = &store->sql;
    if (!tr_sql_text(sql, row, 0)) return (tr_player_row){0};
    return (tr_player_row){tr_sql_number(sql, row, 0), tr_sql_number(sql, row, 1), copy_cell(sql, row, 2),
                           copy_cell(sql, row, 3),     copy_cell(sql, row, 4),     copy_cell(sql, row, 5)};
}

void tr_store_fetch_schema(tr_store *store, const tr_player_row *row) {
    if (!row->json) return;
    for (uint32_t i = 0; i < store->schemas.count; i++) {
        if (strcmp(store->schemas.items[i].hash.text, row->hash) == 0) return;
    }
    tr_sql_add(&store->sql, "SELECT description FROM troupe_schemas WHERE hash = ");
    tr_sql_add_text(&store->sql, row->hash);
    tr_sql_run(&store->sql, ";");
    const char *text = tr_sql_text(&store->sql, 0, 0);
    if (!text) return;

    tr_stored_schema schema = {0};
    snprintf(schema.hash.text, sizeof schema.hash.text, "%s", row->hash);
    tr_string_set(&schema.description, text);
    size_t size = 0;
    sodium_base642bin((uint8_t *)schema.description.data, schema.description.length, text, strlen(text), NULL, &size,
                      NULL, sodium_base64_VARIANT_ORIGINAL);
    schema.description.length = (uint32_t)size;
    tr_vector_push(&store->schemas, schema);
}

tr_status tr_store_select(tr_store *store, const tr_row_filter *filter, tr_player_rows *rows, tr_error *error) {
    tr_sql *sql = &store->sql;
    tr_sql_add(sql, "SELECT %s FROM troupe_players p WHERE TRUE",
               filter->wants_data ? TR_ROW_COLUMNS : "client_id, saved_ms, name");
    if (filter->has_client_id) tr_sql_add(sql, " AND client_id = '%" PRIu64 "'", filter->client_id);
    if (filter->has_after) tr_sql_add(sql, " AND client_id > '%" PRIu64 "'", filter->after);
    if (filter->name) {
        tr_sql_add(sql, " AND name = ");
        tr_sql_add_text(sql, filter->name);
    }
    tr_sql_run(sql, " ORDER BY client_id LIMIT %u", filter->limit);
    for (uint32_t i = 0; i < sql->row_count; i++) tr_vector_push(rows, tr_store_take_row(store, i));
    for (uint32_t i = 0; filter->wants_data && i < rows->count; i++) tr_store_fetch_schema(store, &rows->items[i]);
    return tr_sql_finish(sql, error);
}

/* Writing */

typedef bool change_test(const tr_row_change *change);

static bool is_any(const tr_row_change *change) {
    return change != NULL;
}

static bool erases(const tr_row_change *change) {
    return change->erases;
}

static bool keeps_original(const tr_row_change *change) {
    return change->keeps_original;
}

static bool writes(const tr_row_change *change) {
    return change->json != NULL;
}

/* Runs `statement`, which ends in IN, for the players whose change passes the test, if there are any. */
static void run_for(tr_store *store, const tr_store_commit *batch, change_test *test, const char *statement) {
    uint64_t ids[TR_STORE_BATCH_MAX];
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        if (test(&batch->changes[i])) ids[count++] = batch->changes[i].client_id;
    }
    if (!count) return;
    tr_sql_add(&store->sql, "%s ", statement);
    tr_store_add_ids(store, ids, count);
    tr_sql_run(&store->sql, ";");
}

/* Fencing already ensures this, unless someone has edited the tables. */
static void check_holds(tr_store *store, const tr_store_commit *batch) {
    char statement[200];
    snprintf(statement, sizeof statement, "SELECT count(*) FROM troupe_holds WHERE daemon = '%s' AND client_id IN",
             store->daemon.text);
    run_for(store, batch, is_any, statement);
    if (tr_sql_number(&store->sql, 0, 0) != batch->count)
        tr_sql_fail(&store->sql, TR_ERR_DENIED, "the player store no longer lists this daemon as its players' holder");
}

/* Another daemon's undo would now take back this one's write too, so it goes. */
static void log_undo(tr_store *store, const tr_store_commit *batch) {
    char statement[400];
    snprintf(statement, sizeof statement, "DELETE FROM troupe_undo WHERE daemon <> '%s' AND client_id IN",
             store->daemon.text);
    run_for(store, batch, writes, statement);
    snprintf(statement, sizeof statement,
             "INSERT INTO troupe_undo SELECT h.client_id, p.saved_ms, p.name, p.schema_hash, p.class, p.data, "
             "h.daemon, %" PRIu64 " FROM troupe_holds h LEFT JOIN troupe_players p ON p.client_id = h.client_id "
             "WHERE h.client_id IN",
             batch->number);
    if (batch->undo_depth) run_for(store, batch, writes, statement);
}

static void upsert_rows(tr_store *store, const tr_store_commit *batch) {
    tr_sql *sql = &store->sql;
    for (const tr_row_change *change = batch->changes; change < batch->changes + batch->count; change++) {
        if (!change->json) continue;
        tr_sql_add(sql, "%s('%" PRIu64 "', %s", sql->statement.length ? ", " : "INSERT INTO troupe_players VALUES ",
                   change->client_id, sql->driver->now_ms);
        const char *texts[] = {change->name, batch->hash, batch->class_name, change->json};
        for (size_t i = 0; i < TR_COUNT(texts); i++) {
            tr_sql_add(sql, ", ");
            tr_sql_add_text(sql, texts[i]);
        }
        tr_sql_add(sql, ")");
    }
    if (!sql->statement.length) return;
    tr_sql_run(sql, " ON CONFLICT (client_id) DO UPDATE SET saved_ms = excluded.saved_ms, name = excluded.name, "
                    "schema_hash = excluded.schema_hash, class = excluded.class, data = excluded.data");
}

static void write_batch(tr_store *store, const tr_store_commit *batch) {
    check_holds(store, batch);
    run_for(store, batch, erases, "DELETE FROM troupe_players WHERE client_id IN");
    run_for(store, batch, erases, "DELETE FROM troupe_undo WHERE client_id IN");
    run_for(store, batch, erases, "DELETE FROM troupe_before_loss WHERE client_id IN");
    run_for(store, batch, keeps_original,
            "INSERT INTO troupe_before_loss SELECT " TR_ROW_COLUMNS " FROM troupe_players p WHERE client_id IN");
    log_undo(store, batch);
    upsert_rows(store, batch);
}

/* Few enough bytes that one statement ends within its time. */
static uint32_t count_batch(const tr_row_change *changes, uint32_t left) {
    enum { BATCH_BYTES = 4 << 20 };
    uint32_t count = 0;
    for (size_t bytes = 0; count < TR_MIN(left, TR_STORE_BATCH_MAX) && bytes < BATCH_BYTES; count++)
        bytes += changes[count].json ? strlen(changes[count].json) : 0;
    return count;
}

static void set_last_commit(tr_store *store, uint64_t number) {
    tr_sql_run(&store->sql, "UPDATE troupe_daemons SET last_commit = %" PRIu64 " WHERE id = '%s'", number,
               store->daemon.text);
}

tr_status tr_store_prepare(tr_store *store, const tr_store_commit *commit, tr_error *error) {
    tr_sql *sql = &store->sql;
    tr_sql_run(sql, "%s", sql->driver->begin);
    tr_store_renew_lease(store);
    set_last_commit(store, commit->number);
    tr_sql_run(sql, "DELETE FROM troupe_undo WHERE daemon = '%s' AND commit_number <= %" PRIu64 " - %u",
               store->daemon.text, commit->number, commit->undo_depth);
    tr_store_commit batch = *commit;
    for (const tr_row_change *end = commit->changes + commit->count; batch.changes < end;
         batch.changes += batch.count) {
        batch.count = count_batch(batch.changes, (uint32_t)(end - batch.changes));
        write_batch(store, &batch);
    }
    tr_store_renew_lease(store); /* no heartbeat could while the row was locked */
    return tr_sql_has_failed(sql) ? tr_sql_finish(sql, error) : TR_OK;
}

tr_status tr_store_end(tr_store *store, bool commits, tr_error *error) {
    tr_sql_run(&store->sql, "%s", commits ? "COMMIT" : "ROLLBACK");
    return tr_sql_finish(&store->sql, error);
}

tr_status tr_store_last_commit(tr_store *store, uint64_t *commit, tr_error *error) {
    tr_sql_run(&store->sql, "SELECT last_commit FROM troupe_daemons WHERE id = '%s' %s", store->daemon.text,
               store->sql.driver->for_share);
    *commit = tr_sql_number(&store->sql, 0, 0);
    return tr_sql_finish(&store->sql, error);
}

/* Holding the players first keeps other daemons out until they are back. The start then releases them. */
tr_status tr_store_undo(tr_store *store, uint64_t commit, tr_error *error) {
    tr_sql *sql = &store->sql;
    char later[120], held[120];
    snprintf(later, sizeof later, "daemon = '%s' AND commit_number > %" PRIu64, store->daemon.text, commit);
    snprintf(held, sizeof held, "client_id IN (SELECT client_id FROM troupe_holds WHERE daemon = '%s')",
             store->daemon.text);
    tr_sql_run(sql, "%s", sql->driver->begin);
    tr_store_renew_lease(store);
    tr_sql_run(sql,
               "INSERT INTO troupe_holds (client_id, daemon) SELECT DISTINCT client_id, daemon FROM troupe_undo "
               "WHERE %s ON CONFLICT DO NOTHING",
               later);
    tr_sql_run(sql, "DELETE FROM troupe_players WHERE %s AND client_id IN (SELECT client_id FROM troupe_undo WHERE %s)",
               held, later);
    tr_sql_run(
        sql,
        "INSERT INTO troupe_players SELECT " TR_ROW_COLUMNS " FROM troupe_undo p WHERE %s AND %s AND data IS NOT "
        "NULL AND commit_number = (SELECT min(commit_number) FROM troupe_undo WHERE client_id = p.client_id AND %s)",
        held, later, later);
    tr_sql_run(sql, "DELETE FROM troupe_undo WHERE %s", later);
    set_last_commit(store, commit);
    tr_sql_run(sql, "COMMIT");
    return tr_sql_finish(sql, error);
}
