/* Hands a subcommand to the Python package that was built or installed with this program. */
#include <errno.h>
#include <unistd.h>

#include "base/console.h"
#include "base/memory.h"
#include "client/cli/commands.h"

static bool find_package(tr_string *folder) {
    static const char *const places[] = {"lib/troupe/python", "python"};
    bool found = false;
    tr_string extension = {0};
    for (size_t i = 0; i < TR_COUNT(places) && !found; i++) {
        tr_installed_path(places[i], folder);
        tr_string_set(&extension, folder->data);
        tr_string_appendf(&extension, "/troupe/_native.abi3.so");
        found = access(extension.data, R_OK) == 0;
    }
    tr_string_free(&extension);
    return found;
}

static bool put_package_on_path(void) {
    tr_string path = {0};
    bool found = find_package(&path);
    const char *rest = getenv("PYTHONPATH");
    if (rest && *rest) tr_string_appendf(&path, ":%s", rest);
    if (found) setenv("PYTHONPATH", path.data, 1);
    tr_string_free(&path);
    return found;
}

int tr_command_in_python(int argc, char **argv) {
    if (!put_package_on_path()) {
        return tr_console_fail("this needs Troupe's Python package; install python3-dev, and build again");
    }
    char *chosen = getenv("PYTHON");
    /* -P keeps the files of the working folder from passing for modules. */
    char *const start[] = {chosen && *chosen ? chosen : "python3", "-P", "-m", "troupe"};
    char **args = tr_alloc(TR_COUNT(start) + (size_t)argc + 1, sizeof *args);
    memcpy(args, start, sizeof start);
    memcpy(args + TR_COUNT(start), argv, (size_t)argc * sizeof *args);

    execvp(args[0], args);
    free(args);
    return tr_console_fail("cannot run %s: %s; set PYTHON to a Python of 3.11 or later", start[0], strerror(errno));
}
