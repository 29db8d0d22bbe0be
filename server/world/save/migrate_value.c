/* Reads values that were written with the saved types into the game's. It is the value that must fit, not its type, so
 * an integer may even narrow while every saved number is small enough. */
#include <float.h>
#include <math.h>
#include <troupe/compatible.h>

#include "reflect/match.h"
#include "server/world/save/migration.h"

enum { DEPTH_MAX = 1024 };

typedef struct reader {
    tr_migration *migration;
    tr_unpacker *in;
    const tr_links *links;
    const tr_class *cls; /* these two name the place of a loss, as they were saved */
    const tr_property *property;
    unsigned depth;
} reader;

/* False if the value was left as it was. */
static bool read_value(reader *from, const tr_type *former, const tr_type *type, void *value);

static bool was_promised(const reader *from) {
    return !from->migration->keeps_only_save_game || from->property->flags & TR_PROPERTY_SAVE_GAME;
}

#define LOSE(from, format, ...)                                                                     \
    (was_promised(from) ? tr_migration_lose((from)->migration, "%s.%s: " format, (from)->cls->name, \
                                            (from)->property->name, __VA_ARGS__)                    \
                        : (void)0)

static bool mismatch(const reader *from, const tr_type *former, const tr_type *type) {
    LOSE(from, "a saved %s does not fit %s", former->name, type->name);
    return false;
}

static void *make_value(const tr_type *type) {
    void *value = tr_alloc_aligned(type->size, type->align);
    tr_value_init(type, value);
    return value;
}

static void free_value(const tr_type *type, void *value) {
    tr_value_destroy(type, value);
    free(value);
}

static bool read_members(reader *from, const tr_struct *former, const tr_struct *structure, char *value) {
    const tr_property *const *members = tr_migration_members(from->migration, former, structure);
    tr_unpack_tuple(from->in, former->property_count);
    for (uint32_t i = 0; i < former->property_count; i++) {
        const tr_property *saved = former->properties[i];
        bool was_saved = !tr_property_is_transient(saved);
        if (was_saved && members[i] && !tr_property_is_transient(members[i])) {
            read_value(from, saved->type, members[i]->type, value + members[i]->offset);
            continue;
        }
        tr_unpack_skip(from->in);
        if (was_saved)
            LOSE(from, "%s %s member %s", structure->name, members[i] ? "no longer saves its" : "has no", saved->name);
    }
    return true;
}

static bool read_entries(reader *from, const tr_type *former, const tr_type *type, tr_map *map) {
    tr_map_clear(type, map);
    uint32_t count = tr_unpack_map(from->in);
    for (uint32_t i = 0; i < count && !from->in->failed; i++) {
        void *key = make_value(type->key);
        if (read_value(from, former->key, type->key, key)) {
            read_value(from, former->element, type->element, tr_map_put(type, map, key));
        } else {
            tr_unpack_skip(from->in);
        }
        free_value(type->key, key);
    }
    return true;
}

static bool read_set(reader *from, const tr_type *former, const tr_type *type, tr_set *set) {
    tr_set_clear(type, set);
    uint32_t count = tr_unpack_array(from->in);
    for (uint32_t i = 0; i < count && !from->in->failed; i++) {
        void *item = make_value(type->element);
        bool is_repeat = read_value(from, former->element, type->element, item) && !tr_set_add(type, set, item);
        if (is_repeat && former->kind != TR_KIND_SET) LOSE(from, "%s cannot hold an item twice", type->name);
        free_value(type->element, item);
    }
    return true;
}

static bool read_array(reader *from, const tr_type *former, const tr_type *type, tr_array *array) {
    tr_array_resize(type, array, 0);
    uint32_t count = tr_unpack_array(from->in);
    for (uint32_t i = 0; i < count && !from->in->failed; i++) {
        read_value(from, former->element, type->element, tr_array_add(type, array));
    }
    return true;
}

static bool read_fixed_array(reader *from, const tr_type *former, const tr_type *type, char *items) {
    uint32_t count = tr_unpack_array(from->in);
    if (count > type->length) mismatch(from, former, type);
    for (uint32_t i = 0; i < count; i++) {
        if (i < type->length) {
            read_value(from, former->element, type->element, items + (size_t)i * type->element->size);
        } else {
            tr_unpack_skip(from->in);
        }
    }
    return true;
}

/* A number that named no entry, such as a sum of flags, is kept as it is. */
static bool read_entry(const reader *from, const tr_type *former, const tr_type *type, void *value) {
    int64_t number = tr_unpack_int(from->in);
    const tr_enum_entry *saved = tr_enum_find_value(former->enumeration, number);
    const tr_enum_entry *entry =
        saved ? tr_enum_match_entry(type->enumeration, former->enumeration, saved->name) : NULL;
    if (saved && !entry) {
        LOSE(from, "%s has no entry %s", type->name, saved->name);
        return false;
    }
    tr_value_set_int(type, value, entry ? entry->value : number);
    return true;
}

