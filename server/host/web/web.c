#include <errno.h>
#include <netinet/in.h>
#include <sodium.h>
#include <troupe/string.h>
#include <unistd.h>
#include <uv.h>

#include "base/file.h"
#include "base/try.h"
#include "server/host/data_folder.h"
#include "server/host/web/internal.h"

/* Each certificate is made one period before it is used, and is used for one, so tickets can name it early. */
enum { ROTATION_S = 6 * 24 * 3600, PEM_FILE_MAX = 1 << 20, PORT_ATTEMPTS = 32 };

_Static_assert(2 * ROTATION_S < TR_SELF_SIGNED_LIFE_S - 3600, "a certificate outlasts its use");

/* Certificates */

/* Leaves `*credentials` NULL if the settings name no files. */
static tr_status read_certificate(const tr_settings *settings, tr_credentials **credentials, tr_error *error) {
    const char *chain_path = settings->web.certificate, *key_path = *settings->web.key ? settings->web.key : chain_path;
    *credentials = NULL;
    if (!*chain_path)
        return *key_path ? tr_fail(error, TR_ERR_INVALID, "web.key is set, and web.certificate is not") : TR_OK;

    char *chain = NULL, *key = NULL;
    size_t chain_size = 0, key_size = 0;
    tr_status status = tr_file_read_regular(chain_path, PEM_FILE_MAX, &chain, &chain_size, error);
    if (status == TR_OK) status = tr_file_read_regular(key_path, PEM_FILE_MAX, &key, &key_size, error);
    if (status == TR_OK) {
        *credentials = tr_credentials_from_pem((tr_bytes){(uint8_t *)chain, chain_size},
                                               (tr_bytes){(uint8_t *)key, key_size}, error);
        if (!*credentials)
            status = tr_fail_within(error, TR_ERR_INVALID, "%s and %s are not a PEM certificate chain and its key",
                                    chain_path, key_path);
        sodium_memzero(key, key_size);
    }
    free(chain);
    free(key);
    return status;
}

static tr_status make_certificates(tr_web *web, uint64_t unix_s, tr_error *error) {
    /* After a long suspension, or a jump of the clock, the next certificate is of no use either. */
    bool is_on_time = unix_s >= web->rotation_due_s && unix_s - web->rotation_due_s < ROTATION_S / 12;
    tr_credentials *current =
        is_on_time ? tr_credentials_retain(web->self_signed[1]) : tr_credentials_self_signed(unix_s, error);
    tr_credentials *next = current ? tr_credentials_self_signed(unix_s, error) : NULL;
    web->rotation_due_s = unix_s + ROTATION_S;
    if (!next) {
        tr_credentials_release(current);
        return tr_fail_within(error, TR_ERR_IO, "cannot make a certificate for WebTransport");
    }
    tr_credentials_release(web->self_signed[0]);
    tr_credentials_release(web->self_signed[1]);
    web->self_signed[0] = current;
    web->self_signed[1] = next;
    return TR_OK;
}

tr_credentials *tr_web_quic_credentials(const tr_web *web) {
    return web->self_signed[0] ? web->self_signed[0] : web->from_files;
}

/* Tickets */

typedef struct host_text {
    char text[TR_WEB_HEADER_MAX];
} host_text;

static host_text host_of(const tr_address *address) {
    host_text host;
    tr_address_text whole = tr_address_format(address);
    snprintf(host.text, sizeof host.text, "%.*s", (int)(strrchr(whole.text, ':') - whole.text), whole.text);
    return host;
}

static json_t *expand_url(const char *pattern, const char *host, unsigned port) {
    tr_string url = {0};
    char digits[8];
    snprintf(digits, sizeof digits, "%u", port);
    while (*pattern) {
        bool is_host = strncmp(pattern, "{address}", 9) == 0, is_port = strncmp(pattern, "{port}", 6) == 0;
        const char *part = is_host ? host : is_port ? digits : pattern;
        tr_string_append(&url, part, is_host || is_port ? strlen(part) : 1);
        pattern += is_host ? 9 : is_port ? 6 : 1;
    }
    json_t *json = json_string(tr_string_text(&url));
    tr_string_free(&url);
    return json;
}

/* A certificate from an authority is good only for the name in it. */
static json_t *public_url(const tr_web *web, const char *setting, const char *scheme,
                          const tr_credentials *credentials) {
    host_text host = host_of(&web->public_address);
    if (*setting) return expand_url(setting, host.text, web->public_address.port);
    const char *name = credentials ? tr_credentials_host(credentials) : "";
    return json_sprintf("%s://%s:%u/", scheme, *name ? name : host.text, web->public_address.port);
}

