/* troupe token */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <troupe/json.h>
#include <unistd.h>

#include "base/memory.h"
#include "client/cli/commands.h"
#include "client/common/drivers.h"
#include "client/common/options.h"
#include "proto/netcode/token.h"

static bool write_token(FILE *file, const tr_string *text, bool raw) {
    if (!raw) return fprintf(file, "%s\n", tr_string_text(text)) > 0;

    tr_token token;
    uint8_t bytes[TR_TOKEN_SIZE];
    if (tr_token_read(text->data, text->length, &token, NULL)) return false;
    tr_token_write(&token, bytes);
    return fwrite(bytes, sizeof bytes, 1, file) == 1;
}

/* A token holds its connection's keys, so the file is for its owner alone. */
static int save_token(const char *path, const tr_string *text, bool raw) {
    int descriptor = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600) : dup(STDOUT_FILENO);
    struct stat facts;
    if (path && descriptor >= 0 && fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode)) fchmod(descriptor, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    bool written = file && write_token(file, text, raw);
    if (file && fclose(file) != 0) written = false;
    return written ? TR_EXIT_OK : tr_console_fail("cannot write %s: %s", path ? path : "the token", strerror(errno));
}

static tr_status wrap_in_ticket(const char *data_dir, tr_string *token, tr_error *error) {
    json_t *addresses = tr_ticket_read(data_dir, false, error);
    if (!addresses) return TR_ERR_NOT_FOUND;
    json_t *ticket = json_pack("{s:s}", "token", tr_string_text(token));
    json_object_update_new(ticket, addresses);
    tr_string_set(token, "");
    tr_json_print(ticket, 0, token);
    json_decref(ticket);
    return TR_OK;
}

int tr_command_token(int argc, char **argv) {
    tr_local_token_options options = TR_LOCAL_TOKEN_OPTIONS_INIT;
    uint64_t life_s = TR_TOKEN_LIFE_DEFAULT_S;
    const char *out = NULL;
    bool raw = false, web = false;
    const tr_flag flags[] = {
        TR_DATA_FLAG(&options.data_dir),
        TR_PLAYER_FLAGS(&options),
        {"life", "SECONDS", "How long it can be used to connect (60)", .whole = &life_s, .min = 1, .max = UINT32_MAX},
        {"out", "FILE", "Write it there, not to standard output", .text = &out},
        {"raw", NULL, "Write the 2,048 bytes, not their Base64", .on = &raw},
        {"web", NULL, "Write a ticket for a browser: JSON with the token and addresses", .on = &web},
    };
    const tr_usage usage = {"token [--data DIR] [OPTION]...",
                            "Mints a connect token with the key in a server's data folder. A token is good for one\n"
                            "connection: troupe join --token FILE.",
                            flags, TR_COUNT(flags), .words = NULL};
    int status = tr_flags_parse(&usage, argc, argv);
    if (status != TR_FLAGS_PARSED) return status;
    if (raw && web) return tr_usage_fail(argv[0], "--raw cannot go with --web");
    if (raw && !out && isatty(STDOUT_FILENO)) return tr_usage_fail(argv[0], "--raw needs --out or a pipe");

    options.life_s = (uint32_t)life_s;
    tr_string token = {0};
    tr_error error;
    bool failed =
        tr_local_token_mint(&options, &token, &error) || (web && wrap_in_ticket(options.data_dir, &token, &error));
    status = failed ? tr_console_fail("%s", error.message) : save_token(out, &token, raw);
    tr_string_free(&token);
    return status;
}
