/* Descriptors: what a program can know about a type. A registry makes them and owns them. They never change once
 * added, so any thread may read them. Only the library allocates these structs, so they may grow at the end. */
#pragma once

#include <troupe/status.h>

TR_BEGIN_DECLS

typedef struct tr_type tr_type;
typedef struct tr_enum tr_enum;
typedef struct tr_struct tr_struct;
typedef struct tr_class tr_class;
typedef struct tr_interface tr_interface;
typedef struct tr_function tr_function;
typedef struct tr_call tr_call;

/* Every specifier and every meta=(...) key, as written, in order. A bare specifier has the value ""; quotes are gone;
 * a doc comment is "ToolTip". */
typedef struct tr_meta_entry {
    const char *key, *value;
} tr_meta_entry;

/* The metadata of one declaration. */
typedef struct tr_meta {
    const tr_meta_entry *entries;
    uint32_t count;
} tr_meta;

/* The value of a key, in any letter case, or NULL if it is absent. */
TR_API const char *tr_meta_find(const tr_meta *meta, const char *key);
/* The same as a number, or `fallback` if it is absent. */
TR_API double tr_meta_number(const tr_meta *meta, const char *key, double fallback);

/* With each kind: its spelling in a declaration, and its C type. */
typedef enum tr_kind {
    TR_KIND_BOOL, /* bool */
    TR_KIND_INT8, /* int8 ... uint64 */
    TR_KIND_INT16,
    TR_KIND_INT32,
    TR_KIND_INT64,
    TR_KIND_UINT8,
    TR_KIND_UINT16,
    TR_KIND_UINT32,
    TR_KIND_UINT64,
    TR_KIND_FLOAT,       /* float */
    TR_KIND_DOUBLE,      /* double */
    TR_KIND_STRING,      /* string: tr_string */
    TR_KIND_NAME,        /* name: tr_name */
    TR_KIND_TEXT,        /* text: tr_text */
    TR_KIND_ENUM,        /* Lock: an integer of `size` bytes */
    TR_KIND_STRUCT,      /* Visit, and also tr_vec3, tr_rotation, tr_transform and tr_color */
    TR_KIND_FIXED_ARRAY, /* float[4] */
    TR_KIND_ARRAY,       /* array<Visit>: tr_array */
    TR_KIND_MAP,         /* map<string,int32>: tr_map */
    TR_KIND_SET,         /* set<int32>: tr_set */
    TR_KIND_REF,         /* ref<Door>: tr_ref */
    TR_KIND_CLASS_REF,   /* class<Door>: tr_class_ref */
    TR_KIND_DELEGATE,    /* OnOpened: tr_delegate */
    TR_KIND_MULTICAST,   /* OnOpened: tr_multicast */
    TR_KIND_WILDCARD,    /* any: a parameter whose type the caller decides */
} tr_kind;

enum {
    TR_TYPE_PLAIN = 1 << 0,    /* owns no memory, so memcpy copies it */
    TR_TYPE_HAS_REFS = 1 << 1, /* holds an object reference at some depth */
    TR_TYPE_WILDCARD = 1 << 2, /* any, or a container of it */
    TR_TYPE_SIGNED = 1 << 3,   /* a signed integer, or an enum with a negative entry */
};

/* The type of a value. Within a registry and its parents, equal types are the same pointer. */
struct tr_type {
    tr_kind kind;
    uint32_t flags, size, align;
    const char *name;             /* its spelling */
    const tr_type *element;       /* arrays and sets; a map's value; one binding of a multicast */
    const tr_type *key;           /* maps */
    uint32_t length;              /* fixed arrays */
    const tr_enum *enumeration;   /* enums */
    const tr_struct *structure;   /* structs; a delegate's two members */
    const tr_class *target;       /* references: the class that the target must be */
    const tr_function *signature; /* delegates */
};

enum {
    TR_PROPERTY_REPLICATED = 1 << 0,     /* Replicated or ReplicatedUsing */
    TR_PROPERTY_NOT_REPLICATED = 1 << 1, /* a struct member that stays behind */
    TR_PROPERTY_SAVE_GAME = 1 << 2,
    TR_PROPERTY_READ_ONLY = 1 << 3, /* VisibleAnywhere */
    TR_PROPERTY_TRANSIENT = 1 << 4, /* no save holds it */
    TR_PARAM_OUT = 1 << 8,          /* written by the function */
    TR_PARAM_REF = 1 << 9,          /* read and written */
};

/* A member of a struct or class, or a function's parameter or result. */
typedef struct tr_property {
    const char *name;
    const tr_type *type;
    uint32_t offset; /* in the struct, the object or the function's frame */
    uint32_t index;  /* in its holder's list; the same in every subclass */
    uint32_t flags;
    bool has_range; /* Range=(min, max), ClampMin or ClampMax; a missing end is infinite */
    double min, max;
    double precision;          /* Precision=STEP, or 0 */
    const void *default_value; /* Default=..., or NULL */
    tr_meta meta;
    /* Parameters: wildcards with the same number have the same type. For a container they stand for its element and
     * its key. 0 is none. */
    uint8_t wildcard, key_wildcard;
} tr_property;

