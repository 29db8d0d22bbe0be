/* The flat client over the library's own socket and clock. */
#include <time.h>

#include "base/try.h"
#include "client/core/flat/internal.h"
#include "client/platform/driver.h"

tr_status tr_flat_connect(tr_flat *flat, const void *token, uint32_t size) {
    tr_transport *udp = &tr_udp_driver_create()->transport;
    return tr_flat_start_over(flat, udp, token, size, tr_client_now_ns(), (uint64_t)time(NULL));
}

tr_status tr_flat_poll(tr_flat *flat) {
    TR_TRY(tr_flat_check_started(flat));
    if (tr_client_transport(flat->client) == &flat->host_transport) {
        return tr_fail(&flat->error, TR_ERR_STATE, "after tr_flat_start, call tr_flat_advance");
    }
    tr_client_poll(flat->client);
    return TR_OK;
}
