/* The parts of `troupe join`. Events go to standard output as lines, or to a screen on which one can play. */
#pragma once

#include <troupe/client.h>

#include "replication/replica/event_json.h"

typedef struct tr_play tr_play;

typedef struct tr_join {
    tr_client *client;
    tr_local_token_options player;
    bool json;
    tr_play *play;     /* NULL unless on a terminal */
    uint64_t ready_ns; /* when it first was; 0 until then */
    json_t *early;     /* events that wait to follow the first "ready"; NULL once they have gone */
    tr_string pending; /* the unfinished line of standard input */
    bool skips_line;   /* that line is too long */
} tr_join;

/* Takes the reference. */
void tr_join_report(tr_join *join, json_t *event);

/* json_commands.c: the JSON lines that drive the client. Failures are reported as events. */
void tr_join_take_bytes(tr_join *join, const char *bytes, size_t size);
void tr_join_run_command(tr_join *join, json_t *command);

/* play.c. NULL, with the terminal untouched, if this process is not in the foreground of one. */
tr_play *tr_play_begin(tr_join *join);
void tr_play_end(tr_play *play);
void tr_play_take_keys(tr_play *play, const char *bytes, size_t size);
void tr_play_log(tr_play *play, json_t *event);
/* Steers, and draws if a frame is due. Returns when it should be called again. */
uint64_t tr_play_step(tr_play *play, uint64_t now_ns);

/* prompt.c: makes a command of "[ID] FUNCTION ARGUMENTS...". NULL if it cannot. */
json_t *tr_prompt_parse(const tr_client *client, const char *line, tr_error *error);
/* Appends the signatures of the RPCs that the player can call. */
void tr_prompt_list(const tr_client *client, const char *prefix, tr_string *out);
