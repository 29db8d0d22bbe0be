/* The largest payload that the path carries. */
#pragma once

#include "proto/link/link.h"

typedef struct tr_path_mtu {
    uint16_t current, max;
    uint16_t smallest_lost; /* of the large payloads lost since one as large arrived; 0 if there are none */
    uint8_t losses, episodes;
    bool lost_lately; /* since a smaller payload last arrived */
    uint64_t changed_ns;
    uint64_t probe_due_ns, probe_interval_ns;
} tr_path_mtu;

enum { TR_PATH_MTU_PROBES_MAX = 4 };

void tr_path_mtu_reset(tr_path_mtu *mtu, uint16_t max, uint64_t now_ns);
/* Packets must be reported in the order of sending. `size` is that of the largest payload that the packet took. */
void tr_path_mtu_on_delivery_status(tr_path_mtu *mtu, uint64_t now_ns, uint64_t sent_ns, uint16_t size, bool delivered);
/* Gives the sizes of the probes to send now, and returns how many there are. */
unsigned tr_path_mtu_take_probes(tr_path_mtu *mtu, uint64_t now_ns, uint16_t sizes[TR_PATH_MTU_PROBES_MAX]);
void tr_path_mtu_on_probe_acked(tr_path_mtu *mtu, uint64_t now_ns, uint16_t size);
