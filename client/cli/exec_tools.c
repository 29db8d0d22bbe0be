/* Hands a subcommand to troupe-tools, which holds the server code. */
#include <errno.h>
#include <unistd.h>

#include "base/console.h"
#include "base/memory.h"
#include "client/cli/commands.h"

int tr_command_in_tools(int argc, char **argv) {
    tr_string path = {0};
    tr_installed_path("libexec/troupe-tools", &path);
    char **args = tr_alloc((size_t)argc + 2, sizeof *args);
    args[0] = path.data;
    memcpy(args + 1, argv, (size_t)argc * sizeof *args);

    execv(path.data, args);
    int status = tr_console_fail("cannot run %s: %s", path.data, strerror(errno));
    free(args);
    tr_string_free(&path);
    return status;
}
