#include "server/daemon/lifecycle.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/try.h"
#include "server/daemon/game.h"
#include "server/daemon/services.h"
#include "server/host/huge_pages.h"
#include "server/host/storage.h"
#include "server/host/tick_loop.h"
#include "server/host/udp_receive.h"

static tr_netcode_policy netcode_policy(const tr_daemon *daemon) {
    tr_netcode_policy policy = {.key = daemon->secrets.key,
                                .old_key = daemon->secrets.old_key,
                                .has_old_key = daemon->secrets.has_old_key,
                                .clients_max = daemon->settings.server.max_clients,
                                .handshakes_per_s = daemon->settings.net.handshake_rate,
                                .addresses = daemon->public_addresses};
    policy.addresses.items[policy.addresses.count++] = tr_udp_local_address(daemon->udp);
    return policy;
}

tr_status tr_daemon_mint(const tr_daemon *daemon, tr_token_options options, uint8_t token[TR_TOKEN_SIZE],
                         tr_error *error) {
    options.protocol_id = daemon->settings.net.protocol_id;
    options.now_s = tr_unix_s();
    options.servers = daemon->public_addresses.items;
    options.server_count = daemon->public_addresses.count;
    if (!options.life_s) options.life_s = daemon->settings.net.token_life;
    if (!options.timeout_s) options.timeout_s = (int32_t)daemon->settings.net.timeout;
    return tr_token_mint(&options, &daemon->secrets.key, token, error);
}

static tr_status open_data_folder(tr_daemon *daemon, tr_error *error) {
    const char *folder = daemon->settings.server.data;
    tr_status status = tr_data_lock(folder, &daemon->lock, error);
    if (status != TR_OK) return status;
    tr_data_withdraw(folder);
    status = tr_secrets_load(&daemon->settings, TR_ABSENT_IS_MADE, &daemon->secrets, error);
    return status == TR_OK ? tr_data_next_epoch(folder, 0, &daemon->epoch, error) : status;
}

static tr_status open_socket(tr_daemon *daemon, tr_error *error) {
    const tr_settings *settings = &daemon->settings;
    daemon->udp =
        tr_udp_open(&(tr_udp_options){settings->net.listen, settings->net.socket_buffer, settings->net.gso}, error);
    if (!daemon->udp) return TR_ERR_IO;
    daemon->public_addresses = tr_udp_public_addresses(daemon->udp, &settings->net.public_address);
    daemon->intake = tr_intake_create(daemon);
    return TR_OK;
}

static void start_netcode(tr_daemon *daemon) {
    daemon->netcode =
        tr_netcode_server_create(&(tr_netcode_server_options){.protocol_id = daemon->settings.net.protocol_id,
                                                              .policy = netcode_policy(daemon),
                                                              .handlers = tr_peers_handlers(daemon),
                                                              .sink = tr_outbox_sink(daemon->workers.items[0].outbox)});
}

static tr_status start_workers(tr_daemon *daemon, tr_error *error) {
    while (daemon->workers.count < daemon->settings.server.threads) {
        tr_worker worker = {tr_writer_create(tr_game_schema(daemon->game)), tr_outbox_create(daemon->udp)};
        tr_vector_push(&daemon->workers, worker);
    }
    start_netcode(daemon);
    daemon->pool = tr_thread_pool_create(daemon->workers.count, error);
    return daemon->pool ? TR_OK : TR_ERR_LIMIT;
}

static tr_status open_worlds(tr_daemon *daemon, tr_error *error) {
    daemon->seed = daemon->settings.server.seed;
    if (daemon->seed == 0) uv_random(NULL, NULL, &daemon->seed, sizeof daemon->seed, 0, NULL);
    for (tr_world_cursor world = {0}; tr_settings_next_world(&daemon->settings, &world);) {
        TR_TRY(tr_daemon_open_world(daemon, world.name, NULL, NULL, error));
    }
    return tr_saves_reopen(daemon, error);
}

static tr_status start_ticking(tr_daemon *daemon, tr_error *error) {
    daemon->ticker = tr_ticker_start(daemon, error);
    return daemon->ticker ? TR_OK : TR_ERR_IO;
}

static void describe_secret(json_t *description, const char *key, const char *path) {
    char *whole = *path ? realpath(path, NULL) : NULL;
    if (whole) json_object_set_new(description, key, json_string(whole));
    free(whole);
}

static tr_status announce(tr_daemon *daemon, tr_error *error) {
    const tr_settings *settings = &daemon->settings;
    tr_address_text listen = tr_address_format(tr_udp_address(daemon->udp));
    tr_address_text public = tr_address_format(&daemon->public_addresses.items[0]);
    tr_address_text admin = tr_address_format(&daemon->admin_address);
    json_t *description =
        json_pack("{s:i, s:i, s:s, s:s, s:s?, s:o, s:i}", "version", 1, "pid", (int)getpid(), "listen", listen.text,
                  "public", public.text, "admin", daemon->admin_address.family ? admin.text : NULL, "protocol_id",
                  json_sprintf("0x%016" PRIx64, settings->net.protocol_id), "timeout_s", (int)settings->net.timeout);
    describe_secret(description, "key_file", settings->net.key_file);
    describe_secret(description, "admin_token_file", settings->admin.token_file);
    tr_status status = tr_data_announce(settings->server.data, description, error);
    json_decref(description);
    return status;
}

