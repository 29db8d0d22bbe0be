/* Joins the server of a data folder, says who comes into view, and walks two metres east. It works with any game. */
#include <stdio.h>
#include <troupe/client.h>

static tr_status get_token(void *data_dir, tr_string *token, tr_error *error) {
    tr_local_token_options player = TR_LOCAL_TOKEN_OPTIONS_INIT; /* a real game asks its backend */
    player.data_dir = data_dir;
    return tr_local_token_mint(&player, token, error);
}

static void on_spawn(void *user, tr_client *client, tr_replica *replica) {
    (void)user, (void)client;
    printf("%s %s is here\n", replica->cls->name, tr_id_format(replica->id).text);
}

static void walk_east(tr_client *client) {
    static float goal_x = NAN;
    tr_transform place;
    if (!tr_client_locate(client, tr_client_pawn(client), &place)) return;
    if (isnan(goal_x)) goal_x = place.location.x + 2;
    if (place.location.x >= goal_x) tr_client_close(client);

    tr_input input = {0};
    tr_input_set_move(&input, tr_vec3_make(1, 0, 0));
    tr_client_set_input(client, &input);
}

int main(int argc, char **argv) {
    tr_client_events events = TR_CLIENT_EVENTS_INIT;
    events.on_spawn = on_spawn;
    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    options.events = &events;
    options.token_source = get_token;
    options.user = argc > 1 ? argv[1] : "troupe-data";

    tr_error error;
    tr_client *client = tr_client_create(&options, &error);
    if (!client) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    while (tr_client_poll(client) != TR_CLIENT_CLOSED) {
        walk_east(client);
        tr_client_wait(client, 16); /* a game draws its frame here */
    }
    printf("closed: %s\n", tr_client_close_reason(client));
    tr_client_destroy(client);
    return 0;
}
