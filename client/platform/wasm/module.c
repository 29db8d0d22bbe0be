/* What the WebAssembly module has beyond <troupe/flat.h>. */
#include <troupe/flat.h>

tr_flat *tr_wasm_create(uint32_t rejoin_ms, bool predict);

/* TR_EXPORT_STEPS, in a game's file that is linked into the module. Without one its address is NULL. */
extern const tr_custom_step *const troupe_steps[] __attribute__((weak));

tr_flat *tr_wasm_create(uint32_t rejoin_ms, bool predict) {
    tr_flat *flat = tr_flat_create(rejoin_ms, predict);
    for (const tr_custom_step *const *step = troupe_steps; step && *step; step++) tr_flat_add_step(flat, *step);
    return flat;
}
