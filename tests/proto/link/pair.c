#include "tests/proto/link/pair.h"

#include "proto/link/wire.h"
#include "tests/support/unit.h"

pair pair_open(tr_link_options options, uint64_t seed) {
    return (pair){.a.link = tr_link_create(&options),
                  .b.link = tr_link_create(&options),
                  .a.way_out.random = {3 * seed + 1},
                  .b.way_out.random = {3 * seed + 2},
                  .random = {3 * seed},
                  .now_ns = 1000 * TR_NS_PER_S,
                  .tick_ns = TR_NS_PER_S / 30};
}

static void end_close(end *side) {
    tr_link_destroy(side->link);
    route_free(&side->way_out);
    tr_u64_map_free(&side->accepted);
}

void pair_close(pair *both) {
    end_close(&both->a);
    end_close(&both->b);
}

typedef struct sender {
    pair *both;
    end *from;
} sender;

static void send_payload(void *user, const uint8_t *payload, size_t size) {
    const sender *by = user;
    assert_true(size <= tr_link_packet_size(by->from->link) || payload[0] == TR_WIRE_MTU_PROBE);
    by->from->way_out.weather = by->both->weather;
    route_send(&by->from->way_out, by->both->now_ns, payload, size);
}

void pair_set_path(pair *both, tr_link_path path) {
    tr_link_set_path(both->a.link, both->now_ns, path);
    tr_link_set_path(both->b.link, both->now_ns, path);
}

static void send_one(pair *both, end *from, bool with_body, bool with_messages) {
    datagram packet = {0};
    size_t head = tr_link_begin_packet(from->link, both->now_ns, packet.bytes, with_messages ? TR_PAYLOAD_MAX : 0);
    assert_true(head <= (with_messages ? TR_PAYLOAD_MAX : TR_LINK_HEADER_MAX));
    packet.size = with_body ? TR_MAX(head, TR_MIN(head + from->body_size, tr_link_packet_size(from->link))) : head;
    tr_link_end_packet(from->link, packet.bytes, packet.size, with_body);
    from->tracked += with_body;
    from->header_bytes += with_body ? head : 0;
    tr_link_transmit(from->link, packet.bytes, packet.size, (tr_packet_sink){send_payload, &(sender){both, from}});
}

static void send_all(pair *both, end *from) {
    unsigned bodies = from->bodies_per_tick;
    while (tr_link_send_budget(from->link, both->now_ns) > 0 && (bodies > 0 || tr_link_has_messages(from->link))) {
        send_one(both, from, bodies > 0, true);
        if (bodies > 0) bodies--;
    }
    if (tr_link_wants_packet(from->link, both->now_ns)) send_one(both, from, false, false);
}

static void receive_all(pair *both, end *from, end *to) {
    for (datagram arrival; route_receive(&from->way_out, both->now_ns, &arrival);) {
        tr_packet packet;
        if (tr_link_parse(to->link, arrival.bytes, arrival.size, &packet) != TR_OK) continue;
        if (tr_random_chance(&both->random, both->declined)) continue;
        assert_int_equal(tr_u64_map_get(&from->accepted, packet.number), TR_NONE);
        assert_int_equal(tr_link_accept(to->link, both->now_ns, &packet, NULL), TR_OK);
        tr_u64_map_put(&from->accepted, packet.number, 1);
    }
    assert_int_equal(tr_link_get_stats(to->link)->malformed, 0);
}

static void check_statuses(pair *both, end *side) {
    for (tr_delivery_status status; tr_link_next_delivery(side->link, both->now_ns, &status);) {
        assert_true(side->statuses++ == 0 || status.packet > side->last_status);
        side->last_status = status.packet;
        side->delivered += status.delivered;
        if (status.delivered) assert_int_equal(tr_u64_map_get(&side->accepted, status.packet), 1);
    }
}

void pair_run(pair *both, unsigned ticks) {
    for (unsigned i = 0; i < ticks; i++) {
        both->now_ns += both->tick_ns;
        receive_all(both, &both->b, &both->a);
        check_statuses(both, &both->a);
        send_all(both, &both->a);
        if (both->b_is_stalled) continue;
        receive_all(both, &both->a, &both->b);
        check_statuses(both, &both->b);
        send_all(both, &both->b);
    }
}
