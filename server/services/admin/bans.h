/* Who may not join, by client id or by IP address. The list is bans.json in the data folder. */
#pragma once

#include "server/host/host.h"

enum { TR_BANS_MAX = 10000 };

typedef struct tr_bans tr_bans;

tr_status tr_bans_load(tr_host *host, tr_bans **loaded, tr_error *error);
/* A change that is still being written will disconnect nobody. */
void tr_bans_stop(tr_bans *bans);
void tr_bans_destroy(tr_bans *bans);

/* TR_ERR_DENIED, with what to tell the client, if it is banned. */
tr_status tr_bans_check(const tr_bans *bans, const tr_session *session, tr_error *error);
