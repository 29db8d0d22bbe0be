#include "server/host/settings/settings.h"

#include "base/memory.h"

#define AT(field) .name = #field, .offset = offsetof(tr_settings, field), .size = sizeof((tr_settings *)0)->field
#define NUMBER(low, high) .kind = TR_SETTING_NUMBER, .min = (low), .max = (high)
#define CHOICE(words) .kind = TR_SETTING_CHOICE, .choices = (words)

/* In the order of tr_log_level and tr_log_format. */
static const char *const LOG_LEVELS[] = {"debug", "info", "warning", "error", NULL};
static const char *const LOG_FORMATS[] = {"text", "json", NULL};

const tr_setting tr_setting_table[] = {
    {AT(server.game), .flag = "game", .kind = TR_SETTING_MODULE, .fallback = "arena",
     .help = "The game module: a file, or the name of a game that comes with Troupe."},
    {AT(server.graphs), .flag = "graphs", .kind = TR_SETTING_PATH, .fallback = "",
     .help = "The folder of graph files. Without one, NAME.graphs beside the game NAME.so, if it exists."},
    {AT(server.reload_graphs), .kind = TR_SETTING_SWITCH, .fallback = "true",
     .help = "Whether a graph file that changes replaces the running graph."},
    {AT(server.level), .flag = "level", .kind = TR_SETTING_PATH, .fallback = "",
     .help = "The level that worlds start from. Without one, the game's own."},
    {AT(server.data), .flag = "data", .kind = TR_SETTING_PATH, .fallback = "troupe-data",
     .help = "The folder for keys, saves and server.json. One daemon uses it at a time."},
    {AT(server.worlds), .kind = TR_SETTING_NAMES, .fallback = "main",
     .help = "The worlds to open at the start. A new player's token that names none leads to the first."},
    {AT(server.tick_rate), .flag = "tick-rate", NUMBER(1, 240), .fallback = "30", .help = "Ticks a second."},
    {AT(server.max_clients), .flag = "max-clients", NUMBER(1, 65536), .fallback = "1024", .live = true,
     .help = "Newcomers beyond this many are told that the server is full."},
    {AT(server.threads), .flag = "threads", NUMBER(1, TR_THREADS_MAX), .fallback = "1",
     .help = "Threads that share out clients and worlds. Game code needs no locks either way."},
    {AT(server.catch_up_ticks), NUMBER(0, 1000), .fallback = "4", .live = true,
     .help = "Late ticks that are run back to back after a stall. The rest are skipped."},
    {AT(server.logins_per_tick), NUMBER(1, 65536), .fallback = "32", .live = true,
     .help = "Players who enter a world in one tick. The others wait their turn."},
    {AT(server.drain), NUMBER(0, 604800), .fallback = "0", .live = true,
     .help = "Seconds after SIGTERM in which newcomers are refused and players may finish. SIGINT stops at once."},
    {AT(server.seed), .kind = TR_SETTING_ID, .fallback = "0",
     .help = "Seeds each world's random numbers, together with its name. 0 picks a new seed at each start."},
    {AT(server.huge_pages), .kind = TR_SETTING_SWITCH, .fallback = "true",
     .help = "Ask the kernel to back the heap with transparent huge pages. It saves time, and costs a few megabytes."},
    {AT(server.check_writes), .flag = "check-writes", .kind = TR_SETTING_SWITCH, .fallback = "false",
     .help = "Compare every actor each tick, and name properties written through a kept pointer. Slow."},

    {AT(net.listen), .flag = "listen", .kind = TR_SETTING_ADDRESS, .fallback = "127.0.0.1:7777",
     .help = "The UDP address for players. [::] takes IPv6 and IPv4. Port 0 picks a free port."},
    {AT(net.public_address), .flag = "public-address", .kind = TR_SETTING_ADDRESSES, .fallback = "",
     .help = "What tokens name, if players dial another address than net.listen. Port 0 means its port."},
    {AT(net.key_file), .kind = TR_SETTING_PATH, .fallback = "", .live = true,
     .help = "The key shared with the token issuer, in place of the data folder's."},
    {AT(net.protocol_id), .kind = TR_SETTING_ID, .min = 1, .fallback = "0x01006570756f7254",
     .help = "The netcode protocol id that tokens must carry."},
    {AT(net.rate_max), NUMBER(1000, 1000000000), .fallback = "100000", .live = true,
     .help = "Bytes a second for each client."},
    {AT(net.rate_min), NUMBER(1000, 1000000000), .fallback = "32000", .live = true,
     .help = "Loss lowers a client's rate no further than this. A link that is slower still gets what it can carry."},
    {AT(net.timeout), NUMBER(1, 3600), .fallback = "10", .live = true,
     .help = "Seconds of silence that end a connection, for tokens that this daemon mints."},
    {AT(net.token_life), NUMBER(1, 86400), .fallback = "60", .live = true,
     .help = "Seconds within which a token that this daemon mints must be used."},
    {AT(net.greeting_timeout), NUMBER(1, 3600), .fallback = "60", .live = true,
     .help = "Seconds without progress that a client is allowed while it gets the schema, or leaves a world."},
    {AT(net.handshake_rate), NUMBER(100, 1000000), .fallback = "20000", .live = true,
     .help = "Handshake datagrams read in a second. One IP address gets half, and one port of it 30."},
    {AT(net.packet_rate), NUMBER(10, 1000000), .fallback = "1000", .live = true,
     .help = "Packets a second read from one client. The rest are dropped."},
    {AT(net.call_rate), NUMBER(1, 1000000), .fallback = "120",
     .help = "Calls a second that one client may make of a Server RPC with no RateLimit of its own."},
    {AT(net.call_queue), NUMBER(131072, 268435456), .fallback = "1048576",
     .help = "Bytes of reliable calls that may be on their way to one client."},
    {AT(net.socket_buffer), NUMBER(65536, 268435456), .fallback = "4194304",
     .help = "Bytes asked of the kernel for each direction. net.core.rmem_max and wmem_max cap it."},
    {AT(net.gso), .kind = TR_SETTING_SWITCH, .fallback = "true",
     .help = "Hand the kernel several datagrams for one client as one (UDP GSO), where it can take them."},

    {AT(admin.listen), .flag = "admin", .kind = TR_SETTING_ADDRESS_OR_OFF, .fallback = "127.0.0.1:7780",
     .help = "The HTTP address of the admin API, metrics and inspector. Port 0 picks a free port."},
    {AT(admin.token_file), .kind = TR_SETTING_PATH, .fallback = "", .live = true,
     .help = "The admin API's bearer token, in place of the data folder's."},

    {AT(save.enabled), .kind = TR_SETTING_SWITCH, .fallback = "true",
     .help = "Save worlds, and start them from their saves. Without it, saves are neither read nor written."},
    {AT(save.interval), NUMBER(0, 86400), .fallback = "60", .live = true,
     .help = "Seconds between a world's saves. With 0 it is saved only on request and when it closes."},
    {AT(save.keep), NUMBER(2, 10000), .fallback = "3", .live = true, .help = "Saves that are kept of each world."},
    {AT(save.rejoin), NUMBER(0, 86400), .fallback = "120", .live = true,
     .help = "Seconds that a restored world waits for its players, if the game's own grace is shorter."},
    {AT(save.accept_data_loss), .flag = "accept-data-loss", .kind = TR_SETTING_SWITCH, .fallback = "false",
     .help = "Load a save even if some of it has no place in the game, and drop that."},

    {AT(replay.record), .flag = "record", .kind = TR_SETTING_SWITCH, .fallback = "false", .live = true,
     .help = "Record every world to the data folder's replays."},
    {AT(replay.checkpoint_interval), NUMBER(1, 86400), .fallback = "30", .live = true,
     .help = "Seconds between the points that a replay can start playing from."},
    {AT(replay.size_max), NUMBER(1, 1048576), .fallback = "4096", .live = true,
     .help = "MiB at which a replay ends, so that it leaves room for the saves."},

    {AT(agones.idle_timeout), NUMBER(0, 604800), .fallback = "120", .live = true,
     .help = "Under Agones, seconds that an allocated server may be empty before it shuts down. 0 for ever."},

    {AT(log.level), .flag = "log-level", CHOICE(LOG_LEVELS), .fallback = "info", .live = true,
     .help = "The least grave lines that are written."},
    {AT(log.format), .flag = "log-format", CHOICE(LOG_FORMATS), .fallback = "text", .live = true,
     .help = "Lines for people, or one JSON object a line. Both go to standard error."},
    {AT(log.status_interval), NUMBER(0, 86400), .fallback = "60", .live = true,
     .help = "Seconds between lines that sum up clients, tick time and traffic. 0 for none."},
};

const size_t tr_setting_count = TR_COUNT(tr_setting_table);
