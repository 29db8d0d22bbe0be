/* What services ask of a host, but for its worlds, its logins and its figures. */
#include <assert.h>

#include "server/host/internal.h"

uv_loop_t *tr_host_loop(const tr_host *host) {
    return host->options.loop;
}

tr_log *tr_host_log(const tr_host *host) {
    return host->log;
}

const tr_settings *tr_host_settings(const tr_host *host) {
    return &host->settings;
}

const tr_secrets *tr_host_secrets(const tr_host *host) {
    return &host->secrets;
}

const tr_loaded_game *tr_host_game(const tr_host *host) {
    return &host->loaded;
}

void tr_host_resume_at(tr_host *host, uint64_t tick) {
    assert(host->worlds.count == 0);
    host->clock.start_tick = host->clock.tick = tick;
}

uint64_t tr_host_tick(const tr_host *host) {
    return host->clock.tick;
}

tr_counters *tr_host_counters(const tr_host *host) {
    return (tr_counters *)&host->counters;
}

tr_sessions *tr_host_net(const tr_host *host) {
    return host->sessions;
}

const tr_web *tr_host_web(const tr_host *host) {
    return host->web;
}

const tr_session_list *tr_host_sessions(const tr_host *host) {
    return tr_sessions_all(host->sessions);
}

tr_status tr_host_mint(const tr_host *host, tr_token_options options, uint8_t token[TR_TOKEN_SIZE], tr_error *error) {
    const tr_address_list *addresses = tr_sessions_public_addresses(host->sessions);
    options.protocol_id = host->settings.net.protocol_id;
    options.now_s = tr_unix_s();
    options.servers = addresses->items;
    options.server_count = addresses->count;
    if (!options.life_s) options.life_s = host->settings.net.token_life;
    if (!options.timeout_s) options.timeout_s = (int32_t)tr_settings_timeout_s(&host->settings);
    return tr_token_mint(&options, &host->secrets.key, token, error);
}

bool tr_host_takes_players(const tr_host *host) {
    return host->ready && !host->draining;
}

bool tr_host_is_draining(const tr_host *host) {
    return host->draining;
}

void tr_host_begin_draining(tr_host *host) {
    host->draining = true;
}

void tr_host_request_stop(tr_host *host, const char *reason) {
    if (host->stop_requested) return;
    host->stop_requested = true;
    snprintf(host->stop_reason, sizeof host->stop_reason, "%s", reason);
    uv_stop(host->options.loop);
}

void tr_host_note_failure(tr_host *host) {
    host->has_failed = true;
}
