/* Whatever a client sends inside the encryption, the server stays sound. */
#include "tests/sim/fuzz_peer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_peer(FUZZ_SERVER, data, size);
    return 0;
}
