#include "town.generated.h"

void Rules_PostLogin_Implementation(Rules *self, const tr_player_controller *player) {
    (void)self;
    tr_topic_subscribe(player, "chat", TR_FUNCTION(Adventurer_Hear));
}

bool Town_PreLogin_Implementation(Town *self, const tr_login *login) {
    if (login->from_world.length || !self->accounts.length) return true;
    WaitingLogin waiting = {tr_game_mode_defer_login(self)};
    const tr_http_request *request =
        TR_HTTP(.url = tr_string_text(&self->accounts), .query = TR_HTTP_PAIRS({"name", tr_string_text(&login->name)}),
                .timeout_s = 8, .then = TR_FUNCTION(Town_Checked), .context = TR_VALUE(WaitingLogin, &waiting));
    return tr_http_send(self, request, NULL) == TR_OK;
}

void Town_Checked(Town *self, const tr_http_response *response, const Account *account, const WaitingLogin *login) {
    if (account->may_play) {
        tr_game_mode_accept_login(self, login->ticket);
    } else {
        const char *reason = response->ok ? tr_string_text(&account->reason) : "accounts cannot be checked now";
        tr_game_mode_refuse_login(self, login->ticket, reason);
    }
}
