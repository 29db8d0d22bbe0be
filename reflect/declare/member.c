/* Properties and enum entries, and where properties lie. */
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "reflect/declare/builder.h"

/* Inherited members take memory but no bytes, so a description's size does not bound them. */
enum { DESCRIBED_MEMBERS_MAX = 1 << 19 };

tr_status tr_build_at(tr_builder *builder, tr_status status, const char *holder, const char *member) {
    if (status == TR_OK) return TR_OK;
    return tr_fail_within(builder->error, status, "%s%s%.128s", holder, *holder && member ? "." : "",
                          member ? member : "");
}

tr_status tr_build_check_name(tr_builder *builder, const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    size_t length = name ? strspn(name, letters) : 0;
    if (length > 0 && length <= TR_IDENTIFIER_MAX && !name[length] && name[0] > '9') return TR_OK;
    return tr_fail(builder->error, TR_ERR_INVALID, "\"%.128s\" is not a C identifier of at most %d characters",
                   name ? name : "", TR_IDENTIFIER_MAX);
}

tr_status tr_build_check_count(tr_builder *builder, uint64_t count, const char *sort) {
    builder->member_total += count;
    if (builder->described && builder->member_total > DESCRIBED_MEMBERS_MAX) {
        return tr_fail(builder->error, TR_ERR_LIMIT, "the description is over the limit of %d members in all",
                       DESCRIBED_MEMBERS_MAX);
    }
    if (count <= TR_MEMBERS_MAX) return TR_OK;
    return tr_fail(builder->error, TR_ERR_LIMIT, "%" PRIu64 " %s are over the limit of %d", count, sort,
                   TR_MEMBERS_MAX);
}

tr_meta tr_build_meta(tr_builder *builder, const tr_meta *meta) {
    if (meta->count == 0) return (tr_meta){0};
    tr_meta_entry *entries = tr_registry_alloc(builder->registry, meta->count, sizeof *entries);
    for (uint32_t i = 0; i < meta->count; i++) {
        entries[i].key = tr_registry_keep_text(builder->registry, meta->entries[i].key);
        entries[i].value = tr_registry_keep_text(builder->registry, meta->entries[i].value);
    }
    return (tr_meta){entries, meta->count};
}

static uint32_t property_flags(const tr_meta *meta) {
    static const struct {
        const char *key;
        uint32_t flag;
    } specifiers[] = {
        {"Replicated", TR_PROPERTY_REPLICATED},        {"ReplicatedUsing", TR_PROPERTY_REPLICATED},
        {"NotReplicated", TR_PROPERTY_NOT_REPLICATED}, {"SaveGame", TR_PROPERTY_SAVE_GAME},
        {"VisibleAnywhere", TR_PROPERTY_READ_ONLY},    {"Transient", TR_PROPERTY_TRANSIENT},
    };
    uint32_t flags = 0;
    for (size_t i = 0; i < TR_COUNT(specifiers); i++) {
        if (tr_meta_find(meta, specifiers[i].key)) flags |= specifiers[i].flag;
    }
    return flags;
}

static bool parse_range(const char *text, double *min, double *max) {
    text = *text == '(' ? tr_number_scan(text + 1, min) : NULL;
    text = text && *text == ',' ? tr_number_scan(text + 1, max) : NULL;
    return text && strcmp(text, ")") == 0;
}

static tr_status read_number(const tr_meta *meta, const char *key, double *number, tr_error *error) {
    const char *text = tr_meta_find(meta, key);
    if (!text || tr_number_parse(text, number)) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "%s=%.64s is not a number", key, text);
}

static tr_status read_bounds(tr_property *property, tr_error *error) {
    const tr_meta *meta = &property->meta;
    const char *range = tr_meta_find(meta, "Range");
    property->min = -INFINITY;
    property->max = INFINITY;
    property->has_range = range || tr_meta_find(meta, "ClampMin") || tr_meta_find(meta, "ClampMax");
    if (range && !parse_range(range, &property->min, &property->max)) {
        return tr_fail(error, TR_ERR_INVALID, "Range=%.64s is not of the form (MIN, MAX)", range);
    }
    TR_TRY(read_number(meta, "ClampMin", &property->min, error));
    TR_TRY(read_number(meta, "ClampMax", &property->max, error));
    if (!(property->min <= property->max && property->min < INFINITY && property->max > -INFINITY)) {
        return tr_fail(error, TR_ERR_RANGE, "its range holds no number");
    }
    TR_TRY(read_number(meta, "Precision", &property->precision, error));
    if (tr_meta_find(meta, "Precision") && !(property->precision > 0 && isfinite(property->precision))) {
        return tr_fail(error, TR_ERR_RANGE, "Precision must be above 0");
    }
    return TR_OK;
}

