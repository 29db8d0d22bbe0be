/* A header and a source for each listed header, and one source for the module. */
#include "reflect/gen/emit.h"

static void put_include(emitter *emit, gen_text *text, const gen_header *header, const char *name) {
    bool is_public = strncmp(header->stem, "troupe/", 7) == 0;
    gen_put(emit->run, text, is_public ? "#include <%s>\n" : "#include \"%s\"\n", name);
}

static void include_generated(emitter *emit, gen_text *text, const gen_header *header) {
    put_include(emit, text, header, emit_format(emit, "%s.generated.h", header->stem));
}

/* The generated headers of the nearest marked ones below `header`; those bring the rest. */
static void include_reached(emitter *emit, gen_header *header) {
    if (header->visit == emit->run->walk) return;
    header->visit = emit->run->walk;
    if (header->listed || (header->module && !same(header->module, emit->run->module))) {
        include_generated(emit, &emit->header, header);
        return;
    }
    list_each (included, &header->includes) include_reached(emit, *included);
}

static void emit_includes(emitter *emit, gen_header *header) {
    emit_header(emit, "#pragma once\n\n#include <troupe/generated.h>\n\n");
    put_include(emit, &emit->header, header, header->spelling);
    header->visit = ++emit->run->walk;
    list_each (included, &header->includes) include_reached(emit, *included);
    list_each (used, &header->uses) include_reached(emit, *used);
}

static void emit_decl(emitter *emit, const gen_decl *decl) {
    emit_header(emit, "\n/* %s */\n", decl->name);
    const char *sort = decl->kind == DECL_CLASS ? "class" : decl->kind == DECL_INTERFACE ? "interface" : "type";
    emit_lookup(emit, decl->name, sort, decl->name);
    if (decl->kind == DECL_DELEGATE) emit_delegate(emit, decl);
    if (decl->kind != DECL_CLASS && decl->kind != DECL_STRUCT) return;
    list_each (property, &decl->members) {
        emit_accessors(emit, decl->c_name, decl->name, property,
                       decl->kind == DECL_CLASS ? HOLDER_OBJECT : HOLDER_STRUCT);
    }
}

static void emit_pair(gen_run *run, gen_header *header) {
    bool is_core = same(run->module, GEN_CORE_MODULE);
    emitter emit = {run, .module_function = is_core ? "NULL" : gen_format(run, "%s_module", run->module)};
    emit_banner(&emit, &emit.header, header->spelling);
    emit_banner(&emit, &emit.source, header->spelling);
    emit_includes(&emit, header);
    include_generated(&emit, &emit.source, header);

    emit_header(&emit, "\nTR_BEGIN_DECLS\n\n");
    emit_prototype(&emit, gen_format(run, "const tr_module *%s_module(void)", run->module));
    list_each (decl, &header->decls) emit_decl(&emit, *decl);
    list_each (function, &header->functions) emit_function(&emit, *function);
    emit_header(&emit, "\nTR_END_DECLS\n");
    emit_output(&emit, gen_format(run, "%s.generated.h", header->stem), &emit.header);
    emit_output(&emit, gen_format(run, "%s.generated.c", header->stem), &emit.source);
}

/* By header and then by place, so that the order in which the headers were read leaves no trace. */
static int compare_functions(const void *left, const void *right) {
    const gen_function *a = *(gen_function *const *)left, *b = *(gen_function *const *)right;
    const gen_header *home = a->owner->at->header, *first = a->at->header, *second = b->at->header;
    if (first == second) return a->order < b->order ? -1 : a->order > b->order;
    if (first == home || second == home) return first == home ? -1 : 1;
    return strcmp(first->stem, second->stem);
}

static void gather(gen_run *run, const gen_header *header, emit_contents *contents) {
    list_each (decl, &header->decls) {
        gen_functions *functions = &(*decl)->functions;
        if (functions->count > 1)
            qsort(functions->items, functions->count, sizeof *functions->items, compare_functions);
        list_push(run, &contents->decls, *decl);
    }
    list_each (function, &header->functions) {
        if (!(*function)->owner) list_push(run, &contents->statics, *function);
    }
}

/* Python loads a module only for its types, and cannot put AddressSanitizer's runtime first, as the daemon does. */
#define SANITIZER_OPTIONS                                                        \
    "\nTR_API __attribute__((weak)) const char *__asan_default_options(void);\n" \
    "\nconst char *__asan_default_options(void) {\n    return \"verify_asan_link_order=0\";\n}\n"

static void emit_module_file(gen_run *run) {
    emitter emit = {.run = run};
    emit_contents contents = {0};
    emit_banner(&emit, &emit.source, "the module's headers");
    list_each (header, &run->listed) {
        include_generated(&emit, &emit.source, *header);
        gather(run, *header, &contents);
    }
    emit_module(&emit, run->module, run->parent_module, &contents);
    if (!run->library && !run->no_entry) {
        emit_source(&emit, "\nTR_API const tr_module *troupe_module(void);\n");
        emit_source(&emit, "\nconst tr_module *troupe_module(void) {\n    return &this_module;\n}\n");
        emit_source(&emit, SANITIZER_OPTIONS);
    }
    /* A game's has one name whatever its headers are called, so a folder never holds two entry points. */
    emit_output(&emit, gen_format(run, "%s.module.c", run->library ? run->module : "troupe"), &emit.source);
}

void gen_emit_server(gen_run *run) {
    list_each (header, &run->listed) emit_pair(run, *header);
    emit_module_file(run);
}
