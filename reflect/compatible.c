#include <troupe/compatible.h>

#include "base/error_path.h"
#include "reflect/match.h"
#include "reflect/value_internal.h"

/* The pairs of structs already compared, or being compared: a struct may hold itself through a container. */
typedef struct checker {
    tr_u64_map seen;
    tr_error *error;
    bool placed;
} checker;

static tr_status check_types(checker *check, const tr_type *to, const tr_type *from, int depth);

static tr_status mismatch(const checker *check, const tr_type *to, const tr_type *from) {
    return tr_fail(check->error, TR_ERR_TYPE, "%s cannot be read as %s", from->name, to->name);
}

static bool widens(const tr_type *to, const tr_type *from) {
    bool to_signed = to->flags & TR_TYPE_SIGNED, from_signed = from->flags & TR_TYPE_SIGNED;
    return to_signed == from_signed ? to->size >= from->size : to_signed && to->size > from->size;
}

/* A type that was renamed is still known by what it holds. */
static bool enums_related(const tr_enum *to, const tr_enum *from) {
    for (uint32_t i = 0; i < to->entry_count; i++) {
        if (tr_enum_match_entry(from, to, to->entries[i]->name)) return true;
    }
    return false;
}

static tr_status check_members(checker *check, const tr_type *to, const tr_type *from, int depth) {
    uint64_t pair = tr_hash_mix(tr_hash_mix(1, (uintptr_t)to), (uintptr_t)from);
    if (tr_u64_map_get(&check->seen, pair) != TR_NONE) return TR_OK;
    tr_u64_map_put(&check->seen, pair, 0);

    bool related = strcmp(to->name, from->name) == 0;
    for (uint32_t i = 0; i < to->structure->property_count; i++) {
        const tr_property *member = to->structure->properties[i];
        const tr_property *source = tr_struct_match_property(from->structure, to->structure, member->name);
        if (!source) continue;
        related = true;
        tr_status status = check_types(check, member->type, source->type, depth + 1);
        if (status != TR_OK) return tr_fail_in_member(check->error, status, &check->placed, member->name);
    }
    return related ? TR_OK : mismatch(check, to, from);
}

static tr_status check_types(checker *check, const tr_type *to, const tr_type *from, int depth) {
    if (to == from) return TR_OK;
    if (depth > TR_DEPTH_MAX) return tr_fail(check->error, TR_ERR_LIMIT, "nested more than %d deep", TR_DEPTH_MAX);
    if (tr_type_is_integer(to) && tr_type_is_integer(from)) return widens(to, from) ? TR_OK : mismatch(check, to, from);
    if (tr_type_is_real(to) && tr_type_is_real(from)) return TR_OK;
    if (tr_type_is_textual(to) && tr_type_is_textual(from)) return TR_OK;
    if (to->kind != from->kind || to->length < from->length) return mismatch(check, to, from);
    if (to->enumeration && !enums_related(to->enumeration, from->enumeration)) return mismatch(check, to, from);
    if (to->structure) return check_members(check, to, from, depth);
    if (to->key) TR_TRY(check_types(check, to->key, from->key, depth + 1));
    return to->element ? check_types(check, to->element, from->element, depth + 1) : TR_OK;
}

tr_status tr_type_check_compatible(const tr_type *to, const tr_type *from, tr_error *error) {
    checker check = {.error = error};
    tr_status status = check_types(&check, to, from, 0);
    tr_u64_map_free(&check.seen);
    return status;
}

static tr_status check_value_passes(const tr_property *to, const tr_property *from, tr_error *error) {
    tr_status status = tr_type_check_compatible(to->type, from->type, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "%s", to->name);
}

static const char *rpc_kind(const tr_function *function) {
    if (function->flags & TR_FUNCTION_SERVER) return "a Server RPC";
    if (function->flags & TR_FUNCTION_CLIENT) return "a Client RPC";
    return function->flags & TR_FUNCTION_MULTICAST ? "a NetMulticast RPC" : "a local function";
}

tr_status tr_function_check_compatible(const tr_function *callee, const tr_function *caller, tr_error *error) {
    if ((callee->flags ^ caller->flags) & TR_FUNCTION_RPC) {
        return tr_fail(error, TR_ERR_TYPE, "%s cannot be called as %s", rpc_kind(callee), rpc_kind(caller));
    }
    for (uint32_t i = 0; i < callee->param_count; i++) {
        const tr_property *param = callee->params[i], *given = tr_function_match_param(caller, callee, param->name);
        if (given) TR_TRY(check_value_passes(param, given, error));
        if (given || param->default_value || (param->flags & TR_PARAM_WRITTEN) == TR_PARAM_OUT) continue;
        return tr_fail(error, TR_ERR_TYPE, "%s: the caller does not give it, and it has no default", param->name);
    }
    if (!caller->result) return TR_OK;
    if (!callee->result) return tr_fail(error, TR_ERR_TYPE, "the caller expects a result, and there is none");
    return check_value_passes(caller->result, callee->result, error);
}

