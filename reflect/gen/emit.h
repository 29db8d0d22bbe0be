/* Writes the generated files, as text in the run's outputs. */
#pragma once

#include "reflect/gen/run.h"

/* For a server, or under --client for a client. Suits gen_attempt, and takes no subject. */
void gen_emit(gen_run *run, void *subject);

/* The rest is shared among the emitters. */
void gen_emit_server(gen_run *run);
void gen_emit_client(gen_run *run);
void gen_emit_typescript(gen_run *run);
void gen_emit_csharp(gen_run *run);

/* A header and its source are written side by side. */
typedef struct emitter {
    gen_run *run;
    gen_text header, source;
    const char *module_function; /* as an argument of tr_generated_find */
} emitter;

#define emit_format(emit, ...) gen_format((emit)->run, __VA_ARGS__)
#define emit_header(emit, ...) gen_put((emit)->run, &(emit)->header, __VA_ARGS__)
#define emit_source(emit, ...) gen_put((emit)->run, &(emit)->source, __VA_ARGS__)

void emit_banner(emitter *emit, gen_text *text, const char *origin);
void emit_output(emitter *emit, const char *name, const gen_text *text);
/* "Visit visit", or "const Visit *visit". */
const char *emit_declare(emitter *emit, const char *c_type, const char *name);
const char *emit_quote(emitter *emit, const char *text);

void emit_prototype(emitter *emit, const char *signature);
/* Declares a function in the header and opens its body in the source; emit_end closes it. */
void emit_begin(emitter *emit, const char *format, ...) TR_PRINTF(2, 3);
void emit_end(emitter *emit);
/* NAME_SORT(), which gives the descriptor of `reflected`. `sort` is "type", "class", "interface" or "function". */
void emit_lookup(emitter *emit, const char *name, const char *sort, const char *reflected);

/* Only an object knows the heap that its references mean, and a replica is only read. */
typedef enum emit_holder { HOLDER_STRUCT, HOLDER_OBJECT, HOLDER_REPLICA } emit_holder;
/* `c_type` is the holder's, and `prefix` begins each accessor's name. */
void emit_accessors(emitter *emit, const char *c_type, const char *prefix, const gen_member *property,
                    emit_holder holder);

/* "Door *self, int32_t code" and "self, code". */
const char *emit_params(emitter *emit, const gen_function *function);
const char *emit_arguments(emitter *emit, const gen_function *function);
/* Declares `args_`, the addresses of the function's own parameters, and gives the expression for it. */
const char *emit_argument_addresses(emitter *emit, const gen_function *function);
/* Opens NAME_Send, with `reply_` declared. */
void emit_begin_sender(emitter *emit, const gen_function *function);
/* What a game calls and implements for one function, or for a delegate. */
void emit_function(emitter *emit, const gen_function *function);
void emit_delegate(emitter *emit, const gen_decl *delegate);

/* A body that the game may leave out. */
bool emit_is_optional(const gen_run *run, const gen_function *function);
/* Writes the function's thunks, and gives the initializers that name them. */
const char *emit_thunks(emitter *emit, const gen_function *function);

/* Writes the descriptors of these declarations, and the function `name`_module. */
typedef struct emit_contents {
    gen_decls decls;
    gen_functions statics;
} emit_contents;
void emit_module(emitter *emit, const char *name, const char *parent, const emit_contents *contents);
