/* --csharp: what a client sees of a game, as classes on the library in client/csharp. Everything is bound by its name
 * in the header, and nothing by reflection, which IL2CPP would strip. */
#include <ctype.h>

#include "reflect/gen/csharp_names.h"
#include "reflect/gen/emit.h"
#include "reflect/gen/replica.h"
#include "reflect/gen/specifiers.h"

/* A game may name its own types anything, so others are written in full. */
#define LIBRARY "global::Troupe."
#define COLLECTIONS "global::System.Collections.Generic."
#define TASK "global::System.Threading.Tasks.Task"

typedef struct writer {
    gen_run *run;
    csharp_names names;
    gen_text types, codecs;
    gen_text constructor, receiver; /* the bodies of these two, for the class at hand */
} writer;

#define put(out, ...) gen_put((out)->run, &(out)->types, __VA_ARGS__)
#define format(out, ...) gen_format((out)->run, __VA_ARGS__)

/* A type, and the expression for its codec. */
typedef struct spelling {
    const char *type, *codec;
} spelling;

static const spelling SIMPLE[] = {
    [TR_KIND_BOOL] = {"bool", "Codec.Bool"},
    [TR_KIND_INT8] = {"sbyte", "Codec.Int8"},
    [TR_KIND_INT16] = {"short", "Codec.Int16"},
    [TR_KIND_INT32] = {"int", "Codec.Int32"},
    [TR_KIND_INT64] = {"long", "Codec.Int64"},
    [TR_KIND_UINT8] = {"byte", "Codec.Uint8"},
    [TR_KIND_UINT16] = {"ushort", "Codec.Uint16"},
    [TR_KIND_UINT32] = {"uint", "Codec.Uint32"},
    [TR_KIND_UINT64] = {"ulong", "Codec.Uint64"},
    [TR_KIND_FLOAT] = {"float", "Codec.Float"},
    [TR_KIND_DOUBLE] = {"double", "Codec.Double"},
    [TR_KIND_STRING] = {"string", "Codec.String"},
    [TR_KIND_NAME] = {"string", "Codec.String"},
    [TR_KIND_TEXT] = {"string", "Codec.String"},
    [TR_KIND_CLASS_REF] = {"string?", "Codec.ClassName"},
    [TR_KIND_DELEGATE] = {LIBRARY "BoundFunction", "Codec.BoundFunction"},
    [TR_KIND_MULTICAST] = {LIBRARY "BoundFunction[]", "Codec.Array(Codec.BoundFunction)"},
};

/* The library's own struct for it, or NULL. */
static const char *library_struct(const gen_decl *decl) {
    if (same(decl->name, "tr_vec3")) return "Vec3";
    if (same(decl->name, "tr_rotation")) return "Rotation";
    return same(decl->name, "tr_transform") ? "Placement" : NULL;
}

static const char *class_name(const writer *out, const gen_decl *cls) {
    bool is_generated = gen_client_has_type(cls) && cls->kind == DECL_CLASS;
    return is_generated ? csharp_type_name(&out->names, cls) : LIBRARY "Replica";
}

static spelling spell(writer *out, const gen_type *type) {
    switch (type->kind) {
    case TR_KIND_ENUM:
    case TR_KIND_STRUCT: {
        const char *own = library_struct(type->decl), *name = csharp_type_name(&out->names, type->decl);
        if (own) return (spelling){format(out, LIBRARY "%s", own), format(out, "Codec.%s", own)};
        return (spelling){name, format(out, "Codecs.Of%s", name)};
    }
    case TR_KIND_FIXED_ARRAY:
    case TR_KIND_ARRAY: {
        spelling item = spell(out, type->element);
        return (spelling){format(out, "%s[]", item.type), format(out, "Codec.Array(%s)", item.codec)};
    }
    case TR_KIND_SET: {
        spelling item = spell(out, type->element);
        return (spelling){format(out, COLLECTIONS "HashSet<%s>", item.type), format(out, "Codec.Set(%s)", item.codec)};
    }
    case TR_KIND_MAP: {
        spelling key = spell(out, type->key), value = spell(out, type->element);
        return (spelling){format(out, COLLECTIONS "Dictionary<%s, %s>", key.type, value.type),
                          format(out, "Codec.Map(%s, %s)", key.codec, value.codec)};
    }
    case TR_KIND_REF: {
        const char *target = class_name(out, type->decl);
        return (spelling){format(out, "%s?", target), format(out, "Codec.Reference<%s>()", target)};
    }
    default: return SIMPLE[type->kind];
    }
}

