#include "client/cli/screen.h"

#include <sys/ioctl.h>
#include <troupe/json.h>
#include <unistd.h>

#include "base/console.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "proto/link/link.h"
#include "replication/replica/event_json.h"

enum { PANEL_COLUMNS = 34, PANEL_FROM_COLUMNS = 70, OTHER_ROWS = TR_SCREEN_LOG_LINES + 3 };

void tr_screen_log(tr_screen *screen, const char *line) {
    tr_string oldest = screen->log[0];
    memmove(screen->log, screen->log + 1, sizeof screen->log - sizeof oldest);
    tr_string_set(&oldest, line);
    screen->log[TR_SCREEN_LOG_LINES - 1] = oldest;
}

void tr_screen_free(tr_screen *screen) {
    for (int i = 0; i < TR_SCREEN_LOG_LINES; i++) tr_string_free(&screen->log[i]);
    tr_string_free(&screen->frame);
    tr_string_free(&screen->shown);
}

/* No character is wider than its bytes are many, so cutting by bytes never overruns the line. */
static void append_cut(tr_string *frame, const char *text, int columns) {
    tr_string inert = {0};
    tr_append_inert(&inert, text, strnlen(text, (size_t)columns + 4));
    const char *shown = tr_string_text(&inert);
    tr_string_append(frame, shown, tr_utf8_valid_length(shown, TR_MIN(inert.length, (uint32_t)columns)));
    tr_string_free(&inert);
}

static void begin_row(tr_string *frame, int row) {
    tr_string_appendf(frame, "\033[m\033[%d;1H\033[K", row + 1);
}

static void sample_rates(tr_screen *screen, const tr_client_stats *stats) {
    uint64_t now_ns = tr_client_now_ns();
    if (now_ns - screen->sampled_ns < TR_NS_PER_S) return;

    double seconds = (double)(now_ns - screen->sampled_ns) / 1e9;
    screen->down_per_s = (double)(stats->bytes_received - screen->sampled.bytes_received) / seconds;
    screen->up_per_s = (double)(stats->bytes_sent - screen->sampled.bytes_sent) / seconds;
    screen->updates_per_s = (double)(stats->updates - screen->sampled.updates) / seconds;
    screen->sampled = *stats;
    screen->sampled_ns = now_ns;
}

static void draw_figures(tr_screen *screen, tr_client *client, int columns) {
    const tr_client_stats *stats = tr_client_get_stats(client);
    sample_rates(screen, stats);
    char line[256];
    snprintf(line, sizeof line,
             " %s  rtt %.0f ms  loss %.0f%%  in %.1f out %.1f kB/s  %.0f updates/s  %u held  tick %llu ",
             tr_client_state_name(tr_client_get_state(client)), (double)stats->rtt_ns / 1e6, stats->loss * 100.0,
             screen->down_per_s / 1000, screen->up_per_s / 1000, screen->updates_per_s, stats->replicas,
             (unsigned long long)stats->tick);
    begin_row(&screen->frame, 0);
    tr_string_appendf(&screen->frame, "\033[7m");
    append_cut(&screen->frame, line, columns);
}

/* The engine's own properties would crowd out the game's. */
static bool is_the_games(const tr_class *cls, const char *property) {
    while (cls->parent && strncmp(cls->name, "tr_", 3) != 0) cls = cls->parent;
    return !tr_class_find_property(cls, property);
}

static void list_properties(json_t *lines, const tr_client *client, const tr_replica *replica) {
    if (!replica) return;

    tr_links links = tr_client_links(client);
    json_t *props = tr_replica_to_jansson(replica, &links), *value;
    const char *name;
    tr_string text = {0};
    json_object_foreach(props, name, value) {
        if (!is_the_games(replica->cls, name)) continue;
        tr_string_set(&text, "");
        tr_json_print(value, 0, &text);
        json_array_append_new(lines, json_sprintf("%s %s", name, text.data));
    }
    tr_string_free(&text);
    json_decref(props);
}

static void list_legend(json_t *lines, const tr_client *client) {
    json_t *counts = json_object(), *count;
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_client_next(client, &cursor));) {
        char glyph = tr_world_map_glyph(replica), label[PANEL_COLUMNS];
        if (!glyph) continue;
        snprintf(label, sizeof label, "%c %s", glyph, replica->cls->name);
        json_object_set_new(counts, label, json_integer(json_integer_value(json_object_get(counts, label)) + 1));
    }
    const char *label;
    json_object_foreach(counts, label, count) {
        json_array_append_new(lines, json_sprintf("%s x%lld", label, (long long)json_integer_value(count)));
    }
    json_decref(counts);
}

/* An array of lines. */
static json_t *make_panel(const tr_screen *screen, const tr_client *client) {
    tr_player_ids player = tr_client_player(client);
    tr_vec3 at = screen->map.centre;
    json_t *lines = json_array();
    json_array_append_new(lines,
                          player.pawn ? json_sprintf("at %.1f, %.1f, %.1f", at.x, at.y, at.z) : json_string("no pawn"));
    list_properties(lines, client, tr_client_find(client, player.pawn));
    list_properties(lines, client, tr_client_find(client, player.player_state));
    list_properties(lines, client, tr_client_find(client, player.game_state));
    json_array_append_new(lines, json_string(""));
    list_legend(lines, client);
    return lines;
}

static void draw_world(tr_screen *screen, const tr_client *client, int columns, int rows) {
    bool has_panel = columns >= PANEL_FROM_COLUMNS;
    screen->map.columns = TR_MIN(has_panel ? columns - PANEL_COLUMNS : columns, TR_MAP_COLUMNS_MAX);
    screen->map.rows = TR_CLAMP(rows, 0, TR_MAP_ROWS_MAX);
    tr_world_map_paint(&screen->map, client);

    json_t *panel = make_panel(screen, client);
    for (int row = 0; row < screen->map.rows; row++) {
        begin_row(&screen->frame, 1 + row);
        tr_world_map_append_row(&screen->map, row, &screen->frame);
        if (!has_panel) continue;
        const char *line = json_string_value(json_array_get(panel, (size_t)row));
        tr_string_appendf(&screen->frame, "| ");
        append_cut(&screen->frame, line ? line : "", PANEL_COLUMNS - 2);
    }
    json_decref(panel);
}

static void show_frame(tr_screen *screen) {
    if (strcmp(tr_string_text(&screen->frame), tr_string_text(&screen->shown)) == 0) return;
    fwrite(screen->frame.data, 1, screen->frame.length, stdout);
    fflush(stdout);
    tr_string_set(&screen->shown, screen->frame.data);
}

void tr_screen_draw(tr_screen *screen, tr_client *client, const char *hint, const char *bottom_line) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    int columns = size.ws_col ? size.ws_col : 80, rows = size.ws_row ? size.ws_row : 24;

    tr_string *frame = &screen->frame;
    tr_string_set(frame, "");
    draw_figures(screen, client, columns);
    draw_world(screen, client, columns, rows - OTHER_ROWS);
    int row = 1 + screen->map.rows;
    for (int i = 0; i < TR_SCREEN_LOG_LINES; i++) {
        begin_row(frame, row++);
        append_cut(frame, tr_string_text(&screen->log[i]), columns);
    }
    begin_row(frame, row++);
    tr_string_appendf(frame, "\033[2m");
    append_cut(frame, hint, columns);
    begin_row(frame, row);
    append_cut(frame, bottom_line, columns - 1);
    tr_string_appendf(frame, "\033[J");
    show_frame(screen);
}
