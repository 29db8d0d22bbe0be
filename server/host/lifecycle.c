#include <unistd.h>

#include "base/try.h"
#include "server/host/huge_pages.h"
#include "server/host/internal.h"

tr_host *tr_host_create(const tr_host_options *options) {
    tr_host *host = tr_alloc(1, sizeof *host);
    host->options = *options;
    host->log = options->log;
    memcpy(&host->settings, options->settings, sizeof host->settings);
    host->clock.hz = host->settings.server.tick_rate;
    host->lock = -1;
    return host;
}

tr_status tr_host_check(tr_host *host, tr_error *error) {
    TR_TRY(tr_web_check(&host->settings, error));
    TR_TRY(tr_secrets_load(&host->settings, TR_ABSENT_IS_FINE, &host->secrets, error));
    TR_TRY(tr_game_load(&host->loaded, &host->settings, host->log, error));
    for (uint32_t i = 0; i < host->options.service_count; i++) {
        if (host->options.services[i]->check) TR_TRY(host->options.services[i]->check(host, error));
    }
    return TR_OK;
}

static tr_status open_data_folder(tr_host *host, tr_error *error) {
    const char *folder = host->settings.server.data;
    TR_TRY(tr_data_lock(folder, &host->lock, error));
    tr_server_info_remove(folder);
    tr_error exposed;
    if (tr_data_make_private(folder, &exposed) != TR_OK) tr_log_say(host->log, TR_LOG_WARNING, "%s", exposed.message);
    TR_TRY(tr_secrets_load(&host->settings, TR_ABSENT_IS_MADE, &host->secrets, error));
    return tr_data_next_epoch(folder, 0, &host->ids.epoch, error);
}

static tr_status open_web(tr_host *host, tr_error *error) {
    if (host->settings.web.listen.family == TR_ADDRESS_NONE) return TR_OK;
    host->web = tr_web_open(&host->settings, host->log, error);
    return host->web ? TR_OK : TR_ERR_IO;
}

/* The sockets come first, so that a port which is taken leaves no data folder behind. */
static tr_status open_sessions(tr_host *host, tr_error *error) {
    const tr_settings *settings = &host->settings;
    tr_udp *udp =
        tr_udp_open(&(tr_udp_options){settings->net.listen, settings->net.socket_buffer, settings->net.gso}, error);
    if (!udp) return TR_ERR_IO;
    tr_status status = open_web(host, error);
    if (status == TR_OK) status = open_data_folder(host, error);
    if (status == TR_OK) status = tr_game_load(&host->loaded, settings, host->log, error);
    if (status != TR_OK) {
        tr_udp_close(udp);
        return status;
    }
    host->sessions = tr_sessions_create(&(tr_sessions_options){.settings = settings,
                                                               .secrets = &host->secrets,
                                                               .log = host->log,
                                                               .udp = udp,
                                                               .schema = tr_game_schema(host->loaded.game),
                                                               .handlers = tr_logins_handlers(host)});
    tr_transport *transports[2];
    uint32_t count = host->web ? tr_web_create_transports(host->web, transports) : 0;
    for (uint32_t i = 0; i < count; i++) tr_sessions_add_transport(host->sessions, transports[i]);
    return TR_OK;
}

static tr_status open_worlds(tr_host *host, tr_error *error) {
    host->seed = host->settings.server.seed;
    if (host->seed == 0) uv_random(NULL, NULL, &host->seed, sizeof host->seed, 0, NULL);
    for (tr_world_cursor world = {0}; tr_settings_next_world(&host->settings, &world);) {
        TR_TRY(tr_host_open_world(host, world.name, NULL, NULL, error));
    }
    return tr_services_worlds_opened(host, error);
}

static void describe_web(const tr_web *web, json_t *info) {
    json_object_set_new(info, "web", web ? json_string(tr_address_format(tr_web_address(web)).text) : json_null());
    if (!web) return;
    json_t *ticket = json_object(), *local_ticket = json_object();
    tr_web_describe_ticket(web, ticket);
    tr_web_describe_local_ticket(web, local_ticket);
    json_object_set_new(info, "ticket", ticket);
    json_object_set_new(info, "local_ticket", local_ticket);
}

static tr_status write_server_info(const tr_host *host, tr_error *error) {
    json_t *info = tr_sessions_describe(host->sessions);
    if (host->admin_address.family) {
        json_object_set_new(info, "admin", json_string(tr_address_format(&host->admin_address).text));
    }
    describe_web(host->web, info);
    tr_status status = tr_server_info_write(host->settings.server.data, info, error);
    json_decref(info);
    return status;
}

static void update_server_info(const tr_host *host) {
    tr_error error;
    if (host->ready && write_server_info(host, &error) != TR_OK)
        tr_log_say(host->log, TR_LOG_ERROR, "%s", error.message);
}

/* Only a warning, since a proxy may translate between the two. */
static void check_family(const tr_host *host, const tr_address *public) {
    if (public->family != TR_ADDRESS_IPV6 || host->settings.net.listen.family != TR_ADDRESS_IPV4) return;
    tr_log_say(host->log, TR_LOG_WARNING, "players cannot reach %s, as the socket is IPv4 only; use --listen '[::]:%u'",
               tr_address_format(public).text, host->settings.net.listen.port);
}

void tr_host_expect_public_address(tr_host *host) {
    host->expects_public_address = true;
}

