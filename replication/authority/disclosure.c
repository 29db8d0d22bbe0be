#include "replication/authority/disclosure.h"

#include "replication/authority/connection_state.h"

/* More than a round trip and a resend on any playable link. */
enum { RECENT_S = 2 };

static bool is_public(const tr_authority *authority, tr_net_index net) {
    while (net) {
        const tr_policy *policy = &tr_net_object_at(authority, net)->policy;
        if (policy->flags & (TR_POLICY_RELEVANCY_HOOK | TR_POLICY_OVERRIDE_HOOK | TR_POLICY_LINE_OF_SIGHT))
            return false;
        if (policy->scope == TR_SCOPE_DISTANCE || policy->scope == TR_SCOPE_ALWAYS) return true;
        net = policy->parent;
    }
    return false;
}

tr_disclosure tr_disclosure_of(const tr_connection *connection, tr_net_index net, tr_id id) {
    const tr_authority_host *host = &connection->authority->options.host;
    if (!net) return host->is_public && host->is_public(host->user, id) ? TR_DISCLOSURE_PUBLIC : TR_DISCLOSURE_SECRET;
    uint32_t channel_id = tr_connection_find_channel(connection, net);
    if (channel_id != TR_NONE && connection->view.channels.items[channel_id].relevancy_flags & TR_RELEVANCY_WANTED)
        return TR_DISCLOSURE_SEEN;
    return is_public(connection->authority, net) ? TR_DISCLOSURE_PUBLIC : TR_DISCLOSURE_SECRET;
}

bool tr_connection_sees(const tr_connection *connection, tr_net_index net) {
    return connection->authority && net && tr_disclosure_of(connection, net, 0) == TR_DISCLOSURE_SEEN;
}

/* References in state. */

typedef struct field_filter {
    const tr_connection *connection;
    uint64_t baseline_tick;
    uint64_t next_key;      /* for withheld keys, which must differ within a container and be the same in every delta */
    tr_withheld *shareable; /* or NULL */
    bool is_private, withheld;
    bool may_reveal; /* an id was withheld, and the target of one of the object's references has come into view */
    bool revealed;   /* some target has come into view since the baseline */
} field_filter;

static void note_withheld(field_filter *filter, tr_net_index net) {
    filter->withheld = true;
    atomic_bool *was_withheld = &filter->connection->authority->extras.items[net].was_withheld;
    if (!atomic_load_explicit(was_withheld, memory_order_relaxed))
        atomic_store_explicit(was_withheld, true, memory_order_relaxed);

    tr_withheld *list = filter->shareable;
    if (!list || list->count == TR_WITHHELD_MAX) {
        filter->is_private = true;
        return;
    }
    list->any = true;
    if (net) list->nets[list->count++] = net;
}

static tr_id filter_id(void *user, tr_id id, bool is_key) {
    field_filter *filter = user;
    const tr_connection *connection = filter->connection;
    tr_net_index net = tr_authority_find(connection->authority, id);
    /* Whether a public object is also seen matters only to a reveal. */
    if (!filter->may_reveal && is_public(connection->authority, net)) return id;
    tr_disclosure disclosure = tr_disclosure_of(connection, net, id);
    if (disclosure == TR_DISCLOSURE_SEEN) {
        const tr_channel_extra *target = &connection->view.extras.items[tr_view_find(&connection->view, net)];
        filter->revealed |= tr_view_tick(&connection->view, target->since) > filter->baseline_tick;
        filter->is_private |= !is_public(connection->authority, net);
    }
    if (disclosure != TR_DISCLOSURE_SECRET) return id;
    note_withheld(filter, net);
    return is_key ? tr_id_withheld_key(filter->next_key++) : TR_ID_WITHHELD;
}

/* Keys are whole steps apart unless one was inserted between two, and those are scattered. */
static uint64_t number_for_key(uint64_t key) {
    return key / TR_KEY_STEP + (key % TR_KEY_STEP * UINT64_C(0x9e3779b97f4a7c15) >> 24);
}

