/* Values of any reflected type, as bits. A codec is a type with the Range and Precision that apply to it worked out:
 * a member without its own takes those of what holds it. */
#pragma once

#include "base/memory.h"
#include "proto/scalar.h"

/* A type can hold itself through a container. Containers may nest this deep. */
#define TR_CONTAINER_DEPTH_MAX 500

typedef struct tr_codec tr_codec;

typedef struct tr_codec_member {
    uint32_t offset;
    const tr_codec *codec;
} tr_codec_member;

struct tr_codec {
    const tr_type *type;
    tr_number_bounds bounds;
    tr_scalar scalar;
    const tr_codec *element, *key;      /* as in the type */
    TR_VECTOR(tr_codec_member) members; /* of a struct or a delegate, without those marked NotReplicated */
};

/* Owns codecs. Zeroed is empty. */
typedef struct tr_codec_set {
    TR_VECTOR(tr_codec *) codecs;
    bool clamps; /* see tr_scalar_make */
} tr_codec_set;

/* NULL if the set would pass its limit of 16,384 codecs. */
const tr_codec *tr_codec_for(tr_codec_set *set, const tr_property *property);
void tr_codec_set_free(tr_codec_set *set);

/* Strings, names, texts and class references all travel as text. */
bool tr_kind_is_text(tr_kind kind);
const char *tr_text_of(const tr_type *type, const void *value, size_t *length);

/* Arrays of both sorts, maps, sets and multicast delegates are sequences of items. */
bool tr_kind_is_sequence(tr_kind kind);
uint32_t tr_sequence_count(const tr_type *type, const void *value);
/* An element, or a map's value. */
void *tr_sequence_at(const tr_type *type, const void *sequence, uint32_t index);

/* `links` is as for tr_scalar_encode. Every value and every item takes at least one bit. False if the
 * value nests too deeply; what was written then lacks the deepest containers' items. */
bool tr_codec_write(const tr_codec *codec, const void *value, const tr_links *links, tr_bit_writer *out);
/* A sequence is this, and then each of its items. */
void tr_codec_write_count(const tr_codec *codec, uint32_t count, tr_bit_writer *out);
bool tr_codec_write_item(const tr_codec *codec, const void *sequence, uint32_t index, const tr_links *links,
                         tr_bit_writer *out);

/* Bad input fails `in`, and leaves a valid value. A reference's bits become its target's id. */
typedef struct tr_decoder {
    tr_bit_reader in;
    const tr_registry *registry; /* for class references; one that it lacks reads as null */
    size_t memory_used;          /* by containers; limited, since one bit can stand for a large struct */
    unsigned depth;
} tr_decoder;

void tr_codec_read(const tr_codec *codec, void *value, tr_decoder *decoder);
/* Reads all of the decoder's remaining bytes as text. */
void tr_codec_read_text(const tr_codec *codec, void *value, tr_decoder *decoder);
/* Empties a sequence, which is then read item by item, in order. */
void tr_codec_clear(const tr_codec *codec, void *sequence);
void tr_codec_read_item(const tr_codec *codec, void *sequence, uint32_t index, tr_decoder *decoder);

/* Copies what tr_codec_write or tr_codec_write_item wrote, with each non-null id replaced by what `replace` gives. */
typedef struct tr_id_rewriter {
    tr_bit_reader in;
    tr_bit_writer *out;
    tr_id (*replace)(void *user, tr_id id, bool is_key);
    void *user;
} tr_id_rewriter;

void tr_codec_rewrite(const tr_codec *codec, tr_id_rewriter *rewriter);
void tr_codec_rewrite_item(const tr_codec *codec, tr_id_rewriter *rewriter);
