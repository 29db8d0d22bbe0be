#include <errno.h>
#include <linux/sock_diag.h>
#include <netinet/udp.h>
#include <unistd.h>
#include <uv.h>

#include "base/clock.h"
#include "base/memory.h"
#include "server/host/udp_socket.h"

static bool set_option(const tr_udp *udp, int level, int name, int value) {
    return setsockopt(udp->descriptor, level, name, &value, sizeof value) == 0;
}

/* Each of these is an improvement that the daemon can do without. */
static void tune(tr_udp *udp, const tr_udp_options *options) {
    bool six = options->address.family == TR_ADDRESS_IPV6;
    set_option(udp, SOL_SOCKET, SO_RCVBUF, (int)options->buffer_bytes);
    set_option(udp, SOL_SOCKET, SO_SNDBUF, (int)options->buffer_bytes);
    set_option(udp, SOL_SOCKET, SO_TIMESTAMPNS, 1);
    /* Datagrams fit any path, and ones that may not be fragmented save the kernel from numbering them. */
    set_option(udp, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
    if (six) set_option(udp, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (udp->wildcard) set_option(udp, six ? IPPROTO_IPV6 : IPPROTO_IP, six ? IPV6_RECVPKTINFO : IP_PKTINFO, 1);
    udp->gso = options->gso && set_option(udp, SOL_UDP, UDP_SEGMENT, 0);
}

static bool bind_socket(tr_udp *udp, const tr_udp_options *options) {
    struct sockaddr_in6 storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t size = tr_address_to_socket(&options->address, address);
    udp->descriptor = socket(storage.sin6_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (udp->descriptor < 0) return false;
    tune(udp, options);
    if (bind(udp->descriptor, address, size) != 0 || getsockname(udp->descriptor, address, &size) != 0) return false;
    udp->address = tr_address_from_socket(address);
    return true;
}

tr_udp *tr_udp_open(const tr_udp_options *options, tr_error *error) {
    tr_udp *udp = tr_alloc(1, sizeof *udp);
    udp->wildcard = tr_address_is_wildcard(&options->address);
    if (bind_socket(udp, options)) return udp;

    int cause = errno;
    tr_fail(error, TR_ERR_IO, "cannot listen on %s: %s; see --listen", tr_address_format(&options->address).text,
            uv_strerror(uv_translate_sys_error(cause)));
    tr_udp_close(udp);
    return NULL;
}

void tr_udp_close(tr_udp *udp) {
    if (udp && udp->descriptor >= 0) close(udp->descriptor);
    free(udp);
}

const tr_address *tr_udp_address(const tr_udp *udp) {
    return &udp->address;
}

tr_address tr_udp_local_address(const tr_udp *udp) {
    tr_address address = *tr_udp_address(udp);
    if (!tr_address_is_wildcard(&address)) return address;
    return (tr_address){.family = TR_ADDRESS_IPV4, .ip = {127, 0, 0, 1}, .port = address.port};
}

tr_address_list tr_udp_public_addresses(const tr_udp *udp, const tr_address_list *given) {
    tr_address local = tr_udp_local_address(udp);
    tr_address_list list = *given;
    if (list.count == 0) list.items[list.count++] = local;
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.items[i].port == 0) list.items[i].port = local.port;
    }
    return list;
}

tr_udp_backlog tr_udp_get_backlog(const tr_udp *udp) {
    uint32_t figures[SK_MEMINFO_VARS] = {0};
    getsockopt(udp->descriptor, SOL_SOCKET, SO_MEMINFO, figures, &(socklen_t){sizeof figures});
    return (tr_udp_backlog){figures[SK_MEMINFO_RMEM_ALLOC], figures[SK_MEMINFO_RCVBUF], figures[SK_MEMINFO_DROPS]};
}

static uint64_t ns_of(struct timespec time) {
    return (uint64_t)time.tv_sec * TR_NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t tr_date_ns(void) {
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    return ns_of(date);
}

/* The kernel stamps arrivals with the date, which can jump, so an age that is not plausible is ignored. */
uint64_t tr_message_age_ns(struct msghdr *message, uint64_t date_ns) {
    for (struct cmsghdr *item = CMSG_FIRSTHDR(message); item; item = CMSG_NXTHDR(message, item)) {
        if (item->cmsg_level != SOL_SOCKET || item->cmsg_type != SCM_TIMESTAMPNS) continue;
        uint64_t age_ns = tr_elapsed(ns_of(*(const struct timespec *)CMSG_DATA(item)), date_ns);
        return age_ns < TR_NS_PER_S / 2 ? age_ns : 0;
    }
    return 0;
}

static void read_local_address(struct msghdr *message, tr_datagram *datagram) {
    for (struct cmsghdr *item = CMSG_FIRSTHDR(message); item; item = CMSG_NXTHDR(message, item)) {
        const void *data = CMSG_DATA(item);
        if (item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_PKTINFO) {
            datagram->path.local.family = TR_ADDRESS_IPV4;
            memcpy(datagram->path.local.ip, &((const struct in_pktinfo *)data)->ipi_spec_dst, sizeof(struct in_addr));
        } else if (item->cmsg_level == IPPROTO_IPV6 && item->cmsg_type == IPV6_PKTINFO) {
            datagram->path.local.family = TR_ADDRESS_IPV6;
            memcpy(datagram->path.local.ip, &((const struct in6_pktinfo *)data)->ipi6_addr, sizeof(struct in6_addr));
        }
    }
}

uint32_t tr_udp_receive(tr_udp *udp, tr_datagram datagrams[TR_DATAGRAM_BATCH]) {
    struct mmsghdr messages[TR_DATAGRAM_BATCH];
    tr_udp_envelope envelopes[TR_DATAGRAM_BATCH];
    for (int i = 0; i < TR_DATAGRAM_BATCH; i++) {
        envelopes[i].span = (struct iovec){datagrams[i].bytes, sizeof datagrams[i].bytes};
        messages[i].msg_hdr = (struct msghdr){.msg_name = &envelopes[i].remote,
                                              .msg_namelen = sizeof envelopes[i].remote,
                                              .msg_iov = &envelopes[i].span,
                                              .msg_iovlen = 1,
                                              .msg_control = &envelopes[i].control,
                                              .msg_controllen = sizeof envelopes[i].control};
    }
    int count = recvmmsg(udp->descriptor, messages, TR_DATAGRAM_BATCH, 0, NULL);
    if (count <= 0) return 0;

    uint64_t date_ns = tr_date_ns(), now_ns = uv_hrtime();
    for (int i = 0; i < count; i++) {
        datagrams[i].path = (tr_path){.remote = tr_address_from_socket((struct sockaddr *)&envelopes[i].remote)};
        datagrams[i].arrived_ns = now_ns - tr_message_age_ns(&messages[i].msg_hdr, date_ns);
        datagrams[i].size = messages[i].msg_len;
        read_local_address(&messages[i].msg_hdr, &datagrams[i]);
    }
    return (uint32_t)count;
}