/* Copies the items that are owed: those changed since the baseline, and those with an id to reveal. */
static void filter_items(field_filter *filter, const tr_net_channel *channel, const tr_field *field,
                         const tr_container_shadow *from, tr_wire_container *to) {
    bool owes_all =
        filter->baseline_tick < from->horizon_tick || !tr_condition_updates(field->condition, channel->audience);
    uint64_t owed_after = owes_all ? 0 : filter->baseline_tick, read_after = filter->may_reveal ? 0 : owed_after;
    tr_id_rewriter rewriter = {.out = &to->bytes, .replace = filter_id, .user = filter};
    for (uint32_t i = tr_container_shadow_next_changed(from, 0, read_after); i < from->list.items.count;
         i = tr_container_shadow_next_changed(from, i + 1, read_after)) {
        const tr_wire_item *item = &from->list.items.items[i];
        bool is_owed = item->changed_tick > owed_after;
        size_t start = tr_bits_size(&to->bytes);
        filter->next_key = number_for_key(item->key);
        filter->revealed = false;
        rewriter.in = tr_bits_reader(from->list.bytes.data + item->offset, item->size);
        tr_codec_rewrite_item(field->codec, &rewriter);
        if (is_owed || filter->revealed) {
            tr_wire_container_end_item(to, item->key, UINT64_MAX);
            filter->is_private |= !is_owed;
        } else {
            tr_bits_seek(&to->bytes, start);
        }
    }
}

static void filter_container(field_filter *filter, const tr_net_channel *channel, const tr_field *field,
                             const tr_container_shadow *from, tr_container_shadow *to) {
    to->keyed = from->keyed;
    to->horizon_tick = from->horizon_tick;
    to->tombstones = from->tombstones; /* borrowed, with their summary */
    to->tombstone_ticks = from->tombstone_ticks;
    tr_wire_container_clear(&to->list);
    if (from->keyed) {
        filter_items(filter, channel, field, from, &to->list);
        return;
    }
    tr_bit_reader in = tr_bits_reader(from->list.bytes.data, tr_bits_size(&from->list.bytes));
    tr_codec_rewrite(field->codec, &(tr_id_rewriter){in, &to->list.bytes, filter_id, filter});
}

const tr_shadow_field *tr_disclose_field(tr_connection *connection, uint32_t channel_id, const tr_field *field,
                                         const tr_shadow_field *shadow, uint64_t baseline_tick, tr_withheld *withheld,
                                         tr_disclosed_field *scratch) {
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    field_filter filter = {.connection = connection, .baseline_tick = baseline_tick, .shareable = withheld};
    filter.may_reveal =
        channel->relevancy_flags & TR_RELEVANCY_WITHHELD &&
        tr_view_tick(&connection->view, connection->view.extras.items[channel_id].revealed) > baseline_tick;
    scratch->shadow.changed_tick = shadow->changed_tick;
    if (field->kind == TR_FIELD_SCALAR) {
        scratch->shadow.code = shadow->code ? filter_id(&filter, shadow->code, false) : 0;
    } else {
        filter_container(&filter, channel, field, shadow->sequence, &scratch->container);
        scratch->shadow.sequence = &scratch->container;
    }
    scratch->is_private = filter.is_private;
    if (filter.withheld) channel->relevancy_flags |= TR_RELEVANCY_WITHHELD;
    return &scratch->shadow;
}

bool tr_disclosure_withhold_alike(tr_connection *connection, uint32_t channel_id, const tr_withheld *withheld) {
    for (unsigned i = 0; i < withheld->count; i++) {
        if (tr_disclosure_of(connection, withheld->nets[i], 0) != TR_DISCLOSURE_SECRET) return false;
    }
    connection->view.channels.items[channel_id].relevancy_flags |= TR_RELEVANCY_WITHHELD;
    return true;
}

void tr_disclosed_field_free(tr_disclosed_field *scratch) {
    tr_wire_container_free(&scratch->container.list);
}

static void owe_references(tr_connection *connection, uint32_t channel_id, uint64_t tick) {
    tr_net_channel *channel = tr_view_edit(&connection->view, channel_id);
    connection->view.extras.items[channel_id].revealed = tr_view_shorten(&connection->view, tick);
    channel->send_flags |= TR_SEND_REVEALING;
    if (!tr_channel_carries_state(channel)) return;
    channel->send_flags |= TR_SEND_OWED;
    tr_view_activate(&connection->view, channel_id);
}

static bool has_withheld(const tr_view *view, uint32_t channel_id) {
    return channel_id != TR_NONE && view->channels.items[channel_id].relevancy_flags & TR_RELEVANCY_WITHHELD;
}

void tr_disclosure_reveal(tr_connection *connection, uint32_t channel_id) {
    const tr_authority *authority = connection->authority;
    tr_view *view = &connection->view;
    tr_net_index net = view->channels.items[channel_id].net;
    if (!atomic_load_explicit(&authority->extras.items[net].was_withheld, memory_order_relaxed)) return;

    const tr_ref_edge *edges = authority->references.edges.items;
    tr_id id = tr_net_object_at(authority, net)->id;
    for (uint32_t at = tr_reference_index_first(&authority->references, id); at; at = edges[at].next) {
        uint32_t holder = tr_connection_find_channel(connection, (tr_net_index)edges[at].holder);
        if (has_withheld(view, holder)) owe_references(connection, holder, authority->tick);
    }
}

