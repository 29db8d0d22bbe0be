/* The routes that open and close worlds. */
#include "base/try.h"
#include "server/services/admin/routes.h"
#include "server/services/instances/instances.h"
#include "server/services/saves/saves.h"

enum { OPTIONS_MAX = 4096 };

/* A level is read and checked on a worker thread; then the handler has another turn. The answer waits for a lasting
 * world to be restored and have its marker on the disk, and then for the party. */
typedef struct opening {
    uv_work_t work;
    tr_request *request;
    tr_host *host;
    const char *path;
    tr_level *level;
    tr_job *job; /* until the party is sent */
    bool is_open;
} opening;

static void load_on_worker(uv_work_t *work) {
    opening *self = work->data;
    self->level = tr_level_load(tr_host_game(self->host)->game, self->path, &self->request->error);
}

static void on_loaded(uv_work_t *work, int unused) {
    (void)unused;
    opening *self = work->data;
    if (self->level) {
        tr_request_retry(self->request);
    } else {
        tr_request_finish(self->request, TR_ERR_INVALID);
    }
}

static void clear_opening(void *state) {
    opening *self = state;
    if (self->level) tr_level_release(self->level);
    if (self->job) tr_job_destroy(self->job);
}

static void replace_answer(tr_request *request, const tr_error *error, unsigned code) {
    json_decref(request->json);
    request->json = NULL;
    request->error = *error;
    request->code = code;
}

static void on_party_moved(void *user, const tr_write_result *moved) {
    const opening *self = user;
    if (moved->error.status != TR_OK) replace_answer(self->request, &moved->error, 0);
    tr_request_finish(self->request, moved->error.status);
}

static void describe_opened(const opening *self, const tr_hosted_world *opened) {
    self->request->code = 201;
    self->request->json = tr_admin_describe_world(opened);
}

/* A party is sent from the handler, which does not run once the server is stopping. */
static void on_opened(void *user, const tr_write_result *result) {
    opening *self = user;
    const tr_hosted_world *opened = tr_host_find_world(self->host, result->path);
    self->is_open = result->error.status == TR_OK;
    if (self->is_open && self->job->open.party.count) {
        tr_request_retry(self->request);
        return;
    }
    if (!self->is_open) self->request->error = result->error;
    if (self->is_open && opened) describe_opened(self, opened);
    tr_request_finish(self->request, result->error.status);
}

static tr_status read_party(const json_t *body, tr_open_job *open, tr_error *error) {
    const json_t *party = json_object_get(body, "party");
    if (party && !json_is_null(party) && (!json_is_array(party) || json_array_size(party) > TR_PARTY_MAX))
        return tr_fail(error, TR_ERR_INVALID, "\"party\" must be an array of at most %d client ids", TR_PARTY_MAX);
    for (size_t i = 0; i < json_array_size(party); i++) {
        uint64_t client_id = 0;
        json_t *member = json_pack("{s:O}", "party", json_array_get(party, i));
        tr_status status = tr_field_count(member, "party", &client_id, error);
        json_decref(member);
        if (status != TR_OK) return status;
        tr_party_add(open, client_id);
    }
    const char *options = "";
    TR_TRY(tr_field_text(body, "options", OPTIONS_MAX, &options, error));
    tr_string_set(&open->options, options);
    return TR_OK;
}

static tr_status read_instance(const json_t *body, tr_instance *instance, tr_error *error) {
    double empty_timeout_s = 0, arrival_timeout_s = TR_ARRIVAL_USUAL_S;
    json_t *settings = NULL;
    TR_TRY(tr_field_switch(body, "transient", &instance->is_transient, error));
    instance->closes_when_empty = instance->is_transient;
    TR_TRY(tr_field_switch(body, "close_when_empty", &instance->closes_when_empty, error));
    TR_TRY(tr_field_number(body, "empty_timeout_s", 0, TR_EMPTY_MAX_S, &empty_timeout_s, error));
    TR_TRY(tr_field_number(body, "arrival_timeout_s", 0.001, TR_EMPTY_MAX_S, &arrival_timeout_s, error));
    TR_TRY(tr_field_object(body, "settings", &settings, error));
    instance->empty_timeout_s = (float)empty_timeout_s;
    instance->arrival_timeout_s = (float)arrival_timeout_s;
    instance->settings = json_deep_copy(settings); /* a worker frees the body */
    return TR_OK;
}