/* One named value of an enum. */
typedef struct tr_enum_entry {
    const char *name, *display_name;
    int64_t value;
    tr_meta meta;
} tr_enum_entry;

struct tr_enum {
    const char *name;
    const tr_type *type;
    const tr_enum_entry *const *entries;
    uint32_t entry_count;
    tr_meta meta;
};

struct tr_struct {
    const char *name;
    const tr_type *type;
    const tr_property *const *properties;
    uint32_t property_count;
    tr_meta meta;
    const void *defaults; /* what tr_value_init gives */
};

/* Reads a call's arguments, runs the function and stores its result. */
typedef tr_status (*tr_thunk)(tr_call *call);

enum {
    TR_FUNCTION_STATIC = 1 << 0,
    TR_FUNCTION_CONST = 1 << 1, /* self is const, so a call does not touch it */
    TR_FUNCTION_CALLABLE = 1 << 2,
    TR_FUNCTION_PURE = 1 << 3,
    TR_FUNCTION_NATIVE_EVENT = 1 << 4,
    TR_FUNCTION_IMPLEMENTABLE_EVENT = 1 << 5,
    TR_FUNCTION_CUSTOM_THUNK = 1 << 6,
    TR_FUNCTION_SERVER = 1 << 7,
    TR_FUNCTION_CLIENT = 1 << 8,
    TR_FUNCTION_MULTICAST = 1 << 9,
    TR_FUNCTION_RELIABLE = 1 << 10,
    TR_FUNCTION_WILDCARDS = 1 << 11, /* a call must give the types of its arguments */
    TR_FUNCTION_EVENT = TR_FUNCTION_NATIVE_EVENT | TR_FUNCTION_IMPLEMENTABLE_EVENT,
    TR_FUNCTION_RPC = TR_FUNCTION_SERVER | TR_FUNCTION_CLIENT | TR_FUNCTION_MULTICAST,
};

/* An override has the flags, parameters and slot of what it overrides, and a thunk of its own. */
struct tr_function {
    const char *name;                 /* Unlock */
    const char *scope;                /* Door: its class or interface, or a static function's prefix */
    const tr_class *owner;            /* NULL if static, or an interface's or a delegate's */
    const tr_function *overrides;     /* or NULL */
    const tr_property *const *params; /* without self */
    uint32_t param_count;
    const tr_property *result; /* or NULL */
    uint32_t flags;
    uint32_t slot;       /* in the owner's functions; the same in every subclass */
    uint32_t frame_size; /* room for the parameters and the result, at their offsets */
    tr_thunk thunk;      /* NULL where there is no body: an event nobody implements, or a type read from a schema */
    tr_thunk validate;   /* WithValidation: anything but TR_OK refuses the call. Else NULL */
    void *thunk_data;    /* for thunks that serve many functions */
    tr_meta meta;
};

struct tr_interface {
    const char *name;
    const tr_function *const *functions;
    uint32_t function_count;
    tr_meta meta;
};

/* One of the two is set. */
typedef struct tr_member {
    const tr_property *property;
    const tr_function *function;
} tr_member;

/* Each list holds the parent's members first, then the class's own in declaration order. */
struct tr_class {
    const char *name;
    const tr_class *parent; /* NULL for tr_object */
    uint32_t size, align;
    uint32_t index; /* dense within a registry and its parents, for tables by class */
    const tr_property *const *properties;
    uint32_t property_count;
    const tr_function *const *functions; /* by slot, overrides in place */
    uint32_t function_count;
    const tr_interface *const *interfaces;
    uint32_t interface_count;
    const void *defaults;     /* the class default object */
    tr_meta meta;             /* its own; tr_class_meta also looks at the parents */
    const tr_member *members; /* its own alone, properties and functions mixed as they were declared */
    uint32_t member_count;
    uint32_t depth;                   /* 0 for tr_object */
    const tr_class *const *ancestors; /* by depth, ending with the class itself */
};

#define TR_PARAMS_MAX 32

/* The member of that name, or NULL. */
TR_API const tr_property *tr_struct_find_property(const tr_struct *structure, const char *name);
/* The property of that name, its own or inherited, or NULL. */
TR_API const tr_property *tr_class_find_property(const tr_class *cls, const char *name);
/* The function of that name, its own or inherited, or NULL. */
TR_API const tr_function *tr_class_find_function(const tr_class *cls, const char *name);
/* The parameter of that name, or NULL. */
TR_API const tr_property *tr_function_find_param(const tr_function *function, const char *name);
/* The entry of that name, or NULL. */
TR_API const tr_enum_entry *tr_enum_find_name(const tr_enum *enumeration, const char *name);
/* The entry with that value, or NULL. */
TR_API const tr_enum_entry *tr_enum_find_value(const tr_enum *enumeration, int64_t value);
/* The value of a key in the class or its nearest ancestor that has it, or NULL. */
TR_API const char *tr_class_meta(const tr_class *cls, const char *key);
/* Whether it is `ancestor` or a subclass of it. */
TR_API bool tr_class_is(const tr_class *cls, const tr_class *ancestor);
/* Whether it or an ancestor implements the interface. */
TR_API bool tr_class_implements(const tr_class *cls, const tr_interface *wanted);

TR_END_DECLS
