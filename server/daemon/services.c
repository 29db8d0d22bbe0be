#include "server/daemon/services.h"

#include "server/host/storage.h"
#include "server/services/admin/admin.h"
#include "server/services/hosting/hosting.h"

static const tr_service *const SERVICES[] = {
    &tr_status_line_service, &tr_graphs_service, &tr_save_service,   &tr_replay_service,
    &tr_admin_service,       &tr_drain_service,  &tr_agones_service, &tr_systemd_service,
};

tr_status tr_services_start(tr_daemon *daemon, tr_error *error) {
    for (size_t i = 0; i < TR_COUNT(SERVICES); i++) {
        tr_running_service service = {.hooks = SERVICES[i]};
        tr_status status = service.hooks->start ? service.hooks->start(daemon, &service.state, error) : TR_OK;
        if (status != TR_OK) return status;
        tr_vector_push(&daemon->services, service);
    }
    return TR_OK;
}

void *tr_services_state(const tr_daemon *daemon, const tr_service *hooks) {
    const tr_running_service *service = daemon->services.items;
    while (service->hooks != hooks) service++;
    return service->state;
}

tr_status tr_services_world_opening(tr_daemon *daemon, tr_world_options *options, tr_error *error) {
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < daemon->services.count && status == TR_OK; i++) {
        tr_running_service service = daemon->services.items[i];
        if (service.hooks->world_opening) status = service.hooks->world_opening(service.state, options, error);
    }
    return status;
}

static void tell_closing(tr_daemon *daemon, tr_hosted_world *hosted, uint32_t count) {
    while (count-- > 0) {
        tr_running_service service = daemon->services.items[count];
        if (service.hooks->world_closing) service.hooks->world_closing(service.state, hosted);
    }
}

tr_status tr_services_world_opened(tr_daemon *daemon, tr_hosted_world *hosted, tr_error *error) {
    for (uint32_t i = 0; i < daemon->services.count; i++) {
        tr_running_service service = daemon->services.items[i];
        tr_status status =
            service.hooks->world_opened ? service.hooks->world_opened(service.state, hosted, error) : TR_OK;
        if (status == TR_OK) continue;
        tell_closing(daemon, hosted, i);
        return status;
    }
    return TR_OK;
}

void tr_services_world_closing(tr_daemon *daemon, tr_hosted_world *hosted) {
    tell_closing(daemon, hosted, daemon->services.count);
}

tr_status tr_services_admit(tr_daemon *daemon, const tr_peer *peer, tr_error *error) {
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < daemon->services.count && status == TR_OK; i++) {
        tr_running_service service = daemon->services.items[i];
        if (service.hooks->admit) status = service.hooks->admit(service.state, peer, error);
    }
    return status;
}

void tr_services_after_tick(tr_daemon *daemon) {
    for (uint32_t i = 0; i < daemon->services.count; i++) {
        tr_running_service service = daemon->services.items[i];
        if (service.hooks->after_tick) service.hooks->after_tick(service.state);
    }
}

void tr_services_stop(tr_daemon *daemon) {
    while (daemon->services.count > 0) {
        tr_running_service service = tr_vector_pop(&daemon->services);
        if (service.hooks->stop) service.hooks->stop(service.state);
    }
    tr_vector_free(&daemon->services);
}
