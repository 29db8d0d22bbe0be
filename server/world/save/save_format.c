#include "server/world/save/save_format.h"

static const struct {
    uint16_t flags;
    unsigned saved;
} FLAGS[] = {
    {TR_FLAG_TORN_OFF, TR_SAVED_TORN_OFF}, {TR_FLAG_ENDS_WITH_PAWN, TR_SAVED_ENDS_WITH_PAWN},
    {TR_FLAG_GIVEN, TR_SAVED_GIVEN},       {TR_FLAG_AUTONOMOUS, TR_SAVED_AUTONOMOUS},
    {TR_FLAG_PHYSICS, TR_SAVED_PHYSICS},   {TR_FLAG_SETS_UP, TR_SAVED_SETS_UP},
};

uint16_t tr_flags_from_saved(unsigned saved) {
    uint16_t flags = 0;
    for (size_t i = 0; i < TR_COUNT(FLAGS); i++) flags |= saved & FLAGS[i].saved ? FLAGS[i].flags : 0;
    return flags;
}

unsigned tr_flags_to_saved(uint16_t flags) {
    unsigned saved = 0;
    for (size_t i = 0; i < TR_COUNT(FLAGS); i++) saved |= flags & FLAGS[i].flags ? FLAGS[i].saved : 0;
    return saved;
}

uint64_t tr_save_basis(const tr_game *game, const tr_level *level) {
    uint64_t basis = tr_fingerprint_text(game->options.build ^ level->fingerprint, level->mode->name);
    for (uint32_t i = 0; i < game->options.setting_count; i++) {
        const tr_game_setting *setting = &game->options.settings[i];
        basis += tr_fingerprint_text(tr_fingerprint_text(0, setting->key), setting->value);
    }
    return basis;
}

typedef struct layout {
    const tr_property *const *properties;
    uint32_t count;
    uint32_t begin, end, align; /* of the bytes that they lie in */
} layout;

static bool has_unsaved_members(layout of, tr_gaps *padding);

/* Whether the bytes from `at` up to `next` are more than alignment asks for. */
static bool is_more_than_padding(uint32_t at, uint32_t next, uint32_t align, tr_gaps *padding) {
    if (next > at && padding) tr_vector_push(padding, (tr_gap){at, next - at});
    return next > at && next - at >= align;
}

static bool is_unsaved(const tr_property *property) {
    const tr_type *type = property->type;
    if (tr_property_is_transient(property)) return true;
    if (type->kind != TR_KIND_STRUCT) return false;
    const tr_struct *members = type->structure;
    return has_unsaved_members((layout){members->properties, members->property_count, 0, type->size, type->align},
                               NULL);
}

static bool has_unsaved_members(layout of, tr_gaps *padding) {
    uint32_t at = of.begin;
    for (uint32_t i = 0; i < of.count; i++) {
        const tr_property *property = of.properties[i];
        if (is_unsaved(property) || is_more_than_padding(at, property->offset, property->type->align, padding))
            return true;
        at = property->offset + property->type->size;
    }
    return is_more_than_padding(at, of.end, of.align, padding);
}

bool tr_class_has_unsaved_state(const tr_class *cls, tr_gaps *padding) {
    const tr_registry *engine = tr_module_registry(tr_engine_module(), NULL);
    for (; tr_registry_find_class(engine, cls->name) != cls; cls = cls->parent) {
        uint32_t inherited = cls->parent->property_count;
        layout own = {cls->properties + inherited, cls->property_count - inherited, cls->parent->size, cls->size,
                      cls->align};
        if (has_unsaved_members(own, padding)) return true;
    }
    return false;
}
