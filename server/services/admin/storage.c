/* The routes that save and record worlds. Each answers when the disk has. */
#include "server/host/storage.h"
#include "server/services/admin/routes.h"

static void answer(void *user, const tr_stored *stored) {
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

static tr_status defer_unless_refused(const tr_ask *ask, tr_status status) {
    return status == TR_OK ? tr_request_defer(ask->request) : status;
}

tr_status tr_route_save(tr_ask *ask) {
    tr_waiter waiter = {answer, ask->request};
    return defer_unless_refused(ask, tr_saves_request(ask->daemon, ask->world, waiter, ask->error));
}

tr_status tr_route_start_replay(tr_ask *ask) {
    tr_waiter waiter = {answer, ask->request};
    return defer_unless_refused(ask, tr_replay_start(ask->daemon, ask->world, waiter, ask->error));
}

tr_status tr_route_stop_replay(tr_ask *ask) {
    tr_waiter waiter = {answer, ask->request};
    return defer_unless_refused(ask, tr_replay_stop(ask->daemon, ask->world, waiter, ask->error));
}
