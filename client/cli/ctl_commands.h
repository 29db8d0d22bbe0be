/* What `troupe ctl` can do. Each command is one request to the admin API. */
#pragma once

#include <jansson.h>
#include <troupe/status.h>

enum { TR_CTL_COLUMNS_MAX = 9 };

typedef struct tr_ctl_command {
    const char *name;
    /* Its words, such as "ACTOR [REASON]". A last one that ends in "..." takes any number of NAME=VALUE. */
    const char *words;
    const char *help;
    const char *method;
    const char *path; /* $w stands for the world, and $1 and $2 for words */
    /* The body's field for each word, in turn; NULL for a word that is in the path. */
    const char *fields[3];
    bool takes_seconds;
    /* For a list: the answer's member that holds it, and what to show of each item. */
    const char *list;
    const char *columns[TR_CTL_COLUMNS_MAX + 1];
    void (*print)(const json_t *answer); /* for any other answer; NULL prints nothing */
} tr_ctl_command;

/* Ends with a zeroed row. */
extern const tr_ctl_command tr_ctl_commands[];
