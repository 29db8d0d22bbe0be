/* Turning one batch of declarations into descriptors. Every name is entered first, so that order does not matter;
 * then come layouts, defaults, functions and classes. After an error the registry is half built, and the caller rolls
 * it back. */
#pragma once

#include "base/pack.h"
#include "reflect/value_internal.h"

/* A description carries defaults as MessagePack, in place of the metadata that they came from. */
typedef struct tr_packed_defaults {
    tr_u64_map by_decl; /* the address of a struct's, class's or parameter's declaration, to an index below */
    TR_VECTOR(tr_bytes) values;
} tr_packed_defaults;

typedef struct tr_builder {
    tr_registry *registry;
    const tr_packed_defaults *described; /* NULL unless the batch comes from a description */
    tr_links links;
    tr_error *error;       /* never NULL */
    uint32_t nesting;      /* of the layouts under way */
    uint64_t member_total; /* inherited ones included */
} tr_builder;

tr_status tr_registry_add_batch(tr_registry *registry, const tr_decls *decls, const tr_packed_defaults *described,
                                tr_error *error);

/* Places members one after another, or checks where a compiler put them. */
typedef struct tr_placer {
    uint32_t given_size, given_align; /* 0: ours to work out */
    size_t end;
    uint32_t align;
} tr_placer;

tr_status tr_layout_place(tr_placer *layout, tr_property *property, uint32_t given_offset, tr_error *error);
tr_status tr_layout_finish(const tr_placer *layout, uint32_t *size, uint32_t *align, tr_error *error);

/* If `status` is a failure, says where: "Door.code: cause". `member` may be NULL. */
tr_status tr_build_at(tr_builder *builder, tr_status status, const char *holder, const char *member);
tr_status tr_build_check_name(tr_builder *builder, const char *name);
tr_status tr_build_check_count(tr_builder *builder, uint64_t count, const char *sort);
tr_meta tr_build_meta(tr_builder *builder, const tr_meta *meta);
tr_status tr_build_property(tr_builder *builder, const tr_property_decl *decl, tr_property **built);
/* Builds and places `count` members, at `first` and onwards in `list`. Those before are inherited. */
tr_status tr_build_members(tr_builder *builder, const char *holder, const tr_property_decl *decls, uint32_t count,
                           const tr_property **list, uint32_t first, tr_placer *layout);
/* Gives a type its size, if it is a struct or fixed array of this batch that has none yet. */
tr_status tr_build_layout(tr_builder *builder, const tr_type *type);

tr_status tr_build_enum(tr_builder *builder, const tr_enum_decl *decl, tr_type *type);
/* `flags` adds to those of the declaration. */
tr_status tr_build_function(tr_builder *builder, const tr_function_decl *decl, const char *scope, uint32_t flags,
                            tr_function *function);
tr_status tr_build_interface(tr_builder *builder, const tr_interface_decl *decl, tr_interface *interface);
/* Finds a class's parents, and lists it in the registry after them. */
tr_status tr_build_ancestry(tr_builder *builder, tr_class_record *record, uint32_t generations);
tr_status tr_build_class(tr_builder *builder, tr_class_record *record);

tr_status tr_build_struct_defaults(tr_builder *builder, const tr_type *type);
tr_status tr_build_param_default(tr_builder *builder, const tr_property_decl *decl, tr_property *param);
tr_status tr_build_class_defaults(tr_builder *builder, tr_class_record *record);
