/* Where replicas are, through what they are attached to. The engine's classes reach a client only as descriptions, so
 * their properties are found by name, once for each schema. */
#pragma once

#include <troupe/client.h>

#include "base/memory.h"
#include "base/u64_map.h"

enum { TR_ATTACHMENT_DEPTH_MAX = 64 }; /* parents arrive one by one, so for a moment they may even form a cycle */

/* Offsets into an object of one class. 0 stands for a property that it lacks, since a tr_object comes first. */
typedef struct tr_place_fields {
    uint32_t location, rotation, attach_socket; /* an actor's */
    uint32_t relative, actor, component_name;   /* a component's */
    uint32_t attach_parent;                     /* either's */
} tr_place_fields;

typedef struct tr_component_link {
    tr_id component;
    uint32_t next; /* of the same actor, or in the free list; TR_NONE for none */
} tr_component_link;

typedef struct tr_attachments {
    tr_place_fields *fields; /* by class index */
    uint32_t class_count;
    /* Each actor's components are chained, so that finding a socket by name looks at those alone. */
    TR_VECTOR(tr_component_link) links;
    uint32_t first_free;
    tr_u64_map first_by_actor;
} tr_attachments;

void tr_attachments_init(tr_attachments *attachments, const tr_registry *types);
void tr_attachments_free(tr_attachments *attachments);
void tr_attachments_add(tr_attachments *attachments, const tr_replica *replica);
void tr_attachments_remove(tr_attachments *attachments, const tr_replica *replica);

/* One link of an attachment chain. `parent` is 0 if `relative` is from the world's origin. */
bool tr_client_read_place(const tr_client *client, const tr_replica *replica, tr_transform *relative, tr_id *parent);
