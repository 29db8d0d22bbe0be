#include "client/core/datagrams.h"

#include <assert.h>

#include "base/try.h"

static void forget_in_flight(tr_datagrams *datagrams) {
    datagrams->staged_size = 0;
    tr_conditioner_clear(&datagrams->incoming);
    tr_conditioner_clear(&datagrams->outgoing);
}

tr_status tr_datagrams_open(tr_datagrams *datagrams, const tr_address *server, tr_error *error) {
    TR_TRY(datagrams->transport->open(datagrams->transport, server, error));
    forget_in_flight(datagrams);
    datagrams->server = *server;
    return TR_OK;
}

void tr_datagrams_close(tr_datagrams *datagrams) {
    datagrams->transport->close(datagrams->transport);
    forget_in_flight(datagrams);
}

void tr_datagrams_flush(tr_datagrams *datagrams) {
    size_t size = datagrams->staged_size;
    if (size == 0) return;

    datagrams->staged_size = 0;
    datagrams->packets_sent++;
    datagrams->bytes_sent += size;
    if (tr_conditioner_admit(&datagrams->outgoing, datagrams->now_ns, datagrams->staged, size)) {
        datagrams->transport->send(datagrams->transport, datagrams->staged, size);
    }
}

/* Netcode moves on to a token's next server by itself, and the transport follows. */
static uint8_t *reserve(void *context, const tr_path *path, size_t size) {
    tr_datagrams *datagrams = context;
    assert(size <= sizeof datagrams->staged);
    tr_datagrams_flush(datagrams);
    bool is_open = tr_address_equal(&path->remote, &datagrams->server) ||
                   tr_datagrams_open(datagrams, &path->remote, NULL) == TR_OK;
    datagrams->staged_size = is_open ? size : 0;
    return datagrams->staged;
}

tr_datagram_sink tr_datagrams_sink(tr_datagrams *datagrams) {
    return (tr_datagram_sink){reserve, datagrams};
}

static void send_delayed(tr_datagrams *datagrams, uint64_t until_ns) {
    uint8_t datagram[TR_DATAGRAM_MAX];
    while (tr_conditioner_deadline_ns(&datagrams->outgoing) <= until_ns) {
        size_t size = tr_conditioner_release(&datagrams->outgoing, until_ns, datagram);
        datagrams->transport->send(datagrams->transport, datagram, size);
    }
}

void tr_datagrams_drain(tr_datagrams *datagrams) {
    tr_datagrams_flush(datagrams);
    send_delayed(datagrams, UINT64_MAX - 1);
}

static void count_received(tr_datagrams *datagrams, size_t size) {
    datagrams->packets_received++;
    datagrams->bytes_received += size;
}

bool tr_datagrams_admit(tr_datagrams *datagrams, const uint8_t *datagram, size_t size) {
    if (size == 0 || size > TR_DATAGRAM_MAX) return false;
    if (!tr_conditioner_admit(&datagrams->incoming, datagrams->now_ns, datagram, size)) return false;
    count_received(datagrams, size);
    return true;
}

size_t tr_datagrams_release(tr_datagrams *datagrams, uint8_t datagram[TR_DATAGRAM_MAX]) {
    send_delayed(datagrams, datagrams->now_ns);
    size_t size = tr_conditioner_release(&datagrams->incoming, datagrams->now_ns, datagram);
    if (size) count_received(datagrams, size);
    return size;
}

uint64_t tr_datagrams_deadline_ns(const tr_datagrams *datagrams) {
    return TR_MIN(tr_conditioner_deadline_ns(&datagrams->incoming), tr_conditioner_deadline_ns(&datagrams->outgoing));
}
