/* Which store a data folder belongs with. Its players.json names that, so that a slip in a setting, or a lost file,
 * stops the start instead of giving everyone an empty character. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json_text.h"
#include "base/try.h"
#include "server/services/players/internal.h"

typedef struct membership {
    tr_random_id store, daemon; /* empty before the first start */
} membership;

static tr_file_name data_file(const tr_player_store *self, const char *name) {
    return tr_file_in(tr_host_settings(self->host)->server.data, name);
}

static tr_status read_membership(const tr_player_store *self, membership *known, tr_error *error) {
    *known = (membership){0};
    json_t *json;
    TR_TRY(tr_data_read_json(data_file(self, "players.json").text, &json, error));
    if (!json) return TR_OK;
    const char *store = tr_json_text_at(json, "store"), *daemon = tr_json_text_at(json, "daemon");
    bool is_valid = tr_random_id_is_valid(store) && tr_random_id_is_valid(daemon);
    snprintf(known->store.text, sizeof known->store.text, "%s", store);
    snprintf(known->daemon.text, sizeof known->daemon.text, "%s", daemon);
    json_decref(json);
    if (is_valid) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "%s does not name a store and a daemon",
                   data_file(self, "players.json").text);
}

static tr_status write_membership(const tr_player_store *self, const membership *own, tr_error *error) {
    json_t *json = json_pack("{s:i, s:s, s:s}", "version", 1, "store", own->store.text, "daemon", own->daemon.text);
    tr_status status = tr_data_write_json(data_file(self, "players.json").text, json, error);
    json_decref(json);
    return status;
}

static void init_store(const tr_player_store *self, tr_store *store, bool is_shared) {
    const tr_settings *settings = tr_host_settings(self->host);
    *store = (tr_store){.lease_s = settings->players.lease};
    if (is_shared) {
        tr_sql_init(&store->sql, &tr_postgresql_driver, settings->players.database);
    } else {
        tr_sql_init(&store->sql, &tr_sqlite_driver, data_file(self, "players.sqlite").text);
    }
}

static bool has_sqlite_file(const tr_player_store *self) {
    return access(data_file(self, "players.sqlite").text, F_OK) == 0;
}

/* Whether the players are still in the data folder, though the settings now name PostgreSQL. */
static bool is_moving(const tr_player_store *self, const membership *known) {
    if (!self->stats.is_shared || !has_sqlite_file(self)) return false;
    tr_store local;
    init_store(self, &local, false);
    tr_random_id id;
    bool is_ours = tr_store_identify(&local, &id, NULL) == TR_OK && strcmp(id.text, known->store.text) == 0;
    tr_store_free(&local);
    return is_ours;
}

static tr_status move_players(tr_player_store *self, const membership *own, tr_error *error) {
    tr_store local;
    init_store(self, &local, false);
    local.daemon = own->daemon;
    uint64_t copied, passed_over;
    tr_status status = tr_store_copy(&local, &self->requests, &copied, &passed_over, error);
    tr_store_free(&local);
    TR_TRY(status);
    TR_TRY(write_membership(self, own, error));
    tr_file_name moved = data_file(self, "players.sqlite.moved");
    if (rename(data_file(self, "players.sqlite").text, moved.text) != 0) return tr_file_fail(error, "make", moved.text);
    tr_log_say(tr_host_log(self->host), passed_over ? TR_LOG_WARNING : TR_LOG_INFO,
               "copied %" PRIu64 " players to PostgreSQL, which had %" PRIu64 " more already; the old store is now %s",
               copied, passed_over, moved.text);
    return TR_OK;
}

static tr_status refuse_store(const tr_player_store *self, tr_error *error) {
    return tr_fail(error, TR_ERR_STATE,
                   "this data folder's players are in another store than %s. Check players.database; or to go on "
                   "without those players, remove %s",
                   self->stats.is_shared ? "that database" : data_file(self, "players.sqlite").text,
                   data_file(self, "players.json").text);
}

static tr_status join_store(tr_player_store *self, const membership *known, membership *own, tr_error *error) {
    bool is_known = *known->store.text;
    if (is_known && !self->stats.is_shared && !has_sqlite_file(self)) return refuse_store(self, error);
    TR_TRY(tr_store_open(&self->requests, &own->store, error));
    /* A file has one daemon, so that one is known again even if players.json is lost. */
    own->daemon = is_known ? known->daemon : self->stats.is_shared ? tr_random_id_make() : own->store;
    if (!is_known) return write_membership(self, own, error);
    if (strcmp(known->store.text, own->store.text) == 0) return TR_OK;
    return is_moving(self, known) ? move_players(self, own, error) : refuse_store(self, error);
}

tr_status tr_player_store_open(tr_player_store *self, tr_error *error) {
    init_store(self, &self->requests, self->stats.is_shared);
    init_store(self, &self->commits, self->stats.is_shared);
    membership known, own;
    TR_TRY(read_membership(self, &known, error));
    TR_TRY(join_store(self, &known, &own, error));

    char machine[80] = "", name[160];
    gethostname(machine, sizeof machine - 1);
    snprintf(name, sizeof name, "%s, %s", machine,
             tr_address_format(tr_udp_address(tr_sessions_udp(tr_host_net(self->host)))).text);
    self->requests.daemon = self->commits.daemon = own.daemon;
    TR_TRY(tr_store_register(&self->requests, name, self->codec, &self->last_commit, error));
    self->commits.incarnation = self->requests.incarnation;
    return TR_OK;
}

/* A row that this build wrote fits it. */
static tr_status check_row(tr_player_store *self, const tr_player_row *row, tr_error *error) {
    if (strcmp(row->hash, tr_player_codec_hash(self->codec)) == 0) return TR_OK;
    tr_player_slot *slot = tr_player_slots_add(self->slots, row->client_id);
    tr_status status = tr_player_store_decode(self, row, slot->values, error);
    tr_player_slots_remove(self->slots, slot);
    if (status == TR_OK || (status == TR_ERR_VERSION && tr_host_settings(self->host)->save.accept_data_loss))
        return TR_OK;
    return tr_fail_within(error, status, "player %" PRIu64, row->client_id);
}

static tr_status check_rows(tr_player_store *self, tr_error *error) {
    tr_row_filter page = {.wants_data = true, .limit = TR_STORE_BATCH_MAX};
    tr_status status;
    do {
        tr_player_rows rows = {0};
        status = tr_store_select(&self->requests, &page, &rows, error);
        for (uint32_t i = 0; status == TR_OK && i < rows.count; i++) status = check_row(self, &rows.items[i], error);
        page.has_after = rows.count > 0;
        if (page.has_after) page.after = tr_vector_last(&rows).client_id;
        tr_player_rows_free(&rows);
    } while (status == TR_OK && page.has_after);
    return status;
}

tr_status tr_player_store_check(tr_player_store *self, tr_error *error) {
    membership known;
    TR_TRY(read_membership(self, &known, error));
    bool is_shared = self->stats.is_shared && !is_moving(self, &known);
    init_store(self, &self->requests, is_shared);
    tr_random_id id = {0};
    tr_status status = is_shared || has_sqlite_file(self) ? tr_store_identify(&self->requests, &id, error) : TR_OK;
    if (status != TR_OK && status != TR_ERR_NOT_FOUND) return status;
    if (*known.store.text && strcmp(known.store.text, id.text) != 0) return refuse_store(self, error);
    return *id.text ? check_rows(self, error) : TR_OK;
}
