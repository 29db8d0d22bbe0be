/* The server's half of replication for one world: which objects exist, what they last published, and who holds them.
 * It knows objects, not actors; the world describes each with a policy.
 *
 * A tick, whose number must rise and be the same in every world that connections move between:
 *
 *     tr_connection_dispatch     each connection   world's thread   runs RPCs and host messages
 *     (the game ticks; then tr_authority_touch for each touched object, tr_connection_set_viewer for each viewer)
 *     tr_authority_publish                         world's thread   compares and encodes what is due
 *     tr_connection_query_interest       each connection   any thread       finds who crossed its view
 *     tr_authority_update_relevancy                         world's thread   enters, leaves, hooks, calls
 *     tr_connection_write        each connection   any thread       schedules and writes packets
 *
 * Each step ends, for the whole world, before the next begins. Everything else belongs to the world's thread, or to
 * any one thread between ticks.
 *
 * A host includes this header, connection.h and inspect.h. Behind them, in the order that an update passes through:
 *
 *     net_object, publish, shadow_field, container_shadow    what changed, and in which tick
 *     diff, gradual_encode, warm_memory                      which items of a container, and very large values
 *     write_check                                            what changed unannounced
 *     grid, edge_cache, relevancy                            who should hold it
 *     entry_queue                                            who must wait for it
 *     line_of_sight, occluder                                who cannot see it
 *     disclosure, freeze                                     what each client may learn
 *     channel, schedule                                      who is owed it, and what fits
 *     priority, fair_queue                                   who goes first, if not all fits
 *     encode, encoding_cache, move_cache, large_value        its bits
 *     pose_tuner                                             the cheapest codes for this world's motion
 *     packet_writer, acks                                    packets, and what their fate means
 *     rpc_authorization, rpc_receive, rpc_send               calls
 *     backpressure                                           pacing the calls that clients cause */
#pragma once

#include <troupe/call.h>
#include <troupe/math.h>

#include "replication/authority/occluder.h"
#include "replication/schema.h"

typedef struct tr_authority tr_authority;
typedef struct tr_connection tr_connection;

/* An object's slot in its authority, from tr_authority_add until tr_authority_remove. 0 is none. */
typedef uint32_t tr_net_index;

typedef enum tr_scope {
    TR_SCOPE_DISTANCE, /* within its cull distance of the viewer */
    TR_SCOPE_ALWAYS,
    TR_SCOPE_OWNER,     /* only its owner and instigator: also what a hidden actor gets */
    TR_SCOPE_PARENT,    /* wherever its parent is relevant: attached, or using its owner's relevancy */
    TR_SCOPE_SUBOBJECT, /* exactly where its parent is, and never arriving before it: a component */
    TR_SCOPE_NOWHERE,   /* not even to its owner: for replays only */
} tr_scope;

typedef enum tr_dormancy_mode {
    TR_DORMANT_NEVER,          /* Never and Awake */
    TR_DORMANT_FOR_ALL,        /* DormantAll and Initial */
    TR_DORMANT_PER_CONNECTION, /* the dormancy hook decides for each connection */
} tr_dormancy_mode;

enum {
    TR_POLICY_AUTONOMOUS = 1 << 0, /* its owner drives it */
    TR_POLICY_PHYSICS = 1 << 1,
    TR_POLICY_RELEVANCY_HOOK = 1 << 2,
    TR_POLICY_PRIORITY_HOOK = 1 << 3,
    TR_POLICY_NOT_RECORDED = 1 << 4,     /* observers do not get it */
    TR_POLICY_HOLD_WRITES = 1 << 5,      /* while it is dormant, what its own tick writes waits for a flush */
    TR_POLICY_REPORT_RELEVANCY = 1 << 6, /* the host's on_relevancy hears of it */
    TR_POLICY_OVERRIDE_HOOK = 1 << 7,
    TR_POLICY_LINE_OF_SIGHT = 1 << 8, /* it is kept from those that an occluder hides it from */
};

/* What the override hook says in place of the scope and the line of sight. SUBOBJECT and NOWHERE are never widened. */
typedef enum tr_override { TR_OVERRIDE_NONE, TR_OVERRIDE_SHOW, TR_OVERRIDE_HIDE } tr_override;

