/* --typescript: what a client sees of a game, as declarations for the troupe-client package. */
#include "base/text.h"
#include "reflect/gen/emit.h"
#include "reflect/gen/replica.h"
#include "reflect/gen/specifiers.h"

/* Names that C allows, and that TypeScript or this file has a use for. */
#define RESERVED                                                                                                      \
    "Game Promise ReadonlyMap ReadonlySet Props Rpcs Calls troupe any arguments await bigint boolean catch class "    \
    "debugger delete eval export extends false finally function implements import in instanceof interface let never " \
    "new null number object package private protected public string super symbol this throw true try typeof "         \
    "undefined unknown var with yield"

static const char *identifier(emitter *emit, const char *name) {
    return tr_word_among(name, RESERVED) ? emit_format(emit, "%s_", name) : name;
}

static const char *type_of(emitter *emit, const gen_type *type) {
    switch (type->kind) {
    case TR_KIND_BOOL: return "boolean";
    case TR_KIND_INT64:
    case TR_KIND_UINT64: return "bigint";
    case TR_KIND_STRING:
    case TR_KIND_NAME:
    case TR_KIND_TEXT: return "string";
    case TR_KIND_ENUM:
    case TR_KIND_STRUCT: return identifier(emit, type->decl->name);
    case TR_KIND_FIXED_ARRAY:
    case TR_KIND_ARRAY: {
        const char *element = type_of(emit, type->element);
        return emit_format(emit, strchr(element, ' ') ? "readonly (%s)[]" : "readonly %s[]", element);
    }
    case TR_KIND_MAP:
        return emit_format(emit, "ReadonlyMap<%s, %s>", type_of(emit, type->key), type_of(emit, type->element));
    case TR_KIND_SET: return emit_format(emit, "ReadonlySet<%s>", type_of(emit, type->element));
    case TR_KIND_REF:
        if (!gen_client_has_type(type->decl)) return "troupe.Actor<Game> | null";
        return emit_format(emit, "%s | null", identifier(emit, type->decl->name));
    case TR_KIND_CLASS_REF: return "string | null";
    case TR_KIND_DELEGATE: return "troupe.Delegate<Game>";
    case TR_KIND_MULTICAST: return "readonly troupe.Delegate<Game>[]";
    default: return "number";
    }
}

static void emit_doc(emitter *emit, const char *indent, const gen_specifiers *specifiers) {
    const gen_specifier *doc = gen_find(specifiers, "ToolTip");
    if (!doc) return;
    emit_header(emit, "%s/** ", indent);
    for (const char *at = doc->value; *at; at++) {
        if (*at == '/' && at > doc->value && at[-1] == '*') gen_put_char(emit->run, &emit->header, '\\');
        gen_put_char(emit->run, &emit->header, *at == '\n' ? ' ' : *at);
    }
    emit_header(emit, " */\n");
}

static void emit_enum(emitter *emit, const gen_decl *decl) {
    emit_header(emit, "export type %s =", identifier(emit, decl->name));
    list_each (entry, &decl->members) emit_header(emit, "\n    | \"%s\"", entry->name);
    emit_header(emit, "%s;\n", decl->members.count ? "" : " never");
}

static void emit_property(emitter *emit, const char *indent, const gen_member *member) {
    emit_doc(emit, indent, &member->specifiers);
    emit_header(emit, "%sreadonly %s: %s;\n", indent, member->name, type_of(emit, member->type));
}

static void emit_struct(emitter *emit, const gen_decl *decl) {
    emit_header(emit, "export interface %s {\n", identifier(emit, decl->name));
    list_each (member, &decl->members) {
        if (member->type) emit_property(emit, "    ", member);
    }
    emit_header(emit, "}\n");
}

