/* What tools on the server's machine read from its data folder. */
#pragma once

#include <troupe/value.h>

#include "proto/netcode/token.h"

/* The contents of server.json. */
typedef struct tr_server_card {
    tr_address public_address;
    tr_address admin_address; /* of family TR_ADDRESS_NONE if there is no admin API */
    uint64_t protocol_id;     /* this and the next are 0 for the default */
    int32_t timeout_s;
} tr_server_card;

tr_status tr_data_folder_read_card(const char *data_dir, tr_server_card *card, tr_error *error);
/* A file of up to a megabyte. `folder` may be NULL. The error names the path. */
tr_status tr_read_small_file(const char *folder, const char *name, tr_string *content, tr_error *error);
