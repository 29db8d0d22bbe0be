/* What tools on the server's machine read from its data folder. */
#pragma once

#include <limits.h>
#include <troupe/value.h>

#include "proto/netcode/token.h"

/* The contents of server.json. */
typedef struct tr_server_info {
    tr_address public_address;
    tr_address admin_address; /* of family TR_ADDRESS_NONE if there is no admin API */
    uint64_t protocol_id;     /* this and the next are 0 for the default */
    int32_t timeout_s;
    char key_path[PATH_MAX], admin_token_path[PATH_MAX]; /* in the folder, unless the operator keeps them elsewhere */
} tr_server_info;

tr_status tr_data_folder_read_info(const char *data_dir, tr_server_info *info, tr_error *error);
/* A file of up to a megabyte. The error names the path. */
tr_status tr_read_small_file(const char *path, tr_string *content, tr_error *error);