static void emit_rpc(emitter *emit, const gen_function *function) {
    emit_doc(emit, "        ", &function->specifiers);
    emit_header(emit, "        readonly %s: (", function->name);
    const char *separator = "";
    list_each (param, &function->params) {
        if (!param->type) continue;
        emit_header(emit, "%s%s%s: %s", separator, identifier(emit, param->name),
                    gen_may_leave_out(function, param) ? "?" : "", type_of(emit, param->type));
        separator = ", ";
    }
    const char *result = function->result.type ? type_of(emit, function->result.type) : NULL;
    if (function->role == ROLE_SERVER_RPC) {
        emit_header(emit, ") => Promise<%s>;\n", result ? result : "void");
    } else if (result) {
        emit_header(emit, ") => %s | Promise<%s>;\n", result, result);
    } else {
        emit_header(emit, ") => void;\n");
    }
}

static void begin_part(emitter *emit, const gen_decl *cls, const char *part) {
    emit_header(emit, "    interface %s ", part);
    if (gen_client_has_type(cls->parent))
        emit_header(emit, "extends %s.%s ", identifier(emit, cls->parent->name), part);
    emit_header(emit, "{\n");
}

static void emit_rpcs(emitter *emit, const gen_decl *cls, const char *part, gen_role role) {
    begin_part(emit, cls, part);
    list_each (function, &cls->functions) {
        if ((*function)->role == role && !(*function)->overrides) emit_rpc(emit, *function);
    }
    emit_header(emit, "    }\n");
}

/* TypeScript compares types by their members, so each class gets one for itself and for each of its ancestors. */
static void emit_class(emitter *emit, const gen_decl *cls) {
    const char *name = identifier(emit, cls->name);
    emit_header(emit, "export interface %s extends troupe.Actor<Game, %s.Props, %s.Rpcs, %s.Calls> {\n", name, name,
                name, name);
    for (const gen_decl *ancestor = cls; gen_client_has_type(ancestor); ancestor = ancestor->parent) {
        emit_header(emit, "    readonly \"is %s\": never;\n", ancestor->name);
    }
    emit_header(emit, "}\nexport namespace %s {\n", name);
    begin_part(emit, cls, "Props");
    list_each (property, &cls->members) {
        if (gen_client_has_property(cls, property)) emit_property(emit, "        ", property);
    }
    emit_header(emit, "    }\n");
    emit_rpcs(emit, cls, "Rpcs", ROLE_SERVER_RPC);
    emit_rpcs(emit, cls, "Calls", ROLE_OUTBOUND_RPC);
    emit_header(emit, "}\n");
}

static void emit_input_names(emitter *emit, const char *field, const char *key) {
    gen_names names = gen_input_names(emit->run, key);
    emit_header(emit, "    %s: %s", field, names.count ? "" : "never");
    list_each (name, &names) emit_header(emit, "%s\"%s\"", name == names.items ? "" : " | ", *name);
    emit_header(emit, ";\n");
}

static void emit_game(emitter *emit) {
    emit_header(emit, "\n/** For connect<Game>(...). */\nexport interface Game {\n    classes: {\n");
    list_each (decl, &emit->run->decls) {
        if ((*decl)->kind != DECL_CLASS || !gen_client_has_type(*decl)) continue;
        emit_header(emit, "        %s: %s;\n", (*decl)->name, identifier(emit, (*decl)->name));
    }
    emit_header(emit, "    };\n");
    emit_input_names(emit, "actions", "InputActions");
    emit_input_names(emit, "axes", "InputAxes");
    emit_header(emit, "}\n");
}

void gen_emit_typescript(gen_run *run) {
    emitter emit = {.run = run};
    gen_replica_decls(run);
    emit_banner(&emit, &emit.header, "the game's headers");
    emit_header(&emit, "import type * as troupe from \"troupe-client\";\n");
    emit_game(&emit);
    list_each (each, &run->decls) {
        const gen_decl *decl = *each;
        if (!gen_client_has_type(decl) || decl->kind == DECL_DELEGATE || decl->kind == DECL_INTERFACE) continue;
        emit_header(&emit, "\n");
        emit_doc(&emit, "", &decl->specifiers);
        if (decl->kind == DECL_ENUM) emit_enum(&emit, decl);
        if (decl->kind == DECL_STRUCT) emit_struct(&emit, decl);
        if (decl->kind == DECL_CLASS) emit_class(&emit, decl);
    }
    emit_output(&emit, gen_format(run, "%s.d.ts", run->module), &emit.header);
}
