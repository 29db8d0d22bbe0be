/* What troupe-gen knows about a set of headers. Everything here lives in the run's pool. */
#pragma once

#include <troupe/type.h>

#include "base/memory.h"

/* A vector that grows in the pool, by list_push. An error unwinds by longjmp, so nothing here can be freed singly. */
#define LIST(type) TR_VECTOR(type)

typedef struct gen_header gen_header;
typedef struct gen_decl gen_decl;
typedef struct gen_function gen_function;
typedef struct gen_syntax gen_syntax;
typedef struct gen_token gen_token;

/* Tokens from `first` up to, but not including, `end`. */
typedef struct gen_span {
    const gen_token *first, *end;
} gen_span;

typedef enum gen_truth { TRUTH_UNKNOWN, TRUTH_NO, TRUTH_YES } gen_truth;

/* A declaration as written, which is read where it is used. */
typedef struct gen_typedef {
    gen_span type;
    uint32_t pointers;
    gen_span dimensions; /* with their brackets */
    gen_span items;      /* what the braces of its initializer hold */
} gen_typedef;

/* One for each distinct word, with whatever the headers have made it mean. */
typedef struct gen_symbol {
    const char *text;
    gen_truth is_macro;
    gen_span macro;          /* the body of a macro without parameters */
    gen_span function_macro; /* or else its parameters in parentheses, and then its body */
    bool is_constant;
    double constant;             /* an enumerator's value */
    const gen_syntax *alias;     /* an unmarked typedef of plain words */
    const gen_typedef *compound; /* a typedef of a pointer, an array or a container */
    const gen_typedef *array;    /* a variable that is an array, for sizeof */
    gen_decl *decl;
    gen_function *function; /* under its C name, and under Scope.Name */
    uint32_t visit;         /* the last walk that came by */
} gen_symbol;

typedef enum gen_token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN } gen_token_kind;

struct gen_token {
    gen_token_kind kind;
    bool starts_line, spaced;
    uint32_t line, column;
    const char *text;
    gen_symbol *symbol;
    gen_header *header;
    const char *doc;        /* the doc comment before it */
    const char *doc_behind; /* a comment before it that documents what came earlier */
    const gen_token *doubt; /* the enclosing #if, when its outcome is unknown */
};

typedef struct gen_specifier {
    const gen_token *at;
    const char *key, *value;
    gen_span span;
    bool in_meta;
} gen_specifier;

typedef LIST(gen_specifier) gen_specifiers;

/* A type as written. */
struct gen_syntax {
    const gen_token *at;
    gen_symbol *name;
    const char *tag; /* "struct", "enum" or NULL */
    bool is_const;
    uint32_t pointers;
    LIST(gen_span) dimensions;      /* that a typedef brings */
    const gen_syntax *arguments[2]; /* of TARRAY and its kin */
};

typedef struct gen_type {
    tr_kind kind;
    const char *spelling; /* for the registry */
    const char *c_name;
    const struct gen_type *element, *key;
    uint32_t length;
    gen_decl *decl; /* the marked type, or a reference's target */
} gen_type;

/* How C code hands over a parameter or a result. */
typedef enum gen_passing {
    PASS_VALUE,
    PASS_IN, /* const T * */
    PASS_OUT,
    PASS_REF,
    PASS_C_STRING,
    PASS_OBJECT, /* a pointer to a class, reflected as a reference */
    /* The rest are not reflected: they come from the call, or go to it. */
    PASS_HEAP,
    PASS_ERROR,
    PASS_CONTEXT,
    PASS_STATUS,
    PASS_VOID,
} gen_passing;

/* A property, a parameter, a result or an enum's entry. */
typedef struct gen_member {
    const gen_token *at;
    const char *name; /* reflected; only an enum's entry can have another than `at` */
    gen_specifiers specifiers;
    gen_syntax syntax;
    LIST(gen_span) dimensions;
    const gen_type *type; /* NULL if it is not reflected */
    gen_passing passing;
    const char *c_type; /* whole, such as "const Visit *" */
} gen_member;

typedef LIST(gen_member) gen_members;

typedef enum gen_role {
    ROLE_PLAIN,
    ROLE_CUSTOM_THUNK,
    ROLE_NATIVE_EVENT,
    ROLE_IMPLEMENTABLE_EVENT,
    ROLE_SERVER_RPC,
    ROLE_OUTBOUND_RPC, /* Client or NetMulticast */
} gen_role;

struct gen_function {
    const gen_token *at;
    const char *c_name, *scope, *name;
    uint32_t order; /* among all marked declarations */
    gen_specifiers specifiers;
    gen_member *self; /* NULL if static */
    gen_members params;
    gen_member result;
    bool has_body;
    gen_decl *owner;
    gen_role role;
    const gen_function *overrides;
};

typedef LIST(gen_function *) gen_functions;

typedef LIST(gen_decl *) gen_decls;

/* In the order of tr_specifier_target. */
typedef enum gen_decl_kind { DECL_ENUM, DECL_STRUCT, DECL_DELEGATE, DECL_INTERFACE, DECL_CLASS } gen_decl_kind;

struct gen_decl {
    gen_decl_kind kind;
    const gen_token *at;
    const char *name, *c_name;
    uint32_t order;
    gen_specifiers specifiers;
    gen_members members;
    gen_functions functions;
    gen_syntax base; /* a class's first member */
    gen_decl *parent;
    gen_decls interfaces;
    gen_function *signature; /* a delegate's */
    bool is_multicast;
    bool has_unmarked_members;
    bool is_plain;     /* a struct that owns no memory */
    gen_decl *replica; /* what a client has of it, under --client */
};

struct gen_header {
    const char *path;
    const char *spelling; /* as an #include finds it */
    const char *stem;     /* of its generated files: door for game/door.h, but troupe/actor in a library */
    const char *module;   /* from TMODULE, or NULL */
    uint64_t device, inode;
    bool listed; /* on the command line, so it gets generated code */
    uint32_t visit;
    LIST(gen_header *) includes;
    LIST(gen_header *) uses; /* the headers whose marked types it names */
    gen_decls decls;
    gen_functions functions;
};

static inline bool gen_is_rpc(const gen_function *function) {
    return function->role == ROLE_SERVER_RPC || function->role == ROLE_OUTBOUND_RPC;
}
