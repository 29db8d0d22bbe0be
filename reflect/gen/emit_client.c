/* --client: one header and one source, which need only the client library. */
#include "reflect/gen/emit.h"
#include "reflect/gen/replica.h"

static void define_enum(emitter *emit, const gen_decl *decl) {
    emit_header(emit, "\ntypedef enum %s {\n", decl->c_name);
    list_each (entry, &decl->members) {
        const gen_symbol *symbol = entry->at->symbol;
        if (!symbol->is_constant) {
            gen_fail(emit->run, entry->at, "a client needs the value of %s, which troupe-gen cannot work out",
                     symbol->text);
        }
        emit_header(emit, "    %s = %.0f,\n", symbol->text, symbol->constant);
    }
    emit_header(emit, "} %s;\n", decl->c_name);
}

static void define_struct(emitter *emit, const gen_decl *decl) {
    emit_header(emit, "\ntypedef struct %s {\n", decl->c_name);
    if (decl->parent) emit_header(emit, "    %s base;\n", decl->parent->c_name);
    if (!decl->parent && decl->members.count == 0) emit_header(emit, "    char unused;\n");
    list_each (member, &decl->members) {
        const char *c_type = member->type->c_name;
        int length = (int)strcspn(c_type, "[");
        emit_header(emit, "    %.*s %s%s;", length, c_type, member->name, c_type + length);
        bool hides_its_type = member->type->kind >= TR_KIND_ARRAY && member->type->kind <= TR_KIND_CLASS_REF;
        if (hides_its_type) emit_header(emit, " /* %s */", member->type->spelling);
        emit_header(emit, "\n");
    }
    emit_header(emit, "} %s;\n", decl->c_name);
}

static void define_type(emitter *emit, const gen_decl *decl) {
    if (decl->kind == DECL_ENUM) {
        define_enum(emit, decl);
    } else if (decl->kind == DECL_DELEGATE) {
        emit_header(emit, "\ntypedef %s %s;\n", decl->is_multicast ? "tr_multicast" : "tr_delegate", decl->c_name);
    } else {
        define_struct(emit, decl);
    }
}

static void emit_sender(emitter *emit, const gen_function *function) {
    emit_lookup(emit, function->c_name, "function", emit_format(emit, "%s.%s", function->scope, function->name));
    emit_begin_sender(emit, function);
    const char *args = emit_argument_addresses(emit, function);
    emit_source(emit, "    tr_status status_ =\n");
    emit_source(
        emit, "        tr_client_call(tr_view_client(self), tr_view_replica(self), %s_function(), %s, reply_, NULL);\n",
        function->c_name, args);
    emit_source(emit, "    return tr_generated_sent(status_, reply_);\n");
    emit_end(emit);
}

static void emit_class(emitter *emit, const gen_decl *cls) {
    emit_lookup(emit, cls->c_name, "class", cls->name);
    emit_begin(emit, "const %s *%s_view(const tr_client *client, const tr_replica *replica)", cls->c_name, cls->name);
    emit_source(emit, "    return tr_client_view(client, replica, %s_class());\n", cls->c_name);
    emit_end(emit);
    list_each (each, &cls->functions) {
        const gen_function *function = *each;
        if (function->role == ROLE_SERVER_RPC) {
            emit_sender(emit, function);
            continue;
        }
        const char *name = emit_format(emit, "%s_Implementation", function->c_name);
        emit_header(emit, "%s(%s); /* yours to write, or to leave out */\n",
                    emit_declare(emit, function->result.c_type, name), emit_params(emit, function));
    }
}

static void emit_functions(emitter *emit, const gen_decl *decl) {
    bool is_class = decl->kind == DECL_CLASS;
    emit_header(emit, "\n/* %s */\n", decl->name);
    if (is_class) {
        emit_class(emit, decl);
    } else {
        emit_lookup(emit, decl->name, "type", decl->name);
    }
    if (decl->kind == DECL_ENUM) return;
    list_each (property, &decl->members) {
        emit_accessors(emit, decl->c_name, decl->c_name, property, is_class ? HOLDER_REPLICA : HOLDER_STRUCT);
    }
}

void gen_emit_client(gen_run *run) {
    const char *name = gen_format(run, "%s_client", run->module);
    emitter emit = {run, .module_function = gen_format(run, "%s_module", name)};
    emit_contents contents = {.decls = gen_replica_decls(run)};
    emit_banner(&emit, &emit.header, "the game's headers");
    emit_banner(&emit, &emit.source, "the game's headers");
    emit_header(&emit, "#pragma once\n\n#include <troupe/client.h>\n#include <troupe/generated.h>\n");
    emit_header(&emit, "#include <troupe/math.h>\n\nTR_BEGIN_DECLS\n");
    emit_source(&emit, "#include \"%s.client.h\"\n", run->module);

    list_each (decl, &contents.decls) define_type(&emit, *decl);
    emit_header(&emit, "\n/* For tr_client_options.module. */\nconst tr_module *%s(void);\n", emit.module_function);
    list_each (decl, &contents.decls) emit_functions(&emit, *decl);
    emit_module(&emit, name, NULL, &contents);
    emit_header(&emit, "\nTR_END_DECLS\n");
    emit_output(&emit, gen_format(run, "%s.client.h", run->module), &emit.header);
    emit_output(&emit, gen_format(run, "%s.client.c", run->module), &emit.source);
}
