/* Replicas are replaced at each checkpoint, so the authority is given copies, which stay where they are. */
#include "server/tools/replay_authority.h"

#include "base/memory.h"
#include "base/u64_map.h"
#include "reflect/serialize/id_refs.h"

typedef struct proxy {
    tr_id id;
    tr_object *object;
    tr_net_index net;
} proxy;

struct tr_replay_authority {
    tr_playback *playback;
    tr_authority *authority;
    TR_VECTOR(proxy) proxies;
    tr_u64_map by_id;
    TR_VECTOR(tr_object *) removed; /* freed after the tick */
    tr_id game_state;
};

static proxy *find(const tr_replay_authority *self, tr_id id) {
    uint32_t index = tr_u64_map_get(&self->by_id, id);
    return index == TR_NONE ? NULL : &self->proxies.items[index];
}

static void copy_property(tr_object *object, const tr_replica *replica, const tr_property *property) {
    tr_value_copy(property->type, (char *)object + property->offset, (const char *)replica->object + property->offset);
}

static bool descends_from(const tr_class *cls, const char *name) {
    while (cls && strcmp(cls->name, name) != 0) cls = cls->parent;
    return cls;
}

static tr_policy policy_for(const tr_replay_authority *self, const tr_replica *replica) {
    float hz = (float)tr_playback_summary(self->playback)->tick_hz;
    tr_policy policy = {.scope = TR_SCOPE_ALWAYS, .frequency_hz = hz, .min_frequency_hz = hz, .priority = 1};
    const tr_property *actor = tr_class_find_property(replica->cls, "actor");
    if (!descends_from(replica->cls, "tr_component") || !actor || actor->type->kind != TR_KIND_REF) return policy;
    const proxy *leader = find(self, ((const tr_ref *)((const char *)replica->object + actor->offset))->bits);
    if (leader) policy.scope = TR_SCOPE_SUBOBJECT;
    if (leader) policy.parent = leader->net;
    return policy;
}

static void on_spawn(void *user, tr_replica *replica) {
    tr_replay_authority *self = user;
    proxy made = {.id = replica->id, .object = tr_alloc_lines(1, replica->cls->size)};
    tr_object_init(replica->cls, made.object);
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        copy_property(made.object, replica, replica->cls->properties[i]);
    }
    tr_policy policy = policy_for(self, replica);
    made.net = tr_authority_add(self->authority, made.object, made.id, &policy);
    tr_u64_map_put(&self->by_id, made.id, self->proxies.count);
    tr_vector_push(&self->proxies, made);
    if (descends_from(replica->cls, "tr_game_state")) self->game_state = made.id;
}

static void on_update(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    const tr_replay_authority *self = user;
    const proxy *held = find(self, replica->id);
    if (!held) return;
    for (uint32_t i = 0; i < count; i++) copy_property(held->object, replica, changes[i].property);
    tr_authority_touch(self->authority, held->net, false, NULL);
}

static void on_remove(void *user, tr_replica *replica, tr_removal reason) {
    tr_replay_authority *self = user;
    proxy *held = find(self, replica->id);
    if (!held) return;
    (reason == TR_REMOVAL_TORN_OFF ? tr_authority_tear_off : tr_authority_remove)(self->authority, held->net);
    tr_vector_push(&self->removed, held->object);
    uint32_t index = tr_u64_map_swap_remove(&self->by_id, replica->id, tr_vector_last(&self->proxies).id);
    tr_vector_swap_remove(&self->proxies, index);
    if (self->game_state == replica->id) self->game_state = 0;
}

static tr_status on_call(void *user, tr_replica *replica, tr_call *call) {
    const tr_replay_authority *self = user;
    const proxy *held = find(self, replica->id);
    return held ? tr_authority_call(self->authority, held->net, call, (tr_reply){0}) : TR_ERR_NOT_FOUND;
}

tr_replay_authority *tr_replay_authority_create(tr_playback *playback) {
    const tr_replay_summary *summary = tr_playback_summary(playback);
    tr_replay_authority *self = tr_alloc(1, sizeof *self);
    self->playback = playback;
    self->authority = tr_authority_create(
        &(tr_authority_options){.schema = summary->schema,
                                .host.links = {.registry = tr_schema_registry(summary->schema), .id_of = tr_ref_as_id},
                                .tick_hz = summary->tick_hz});
    tr_replica *replica;
    for (uint32_t cursor = 0; (replica = tr_replica_set_next(tr_playback_mirror(playback), &cursor));) {
        on_spawn(self, replica);
    }
    return self;
}

static void free_removed(tr_replay_authority *self) {
    while (self->removed.count) {
        tr_object *object = tr_vector_pop(&self->removed);
        tr_object_deinit(object);
        free(object);
    }
}

void tr_replay_authority_destroy(tr_replay_authority *self) {
    if (!self) return;
    tr_authority_destroy(self->authority);
    for (uint32_t i = 0; i < self->proxies.count; i++) tr_vector_push(&self->removed, self->proxies.items[i].object);
    free_removed(self);
    tr_vector_free(&self->removed);
    tr_vector_free(&self->proxies);
    tr_u64_map_free(&self->by_id);
    free(self);
}

void tr_replay_authority_admit(tr_replay_authority *self, tr_connection *connection) {
    tr_connection_attach(connection, self->authority);
    tr_connection_announce_player(connection, &(tr_player_ids){.game_state = self->game_state});
}

tr_status tr_replay_authority_tick(tr_replay_authority *self, uint64_t tick, uint64_t last_tick, tr_error *error) {
    const tr_replica_set_listener listener = {
        .user = self, .on_spawn = on_spawn, .on_update = on_update, .on_remove = on_remove, .on_call = on_call};
    tr_status status = tr_playback_advance(self->playback, TR_MIN(tick, last_tick), &listener, error);
    tr_authority_publish(self->authority, tick);
    tr_authority_update_relevancy(self->authority);
    free_removed(self);
    return status;
}