/* It has no padding, so that an unchanged one costs a memcmp. Out-of-range numbers are clamped. */
typedef struct tr_policy {
    tr_connection *owner, *instigator; /* or NULL. Outside SUBOBJECT and NOWHERE, always relevant to these two */
    uint64_t groups;                   /* Condition=NetGroup: seen by connections that share a bit */
    uint64_t custom_off;               /* Condition=Custom: a bit for each property switched off */
    tr_net_index parent; /* for PARENT and SUBOBJECT. Without one, or once it is removed, they act as OWNER */
    float frequency_hz, min_frequency_hz; /* a minimum of 0 turns adaptive frequency off */
    float priority, cull_distance_m;
    uint8_t scope, dormancy; /* tr_scope, tr_dormancy_mode */
    uint16_t flags;
} tr_policy;

/* The bit of a Condition=Custom property in tr_policy.custom_off, or 0 if it is not one. */
uint64_t tr_policy_custom_bit(const tr_class *cls, const tr_property *property);

/* Hooks run inside tr_authority_update_relevancy, each tick, for each connection that the object's scope reaches; so
 * the relevancy hook can only narrow the scope. The override hook runs for every connection. They must not call the
 * authority. For an object that is removed with calls still to go, those two run inside tr_authority_remove instead. */
typedef struct tr_authority_host {
    void *user;
    tr_links links;
    bool (*is_relevant)(void *user, const tr_object *object, tr_connection *connection);
    tr_override (*override)(void *user, const tr_object *object, tr_connection *connection);
    /* False if nothing hides the target. It runs on any thread, while no game code does. */
    bool (*find_occluder)(void *user, const tr_sight_volume *viewer, const tr_sight_volume *target, tr_occluder *found);
    float (*priority)(void *user, const tr_object *object, tr_connection *connection, float usual);
    bool (*is_dormant)(void *user, const tr_object *object, tr_connection *connection);
    /* Whether an object that is not in the authority may be named to clients, as a torn-off one that they keep may be.
     * It runs on any thread, while no game code does. */
    bool (*is_public)(void *user, tr_id id);
    /* An object with TR_POLICY_REPORT_RELEVANCY has entered or left the connection's view. */
    void (*on_relevancy)(void *user, const tr_object *object, tr_connection *connection);
    /* Who holds what is final for this tick, so messages that depend on it can be sent. */
    void (*on_relevancy_final)(void *user);
    /* The rolling check has come to an untouched object. The host touches it if it `differs` from what it published, or
     * if its policy would. Without this hook, one that differs is published at once. */
    void (*on_checked)(void *user, const tr_object *object, bool differs);
    void (*on_message)(void *user, tr_connection *connection, uint8_t kind, tr_bytes message);
    /* Something that the game's author should hear of: a write through a kept pointer, a value over the limit, a
     * client's refused call (`connection` is then set, and the log should be rate-limited). */
    void (*on_problem)(void *user, tr_connection *connection, const char *text);
    /* After a client's call or reply has run, so that the checks of the next see what it wrote. */
    void (*after_call)(void *user);
} tr_authority_host;

typedef struct tr_authority_options {
    tr_schema *schema;
    tr_authority_host host;
    uint32_t tick_hz;
    uint32_t call_bytes_per_tick; /* of outgoing calls; 0 means 4 MiB */
    uint32_t entries_per_tick;    /* about how many objects may enter views, all together; 0 means 16,384 */
    bool check_writes;            /* look for unannounced writes in every object each tick, not a few at a time */
} tr_authority_options;

tr_authority *tr_authority_create(const tr_authority_options *options);
/* Its connections must be destroyed or detached first. */
void tr_authority_destroy(tr_authority *authority);

/* The object must stay at its address until removed. Its location and rotation are the properties marked
 * NetMotion=Location (a tr_vec3) and NetMotion=Rotation (a tr_rotation). Gives 0 if its class does not replicate. */
tr_net_index tr_authority_add(tr_authority *authority, const tr_object *object, tr_id id, const tr_policy *policy);
/* Reads the object one last time if calls on it are still to go. */
void tr_authority_remove(tr_authority *authority, tr_net_index net);
/* A removal after which clients get the last state and keep their copies. */
void tr_authority_tear_off(tr_authority *authority, tr_net_index net);

/* The object may have changed. `own_tick` means that only its own tick wrote it: that does not restore a
 * lowered rate, and a dormant object takes up to half a second to notice it. A NULL `policy` keeps the old one. A
 * change of owner, groups or dormancy publishes this tick. */
