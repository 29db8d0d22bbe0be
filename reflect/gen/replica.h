/* The part of a game that its clients see, as declarations that need none of the game's headers. */
#pragma once

#include "reflect/gen/run.h"

/* In an order that C accepts. A class keeps its replicated properties and its RPCs, and gains its notifies. */
gen_decls gen_replica_decls(gen_run *run);

/* The rest is for other languages, which read the game's own declarations once that has run. `decl` may be NULL. */
bool gen_client_has_type(const gen_decl *decl);
bool gen_client_has_property(const gen_decl *cls, const gen_member *property);
/* Whether a client's call may end before this parameter: it and all after it have defaults. */
bool gen_may_leave_out(const gen_function *function, const gen_member *param);

/* Each name that any class lists under `key`, such as InputActions. None needs escaping between quotes. */
typedef LIST(const char *) gen_names;
gen_names gen_input_names(gen_run *run, const char *key);
