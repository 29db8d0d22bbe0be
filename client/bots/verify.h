/* `troupe bots --verify`. The coordinator pauses the worlds; each worker then asks, bot by bot, what the server's rules
 * say that the bot should hold, and compares once nothing more is owed to it. */
#pragma once

#include "client/bots/bots.h"
#include "client/common/admin_client.h"

enum {
    TR_VERIFY_PATIENCE_S = 60, /* for a request, and for the next verdict */
    TR_PAUSE_LEASE_S = 60,     /* the server resumes by itself after this, in case this process was killed */
    TR_VERIFY_LANES = 4,       /* requests at once, for each worker */
};

/* Pauses the worlds that are running, and adds their names to `paused`, a JSON array, even if it fails part way. */
tr_status tr_worlds_pause(tr_admin_client *admin, const tr_bots_options *options, json_t *paused, tr_error *error);
/* These try them all, and return the last error. */
tr_status tr_worlds_renew_pause(tr_admin_client *admin, const json_t *paused, tr_error *error);
tr_status tr_worlds_resume(tr_admin_client *admin, const json_t *paused, tr_error *error);

typedef struct tr_unverified {
    uint32_t slot, attempts;
    json_int_t write_checks; /* the server's count at the last attempt */
    uint64_t attempt_ns;
    uint64_t ask_ns;
} tr_unverified;

typedef struct tr_verify_lane {
    tr_admin_client *admin;
    bool busy;
    tr_unverified subject;
} tr_verify_lane;

/* Zeroed has not begun. */
typedef struct tr_verifier {
    tr_verify_lane lanes[TR_VERIFY_LANES];
    tr_unverified *queue; /* a ring with room for every slot */
    uint64_t pushed, popped;
    uint64_t give_up_ns;
    bool failed;
} tr_verifier;

/* It never waits, so the worker's bots go on being polled. True once there is no more to do. */
bool tr_verifier_step(tr_verifier *verifier, tr_worker *worker);
void tr_verifier_free(tr_verifier *verifier);
