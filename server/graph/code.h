/* A compiled function: 32-bit words, each instruction an opcode and its arguments. */
#pragma once

#include "server/graph/model.h"

/* In the comments: `at` is an address in the code, a capital letter indexes `pointers`, and the rest are operands. */
typedef enum tr_op {
    TR_OP_END, /* of a chain: goes back to the last pushed address, or returns */
    TR_OP_RETURN,
    TR_OP_PUSH,          /* at */
    TR_OP_JUMP,          /* at */
    TR_OP_JUMP_UNLESS,   /* condition, at */
    TR_OP_JUMP_IF_ABOVE, /* a, b, at: of int32 */
    TR_OP_JUMP_IF_EQUAL, /* TYPE, a, b, at */
    TR_OP_STEP,          /* index, last, at: while below `last`, counts up and jumps */
    TR_OP_ELEMENT,       /* ELEMENT_TYPE, to, array, index, at: jumps past the end */
    TR_OP_COPY_4,        /* to, from */
    TR_OP_COPY,          /* TYPE, to, from */
    TR_OP_CONVERT,       /* TO_TYPE, FROM_TYPE, to, from */
    TR_OP_RESIZE,        /* TYPE, array, then a count */
    TR_OP_PUT,           /* ELEMENT_TYPE, array, from, then an index */
    TR_OP_LIMIT,         /* container: stops the event if it has grown too large */
    TR_OP_GET,           /* TYPE, value, object, then an offset */
    TR_OP_SET,           /* TYPE, value, object, then an offset */
    TR_OP_CAST,          /* CLASS, to, from, at: jumps if it fails */
    TR_OP_CALL_STATIC,   /* SITE, a count, result, argument... With it, the next address needs no lookup */
    TR_OP_CALL_MEMBER,   /* SITE, object, result, argument... */
    TR_OP_KEEP,          /* CONTINUATION, the wait's ticket */
} tr_op;

/* An operand is an offset above a tr_home. TR_NONE is no result, or self as the object. */
static inline uint32_t tr_operand(tr_home home, uint32_t offset) {
    return offset << 2 | home;
}

static inline tr_home tr_operand_home(uint32_t operand) {
    return operand & 3;
}

static inline uint32_t tr_operand_offset(uint32_t operand) {
    return operand >> 2;
}

typedef enum tr_dispatch {
    TR_DISPATCH_OVERRIDE,
    TR_DISPATCH_SEND,
    TR_DISPATCH_PARENT,
    TR_DISPATCH_DIRECT, /* a function that a revision added, which its class does not list */
} tr_dispatch;

typedef struct tr_call_site {
    const tr_function *function;
    tr_dispatch dispatch;
    const tr_type *types[]; /* one for each parameter */
} tr_call_site;

typedef struct tr_graph_cell {
    const tr_type *type;
    uint32_t operand;
} tr_graph_cell;

typedef TR_VECTOR(tr_graph_cell) tr_graph_cells;
typedef struct tr_graph_code tr_graph_code;

typedef struct tr_kept_value {
    const tr_type *type;
    uint32_t operand;
    char *label; /* "local", or "node.Pin" */
} tr_kept_value;

/* The waits that one object can have at one node. The first has the node's ticket, and the others "TICKET+1" and on. */
enum { TR_WAITS_MAX = 4096 };

/* The rest of an event, after a Later node. */
typedef struct tr_continuation {
    const tr_graph_code *code;
    tr_name ticket;
    uint32_t address;
    TR_VECTOR(tr_kept_value) kept; /* what it reads that may have been written before it */
    const tr_class *capture;       /* has a property for each of those; NULL if there are none */
    bool waits_for_each_call;
} tr_continuation;

/* The instructions from `address` on belong to this node. */
typedef struct tr_code_mark {
    uint32_t address;
    char *node;
} tr_code_mark;

struct tr_graph_code {
    TR_VECTOR(uint32_t) words;
    TR_VECTOR(const void *) pointers;
    char *constants;
    uint32_t frame_size;
    bool uses_state;
    tr_graph_cells params; /* in the frame */
    tr_graph_cells owning; /* the frame's values that own memory */
    tr_graph_cell result;

    const tr_graph_options *options;
    const tr_class *cls, *state;
    uint32_t state_offset; /* of the reference to it, in the object */
    char *place;           /* "door.graph.json: Tick" */
    TR_VECTOR(tr_code_mark) marks;
    tr_graph_cells constant_cells;
    TR_VECTOR(tr_call_site *) sites;
    TR_VECTOR(tr_continuation *) continuations;
};

/* Address 0 ends a chain, so that an unlinked pin needs no case of its own. */
enum { TR_ADDRESS_NOWHERE, TR_ADDRESS_START };

void tr_code_destroy(tr_graph_code *code);

/* Both log why, if the event has to be stopped. */
tr_status tr_code_run(const tr_graph_code *code, tr_call *call);
tr_status tr_code_resume(const tr_continuation *continuation, tr_call *call);

/* Runs what the function in that slot of `cls` overrides, if that has a body. */
tr_status tr_call_parent(const tr_class *cls, uint32_t slot, tr_call *call);

/* An object's state, made on first use and carried over from an earlier revision. NULL outside a heap. */
tr_object *tr_state_of(const tr_graph_code *code, tr_object *self);
/* Chooses the ticket of a new wait. TR_ERR_LIMIT if the object has TR_WAITS_MAX there. */
tr_status tr_state_choose_ticket(const tr_continuation *continuation, const tr_object *state, tr_name *ticket,
                                 tr_error *error);
/* These copy a wait's kept values from a frame to the state, and back. */
void tr_state_keep(const tr_continuation *continuation, tr_name ticket, tr_object *state, const char *frame);
void tr_state_restore(const tr_continuation *continuation, tr_name ticket, const tr_object *state, char *frame);
void tr_state_forget(tr_name ticket, tr_object *state);

/* A graph class's reference to its state is this and the class's name; the state's first property is TR_STATE_KEPT. */
#define TR_STATE_PREFIX "graph_state_of_"
#define TR_STATE_KEPT "kept_for_later"
