/* From an expanded graph to code. Each primitive writes its own instructions, with these. */
#pragma once

#include "server/graph/code.h"

typedef struct tr_constant {
    tr_graph_cell cell;
    const void *value; /* NULL for the type's default */
} tr_constant;

typedef struct tr_jump {
    uint32_t word;
    tr_pin *to;
} tr_jump;

/* A Later node, and the pin where its continuation starts. */
typedef struct tr_later {
    tr_continuation *continuation;
    tr_pin *pin;
} tr_later;

struct tr_compiler {
    tr_graph *graph;
    tr_graph_code *code;
    tr_registry *registry; /* takes the classes that keep values for continuations */
    TR_VECTOR(tr_constant) constants;
    uint32_t constants_size;
    TR_VECTOR(tr_jump) jumps;
    TR_VECTOR(tr_later) laters;
    tr_pin *next;  /* where the last instruction falls through to */
    uint32_t walk; /* pure nodes with this mark have been evaluated for the running node */
    uint32_t depth;
};

/* NULL, with the cause in the graph, on failure. */
tr_graph_code *tr_compile(tr_graph *graph, tr_registry *registry);

void tr_emit_words(tr_compiler *compiler, const uint32_t *words, size_t count);
/* Its words are worked out in no set order, so at most one of them may itself emit. */
#define tr_emit(compiler, ...) \
    tr_emit_words(compiler, (const uint32_t[]){__VA_ARGS__}, TR_COUNT(((uint32_t[]){__VA_ARGS__})))
uint32_t tr_emit_pointer(tr_compiler *compiler, const void *pointer);
void tr_emit_copy(tr_compiler *compiler, const tr_type *type, uint32_t to, uint32_t from);
/* The instructions from here on are this node's. */
void tr_emit_mark(tr_compiler *compiler, const tr_node *node);

static inline uint32_t tr_emit_address(const tr_compiler *compiler) {
    return compiler->code->words.count;
}

/* One word: the address of what a TR_PIN_THEN leads to. */
void tr_emit_target(tr_compiler *compiler, tr_pin *then);
/* A node's last instruction: goes on to what the pin leads to. */
void tr_emit_finish(tr_compiler *compiler, tr_pin *then);

/* Operands. An input's is valid once the pure nodes behind it have run, which this arranges. `value` must last until
 * the end of the compilation. */
uint32_t tr_compile_slot(tr_compiler *compiler, const tr_type *type);
uint32_t tr_compile_constant(tr_compiler *compiler, const tr_type *type, const void *value);
uint32_t tr_compile_input(tr_compiler *compiler, tr_pin *input);
uint32_t tr_compile_output(tr_compiler *compiler, tr_pin *output);

/* Fails unless the function may change the variable. */
void tr_compile_check_write(const tr_node *node, const tr_pin *pin, const tr_variable *variable);
/* Works out what each continuation reads from before it, once the whole function has been emitted. */
void tr_compile_continuations(tr_compiler *compiler);