/* Text for a comment or a string, with whatever could end either written as an entity or an escape. C# also ends a line
 * at U+0085, U+2028 and U+2029. */
static const char *escape(writer *out, const char *text, const char *specials, const char *escape_format) {
    gen_text safe = {0};
    for (const char *at = text; *at; at++) {
        unsigned code = (unsigned char)*at, more = 0;
        if (strncmp(at, "\xc2\x85", 2) == 0) code = 0x85, more = 1;
        if (strncmp(at, "\xe2\x80\xa8", 3) == 0) code = 0x2028, more = 2;
        if (strncmp(at, "\xe2\x80\xa9", 3) == 0) code = 0x2029, more = 2;
        if (more || code < ' ' || strchr(specials, *at)) {
            gen_put(out->run, &safe, escape_format, code);
        } else {
            gen_put_char(out->run, &safe, *at);
        }
        at += more;
    }
    return gen_text_of(&safe);
}

static const char *quote(writer *out, const char *text) {
    return format(out, "\"%s\"", escape(out, text, "\"\\", "\\u%04x"));
}

static void put_doc(writer *out, const char *indent, const gen_specifiers *specifiers) {
    const gen_specifier *doc = gen_find(specifiers, "ToolTip");
    if (!doc) return;
    char *line = format(out, "%s", doc->value);
    for (char *at = line; *at; at++) *at = iscntrl((unsigned char)*at) ? ' ' : *at;
    put(out, "%s/// <summary>%s</summary>\n", indent, escape(out, line, "<>&", "&#%u;"));
}

static const char *claim(writer *out, const gen_decl *holder, const char *prefix, const char *name,
                         const char *suffix) {
    const char *wanted = format(out, "%s%s%s", prefix, csharp_pascal_case(out->run, name), suffix);
    return csharp_claim_member(&out->names, holder, wanted);
}

static void begin_codec(writer *out, const char *name, const char *sort) {
    gen_put(out->run, &out->codecs, "        public static readonly " LIBRARY "Binding.%sCodec<%s> Of%s = new(", sort,
            name, name);
}

/* Entries are matched by name, so where a value cannot be worked out, their positions serve. */
static void put_enum(writer *out, const gen_decl *decl, const char *name) {
    bool is_wide = false, has_values = true;
    list_each (entry, &decl->members) {
        has_values &= entry->at->symbol->is_constant;
        is_wide |= entry->at->symbol->constant > INT32_MAX || entry->at->symbol->constant < INT32_MIN;
    }
    put(out, "    public enum %s%s\n    {\n", name, is_wide ? " : long" : "");
    begin_codec(out, name, "Enum");
    gen_put(out->run, &out->codecs, "n => (%s)n, it => (long)it", name);
    list_each (entry, &decl->members) {
        double number = has_values ? entry->at->symbol->constant : (double)(entry - decl->members.items);
        put_doc(out, "        ", &entry->specifiers);
        put(out, "        %s = %.0f,\n", csharp_claim_entry(&out->names, decl, entry), number);
        gen_put(out->run, &out->codecs, ",\n            (%s, %.0f)", quote(out, entry->name), number);
    }
    put(out, "    }\n");
    gen_put(out->run, &out->codecs, ");\n");
}

static void put_struct(writer *out, const gen_decl *decl, const char *name) {
    put(out, "    public partial struct %s : global::System.IEquatable<%s>\n    {\n", name, name);
    begin_codec(out, name, "Struct");
    gen_put(out->run, &out->codecs, "members => members");
    list_each (member, &decl->members) {
        if (!member->type || gen_find(&member->specifiers, "NotReplicated")) continue;
        spelling field = spell(out, member->type);
        const char *field_name = claim(out, decl, "", member->name, "");
        put_doc(out, "        ", &member->specifiers);
        put(out, "        public %s %s;\n", field.type, field_name);
        gen_put(out->run, &out->codecs, "\n            .Add(\"%s\", %s, (ref %s it) => ref it.%s)", member->name,
                field.codec, name, field_name);
    }
    gen_put(out->run, &out->codecs, ");\n");
    put(out, "\n        public static bool operator ==(%s a, %s b) => a.Equals(b);\n", name, name);
    put(out, "        public static bool operator !=(%s a, %s b) => !a.Equals(b);\n", name, name);
    put(out, "        public readonly bool Equals(%s other) => Codecs.Of%s.AreEqual(this, other);\n", name, name);
    put(out, "        public override readonly bool Equals(object? obj) => obj is %s other && Equals(other);\n", name);
    put(out, "        public override readonly int GetHashCode() => Codecs.Of%s.HashOf(this);\n    }\n", name);
}

