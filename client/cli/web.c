/* troupe web: serves a client's files, and tickets for the local daemon, to browsers on this machine.
 *
 * Whoever gets a ticket can play, so it listens on loopback alone. A page from elsewhere can still make a browser
 * send it requests: the Origin check refuses those, and the Host check refuses a name that was rebound to loopback. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <signal.h>
#include <sys/stat.h>
#include <troupe/json.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "client/cli/commands.h"
#include "client/common/admin_client.h"
#include "client/common/options.h"

enum { PORT_DEFAULT = 8080, BODY_MAX = 4096, CONNECTIONS_MAX = 256, IDLE_LIMIT_S = 30, TICKET_LIMIT_MS = 5000 };

#define PACKAGE_PREFIX "/troupe/"
#define NO_PACKAGE "this Troupe was built without its browser client: run make client-js in its source"

typedef struct site {
    const char *data_dir;
    char folder[PATH_MAX], package[PATH_MAX]; /* real paths */
    tr_words origins;                         /* beside its own */
    unsigned port;
} site;

static const struct {
    const char *extension, *type;
} MEDIA_TYPES[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".mjs", "text/javascript; charset=utf-8"},
    {".txt", "text/plain; charset=utf-8"},
    {".json", "application/json"},
    {".map", "application/json"},
    {".wasm", "application/wasm"},
    {".svg", "image/svg+xml"},
    {".png", "image/png"},
    {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},
    {".gif", "image/gif"},
    {".webp", "image/webp"},
    {".ico", "image/x-icon"},
    {".mp3", "audio/mpeg"},
    {".ogg", "audio/ogg"},
    {".wav", "audio/wav"},
    {".woff2", "font/woff2"},
};

static const char *media_type_of(const char *path) {
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < TR_COUNT(MEDIA_TYPES); i++) {
        if (strcasecmp(extension, MEDIA_TYPES[i].extension) == 0) return MEDIA_TYPES[i].type;
    }
    return "application/octet-stream";
}

