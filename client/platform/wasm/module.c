/* What the WebAssembly module has beyond <troupe/flat.h>. */
#include <troupe/flat.h>

tr_flat *tr_wasm_create(uint32_t rejoin_ms, bool predict);

/* A game that links its own movement step into the module defines this. */
__attribute__((weak)) void troupe_configure_smoothing(tr_smoothing_options *options) {
    (void)options;
}

tr_flat *tr_wasm_create(uint32_t rejoin_ms, bool predict) {
    tr_flat *flat = tr_flat_create(rejoin_ms, predict);
    troupe_configure_smoothing(tr_flat_smoothing_options(flat));
    return flat;
}