void tr_authority_touch(tr_authority *authority, tr_net_index net, bool own_tick, const tr_policy *policy);

/* ForceNetUpdate: flushes it and makes it due this tick. */
void tr_authority_force(tr_authority *authority, tr_net_index net);

/* For an object with TR_POLICY_LINE_OF_SIGHT: before the first tick with that policy ends, and whenever it changes. */
void tr_authority_set_sight_volume(tr_authority *authority, tr_net_index net, const tr_sight_volume *volume);
/* How often an occluder is looked for, and for how long one must hide an object before that leaves view. */
void tr_authority_set_sight_interval(tr_authority *authority, uint32_t ticks);
/* Occluders that reach into this sphere may be gone. */
void tr_authority_note_opening(tr_authority *authority, tr_vec3 centre, float radius);

/* Queues a Client or NetMulticast call for the end of this tick; running a multicast here too is the world's business.
 * A Client call goes to the policy's owner as it is now, so touch first if that may have changed; without one it is
 * TR_ERR_DENIED. TR_ERR_LIMIT for arguments too large, TR_ERR_FULL for back-pressure. The reply's callback runs inside
 * tr_connection_dispatch, tr_connection_detach or tr_connection_destroy. */
tr_status tr_authority_call(tr_authority *authority, tr_net_index net, const tr_call *call, tr_reply reply);
/* The connection whose Server RPC or validator is running, or NULL. */
tr_connection *tr_authority_caller(const tr_authority *authority);

/* In a Server RPC's body: its reply is not sent when it returns, but kept under `ticket` until the RPC's timeout or a
 * detach fails it. Gives the ticket that it is kept under, or 0 if the caller awaits no reply. */
uint64_t tr_authority_defer_reply(tr_authority *authority, uint64_t ticket);
/* The RPC whose reply is kept under that ticket, or NULL. */
const tr_function *tr_connection_deferred_rpc(const tr_connection *connection, uint64_t ticket);
/* For a ticket that has one. After TR_ERR_FULL it is still kept. */
tr_status tr_connection_send_deferred(tr_connection *connection, uint64_t ticket, tr_status status, const void *result);

void tr_authority_publish(tr_authority *authority, uint64_t tick);
/* The same in three steps, so that threads can share the second. The first gives a count of objects. Each must be in
 * the range of exactly one comparison, and nothing else may touch the authority or its objects until the end. */
uint32_t tr_authority_begin_publish(tr_authority *authority, uint64_t tick);
void tr_authority_compare(tr_authority *authority, uint32_t begin, uint32_t end);
void tr_authority_end_publish(tr_authority *authority);

/* Before the first tick and the first connection: publishes up to `count` new objects, so that the first tick need not
 * publish them all. Gives whether any are left. The tick may be the same as in the last such call. */
bool tr_authority_publish_early(tr_authority *authority, uint64_t tick, uint32_t count);
void tr_authority_update_relevancy(tr_authority *authority);
/* For a host that is short of time: divides `entries_per_tick` by `factor`, until the next call. */
void tr_authority_slow_entries(tr_authority *authority, uint32_t factor);

typedef enum tr_call_drop {
    TR_DROP_UNKNOWN_OBJECT,
    TR_DROP_NOT_SERVER_RPC,
    TR_DROP_NOT_OWNER,
    TR_DROP_RATE_LIMIT,
    TR_DROP_BAD_ARGUMENTS,
    TR_DROP_VALIDATION,
    TR_DROP_NO_OWNER, /* this one and the next two are the server's own calls */
    TR_DROP_TOO_LARGE,
    TR_DROP_QUEUE_FULL,
    TR_DROP_COUNT,
} tr_call_drop;

const char *tr_call_drop_name(tr_call_drop drop);

typedef struct tr_authority_stats {
    uint32_t objects, dormant;
    uint64_t compared, published; /* comparisons, and those that found a change */
    uint64_t calls_received, calls_sent, calls_dropped[TR_DROP_COUNT];
    uint64_t replies_deferred, replies_expired;
    uint64_t unannounced_writes, oversized_values;
    uint64_t write_checks;    /* rounds of the rolling check that have ended */
    uint64_t calls_held_back; /* times that a client's call had to wait for other clients' queues */
} tr_authority_stats;

/* Without a connection or anything to publish, its ticks may be left out. */
bool tr_authority_has_work(const tr_authority *authority);

const tr_authority_stats *tr_authority_get_stats(const tr_authority *authority);
