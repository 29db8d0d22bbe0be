/* The nodes and pins of one function. A link is held by its input, or by its TR_PIN_THEN. */
#pragma once

#include <jansson.h>
#include <troupe/json.h>

#include "base/spelling.h"
#include "base/suggest.h"
#include "reflect/value_internal.h"
#include "server/graph/loader.h"

enum {
    TR_GRAPH_NODES_MAX = 4096,     /* in one function, intermediate ones included */
    TR_GRAPH_PINS_MAX = 256,       /* on one node */
    TR_GRAPH_NESTING_MAX = 128,    /* of nodes written in place, and of pure nodes that feed each other */
    TR_GRAPH_VALUE_MAX = 64 << 10, /* bytes on a pin, without what a container holds */
};

/* Marks functions and properties that only expansions use. */
#define TR_GRAPH_INTERNAL "BlueprintInternalUseOnly"

typedef struct tr_compiler tr_compiler;

/* Where a value lives while a function runs. */
typedef enum tr_home { TR_HOME_FRAME, TR_HOME_CONSTANTS, TR_HOME_SELF, TR_HOME_STATE } tr_home;

/* A kind that the compiler knows, so that it needs no expansion. */
typedef struct tr_primitive {
    tr_node_kind kind;
    void (*emit)(tr_compiler *compiler, tr_node *node);
} tr_primitive;

struct tr_pin {
    tr_node *node;
    char *name;
    tr_pin_role role;
    const tr_type *declared, *type; /* `type` is NULL while a wildcard is undecided */
    const tr_property *property;    /* gives the default and the range, or NULL */
    const void *defaults;           /* for what a struct literal leaves out, or NULL */

    tr_pin *link;
    tr_pin *successor; /* took over the links that point here */
    bool is_target, is_moved, is_removed;

    json_t *literal;
    bool literal_is_text;
    const void *value; /* the literal once it is read, or a value that was given */
    void *owned_value;

    uint32_t place; /* the compiler's: an operand, or an address in the code; TR_NONE until it has one */
    uint32_t walk;
};

typedef struct tr_local {
    const char *name;
    const tr_type *type;
    uint32_t operand, walk;
    bool precedes_wait;
} tr_local;

/* What a Get or a Set names. */
typedef struct tr_variable {
    const tr_type *type;
    const tr_property *property; /* the innermost; NULL for a whole local */
    tr_home home;
    uint32_t local, offset;
    const tr_class *holder; /* if it was named through a class, for another object */
    bool read_only;
} tr_variable;

struct tr_node {
    tr_graph *graph;
    char *id, *title;
    const tr_node_kind *kind;
    const tr_primitive *primitive; /* NULL for a kind that expands */
    TR_VECTOR(tr_pin *) pins;
    bool is_expanded;
    uint32_t generation, spawned; /* of expansions that led to it; nodes that it has spawned */

    const tr_function *function; /* a call's */
    tr_variable variable;

    bool is_emitted, is_read, is_under_way, precedes_wait; /* these five are the compiler's */
    uint32_t walk;
};

/* What the functions of one class have in common. */
typedef struct tr_graph_scope {
    const char *file;
    const tr_registry *registry;
    const tr_string_map *tables;
    bool checks_row_names;
    const tr_class *cls;
    const tr_class *state; /* holds what a revision has added, and what Later nodes keep */
} tr_graph_scope;

struct tr_graph {
    tr_graph_scope scope;
    char *name;
    const tr_function *function;
    const tr_type *result;
    bool is_const, is_override;
    TR_VECTOR(tr_local) locals; /* the parameters come first */
    TR_VECTOR(tr_node *) nodes;
    TR_VECTOR(tr_pin *) pins; /* removed ones too */
    tr_string_map by_id;
    tr_pin *start;
    tr_error error;
};

static inline bool tr_graph_is_sound(const tr_graph *graph) {
    return graph->error.status == TR_OK;
}

char *tr_graph_format(const char *format, ...) TR_PRINTF(1, 2);
void tr_graph_fail(tr_graph *graph, const char *format, ...) TR_PRINTF(2, 3);

tr_pin *tr_node_find_pin(const tr_node *node, const char *name);
tr_pin *tr_node_add_typed_pin(tr_node *node, tr_pin_role role, const char *name, const tr_type *type);
tr_pin *tr_node_add_property_pin(tr_node *node, tr_pin_role role, const tr_property *property);
/* For a kind that makes its pins anew when a setting changes. */
void tr_node_keep_pins(tr_node *node, uint32_t count);
/* Leaves `count` pins named "PREFIX 0" and so on behind the first `fixed`, and keeps the links of those that stay. */
void tr_node_count_pins(tr_node *node, uint32_t fixed, uint32_t count, tr_pin_role role, const char *prefix);
bool tr_node_is_pure(const tr_node *node);
/* NULL, after a failure, if the pin's text does not name one of that kind. */
const tr_type *tr_pin_named_type(tr_pin *pin, tr_kind kind);
const tr_type *tr_node_reference_type(tr_node *node, const tr_class *cls);

/* The other end of its link, after any moves; or NULL. */
tr_pin *tr_pin_peer(const tr_pin *pin);
void tr_pin_set_json(tr_pin *pin, json_t *literal, bool is_text);
void tr_pin_free(tr_pin *pin);
/* Whether a link may carry the one type to the other, converting it if need be. */
bool tr_graph_can_pass(const tr_type *from, const tr_type *to);

/* Gives the node the kind with that title, or makes it a call. */
void tr_node_choose_kind(tr_node *node, const char *what);
/* Built-in kinds first; NULL past the last. `primitive` is set to NULL for one that expands. */
const tr_node_kind *tr_node_kind_at(uint32_t index, const tr_primitive **primitive);
#define TR_BUILT_IN(category, title, tooltip, allocate_pins, literal_changed) \
    {sizeof(tr_node_kind), title, tooltip, category, allocate_pins, literal_changed, NULL}
/* Each ends with an empty row. */
extern const tr_primitive tr_flow_primitives[], tr_data_primitives[], tr_call_primitives[];
extern const tr_primitive tr_call_primitive;
bool tr_graph_may_call(const tr_function *function);

/* Reads a function's "locals", "nodes" and "then". */
void tr_graph_read_body(tr_graph *graph, json_t *body);
/* Decides what wildcards the links can. */
void tr_graph_infer(tr_graph *graph);
/* Leaves only primitives, with every pin decided and every link and literal checked. */
void tr_graph_expand(tr_graph *graph);
