/* The part of <troupe/client.h> that drives a client over a socket, on any system. */
#include "client/platform/driver.h"

#include <time.h>

static tr_driver *driver_of(const tr_client *client) {
    return (tr_driver *)tr_client_transport(client);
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

int tr_client_fd(const tr_client *client) {
    return driver_of(client)->descriptor;
}
