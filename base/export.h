/* TR_INTERNAL exports what another of Troupe's own libraries or programs needs. No installed header declares it, and it
 * may change with any release. */
#pragma once

#ifdef _WIN32
#define TR_INTERNAL /* there the client is one library */
#else
#define TR_INTERNAL __attribute__((visibility("default")))
#endif
