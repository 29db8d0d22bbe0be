/* Logins whose PreLogin answers later. The one who wants to log in asks again and again, and PreLogin runs only the
 * first time. An answer is for one client id, name, options and origin together, so it never admits another token. */
#pragma once

#include "base/u64_map.h"
#include "server/world/engine_state.h"

typedef struct tr_deferred_login {
    tr_login login;
    uint64_t ticket;
    uint64_t last_tick; /* it is refused after this one, or if it has been answered, forgotten */
    tr_status answer;   /* TR_ERR_FULL until there is one */
    tr_string reason;
} tr_deferred_login;

typedef struct tr_deferred_logins {
    TR_VECTOR(tr_deferred_login) all;
    tr_u64_map by_client_id, by_ticket; /* into `all` */
    bool may_defer;                     /* during PreLogin */
} tr_deferred_logins;

/* Asks PreLogin, or takes its deferred answer. TR_ERR_FULL if that is still to come, TR_ERR_DENIED for a refusal. */
tr_status tr_login_admit(tr_world *world, const tr_login *login, tr_error *error);
/* Once a tick. */
void tr_deferred_logins_expire(tr_world *world);
/* When the game mode ends. The next one is asked afresh. */
void tr_deferred_logins_free(tr_deferred_logins *logins);
