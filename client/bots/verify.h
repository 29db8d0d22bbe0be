/* `troupe bots --verify`. The conductor pauses the worlds; each crew then asks, bot by bot, what the server's rules say
 * that the bot should hold, and compares once nothing more is owed to it. */
#pragma once

#include "client/bots/bots.h"
#include "client/cli/admin_client.h"
#include "reflect/support/memory.h"

/* The most time that the worlds stay paused. The server is told, so that it resumes them if this process is killed. */
uint32_t tr_verify_limit_s(const tr_bots_options *options);

/* Pauses the worlds that are running, and adds their names to `paused`, a JSON array, even if it fails part way. */
tr_status tr_worlds_pause(tr_admin_client *admin, const tr_bots_options *options, json_t *paused, tr_error *error);
/* Tries them all, and returns the last error. */
tr_status tr_worlds_resume(tr_admin_client *admin, const json_t *paused, tr_error *error);

typedef struct tr_unverified {
    uint32_t seat, attempts;
    uint64_t ask_ns;
} tr_unverified;

/* Zeroed has not begun. */
typedef struct tr_verifier {
    tr_admin_client *admin;
    TR_VECTOR(tr_unverified) waiting;
    uint32_t cursor;
    uint64_t give_up_ns;
    bool unreachable;
} tr_verifier;

/* Makes one request at most, so that the crew's bots go on being polled. True once all are done. */
bool tr_verifier_step(tr_verifier *verifier, tr_crew *crew);
void tr_verifier_free(tr_verifier *verifier);
