#include "server/host/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#define ERASE_LINE "\r\033[K"

/* A byte of text becomes at most four. */
enum { BUFFER_SIZE = 256 << 10, LINE_SIZE = 4 * TR_LOG_TEXT_MAX + 512 };
enum { CLOSE_TIMEOUT_S = 10 };

static const char *const LEVEL_NAMES[] = {"debug", "info", "warning", "error"};

typedef struct log_buffer {
    size_t used;
    char bytes[BUFFER_SIZE];
} log_buffer;

struct tr_log {
    int descriptor;
    bool on_terminal;
    pthread_t thread;
    pthread_mutex_t mutex; /* guards all below, except the buffer that is being written out */
    pthread_cond_t changed;
    tr_log_level least;
    tr_log_format format;
    bool closing, is_writing, line_is_passing;
    uint64_t paid_ns[TR_TOPIC_COUNT], unreported[TR_TOPIC_COUNT], dropped;
    tr_string inert; /* the text of the line that is being composed */
    log_buffer *filling, buffers[2];
};

typedef struct log_line {
    size_t size;
    char bytes[LINE_SIZE];
} log_line;

static void write_out(int descriptor, log_buffer *buffer) {
    for (size_t done = 0; done < buffer->used;) {
        ssize_t written = write(descriptor, buffer->bytes + done, buffer->used - done);
        if (written < 0 && errno != EINTR && errno != EAGAIN) break;
        if (written < 0) poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        if (written > 0) done += (size_t)written;
    }
    buffer->used = 0;
}

static void *run_writer(void *context) {
    tr_log *log = context;
    pthread_mutex_lock(&log->mutex);
    while (log->filling->used > 0 || !log->closing) {
        log_buffer *full = log->filling;
        if (full->used == 0) {
            pthread_cond_wait(&log->changed, &log->mutex);
            continue;
        }
        log->filling = &log->buffers[full == log->buffers];
        log->is_writing = true;
        pthread_mutex_unlock(&log->mutex);
        write_out(log->descriptor, full);
        pthread_mutex_lock(&log->mutex);
        log->is_writing = false;
    }
    pthread_mutex_unlock(&log->mutex);
    return NULL;
}

tr_log *tr_log_open(int descriptor) {
    tr_log *log = tr_alloc(1, sizeof *log);
    log->descriptor = descriptor;
    log->on_terminal = isatty(descriptor);
    log->least = TR_LOG_INFO;
    log->filling = log->buffers;
    tr_string_appendf(&log->inert, "%*s", LINE_SIZE, ""); /* reserved now, since a crash may have broken malloc */
    pthread_mutex_init(&log->mutex, NULL);
    pthread_cond_init(&log->changed, NULL);
    if (pthread_create(&log->thread, NULL, run_writer, log) != 0) abort();
    return log;
}

static bool ends_within_a_second(pthread_t thread) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

/* If the descriptor is writable, a late writer has only been short of processor time, so it is worth waiting for. */
static bool join_writer(const tr_log *log) {
    for (int waited_s = 0; waited_s < CLOSE_TIMEOUT_S; waited_s++) {
        if (ends_within_a_second(log->thread)) return true;
        if (poll(&(struct pollfd){.fd = log->descriptor, .events = POLLOUT}, 1, 0) == 0) break;
    }
    return false;
}

void tr_log_close(tr_log *log) {
    pthread_mutex_lock(&log->mutex);
    log->closing = true;
    pthread_cond_signal(&log->changed);
    pthread_mutex_unlock(&log->mutex);

    /* Behind a reader that is stuck, the thread and its memory are left to the end of the process. */
    if (!join_writer(log)) return;
    pthread_cond_destroy(&log->changed);
    pthread_mutex_destroy(&log->mutex);
    tr_string_free(&log->inert);
    free(log);
}

void tr_log_flush(tr_log *log) {
    for (int waited_ms = 0; waited_ms < 1000; waited_ms++) {
        pthread_mutex_lock(&log->mutex);
        bool is_empty = log->filling->used == 0 && !log->is_writing;
        pthread_mutex_unlock(&log->mutex);
        if (is_empty) return;
        uv_sleep(1);
    }
}

void tr_log_configure(tr_log *log, tr_log_level least, tr_log_format format) {
    pthread_mutex_lock(&log->mutex);
    log->least = least;
    log->format = format;
    pthread_mutex_unlock(&log->mutex);
}

