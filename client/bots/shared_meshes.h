/* The bots of one process share each mesh: the first to have fetched it gives it to the rest. Hundreds of copies of a
 * level would not fit in memory. */
#pragma once

#include "client/bots/worker.h"

/* For a client that predicts. */
void tr_bots_share_meshes(tr_worker *worker, tr_client *client);
void tr_bots_release_meshes(tr_worker *worker);
