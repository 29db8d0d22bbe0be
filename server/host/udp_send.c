#include <errno.h>
#include <netinet/udp.h>
#include <uv.h>

#include "base/memory.h"
#include "server/host/udp_socket.h"

/* The kernel splits at most 64 segments, of 64 KiB in all. */
enum { TRAINS_MAX = 64, TRAIN_DATAGRAMS_MAX = 48, BYTES_MAX = 128 << 10 };

/* Datagrams for one client that lie end to end and are of one size, but for the last, which may be shorter. */
typedef struct train {
    tr_path path;
    uint32_t offset, size, datagram_size, datagrams;
} train;

struct tr_outbox {
    tr_udp *udp;
    bool gso;
    uint32_t count, used;
    tr_outbox_stats stats;
    train trains[TRAINS_MAX];
    uint8_t bytes[BYTES_MAX];
};

tr_outbox *tr_outbox_create(tr_udp *udp) {
    tr_outbox *outbox = tr_alloc(1, sizeof *outbox);
    outbox->udp = udp;
    outbox->gso = udp->gso;
    return outbox;
}

void tr_outbox_destroy(tr_outbox *outbox) {
    free(outbox);
}

const tr_outbox_stats *tr_outbox_get_stats(const tr_outbox *outbox) {
    return &outbox->stats;
}

static bool can_join(const train *last, const tr_path *path, size_t size) {
    return size <= last->datagram_size && last->size == last->datagrams * last->datagram_size &&
           last->datagrams < TRAIN_DATAGRAMS_MAX && memcmp(&last->path, path, sizeof *path) == 0;
}

static uint8_t *reserve(void *context, const tr_path *path, size_t size) {
    tr_outbox *outbox = context;
    if (outbox->count == TRAINS_MAX || outbox->used + size > BYTES_MAX) tr_outbox_flush(outbox);
    if (outbox->count == 0 || !outbox->gso || !can_join(&outbox->trains[outbox->count - 1], path, size)) {
        outbox->trains[outbox->count++] =
            (train){.path = *path, .offset = outbox->used, .datagram_size = (uint32_t)size};
    }
    train *last = &outbox->trains[outbox->count - 1];
    last->datagrams++;
    last->size += size;
    outbox->used += size;
    return outbox->bytes + outbox->used - size;
}

tr_datagram_sink tr_outbox_sink(tr_outbox *outbox) {
    return (tr_datagram_sink){reserve, outbox};
}

static void add_control(struct msghdr *message, int level, int type, const void *data, size_t size) {
    struct cmsghdr *item = memset((char *)message->msg_control + message->msg_controllen, 0, CMSG_SPACE(size));
    *item = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(item), data, size);
    message->msg_controllen += CMSG_SPACE(size);
}

static void add_source(struct msghdr *message, const tr_address *local) {
    if (local->family == TR_ADDRESS_IPV4) {
        struct in_pktinfo source = {0};
        memcpy(&source.ipi_spec_dst, local->ip, sizeof source.ipi_spec_dst);
        add_control(message, IPPROTO_IP, IP_PKTINFO, &source, sizeof source);
    } else if (local->family == TR_ADDRESS_IPV6) {
        struct in6_pktinfo source = {0};
        memcpy(&source.ipi6_addr, local->ip, sizeof source.ipi6_addr);
        add_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &source, sizeof source);
    }
}

static struct msghdr address_train(tr_outbox *outbox, const train *load, tr_udp_envelope *envelope) {
    bool six = outbox->udp->address.family == TR_ADDRESS_IPV6;
    tr_address remote = six ? tr_address_as_ipv6(&load->path.remote) : load->path.remote;
    envelope->span = (struct iovec){outbox->bytes + load->offset, load->size};
    struct msghdr message = {.msg_name = &envelope->remote,
                             .msg_namelen = tr_address_to_socket(&remote, (struct sockaddr *)&envelope->remote),
                             .msg_iov = &envelope->span,
                             .msg_iovlen = 1,
                             .msg_control = &envelope->control};
    add_source(&message, &load->path.local);
    uint16_t segment = (uint16_t)load->datagram_size;
    if (load->datagrams > 1) add_control(&message, SOL_UDP, UDP_SEGMENT, &segment, sizeof segment);
    return message;
}

/* To the layers above, a datagram that the kernel refuses is simply lost. EIO means that the route cannot segment. */
static void give_up_on(tr_outbox *outbox, const train *load) {
    if (load->datagrams > 1 && (errno == EIO || errno == EINVAL)) outbox->gso = false;
    outbox->stats.refused += load->datagrams;
}

void tr_outbox_flush(tr_outbox *outbox) {
    if (outbox->count == 0) return;
    uint64_t start_ns = uv_hrtime();
    struct mmsghdr messages[TRAINS_MAX];
    tr_udp_envelope envelopes[TRAINS_MAX];
    for (uint32_t i = 0; i < outbox->count; i++) {
        messages[i].msg_hdr = address_train(outbox, &outbox->trains[i], &envelopes[i]);
    }
    for (uint32_t done = 0; done < outbox->count;) {
        int sent = sendmmsg(outbox->udp->descriptor, messages + done, outbox->count - done, 0);
        if (sent <= 0) give_up_on(outbox, &outbox->trains[done++]);
        for (; sent > 0; sent--, done++) {
            outbox->stats.datagrams += outbox->trains[done].datagrams;
            outbox->stats.bytes += outbox->trains[done].size;
        }
    }
    outbox->count = outbox->used = 0;
    outbox->stats.sending_ns += uv_hrtime() - start_ns;
}