tr_status tr_build_property(tr_builder *builder, const tr_property_decl *decl, tr_property **built) {
    TR_TRY(tr_build_check_name(builder, decl->name));
    tr_property *property = *built = tr_registry_alloc(builder->registry, 1, sizeof *property);
    property->name = tr_registry_keep_text(builder->registry, decl->name);
    property->meta = tr_build_meta(builder, &decl->meta);
    property->flags = property_flags(&property->meta);
    property->type = tr_registry_type(builder->registry, decl->type, builder->error);
    if (!property->type) return builder->error->status;
    if (property->flags & TR_PROPERTY_REPLICATED && property->flags & TR_PROPERTY_NOT_REPLICATED) {
        return tr_fail(builder->error, TR_ERR_INVALID, "it cannot be both Replicated and NotReplicated");
    }
    return read_bounds(property, builder->error);
}

tr_status tr_layout_place(tr_placer *layout, tr_property *property, uint32_t given_offset, tr_error *error) {
    const tr_type *type = property->type;
    size_t offset = layout->given_size ? given_offset : tr_align_up(layout->end, type->align);
    if (offset < layout->end || offset % type->align != 0) {
        return tr_fail(error, TR_ERR_INVALID, "offset %zu is misaligned, or overlaps the member before", offset);
    }
    size_t room = layout->given_size ? layout->given_size : TR_SIZE_MAX;
    if (offset + type->size > room) return tr_fail(error, TR_ERR_LIMIT, "it ends past %zu bytes", room);
    property->offset = (uint32_t)offset;
    layout->end = offset + type->size;
    layout->align = TR_MAX(layout->align, type->align);
    return TR_OK;
}

tr_status tr_layout_finish(const tr_placer *layout, uint32_t *size, uint32_t *align, tr_error *error) {
    *align = TR_MAX(TR_MAX(layout->align, layout->given_align), 1);
    if (*align > TR_ALIGN_MAX || *align & (*align - 1)) {
        return tr_fail(error, TR_ERR_LIMIT, "its alignment must be a power of two, up to %d", TR_ALIGN_MAX);
    }
    *size = layout->given_size ? layout->given_size : (uint32_t)tr_align_up(TR_MAX(layout->end, 1), *align);
    if (*size > TR_SIZE_MAX) return tr_fail(error, TR_ERR_LIMIT, "it is over the limit of %d bytes", TR_SIZE_MAX);
    if (*size < layout->end || *size % *align != 0) {
        return tr_fail(error, TR_ERR_INVALID, "its size, %" PRIu32 ", does not fit its members", *size);
    }
    return TR_OK;
}

static tr_status build_member(tr_builder *builder, const tr_property_decl *decl, tr_string_map *taken,
                              tr_placer *layout, const tr_property **built) {
    tr_property *property;
    TR_TRY(tr_build_property(builder, decl, &property));
    property->index = taken->entries.count;
    *built = property;
    if (!tr_string_map_add(taken, property->name, NULL)) {
        return tr_fail(builder->error, TR_ERR_EXISTS, "a property of that name is declared already");
    }
    if (property->type->flags & TR_TYPE_WILDCARD) {
        return tr_fail(builder->error, TR_ERR_TYPE, "only a parameter can be a wildcard");
    }
    TR_TRY(tr_build_layout(builder, property->type));
    return tr_layout_place(layout, property, decl->offset, builder->error);
}

tr_status tr_build_members(tr_builder *builder, const char *holder, const tr_property_decl *decls, uint32_t count,
                           const tr_property **list, uint32_t first, tr_placer *layout) {
    tr_string_map taken = {0};
    for (uint32_t i = 0; i < first; i++) tr_string_map_add(&taken, list[i]->name, NULL);
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < count && status == TR_OK; i++) {
        status = build_member(builder, &decls[i], &taken, layout, &list[first + i]);
        tr_build_at(builder, status, holder, decls[i].name);
    }
    tr_string_map_free(&taken);
    return status;
}