static void put_property(writer *out, const gen_decl *cls, const gen_member *property) {
    spelling value = spell(out, property->type);
    const char *name = claim(out, cls, "", property->name, "");
    put(out, "        readonly " LIBRARY "Binding.PropertySlot<%s> _%s;\n", value.type, name);
    gen_put(out->run, &out->constructor, "            _%s = Declare(\"%s\", %s);\n", name, property->name, value.codec);
    put_doc(out, "        ", &property->specifiers);
    put(out, "        public %s %s => _%s.Value;\n", value.type, name, name);
    if (gen_find(&property->specifiers, "Interpolate")) {
        put(out, "        /// <summary>%s, as it should be drawn.</summary>\n", name);
        put(out, "        public %s %s => Interpolate(_%s);\n", value.type,
            claim(out, cls, "Interpolated", property->name, ""), name);
    }
    put(out, "        public event " LIBRARY "ChangeHandler<%s> %s\n", value.type,
        claim(out, cls, "", property->name, "Changed"));
    put(out, "        {\n            add => _%s.Changed += value;\n", name);
    put(out, "            remove => _%s.Changed -= value;\n        }\n\n", name);
}

static const char *result_of(writer *out, const gen_function *function) {
    return function->result.type ? format(out, TASK "<%s>", spell(out, function->result.type).type) : "void";
}

static void add_parameter(writer *out, gen_text *list, spelling type, const char *name) {
    gen_put(out->run, list, "%s%s %s", list->count ? ", " : "", type.type, name);
}

static void put_sender(writer *out, const gen_function *function, const char *name, const gen_text *parameters,
                       const gen_text *arguments) {
    put_doc(out, "        ", &function->specifiers);
    put(out, "        public %s %s(%s) =>\n", result_of(out, function), name, gen_text_of(parameters));
    put(out, "            BeginCall(\"%s\")%s.Send(%s);\n\n", function->name, gen_text_of(arguments),
        function->result.type ? spell(out, function->result.type).codec : "");
}

/* Only the server knows the defaults, so there is an overload for each place where a call may end. */
static void put_server_rpc(writer *out, const gen_decl *cls, const gen_function *function) {
    const char *name = claim(out, cls, "", function->name, "");
    gen_text parameters = {0}, arguments = {0};
    list_each (param, &function->params) {
        if (!param->type) continue;
        if (gen_may_leave_out(function, param)) put_sender(out, function, name, &parameters, &arguments);
        spelling type = spell(out, param->type);
        const char *variable = csharp_claim_parameter(&out->names, function, param);
        add_parameter(out, &parameters, type, variable);
        gen_put(out->run, &arguments, ".With(\"%s\", %s, %s)", param->name, type.codec, variable);
    }
    put_sender(out, function, name, &parameters, &arguments);
}

/* One that the server awaits has a single handler, since there can be only one reply. */
static void put_outbound_rpc(writer *out, const gen_decl *cls, const gen_function *function) {
    gen_text parameters = {0}, arguments = {0};
    list_each (param, &function->params) {
        if (!param->type) continue;
        spelling type = spell(out, param->type);
        add_parameter(out, &parameters, type, csharp_claim_parameter(&out->names, function, param));
        gen_put(out->run, &arguments, "%sincoming.Argument(\"%s\", %s)", arguments.count ? ", " : "", param->name,
                type.codec);
    }
    /* Claimed as a type too, or it could hide one. */
    const char *wanted = format(out, "%s%sHandler", class_name(out, cls), csharp_pascal_case(out->run, function->name));
    const char *handler = csharp_claim_member(&out->names, cls, csharp_claim_in(&out->names, "", wanted));
    const char *name = claim(out, cls, "On", function->name, "");
    put(out, "        public delegate %s %s(%s);\n", result_of(out, function), handler, gen_text_of(&parameters));
    put_doc(out, "        ", &function->specifiers);

    const char *invocation = format(out, "%s?.Invoke(%s)", name, gen_text_of(&arguments));
    if (function->result.type) {
        put(out, "        public %s? %s { get; set; }\n\n", handler, name);
        invocation = format(out, "incoming.Answer(%s, %s)", spell(out, function->result.type).codec, invocation);
    } else {
        put(out, "        public event %s? %s;\n\n", handler, name);
    }
    gen_put(out->run, &out->receiver, "if (incoming.Is(\"%s\")) %s;\n            else ", function->name, invocation);
}