static tr_status begin_opening(const tr_exchange *exchange, opening *self) {
    *self = (opening){.work.data = self, .request = exchange->request, .host = exchange->host};
    self->job = tr_job_create(TR_JOB_OPEN);
    self->job->timeout_ns = TR_OPEN_TIMEOUT_USUAL_S * TR_NS_PER_S;
    TR_TRY(tr_field_text(exchange->body, "level", TR_SETTING_TEXT_MAX, &self->path, exchange->error));
    TR_TRY(read_instance(exchange->body, &self->job->open.instance, exchange->error));
    return read_party(exchange->body, &self->job->open, exchange->error);
}

static tr_status send_party(opening *self, tr_hosted_world *opened) {
    describe_opened(self, opened);
    if (!self->job->open.party.count) return TR_OK;
    tr_instances_send_party(self->host, self->job, opened, (tr_waiter){on_party_moved, self});
    self->job = NULL;
    return tr_request_defer(self->request);
}

static tr_status open_world(tr_exchange *exchange, opening *self, const char *name) {
    const tr_instance *instance = &self->job->open.instance;
    bool is_saved = !instance->is_transient && tr_host_settings(self->host)->save.enabled;
    if (!instance->is_transient && !instance->closes_when_empty && !instance->settings) instance = NULL;
    tr_hosted_world *opened = NULL;
    tr_status status = is_saved
                           ? tr_saves_open_world(self->host, name, self->level, self->path ? self->path : "", instance,
                                                 (tr_waiter){on_opened, self}, exchange->error)
                           : tr_host_open_instance(self->host, name, self->level, instance, &opened, exchange->error);
    if (status == TR_ERR_LIMIT) return TR_ERR_STATE; /* it is not the request that is too large */
    if (status != TR_OK) return status;
    return opened ? send_party(self, opened) : tr_request_defer(exchange->request);
}

tr_status tr_route_open_world(tr_exchange *exchange) {
    const char *name = NULL;
    TR_TRY(tr_field_text(exchange->body, "name", TR_NAME_MAX, &name, exchange->error));
    opening *self = tr_request_state(exchange->request, sizeof *self, clear_opening);
    if (!self->job) TR_TRY(begin_opening(exchange, self));
    if (!name && !self->job->open.instance.is_transient)
        return tr_fail(exchange->error, TR_ERR_INVALID, "\"name\" is missing");
    if (self->is_open) {
        tr_hosted_world *opened = tr_host_find_world(exchange->host, name);
        return opened ? send_party(self, opened) : tr_fail(exchange->error, TR_ERR_STATE, "%s has closed again", name);
    }
    if (!self->path || self->level) return open_world(exchange, self, name);
    uv_queue_work(tr_host_loop(exchange->host), &self->work, load_on_worker, on_loaded);
    return tr_request_defer(exchange->request);
}

static void on_closed(void *user, const tr_write_result *stored) {
    if (stored->error.status != TR_OK) replace_answer(user, &stored->error, 500);
    tr_request_finish(user, stored->error.status);
}

tr_status tr_route_close_world(tr_exchange *exchange) {
    tr_host *host = exchange->host;
    if (tr_world_is_transient(exchange->world)) {
        tr_instances_close(host, exchange->hosted, (tr_waiter){on_closed, exchange->request});
        return tr_request_defer(exchange->request);
    }
    if (!tr_host_has_other_lasting_world(host, exchange->hosted))
        return tr_fail(exchange->error, TR_ERR_STATE, "%s is the last world; open another first", exchange->name);
    if (!tr_host_settings(host)->save.enabled) {
        tr_host_close_world(host, exchange->hosted);
        return TR_OK;
    }
    tr_saves_close_world(host, exchange->hosted, (tr_waiter){on_closed, exchange->request});
    return tr_request_defer(exchange->request);
}
