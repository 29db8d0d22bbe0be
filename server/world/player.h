/* The players of a world. A player outlasts a lost connection, and a connection can outlast a player's controller. */
#pragma once

#include "base/u64_map.h"
#include "replication/authority/connection.h"
#include "replication/prediction/input.h"
#include "server/world/deferred_login.h"

typedef TR_VECTOR(tr_ref) tr_ref_list;

/* A Client RPC for a player who is on the way here. */
typedef struct tr_held_call {
    tr_ref object;
    tr_frame *frame;
    tr_reply reply;
    bool is_message; /* for its controller, from some world: it follows the player if that moves on */
} tr_held_call;

typedef TR_VECTOR(tr_held_call) tr_held_calls;

/* The classes whose lists name a player's actions and axes. */
typedef struct tr_input_classes {
    const tr_class *pawn, *controller;
    tr_input_names names;
    uint16_t hash;
} tr_input_classes;

enum { TR_INPUT_NAMES_KEPT = 4 };

/*                 join                      connection lost
 *     (none) -------------> CONNECTED <-------------------------> AWAY
 *        |                      ^          join                    ^
 *        |  a move              | join                             | connection lost
 *        '-----------------> ARRIVING -----------------------------'
 *
 * CONNECTED has `connection`, ARRIVING has `arriving`, and AWAY has neither. A logout ends any of them. One that must
 * wait for the player's jobs leaves it AWAY with a `pending_logout`, from which no join leads back. */
typedef struct tr_player {
    tr_connection *connection;
    tr_connection *arriving;          /* it is still letting go of another world */
    tr_player_controller *controller; /* NULL once logged out */
    tr_login login;
    uint64_t away_ticks;
    float least_grace_s; /* until it first returns to a restored world */
    tr_logout_reason pending_logout;
    tr_viewer viewer;

    uint16_t held_actions;
    uint8_t
        look_serial; /* of the last time that the server turned the player. Until inputs echo it, their look is old */
    bool owes_look;
    tr_ref_list listeners;            /* oldest first */
    struct tr_subscriber *subscriber; /* NULL unless its client interpolates */

    tr_input_classes input_names[TR_INPUT_NAMES_KEPT]; /* the present ones, and then those before */

    bool awaits_login; /* a new game mode has deferred it */
    bool wants_transfer;
    tr_string transfer_world, transfer_options;
    tr_held_calls held_calls;
    uint64_t first_held_tick, last_held_tick; /* of the latest wait for its jobs */

    tr_input_queue inputs; /* last, because most of its slots are for high tick rates */
} tr_player;

typedef struct tr_players {
    TR_VECTOR(tr_player *) all;
    tr_u64_map by_client_id;   /* into `all` */
    tr_ref_list listeners;     /* to every player */
    tr_ref_list waiting_pawns; /* auto_possess_player */
    tr_ref_list stack;         /* scratch */
    uint32_t logged_in, numbered;
    uint32_t admitted;                    /* of the party that PreLogin is being asked about */
    TR_VECTOR(uint64_t) moving;           /* the client ids that want a move, oldest first */
    tr_string taken_world, taken_options; /* of the move that was last taken */
    bool someone_returned;                /* since the last publish */
    const tr_login *login;                /* during PreLogin and Login */
    tr_deferred_logins deferred;
    const tr_player *giving_input; /* while its bindings run */
} tr_players;

/* player.c */

/* NULL for a connection that is not a player's, and for NULL. */
TR_INTERNAL tr_player *tr_player_for(const tr_world *world, const tr_connection *connection);
TR_INTERNAL const tr_player_controller *tr_controller_for(const tr_world *world, const tr_connection *connection);
tr_player *tr_player_find(const tr_players *players, uint64_t client_id);
void tr_players_receive(void *user, tr_connection *connection, uint8_t kind, tr_bytes message);