void tr_host_set_public_address(tr_host *host, const tr_address *address) {
    check_family(host, address);
    tr_sessions_set_public_address(host->sessions, address);
    tr_address host_alone = *address;
    host_alone.port = 0;
    if (host->web) tr_web_set_public_address(host->web, &host_alone);
    update_server_info(host);
}

void tr_host_set_public_web_port(tr_host *host, uint16_t port) {
    if (!host->web) return;
    tr_address address = tr_sessions_public_addresses(host->sessions)->items[0];
    address.port = port;
    tr_web_set_public_address(host->web, &address);
    update_server_info(host);
}

void tr_host_rotate_certificate(tr_host *host) {
    if (host->web && tr_web_rotate_certificate(host->web, tr_unix_s())) update_server_info(host);
}

void tr_host_set_admin_address(tr_host *host, const tr_address *address) {
    host->admin_address = *address;
    update_server_info(host);
}

static void log_readiness(const tr_host *host) {
    const tr_settings *settings = &host->settings;
    const tr_udp *udp = tr_sessions_udp(host->sessions);
    tr_log_say(host->log, TR_LOG_INFO, "trouped " TR_VERSION " is ready: %s on %s at %u Hz, data in %s",
               settings->server.game, tr_address_format(tr_udp_address(udp)).text, settings->server.tick_rate,
               settings->server.data);
    if (host->web)
        tr_log_say(host->log, TR_LOG_INFO, "WebSocket and WebTransport are on %s",
                   tr_address_format(tr_web_address(host->web)).text);
    const tr_address_list *public = &settings->net.public_address;
    for (uint32_t i = 0; i < public->count; i++) check_family(host, &public->items[i]);
    if (tr_address_is_wildcard(&settings->net.listen) && public->count == 0 && !host->expects_public_address) {
        tr_log_say(host->log, TR_LOG_WARNING, "tokens name 127.0.0.1; other machines need --public-address");
    }
    /* The kernel doubles what it grants, to allow for its own bookkeeping. */
    uint32_t granted = tr_udp_get_backlog(udp).capacity / 2;
    if (granted < settings->net.socket_buffer) {
        tr_log_say(host->log, TR_LOG_INFO, "the receive buffer is %u bytes, not %u; net.core.rmem_max limits it",
                   granted, settings->net.socket_buffer);
    }
}

tr_status tr_host_start(tr_host *host, tr_error *error) {
    if (host->settings.server.huge_pages) host->huge_pages_end = tr_huge_pages_start();
    TR_TRY(open_sessions(host, error));
    host->pool = tr_thread_pool_create(host->settings.server.threads, error);
    if (!host->pool) return TR_ERR_LIMIT;
    TR_TRY(tr_services_start(host, error));
    TR_TRY(open_worlds(host, error));
    host->tick_loop = tr_tick_loop_start(host, error);
    if (!host->tick_loop) return TR_ERR_IO;
    TR_TRY(write_server_info(host, error));
    host->ready = true;
    log_readiness(host);
    return TR_OK;
}

bool tr_host_is_ready(const tr_host *host) {
    return host->ready;
}

static bool changes_server_info(const tr_settings *a, const tr_settings *b) {
    return a->net.timeout != b->net.timeout || strcmp(a->net.key_file, b->net.key_file) != 0 ||
           strcmp(a->admin.token_file, b->admin.token_file) != 0;
}

tr_status tr_host_reload(tr_host *host, const tr_settings *wanted, tr_error *error) {
    tr_secrets secrets;
    TR_TRY(tr_settings_check_live(&host->settings, wanted, error));
    TR_TRY(tr_secrets_load(wanted, TR_ABSENT_FAILS, &secrets, error));
    TR_TRY(tr_web_check(wanted, error));
    bool info_changes = host->web || changes_server_info(&host->settings, wanted);
    memcpy(&host->settings, wanted, sizeof *wanted);
    host->secrets = secrets;
    tr_log_configure(host->log, wanted->log.level, wanted->log.format);
    tr_sessions_apply_settings(host->sessions);
    if (host->web) tr_web_apply_settings(host->web);
    if (info_changes) update_server_info(host);
    return TR_OK;
}

void tr_host_stop(tr_host *host) {
    if (host->ready) {
        tr_log_say(host->log, TR_LOG_INFO, "stopping, with %u clients: %s", tr_host_sessions(host)->count,
                   host->stop_reason);
    }
    host->ready = false;
    host->stop_requested = true;
    if (host->lock >= 0) tr_server_info_remove(host->settings.server.data);
    tr_tick_loop_stop(host->tick_loop);
    host->tick_loop = NULL;
    if (host->sessions) {
        tr_host_run_transfers(host);
        tr_sessions_disconnect_all(host->sessions, TR_CLOSE_SHUTDOWN, host->stop_reason);
    }
    tr_services_stop(host);
}

bool tr_host_has_failed(const tr_host *host) {
    return host->has_failed;
}

void tr_host_destroy(tr_host *host) {
    host->has_stopped = true;
    while (host->worlds.count > 0) tr_host_close_world(host, host->worlds.items[host->worlds.count - 1]);
    tr_services_destroy(host);
    tr_thread_pool_destroy(host->pool);
    tr_sessions_destroy(host->sessions);
    tr_web_close(host->web);
    tr_game_unload(&host->loaded);
    tr_vector_free(&host->worlds);
    tr_vector_free(&host->reserved);
    tr_vector_free(&host->waiting);
    tr_vector_free(&host->messages);
    tr_vector_free(&host->recipients);
    tr_vector_free(&host->ids.released);
    if (host->lock >= 0) close(host->lock);
    free(host);
}
