/* Every setting is one row of the table in settings.c, which drives flags, TROUPE_* variables, the INI file, --help
 * and docs/operations/settings.md. To add one, add a field here and a row there. */
#pragma once

#include <stdio.h>

#include "proto/netcode/token.h"

#define TR_LIST_SEPARATORS ", \t"

enum { TR_SETTING_TEXT_MAX = 4096, TR_SETTING_PLACE_MAX = 256, TR_GAME_SETTINGS_MAX = 64, TR_THREADS_MAX = 64 };

typedef char tr_setting_text[TR_SETTING_TEXT_MAX];

typedef struct tr_game_settings {
    uint32_t count;
    struct {
        char key[128], value[1024];
        char place[TR_SETTING_PLACE_MAX]; /* where it was given, for the game's errors */
    } items[TR_GAME_SETTINGS_MAX];
} tr_game_settings;

/* The choices of web.webtransport. */
enum { TR_WEBTRANSPORT_SELF_SIGNED, TR_WEBTRANSPORT_CERTIFICATE, TR_WEBTRANSPORT_OFF };

/* It holds no pointers, so it can be copied. Unset texts are empty, and unset addresses have no family. */
typedef struct tr_settings {
    struct {
        tr_setting_text game, graphs, level, data, worlds;
        uint32_t tick_rate, max_clients, threads, catch_up_ticks, logins_per_tick, drain, hang_timeout;
        bool shed_load;
        uint64_t seed;
        bool reload_graphs, check_writes, huge_pages, debug;
    } server;
    struct {
        tr_address listen;
        tr_address_list public_address;
        tr_setting_text key_file;
        uint64_t protocol_id;
        uint32_t rate_max, rate_min, timeout, token_life, greeting_timeout;
        uint32_t handshake_rate, packet_rate, call_rate, call_queue, socket_buffer;
        bool gso;
    } net;
    struct {
        tr_address listen;
        tr_setting_text certificate, key, websocket_url, webtransport_url, origins, proxies;
        uint32_t webtransport, handshake_timeout, handshakes_max;
    } web;
    struct {
        tr_address listen;
        tr_setting_text token_file;
    } admin;
    struct {
        uint32_t interval, keep, rejoin;
        bool enabled, accept_data_loss;
    } save;
    struct {
        tr_setting_text database;
        uint32_t timeout, lease;
    } players;
    struct {
        uint32_t checkpoint_interval, size_max;
        bool record, transient_worlds;
    } replay;
    struct {
        uint32_t threads, http_connections, queue, stop_wait;
        tr_setting_text ca_file;
    } jobs;
    struct {
        uint32_t idle_timeout;
    } agones;
    struct {
        uint32_t level, format, status_interval;
    } log;
    tr_game_settings game;
} tr_settings;

typedef enum tr_setting_kind {
    TR_SETTING_NUMBER, /* uint32_t, within the row's bounds */
    TR_SETTING_ID,     /* uint64_t */
    TR_SETTING_SWITCH,
    TR_SETTING_CHOICE, /* uint32_t, the index of one of the row's choices */
    TR_SETTING_TEXT,
    TR_SETTING_PATH,   /* in a file, relative to that file */
    TR_SETTING_MODULE, /* a path, or a bare name */
    TR_SETTING_NAMES,  /* text: world names between commas */
    TR_SETTING_ADDRESS,
    TR_SETTING_ADDRESS_OR_OFF,
    TR_SETTING_ADDRESSES,
} tr_setting_kind;

typedef struct tr_setting {
    const char *name; /* section.key */
    size_t offset, size;
    tr_setting_kind kind;
    const char *fallback, *help;
    const char *flag; /* without its dashes, or NULL */
    uint32_t min, max;
    const char *const *choices; /* ends with NULL */
    bool live;                  /* SIGHUP may change it */
} tr_setting;

extern const tr_setting tr_setting_table[];
extern const size_t tr_setting_count;

typedef struct tr_setting_words {
    char text[160];
} tr_setting_words;

/* By name, in any letter case; NULL for a miss. */
const tr_setting *tr_setting_find(const char *name);
/* What it takes, such as "1 to 240". */
tr_setting_words tr_setting_bounds(const tr_setting *setting);
/* TROUPE_ and the name in capitals. */
tr_setting_words tr_setting_variable(const char *name);

void tr_settings_reset(tr_settings *settings);
/* Relative paths are taken from `folder`, unless it is NULL. */
tr_status tr_setting_assign(const tr_setting *setting, tr_settings *settings, const char *value, const char *folder,
                            tr_error *error);

typedef struct tr_setting_origin {
    const char *folder; /* that relative paths start from, or NULL */
    const char *place;  /* such as "troupe.ini:4" */
} tr_setting_origin;

/* By name, in any letter case; game.KEY too. */
tr_status tr_settings_assign(tr_settings *settings, const char *name, const char *value, tr_setting_origin origin,
                             tr_error *error);
/* Fails, naming the setting, if they differ in one that needs a restart. */
tr_status tr_settings_check_live(const tr_settings *running, const tr_settings *wanted, tr_error *error);

/* A walk through server.worlds. Zeroed is at the start. */
typedef struct tr_world_cursor {
    size_t offset;
    tr_setting_text name;
} tr_world_cursor;

/* False after the last. */
bool tr_settings_next_world(const tr_settings *settings, tr_world_cursor *cursor);

typedef enum tr_run_mode { TR_RUN_SERVE, TR_RUN_CHECK, TR_RUN_HELP, TR_RUN_REFERENCE, TR_RUN_VERSION } tr_run_mode;

typedef struct tr_invocation {
    int argc;
    char **argv, **environment;
    tr_run_mode mode; /* these two are results */
    bool wrong_usage; /* the failure lay in the flags */
} tr_invocation;

/* Defaults, then the file, then variables, then flags. An error names the place. */
tr_status tr_settings_load(tr_settings *settings, tr_invocation *invocation, tr_error *error);
tr_status tr_settings_read_file(tr_settings *settings, const char *path, tr_error *error);

void tr_settings_print_help(FILE *out);
void tr_settings_print_reference(FILE *out);

/* The silence that ends a connection, for tokens that this daemon mints. A stop in a debugger must not. */
static inline uint32_t tr_settings_timeout_s(const tr_settings *settings) {
    return settings->server.debug ? 3600 : settings->net.timeout;
}
