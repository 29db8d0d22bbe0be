/* The part of a game that its clients see, as declarations that need none of the game's headers. */
#pragma once

#include "reflect/gen/run.h"

/* In an order that C accepts. A class keeps its replicated properties and its RPCs, and gains its notifies. */
gen_decls gen_replica_decls(gen_run *run);
