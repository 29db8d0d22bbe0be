/* The `troupe` program. */
#include <stdio.h>

#include "base/console.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "client/cli/commands.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"new", tr_command_new, "Write a small game to start from"},
    {"join", tr_command_join, "Play in a terminal, or print what a client receives"},
    {"web", tr_command_web, "Serve a browser client, and tickets for the local server"},
    {"bots", tr_command_bots, "Load a server with many real clients, and report"},
    {"token", tr_command_token, "Mint a connect token"},
    {"status", tr_command_status, "Show how a running server is doing"},
    {"ctl", tr_command_ctl, "Read and change a running server's worlds, actors and clients"},
    {"explain", tr_command_explain, "Say why a client does, or does not, have a value"},
    {"schema", tr_command_in_tools, "Print a game's types, or compare two versions"},
    {"stubs", tr_command_in_python, "Write a game's types as a Python stub"},
    {"graph", tr_command_in_tools, "Check and draw node graphs, list the nodes, and print tables"},
    {"level", tr_command_in_tools, "Import a level from Blender, Godot, Tiled or a height map"},
    {"replay", tr_command_in_tools, "Inspect a replay, or serve it to spectators"},
};

static void print_help(FILE *out) {
    fprintf(out, "Usage: troupe COMMAND [OPTION]...\n\n");
    for (size_t i = 0; i < TR_COUNT(commands); i++) fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fprintf(out, "\nEach command has --help. Exit status: 0 success, 1 failure, 2 wrong usage.\n");
}

static int run(int argc, char **argv) {
    tr_near_miss miss = {.word = argv[0]};
    for (size_t i = 0; i < TR_COUNT(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0) return commands[i].run(argc, argv);
        tr_near_miss_offer(&miss, commands[i].name);
    }
    tr_console_fail("unknown command %s%s (see troupe --help)", argv[0], tr_near_miss_hint(&miss).text);
    return TR_EXIT_USAGE;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return TR_EXIT_USAGE;
    }
    bool wants_help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (wants_help && argc > 2) return run(2, (char *[]){argv[2], "--help", NULL});

    if (wants_help) {
        print_help(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        puts("troupe " TR_VERSION);
    } else {
        return run(argc - 1, argv + 1);
    }
    return TR_EXIT_OK;
}
