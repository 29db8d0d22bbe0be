/* The daemon's log. Any thread may write to it, and none ever waits for the reader: lines pass through a bounded
 * buffer to a thread of the log's own, and are dropped and counted when it is full. */
#pragma once

#include <troupe/world.h>

typedef enum tr_log_format { TR_LOG_TEXT, TR_LOG_JSON } tr_log_format;

enum { TR_LOG_TEXT_MAX = 1200, TR_LOG_LIMITED_PER_S = 10 };

typedef struct tr_log tr_log;

/* Lines that outsiders can cause are limited, each topic by itself, so that a flood of one does not hide the others. */
typedef enum tr_log_topic {
    TR_TOPIC_UNLIMITED,
    TR_TOPIC_CLIENTS,
    TR_TOPIC_GAME,
    TR_TOPIC_ADMIN,
    TR_TOPIC_COUNT,
} tr_log_topic;

typedef struct tr_log_entry {
    tr_log_level level;
    tr_log_topic topic;
    const char *world; /* or NULL */
    bool has_client;
    uint64_t client_id;
    bool passing;   /* on a terminal, the next line takes its place */
    bool last_word; /* why the program fails: as text, it reads like any command's error */
} tr_log_entry;

tr_log *tr_log_open(int descriptor);
/* Waits for what is buffered: a second at most if the reader is stuck. */
void tr_log_close(tr_log *log);
/* The same wait, for a program that is about to die. Like tr_log_write, it allocates nothing. */
void tr_log_flush(tr_log *log);
void tr_log_configure(tr_log *log, tr_log_level least, tr_log_format format);

/* Any text is safe: it stays on one line, and broken UTF-8 and all controls, those of direction too, are replaced. */
void tr_log_write(tr_log *log, tr_log_entry entry, const char *format, ...) TR_PRINTF(3, 4);
#define tr_log_say(log, severity, ...) tr_log_write(log, (tr_log_entry){.level = (severity)}, __VA_ARGS__)

/* Lines left out so far, by a limit or for want of room. */
uint64_t tr_log_dropped(tr_log *log);