static const char *header_of(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Any port will do, since a tunnel may have changed it. */
static bool is_loopback_host(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < TR_COUNT(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0) continue;
        const char *port = host + strlen(names[i]);
        return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool is_listed_origin(const site *served, const char *origin) {
    for (uint32_t i = 0; origin && i < served->origins.count; i++) {
        if (strcasecmp(origin, served->origins.items[i]) == 0) return true;
    }
    return false;
}

static bool is_own_origin(const char *origin, const char *host) {
    return strncmp(origin, "http://", strlen("http://")) == 0 && strcasecmp(origin + strlen("http://"), host) == 0;
}

static enum MHD_Result respond(const site *served, struct MHD_Connection *connection, unsigned status, const char *type,
                               struct MHD_Response *response) {
    if (!response) return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    const char *origin = header_of(connection, "Origin");
    if (is_listed_origin(served, origin)) {
        MHD_add_response_header(response, "Access-Control-Allow-Origin", origin);
        MHD_add_response_header(response, "Access-Control-Allow-Headers", "Content-Type");
    }
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *response_of(const char *text) {
    return MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
}

static enum MHD_Result respond_text(const site *served, struct MHD_Connection *connection, unsigned status,
                                    const char *text) {
    return respond(served, connection, status, "text/plain; charset=utf-8", response_of(text));
}

static bool is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* -1 for what is hidden, lies outside the folder by a link, or is in the data folder, which holds the keys. */
static int open_served(const site *served, const char *folder, const char *name, struct stat *about) {
    char path[PATH_MAX], data_dir[PATH_MAX];
    if (*name != '/' || strstr(name, "/.") || !realpath(tr_file_in(folder, name + 1).text, path)) return -1;
    if (!is_within(path, folder) || (realpath(served->data_dir, data_dir) && is_within(path, data_dir))) return -1;

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file >= 0 && (fstat(file, about) != 0 || !S_ISREG(about->st_mode))) {
        close(file);
        return -1;
    }
    return file;
}

static enum MHD_Result serve_file(const site *served, struct MHD_Connection *connection, const char *url) {
    bool is_package = strncmp(url, PACKAGE_PREFIX, strlen(PACKAGE_PREFIX)) == 0;
    tr_string name = {0};
    tr_string_set(&name, is_package ? url + strlen(PACKAGE_PREFIX) - 1 : url);
    if (name.length && name.data[name.length - 1] == '/') tr_string_appendf(&name, "index.html");

    struct stat about;
    int file = open_served(served, is_package ? served->package : served->folder, tr_string_text(&name), &about);
    const char *type = media_type_of(tr_string_text(&name));
    tr_string_free(&name);
    if (file < 0) return respond_text(served, connection, MHD_HTTP_NOT_FOUND, "There is no such file.\n");
    return respond(served, connection, MHD_HTTP_OK, type, MHD_create_response_from_fd64((uint64_t)about.st_size, file));
}

/* The daemon may have restarted, so each ticket reads the data folder afresh. */
static json_t *fetch_ticket(const site *served, const json_t *player, tr_error *error) {
    tr_admin_client *admin = tr_admin_client_open(served->data_dir, TICKET_LIMIT_MS, error);
    json_t *ticket = NULL;
    if (admin) tr_admin_client_request(admin, "POST", "/v1/tokens", player, &ticket, error);
    tr_admin_client_close(admin);
    return ticket;
}

static enum MHD_Result serve_ticket(const site *served, struct MHD_Connection *connection, const tr_string *body) {
    tr_error error;
    json_t *player = body->length ? tr_json_parse(body->data, body->length, &error) : json_object();
    json_t *ticket = player ? fetch_ticket(served, player, &error) : NULL;
    json_decref(player);
    if (!ticket) {
        bool is_mistake = error.status == TR_ERR_INVALID || error.status == TR_ERR_TYPE || error.status == TR_ERR_RANGE;
        return respond_text(served, connection, is_mistake ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE,
                            error.message);
    }
    tr_string text = {0};
    tr_json_print(ticket, 0, &text);
    json_decref(ticket);
    enum MHD_Result result = respond(served, connection, MHD_HTTP_OK, "application/json", response_of(text.data));
    tr_string_free(&text);
    return result;
}

static enum MHD_Result route(const site *served, struct MHD_Connection *connection, const char *method, const char *url,
                             const tr_string *body) {
    const char *host = header_of(connection, "Host"), *origin = header_of(connection, "Origin");
    if (!is_loopback_host(host)) {
        return respond_text(served, connection, MHD_HTTP_FORBIDDEN,
                            "troupe web answers only to 127.0.0.1 and localhost.\n");
    }
    if (origin && !is_own_origin(origin, host) && !is_listed_origin(served, origin)) {
        return respond_text(served, connection, MHD_HTTP_FORBIDDEN,
                            "Name this page's origin with troupe web --origin.\n");
    }
    if (body->length > BODY_MAX) {
        return respond_text(served, connection, MHD_HTTP_CONTENT_TOO_LARGE, "The request is too long.\n");
    }
    bool wants_ticket = strcmp(url, "/ticket") == 0;
    if (strcmp(method, "OPTIONS") == 0) return respond_text(served, connection, MHD_HTTP_OK, "");
    if (wants_ticket && strcmp(method, "POST") == 0) return serve_ticket(served, connection, body);
    if (!wants_ticket && (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0)) {
        return serve_file(served, connection, url);
    }
    return respond_text(served, connection, MHD_HTTP_METHOD_NOT_ALLOWED, "GET a file, or POST to /ticket.\n");
}

/* It is called for the head, for each piece of the body, and at the end. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *url, const char *method,
                                  const char *version, const char *upload, size_t *upload_size, void **request) {
    (void)version;
    tr_string *body = *request;
    if (!body) {
        *request = tr_alloc(1, sizeof *body);
        return MHD_YES;
    }
    if (*upload_size == 0) return route(user, connection, method, url, body);
    if (body->length <= BODY_MAX) tr_string_append(body, upload, *upload_size);
    *upload_size = 0;
    return MHD_YES;
}

static void on_completed(void *user, struct MHD_Connection *connection, void **request,
                         enum MHD_RequestTerminationCode why) {
    (void)user, (void)connection, (void)why;
    if (*request) tr_string_free(*request);
    free(*request);
    *request = NULL;
}

/* -1, with the cause in errno. */
static int listen_on(unsigned port, unsigned *bound_port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0) return -1;
    (void)setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        int cause = errno;
        close(listener);
        errno = cause;
        return -1;
    }
    *bound_port = ntohs(address.sin_port);
    return listener;
}

