/* The players of a world. A player outlasts a lost connection, and a connection can outlast a player's controller. */
#pragma once

#include "base/u64_map.h"
#include "replication/authority/connection.h"
#include "replication/prediction/input.h"
#include "server/world/engine_state.h"

typedef TR_VECTOR(tr_ref) tr_ref_list;

typedef struct tr_player {
    tr_connection *connection;        /* NULL while away */
    tr_player_controller *controller; /* NULL once logged out */
    tr_login login;
    uint64_t away_ticks;
    float least_grace_s; /* until it first returns to a restored world */
    tr_viewer viewer;

    tr_input_queue inputs;
    uint16_t held_actions;
    tr_ref_list listeners;            /* oldest first */
    struct tr_subscriber *subscriber; /* NULL unless its client interpolates */

    bool wants_transfer;
    tr_string transfer_world, transfer_options;
} tr_player;

typedef struct tr_players {
    TR_VECTOR(tr_player *) all;
    tr_u64_map by_client_id;   /* into `all` */
    tr_ref_list listeners;     /* to every player */
    tr_ref_list waiting_pawns; /* auto_possess_player */
    tr_ref_list stack;         /* scratch */
    uint32_t logged_in, numbered;
    bool transfers_wanted;
    bool someone_returned;         /* since the last publish */
    const tr_login *login;         /* during Login */
    const tr_player *giving_input; /* while its bindings run */
} tr_players;

/* player.c */

/* NULL for a connection that is not a player's, and for NULL. */
tr_player *tr_player_for(const tr_world *world, const tr_connection *connection);
const tr_player_controller *tr_controller_for(const tr_world *world, const tr_connection *connection);
/* Gives a restored controller its player, who is away. */
void tr_player_await(tr_player_controller *controller, const tr_login *login, float least_grace_s);
void tr_player_go_away(tr_world *world, tr_player *player);
/* Raises Logout, destroys the pawn and closes the connection. The caller destroys the controller. */
void tr_player_log_out(tr_player_controller *controller);

/* Gives each player's input to its stack, and gives up on those who have been away too long. */
void tr_players_tick(tr_world *world);
/* In its place while the world is suspended. */
void tr_players_hold(tr_world *world);
/* For a loop over the players: starts to fetch those after `index`, with their controllers and pawns. */
void tr_players_prefetch(const tr_world *world, uint32_t index);
void tr_players_publish(tr_world *world);
void tr_players_receive(void *user, tr_connection *connection, uint8_t kind, tr_bytes message);

/* Around a change of game mode. Connections stay attached. */
void tr_players_log_all_out(tr_world *world);
void tr_players_log_all_in(tr_world *world);

uint32_t tr_players_count_away(const tr_players *players);
void tr_players_free(tr_players *players);

/* input.c */

void tr_player_take_input(tr_world *world, tr_player *player);
void tr_pawn_give_input(tr_pawn *pawn, tr_input input, tr_input_source source);
