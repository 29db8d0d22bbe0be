#include "server/tools/tools.h"

#include <errno.h>
#include <stdio.h>
#include <troupe/json.h>

#include "base/memory.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} tools[] = {
    {"graph", tr_tool_graph},
    {"level", tr_tool_level},
    {"replay", tr_tool_replay},
    {"schema", tr_tool_schema},
};

void tr_tool_print_json(const struct json_t *json) {
    tr_string text = {0};
    tr_json_print(json, 2, &text);
    puts(tr_string_text(&text));
    tr_string_free(&text);
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < TR_COUNT(tools); i++) {
        if (strcmp(argv[1], tools[i].name) != 0) continue;
        int exit_status = tools[i].run(argc - 1, argv + 1);
        if (fflush(stdout) == 0 && !ferror(stdout)) return exit_status;
        return tr_console_fail("cannot write the output: %s", strerror(errno));
    }
    fputs("troupe-tools is a part of troupe; see troupe --help\n", stderr);
    return TR_EXIT_USAGE;
}