static bool read_reference(const reader *from, const tr_type *type, tr_ref *ref) {
    tr_id id = tr_unpack_uint(from->in);
    if (!id) *ref = (tr_ref){0};
    tr_status status = id ? from->links->ref_of(from->links->user, id, type->target, ref, NULL) : TR_OK;
    if (status == TR_ERR_TYPE) LOSE(from, "it names something that is not a %s", type->target->name);
    return status == TR_OK;
}

static bool read_class(const reader *from, const tr_type *type, tr_class_ref *value) {
    if (tr_unpack_nil(from->in)) {
        *value = NULL;
        return true;
    }
    tr_migration *migration = from->migration;
    const char *name = tr_unpack_text(from->in, &migration->text);
    const tr_class *cls = tr_migration_class(migration, tr_registry_find_class(migration->saved, name));
    if (!cls) cls = tr_registry_find_class(migration->game, name);
    if (cls && tr_class_is(cls, type->target)) {
        *value = cls;
        return true;
    }
    LOSE(from, "it names %s, and the game has no such %s", name, type->target->name);
    return false;
}

static bool overflows_float(tr_unpacker in) {
    double number = tr_unpack_double(&in);
    return isfinite(number) && fabs(number) > FLT_MAX;
}

static bool read_scalar(const reader *from, const tr_type *former, const tr_type *type, void *value) {
    bool overflows = former->kind == TR_KIND_DOUBLE && type->kind == TR_KIND_FLOAT && overflows_float(*from->in);
    tr_bytes bytes = tr_unpack_skip(from->in);
    if (!overflows && tr_value_from_msgpack(type, value, bytes.data, bytes.size, NULL, NULL) == TR_OK) return true;
    return mismatch(from, former, type);
}

/* Values pass only between types of one family. */
static tr_kind family_of(const tr_type *type) {
    if (type->structure) return TR_KIND_STRUCT;
    if (type->element) return type->key ? TR_KIND_MAP : TR_KIND_ARRAY;
    if (type->kind >= TR_KIND_INT8 && type->kind <= TR_KIND_DOUBLE) return TR_KIND_DOUBLE;
    return type->kind >= TR_KIND_STRING && type->kind <= TR_KIND_TEXT ? TR_KIND_STRING : type->kind;
}

static bool read_kind(reader *from, const tr_type *former, const tr_type *type, void *value) {
    switch (type->kind) {
    case TR_KIND_STRUCT:
    case TR_KIND_DELEGATE: return read_members(from, former->structure, type->structure, value);
    case TR_KIND_MAP: return read_entries(from, former, type, value);
    case TR_KIND_SET: return read_set(from, former, type, value);
    case TR_KIND_ARRAY:
    case TR_KIND_MULTICAST: return read_array(from, former, type, value);
    case TR_KIND_FIXED_ARRAY: return read_fixed_array(from, former, type, value);
    case TR_KIND_ENUM: return read_entry(from, former, type, value);
    case TR_KIND_REF: return read_reference(from, type, value);
    case TR_KIND_CLASS_REF: return read_class(from, type, value);
    /* Names from a save were the game's own, so they do not use up the allowance for those from outside. */
    case TR_KIND_NAME:
        *(tr_name *)value = tr_name_intern(tr_unpack_text(from->in, &from->migration->text));
        return true;
    default: return read_scalar(from, former, type, value);
    }
}

static bool read_value(reader *from, const tr_type *former, const tr_type *type, void *value) {
    tr_unpack_require(from->in, from->depth < DEPTH_MAX);
    if (from->in->failed) return false;
    if (family_of(former) != family_of(type)) {
        tr_unpack_skip(from->in);
        return mismatch(from, former, type);
    }
    from->depth++;
    bool was_read = read_kind(from, former, type, value);
    from->depth--;
    return was_read;
}

/* What would load, and be left out of the next save, is as lost as what has no place. */
static void read_property(reader *from, const tr_class *cls, const tr_property *property, char *object) {
    if (property && tr_property_is_transient(property)) LOSE(from, "%s is now Transient", property->name);
    if (!property || tr_property_is_transient(property)) {
        tr_unpack_skip(from->in);
        if (!property) LOSE(from, "%s has no such property", cls->name);
        return;
    }
    void *value = object ? object + property->offset : make_value(property->type);
    read_value(from, from->property->type, property->type, value);
    if (!object) free_value(property->type, value);
}

void tr_migrate_values(tr_migration *migration, tr_unpacker *in, const tr_class *former, const tr_class *cls,
                       void *object, const tr_links *links) {
    const tr_property *const *properties = tr_migration_properties(migration, former, cls);
    reader from = {.migration = migration, .in = in, .links = links, .cls = former};
    for (uint32_t left = tr_unpack_map(in); left > 0; left--) {
        uint32_t index = tr_unpack_uint32(in);
        tr_unpack_require(in, index < former->property_count);
        if (in->failed) return;
        from.property = former->properties[index];
        read_property(&from, cls, properties[index], object);
    }
}
