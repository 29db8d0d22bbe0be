/* Node kinds of your own, for graphs. A kind has pins, may change them when a literal changes, and at compile time
 * replaces itself with nodes that already exist. It never runs.
 *
 * A graph owns its nodes and pins. Mistakes are kept in the graph, which reports the first with its node and pin, so
 * hooks need not check results: every function here accepts the NULL that an earlier one returned. */
#pragma once

#include <troupe/registry.h>
#include <troupe/value.h>

TR_BEGIN_DECLS

typedef struct tr_graph tr_graph; /* the nodes of one function */
typedef struct tr_node tr_node;
/* An input or an output of a node. */
typedef struct tr_pin tr_pin;

/* What a pin is for. */
typedef enum tr_pin_role {
    TR_PIN_EXECUTE, /* control comes in. A node without one is pure, and runs whenever its output is read */
    TR_PIN_THEN,    /* control goes on */
    TR_PIN_INPUT,   /* takes a literal or a link */
    TR_PIN_OUTPUT,
    TR_PIN_SETTING, /* takes only a literal, since it decides what the node is. Settings are applied first */
} tr_pin_role;

/* A kind of node that a game adds. Make it with TR_NODE_KIND. */
typedef struct tr_node_kind {
    uint32_t struct_size;
    const char *title; /* what a graph file calls it */
    const char *tooltip, *category;
    void (*allocate_pins)(tr_node *node);                /* adds the pins of a new node */
    void (*literal_changed)(tr_node *node, tr_pin *pin); /* may be NULL */
    void (*expand)(tr_node *node);                       /* builds the node out of simpler ones */
} tr_node_kind;

/* The kind must last for the life of the process. Register before any graph is loaded. */
TR_API void tr_node_kind_register(const tr_node_kind *kind);

/* Registers a kind when its module is loaded: TR_NODE_KIND(twice, .title = "Twice", .allocate_pins = ...) */
#define TR_NODE_KIND(name, ...)                                                     \
    __attribute__((constructor)) static void tr_register_##name##_node(void) {      \
        static const tr_node_kind kind = {.struct_size = sizeof kind, __VA_ARGS__}; \
        tr_node_kind_register(&kind);                                               \
    }

/* `type` is a spelling, such as "float" or "array<any>"; NULL for the two roles that carry control. A wildcard takes
 * its type from its link. Names match in any letter case, and without spaces and underscores. */
TR_API tr_pin *tr_node_add_pin(tr_node *node, tr_pin_role role, const char *name, const char *type);
/* A link that this breaks is reported. */
TR_API void tr_node_remove_pin(tr_pin *pin);
/* The pin of that name. If there is none, the graph records a mistake. */
TR_API tr_pin *tr_node_pin(const tr_node *node, const char *name);
/* In order of creation; NULL past the last. */
TR_API tr_pin *tr_node_pin_at(const tr_node *node, uint32_t index);
/* Records a mistake in the graph. `pin` may be NULL. */
TR_API void tr_node_fail(const tr_node *node, const tr_pin *pin, const char *format, ...) TR_PRINTF(3, 4);

/* The types that its graph can use. */
TR_API const tr_registry *tr_node_registry(const tr_node *node);
/* The class whose graph holds the node; NULL in a graph from tr_graph_create. */
TR_API const tr_class *tr_node_class(const tr_node *node);
/* A data table, as a map from row names to rows, and its type. A miss is a mistake. */
TR_API const tr_map *tr_node_table(const tr_node *node, const char *name, const tr_type **type);

/* The name that it was added with. */
TR_API const char *tr_pin_name(const tr_pin *pin);
/* NULL for a wildcard that is not yet decided. By the time of `expand`, links have decided all that they can. */
TR_API const tr_type *tr_pin_type(const tr_pin *pin);
/* "any" makes it a wildcard again. A link that this breaks is removed, and reported. */
TR_API void tr_pin_set_type(tr_pin *pin, const char *type);

/* The literal as a value of the pin's type, until either changes. NULL if there is none. */
TR_API const void *tr_pin_literal(tr_pin *pin);
/* The literal of a string pin, or "". */
TR_API const char *tr_pin_text(tr_pin *pin);
/* Sets the literal from text (5, true, LOCK_CODE, (x=1), or a string as it stands), and tells the node's kind. */
TR_API void tr_pin_set_literal(tr_pin *pin, const char *text);
/* Decides the pin's type and gives it a value, which must outlive the graph. */
TR_API void tr_pin_set_value(tr_pin *pin, const tr_type *type, const void *value);
/* An output to an input, or a TR_PIN_THEN to a TR_PIN_EXECUTE. */
TR_API void tr_pin_link(tr_pin *from, tr_pin *to);

/* For `expand`: an intermediate node, by a kind's title or a function's Scope.Name. */
TR_API tr_node *tr_node_spawn(tr_node *expanding, const char *what);
/* `to` takes over the links or the literal of `from`. An input may be handed to several pins. */
TR_API void tr_pin_move(tr_pin *from, tr_pin *to);

/* A graph that belongs to no class, for trying a kind out. */
TR_API tr_graph *tr_graph_create(const tr_registry *registry);
/* Frees a graph from tr_graph_create, with its nodes and pins. */
TR_API void tr_graph_destroy(tr_graph *graph);
/* Adds a node named `id`. `what` is a kind's title or a function's Scope.Name. */
TR_API tr_node *tr_graph_add_node(tr_graph *graph, const char *id, const char *what);
/* The first mistake since the last call. */
TR_API tr_status tr_graph_take_error(tr_graph *graph, tr_error *error);

/* The built-in "Later" node keeps what the rest of an event needs. Whoever then calls this function of its class with
 * the node's Ticket, a tr_name, runs that rest. */
#define TR_GRAPH_RESUME "ResumeGraph"

TR_END_DECLS
