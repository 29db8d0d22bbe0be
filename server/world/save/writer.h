/* What the files that write a save share. */
#pragma once

#include "server/world/save/save_format.h"

typedef struct tr_class_plan {
    TR_VECTOR(const tr_property *) properties; /* all that are not Transient */
    tr_gaps padding;
    bool is_transient;
} tr_class_plan;

struct tr_save_plan {
    tr_string description;
    TR_VECTOR(tr_class_plan) classes; /* by index */
    const tr_function *resume;        /* of some graph class, if there is one */
};

typedef struct tr_save_writer {
    const tr_save_plan *plan;
    const tr_world *world;
    tr_string *out;
    tr_links links;                     /* gives a save's ids */
    TR_VECTOR(const tr_object *) plain; /* the plain objects that have been named so far */
    tr_u64_map numbers;                 /* of those, and of references that have lapsed, by reference */
    uint32_t lapsed_count;
    TR_VECTOR(const tr_property *) played, constructed; /* scratch */
} tr_save_writer;

/* save_write.c */
bool tr_save_holds(const tr_save_writer *to, const void *object);
/* A plain object that is named so is saved too. */
void tr_save_write_ref(tr_save_writer *to, tr_ref ref);
void tr_save_write_refs(tr_save_writer *to, const tr_ref *refs, uint32_t count);
/* Writes the key, and gives where the value goes. */
tr_string *tr_save_field(const tr_save_writer *to, const char *key);

/* write_objects.c */
void tr_save_write_actors(tr_save_writer *to);
void tr_save_write_destroyed(tr_save_writer *to);
/* Last, since everything else may name one. */
void tr_save_write_plain_objects(tr_save_writer *to);