static const tr_enum_entry *same_entry(const tr_type *to_type, const tr_type *from_type, const void *from) {
    const tr_enum_entry *entry = tr_enum_find_value(from_type->enumeration, tr_value_get_int(from_type, from));
    return entry ? tr_enum_match_entry(to_type->enumeration, from_type->enumeration, entry->name) : NULL;
}

static void convert_members(const tr_struct *to_struct, void *to, const tr_struct *from_struct, const void *from,
                            const tr_registry *registry) {
    for (uint32_t i = 0; i < to_struct->property_count; i++) {
        const tr_property *member = to_struct->properties[i];
        const tr_property *source = tr_struct_match_property(from_struct, to_struct, member->name);
        if (!source) continue;
        tr_value_convert(member->type, tr_member_at(to, member), source->type, tr_member_at(from, source), registry);
    }
}

static void convert_elements(const tr_type *to_type, void *to, const tr_type *from_type, const void *from,
                             const tr_registry *registry) {
    tr_sequence_view source = tr_sequence_of(from_type, from);
    if (to_type->kind != TR_KIND_FIXED_ARRAY) {
        /* Afresh, or an element would keep members of whichever one had its index before. */
        tr_array_resize(to_type, to, 0);
        tr_array_resize(to_type, to, source.count);
    }
    tr_sequence_view target = tr_sequence_of(to_type, to);
    for (uint32_t i = 0; i < TR_MIN(source.count, target.count); i++) {
        tr_value_convert(to_type->element, tr_sequence_element(&target, i), from_type->element,
                         tr_sequence_element(&source, i), registry);
    }
}

static void convert_entries(const tr_type *to_type, tr_map *to, const tr_type *from_type, const tr_map *from,
                            const tr_registry *registry) {
    const tr_type *to_key = to_type->key ? to_type->key : to_type->element;
    const tr_type *from_key = from_type->key ? from_type->key : from_type->element;
    tr_sequence_view source = tr_sequence_of(from_type, from);
    tr_map_clear(to_type, to);
    for (uint32_t i = 0; i < source.count; i++) {
        const void *source_key = tr_sequence_key(&source, i);
        /* An entry that `to` has no key for must not land on another. */
        if (to_key->enumeration && !same_entry(to_key, from_key, source_key)) continue;
        tr_scratch key;
        tr_value_init(to_key, tr_scratch_begin(&key, to_key));
        tr_value_convert(to_key, key.value, from_key, source_key, registry);
        void *value = to_type->key ? tr_map_put(to_type, to, key.value) : tr_map_put_zeroed(to_type, to, key.value);
        if (to_type->key) {
            tr_value_convert(to_type->element, value, from_type->element, tr_sequence_element(&source, i), registry);
        }
        tr_scratch_end(&key);
    }
}

static void convert_scalar(const tr_type *to_type, void *to, const tr_type *from_type, const void *from,
                           const tr_registry *registry) {
    if (tr_type_is_textual(to_type)) {
        tr_string text = tr_value_get_string(from_type, from);
        if (to_type->kind == TR_KIND_NAME) tr_name_intern_untrusted(text.data, text.length, to, NULL);
        if (to_type->kind != TR_KIND_NAME) tr_string_set_bytes(to, text.data, text.length);
    } else if (tr_type_is_real(to_type)) {
        tr_value_set_real(to_type, to, tr_value_get_real(from_type, from));
    } else if (to_type->enumeration) {
        const tr_enum_entry *entry = same_entry(to_type, from_type, from);
        if (entry) tr_value_set_int(to_type, to, entry->value);
    } else if (to_type->kind == TR_KIND_CLASS_REF) {
        const tr_class *cls = *(const tr_class_ref *)from;
        cls = cls ? tr_registry_match_class(registry, tr_class_record_of(cls)->owner, cls->name) : NULL;
        *(tr_class_ref *)to = tr_class_is(cls, to_type->target) ? cls : NULL;
    } else {
        tr_value_set_int(to_type, to, tr_value_get_int(from_type, from));
    }
}

void tr_value_convert(const tr_type *to_type, void *to, const tr_type *from_type, const void *from,
                      const tr_registry *registry) {
    if (to_type->structure) {
        convert_members(to_type->structure, to, from_type->structure, from, registry);
    } else if (to_type->kind == TR_KIND_MAP || to_type->kind == TR_KIND_SET) {
        convert_entries(to_type, to, from_type, from, registry);
    } else if (to_type->element) {
        convert_elements(to_type, to, from_type, from, registry);
    } else {
        convert_scalar(to_type, to, from_type, from, registry);
    }
}
