#include "tests/support/network.h"

#include <assert.h>

#define NS_PER_S UINT64_C(1000000000)
#define BOTTLENECK_QUEUE_NS (NS_PER_S / 2)

static datagram *copy_of(const uint8_t *bytes, size_t size) {
    assert(size <= DATAGRAM_MAX);
    datagram *copy = tr_realloc(NULL, 1, sizeof *copy);
    copy->size = size;
    memcpy(copy->bytes, bytes, size);
    return copy;
}

static void launch(route *way, datagram *packet, uint64_t arrives_ns) {
    packet->arrives_ns = arrives_ns;
    tr_vector_push(&way->flying, packet);
    datagram **place = &way->flying.items[way->flying.count - 1];
    for (; place > way->flying.items && place[-1]->arrives_ns <= arrives_ns; place--) place[0] = place[-1];
    *place = packet;
}

/* Moves `*time_ns` to when the datagram is through. False if the queue has no room for it. */
static bool pass_bottleneck(route *way, size_t size, uint64_t *time_ns) {
    if (way->weather.bytes_per_s == 0) return true;
    if (way->bottleneck_free_ns > *time_ns + (way->weather.queue_ns ? way->weather.queue_ns : BOTTLENECK_QUEUE_NS))
        return false;
    *time_ns = TR_MAX(*time_ns, way->bottleneck_free_ns) +
               (size + way->weather.overhead) * NS_PER_S / way->weather.bytes_per_s;
    way->bottleneck_free_ns = *time_ns;
    return true;
}

void route_send(route *way, uint64_t now_ns, const uint8_t *bytes, size_t size) {
    way->packets++;
    way->bytes += size;
    if (way->weather.mtu && size > way->weather.mtu) return;
    if (way->drop_next) {
        way->drop_next--;
    } else if (way->holding) {
        tr_vector_push(&way->held, copy_of(bytes, size));
    } else if (!tr_random_chance(&way->random, way->weather.loss) && pass_bottleneck(way, size, &now_ns)) {
        for (int copies = 1 + tr_random_chance(&way->random, way->weather.duplicates); copies > 0; copies--) {
            uint64_t jitter_ns = (uint64_t)tr_random_between(&way->random, 0, (double)way->weather.jitter_ns);
            launch(way, copy_of(bytes, size), now_ns + way->weather.delay_ns + jitter_ns);
        }
    }
}

bool route_receive(route *way, uint64_t now_ns, datagram *arrived) {
    if (way->flying.count == 0 || way->flying.items[way->flying.count - 1]->arrives_ns > now_ns) return false;
    datagram *packet = tr_vector_pop(&way->flying);
    memcpy(arrived, packet, offsetof(datagram, bytes) + packet->size);
    free(packet);
    return true;
}

void route_release(route *way, uint64_t now_ns, bool reversed) {
    for (uint32_t i = 0; i < way->held.count; i++) {
        launch(way, way->held.items[reversed ? way->held.count - 1 - i : i], now_ns);
    }
    way->held.count = 0;
    way->holding = false;
}

void route_free(route *way) {
    route_release(way, 0, false);
    while (way->flying.count) free(tr_vector_pop(&way->flying));
    tr_vector_free(&way->flying);
    tr_vector_free(&way->held);
}
