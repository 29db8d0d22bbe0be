/* A subcommand's options, as a table that also gives its help. Values follow as "--name VALUE" or "--name=VALUE". */
#pragma once

#include <troupe/client.h>

#include "client/cli/console.h"

enum { TR_WORDS_MAX = 64, TR_FLAGS_PARSED = -1 };

/* They point into argv. */
typedef struct tr_words {
    const char *items[TR_WORDS_MAX];
    uint32_t count;
} tr_words;

/* The pointer that is set says what kind of value the flag takes. */
typedef struct tr_flag {
    const char *name;       /* without its dashes */
    const char *value_name; /* NULL for a switch */
    const char *help;
    bool *on;
    const char **text;
    tr_words *texts; /* it may be repeated */
    double *number;
    uint64_t *whole;
    double min, max; /* of a number or a whole one */
} tr_flag;

typedef struct tr_usage {
    const char *synopsis; /* what follows "troupe " */
    const char *about;
    const tr_flag *flags;
    size_t flag_count;
    tr_words *words; /* receives the arguments that are not flags; NULL if none is allowed */
} tr_usage;

/* Returns TR_FLAGS_PARSED, or the status to exit with once it has printed the help or an error. */
int tr_flags_parse(const tr_usage *usage, int argc, char **argv);
/* Prints the cause and where to find help. Returns TR_EXIT_USAGE. */
int tr_usage_fail(const char *command, const char *format, ...) TR_PRINTF(2, 3);

/* Rows that several subcommands have. */

typedef struct tr_network_flags {
    double loss, latency, jitter;
    uint64_t seed;
} tr_network_flags;

tr_link_conditions tr_network_flags_conditions(const tr_network_flags *flags);

/* clang-format off */
#define TR_DATA_DIR_DEFAULT "troupe-data"
#define TR_DATA_FLAG(target) {"data", "DIR", "The server's data folder (troupe-data)", .text = (target)}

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
