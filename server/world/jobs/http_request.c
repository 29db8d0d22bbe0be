/* From a game's request to the text that goes out, and from a response to the game's answer. No socket is opened here.
 * An error never quotes a URL or a header's value, since either may hold a secret. */
#include <ctype.h>
#include <strings.h>

#include "base/sized.h"
#include "reflect/serialize/file_values.h"
#include "server/world/world.h"

enum { RESPONSE_BYTES_USUAL = 1 << 20, RESPONSE_BYTES_MAX = 16 << 20, HEADER_NAME_MAX = 256 };

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* As RFC 9110 has it: what a method or a header's name is made of. */
static bool is_token(const char *text) {
    size_t length = strspn(text, ALPHANUMERIC "!#$%&'*+-.^_`|~");
    return length > 0 && length <= HEADER_NAME_MAX && !text[length];
}

static void append_percent_encoded(tr_string *out, const char *text) {
    while (*text) {
        size_t unreserved = strspn(text, ALPHANUMERIC "-._~");
        tr_string_append(out, text, unreserved);
        text += unreserved;
        if (*text) tr_string_appendf(out, "%%%02X", (unsigned char)*text++);
    }
}

static tr_status check_url(const char *url, tr_string *label, tr_error *error) {
    if (!url || (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)) {
        return tr_fail(error, TR_ERR_INVALID, "the URL must begin with http:// or https://");
    }
    size_t valid = strspn(url, ALPHANUMERIC "-._~:/?[]@!$&'()*+,;=%");
    if (url[valid]) {
        return tr_fail(error, TR_ERR_INVALID, "byte %zu of the URL cannot be in one; put text in `path` or `query`",
                       valid + 1);
    }
    const char *host = strchr(url, ':') + 3, *end = host + strcspn(host, "/?");
    for (const char *at = host; at < end; at++) {
        if (*at == '@') host = at + 1;
    }
    if (host == end) return tr_fail(error, TR_ERR_INVALID, "the URL names no host");
    tr_string_appendf(label, " %.*s", (int)TR_MIN(end - host, 255), host);
    return TR_OK;
}

static tr_status append_segment(tr_string *url, const char *segment, tr_error *error) {
    if (!*segment || strcmp(segment, ".") == 0 || strcmp(segment, "..") == 0) {
        return tr_fail(error, TR_ERR_INVALID, "\"%s\" cannot be a segment of a path", segment);
    }
    if (url->data[url->length - 1] != '/') tr_string_append(url, "/", 1);
    append_percent_encoded(url, segment);
    return TR_OK;
}

static tr_status build_url(tr_http_job *http, const tr_http_request *request, tr_error *error) {
    TR_TRY(check_url(request->url, &http->label, error));
    const char *query = request->url + strcspn(request->url, "?");
    tr_string_set_bytes(&http->url, request->url, (size_t)(query - request->url));
    for (const char *const *segment = request->path; segment && *segment; segment++) {
        TR_TRY(append_segment(&http->url, *segment, error));
    }
    tr_string_append(&http->url, query, strlen(query));
    const char *separator = *query ? "&" : "?";
    for (const tr_http_pair *pair = request->query; pair && pair->name; pair++) {
        tr_string_append(&http->url, separator, 1);
        append_percent_encoded(&http->url, pair->name);
        tr_string_append(&http->url, "=", 1);
        append_percent_encoded(&http->url, pair->value ? pair->value : "");
        separator = "&";
    }
    return TR_OK;
}

static bool has_header(const tr_http_request *request, const char *name) {
    for (const tr_http_pair *header = request->headers; header && header->name; header++) {
        if (strcasecmp(header->name, name) == 0) return true;
    }
    return false;
}

static tr_status add_header(tr_job *job, const char *name, const char *value, tr_error *error) {
    if (!is_token(name)) return tr_fail(error, TR_ERR_INVALID, "a header's name holds a character that it cannot");
    if (strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0) {
        return tr_fail(error, TR_ERR_INVALID, "the header %s follows from the body, and cannot be given", name);
    }
    if (!value) return tr_fail(error, TR_ERR_INVALID, "the header %s has no value", name);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (*at < ' ' || *at == 0x7f)
            return tr_fail(error, TR_ERR_INVALID, "the value of the header %s holds a control character", name);
    }
    tr_string line = {0};
    tr_string_appendf(&line, "%s: %s", name, value + strspn(value, " "));
    tr_vector_push(&job->http.headers, line.data);
    job->size += line.length;
    return TR_OK;
}

static tr_status build_headers(tr_job *job, const tr_http_request *request, const char *text_type, tr_error *error) {
    for (const tr_http_pair *header = request->headers; header && header->name; header++) {
        TR_TRY(add_header(job, header->name, header->value, error));
    }
    if (job->http.has_body && !has_header(request, "Content-Type")) {
        add_header(job, "Content-Type", request->text ? text_type : "application/json", NULL);
    }
    if (job->answer.type && !has_header(request, "Accept")) add_header(job, "Accept", "application/json", NULL);
    return TR_OK;
}

