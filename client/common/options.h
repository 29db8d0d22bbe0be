/* Rows of options that several subcommands have. */
#pragma once

#include <troupe/client.h>

#include "base/options.h"

typedef struct tr_network_flags {
    double loss, latency, jitter;
    uint64_t seed;
} tr_network_flags;

static inline tr_link_conditions tr_network_flags_conditions(const tr_network_flags *flags) {
    uint32_t seed = (uint32_t)(flags->seed ^ flags->seed >> 32);
    return (tr_link_conditions){(float)flags->loss, (float)flags->latency, (float)flags->jitter, seed};
}

/* clang-format off */
#define TR_DATA_DIR_DEFAULT "troupe-data"
#define TR_DATA_FLAG(target) {"data", "DIR", "The server's data folder (troupe-data)", .text = (target)}

#define TR_TRANSPORT_FLAG(target) {"transport", "NAME", "udp, websocket or webtransport (udp)", .text = (target)}

#define TR_JSON_ANSWER_FLAG(target) {"json", NULL, "Print the server's answer as JSON", .on = (target)}

#define TR_NETWORK_FLAGS(target) \
    {"loss", "PERCENT", "Lose this share of packets, each way", .number = &(target)->loss, .max = 100}, \
    {"latency", "MS", "Add this to the round trip", .number = &(target)->latency, .max = 10000}, \
    {"jitter", "MS", "Vary each way's delay by up to this", .number = &(target)->jitter, .max = 10000}, \
    {"seed", "N", "Seeds everything that is random", .whole = &(target)->seed, .max = 0x1p64}

#define TR_PLAYER_FLAGS(target) \
    {"client-id", "N", "The player's client id (a fresh one)", .whole = &(target)->client_id, .min = 1, .max = 0x1p64}, \
    {"name", "TEXT", "The player's name", .text = &(target)->name}, \
    {"world", "NAME", "The world to join (the server's first)", .text = &(target)->world}
/* clang-format on */