static void put_class(writer *out, const gen_decl *cls, const char *name) {
    out->constructor = out->receiver = (gen_text){0};
    put(out, "    public partial class %s : %s\n    {\n", name, class_name(out, cls->parent));
    list_each (property, &cls->members) {
        if (gen_client_has_property(cls, property)) put_property(out, cls, property);
    }
    list_each (function, &cls->functions) {
        if ((*function)->overrides) continue;
        if ((*function)->role == ROLE_SERVER_RPC) put_server_rpc(out, cls, *function);
        if ((*function)->role == ROLE_OUTBOUND_RPC) put_outbound_rpc(out, cls, *function);
    }
    if (out->receiver.count) {
        put(out, "        protected override void Receive(" LIBRARY "Binding.IncomingCall incoming)\n        {\n");
        put(out, "            %sbase.Receive(incoming);\n        }\n\n", out->receiver.items);
    }
    put(out, "        internal %s()\n        {\n%s        }\n    }\n", name, gen_text_of(&out->constructor));
}

static void put_factory(writer *out) {
    put(out, "    public static class GameTypes\n    {\n");
    put(out, "        /// <summary>For a client's constructor.</summary>\n");
    put(out, "        public static " LIBRARY "Replica? Create(string className) => className switch\n        {\n");
    list_each (decl, &out->run->decls) {
        if ((*decl)->kind != DECL_CLASS || !gen_client_has_type(*decl)) continue;
        put(out, "            \"%s\" => new %s(),\n", (*decl)->name, class_name(out, *decl));
    }
    put(out, "            _ => null,\n        };\n    }\n");
}

static void put_input_names(writer *out, const char *key) {
    gen_names names = gen_input_names(out->run, key);
    put(out, "\n    public static class %s\n    {\n", key);
    list_each (name, &names) {
        const char *constant = csharp_claim_in(&out->names, key, csharp_pascal_case(out->run, *name));
        put(out, "        public const string %s = %s;\n", constant, quote(out, *name));
    }
    put(out, "    }\n");
}

static void put_declaration(writer *out, const gen_decl *decl) {
    if (decl->kind == DECL_DELEGATE || decl->kind == DECL_INTERFACE || library_struct(decl)) return;
    const char *name = csharp_type_name(&out->names, decl);
    put(out, "\n");
    put_doc(out, "    ", &decl->specifiers);
    if (decl->kind == DECL_ENUM) put_enum(out, decl, name);
    if (decl->kind == DECL_STRUCT) put_struct(out, decl, name);
    if (decl->kind == DECL_CLASS) put_class(out, decl, name);
}

static void put_file(writer *out) {
    gen_run *run = out->run;
    emitter emit = {.run = run};
    const char *module = csharp_pascal_case(run, run->module);
    put(out, "// <auto-generated/>\n");
    emit_banner(&emit, &out->types, "the game's headers");
    put(out, "#nullable enable\n");
    put(out,
        "#pragma warning disable CS1591, CS8714 // not everything has a comment; a map's key may be a reference\n");
    put(out, "namespace Troupe.Games.%s\n{\n    using Codec = " LIBRARY "Binding.Codec;\n\n", module);
    put_factory(out);
    put_input_names(out, "InputActions");
    put_input_names(out, "InputAxes");
    list_each (decl, &run->decls) {
        if (gen_client_has_type(*decl)) put_declaration(out, *decl);
    }
    put(out, "\n    internal static class Codecs\n    {\n%s    }\n}\n", gen_text_of(&out->codecs));
    emit_output(&emit, gen_format(run, "%s.cs", module), &out->types);
}

void gen_emit_csharp(gen_run *run) {
    gen_replica_decls(run);
    writer out = {.run = run, .names = csharp_names_make(run)};
    put_file(&out);
    csharp_names_free(&out.names);
}
