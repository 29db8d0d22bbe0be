/* A reliable call needs its object on the client, so a pinned channel may owe a record after the object has left view.
 * The shadow state will not do for that, because it has what was written since. Such a channel is frozen instead: it
 * keeps a snapshot, which is a full record of the last tick in which the client could see the object, and is sent only
 * that.
 *
 * It is known that an object has left view only after the tick's writes are published. So while an object is pinned,
 * publishing keeps what it overwrites in an undo log, which lasts for that tick. */
#pragma once

#include "base/u64_map.h"
#include "replication/authority/net_object.h"

/* The changed_tick of a shadow in a snapshot whose value was too large to keep. It is left to a transfer. */
#define TR_SHADOW_OMITTED UINT64_MAX

typedef struct tr_undo_field {
    uint32_t index;
    uint32_t older; /* 1 + the place of the same object's entry before it, or 0 */
    tr_shadow_field shadow;
    /* These stay allocated from tick to tick. */
    tr_text_shadow *text;
    tr_container_shadow *container;
} tr_undo_field;

typedef struct tr_undo_object {
    tr_net_index net;
    uint32_t newest_field; /* 1 + its place, or 0 */
    tr_wire_pose pose;
} tr_undo_object;

/* A pinned channel whose relevancy has changed in this tick. */
typedef struct tr_pin_change {
    tr_connection *connection;
    uint32_t channel_id;
    uint8_t old_audience;
} tr_pin_change;

/* An authority's. Zeroed is empty. */
typedef struct tr_freezer {
    TR_VECTOR(tr_undo_object) objects;
    TR_VECTOR(tr_undo_field) fields;
    uint32_t fields_used;
    TR_VECTOR(tr_pin_change) changes;
    TR_VECTOR(tr_shadow_field) shadows; /* of the snapshot being taken */
} tr_freezer;

void tr_freezer_free(tr_freezer *freezer);
/* Before a pinned object is published, and then before each of its fields is overwritten. */
void tr_freezer_save_pose(tr_authority *authority, tr_net_index net);
void tr_freezer_save_field(tr_authority *authority, tr_net_index net, uint32_t index);
/* Before the channel's audience is changed. A channel can enter and leave view several times in one update. */
void tr_freezer_note_change(tr_connection *connection, uint32_t channel_id);
/* Freezes or thaws the channels that were noted, and empties the undo log. */
void tr_freezer_apply(tr_authority *authority);

/* A connection's. Zeroed is empty. */
typedef struct tr_snapshots {
    TR_VECTOR(tr_bit_writer) records;
    TR_VECTOR(uint32_t) free_records;
    tr_u64_map record_by_channel;
} tr_snapshots;

void tr_snapshots_free(tr_snapshots *snapshots);

/* For a call to an owner that cannot see the object. If it has no snapshot, the client gets one with no values. */
void tr_freeze_for_new_call(tr_connection *connection, uint32_t channel_id);
void tr_freeze_write_snapshot(const tr_connection *connection, uint32_t channel_id, tr_bit_writer *out);
/* Forgets the channel's snapshot, if it has one. */
void tr_freeze_drop(tr_connection *connection, uint32_t channel_id);