static tr_status lay_out_struct(tr_builder *builder, tr_type_record *record) {
    const tr_struct_decl *decl = record->decl;
    tr_type *type = &record->type;
    TR_TRY(tr_build_at(builder, tr_build_check_count(builder, decl->property_count, "members"), type->name, NULL));
    const tr_property **list = tr_registry_alloc(builder->registry, decl->property_count, sizeof *list);
    tr_placer layout = {.given_size = decl->size, .given_align = decl->align};
    TR_TRY(tr_build_members(builder, type->name, decl->properties, decl->property_count, list, 0, &layout));
    TR_TRY(
        tr_build_at(builder, tr_layout_finish(&layout, &type->size, &type->align, builder->error), type->name, NULL));

    tr_struct *structure = (tr_struct *)type->structure;
    structure->properties = list;
    structure->property_count = decl->property_count;
    type->flags = TR_TYPE_PLAIN;
    for (uint32_t i = 0; i < decl->property_count; i++) {
        if (!(list[i]->type->flags & TR_TYPE_PLAIN)) type->flags &= ~(uint32_t)TR_TYPE_PLAIN;
        type->flags |= list[i]->type->flags & TR_TYPE_HAS_REFS;
        record->nesting = TR_MAX(record->nesting, tr_type_record_of(list[i]->type)->nesting + 1);
    }
    record->layout = TR_DONE;
    return TR_OK;
}

static tr_status too_deep(tr_builder *builder, const tr_type *type) {
    return tr_fail(builder->error, TR_ERR_LIMIT, "%s nests more than %d deep", type->name, TR_NESTING_MAX);
}

tr_status tr_build_layout(tr_builder *builder, const tr_type *type) {
    tr_type_record *record = tr_type_record_of(type);
    if (record->layout == TR_DONE) return TR_OK;
    if (record->layout == TR_UNDER_WAY) {
        return tr_fail(builder->error, TR_ERR_INVALID, "%s contains itself; hold it in an array instead", type->name);
    }
    if (builder->nesting > TR_NESTING_MAX) return too_deep(builder, type);
    record->layout = TR_UNDER_WAY;
    builder->nesting++;
    TR_TRY(type->structure ? lay_out_struct(builder, record) : tr_build_layout(builder, type->element));
    if (!type->structure) TR_TRY(tr_fixed_array_lay_out(record, builder->error));
    builder->nesting--;
    return record->nesting <= TR_NESTING_MAX ? TR_OK : too_deep(builder, type);
}

static tr_status build_entry(tr_builder *builder, const tr_enum_entry_decl *decl, const tr_type *type,
                             tr_string_map *taken, const tr_enum_entry **built) {
    TR_TRY(tr_build_check_name(builder, decl->name));
    if (!tr_string_map_add(taken, decl->name, NULL)) {
        return tr_fail(builder->error, TR_ERR_EXISTS, "an entry of that name is declared already");
    }
    if (!tr_type_holds_int(type, (uint64_t)decl->value, decl->value < 0)) {
        return tr_fail(builder->error, TR_ERR_RANGE, "%" PRId64 " does not fit %" PRIu32 " bytes", decl->value,
                       type->size);
    }
    tr_enum_entry *entry = tr_registry_alloc(builder->registry, 1, sizeof *entry);
    entry->name = tr_registry_keep_text(builder->registry, decl->name);
    entry->value = decl->value;
    entry->meta = tr_build_meta(builder, &decl->meta);
    entry->display_name = tr_meta_find(&entry->meta, "DisplayName");
    if (!entry->display_name) entry->display_name = entry->name;
    *built = entry;
    return TR_OK;
}

static tr_status size_enum(tr_builder *builder, const tr_enum_decl *decl, tr_type *type) {
    type->size = type->align = decl->size ? decl->size : 4;
    if (type->size > 8 || type->size & (type->size - 1)) {
        return tr_fail(builder->error, TR_ERR_INVALID, "an enum takes 1, 2, 4 or 8 bytes, not %" PRIu32, type->size);
    }
    type->flags = TR_TYPE_PLAIN;
    for (uint32_t i = 0; i < decl->entry_count; i++) {
        if (decl->entries[i].value < 0 || type->size == 8) type->flags |= TR_TYPE_SIGNED;
    }
    if (decl->entry_count == 0) return tr_fail(builder->error, TR_ERR_INVALID, "an enum needs an entry");
    return tr_build_check_count(builder, decl->entry_count, "entries");
}

tr_status tr_build_enum(tr_builder *builder, const tr_enum_decl *decl, tr_type *type) {
    TR_TRY(tr_build_at(builder, size_enum(builder, decl, type), type->name, NULL));
    const tr_enum_entry **entries = tr_registry_alloc(builder->registry, decl->entry_count, sizeof *entries);
    tr_enum *enumeration = tr_registry_alloc(builder->registry, 1, sizeof *enumeration);
    *enumeration = (tr_enum){type->name, type, entries, decl->entry_count, tr_build_meta(builder, &decl->meta)};
    type->enumeration = enumeration;

    tr_string_map taken = {0};
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < decl->entry_count && status == TR_OK; i++) {
        status = build_entry(builder, &decl->entries[i], type, &taken, &entries[i]);
        tr_build_at(builder, status, type->name, decl->entries[i].name);
    }
    tr_string_map_free(&taken);
    return status;
}