static void add_hash(json_t *hashes, const tr_credentials *credentials) {
    if (!credentials) return;
    char text[2 * TR_CERTIFICATE_HASH_SIZE + 1];
    json_array_append_new(hashes, json_string(sodium_bin2hex(text, sizeof text, tr_credentials_hash(credentials).bytes,
                                                             TR_CERTIFICATE_HASH_SIZE)));
}

static bool has_webtransport(const tr_web *web) {
    return web && web->settings->web.webtransport != TR_WEBTRANSPORT_OFF;
}

void tr_web_describe_ticket(const tr_web *web, json_t *ticket) {
    json_t *websocket = json_null(), *webtransport = json_null(), *hashes = json_array();
    if (web)
        websocket = public_url(web, web->settings->web.websocket_url, web->from_files ? "wss" : "ws", web->from_files);
    if (has_webtransport(web)) {
        webtransport = public_url(web, web->settings->web.webtransport_url, "https", tr_web_quic_credentials(web));
        add_hash(hashes, web->self_signed[0]);
        add_hash(hashes, web->self_signed[1]);
    }
    json_object_set_new(ticket, "websocket", websocket);
    json_object_set_new(ticket, "webtransport", webtransport);
    json_object_set_new(ticket, "certificate_hashes", hashes);
}

static tr_address local_address(const tr_web *web) {
    if (!tr_address_is_wildcard(&web->address)) return web->address;
    return (tr_address){.family = TR_ADDRESS_IPV4, .ip = {127, 0, 0, 1}, .port = web->address.port};
}

void tr_web_describe_local_ticket(const tr_web *web, json_t *ticket) {
    tr_web_describe_ticket(web, ticket);
    tr_address local = local_address(web);
    tr_address_text address = tr_address_format(&local);
    json_object_set_new(ticket, "websocket", json_sprintf("%s://%s/", web->from_files ? "wss" : "ws", address.text));
    if (has_webtransport(web)) json_object_set_new(ticket, "webtransport", json_sprintf("https://%s/", address.text));
    add_hash(json_object_get(ticket, "certificate_hashes"), web->from_files);
}

static void update_description(tr_web *web) {
    json_t *description = json_object();
    tr_web_describe_ticket(web, description);
    free(web->description);
    web->description = json_dumps(description, JSON_COMPACT);
    json_decref(description);
}

/* Settings */

static tr_status check_url(const char *name, const char *pattern, const char *scheme, tr_error *error) {
    if (!*pattern) return TR_OK;
    json_t *url = expand_url(pattern, "192.0.2.1", 443);
    tr_status status = tr_web_target_parse(url ? json_string_value(url) : pattern, &(tr_web_target){0}, error);
    json_decref(url);
    if (status != TR_OK) return tr_fail_within(error, status, "%s", name);
    if (strncmp(pattern, scheme, strlen(scheme)) == 0) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "%s must start with %s", name, *scheme == 'w' ? "ws:// or wss://" : scheme);
}

tr_status tr_web_check(const tr_settings *settings, tr_error *error) {
    if (settings->web.listen.family == TR_ADDRESS_NONE) return TR_OK;
    TR_TRY(tr_web_check_access(settings, error));
    TR_TRY(check_url("web.websocket_url", settings->web.websocket_url, "ws", error));
    TR_TRY(check_url("web.webtransport_url", settings->web.webtransport_url, "https://", error));
    if (settings->web.webtransport == TR_WEBTRANSPORT_CERTIFICATE && !*settings->web.certificate) {
        return tr_fail(error, TR_ERR_INVALID, "web.webtransport is \"certificate\", and web.certificate is not set");
    }
    tr_credentials *credentials;
    TR_TRY(read_certificate(settings, &credentials, error));
    tr_credentials_release(credentials);
    return TR_OK;
}

void tr_web_apply_settings(tr_web *web) {
    tr_credentials *credentials;
    tr_error error;
    if (read_certificate(web->settings, &credentials, &error) == TR_OK) {
        tr_credentials_release(web->from_files);
        web->from_files = credentials;
    } else {
        tr_log_say(web->log, TR_LOG_ERROR, "the certificate stays as it was: %s", error.message);
    }
    update_description(web);
}

