#include "server/services/jobs/http_client.h"

#include <curl/curl.h>
#include <strings.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { HEADER_BYTES_MAX = 64 << 10, IDLE_WAIT_MS = 60000, STARTS_PER_TURN = 64 };

typedef struct transfer {
    tr_job *job;
    CURL *curl;
    struct curl_slist *headers;
    uint32_t index; /* in the client's list */
    size_t header_bytes;
} transfer;

struct tr_http_client {
    tr_http_client_options options;
    int wakeup; /* an eventfd of our own, so that the loop never calls into libcurl */
    CURLM *multi;
    TR_VECTOR(transfer *) transfers;
};

tr_http_client *tr_http_client_create(const tr_http_client_options *options) {
    int wakeup = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (wakeup < 0) return NULL;
    tr_http_client *client = tr_alloc(1, sizeof *client);
    *client = (tr_http_client){.options = *options, .wakeup = wakeup};
    client->options.ca_file = tr_strdup(options->ca_file);
    return client;
}

void tr_http_client_destroy(tr_http_client *client) {
    if (!client) return;
    close(client->wakeup);
    free((char *)client->options.ca_file);
    free(client);
}

void tr_http_client_wake(tr_http_client *client) {
    eventfd_write(client->wakeup, 1);
}

static size_t keep_body(char *bytes, size_t size, size_t count, void *user) {
    return tr_http_job_add_body(user, bytes, size * count) ? size * count : 0;
}

static size_t count_header(char *bytes, size_t size, size_t count, void *user) {
    (void)bytes;
    transfer *self = user;
    self->header_bytes += size * count;
    if (self->header_bytes <= HEADER_BYTES_MAX) return size * count;
    tr_job_fail(self->job, TR_FAILURE_BAD_ANSWER, "the headers have more than %d bytes", HEADER_BYTES_MAX);
    return 0;
}

/* To libcurl, "Name: " leaves the header out, and "Name;" sends it empty. */
static struct curl_slist *list_headers(const tr_http_job *http) {
    struct curl_slist *list = curl_slist_append(NULL, "Expect:");
    for (uint32_t i = 0; i < http->headers.count; i++) {
        char *line = http->headers.items[i], *colon = strchr(line, ':');
        if (!colon[2]) memcpy(colon, ";", 2);
        list = curl_slist_append(list, line);
    }
    return http->has_body ? list : curl_slist_append(list, "Content-Type:");
}

static void set_method(CURL *curl, const tr_http_job *http) {
    const char *method = tr_string_text(&http->method);
    bool needs_length = strcmp(method, "POST") == 0 || strcmp(method, "PUT") == 0 || strcmp(method, "PATCH") == 0;
    if (http->has_body || needs_length) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)http->body.length);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, tr_string_text(&http->body));
    }
    if (strcmp(method, "HEAD") == 0) curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
}

/* With a folder of certificates as well as a file, libcurl would parse the file anew for each connection. */
static void set_trust(CURL *curl, const char *ca_file) {
    if (*ca_file) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
    if (*ca_file || curl_version_info(CURLVERSION_NOW)->cainfo) curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
}

/* A burst of requests waits for the first handshake, and shares its connection if that turns out to be HTTP/2. Without
 * TLS, libcurl would learn that only from the first response. */
static void set_sharing(CURL *curl, const char *url) {
    curl_easy_setopt(curl, CURLOPT_PIPEWAIT, (long)(strncasecmp(url, "https:", 6) == 0));
}

static void begin(tr_http_client *client, tr_job *job) {
    transfer *self = tr_alloc(1, sizeof *self);
    *self = (transfer){job, curl_easy_init(), list_headers(&job->http), client->transfers.count, 0};
    CURL *curl = self->curl;
    if (!curl) abort();
    curl_easy_setopt(curl, CURLOPT_PRIVATE, self);
    curl_easy_setopt(curl, CURLOPT_URL, tr_string_text(&job->http.url));
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "troupe/" TR_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, job);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, count_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, self);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or breaking off a name's look-up would hold up all the others */
#endif
    set_method(curl, &job->http);
    set_sharing(curl, tr_string_text(&job->http.url));
    set_trust(curl, client->options.ca_file);
    tr_vector_push(&client->transfers, self);
    curl_multi_add_handle(client->multi, curl);
}

/* The handle borrows the job's body, so it goes first. */
static void release(tr_http_client *client, transfer *self) {
    curl_multi_remove_handle(client->multi, self->curl);
    curl_easy_cleanup(self->curl);
    tr_job_channel_put(client->options.ended, self->job);
    tr_vector_last(&client->transfers)->index = self->index;
    tr_vector_swap_remove(&client->transfers, self->index);
    curl_slist_free_all(self->headers);
    free(self);
}

static void conclude(const transfer *self, CURLcode result) {
    tr_job *job = self->job;
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    job->http.response.status = (int32_t)status;
    struct curl_header *header = curl_easy_nextheader(self->curl, CURLH_HEADER, -1, NULL);
    for (; header; header = curl_easy_nextheader(self->curl, CURLH_HEADER, -1, header)) {
        tr_http_job_add_header(job, header->name, header->value);
    }
    if (result == CURLE_OK) {
        tr_http_job_conclude(job);
    } else if (job->failure == TR_FAILURE_NONE) {
        tr_job_fail(job, TR_FAILURE_NETWORK, "%s", curl_easy_strerror(result));
    }
}

static void end_finished(tr_http_client *client) {
    for (;;) {
        const CURLMsg *message = curl_multi_info_read(client->multi, &(int){0});
        if (!message) return;
        transfer *self;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &self);
        conclude(self, message->data.result);
        release(client, self);
    }
}

static void end_abandoned(tr_http_client *client) {
    for (uint32_t i = client->transfers.count; i-- > 0;) {
        if (client->transfers.items[i]->job->is_abandoned) release(client, client->transfers.items[i]);
    }
}

/* Gives whether more may be waiting. A few at a time, so that those under way are served in between. */
static bool begin_waiting(tr_http_client *client) {
    for (uint32_t taken = 0; taken < STARTS_PER_TURN; taken++) {
        bool has_room = client->transfers.count < client->options.connections;
        tr_job *job = has_room ? tr_job_channel_take(client->options.requests, 0) : NULL;
        if (!job) return false;
        if (job->is_abandoned) {
            tr_job_channel_put(client->options.ended, job);
        } else {
            begin(client, job);
        }
    }
    return true;
}

void tr_http_client_run(tr_http_client *client) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    client->multi = curl_multi_init();
    if (!client->multi) abort();
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)client->options.connections);
    while (!tr_job_channel_is_closed(client->options.requests)) {
        curl_multi_perform(client->multi, &(int){0});
        end_finished(client);
        end_abandoned(client);
        bool has_more = begin_waiting(client);
        struct curl_waitfd wakeup = {.fd = client->wakeup, .events = CURL_WAIT_POLLIN};
        curl_multi_poll(client->multi, &wakeup, 1, has_more ? 0 : IDLE_WAIT_MS, NULL);
        eventfd_read(client->wakeup, &(eventfd_t){0});
    }
    while (client->transfers.count) release(client, tr_vector_last(&client->transfers));
    tr_vector_free(&client->transfers);
    curl_multi_cleanup(client->multi);
}
