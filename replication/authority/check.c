/* check_writes: finds a write through a pointer that was kept from an earlier tick, which no touch announced. */
#include "replication/authority/subject.h"

static void report_write(tr_authority *authority, tr_net_index net, const tr_property *property) {
    const tr_subject *subject = tr_subject_at(authority, net);
    authority->stats.unannounced_writes++;
    tr_authority_report(
        authority, NULL,
        "%s.%s of %s was written through a kept pointer; edit the object again in each tick that writes it",
        subject->layout->cls->name, property->name, tr_id_format(subject->id).text);
    tr_authority_force(authority, net);
}

static void check_subject(tr_authority *authority, tr_net_index net) {
    tr_subject *subject = tr_subject_at(authority, net);
    const tr_class *cls = subject->layout->cls;
    while (authority->shadows.count <= net) tr_vector_push(&authority->shadows, NULL);
    tr_object **shadow = &authority->shadows.items[net];
    if (!*shadow) {
        *shadow = tr_alloc(1, cls->size);
        tr_object_init(cls, *shadow);
    }
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        const void *value = (const char *)subject->object + property->offset;
        void *seen = (char *)*shadow + property->offset;
        if (!(property->flags & TR_PROPERTY_REPLICATED) || tr_value_equal(property->type, seen, value)) continue;
        if (!(subject->flags & TR_SUBJECT_TOUCHED)) report_write(authority, net, property);
        tr_value_copy(property->type, seen, value);
    }
    subject->flags &= ~(uint32_t)TR_SUBJECT_TOUCHED;
}

void tr_authority_check_writes(tr_authority *authority) {
    for (tr_net_index net = 1; net < authority->subjects.count; net++) {
        if (tr_subject_at(authority, net)->object) check_subject(authority, net);
    }
}

void tr_subject_free_shadow(tr_authority *authority, tr_net_index net) {
    if (net >= authority->shadows.count || !authority->shadows.items[net]) return;
    tr_object_deinit(authority->shadows.items[net]);
    free(authority->shadows.items[net]);
    authority->shadows.items[net] = NULL;
}
