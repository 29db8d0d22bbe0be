#include "client/cli/ctl_commands.h"

#include "base/console.h"
#include "base/table_output.h"

static void print_id(const json_t *answer) {
    tr_print_value(json_object_get(answer, "id"));
}

static void print_token(const json_t *answer) {
    tr_print_value(json_object_get(answer, "token"));
}

static void print_actor(const json_t *actor) {
    tr_console_print(stdout, "%s %s", json_string_value(json_object_get(actor, "class")),
                     json_string_value(json_object_get(actor, "id")));
    tr_print_members(json_object_get(actor, "props"));
    const json_t *components = json_object_get(actor, "components");
    if (json_array_size(components) == 0) return;
    puts("\nComponents:");
    tr_print_table(components, (const char *[]){"id", "class", NULL});
}

static void print_player(const json_t *player) {
    tr_console_print(stdout, "%s %s", json_string_value(json_object_get(player, "class")),
                     json_string_value(json_object_get(player, "name")));
    const char *problem = json_string_value(json_object_get(player, "problem"));
    if (problem) tr_console_print(stdout, "It cannot be loaded: %s", problem);
    tr_print_members(json_object_get(player, "props"));
}

static void print_outcome(const json_t *answer) {
    const json_t *result = json_object_get(answer, "result");
    if (!json_is_null(result)) tr_print_value(result);
    tr_print_members(json_object_get(answer, "out"));
}

const tr_ctl_command tr_ctl_commands[] = {
    {"worlds", "", "List the worlds", "GET", "/v1/worlds", .list = "worlds", .columns = {TR_WORLD_COLUMNS}},
    {"open", "NAME [LEVEL]", "Open a world; LEVEL is a file on the server", "POST", "/v1/worlds",
     .fields = {"name", "level"}},
    {"close", "NAME", "Close a world, and disconnect its players", "DELETE", .path = "/v1/worlds/$1"},
    {"pause", "", "Stop the game; replication goes on", "POST", "/v1/worlds/$w/pause", .takes_seconds = true},
    {"resume", "", "End a pause", "POST", .path = "/v1/worlds/$w/resume"},
    {"step", "[TICKS]", "Run a paused world for one tick, or that many", "POST", "/v1/worlds/$w/step",
     .fields = {"ticks"}},
    {"save", "", "Save the world, and wait until it is on the disk", "POST", "/v1/worlds/$w/save",
     .print = tr_print_members},
    {"record", "", "Start to record a replay of the world", "POST", "/v1/worlds/$w/replay", .print = tr_print_members},
    {"cut", "", "End the recording, and wait until it is on the disk", "DELETE", "/v1/worlds/$w/replay",
     .print = tr_print_members},

    {"actors", "[CLASS]", "List the actors", "GET", "/v1/worlds/$w/actors?class=$1", .list = "actors",
     .columns = {"id", "class", "name", "props.location"}},
    {"get", "ACTOR", "Show an actor's properties", "GET", "/v1/worlds/$w/actors/$1", .print = print_actor},
    {"set", "ACTOR NAME=VALUE...", "Write properties: all of them, or none", "PATCH", "/v1/worlds/$w/actors/$1",
     .fields = {NULL, "props"}},
    {"spawn", "CLASS [NAME=VALUE]...", "Spawn an actor, and print its id", "POST", "/v1/worlds/$w/actors",
     .fields = {"class", "props"}, .print = print_id},
    {"destroy", "ACTOR", "Destroy an actor", "DELETE", .path = "/v1/worlds/$w/actors/$1"},
    {"call", "ACTOR FUNCTION [NAME=VALUE]...", "Call a function, and print its result", "POST",
     "/v1/worlds/$w/actors/$1/call/$2", .fields = {NULL, NULL, "args"}, .print = print_outcome},

    {"clients", "", "List the clients", "GET", "/v1/clients?world=$w", .list = "clients",
     .columns = {"id", "world", "address", "pawn", "rtt_ms", "loss", "held", "deferred", "name"}},
    {"client", "CLIENT", "Show one client", "GET", "/v1/clients/$1", .print = tr_print_members},
    {"token", "[NAME]", "Have the server mint a connect token", "POST", "/v1/tokens", .fields = {"name"},
     .takes_seconds = true, .print = print_token},
    {"move", "CLIENT WORLD", "Send a player to another world", "POST", "/v1/clients/$1/move",
     .fields = {NULL, "world"}},
    {"kick", "CLIENT [REASON]", "Disconnect a client", "DELETE", "/v1/clients/$1", .fields = {NULL, "reason"}},
    {"ban", "CLIENT [REASON]", "Disconnect a client id, and keep it out", "POST", "/v1/bans",
     .fields = {"client", "reason"}, .takes_seconds = true},
    {"ban-address", "IP [REASON]", "The same for an IP address", "POST", "/v1/bans", .fields = {"address", "reason"},
     .takes_seconds = true},
    {"unban", "CLIENT|IP", "Lift a ban", "DELETE", .path = "/v1/bans/$1"},
    {"bans", "", "List the bans", "GET", "/v1/bans", .list = "bans",
     .columns = {"client", "address", "name", "until", "reason"}},

    {"players", "[NAME]", "List the stored players, or those with that name", "GET", "/v1/players?name=$1",
     .list = "players", .columns = {"client", "world", "name"}},
    {"player", "CLIENT", "Show a player's data; with --json, export it", "GET", "/v1/players/$1",
     .print = print_player},
    {"set-player", "CLIENT NAME=VALUE...", "Write a player's data, and wait until it is durable", "PATCH",
     "/v1/players/$1", .fields = {NULL, "props"}, .print = print_player},
    {"erase-player", "CLIENT", "Log a player out, and delete its data for good", "DELETE", .path = "/v1/players/$1"},

    {"traffic", "", "Show the bytes sent, by class and property", "GET", "/v1/traffic", .list = "classes",
     .columns = {"class", "bytes", "properties"}},
    {"schema", "", "Print the game's types as JSON", "GET", "/v1/schema", .print = tr_print_value},
    {0},
};