static tr_status find_folders(site *served, const char *given, tr_error *error) {
    tr_string package = {0};
    tr_installed_path("share/troupe/web", &package);
    bool has_package =
        realpath(package.data, served->package) && access(tr_file_in(served->package, "troupe.wasm").text, R_OK) == 0;
    tr_string_free(&package);
    if (!has_package) return tr_fail(error, TR_ERR_NOT_FOUND, NO_PACKAGE);

    tr_file_name arena = tr_file_in(served->package, "arena");
    const char *folder = given ? given : access("web", F_OK) == 0 ? "web" : arena.text;
    if (!realpath(tr_file_in(folder, ".").text, served->folder)) return tr_file_fail(error, "serve", folder);
    return TR_OK;
}

static int serve(site *served, int listener) {
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &ending, NULL);
    signal(SIGPIPE, SIG_IGN);

    struct MHD_Daemon *server =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, on_request, served, MHD_OPTION_LISTEN_SOCKET,
                         listener, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT,
                         IDLE_LIMIT_S, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_END);
    if (!server) return tr_console_fail("cannot start the web server");
    tr_console_print(stdout, "Serving %s at http://127.0.0.1:%u/", served->folder, served->port);
    sigwait(&ending, &(int){0});
    MHD_stop_daemon(server);
    return TR_EXIT_OK;
}

static bool is_origin(const char *text) {
    const char *host = strstr(text, "://");
    return host && host[strlen("://")] && !strchr(host + strlen("://"), '/');
}

int tr_command_web(int argc, char **argv) {
    site served = {.data_dir = TR_DATA_DIR_DEFAULT};
    uint64_t port = UINT64_MAX;
    tr_words words = {0};
    const tr_flag flags[] = {
        TR_DATA_FLAG(&served.data_dir),
        {"port", "N", "The port; 0 picks one (8080, or any if that is taken)", .whole = &port, .max = UINT16_MAX},
        {"origin", "URL", "Also give tickets to pages from there; may be repeated", .texts = &served.origins},
    };
    const tr_usage usage = {"web [FOLDER] [--data DIR] [OPTION]...",
                            "Serves a browser client to this machine, for development: the files of FOLDER, the\n"
                            "troupe-client package under /troupe/, and tickets for the local server at POST /ticket.\n"
                            "FOLDER is ./web if that exists, and otherwise the arena's client.",
                            flags, TR_COUNT(flags), .words = &words};
    int status = tr_flags_parse(&usage, argc, argv);
    if (status != TR_FLAGS_PARSED) return status;
    if (words.count > 1) return tr_usage_fail(argv[0], "give one folder at most");
    for (uint32_t i = 0; i < served.origins.count; i++) {
        if (is_origin(served.origins.items[i])) continue;
        return tr_usage_fail(argv[0], "an --origin has no path or final slash, as in http://localhost:5173");
    }

    tr_error error;
    if (find_folders(&served, words.count ? words.items[0] : NULL, &error)) return tr_console_fail("%s", error.message);
    bool has_port = port != UINT64_MAX;
    int listener = listen_on(has_port ? (unsigned)port : PORT_DEFAULT, &served.port);
    if (listener < 0 && !has_port) listener = listen_on(0, &served.port);
    if (listener < 0) return tr_console_fail("cannot listen on port %u: %s", (unsigned)port, strerror(errno));
    return serve(&served, listener);
}
