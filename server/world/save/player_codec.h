/* A player's data as the JSON that a store holds, and back into any later build. docs/game/online.md gives the
 * format. */
#pragma once

#include <jansson.h>

#include "server/world/player_slots.h"

/* Names the description of a build's types: its BLAKE2b, in hexadecimal. */
typedef struct tr_description_hash {
    char text[33];
} tr_description_hash;

typedef struct tr_player_codec tr_player_codec;

/* The game has a PlayerDataClass. */
TR_INTERNAL tr_player_codec *tr_player_codec_create(const tr_game *game);
TR_INTERNAL void tr_player_codec_destroy(tr_player_codec *codec);

/* This build's, which a store keeps beside the rows that it wrote. Safe from any thread. */
TR_INTERNAL const char *tr_player_codec_hash(const tr_player_codec *codec);
TR_INTERNAL tr_bytes tr_player_codec_description(const tr_player_codec *codec);
/* Another build's. It is no error that it is known already. */
TR_INTERNAL tr_status tr_player_codec_learn(tr_player_codec *codec, const char *hash, tr_bytes description,
                                            tr_error *error);

/* An object of every property that is kept. It takes no lock but the allocator's, so a forked child may call it. */
TR_INTERNAL json_t *tr_player_data_to_json(const tr_player_data *data);

typedef struct tr_stored_player {
    const char *hash, *class_name, *json;
} tr_stored_player;

/* Reads into data that has its defaults, by the rules of saves. TR_ERR_VERSION, which lists them, if some values have
 * no place in this build: all the others have then been read. */
TR_INTERNAL tr_status tr_player_codec_read(tr_player_codec *codec, tr_stored_player stored, tr_player_data *data,
                                           tr_error *error);
