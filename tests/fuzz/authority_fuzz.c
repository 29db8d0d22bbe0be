/* Whatever a client sends inside the encryption, the server stays sound. */
#include "tests/sim/hijack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hijack(VICTIM_SERVER, data, size);
    return 0;
}
