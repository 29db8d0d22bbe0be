#include "base/console.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <troupe/json_tree.h>
#include <unistd.h>

#include "base/memory.h"

static void write_line(FILE *file, const char *prefix, const char *text, size_t size) {
    tr_string line = {0};
    tr_string_set(&line, prefix);
    tr_append_inert(&line, text, size);
    tr_string_append(&line, "\n", 1);
    fwrite(line.data, 1, line.length, file);
    fflush(file);
    tr_string_free(&line);
}

TR_PRINTF(3, 0) static void format_line(FILE *file, const char *prefix, const char *format, va_list args) {
    char *text;
    int size = vasprintf(&text, format, args);
    if (size < 0) abort();
    write_line(file, prefix, text, (size_t)size);
    free(text);
}

void tr_console_print(FILE *file, const char *format, ...) {
    va_list args;
    va_start(args, format);
    format_line(file, "", format, args);
    va_end(args);
}

void tr_console_print_json(FILE *file, const struct json_t *json) {
    tr_string text = {0};
    tr_json_print(json, 0, &text);
    write_line(file, "", tr_string_text(&text), text.length);
    tr_string_free(&text);
}

int tr_console_fail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    format_line(stderr, "troupe: ", format, args);
    va_end(args);
    return TR_EXIT_FAILURE;
}

static volatile sig_atomic_t interrupted;

static void note_signal(int number) {
    (void)number;
    interrupted = 1;
}

void tr_console_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = note_signal};
    for (size_t i = 0; i < TR_COUNT(numbers); i++) sigaction(numbers[i], &action, NULL);
}

bool tr_console_interrupted(void) {
    return interrupted;
}

void tr_installed_path(const char *relative, tr_string *path) {
    char program[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", program, sizeof program);
    const char *bin_end = size > 0 ? memrchr(program, '/', (size_t)size) : NULL;
    const char *prefix_end = bin_end ? memrchr(program, '/', (size_t)(bin_end - program)) : NULL;
    tr_string_set_bytes(path, program, prefix_end ? (size_t)(prefix_end - program) : 0);
    tr_string_appendf(path, "/%s", relative);
}
