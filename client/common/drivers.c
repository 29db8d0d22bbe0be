#include <errno.h>
#include <netdb.h>
#include <sodium.h>
#include <troupe/json.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/try.h"
#include "client/common/web_driver.h"
#include "client/platform/data_folder.h"

static const char *const NAMES[] = {"udp", "websocket", "webtransport"};

tr_status tr_transport_kind_parse(const char *name, tr_transport_kind *kind, tr_error *error) {
    for (size_t i = 0; i < TR_COUNT(NAMES); i++) {
        *kind = (tr_transport_kind)i;
        if (!name || strcmp(name, NAMES[i]) == 0) return TR_OK;
    }
    return tr_fail(error, TR_ERR_INVALID, "--transport is \"%.100s\"; expected udp, websocket or webtransport", name);
}

/* Tickets */

json_t *tr_ticket_read(const char *data_dir, bool is_local, tr_error *error) {
    tr_string text = {0};
    bool is_read = tr_read_small_file(tr_file_in(data_dir, "server.json").text, &text, error) == TR_OK;
    json_t *info = is_read ? tr_json_parse(tr_string_text(&text), text.length, error) : NULL;
    json_t *ticket = json_object_get(info, is_local ? "local_ticket" : "ticket");
    ticket = json_is_object(ticket) ? json_incref(ticket) : NULL;
    if (info && !ticket)
        tr_fail(error, TR_ERR_NOT_FOUND, "the server has no web listener; start trouped with --web ADDR:PORT");
    json_decref(info);
    tr_string_free(&text);
    return ticket;
}

static tr_status read_hashes(const json_t *hashes, tr_web_target *target, tr_error *error) {
    for (size_t i = 0; i < json_array_size(hashes) && i < TR_CERTIFICATE_HASHES_MAX; i++) {
        const json_t *text = json_array_get(hashes, i);
        uint8_t *hash = target->hashes[target->hash_count++].bytes;
        if (json_string_length(text) != 2 * (size_t)TR_CERTIFICATE_HASH_SIZE ||
            sodium_hex2bin(hash, TR_CERTIFICATE_HASH_SIZE, json_string_value(text), json_string_length(text), NULL,
                           NULL, NULL) != 0) {
            return tr_fail(error, TR_ERR_INVALID, "the ticket's certificate hashes are not 64 hexadecimal digits each");
        }
    }
    return TR_OK;
}

/* As in a browser, a player's ticket has hashes for WebTransport alone. */
static tr_status read_target(tr_web_driver *driver, const json_t *ticket, tr_error *error) {
    const char *url = json_string_value(json_object_get(ticket, NAMES[driver->kind]));
    if (!url) return tr_fail(error, TR_ERR_NOT_FOUND, "the server's ticket has no %s address", NAMES[driver->kind]);
    TR_TRY(tr_web_target_parse(url, &driver->target, error));
    if (driver->kind == TR_TRANSPORT_WEBTRANSPORT) driver->target.secure = true;
    if (driver->kind == TR_TRANSPORT_WEBSOCKET && !driver->data_dir) return TR_OK;
    return read_hashes(json_object_get(ticket, "certificate_hashes"), &driver->target, error);
}

static tr_status read_local_target(tr_web_driver *driver, tr_error *error) {
    json_t *ticket = tr_ticket_read(driver->data_dir, true, error);
    tr_status status = ticket ? read_target(driver, ticket, error) : TR_ERR_NOT_FOUND;
    json_decref(ticket);
    return status;
}

tr_driver *tr_driver_create(tr_transport_kind kind, const json_t *ticket, const char *data_dir, tr_error *error) {
    if (kind == TR_TRANSPORT_UDP) return tr_udp_driver_create();
    tr_web_driver *driver =
        kind == TR_TRANSPORT_WEBSOCKET ? tr_websocket_driver_create() : tr_webtransport_driver_create();
    driver->kind = kind;
    driver->data_dir = ticket ? NULL : data_dir;
    driver->base.descriptor = -1;
    if ((ticket ? read_target(driver, ticket, error) : read_local_target(driver, error)) == TR_OK) return &driver->base;
    tr_web_driver_destroy(&driver->base.transport);
    return NULL;
}

/* Sockets */

/* IPv4 is preferred, since a name such as localhost has both, and servers more often listen there. */
static tr_status resolve(const tr_web_target *target, tr_address *address, tr_error *error) {
    struct addrinfo *found;
    int result = getaddrinfo(target->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result != 0) return tr_fail(error, TR_ERR_NOT_FOUND, "cannot find %s: %s", target->host, gai_strerror(result));
    const struct addrinfo *four = found;
    while (four && four->ai_family != AF_INET) four = four->ai_next;
    *address = tr_address_from_socket((four ? four : found)->ai_addr);
    address->port = target->port;
    freeaddrinfo(found);
    return TR_OK;
}

void tr_web_driver_close_socket(tr_web_driver *driver) {
    if (driver->base.descriptor >= 0) close(driver->base.descriptor);
    driver->base.descriptor = -1;
}

tr_status tr_web_driver_dial(tr_web_driver *driver, int type, tr_error *error) {
    if (driver->data_dir) TR_TRY(read_local_target(driver, error));
    TR_TRY(resolve(&driver->target, &driver->server, error));
    struct sockaddr_storage address;
    socklen_t size = tr_address_to_socket(&driver->server, (struct sockaddr *)&address);
    int descriptor = socket(address.ss_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0 || (connect(descriptor, (struct sockaddr *)&address, size) != 0 && errno != EINPROGRESS)) {
        tr_fail(error, TR_ERR_IO, "cannot connect to %s: %s", driver->target.authority, strerror(errno));
        if (descriptor >= 0) close(descriptor);
        return TR_ERR_IO;
    }
    driver->base.transport.close(&driver->base.transport);
    driver->base.descriptor = descriptor;
    tr_credentials_release(driver->credentials);
    driver->credentials = driver->target.secure ? tr_credentials_for_client(driver->target.hash_count == 0) : NULL;
    return TR_OK;
}

static void keep_datagram(void *user, tr_bytes datagram) {
    tr_unreliable_queue_push(&((tr_web_driver *)user)->arrived, datagram);
}

tr_web_handlers tr_web_driver_handlers(tr_web_driver *driver) {
    return (tr_web_handlers){.user = driver, .on_datagram = keep_datagram};
}

void tr_web_driver_deliver(tr_web_driver *driver, tr_client *client, uint64_t now_ns) {
    tr_bytes datagram;
    while (tr_unreliable_queue_peek(&driver->arrived, &datagram)) {
        tr_client_receive(client, now_ns, datagram.data, datagram.size);
        tr_unreliable_queue_pop(&driver->arrived);
    }
}

void tr_web_driver_fail(tr_web_driver *driver, tr_client *client, uint64_t now_ns, const char *cause) {
    tr_error reason;
    tr_fail(&reason, TR_ERR_CLOSED, "%s to %s failed: %s", NAMES[driver->kind], driver->target.authority, cause);
    driver->base.transport.close(&driver->base.transport);
    tr_client_transport_failed(client, now_ns, reason.message);
}

void tr_web_driver_destroy(tr_transport *transport) {
    tr_web_driver *driver = (tr_web_driver *)transport;
    transport->close(transport);
    tr_credentials_release(driver->credentials);
    tr_queue_free(&driver->arrived.bytes);
    free(driver);
}
