/* Either end of a WebSocket, fed any bytes in pieces. The first byte chooses the end, the size of the pieces, and
 * whether a sound handshake comes first, so that frames are reached at once. */
#include <assert.h>

#include "proto/web/websocket.h"
#include "server/host/web/internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void on_datagram(void *user, tr_bytes datagram) {
    assert(datagram.size <= TR_DATAGRAM_MAX);
    if (datagram.size > 0) tr_websocket_send(*(tr_websocket **)user, datagram);
}

static bool on_request(void *user, const tr_web_request *request) {
    (void)user;
    static const tr_settings settings = {.web = {.proxies = "0.0.0.0/1, ::/1", .origins = "https://a"}};
    tr_web_client_address(&settings, &(tr_address){.family = TR_ADDRESS_IPV4}, request->forwarded_for);
    return tr_web_allows_origin(&settings, request->origin);
}

static const char *describe(void *user) {
    (void)user;
    return "{}";
}

static void pass(tr_websocket *from, tr_websocket *to) {
    tr_bytes output = tr_websocket_output(from);
    tr_websocket_receive(to, output);
    tr_websocket_drop_output(from, output.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    static const tr_web_target target = {.host = "a", .authority = "a", .path = "/"};
    tr_websocket *server, *client;
    server = tr_websocket_create(NULL, NULL, (tr_web_handlers){&server, on_datagram, on_request, describe});
    client = tr_websocket_create(&target, NULL, (tr_web_handlers){.user = &client, .on_datagram = on_datagram});
    if (data[0] & 1) {
        pass(client, server);
        pass(server, client);
        assert(tr_websocket_state(client) == TR_WEB_OPEN);
    }

    tr_websocket *fuzzed = data[0] & 2 ? client : server;
    size_t piece = (size_t)1 << (data[0] >> 4);
    for (size_t at = 1; at < size; at += piece)
        tr_websocket_receive(fuzzed, (tr_bytes){data + at, TR_MIN(piece, size - at)});
    assert((tr_websocket_state(fuzzed) == TR_WEB_CLOSED) == (tr_websocket_failure(fuzzed) != NULL));
    tr_websocket_destroy(server);
    tr_websocket_destroy(client);
    return 0;
}
