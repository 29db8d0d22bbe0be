#include "reflect/gen/emit.h"

#include <ctype.h>

void gen_emit(gen_run *run, void *subject) {
    (void)subject;
    if (run->typescript) {
        gen_emit_typescript(run);
    } else if (run->csharp) {
        gen_emit_csharp(run);
    } else if (run->client) {
        gen_emit_client(run);
    } else {
        gen_emit_server(run);
    }
}

void emit_banner(emitter *emit, gen_text *text, const char *origin) {
    gen_put(emit->run, text, "// Written by troupe-gen from %s. Edits here are lost at its next run.\n", origin);
}

void emit_output(emitter *emit, const char *name, const gen_text *text) {
    list_push(emit->run, &emit->run->outputs, (gen_output){name, gen_text_of(text)});
}

const char *emit_declare(emitter *emit, const char *c_type, const char *name) {
    return emit_format(emit, "%s%s%s", c_type, c_type[strlen(c_type) - 1] == '*' ? "" : " ", name);
}

const char *emit_quote(emitter *emit, const char *text) {
    gen_text quoted = {0};
    gen_put_char(emit->run, &quoted, '"');
    for (const char *at = text; *at; at++) {
        bool would_be_trigraph = *at == '?' && at > text && at[-1] == '?';
        if (*at == '"' || *at == '\\' || would_be_trigraph) gen_put_char(emit->run, &quoted, '\\');
        if (isprint((unsigned char)*at)) {
            gen_put_char(emit->run, &quoted, *at);
        } else {
            gen_put(emit->run, &quoted, "\\%03o", (unsigned char)*at);
        }
    }
    gen_put_char(emit->run, &quoted, '"');
    return quoted.items;
}

void emit_prototype(emitter *emit, const char *signature) {
    emit_header(emit, "%s%s;\n", emit->run->library ? "TR_API " : "", signature);
}

void emit_begin(emitter *emit, const char *format, ...) {
    gen_text signature = {0};
    va_list arguments;
    va_start(arguments, format);
    gen_put_list(emit->run, &signature, format, arguments);
    va_end(arguments);
    emit_prototype(emit, signature.items);
    emit_source(emit, "\n%s {\n", signature.items);
}

void emit_end(emitter *emit) {
    emit_source(emit, "}\n");
}

void emit_lookup(emitter *emit, const char *name, const char *sort, const char *reflected) {
    char *constant = emit_format(emit, "%s", sort);
    for (char *at = constant; *at; at++) *at = (char)toupper((unsigned char)*at);
    emit_begin(emit, "const tr_%s *%s_%s(void)", sort, name, sort);
    emit_source(emit, "    static const void *found;\n");
    emit_source(emit, "    return tr_generated_find(&found, %s, TR_GENERATED_%s, \"%s\");\n", emit->module_function,
                constant, reflected);
    emit_end(emit);
}
