/* The flat client where it needs an operating system: over the library's own socket and clock, and with files. */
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

uint32_t tr_flat_local_token(tr_flat *flat, const char *data_dir, uint64_t client_id, const char *name,
                             const char *world) {
    tr_local_token_options player = {sizeof player, 0, data_dir, client_id, name, world};
    return tr_local_token_mint(&player, &flat->output, &flat->error) == TR_OK ? flat->output.length : 0;
}

tr_status tr_flat_use_mesh_folder(tr_flat *flat, const char *folder) {
    TR_TRY(tr_flat_check_started(flat));
    return tr_client_use_mesh_folder(flat->client, folder, &flat->error);
}
