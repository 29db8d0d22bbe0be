/* troupe bots */
#include "client/bots/bots.h"
#include "client/cli/commands.h"

int tr_command_bots(int argc, char **argv) {
    tr_bots_options options;
    int status = tr_bots_parse(&options, argc, argv);
    if (status != TR_FLAGS_PARSED) return status;
    if (options.script) return tr_command_in_python(argc, argv);
    return tr_bots_run(&options, tr_native_behaviour());
}