/* Gives each player's input to its stack, and gives up on those who have been away too long. */
void tr_players_tick(tr_world *world);
/* In its place while the world is suspended. */
void tr_players_hold(tr_world *world);
/* For a loop over the players: starts to fetch those after `index`, with their controllers and pawns. */
void tr_players_prefetch(const tr_world *world, uint32_t index);
void tr_players_publish(tr_world *world);

tr_player *tr_player_add(tr_players *players, uint64_t client_id);
void tr_player_delete(tr_players *players, tr_player *player);
uint32_t tr_players_count_away(const tr_players *players);
void tr_players_free(tr_players *players);

/* login.c */

tr_status tr_players_join(tr_world *world, tr_connection *connection, const char *name, const char *options);
void tr_players_leave(tr_world *world, tr_connection *connection);
/* The steps of a login: PreLogin and Login, which may refuse, or defer with TR_ERR_FULL; and then PostLogin. */
tr_player_controller *tr_login_begin(tr_world *world, const tr_login *login, tr_error *error);
/* What follows tr_login_admit in that. */
tr_player_controller *tr_login_make_controller(tr_world *world, const tr_login *login, tr_error *error);
void tr_login_finish(tr_world *world, tr_player *player, tr_player_controller *controller);
void tr_player_bind(tr_world *world, tr_player *player, tr_player_controller *controller);
void tr_player_go_away(tr_world *world, tr_player *player);
/* Logs it out, leaves its connection open, and deletes the record. */
void tr_player_remove(tr_world *world, tr_player *player, tr_logout_reason reason);
/* For a controller that is ending: raises Logout, sees to the pawn and closes the connection. */
void tr_player_log_out(tr_player_controller *controller);
/* Around a change of game mode. Connections stay attached. */
void tr_players_log_all_out(tr_world *world, tr_logout_reason reason);
void tr_players_log_all_in(tr_world *world);
void tr_player_log_in_again(tr_world *world, tr_player *player);

/* player_data.c */

/* Whether a player who is in no world has its data at hand. */
tr_status tr_player_data_check_free(const tr_world *world, uint64_t client_id, tr_error *error);
void tr_player_data_spawn(tr_world *world, const tr_player *player);
void tr_player_data_end(const tr_player_controller *controller);
/* The last step in the life of its actor. */
void tr_player_data_put_back(tr_player_data *data);
/* For a restored world: before its game code runs, and after. */
void tr_players_restore_data(tr_world *world);
void tr_players_remove_taken_over(tr_world *world);

/* transfer.c */

void tr_player_want_transfer(tr_world *world, tr_player *player, const char *name, const char *options);
/* Keeps a Client RPC until the player's connection has arrived. TR_ERR_FULL if too many wait. */
tr_status tr_player_hold_call(tr_player *player, const tr_call *call, tr_reply reply);
/* Sends them; or without a connection, fails their replies. */
void tr_player_release_calls(tr_world *world, tr_player *player);

/* input.c */

/* When its connection changes. */
void tr_player_restart_input(const tr_world *world, tr_player *player);
/* Makes its client take the controller's rotation for its look. tr_player_send_look then tells it, if `owes_look`. */
void tr_player_turn(tr_player *player);
void tr_player_send_look(tr_player *player);
/* Either may be NULL. */
tr_input_classes tr_input_classes_make(const tr_class *pawn, const tr_class *controller);
void tr_player_take_input(tr_world *world, tr_player *player);
void tr_pawn_give_input(tr_pawn *pawn, tr_input input, tr_input_source source);

/* input_stack.c */

void tr_input_run_stack(tr_world *world, tr_player *player, const tr_pawn *pawn, const tr_input *input);
/* Makes the Released calls that a listener is owed by one player, or with NULL by all. */
void tr_input_release(const tr_actor *listener, const tr_player *player);
/* For an actor that is about to end: those that it is owed, and if it is a player's controller, those that it owes. */
void tr_input_release_for_end(const tr_actor *actor);
