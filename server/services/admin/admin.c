#include "server/services/admin/admin.h"

#include <troupe/json.h>

#include "base/try.h"
#include "server/services/admin/bans.h"
#include "server/services/admin/describe.h"
#include "server/services/admin/routes.h"
#include "server/services/admin/tick_history.h"

static void destroy(void *state) {
    tr_admin *admin = state;
    tr_bans_destroy(admin->bans);
    tr_tick_history_destroy(admin->history);
    tr_vector_free(&admin->pauses);
    tr_string_free(&admin->schema);
    free(admin);
}

/* Every change leaves a line in the log. Only what a stranger can cause is rate-limited, so no flood hides a change. */
static void log_answer(void *state, const tr_request *request) {
    tr_admin *admin = state;
    admin->answers[request->code / 100]++;
    bool is_change = request->is_authorized && request->takes_body;
    tr_log_entry entry = {.level = is_change || request->code == 401 ? TR_LOG_INFO : TR_LOG_DEBUG,
                          .topic = is_change ? TR_TOPIC_UNLIMITED : TR_TOPIC_ADMIN};
    tr_log_write(tr_host_log(admin->host), entry, "admin: %s %s: %u", request->method, request->path, request->code);
}

static tr_status serve(tr_admin *admin, tr_error *error) {
    tr_host *host = admin->host;
    tr_http_handlers handlers = {admin, tr_router_route, tr_router_handle, log_answer, destroy};
    admin->http = tr_http_open(tr_host_loop(host), &tr_host_settings(host)->admin.listen, &handlers, error);
    if (!admin->http) return tr_fail_within(error, TR_ERR_IO, "admin.listen");
    tr_address address = tr_host_settings(host)->admin.listen;
    address.port = tr_http_port(admin->http);
    tr_host_set_admin_address(host, &address);
    admin->history = tr_tick_history_create();

    json_t *schema = tr_describe_registry(tr_game_registry(tr_host_game(host)->game));
    tr_json_print(schema, 0, &admin->schema);
    json_decref(schema);
    return TR_OK;
}

/* Bans hold even while the API is switched off. */
static tr_status load_and_serve(tr_admin *admin, tr_error *error) {
    TR_TRY(tr_bans_load(admin->host, &admin->bans, error));
    return tr_host_settings(admin->host)->admin.listen.family == TR_ADDRESS_NONE ? TR_OK : serve(admin, error);
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    tr_admin *admin = tr_alloc(1, sizeof *admin);
    *admin = (tr_admin){.host = host, .started_ns = uv_hrtime(), .started_unix_s = tr_unix_s()};
    tr_status status = load_and_serve(admin, error);
    if (status == TR_OK) {
        *state = admin;
    } else {
        destroy(admin);
    }
    return status;
}

static void world_closing(void *state, tr_hosted_world *hosted) {
    tr_admin_forget_pause(state, hosted->world);
}

static tr_status admit(void *state, const tr_session *session, tr_error *error) {
    const tr_admin *admin = state;
    return tr_bans_check(admin->bans, session, error);
}

static void after_tick(void *state) {
    tr_admin *admin = state;
    if (!admin->http) return;
    tr_tick_history_note_tick(admin->history, admin->host);
    tr_admin_end_pauses(admin, uv_hrtime());
}

static void stop(void *state) {
    tr_admin *admin = state;
    if (admin->http) {
        tr_bans_stop(admin->bans);
        tr_http_close(admin->http);
    } else {
        destroy(admin);
    }
}

const tr_service tr_admin_service = {
    .start = start,
    .world_closing = world_closing,
    .admit = admit,
    .admit_address = admit,
    .after_tick = after_tick,
    .stop = stop,
};