bool tr_disclosure_owes_field(const tr_connection *connection, uint32_t channel_id, uint32_t index,
                              uint64_t baseline_tick) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    const tr_channel_extra *extra = &connection->view.extras.items[channel_id];
    const tr_net_object *net_object = tr_net_object_at(connection->authority, channel->net);
    const tr_field *field = &net_object->layout->fields.items[index];
    uint64_t changed_tick = net_object->shadows[index].changed_tick;
    if (!field->has_refs || !changed_tick || !has_withheld(&connection->view, channel_id)) return false;
    if (tr_view_tick(&connection->view, extra->revealed) <= baseline_tick ||
        !tr_condition_shows(field->condition, channel->audience))
        return false;
    /* An initial-only field can be sent again only while it still has the value that the client was given. */
    return tr_condition_updates(field->condition, channel->audience) ||
           (changed_tick <= tr_view_tick(&connection->view, extra->since) && !channel->initial_refs_changed);
}

void tr_disclosure_acknowledge(tr_connection *connection, uint32_t channel_id, uint64_t tick) {
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    bool has_initial_refs = tr_net_object_at(connection->authority, channel->net)->layout->has_initial_refs;
    /* A client that already held the object has ignored the initial-only fields of a full record. */
    if (channel->state == TR_CHANNEL_FULL && has_initial_refs) {
        owe_references(connection, channel_id, TR_MAX(connection->authority->tick, tick + 1));
    } else if (tick >= tr_view_tick(&connection->view, connection->view.extras.items[channel_id].revealed)) {
        channel->send_flags &= (uint8_t)~TR_SEND_REVEALING;
    }
}

void tr_disclosure_note_restart(tr_connection *connection, uint32_t channel_id) {
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    const tr_net_object *net_object = tr_net_object_at(connection->authority, channel->net);
    const tr_layout *layout = net_object->layout;
    const tr_channel_extra *extra = &connection->view.extras.items[channel_id];
    for (uint32_t i = 0; layout->has_initial_refs && i < layout->fields.count; i++) {
        const tr_field *field = &layout->fields.items[i];
        bool is_initial_ref = field->has_refs && field->condition.visible != field->condition.updated;
        channel->initial_refs_changed |=
            is_initial_ref && net_object->shadows[i].changed_tick > tr_view_tick(&connection->view, extra->since);
    }
}

/* References in calls. */

static uint64_t recent_ticks(const tr_connection *connection) {
    return (uint64_t)RECENT_S * connection->options.tick_hz;
}

/* Leaving is common and looking up is rare, so this only appends, and a look-up sorts. */
void tr_disclosure_note_left(tr_connection *connection, tr_id id) {
    tr_recently_held *recent = &connection->recently_held;
    uint64_t tick = connection->authority->tick;
    if (tick >= recent->prune_tick) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < recent->objects.count; i++) {
            tr_left_object object = recent->objects.items[i];
            if (tick - object.tick <= recent_ticks(connection)) recent->objects.items[kept++] = object;
        }
        recent->objects.count = kept;
        recent->prune_tick = tick + connection->options.tick_hz;
    }
    tr_vector_push(&recent->objects, (tr_left_object){id, tick});
    recent->is_sorted = false;
}

/* By id, and then the latest first. */
static int compare_left(const void *a, const void *b) {
    const tr_left_object *first = a, *second = b;
    if (first->id != second->id) return first->id < second->id ? -1 : 1;
    return (first->tick < second->tick) - (first->tick > second->tick);
}

static bool left_within(tr_connection *connection, tr_id id, uint64_t ticks) {
    tr_recently_held *recent = &connection->recently_held;
    tr_left_object *objects = recent->objects.items;
    if (recent->objects.count && !recent->is_sorted)
        qsort(objects, recent->objects.count, sizeof *objects, compare_left);
    recent->is_sorted = true;

    uint32_t low = 0, high = recent->objects.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (objects[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < recent->objects.count && objects[low].id == id &&
           connection->authority->tick - objects[low].tick <= ticks;
}

bool tr_connection_may_name(tr_connection *connection, tr_id id) {
    tr_net_index net = tr_authority_find(connection->authority, id);
    /* Clients keep what is torn off, for as long as they like. */
    if (!net) return tr_disclosure_of(connection, 0, id) == TR_DISCLOSURE_PUBLIC;
    return tr_connection_sees(connection, net) || left_within(connection, id, recent_ticks(connection));
}

bool tr_disclose_id(tr_connection *connection, tr_net_index net, tr_id id) {
    /* A call of the tick in which an object leaves view, such as "it has vanished", may still name it. */
    return tr_disclosure_of(connection, net, id) != TR_DISCLOSURE_SECRET || left_within(connection, id, 0);
}
