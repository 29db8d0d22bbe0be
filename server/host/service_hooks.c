#include <assert.h>

#include "base/try.h"
#include "server/host/internal.h"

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
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < host->services.count && status == TR_OK; i++) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->world_opening) status = service.hooks->world_opening(service.state, options, error);
    }
    return status;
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
    for (uint32_t i = 0; i < host->services.count; i++) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->worlds_opened) TR_TRY(service.hooks->worlds_opened(service.state, error));
    }
    for (uint32_t i = 0; i < host->services.count; i++) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->ready) TR_TRY(service.hooks->ready(service.state, error));
    }
    return TR_OK;
}

void tr_services_world_closing(tr_host *host, tr_hosted_world *hosted) {
    tell_closing(host, hosted, host->services.count);
}

void tr_services_world_ended(tr_host *host, tr_hosted_world *hosted) {
    for (uint32_t i = 0; i < host->services.count; i++) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->world_ended) service.hooks->world_ended(service.state, hosted);
    }
}

tr_status tr_services_admit(tr_host *host, const tr_session *session, tr_error *error) {
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < host->services.count && status == TR_OK; i++) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->admit) status = service.hooks->admit(service.state, session, error);
    }
    return status;
}

tr_status tr_services_admit_address(tr_host *host, const tr_session *session, tr_error *error) {
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < host->services.count && status == TR_OK; i++) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->admit_address) status = service.hooks->admit_address(service.state, session, error);
    }
    return status;
}

tr_status tr_services_prepare_login(tr_host *host, const tr_session *session, tr_error *error) {
    for (uint32_t i = 0; i < host->services.count; i++) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->prepare_login) TR_TRY(service.hooks->prepare_login(service.state, session, error));
    }
    return TR_OK;
}

void tr_services_after_tick(tr_host *host) {
    for (uint32_t i = 0; i < host->services.count; i++) {
        tr_running_service service = host->services.items[i];
        if (service.hooks->after_tick) service.hooks->after_tick(service.state);
    }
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
    for (uint32_t i = 0; i < host->stopped_services.count; i++) {
        tr_running_service service = host->stopped_services.items[i];
        if (service.hooks->destroy) service.hooks->destroy(service.state);
    }
    tr_vector_free(&host->stopped_services);
}
