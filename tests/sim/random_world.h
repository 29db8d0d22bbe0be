/* One random world, played from its seed over a bad network and then healed, under the oracle's eye. */
#pragma once

#include "tests/sim/oracle.h"

/* With `trace`, prints the schema and everything that the game does. */
void run_random_world(uint64_t seed, bool trace, violation_handler on_violation, oracle_counts *counts);
