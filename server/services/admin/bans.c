/* A change is made to a copy of the list, which takes the old one's place once it is on the disk. */
#include "server/services/admin/bans.h"

#include <arpa/inet.h>
#include <assert.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/try.h"
#include "server/services/admin/routes.h"

enum { REASON_MAX = 200, BAN_SECONDS_MAX = 1000 * 1000 * 1000 };

/* The one spelling of a client id or an IP address. */
typedef struct ban_key {
    char text[INET6_ADDRSTRLEN];
} ban_key;

typedef struct change {
    uv_work_t work;
    tr_request *request; /* NULL while there is none */
    json_t *list;
    tr_status status;
} change;

struct tr_bans {
    tr_host *host;
    tr_file_name file;
    json_t *list; /* {KEY: {"reason", "until", "name"}}; `until` is a Unix time, or null for ever */
    change change;
    TR_VECTOR(tr_request *) waiting; /* for that change to end */
    bool stopped;
};

static ban_key key_of_client(uint64_t client_id) {
    ban_key key;
    snprintf(key.text, sizeof key.text, "%" PRIu64, client_id);
    return key;
}

static ban_key key_of_address(const tr_address *address) {
    ban_key key;
    inet_ntop(address->family == TR_ADDRESS_IPV4 ? AF_INET : AF_INET6, address->ip, key.text, sizeof key.text);
    return key;
}

static bool parse_address(const char *text, ban_key *key) {
    struct sockaddr_in four = {.sin_family = AF_INET};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6};
    bool is_four = inet_pton(AF_INET, text, &four.sin_addr) == 1;
    if (!is_four && inet_pton(AF_INET6, text, &six.sin6_addr) != 1) return false;
    tr_address address = tr_address_from_socket(is_four ? (struct sockaddr *)&four : (struct sockaddr *)&six);
    *key = key_of_address(&address);
    return true;
}

static bool parse_key(const char *text, ban_key *key) {
    uint64_t client_id;
    if (tr_parse_count("client", text, &client_id, NULL) != TR_OK) return parse_address(text, key);
    *key = key_of_client(client_id);
    return true;
}

static bool is_in_force(const json_t *ban) {
    const json_t *until = json_object_get(ban, "until");
    return ban && (!json_is_integer(until) || json_integer_value(until) > (json_int_t)tr_unix_s());
}

static json_t *copy_in_force(json_t *list) {
    json_t *copy = json_object(), *ban;
    const char *key;
    json_object_foreach(list, key, ban) {
        if (is_in_force(ban)) json_object_set(copy, key, ban);
    }
    return copy;
}

static tr_status check_stored(const json_t *ban, tr_error *error) {
    const char *reason, *name;
    uint64_t until;
    TR_TRY(tr_field_text(ban, "name", TR_NAME_MAX, &name, error));
    TR_TRY(tr_field_text(ban, "reason", REASON_MAX, &reason, error));
    return tr_field_count(ban, "until", &until, error);
}

static tr_status read_list(tr_bans *bans, json_t *stored, tr_error *error) {
    if (!json_is_object(stored)) return tr_fail(error, TR_ERR_INVALID, "\"bans\" must be an object");
    const char *text;
    json_t *ban;
    json_object_foreach(stored, text, ban) {
        ban_key key;
        if (!parse_key(text, &key) || !json_is_object(ban)) {
            return tr_fail(error, TR_ERR_INVALID, "\"%.64s\" is not a ban on a client id or an IP address", text);
        }
        if (check_stored(ban, error) != TR_OK) return tr_fail_within(error, TR_ERR_INVALID, "%s", text);
        json_object_set(bans->list, key.text, ban);
    }
    return TR_OK;
}

tr_status tr_bans_load(tr_host *host, tr_bans **loaded, tr_error *error) {
    tr_bans *bans = *loaded = tr_alloc(1, sizeof *bans);
    bans->host = host;
    bans->file = tr_file_in(tr_host_settings(host)->server.data, "bans.json");
    bans->list = json_object();

    json_t *stored = NULL;
    tr_status status = tr_data_read_json(bans->file.text, &stored, error);
    if (!stored) return status;
    status = read_list(bans, json_object_get(stored, "bans"), error);
    json_decref(stored);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "%s", bans->file.text);
}

void tr_bans_stop(tr_bans *bans) {
    bans->stopped = true;
}

void tr_bans_destroy(tr_bans *bans) {
    json_decref(bans->list);
    tr_vector_free(&bans->waiting);
    free(bans);
}

tr_status tr_bans_check(const tr_bans *bans, const tr_session *session, tr_error *error) {
    const json_t *ban = json_object_get(bans->list, key_of_client(session->client_id).text);
    if (!is_in_force(ban)) {
        ban = json_object_get(bans->list, key_of_address(tr_sessions_address(tr_host_net(bans->host), session)).text);
    }
    if (!is_in_force(ban)) return TR_OK;
    const char *reason = json_string_value(json_object_get(ban, "reason"));
    return tr_fail(error, TR_ERR_DENIED, "banned%s%s", reason ? ": " : "", reason ? reason : "");
}

static void disconnect_banned(const tr_bans *bans) {
    tr_host *host = bans->host;
    for (uint32_t i = tr_host_sessions(host)->count; i-- > 0;) {
        tr_error refusal;
        if (tr_bans_check(bans, tr_host_sessions(host)->items[i], &refusal) == TR_OK) continue;
        tr_sessions_disconnect(tr_host_net(host), tr_host_sessions(host)->items[i], TR_CLOSE_KICKED, refusal.message);
    }
}