uint64_t tr_log_dropped(tr_log *log) {
    pthread_mutex_lock(&log->mutex);
    uint64_t dropped = log->dropped;
    pthread_mutex_unlock(&log->mutex);
    return dropped;
}

TR_PRINTF(2, 3) static void append(log_line *line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(line->bytes + line->size, LINE_SIZE - line->size, format, arguments);
    va_end(arguments);
    line->size = TR_MIN(line->size + (size_t)size, LINE_SIZE - 1);
}

/* ASCII's control characters become spaces. Other controls, and those of direction and lines, show as \uXXXX. */
static void make_inert(tr_string *inert, char *text) {
    size_t size = 0;
    for (; text[size]; size++) {
        if ((uint8_t)text[size] < ' ' || text[size] == 0x7f) text[size] = ' ';
    }
    inert->data[0] = '\0';
    inert->length = 0;
    tr_append_inert(inert, text, size);
}

static void append_text(log_line *line, const char *inert, tr_log_format format) {
    for (; *inert && line->size < LINE_SIZE - 8; inert++) {
        if (format == TR_LOG_JSON && (*inert == '"' || *inert == '\\')) line->bytes[line->size++] = '\\';
        line->bytes[line->size++] = *inert;
    }
}

static void append_time(log_line *line) {
    struct timespec now;
    struct tm date;
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &date);
    line->size += strftime(line->bytes + line->size, LINE_SIZE - line->size, "%Y-%m-%dT%H:%M:%S", &date);
    append(line, ".%03ldZ", now.tv_nsec / (long)TR_NS_PER_MS);
}

static void compose_json(log_line *line, const tr_log_entry *entry, const char *text, uint64_t left_out) {
    append(line, "{\"time\":\"");
    append_time(line);
    append(line, "\",\"level\":\"%s\",", LEVEL_NAMES[entry->level]);
    if (entry->world) append(line, "\"world\":\"%s\",", entry->world);
    if (entry->has_client) append(line, "\"client\":\"%" PRIu64 "\",", entry->client_id);
    if (left_out) append(line, "\"left_out\":%" PRIu64 ",", left_out);
    append(line, "\"message\":\"");
    append_text(line, text, TR_LOG_JSON);
    append(line, "\"}");
}

static void compose_text(log_line *line, const tr_log_entry *entry, const char *text, uint64_t left_out) {
    if (entry->last_word) {
        append(line, "trouped: ");
    } else {
        append_time(line);
        append(line, " %-7s ", LEVEL_NAMES[entry->level]);
    }
    if (entry->world) append(line, "[%s] ", entry->world);
    if (entry->has_client) append(line, "client %" PRIu64 ": ", entry->client_id);
    append_text(line, text, TR_LOG_TEXT);
    if (left_out) append(line, " (%" PRIu64 " earlier lines were left out)", left_out);
}

static bool enqueue(tr_log *log, const tr_log_entry *entry, char *raw) {
    make_inert(&log->inert, raw);
    const char *text = tr_string_text(&log->inert);
    log_line line = {0};
    bool passing = entry->passing && log->on_terminal && log->format == TR_LOG_TEXT;
    if (log->line_is_passing) append(&line, ERASE_LINE);
    if (passing) {
        append_text(&line, text, TR_LOG_TEXT);
    } else {
        (log->format == TR_LOG_JSON ? compose_json : compose_text)(&line, entry, text, log->unreported[entry->topic]);
        append(&line, "\n");
    }
    if (log->filling->used + line.size > BUFFER_SIZE) return false;

    memcpy(log->filling->bytes + log->filling->used, line.bytes, line.size);
    log->filling->used += line.size;
    log->line_is_passing = passing;
    pthread_cond_signal(&log->changed);
    return true;
}

void tr_log_write(tr_log *log, tr_log_entry entry, const char *format, ...) {
    char text[TR_LOG_TEXT_MAX + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    entry.level = TR_MIN(entry.level, TR_LOG_ERROR);
    pthread_mutex_lock(&log->mutex);
    if (entry.level >= log->least) {
        bool allowed = entry.topic == TR_TOPIC_UNLIMITED ||
                       tr_pace_allows(&log->paid_ns[entry.topic], uv_hrtime(), TR_LOG_LIMITED_PER_S);
        bool written = allowed && enqueue(log, &entry, text);
        log->unreported[entry.topic] = written ? 0 : log->unreported[entry.topic] + 1;
        log->dropped += !written;
    }
    pthread_mutex_unlock(&log->mutex);
}
