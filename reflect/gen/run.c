#include "reflect/gen/run.h"

#include <stdalign.h>

enum { BLOCK_SIZE = 64 * 1024, ERRORS_SHOWN = 20 };

void gen_run_free(gen_run *run) {
    for (uint32_t i = 0; i < run->blocks.count; i++) free(run->blocks.items[i]);
    tr_vector_free(&run->blocks);
    tr_string_map_free(&run->symbols);
}

void *gen_alloc(gen_run *run, size_t size) {
    size = (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    if (size > run->spare_size) {
        char *block = tr_alloc(1, TR_MAX(size, BLOCK_SIZE));
        tr_vector_push(&run->blocks, block);
        if (size >= BLOCK_SIZE) return block;
        run->spare = block;
        run->spare_size = BLOCK_SIZE;
    }
    run->spare += size;
    run->spare_size -= size;
    return run->spare - size;
}

char *gen_copy(gen_run *run, const char *bytes, size_t length) {
    return memcpy(gen_alloc(run, length + 1), bytes, length);
}

static void *list_reserve(gen_run *run, void *items, size_t needed, uint32_t *capacity, size_t item_size) {
    if (needed <= *capacity) return items;
    void *grown = gen_alloc(run, needed * 2 * item_size);
    if (items) memcpy(grown, items, *capacity * item_size);
    *capacity = (uint32_t)(needed * 2);
    return grown;
}

void *gen_list_grow(gen_run *run, void *items, uint32_t count, uint32_t *capacity, size_t item_size) {
    return list_reserve(run, items, (size_t)count + 1, capacity, item_size);
}

void gen_put_list(gen_run *run, gen_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    text->items = list_reserve(run, text->items, text->count + length + 1, &text->capacity, 1);
    vsnprintf(text->items + text->count, length + 1, format, again);
    va_end(again);
    text->count += (uint32_t)length;
}

void gen_put(gen_run *run, gen_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    gen_put_list(run, text, format, arguments);
    va_end(arguments);
}

void gen_put_char(gen_run *run, gen_text *text, char letter) {
    text->items = list_reserve(run, text->items, (size_t)text->count + 2, &text->capacity, 1);
    text->items[text->count++] = letter;
    text->items[text->count] = '\0';
}

const char *gen_text_of(const gen_text *text) {
    return text->items ? text->items : "";
}

char *gen_format(gen_run *run, const char *format, ...) {
    gen_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    gen_put_list(run, &text, format, arguments);
    va_end(arguments);
    return text.items;
}

gen_symbol *gen_intern(gen_run *run, const char *bytes, size_t length) {
    uint32_t index = tr_string_map_index(&run->symbols, bytes, length);
    if (index != TR_NONE) return run->symbols.entries.items[index].value;
    gen_symbol *symbol = gen_alloc(run, sizeof *symbol);
    symbol->text = gen_copy(run, bytes, length);
    tr_string_map_add(&run->symbols, symbol->text, symbol);
    return symbol;
}

gen_symbol *gen_symbol_of(gen_run *run, const char *text) {
    return gen_intern(run, text, strlen(text));
}

bool gen_attempt(gen_run *run, void (*step)(gen_run *run, void *subject), void *subject) {
    /* Nobody would see the rest. */
    if (run->error_count >= ERRORS_SHOWN) return false;
    jmp_buf recovery, *outer = run->recovery;
    run->recovery = &recovery;
    if (setjmp(recovery) != 0) {
        run->recovery = outer;
        return false;
    }
    step(run, subject);
    run->recovery = outer;
    return true;
}

static TR_PRINTF(4, 0) void report(gen_run *run, const gen_token *at, const char *level, const char *format,
                                   va_list arguments) {
    if (at) {
        fprintf(run->messages, "%s:%u:%u: %s: ", at->header->path, at->line, at->column, level);
    } else {
        fprintf(run->messages, "troupe-gen: %s: ", level);
    }
    vfprintf(run->messages, format, arguments);
    fputc('\n', run->messages);
}

void gen_fail(gen_run *run, const gen_token *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(run, at, "error", format, arguments);
    va_end(arguments);
    if (++run->error_count == ERRORS_SHOWN) fprintf(run->messages, "troupe-gen: stopping at %d errors\n", ERRORS_SHOWN);
    longjmp(*run->recovery, 1);
}

void gen_warn(gen_run *run, const gen_token *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(run, at, "warning", format, arguments);
    va_end(arguments);
}