static void write_on_worker(uv_work_t *work) {
    tr_bans *bans = work->data;
    json_t *file = json_pack("{s:i, s:O}", "version", 1, "bans", bans->change.list);
    bans->change.status = tr_data_write_json(bans->file.text, file, &bans->change.request->error);
    json_decref(file);
}

static void on_written(uv_work_t *work, int unused) {
    (void)unused;
    tr_bans *bans = work->data;
    change done = bans->change;
    bans->change.request = NULL;
    if (done.status == TR_OK) {
        json_decref(bans->list);
        bans->list = done.list;
        if (!bans->stopped) disconnect_banned(bans);
    } else {
        json_decref(done.list);
        done.request->code = 500;
    }
    tr_request_finish(done.request, done.status);
    for (uint32_t i = 0; i < bans->waiting.count; i++) tr_request_retry(bans->waiting.items[i]);
    bans->waiting.count = 0;
}

static tr_status begin_change(tr_bans *bans, tr_request *request, json_t *list) {
    assert(!bans->change.request); /* one change at a time, or the later would undo the earlier */
    bans->change = (change){.work.data = bans, .request = request, .list = list};
    uv_queue_work(tr_host_loop(bans->host), &bans->change.work, write_on_worker, on_written);
    return tr_request_defer(request);
}

static tr_status wait_for_change(tr_bans *bans, tr_request *request) {
    tr_vector_push(&bans->waiting, request);
    return tr_request_defer(request);
}

static json_t *describe_ban(const char *key, json_t *ban) {
    return json_pack("{s:s, s:O*, s:O?, s:O?}", strpbrk(key, ".:") ? "address" : "client", key, "name",
                     json_object_get(ban, "name"), "reason", json_object_get(ban, "reason"), "until",
                     json_object_get(ban, "until"));
}

tr_status tr_route_list_bans(tr_exchange *exchange) {
    json_t *list = json_array(), *ban;
    const char *key;
    json_object_foreach(exchange->admin->bans->list, key, ban) {
        if (is_in_force(ban)) json_array_append_new(list, describe_ban(key, ban));
    }
    return tr_exchange_answer(exchange, json_pack("{s:o}", "bans", list));
}

static tr_status read_target(const tr_exchange *exchange, ban_key *key) {
    const char *address = NULL;
    TR_TRY(tr_field_text(exchange->body, "address", sizeof key->text, &address, exchange->error));
    const json_t *client = json_object_get(exchange->body, "client");
    if (!address == (!client || json_is_null(client))) {
        return tr_fail(exchange->error, TR_ERR_INVALID, "give either \"client\" or \"address\"");
    }
    if (address && parse_address(address, key)) return TR_OK;
    if (address) return tr_fail(exchange->error, TR_ERR_INVALID, "\"%s\" is not an IP address without a port", address);

    uint64_t client_id = 0;
    TR_TRY(tr_field_count(exchange->body, "client", &client_id, exchange->error));
    *key = key_of_client(client_id);
    return TR_OK;
}

/* For the list alone: a player's own name, so that an operator can tell later whose ban it is. */
static const char *name_of_target(const tr_exchange *exchange, const ban_key *key) {
    uint64_t client_id;
    if (tr_parse_count("client", key->text, &client_id, NULL) != TR_OK) return NULL;
    const tr_session *session = tr_sessions_find(tr_host_net(exchange->host), client_id);
    if (session && *session->name) return session->name;
    return json_string_value(json_object_get(json_object_get(exchange->admin->bans->list, key->text), "name"));
}

tr_status tr_route_ban(tr_exchange *exchange) {
    tr_bans *bans = exchange->admin->bans;
    if (bans->change.request) return wait_for_change(bans, exchange->request);

    ban_key key;
    const char *reason = NULL;
    double seconds = 0;
    TR_TRY(read_target(exchange, &key));
    const char *name = name_of_target(exchange, &key);
    TR_TRY(tr_field_text(exchange->body, "name", TR_NAME_MAX, &name, exchange->error));
    TR_TRY(tr_field_text(exchange->body, "reason", REASON_MAX, &reason, exchange->error));
    TR_TRY(tr_field_number(exchange->body, "seconds", 1, BAN_SECONDS_MAX, &seconds, exchange->error));

    json_t *list = copy_in_force(bans->list);
    json_t *until = seconds > 0 ? tr_json_count(tr_unix_s() + (uint64_t)ceil(seconds)) : json_null();
    json_object_set_new(list, key.text, json_pack("{s:s*, s:s?, s:o}", "name", name, "reason", reason, "until", until));
    if (json_object_size(list) > TR_BANS_MAX) {
        json_decref(list);
        return tr_fail(exchange->error, TR_ERR_STATE, "the list is full, at %d bans", TR_BANS_MAX);
    }
    tr_exchange_answer_created(exchange, describe_ban(key.text, json_object_get(list, key.text)));
    return begin_change(bans, exchange->request, list);
}

tr_status tr_route_unban(tr_exchange *exchange) {
    tr_bans *bans = exchange->admin->bans;
    if (bans->change.request) return wait_for_change(bans, exchange->request);

    ban_key key;
    if (!parse_key(exchange->name, &key) || !is_in_force(json_object_get(bans->list, key.text))) {
        return tr_fail(exchange->error, TR_ERR_NOT_FOUND, "\"%s\" is not banned", exchange->name);
    }
    json_t *list = copy_in_force(bans->list);
    json_object_del(list, key.text);
    return begin_change(bans, exchange->request, list);
}
