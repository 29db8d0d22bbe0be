/* Whatever a server sends inside the encryption, the client stays sound. */
#include "tests/sim/hijack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hijack(VICTIM_CLIENT, data, size);
    return 0;
}