static tr_status build_body(tr_http_job *http, const tr_http_request *request, const tr_links *links, tr_error *error) {
    const tr_value *body = &request->body;
    if (body->type && !body->data) return tr_fail(error, TR_ERR_INVALID, "the body is NULL");
    if (body->type && request->text) return tr_fail(error, TR_ERR_INVALID, "give `body` or `text`, not both");
    if (body->type) tr_value_to_json(body->type, body->data, links, &http->body);
    if (request->text) tr_string_set(&http->body, request->text);
    http->has_body = body->type || request->text;
    return TR_OK;
}

tr_status tr_http_job_fill(tr_job *job, const tr_http_request *request, const tr_links *links, const char *text_type,
                           tr_error *error) {
    tr_http_job *http = &job->http;
    TR_TRY(tr_job_set_timeout(job, request->timeout_s, error));
    if (request->response_bytes_max > RESPONSE_BYTES_MAX) {
        return tr_fail(error, TR_ERR_RANGE, "response_bytes_max may be at most %d", RESPONSE_BYTES_MAX);
    }
    http->response_bytes_max =
        request->response_bytes_max ? (uint32_t)request->response_bytes_max : RESPONSE_BYTES_USUAL;
    TR_TRY(build_body(http, request, links, error));

    const char *method = request->method ? request->method : http->has_body ? "POST" : "GET";
    if (!is_token(method)) return tr_fail(error, TR_ERR_INVALID, "the method must be one word, such as PUT");
    tr_string_set(&http->method, method);
    tr_string_set(&http->label, method);
    TR_TRY(build_url(http, request, error));
    TR_TRY(build_headers(job, request, text_type, error));
    job->size += http->url.length + http->body.length;
    if (job->size <= TR_JOB_BYTES_MAX) return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT, "the request has %u bytes, and may have %d", job->size, TR_JOB_BYTES_MAX);
}

static tr_status start_request(const void *self, tr_job *job, const tr_http_request *given, tr_job_id *id,
                               tr_error *error) {
    tr_http_request request = {0};
    TR_TRY(tr_sized_read(&request, sizeof request, given, "the request", error));
    TR_TRY(tr_job_prepare_answer(job, self, request.then, request.context, NULL, error));
    TR_TRY(tr_http_job_fill(job, &request, &tr_world_of(self)->links, "text/plain; charset=utf-8", error));
    return tr_job_submit(self, job, (tr_job_waiter){.then = request.then, .context = request.context}, id, error);
}

tr_status tr_http_send(const void *self, const tr_http_request *request, tr_job_id *id) {
    if (id) *id = (tr_job_id){0};
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    tr_job *job = tr_job_create(TR_JOB_HTTP);
    tr_error error;
    return tr_job_report(__func__, self, job, start_request(self, job, request, id, &error), &error);
}

void tr_http_job_add_header(tr_job *job, const char *name, const char *value) {
    tr_string key = {0};
    tr_string_set(&key, name);
    for (uint32_t i = 0; i < key.length; i++) key.data[i] = (char)tolower((unsigned char)key.data[i]);
    tr_string *joined = tr_http_response_headers_put(&job->http.response, tr_string_text(&key));
    tr_string_appendf(joined, "%s%s", joined->length ? ", " : "", value);
    tr_string_free(&key);
}

bool tr_http_job_add_body(tr_job *job, const char *bytes, size_t size) {
    tr_string *body = &job->http.response.body;
    if (size > job->http.response_bytes_max - body->length) {
        tr_job_fail(job, TR_FAILURE_BAD_ANSWER, "the body has more than %u bytes", job->http.response_bytes_max);
        return false;
    }
    tr_string_append(body, bytes, size);
    return true;
}

static tr_status read_answer(tr_value answer, const tr_string *body, tr_error *error) {
    TR_TRY(tr_value_from_foreign_json(answer.type, answer.data, tr_string_text(body), body->length, NULL, error));
    return tr_property_check(&(tr_property){.name = "answer", .type = answer.type}, answer.data, error);
}

void tr_http_job_conclude(tr_job *job) {
    const tr_http_response *response = &job->http.response;
    tr_error cause;
    if (response->status < 200 || response->status > 299) {
        tr_job_fail(job, TR_FAILURE_REFUSED, "the status is %d", response->status);
    } else if (job->answer.type && read_answer(job->answer, &response->body, &cause) != TR_OK) {
        tr_job_fail(job, TR_FAILURE_BAD_ANSWER, "the body is no %s: %s", job->answer.type->name, cause.message);
    }
}
