#include "server/tools/tools.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "reflect/support/memory.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} tools[] = {
    {"graph", tr_tool_graph},
    {"replay", tr_tool_replay},
    {"schema", tr_tool_schema},
};

int tr_tool_fail(const char *tool, int exit_status, const char *format, ...) {
    fprintf(stderr, "troupe %s: ", tool);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (exit_status == TR_TOOL_WRONG_USAGE) fprintf(stderr, " (see troupe %s --help)", tool);
    fputc('\n', stderr);
    return exit_status;
}

int tr_tools_main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < TR_COUNT(tools); i++) {
        if (strcmp(argv[1], tools[i].name) != 0) continue;
        int exit_status = tools[i].run(argc - 1, argv + 1);
        if (fflush(stdout) == 0 && !ferror(stdout)) return exit_status;
        return tr_tool_fail(tools[i].name, TR_TOOL_FAILURE, "cannot write the output: %s", strerror(errno));
    }
    fputs("troupe-tools is a part of troupe; see troupe --help\n", stderr);
    return TR_TOOL_WRONG_USAGE;
}
