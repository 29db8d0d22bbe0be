#include <errno.h>
#include <netinet/udp.h>
#include <uv.h>

#include "base/memory.h"
#include "server/host/udp_socket.h"

/* The kernel splits at most 64 segments, of 64 KiB in all. */
enum { BATCHES_MAX = 64, SEGMENTS_MAX = 48, BYTES_MAX = 128 << 10 };

/* Datagrams for one client that lie end to end and are of one size, but for the last, which may be shorter. */
typedef struct gso_batch {
    tr_path path;
    uint32_t offset, size, datagram_size, datagrams;
} gso_batch;

struct tr_udp_sender {
    tr_udp *udp;
    bool gso;
    uint32_t count, used;
    tr_send_stats stats;
    gso_batch batches[BATCHES_MAX];
    uint8_t bytes[BYTES_MAX];
};

tr_udp_sender *tr_udp_sender_create(tr_udp *udp) {
    tr_udp_sender *sender = tr_alloc(1, sizeof *sender);
    sender->udp = udp;
    sender->gso = udp->gso;
    return sender;
}

void tr_udp_sender_destroy(tr_udp_sender *sender) {
    free(sender);
}

const tr_send_stats *tr_udp_sender_get_stats(const tr_udp_sender *sender) {
    return &sender->stats;
}

static bool can_join(const gso_batch *last, const tr_path *path, size_t size) {
    return size <= last->datagram_size && last->size == last->datagrams * last->datagram_size &&
           last->datagrams < SEGMENTS_MAX && memcmp(&last->path, path, sizeof *path) == 0;
}

static uint8_t *reserve(void *context, const tr_path *path, size_t size) {
    tr_udp_sender *sender = context;
    if (sender->count == BATCHES_MAX || sender->used + size > BYTES_MAX) tr_udp_sender_flush(sender);
    if (sender->count == 0 || !sender->gso || !can_join(&sender->batches[sender->count - 1], path, size)) {
        sender->batches[sender->count++] =
            (gso_batch){.path = *path, .offset = sender->used, .datagram_size = (uint32_t)size};
    }
    gso_batch *last = &sender->batches[sender->count - 1];
    last->datagrams++;
    last->size += size;
    sender->used += size;
    return sender->bytes + sender->used - size;
}

tr_datagram_sink tr_udp_sender_sink(tr_udp_sender *sender) {
    return (tr_datagram_sink){reserve, sender};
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

static struct msghdr address_batch(tr_udp_sender *sender, const gso_batch *batch, tr_udp_envelope *envelope) {
    bool six = sender->udp->address.family == TR_ADDRESS_IPV6;
    tr_address remote = six ? tr_address_as_ipv6(&batch->path.remote) : batch->path.remote;
    envelope->span = (struct iovec){sender->bytes + batch->offset, batch->size};
    struct msghdr message = {.msg_name = &envelope->remote,
                             .msg_namelen = tr_address_to_socket(&remote, (struct sockaddr *)&envelope->remote),
                             .msg_iov = &envelope->span,
                             .msg_iovlen = 1,
                             .msg_control = &envelope->control};
    add_source(&message, &batch->path.local);
    uint16_t segment = (uint16_t)batch->datagram_size;
    if (batch->datagrams > 1) add_control(&message, SOL_UDP, UDP_SEGMENT, &segment, sizeof segment);
    return message;
}

/* To the layers above, a datagram that the kernel refuses is simply lost. EIO means that the route cannot segment. */
static void give_up_on(tr_udp_sender *sender, const gso_batch *batch) {
    if (batch->datagrams > 1 && (errno == EIO || errno == EINVAL)) sender->gso = false;
    sender->stats.refused += batch->datagrams;
}

void tr_udp_sender_flush(tr_udp_sender *sender) {
    if (sender->count == 0) return;
    uint64_t start_ns = uv_hrtime();
    struct mmsghdr messages[BATCHES_MAX];
    tr_udp_envelope envelopes[BATCHES_MAX];
    for (uint32_t i = 0; i < sender->count; i++) {
        messages[i].msg_hdr = address_batch(sender, &sender->batches[i], &envelopes[i]);
    }
    for (uint32_t done = 0; done < sender->count;) {
        int sent = sendmmsg(sender->udp->descriptor, messages + done, sender->count - done, 0);
        if (sent <= 0) give_up_on(sender, &sender->batches[done++]);
        for (; sent > 0; sent--, done++) {
            sender->stats.datagrams += sender->batches[done].datagrams;
            sender->stats.bytes += sender->batches[done].size;
        }
    }
    sender->count = sender->used = 0;
    sender->stats.sending_ns += uv_hrtime() - start_ns;
}
