/* A class, flattened for the wire. Structs are opened up, so each field is a scalar, a text or a sequence, and is
 * compared, versioned and sent by itself. Both ends work the same layout out from the same descriptors. */
#pragma once

#include "proto/codec.h"
#include "proto/residual.h"
#include "replication/condition.h"
#include "replication/schema.h"

enum { TR_FIELDS_MAX = 16384 };

typedef enum tr_field_kind { TR_FIELD_SCALAR, TR_FIELD_TEXT, TR_FIELD_SEQUENCE } tr_field_kind;

typedef struct tr_field {
    uint32_t offset; /* in the object */
    tr_field_kind kind;
    uint8_t plain_size; /* of a scalar or a name, else 0 */
    bool is_own_code;   /* a value whose bits equal a code has that code; for the others that holds only of zero */
    bool has_refs;
    const tr_codec *codec;
    tr_condition condition;
    uint64_t custom_bit; /* see tr_policy.custom_off */
    const tr_property *property;
    uint32_t sequence; /* its number among the layout's sequences */
    /* The default that clients are told: a scalar's code, or the whole form of the others. */
    uint64_t default_code;
    tr_bytes default_bytes;
} tr_field;

typedef struct tr_rpc {
    const tr_function *function;
    uint32_t number;     /* in the schema; the same in every class that inherits it */
    float rate_limit_hz; /* or 0 */
    float timeout_s;     /* for its reply */
} tr_rpc;

typedef struct tr_layout {
    const tr_class *cls;
    void *defaults;             /* an object with the defaults that clients are told, which borrows what it points to */
    uint32_t index;             /* on the wire: its place among the schema's classes, by name */
    uint32_t first_counter;     /* in tables with an item for each class and for each of its properties */
    TR_VECTOR(tr_field) fields; /* in declaration order */
    TR_VECTOR(tr_rpc) rpcs;     /* by name */
    TR_VECTOR(uint32_t) strings;    /* the fields that are strings */
    uint32_t span_start, span_size; /* the part of the object that holds all that is replicated */
    uint32_t sequence_count;
    bool has_initial_refs;                  /* some field holds references, and is initial-only to some audience */
    unsigned concerns;                      /* the TR_AUDIENCE_ flags that any of its conditions looks at */
    const tr_property *location, *rotation; /* both or neither; they travel as the pose, not as fields */
    tr_pose_format pose_format;
} tr_layout;

/* Takes `defaults`, even if it fails. */
tr_status tr_layout_build(tr_layout *layout, const tr_class *cls, void *defaults, tr_codec_set *codecs,
                          tr_error *error);
void tr_layout_free(tr_layout *layout);

/* NULL if the function is not one of the class's RPCs. */
const tr_rpc *tr_layout_find_rpc(const tr_layout *layout, const tr_function *function);
uint64_t tr_class_custom_bit(const tr_class *cls, const tr_property *property);

/* A text's whole form is its bytes. A sequence's is its codec's bits, padded to a byte. */
void tr_field_write_whole(const tr_field *field, const void *value, const tr_links *links, tr_bit_writer *out);
bool tr_field_read_whole(const tr_field *field, tr_bytes bytes, const tr_registry *registry, void *value);

/* NULL if the class does not replicate, or there is no such index. */
const tr_layout *tr_schema_layout_of(const tr_schema *schema, const tr_class *cls);
const tr_layout *tr_schema_layout_at(const tr_schema *schema, uint32_t index);
uint32_t tr_schema_layout_count(const tr_schema *schema);
/* The flags of the struct members that its registry has and the wire lacks. */
uint32_t tr_schema_omitted_flags(const tr_schema *schema);
/* Whether it came from a stored replay of that version, whose records are coded differently. */
bool tr_schema_is_version_1(const tr_schema *schema);
uint32_t tr_schema_rpc_count(const tr_schema *schema);
uint32_t tr_schema_counter_count(const tr_schema *schema);
