/* A registry turns declarations into descriptors. troupe-gen writes declarations as constant data, and a program can
 * make them at run time; both take the same path, so both kinds of type behave alike. */
#pragma once

#include <troupe/type.h>

TR_BEGIN_DECLS

/* A set of types, which can be looked up by name. */
typedef struct tr_registry tr_registry;

/* Raised when generated code or a public struct changes so that an older module would misbehave. */
#define TR_ABI_VERSION 2

/* Declares a property, a member of a struct, or a parameter. */
typedef struct tr_property_decl {
    const char *name;
    const char *type; /* a spelling from tr_kind */
    uint32_t offset;  /* read only where the holder gives its size */
    uint32_t flags;   /* TR_PARAM_OUT or TR_PARAM_REF; the other flags come from `meta` */
    tr_meta meta;
} tr_property_decl;

/* Declares one entry of an enum. */
typedef struct tr_enum_entry_decl {
    const char *name;
    int64_t value;
    tr_meta meta;
} tr_enum_entry_decl;

/* Declares an enum. */
typedef struct tr_enum_decl {
    const char *name;
    uint32_t size; /* 0 means 4 */
    const tr_enum_entry_decl *entries;
    uint32_t entry_count;
    tr_meta meta;
} tr_enum_decl;

/* Declares a struct. */
typedef struct tr_struct_decl {
    const char *name;
    uint32_t size, align; /* 0: the registry lays the members out as a C compiler would */
    const tr_property_decl *properties;
    uint32_t property_count;
    tr_meta meta;
} tr_struct_decl;

/* Also a delegate's signature, which is multicast if `meta` has Multicast. */
typedef struct tr_function_decl {
    const char *name;
    const char *scope; /* static functions only */
    const tr_property_decl *params;
    uint32_t param_count;
    const char *result; /* a spelling, or NULL */
    uint32_t flags;     /* TR_FUNCTION_CONST; the other flags come from `meta` */
    uint32_t position;  /* how many of its class's own properties were declared before it */
    tr_thunk thunk, validate;
    void *thunk_data;
    tr_meta meta;
} tr_function_decl;

/* Declares an interface. */
typedef struct tr_interface_decl {
    const char *name;
    const tr_function_decl *functions;
    uint32_t function_count;
    tr_meta meta;
} tr_interface_decl;

/* A function with the name of a parent's or an interface's overrides it. `meta` may hold Implements=(A, B), and
 * Defaults=(property=value, ...) for inherited properties. A class specifier that is the name of a property in
 * CamelCase (NetPriority=2 for net_priority; a bare one means true) sets that property's default too. */
typedef struct tr_class_decl {
    const char *name;
    const char *parent;   /* NULL means tr_object */
    uint32_t size, align; /* 0 as for structs */
    const tr_property_decl *properties;
    uint32_t property_count;
    const tr_function_decl *functions;
    uint32_t function_count;
    tr_meta meta;
} tr_class_decl;

/* Declarations that are added together. They may name each other in any order. */
typedef struct tr_decls {
    const tr_enum_decl *enums;
    const tr_struct_decl *structs;
    const tr_function_decl *delegates;
    const tr_interface_decl *interfaces;
    const tr_class_decl *classes;
    const tr_function_decl *functions; /* static ones */
    uint32_t enum_count, struct_count, delegate_count, interface_count, class_count, function_count;
} tr_decls;

/* A registry also holds what its parent holds, and the parent must outlive it. NULL stands for the core registry:
 * the primitives, tr_object, the maths types and the function library. */
TR_API tr_registry *tr_registry_create(const tr_registry *parent);
/* Frees the registry and its descriptors. */
TR_API void tr_registry_destroy(tr_registry *registry);
/* The core registry, which lasts for the life of the process. */
TR_API const tr_registry *tr_registry_core(void);

/* Adds all of the declarations or none, and copies what it keeps. An error names the type and the member. No other
 * thread may use the registry meanwhile, and it must have no children. */
TR_API tr_status tr_registry_add(tr_registry *registry, const tr_decls *decls, tr_error *error);

/* The type with this spelling, made on first use if it is a container or reference. Safe from any thread. */
TR_API const tr_type *tr_registry_type(const tr_registry *registry, const char *spelling, tr_error *error);
/* The class of that name, or NULL. */
TR_API const tr_class *tr_registry_find_class(const tr_registry *registry, const char *name);
/* The interface of that name, or NULL. */
TR_API const tr_interface *tr_registry_find_interface(const tr_registry *registry, const char *name);
/* "Scope.Name", for static functions and members alike. */
TR_API const tr_function *tr_registry_find_function(const tr_registry *registry, const char *name);

/* How many classes it has, its parent's included. */
TR_API uint32_t tr_registry_class_count(const tr_registry *registry);
/* The class with that tr_class.index, or NULL past the last. */
TR_API const tr_class *tr_registry_class_at(const tr_registry *registry, uint32_t index);

/* Something declared by name. One of the last four is set. */
typedef struct tr_declared {
    const char *name; /* "Scope.Name" for a function */
    const tr_meta *meta;
    const tr_type *type;        /* an enum, a struct or a delegate */
#pragma push_macro("interface") /* <windows.h> makes it a macro */
#undef interface
    const tr_interface *interface;
#pragma pop_macro("interface")
    const tr_class *cls;
    const tr_function *function; /* a static one */
} tr_declared;

/* How many things are declared, its parent's included. */
TR_API uint32_t tr_registry_declared_count(const tr_registry *registry);
/* One of them, or NULL past the last. The parent's come first, and each sort keeps its order of declaration. */
TR_API const tr_declared *tr_registry_declared_at(const tr_registry *registry, uint32_t index);
/* Whatever is declared under that name, or NULL. */
TR_API const tr_declared *tr_registry_find(const tr_registry *registry, const char *name);

/* What troupe-gen writes for a set of headers. A game exports its own as `const tr_module *troupe_module(void)`. */
typedef struct tr_module {
    uint32_t abi_version;
    const char *name;
    const struct tr_module *(*parent)(void); /* the module whose types it builds on; NULL for the core */
    tr_decls decls;
} tr_module;

/* The module's registry, built on first use and kept for the life of the process. Safe from any thread. */
TR_API const tr_registry *tr_module_registry(const tr_module *module, tr_error *error);
/* Loads a game's shared object for the life of the process, and checks that tr_module_registry will succeed. NULL, with
 * one line that names the file, if it is missing, foreign or built for another ABI. Loading runs the file's code. */
TR_API const tr_module *tr_module_open(const char *path, tr_error *error);

TR_END_DECLS
