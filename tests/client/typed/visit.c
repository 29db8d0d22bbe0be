#include "tests/client/typed/visit.h"

static tr_status mint(void *user, tr_string *token, tr_error *error) {
    tr_local_token_options player = TR_LOCAL_TOKEN_OPTIONS_INIT;
    player.data_dir = user;
    return tr_local_token_mint(&player, token, error);
}

int main(int argc, char **argv) {
    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    options.token_source = mint;
    options.rejoin_ms = 0;
    options.user = argv[argc - 1];
    options.events = &visit_events;
    options.module = visit_module();

    tr_error error;
    tr_client *client = tr_client_create(&options, &error);
    if (!client) return puts(error.message), 1;

    while (tr_client_poll(client) != TR_CLIENT_CLOSED) {
        if (tr_client_pawn(client) && visit_step(client)) tr_client_close(client);
        tr_client_wait(client, 100);
    }
    printf("closed %s: %s\n", tr_close_code_name(tr_client_close_code(client)), tr_client_close_reason(client));
    tr_client_destroy(client);
    return 0;
}
