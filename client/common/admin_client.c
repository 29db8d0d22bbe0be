#include "client/common/admin_client.h"

#include <curl/curl.h>
#include <troupe/json.h>

#include "base/memory.h"
#include "client/platform/data_folder.h"

enum { ANSWER_MAX = 1 << 30 };

struct tr_admin_client {
    CURL *curl;
    CURLM *background; /* from the first request that does not wait */
    struct curl_slist *headers;
    tr_address_text address;
    tr_string url, body, answer;
};

static size_t collect(char *bytes, size_t size, size_t count, void *user) {
    tr_string *answer = user;
    if (answer->length + size * count > ANSWER_MAX) return 0;
    tr_string_append(answer, bytes, size * count);
    return size * count;
}

static struct curl_slist *make_headers(const char *token_file) {
    const char *token = token_file + strspn(token_file, " \t\r\n");
    tr_string authorization = {0};
    tr_string_appendf(&authorization, "Authorization: Bearer %.*s", (int)strcspn(token, " \t\r\n"), token);

    struct curl_slist *headers = curl_slist_append(NULL, authorization.data);
    headers = curl_slist_append(headers, "Content-Type: application/json");
    headers = curl_slist_append(headers, "Expect:");
    tr_string_free(&authorization);
    return headers;
}

static tr_admin_client *create(const tr_address *address, const char *token_file, uint32_t timeout_ms) {
    tr_admin_client *admin = tr_alloc(1, sizeof *admin);
    admin->address = tr_address_format(address);
    admin->headers = make_headers(token_file);
    admin->curl = curl_easy_init();
    if (!admin->curl) abort();

    /* The token must not pass through a proxy that the environment names. */
    curl_easy_setopt(admin->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(admin->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(admin->curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(admin->curl, CURLOPT_HTTPHEADER, admin->headers);
    curl_easy_setopt(admin->curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(admin->curl, CURLOPT_WRITEDATA, &admin->answer);
    return admin;
}

tr_admin_client *tr_admin_client_open(const char *data_dir, uint32_t timeout_ms, tr_error *error) {
    tr_server_info info;
    if (tr_data_folder_read_info(data_dir, &info, error)) return NULL;
    if (info.admin_address.family == TR_ADDRESS_NONE) {
        tr_fail(error, TR_ERR_STATE, "the server of %s has no admin API", data_dir);
        return NULL;
    }

    tr_string token = {0};
    tr_status status = tr_read_small_file(info.admin_token_path, &token, error);
    tr_admin_client *admin = status ? NULL : create(&info.admin_address, tr_string_text(&token), timeout_ms);
    tr_string_free(&token);
    return admin;
}

void tr_admin_client_close(tr_admin_client *admin) {
    if (!admin) return;

    curl_easy_cleanup(admin->curl);
    curl_multi_cleanup(admin->background);
    curl_slist_free_all(admin->headers);
    tr_string_free(&admin->url);
    tr_string_free(&admin->body);
    tr_string_free(&admin->answer);
    free(admin);
}

static void prepare(tr_admin_client *admin, const char *method, const char *path, const json_t *body) {
    tr_string_set(&admin->url, "");
    tr_string_set(&admin->body, "");
    tr_string_set(&admin->answer, "");
    tr_string_appendf(&admin->url, "http://%s%s", admin->address.text, path);
    if (body) tr_json_print(body, 0, &admin->body);

    curl_easy_setopt(admin->curl, CURLOPT_URL, admin->url.data);
    curl_easy_setopt(admin->curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(admin->curl, CURLOPT_POSTFIELDS, tr_string_text(&admin->body));
    if (strcmp(method, "GET") == 0) curl_easy_setopt(admin->curl, CURLOPT_HTTPGET, 1L);
}

static tr_status refusal(long code, const json_t *answer, tr_error *error) {
    tr_status status = code == 404                  ? TR_ERR_NOT_FOUND
                       : code == 401 || code == 403 ? TR_ERR_DENIED
                       : code < 500                 ? TR_ERR_INVALID
                                                    : TR_ERR_IO;
    const char *cause = json_string_value(json_object_get(answer, "error"));
    return cause ? tr_fail(error, status, "%s", cause) : tr_fail(error, status, "the admin API answered %ld", code);
}

static tr_status read_answer(tr_admin_client *admin, CURLcode outcome, json_t **answer, tr_error *error) {
    if (answer) *answer = NULL;
    if (outcome != CURLE_OK) {
        return tr_fail(error, TR_ERR_IO, "cannot reach the admin API at %s: %s", admin->address.text,
                       curl_easy_strerror(outcome));
    }

    long code = 0;
    curl_easy_getinfo(admin->curl, CURLINFO_RESPONSE_CODE, &code);
    json_t *json = admin->answer.length ? tr_json_parse(admin->answer.data, admin->answer.length, error) : json_null();
    tr_status status = code >= 300 ? refusal(code, json, error)
                       : json      ? TR_OK
                                   : tr_fail_within(error, TR_ERR_INVALID, "the answer from %s", admin->url.data);
    if (!status && answer) *answer = json_incref(json);
    json_decref(json);
    return status;
}

tr_status tr_admin_client_request(tr_admin_client *admin, const char *method, const char *path, const json_t *body,
                                  json_t **answer, tr_error *error) {
    prepare(admin, method, path, body);
    return read_answer(admin, curl_easy_perform(admin->curl), answer, error);
}

void tr_admin_client_begin_get(tr_admin_client *admin, const char *path) {
    if (!admin->background) admin->background = curl_multi_init();
    prepare(admin, "GET", path, NULL);
    curl_multi_add_handle(admin->background, admin->curl);
}

bool tr_admin_client_poll(tr_admin_client *admin, json_t **answer, tr_error *error) {
    int count;
    curl_multi_perform(admin->background, &count);
    const CURLMsg *done = curl_multi_info_read(admin->background, &count);
    if (!done) return false;

    read_answer(admin, done->data.result, answer, error);
    curl_multi_remove_handle(admin->background, admin->curl);
    return true;
}

json_t *tr_admin_get(const char *data_dir, const char *path, tr_error *error) {
    tr_admin_client *admin = tr_admin_client_open(data_dir, TR_ADMIN_PATIENCE_MS, error);
    json_t *answer = NULL;
    if (admin) tr_admin_client_request(admin, "GET", path, NULL, &answer, error);
    tr_admin_client_close(admin);
    return answer;
}

void tr_append_url_part(tr_string *path, const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    tr_string_appendf(path, "%s", escaped);
    curl_free(escaped);
}
