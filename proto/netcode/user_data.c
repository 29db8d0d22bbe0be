#include "base/utf8.h"
#include "proto/netcode/token.h"

/* A version byte, then the fields of tr_user_data, each padded with zeros. */
enum { VERSION = 1 };

_Static_assert(1 + sizeof(tr_user_data) == TR_USER_DATA_SIZE, "the fields fill the user data");

static bool is_name(const char *text) {
    size_t size = strnlen(text, TR_NAME_MAX + 1);
    for (size_t i = 0; i < size; i++) {
        if ((uint8_t)text[i] < ' ' || text[i] == 0x7f) return false;
    }
    return size <= TR_NAME_MAX && tr_utf8_valid(text, size);
}

static tr_status copy_name(char field[TR_NAME_MAX + 1], const char *text, const char *whose, tr_error *error) {
    if (!text) return TR_OK;
    if (!is_name(text)) {
        return tr_fail(error, TR_ERR_INVALID, "a %s's name is at most %d bytes of UTF-8, with no control characters",
                       whose, TR_NAME_MAX);
    }
    memcpy(field, text, strlen(text) + 1);
    return TR_OK;
}

tr_status tr_user_data_write(uint8_t bytes[TR_USER_DATA_SIZE], const char *name, const char *world, const void *game,
                             size_t game_size, tr_error *error) {
    if (game_size > TR_GAME_DATA_SIZE) {
        return tr_fail(error, TR_ERR_LIMIT, "a token has room for %d bytes of game data, not %zu", TR_GAME_DATA_SIZE,
                       game_size);
    }
    tr_user_data data = {0};
    tr_status status = copy_name(data.name, name, "player", error);
    if (status == TR_OK) status = copy_name(data.world, world, "world", error);
    if (status != TR_OK) return status;
    if (game_size > 0) memcpy(data.game, game, game_size);
    bytes[0] = VERSION;
    memcpy(bytes + 1, &data, sizeof data);
    return TR_OK;
}

tr_status tr_user_data_read(const uint8_t bytes[TR_USER_DATA_SIZE], tr_user_data *data, tr_error *error) {
    *data = (tr_user_data){0};
    if (bytes[0] != VERSION) return TR_OK;
    tr_user_data given;
    memcpy(&given, bytes + 1, sizeof given);
    const char *unreadable = !is_name(given.name) ? "player" : !is_name(given.world) ? "world" : NULL;
    if (unreadable) {
        return tr_fail(
            error, TR_ERR_INVALID,
            "the token's %s name cannot be read: it must be at most %d bytes of UTF-8, with no control characters",
            unreadable, TR_NAME_MAX);
    }
    const char *options = (const char *)given.game;
    if (!tr_utf8_valid(options, strnlen(options, sizeof given.game))) {
        return tr_fail(error, TR_ERR_INVALID, "the token's options cannot be read: they must be UTF-8");
    }
    *data = given;
    return TR_OK;
}
