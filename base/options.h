/* A program's options, as a table that also gives its help. Values follow as "--name VALUE" or "--name=VALUE", and
 * for a name of one letter as "-I VALUE" or "-IVALUE". */
#pragma once

#include "base/console.h"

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
    /* Called for each use, in order. A switch's `value` is NULL unless it was written with "=". */
    tr_status (*take)(void *user, const struct tr_flag *flag, const char *value, tr_error *error);
} tr_flag;

typedef struct tr_usage {
    const char *synopsis; /* what follows the program's name */
    const char *about;
    const tr_flag *flags;
    size_t flag_count;
    tr_words *words; /* receives the arguments that are not flags; NULL if none is allowed */
    void (*take_word)(void *user, const char *word); /* in place of `words`, for any number of them */
    void *user;
    const char *program; /* NULL for a subcommand of troupe */
} tr_usage;

/* Prints nothing. It stops at --help or -h. */
tr_status tr_flags_read(const tr_usage *usage, int argc, char **argv, bool *wants_help, tr_error *error);

/* Returns TR_FLAGS_PARSED, or the status to exit with once it has printed the help or an error. */
int tr_flags_parse(const tr_usage *usage, int argc, char **argv);
/* Prints the cause and where to find help. Returns TR_EXIT_USAGE. */
int tr_usage_fail(const char *command, const char *format, ...) TR_PRINTF(2, 3);