static void log_readiness(const tr_daemon *daemon) {
    const tr_settings *settings = &daemon->settings;
    tr_log_say(daemon->log, TR_LOG_INFO, "trouped " TR_VERSION " is ready: %s on %s at %u Hz, data in %s",
               settings->server.game, tr_address_format(tr_udp_address(daemon->udp)).text, settings->server.tick_rate,
               settings->server.data);
    if (tr_address_is_wildcard(&settings->net.listen) && settings->net.public_address.count == 0) {
        tr_log_say(daemon->log, TR_LOG_WARNING, "tokens name 127.0.0.1; other machines need --public-address");
    }
    /* The kernel doubles what it grants, to allow for its own bookkeeping. */
    uint32_t granted = tr_udp_get_backlog(daemon->udp).capacity / 2;
    if (granted < settings->net.socket_buffer) {
        tr_log_say(daemon->log, TR_LOG_INFO, "the receive buffer is %u bytes, not %u; net.core.rmem_max limits it",
                   granted, settings->net.socket_buffer);
    }
}

tr_status tr_daemon_start(tr_daemon *daemon, tr_error *error) {
    if (daemon->settings.server.huge_pages) daemon->huge_pages_end = tr_huge_pages_start();
    static tr_status (*const steps[])(tr_daemon *, tr_error *) = {
        open_socket,       open_data_folder, tr_daemon_load_game, start_workers,
        tr_services_start, open_worlds,      start_ticking,       announce,
    };
    daemon->cadence.hz = daemon->settings.server.tick_rate;
    for (size_t i = 0; i < TR_COUNT(steps); i++) {
        tr_status status = steps[i](daemon, error);
        if (status != TR_OK) return status;
    }
    daemon->ready = true;
    log_readiness(daemon);
    return TR_OK;
}

static void apply_live_settings(tr_daemon *daemon) {
    const tr_settings *settings = &daemon->settings;
    tr_log_configure(daemon->log, settings->log.level, settings->log.format);
    tr_netcode_policy policy = netcode_policy(daemon);
    tr_netcode_server_set_policy(daemon->netcode, &policy);
    for (uint32_t i = 0; i < daemon->peers.count; i++) {
        tr_link *link = tr_connection_link(daemon->peers.items[i]->connection);
        tr_link_set_rates(link, settings->net.rate_min, settings->net.rate_max);
    }
}

static bool changes_announcement(const tr_settings *a, const tr_settings *b) {
    return a->net.timeout != b->net.timeout || strcmp(a->net.key_file, b->net.key_file) != 0 ||
           strcmp(a->admin.token_file, b->admin.token_file) != 0;
}

tr_status tr_daemon_reload(tr_daemon *daemon, tr_error *error) {
    tr_settings *wanted = tr_alloc(1, sizeof *wanted);
    tr_secrets secrets;
    tr_status status = tr_settings_load(wanted, &daemon->invocation, error);
    if (status == TR_OK) status = tr_settings_check_live(&daemon->settings, wanted, error);
    if (status == TR_OK) status = tr_secrets_load(wanted, TR_ABSENT_FAILS, &secrets, error);
    if (status == TR_OK) {
        bool is_news = changes_announcement(&daemon->settings, wanted);
        memcpy(&daemon->settings, wanted, sizeof *wanted);
        daemon->secrets = secrets;
        apply_live_settings(daemon);
        if (is_news && announce(daemon, error) != TR_OK) tr_log_say(daemon->log, TR_LOG_ERROR, "%s", error->message);
    }
    free(wanted);
    return status;
}

void tr_daemon_set_public_address(tr_daemon *daemon, const tr_address *address) {
    daemon->public_addresses = (tr_address_list){.count = 1, .items = {*address}};
    apply_live_settings(daemon);
    tr_error error;
    if (announce(daemon, &error) != TR_OK) tr_log_say(daemon->log, TR_LOG_ERROR, "%s", error.message);
}

void tr_daemon_stop(tr_daemon *daemon, const char *reason) {
    daemon->ready = false;
    if (daemon->lock >= 0) tr_data_withdraw(daemon->settings.server.data);
    tr_ticker_stop(daemon->ticker);
    daemon->ticker = NULL;
    tr_services_stop(daemon);
    while (daemon->peers.count > 0) {
        tr_daemon_disconnect(daemon, daemon->peers.items[daemon->peers.count - 1], TR_CLOSE_SHUTDOWN, reason);
    }
}

void tr_daemon_free(tr_daemon *daemon) {
    while (daemon->worlds.count > 0) tr_daemon_close_world(daemon, daemon->worlds.items[daemon->worlds.count - 1]);
    tr_thread_pool_destroy(daemon->pool);
    for (uint32_t i = 0; i < daemon->workers.count; i++) {
        tr_writer_destroy(daemon->workers.items[i].writer);
        tr_outbox_destroy(daemon->workers.items[i].outbox);
    }
    tr_vector_free(&daemon->workers);
    tr_vector_free(&daemon->worlds);
    tr_vector_free(&daemon->peers);
    tr_vector_free(&daemon->peer_in_slot);
    tr_netcode_server_destroy(daemon->netcode);
    tr_intake_destroy(daemon->intake);
    tr_udp_close(daemon->udp);
    tr_daemon_unload_game(daemon);
    if (daemon->lock >= 0) close(daemon->lock);
}
