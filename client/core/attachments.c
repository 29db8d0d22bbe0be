#include "client/core/attachments.h"

#include <assert.h>

#include "client/core/internal.h"

static uint32_t offset_of(const tr_class *cls, const char *name, const char *type) {
    const tr_property *property = tr_class_find_property(cls, name);
    return property && strcmp(property->type->name, type) == 0 ? property->offset : 0;
}

static tr_place_fields fields_of_class(const tr_class *cls, const tr_class *scene_component) {
    tr_place_fields fields = {.actor = offset_of(cls, "actor", "ref<tr_actor>"),
                              .component_name = offset_of(cls, "component_name", "name")};
    if (scene_component && tr_class_is(cls, scene_component)) {
        fields.relative = offset_of(cls, "relative", "tr_transform");
        fields.attach_parent = offset_of(cls, "attach_parent", "ref<tr_scene_component>");
    } else {
        fields.location = offset_of(cls, "location", "tr_vec3");
        fields.rotation = offset_of(cls, "rotation", "tr_rotation");
        fields.attach_parent = offset_of(cls, "attach_parent", "ref<tr_actor>");
        fields.attach_socket = offset_of(cls, "attach_socket", "name");
    }
    return fields;
}

void tr_attachments_init(tr_attachments *attachments, const tr_registry *types) {
    assert(!attachments->fields);
    const tr_class *scene_component = tr_registry_find_class(types, "tr_scene_component");
    attachments->first_free = TR_NONE;
    attachments->class_count = tr_registry_class_count(types);
    attachments->fields = tr_alloc(attachments->class_count, sizeof *attachments->fields);
    for (uint32_t i = 0; i < attachments->class_count; i++) {
        attachments->fields[i] = fields_of_class(tr_registry_class_at(types, i), scene_component);
    }
}

void tr_attachments_free(tr_attachments *attachments) {
    free(attachments->fields);
    tr_vector_free(&attachments->links);
    tr_u64_map_free(&attachments->first_by_actor);
    *attachments = (tr_attachments){0};
}

static const tr_place_fields *fields_of(const tr_attachments *attachments, const tr_replica *replica) {
    assert(replica->cls->index < attachments->class_count);
    return &attachments->fields[replica->cls->index];
}

static const void *field_at(const tr_replica *replica, uint32_t offset) {
    return (const char *)replica->object + offset;
}

static tr_id id_at(const tr_replica *replica, uint32_t offset) {
    return offset ? ((const tr_ref *)field_at(replica, offset))->bits : 0;
}

static uint32_t name_at(const tr_replica *replica, uint32_t offset) {
    return offset ? ((const tr_name *)field_at(replica, offset))->id : 0;
}

/* 0 unless the replica is a component. A component keeps its actor for life. */
static tr_id actor_of(const tr_attachments *attachments, const tr_replica *replica) {
    const tr_place_fields *fields = fields_of(attachments, replica);
    return fields->component_name ? id_at(replica, fields->actor) : 0;
}

void tr_attachments_add(tr_attachments *attachments, const tr_replica *replica) {
    tr_id actor = actor_of(attachments, replica);
    if (!actor) return;

    if (attachments->first_free == TR_NONE) {
        attachments->first_free = attachments->links.count;
        tr_vector_push(&attachments->links, (tr_component_link){.next = TR_NONE});
    }
    uint32_t index = attachments->first_free;
    attachments->first_free = attachments->links.items[index].next;
    attachments->links.items[index] =
        (tr_component_link){replica->id, tr_u64_map_get(&attachments->first_by_actor, actor)};
    tr_u64_map_put(&attachments->first_by_actor, actor, index);
}

void tr_attachments_remove(tr_attachments *attachments, const tr_replica *replica) {
    tr_id actor = actor_of(attachments, replica);
    if (!actor) return;

    tr_component_link *links = attachments->links.items;
    uint32_t first = tr_u64_map_get(&attachments->first_by_actor, actor), *at = &first;
    while (*at != TR_NONE && links[*at].component != replica->id) at = &links[*at].next;
    if (*at == TR_NONE) return;

    uint32_t index = *at;
    *at = links[index].next;
    links[index].next = attachments->first_free;
    attachments->first_free = index;
    if (first == TR_NONE) {
        tr_u64_map_remove(&attachments->first_by_actor, actor);
    } else {
        tr_u64_map_put(&attachments->first_by_actor, actor, first);
    }
}

/* The actor's component of that name, or else the actor. */
static tr_id find_socket(const tr_client *client, tr_id actor, uint32_t name) {
    const tr_attachments *attachments = &client->attachments;
    uint32_t index = name ? tr_u64_map_get(&attachments->first_by_actor, actor) : TR_NONE;
    for (; index != TR_NONE; index = attachments->links.items[index].next) {
        const tr_replica *component = tr_client_find(client, attachments->links.items[index].component);
        if (component && name_at(component, fields_of(attachments, component)->component_name) == name) {
            return component->id;
        }
    }
    return actor;
}

bool tr_client_read_place(const tr_client *client, const tr_replica *replica, tr_transform *relative, tr_id *parent) {
    if (!replica) return false;
    const tr_place_fields *fields = fields_of(&client->attachments, replica);
    *parent = id_at(replica, fields->attach_parent);

    if (fields->relative) {
        *relative = *(const tr_transform *)field_at(replica, fields->relative);
        if (!*parent) *parent = id_at(replica, fields->actor);
        return *parent != 0;
    }
    if (!fields->location || !fields->rotation) return false;
    const tr_vec3 *location = field_at(replica, fields->location);
    const tr_rotation *rotation = field_at(replica, fields->rotation);
    *relative = (tr_transform){*location, *rotation, {1, 1, 1}};
    if (*parent) *parent = find_socket(client, *parent, name_at(replica, fields->attach_socket));
    return true;
}

bool tr_client_locate(const tr_client *client, const tr_replica *replica, tr_transform *transform) {
    tr_id parent;
    if (!tr_client_read_place(client, replica, transform, &parent)) return false;

    for (int depth = 0; parent && depth < TR_ATTACHMENT_DEPTH_MAX; depth++) {
        tr_transform outer;
        if (!tr_client_read_place(client, tr_client_find(client, parent), &outer, &parent)) return false;
        *transform = tr_transform_compose(&outer, transform);
    }
    return parent == 0;
}
