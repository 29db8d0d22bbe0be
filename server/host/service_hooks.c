/* Calls the hooks of the services, each of which may be missing. */
#include <assert.h>

#include "base/try.h"
#include "server/host/internal.h"

/* Runs the statement for each `service` of the list that has the hook, first to last. */
#define EACH_WITH(hook, list, ...)                    \
    for (uint32_t i = 0; i < (list).count; i++) {     \
        tr_running_service service = (list).items[i]; \
        if (service.hooks->hook) __VA_ARGS__;         \
    }

/* Returns the first error from the function that uses it. */
#define TRY_EACH(host, hook, ...) \
    EACH_WITH(hook, (host)->services, TR_TRY(service.hooks->hook(service.state, __VA_ARGS__)))

tr_status tr_services_start(tr_host *host, tr_error *error) {
    for (uint32_t i = 0; i < host->options.service_count; i++) {
        tr_running_service service = {.hooks = host->options.services[i]};
        tr_status status = service.hooks->start ? service.hooks->start(host, &service.state, error) : TR_OK;
        if (status != TR_OK) return status;
        tr_vector_push(&host->services, service);
    }
    return TR_OK;
}

void *tr_host_service_state(const tr_host *host, const tr_service *service) {
    uint32_t at = 0;
    while (at < host->services.count && host->services.items[at].hooks != service) at++;
    assert(at < host->services.count);
    return host->services.items[at].state;
}

tr_status tr_services_world_opening(tr_host *host, tr_world_options *options, tr_error *error) {
    TRY_EACH(host, world_opening, options, error);
    return TR_OK;
}

static void tell_closing(tr_host *host, tr_hosted_world *hosted, uint32_t count) {
    while (count-- > 0) {
        tr_running_service service = host->services.items[count];
        if (service.hooks->world_closing) service.hooks->world_closing(service.state, hosted);
    }
}

tr_status tr_services_world_opened(tr_host *host, tr_hosted_world *hosted, tr_error *error) {
    for (uint32_t i = 0; i < host->services.count; i++) {
        tr_running_service service = host->services.items[i];
        tr_status status =
            service.hooks->world_opened ? service.hooks->world_opened(service.state, hosted, error) : TR_OK;
        if (status == TR_OK) continue;
        tell_closing(host, hosted, i);
        return status;
    }
    return TR_OK;
}

tr_status tr_services_worlds_opened(tr_host *host, tr_error *error) {
    for (uint32_t i = host->services.count; i-- > 0;) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->worlds_opened) TR_TRY(service.hooks->worlds_opened(service.state, error));
    }
    return TR_OK;
}

void tr_services_world_closing(tr_host *host, tr_hosted_world *hosted) {
    tell_closing(host, hosted, host->services.count);
}

void tr_services_world_ended(tr_host *host, tr_hosted_world *hosted) {
    EACH_WITH(world_ended, host->services, service.hooks->world_ended(service.state, hosted));
}

tr_status tr_services_admit(tr_host *host, const tr_session *session, tr_error *error) {
    TRY_EACH(host, admit, session, error);
    return TR_OK;
}

tr_status tr_services_admit_address(tr_host *host, const tr_session *session, tr_error *error) {
    TRY_EACH(host, admit_address, session, error);
    return TR_OK;
}

tr_status tr_services_prepare_login(tr_host *host, const tr_session *session, tr_error *error) {
    TRY_EACH(host, prepare_login, session, error);
    return TR_OK;
}

void tr_services_after_tick(tr_host *host) {
    EACH_WITH(after_tick, host->services, service.hooks->after_tick(service.state));
}

void tr_services_stop(tr_host *host) {
    while (host->services.count > 0) {
        tr_running_service service = tr_vector_pop(&host->services);
        if (service.hooks->stop) service.hooks->stop(service.state);
        tr_vector_push(&host->stopped_services, service);
    }
    tr_vector_free(&host->services);
}

void tr_services_destroy(tr_host *host) {
    EACH_WITH(destroy, host->stopped_services, service.hooks->destroy(service.state));
    tr_vector_free(&host->stopped_services);
}
