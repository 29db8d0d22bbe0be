/* The routes that save and record worlds. Each answers when the disk has. */
#include "server/services/admin/routes.h"
#include "server/services/replays/replays.h"
#include "server/services/saves/saves.h"

static void answer(void *user, const tr_write_result *stored) {
    tr_request *request = user;
    if (stored->error.status == TR_OK) {
        request->json = json_pack("{s:o, s:o, s:o}", "file", tr_json_text(stored->path), "tick",
                                  tr_json_count(stored->tick), "bytes", tr_json_count(stored->bytes));
    } else {
        request->error = stored->error;
        request->code = 500;
    }
    tr_request_finish(request, stored->error.status);
}

static tr_status defer_unless_refused(const tr_exchange *exchange, tr_status status) {
    return status == TR_OK ? tr_request_defer(exchange->request) : status;
}

tr_status tr_route_save(tr_exchange *exchange) {
    if (!tr_host_settings(exchange->host)->save.enabled)
        return tr_fail(exchange->error, TR_ERR_STATE, "saving is switched off; see save.enabled");
    if (tr_world_is_transient(exchange->world))
        return tr_fail(exchange->error, TR_ERR_STATE, "%s is transient, so it is never saved", exchange->name);
    tr_saves_request(exchange->host, exchange->hosted, (tr_waiter){answer, exchange->request});
    return tr_request_defer(exchange->request);
}

tr_status tr_route_start_replay(tr_exchange *exchange) {
    tr_waiter waiter = {answer, exchange->request};
    return defer_unless_refused(exchange, tr_replay_start(exchange->host, exchange->world, waiter, exchange->error));
}

tr_status tr_route_stop_replay(tr_exchange *exchange) {
    tr_waiter waiter = {answer, exchange->request};
    return defer_unless_refused(exchange, tr_replay_stop(exchange->host, exchange->world, waiter, exchange->error));
}
