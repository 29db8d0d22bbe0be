/* What a WebTransport server parses itself: a packet on its way to a connection, and a request's headers. Also URLs. */
#include <assert.h>

#include "base/memory.h"
#include "proto/web/http3.h"
#include "proto/web/webtransport.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint8_t *take_answer(void *received_size, const tr_path *path, size_t size) {
    (void)path;
    static uint8_t answer[TR_WEBTRANSPORT_RECEIVED_MAX];
    assert(size < *(size_t *)received_size);
    return answer;
}

static void route(const uint8_t *bytes, size_t size) {
    tr_path path = {.remote = {.family = TR_ADDRESS_IPV4, .port = 1}};
    tr_quic_route to = tr_quic_route_packet(&(tr_quic_secret){{1}}, 1, &path, (tr_bytes){bytes, size},
                                            &(tr_datagram_sink){take_answer, &size});
    assert(to.kind != TR_QUIC_INITIAL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Only a packet of full size can open a connection. The padding also ends the text. */
    uint8_t padded[TR_WEBTRANSPORT_RECEIVED_MAX] = {0};
    memcpy(padded, data, TR_MIN(size, sizeof padded - 1));
    route(data, size);
    route(padded, sizeof padded);

    tr_http3_head head;
    if (tr_http3_read_head((tr_bytes){data, size}, &head) == TR_HTTP3_COMPLETE)
        assert(strlen(head.request.origin) < TR_WEB_HEADER_MAX);

    tr_web_target target;
    if (tr_web_target_parse((const char *)padded, &target, NULL) != TR_OK) return 0;
    uint8_t request[TR_HTTP3_WRITTEN_MAX];
    tr_http3_result result = tr_http3_read_head((tr_bytes){request, tr_http3_write_connect(&target, request)}, &head);
    assert(result == TR_HTTP3_COMPLETE && head.is_connect && head.is_webtransport);
    return 0;
}
