#include <inttypes.h>
#include <string.h>

#include "keep.generated.h"

tr_relevancy Hero_GetNetRelevancy_Implementation(const Hero *self, const tr_player_controller *viewer) {
    (void)self, (void)viewer;
    return TR_RELEVANCY_ALWAYS;
}

bool Keep_PreLogin_Implementation(Keep *self, const tr_login *login) {
    tr_string_appendf(Keep_journal_add(self), "PreLogin %" PRIu64 " from '%s'", login->client_id,
                      tr_string_text(&login->from_world));
    if (TR_AS(Hero, tr_game_mode_login_data(self))->curses) return tr_game_mode_refuse(self, "you are cursed");
    if (strcmp(tr_string_text(&login->options), "wait") == 0) self->ticket = tr_game_mode_defer_login(self);
    return true;
}

void Keep_PostLogin_Implementation(Keep *self, const tr_player_controller *player) {
    (void)self;
    TR_EDIT_PLAYER_DATA(Hero, player)->logins++;
}

void Keep_Logout_Implementation(Keep *self, const tr_player_controller *player) {
    TR_EDIT_PLAYER_DATA(Hero, player)->logouts++;
    tr_string_appendf(Keep_journal_add(self), "Logout %" PRIu64 "%s with %d", player->client_id,
                      player->logout_reason == TR_LOGOUT_TAKEN_OVER ? " taken over" : "",
                      TR_PLAYER_DATA(Hero, player)->gold);
}

void Keep_MoveRefused_Implementation(Keep *self, const tr_player_controller *player, const char *world,
                                     const char *reason) {
    (void)player;
    tr_string_appendf(Keep_journal_add(self), "MoveRefused %s: %s", world, reason);
}

void Keep_Deposit(Keep *self, uint64_t client, int32_t gold) {
    TR_EDIT_PLAYER_DATA(Hero, tr_world_find_player(tr_world_of(self), client))->gold -= gold;
    self->chest += gold;
}

bool Keep_Answer(Keep *self, uint64_t ticket, bool accepts) {
    return (accepts ? tr_game_mode_accept_login(self, ticket) : tr_game_mode_refuse_login(self, ticket, "no room")) ==
           TR_OK;
}

void Keep_AskForCheckpoint(Keep *self) {
    tr_checkpoint_request(self, TR_FUNCTION(Keep_Saved));
}

void Keep_Saved(Keep *self, bool is_durable) {
    tr_string_set(Keep_journal_add(self), is_durable ? "durable" : "in doubt");
}
