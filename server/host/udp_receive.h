/* When the socket is read. Waking for each datagram would cost more than the datagram, so it is drained before each
 * tick, and in between only as often as its buffer needs. */
#pragma once

#include "server/daemon/daemon.h"

tr_intake *tr_intake_create(tr_daemon *daemon);
void tr_intake_destroy(tr_intake *intake);

/* Reads what is waiting, acts on it, and sends the answers. Under a flood it stops at a limit, so ticks still run. */
void tr_intake_drain(tr_intake *intake);
/* When the next drain is due, if no tick comes first. */
uint64_t tr_intake_due_ns(const tr_intake *intake);
/* Clients answer while the rest of a tick is still being sent. If the buffer is too small for that, this sets their
 * datagrams aside for the next drain. It touches no connection, so workers may be running. */
void tr_intake_relieve(tr_intake *intake);
