/* check_writes: finds a write through a pointer that was kept from an earlier tick, which no touch announced. */

#include "replication/authority/publish.h"

static void report_write(tr_authority *authority, tr_net_index net, const tr_property *property) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    authority->stats.unannounced_writes++;
    tr_authority_report(
        authority, NULL,
        "%s.%s of %s was written through a kept pointer; edit the object again in each tick that writes it",
        net_object->layout->cls->name, property->name, tr_id_format(net_object->id).text);
    tr_authority_force(authority, net);
}

static void check_object(tr_authority *authority, tr_net_index net) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    const tr_class *cls = net_object->layout->cls;
    while (authority->last_seen.count <= net) tr_vector_push(&authority->last_seen, NULL);
    tr_object **last_seen = &authority->last_seen.items[net];
    if (!*last_seen) {
        *last_seen = tr_alloc(1, cls->size);
        tr_object_init(cls, *last_seen);
    }
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        const void *value = (const char *)net_object->object + property->offset;
        void *seen = (char *)*last_seen + property->offset;
        if (!(property->flags & TR_PROPERTY_REPLICATED) || tr_value_equal(property->type, seen, value)) continue;
        if (!(net_object->flags & TR_NET_TOUCHED)) report_write(authority, net, property);
        tr_value_copy(property->type, seen, value);
    }
    net_object->flags &= ~(uint32_t)TR_NET_TOUCHED;
}

void tr_authority_check_writes(tr_authority *authority) {
    for (tr_net_index net = 1; net < authority->net_objects.count; net++) {
        if (tr_net_object_at(authority, net)->object) check_object(authority, net);
    }
}

void tr_net_object_free_shadow(tr_authority *authority, tr_net_index net) {
    if (net >= authority->last_seen.count || !authority->last_seen.items[net]) return;
    tr_object_deinit(authority->last_seen.items[net]);
    free(authority->last_seen.items[net]);
    authority->last_seen.items[net] = NULL;
}
