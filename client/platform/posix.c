/* The part of <troupe/client.h> that needs an operating system: the clock, waiting, and the choice of a driver. */
#include <poll.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "client/platform/driver.h"

static tr_driver *driver_of(const tr_client *client) {
    return (tr_driver *)tr_client_transport(client);
}

uint64_t tr_client_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * TR_NS_PER_S + (uint64_t)now.tv_nsec;
}

tr_client *tr_client_create_with_driver(tr_driver *driver, const tr_client_options *options, tr_error *error) {
    return tr_client_create_over(&driver->transport, options, tr_client_now_ns(), (uint64_t)time(NULL), error);
}

tr_client *tr_client_create(const tr_client_options *options, tr_error *error) {
    return tr_client_create_with_driver(tr_udp_driver_create(), options, error);
}

tr_client_state tr_client_poll_at(tr_client *client, uint64_t now_ns, bool readable) {
    tr_driver *driver = driver_of(client);
    if (readable && driver->descriptor >= 0) driver->receive(driver, client, now_ns);
    return tr_client_advance(client, now_ns);
}

tr_client_state tr_client_poll(tr_client *client) {
    return tr_client_poll_at(client, tr_client_now_ns(), true);
}

void tr_client_wait(const tr_client *client, uint32_t timeout_ms) {
    uint64_t now_ns = tr_client_now_ns(), deadline_ns = tr_client_deadline_ns(client);
    if (deadline_ns <= now_ns) return;

    uint64_t wait_ns = TR_MIN(deadline_ns - now_ns, timeout_ms * TR_NS_PER_MS);
    struct timespec timeout = {(time_t)(wait_ns / TR_NS_PER_S), (long)(wait_ns % TR_NS_PER_S)};
    struct pollfd readable = {.fd = tr_client_fd(client), .events = POLLIN};
    ppoll(&readable, 1, &timeout, NULL);
}

int tr_client_fd(const tr_client *client) {
    return driver_of(client)->descriptor;
}
