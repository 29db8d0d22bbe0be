#include "server/world/save/save_format.h"

static const struct {
    uint16_t engine;
    unsigned saved;
} FLAGS[] = {
    {TR_FLAG_TORN_OFF, TR_SAVED_TORN_OFF},
    {TR_FLAG_ENDS_WITH_PAWN, TR_SAVED_ENDS_WITH_PAWN},
    {TR_FLAG_GIVEN, TR_SAVED_GIVEN},
};

uint16_t tr_flags_from_saved(unsigned saved) {
    uint16_t engine = 0;
    for (size_t i = 0; i < TR_COUNT(FLAGS); i++) engine |= saved & FLAGS[i].saved ? FLAGS[i].engine : 0;
    return engine;
}

unsigned tr_flags_to_saved(uint16_t engine) {
    unsigned saved = 0;
    for (size_t i = 0; i < TR_COUNT(FLAGS); i++) saved |= engine & FLAGS[i].engine ? FLAGS[i].saved : 0;
    return saved;
}

uint32_t *tr_placement_ordinals(const tr_level *level) {
    uint32_t *ordinals = tr_alloc(level->placements.count + 1, sizeof *ordinals);
    tr_u64_map latest = {0};
    for (uint32_t i = 0; i < level->placements.count; i++) {
        const tr_placement *placement = &level->placements.items[i];
        if (placement->name.id || placement->actor != TR_NONE) continue;
        uint32_t before = tr_u64_map_get(&latest, placement->cls->index);
        ordinals[i] = before == TR_NONE ? 0 : before + 1;
        tr_u64_map_put(&latest, placement->cls->index, ordinals[i]);
    }
    tr_u64_map_free(&latest);
    return ordinals;
}

bool tr_type_is_of_references(const tr_type *type) {
    if (type->kind == TR_KIND_REF) return true;
    return type->element &&
           (tr_type_is_of_references(type->element) || (type->key && tr_type_is_of_references(type->key)));
}
