/* The data folder: its lock, the secrets, the epoch of ids, and server.json. */
#pragma once

#include <jansson.h>
#include <time.h>

#include "server/host/settings/settings.h"

static inline uint64_t tr_unix_s(void) {
    return (uint64_t)time(NULL);
}

enum { TR_ADMIN_TOKEN_MIN = 16, TR_ADMIN_TOKEN_MAX = 256 };

typedef struct tr_secrets {
    tr_key key, old_key;
    bool has_old_key;
    char admin_token[TR_ADMIN_TOKEN_MAX + 1];
} tr_secrets;

/* What to do about a secret's file that is absent from the data folder. One that a setting names must always exist. */
typedef enum tr_if_absent { TR_ABSENT_FAILS, TR_ABSENT_IS_MADE, TR_ABSENT_IS_FINE } tr_if_absent;

tr_status tr_secrets_load(const tr_settings *settings, tr_if_absent absent, tr_secrets *secrets, tr_error *error);

/* Makes the folder if need be, and keeps other daemons out until `*lock` is closed. */
tr_status tr_data_lock(const char *folder, int *lock, tr_error *error);
/* Takes all rights from other users on whatever holds players' data, as after a careless copy from a backup. The folder
 * itself is left alone, since it may hold other things. After an error, it has still done all that it could. */
tr_status tr_data_make_private(const char *folder, tr_error *error);
/* Higher than at any start before and than `used`, and durable on return. */
tr_status tr_data_next_epoch(const char *folder, uint32_t used, uint32_t *epoch, tr_error *error);
/* server.json exists only while a daemon is ready. */
tr_status tr_server_info_write(const char *folder, const json_t *description, tr_error *error);
void tr_server_info_remove(const char *folder);

/* An object whose "version" is 1, or NULL with TR_OK if there is no such file. */
tr_status tr_data_read_json(const char *path, json_t **json, tr_error *error);
/* For the owner alone. */
tr_status tr_data_write_json(const char *path, const json_t *json, tr_error *error);
