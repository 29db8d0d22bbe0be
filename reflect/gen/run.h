/* One run of troupe-gen: its settings, its memory and its errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/string_map.h"
#include "base/suggest.h"
#include "reflect/gen/model.h"
#include "reflect/markup/specifiers.h"

/* Of types, values, expressions, conditionals and includes. */
#define GEN_DEPTH_MAX 64
#define GEN_CORE_MODULE "tr_core"

typedef struct gen_output {
    const char *name, *text;
} gen_output;

typedef struct gen_run {
    LIST(const char *) include_folders;
    const char *module, *parent_module;
    bool library, no_entry, client, typescript, csharp;
    FILE *messages;

    LIST(gen_header *) headers;
    LIST(gen_header *) listed; /* by stem */
    gen_decls decls;
    gen_functions functions;
    LIST(gen_output) outputs;
    uint32_t error_count, include_depth, declaration_count, walk;

    tr_string_map symbols;
    TR_VECTOR(void *) blocks;
    char *spare;
    size_t spare_size;
    jmp_buf *recovery;
} gen_run;

void gen_run_free(gen_run *run);

/* Zeroed memory, and text, that last as long as the run. */
void *gen_alloc(gen_run *run, size_t size) __attribute__((returns_nonnull));
char *gen_copy(gen_run *run, const char *bytes, size_t length) __attribute__((returns_nonnull));
char *gen_format(gen_run *run, const char *format, ...) TR_PRINTF(2, 3) __attribute__((returns_nonnull));
gen_symbol *gen_intern(gen_run *run, const char *bytes, size_t length);
gen_symbol *gen_symbol_of(gen_run *run, const char *text);

void *gen_list_grow(gen_run *run, void *items, uint32_t count, uint32_t *capacity, size_t item_size);

#define list_push(run, list, ...)                                                                                \
    ((list)->items = gen_list_grow(run, (list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items), \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

/* Points `item` at each element in turn. */
#define list_each(item, list) \
    for (__typeof__(*(list)->items) *(item) = (list)->items; (item) && (item) < (list)->items + (list)->count; (item)++)

/* Text that grows in the pool, as a LIST does. Zeroed is empty. */
typedef LIST(char) gen_text;
void gen_put(gen_run *run, gen_text *text, const char *format, ...) TR_PRINTF(3, 4);
void gen_put_list(gen_run *run, gen_text *text, const char *format, va_list arguments) TR_PRINTF(3, 0);
void gen_put_char(gen_run *run, gen_text *text, char letter);
const char *gen_text_of(const gen_text *text);

/* Runs one step. A gen_fail inside it ends that step alone, so one run reports many errors. */
bool gen_attempt(gen_run *run, void (*step)(gen_run *run, void *subject), void *subject);
/* `at` may be NULL, for an error that belongs to no line. */
_Noreturn void gen_fail(gen_run *run, const gen_token *at, const char *format, ...) TR_PRINTF(3, 4);
void gen_warn(gen_run *run, const gen_token *at, const char *format, ...) TR_PRINTF(3, 4);

static inline bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}
