/* systemd's notices: lines of text in datagrams to $NOTIFY_SOCKET. They follow ticks, so a game that hangs trips
 * the watchdog. */
#include <sys/un.h>
#include <unistd.h>

#include "server/services/hosting/hosting.h"

enum { NOTICES_PER_WATCHDOG = 4, NOTICE_MAX = 128 };
#define NOTICE_INTERVAL_MAX_NS (5 * TR_NS_PER_S)

typedef struct notifier {
    const tr_host *host;
    int socket;
    struct sockaddr_un address;
    socklen_t address_size;
    uint64_t watchdog_ns; /* 0 without one */
    uint64_t due_ns;
    bool sent_ready;
} notifier;

static uint64_t number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

static uint64_t watchdog_ns(void) {
    uint64_t watched = number_in("WATCHDOG_PID");
    return watched == 0 || watched == (uint64_t)getpid() ? number_in("WATCHDOG_USEC") * 1000 : 0;
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    const char *path = getenv("NOTIFY_SOCKET");
    if (!path || !*path) return TR_OK;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (!strchr("/@", *path) || length >= sizeof address.sun_path) {
        return tr_fail(error, TR_ERR_INVALID, "NOTIFY_SOCKET is \"%.200s\"; expected a Unix socket's path", path);
    }
    memcpy(address.sun_path, path, length + 1);
    if (*path == '@') address.sun_path[0] = '\0';

    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return tr_fail(error, TR_ERR_IO, "cannot make a socket for systemd's notices: %m");
    notifier *self = *state = tr_alloc(1, sizeof *self);
    *self = (notifier){.host = host,
                       .socket = descriptor,
                       .address = address,
                       .address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length),
                       .watchdog_ns = watchdog_ns()};
    return TR_OK;
}

static bool notify(const notifier *self, const char *notice) {
    const struct sockaddr *address = (const struct sockaddr *)&self->address;
    return sendto(self->socket, notice, strlen(notice), MSG_NOSIGNAL, address, self->address_size) >= 0;
}

static uint64_t interval_ns(const notifier *self) {
    if (!self->watchdog_ns) return NOTICE_INTERVAL_MAX_NS;
    return TR_MIN(self->watchdog_ns / NOTICES_PER_WATCHDOG, NOTICE_INTERVAL_MAX_NS);
}

/* A notice that finds the socket full is sent again after the next tick. */
static void after_tick(void *state) {
    notifier *self = state;
    if (!self || uv_hrtime() < self->due_ns) return;
    char notice[NOTICE_MAX];
    snprintf(notice, sizeof notice, "%s%sSTATUS=%s %u clients in %u worlds\n", self->sent_ready ? "" : "READY=1\n",
             self->watchdog_ns ? "WATCHDOG=1\n" : "", tr_host_is_draining(self->host) ? "Draining" : "Serving",
             tr_host_sessions(self->host)->count, tr_host_worlds(self->host)->count);
    if (!notify(self, notice)) return;
    self->sent_ready = true;
    self->due_ns = uv_hrtime() + interval_ns(self);
}

static void stop(void *state) {
    notifier *self = state;
    if (!self) return;
    notify(self, "STOPPING=1\n");
    close(self->socket);
    free(self);
}

const tr_service tr_systemd_service = {.start = start, .after_tick = after_tick, .stop = stop};
