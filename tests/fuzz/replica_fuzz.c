/* Whatever a server sends inside the encryption, the client stays sound. */
#include "tests/sim/fuzz_peer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_peer(FUZZ_CLIENT, data, size);
    return 0;
}