bool tr_web_rotate_certificate(tr_web *web, uint64_t unix_s) {
    bool clock_went_back = unix_s + ROTATION_S + 1800 < web->rotation_due_s;
    if (!web->self_signed[0] || (unix_s < web->rotation_due_s && !clock_went_back)) return false;
    tr_error error;
    if (make_certificates(web, unix_s, &error) != TR_OK) tr_log_say(web->log, TR_LOG_ERROR, "%s", error.message);
    update_description(web);
    return true;
}

void tr_web_set_public_address(tr_web *web, const tr_address *address) {
    uint16_t port = address->port ? address->port : web->public_address.port;
    web->public_address = *address;
    web->public_address.port = port;
    update_description(web);
}

/* Sockets */

static bool listen_on_tcp(tr_web *web) {
    struct sockaddr_in6 storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t size = tr_address_to_socket(&web->settings->web.listen, address);
    web->listener = socket(storage.sin6_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (web->listener < 0) return false;
    setsockopt(web->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (storage.sin6_family == AF_INET6) setsockopt(web->listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(web->listener, address, size) != 0 || listen(web->listener, SOMAXCONN) != 0 ||
        getsockname(web->listener, address, &size) != 0)
        return false;
    web->address = tr_address_from_socket(address);
    return true;
}

/* A port that was free for TCP may be taken for UDP. */
static tr_status open_sockets(tr_web *web, tr_error *error) {
    const tr_settings *settings = web->settings;
    for (int attempts = settings->web.listen.port ? 1 : PORT_ATTEMPTS; attempts > 0; attempts--) {
        if (web->listener >= 0) close(web->listener);
        if (!listen_on_tcp(web))
            return tr_fail(error, TR_ERR_IO, "cannot listen on TCP %s: %m; see --web",
                           tr_address_format(&settings->web.listen).text);
        if (!has_webtransport(web)) return TR_OK;
        web->udp = tr_udp_open(&(tr_udp_options){web->address, settings->net.socket_buffer, settings->net.gso}, NULL);
        if (web->udp) return TR_OK;
    }
    return tr_fail(error, TR_ERR_IO,
                   "cannot listen on UDP %s, which WebTransport needs; --web and --listen must have different ports",
                   tr_address_format(&web->address).text);
}

tr_web *tr_web_open(const tr_settings *settings, tr_log *log, tr_error *error) {
    tr_web *web = tr_alloc(1, sizeof *web);
    *web = (tr_web){.settings = settings, .log = log, .listener = -1};
    tr_status status = tr_web_check(settings, error);
    if (status == TR_OK) status = read_certificate(settings, &web->from_files, error);
    if (status == TR_OK && settings->web.webtransport == TR_WEBTRANSPORT_SELF_SIGNED)
        status = make_certificates(web, tr_unix_s(), error);
    if (status == TR_OK) status = open_sockets(web, error);
    if (status != TR_OK) {
        tr_web_close(web);
        return NULL;
    }
    web->public_address =
        settings->net.public_address.count > 0 ? settings->net.public_address.items[0] : local_address(web);
    web->public_address.port = web->address.port;
    update_description(web);
    return web;
}

uint32_t tr_web_create_transports(tr_web *web, tr_transport *transports[2]) {
    uint32_t count = 0;
    transports[count++] = tr_websocket_transport_create(web, web->listener);
    if (web->udp) transports[count++] = tr_webtransport_transport_create(web, web->udp);
    web->listener = -1;
    web->udp = NULL;
    return count;
}

void tr_web_close(tr_web *web) {
    if (!web) return;
    if (web->listener >= 0) close(web->listener);
    tr_udp_close(web->udp);
    tr_credentials_release(web->from_files);
    tr_credentials_release(web->self_signed[0]);
    tr_credentials_release(web->self_signed[1]);
    free(web->description);
    free(web);
}

const tr_address *tr_web_address(const tr_web *web) {
    return &web->address;
}

/* Figures */

const char *tr_web_refusal_name(tr_web_refusal refusal) {
    static const char *const names[TR_WEB_REFUSAL_COUNT] = {"origin", "timeout", "limit", "protocol"};
    return names[refusal];
}

void tr_web_note_refusal(tr_web *web, tr_web_refusal refusal, const tr_address *from, const char *reason) {
    web->stats.refusals[refusal]++;
    if (!tr_pace_allows(&web->logged_paid_ns[refusal], uv_hrtime(), 1)) return;
    tr_log_say(web->log, TR_LOG_WARNING, "refused a web connection from %s: %s", tr_address_format(from).text, reason);
}

tr_web_stats tr_web_get_stats(const tr_web *web) {
    return web ? web->stats : (tr_web_stats){0};
}
