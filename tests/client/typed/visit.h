/* What the typed test clients share. Each prints what it sees, and tests/e2e/test_client_library.py reads that. */
#pragma once

#include <stdio.h>
#include <troupe/client.h>

/* Each client defines these. `step` runs after every poll while there is a pawn, until it returns true. */
const tr_module *visit_module(void);
extern const tr_client_events visit_events;
bool visit_step(tr_client *client);
