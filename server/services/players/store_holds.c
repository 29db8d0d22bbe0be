/* Which daemon holds which player. A `lease_end_ms` of 0 marks a daemon that has stopped or been fenced, and anyone may
 * take its players. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "server/services/players/store.h"

/* A waiting login asks several times a second, so an older request has been given up. */
enum { WANTED_FOR_MS = 2000 };

static void set_lease_end(tr_store *store, const char *end_ms) {
    tr_sql *sql = &store->sql;
    tr_sql_run(sql, "UPDATE troupe_daemons SET lease_end_ms = %s WHERE id = '%s' AND incarnation = %" PRIu64, end_ms,
               store->daemon.text, store->incarnation);
    if (sql->changed_count == 1) return;
    tr_sql_fail(sql, TR_ERR_DENIED,
                "another daemon has taken over this one's players, because its lease had run out or because both "
                "run on copies of one data folder");
}

void tr_store_renew_lease(tr_store *store) {
    char end_ms[160];
    snprintf(end_ms, sizeof end_ms, "%s + %u", store->sql.driver->now_ms, store->lease_s * 1000);
    set_lease_end(store, end_ms);
}

tr_status tr_store_sign_off(tr_store *store, tr_error *error) {
    set_lease_end(store, "0");
    return tr_sql_finish(&store->sql, error);
}

static void take_ids(const tr_sql *sql, tr_client_ids *ids) {
    for (uint32_t i = 0; i < sql->row_count; i++) tr_vector_push(ids, tr_sql_number(sql, i, 0));
}

tr_status tr_store_heartbeat(tr_store *store, tr_client_ids *wanted, tr_error *error) {
    tr_sql *sql = &store->sql;
    tr_store_renew_lease(store);
    tr_sql_run(sql, "SELECT client_id FROM troupe_holds WHERE daemon = '%s' AND wanted_ms > %s - %d",
               store->daemon.text, sql->driver->now_ms, WANTED_FOR_MS);
    take_ids(sql, wanted);
    return tr_sql_finish(sql, error);
}

tr_status tr_store_list_held(tr_store *store, tr_client_ids *ids, tr_error *error) {
    tr_sql_run(&store->sql, "SELECT client_id FROM troupe_holds WHERE daemon = '%s'", store->daemon.text);
    take_ids(&store->sql, ids);
    return tr_sql_finish(&store->sql, error);
}

tr_status tr_store_release(tr_store *store, const tr_client_ids *ids, tr_error *error) {
    tr_sql_add(&store->sql, "DELETE FROM troupe_holds WHERE client_id IN ");
    tr_store_add_ids(store, ids->items, ids->count);
    tr_sql_run(&store->sql,
               " AND daemon IN (SELECT id FROM troupe_daemons WHERE id = '%s' AND incarnation = %" PRIu64 ")",
               store->daemon.text, store->incarnation);
    return tr_sql_finish(&store->sql, error);
}

typedef struct id_batch {
    uint64_t ids[TR_STORE_BATCH_MAX];
    uint32_t count;
} id_batch;

static void fence_expired_holders(tr_store *store, const id_batch *players) {
    tr_sql *sql = &store->sql;
    tr_sql_add(sql,
               "UPDATE troupe_daemons SET incarnation = incarnation + 1, lease_end_ms = 0 WHERE id <> '%s' AND "
               "lease_end_ms BETWEEN 1 AND %s AND id IN (SELECT daemon FROM troupe_holds WHERE client_id IN ",
               store->daemon.text, sql->driver->now_ms);
    tr_store_add_ids(store, players->ids, players->count);
    tr_sql_run(sql, ")");
}

/* The lock on the holder's row keeps it from starting again, and counting on its holds, while they are taken. */
static void take_free_players(tr_store *store, const id_batch *players) {
    tr_sql *sql = &store->sql;
    tr_sql_add(sql, "DELETE FROM troupe_holds WHERE client_id IN ");
    tr_store_add_ids(store, players->ids, players->count);
    tr_sql_run(sql, " AND EXISTS (SELECT 1 FROM troupe_daemons WHERE id = daemon AND lease_end_ms = 0 %s)",
               sql->driver->for_share);
    tr_sql_add(sql, "INSERT INTO troupe_holds (client_id, daemon) VALUES ");
    for (uint32_t i = 0; i < players->count; i++)
        tr_sql_add(sql, "%s('%" PRIu64 "', '%s')", i ? ", " : "", players->ids[i], store->daemon.text);
    tr_sql_run(sql, " ON CONFLICT DO NOTHING");
}

static void ask_holders(tr_store *store, const id_batch *players) {
    tr_sql_add(&store->sql, "UPDATE troupe_holds SET wanted_ms = %s WHERE daemon <> '%s' AND client_id IN ",
               store->sql.driver->now_ms, store->daemon.text);
    tr_store_add_ids(store, players->ids, players->count);
    tr_sql_run(&store->sql, ";");
}

static void read_outcomes(tr_store *store, const id_batch *players, tr_claim *claims) {
    enum { CLIENT_ID = TR_ROW_COLUMN_COUNT, DAEMON, DAEMON_NAME, HAS_EXPIRED };
    tr_sql *sql = &store->sql;
    tr_sql_add(sql,
               "SELECT " TR_ROW_COLUMNS ", h.client_id, d.id, d.name, CAST(d.lease_end_ms < %s AS INTEGER) "
               "FROM troupe_holds h JOIN troupe_daemons d ON d.id = h.daemon LEFT JOIN troupe_players p "
               "ON p.client_id = h.client_id AND d.id = '%s' WHERE h.client_id IN ",
               sql->driver->now_ms, store->daemon.text);
    tr_store_add_ids(store, players->ids, players->count);
    tr_sql_run(sql, ";");
    for (uint32_t row = 0; row < sql->row_count; row++) {
        tr_claim *claim = claims;
        while (claim->client_id != tr_sql_number(sql, row, CLIENT_ID)) claim++;
        claim->is_granted = strcmp(tr_sql_text(sql, row, DAEMON), store->daemon.text) == 0;
        claim->has_lease_expired = tr_sql_number(sql, row, HAS_EXPIRED);
        snprintf(claim->holder, sizeof claim->holder, "%s", tr_sql_text(sql, row, DAEMON_NAME));
        claim->row = tr_store_take_row(store, row);
    }
    for (uint32_t i = 0; i < players->count; i++) tr_store_fetch_schema(store, &claims[i].row);
}

tr_status tr_store_acquire(tr_store *store, tr_claim *claims, uint32_t count, tr_error *error) {
    assert(count > 0 && count <= TR_STORE_BATCH_MAX);
    id_batch all = {0}, asking = {0}, taking_over = {0};
    for (uint32_t i = 0; i < count; i++) {
        all.ids[all.count++] = claims[i].client_id;
        if (claims[i].asks_holder) asking.ids[asking.count++] = claims[i].client_id;
        if (claims[i].may_take_over) taking_over.ids[taking_over.count++] = claims[i].client_id;
    }
    tr_sql_run(&store->sql, "%s", store->sql.driver->begin);
    if (taking_over.count) fence_expired_holders(store, &taking_over);
    take_free_players(store, &all);
    if (asking.count) ask_holders(store, &asking);
    tr_sql_run(&store->sql, "COMMIT");
    read_outcomes(store, &all, claims); /* with no lock held, since a large answer waits for its reader */
    return tr_sql_finish(&store->sql, error);
}
