/* A client of a local daemon's admin API. It keeps its connection open between requests. */
#pragma once

#include <jansson.h>
#include <troupe/value.h>

/* For commands that a person runs. A save may have to wait for a slow disk. */
enum { TR_ADMIN_PATIENCE_MS = 60 * 1000 };

typedef struct tr_admin_client tr_admin_client;

/* Reads the address and the token from the data folder, and sends nothing yet. */
tr_admin_client *tr_admin_client_open(const char *data_dir, uint32_t timeout_ms, tr_error *error);
void tr_admin_client_close(tr_admin_client *admin);

/* `body` and `answer` may be NULL. An answer is a new reference, and JSON null if it was empty. An HTTP error comes
 * back as the nearest status, with the server's own cause. */
tr_status tr_admin_client_request(tr_admin_client *admin, const char *method, const char *path, const json_t *body,
                                  json_t **answer, tr_error *error);

/* A request that never waits. Poll until that returns true; the answer is then NULL if there was an error. */
void tr_admin_client_begin_get(tr_admin_client *admin, const char *path);
bool tr_admin_client_poll(tr_admin_client *admin, json_t **answer, tr_error *error);

/* One request on a connection of its own. A new reference, or NULL. */
json_t *tr_admin_get(const char *data_dir, const char *path, tr_error *error);

/* Appends `text` as one piece of a path or a query. */
void tr_append_url_part(tr_string *path, const char *text);
