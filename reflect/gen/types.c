/* From types as C writes them to types as the registry spells them. */
#include <math.h>

#include "reflect/gen/analysis.h"
#include "reflect/gen/specifiers.h"
#include "reflect/gen/tokens.h"

enum { FIXED_LENGTH_MAX = 1 << 20 };

static const struct builtin {
    const char *c_name, *spelling;
    tr_kind kind;
} builtins[] = {
    {"bool", "bool", TR_KIND_BOOL},
    {"_Bool", "bool", TR_KIND_BOOL},
    {"int8_t", "int8", TR_KIND_INT8},
    {"int16_t", "int16", TR_KIND_INT16},
    {"int32_t", "int32", TR_KIND_INT32},
    {"int64_t", "int64", TR_KIND_INT64},
    {"uint8_t", "uint8", TR_KIND_UINT8},
    {"uint16_t", "uint16", TR_KIND_UINT16},
    {"uint32_t", "uint32", TR_KIND_UINT32},
    {"uint64_t", "uint64", TR_KIND_UINT64},
    {"signed char", "int8", TR_KIND_INT8},
    {"short", "int16", TR_KIND_INT16},
    {"int", "int32", TR_KIND_INT32},
    {"long long", "int64", TR_KIND_INT64},
    {"unsigned char", "uint8", TR_KIND_UINT8},
    {"unsigned short", "uint16", TR_KIND_UINT16},
    {"unsigned int", "uint32", TR_KIND_UINT32},
    {"unsigned long long", "uint64", TR_KIND_UINT64},
    {"float", "float", TR_KIND_FLOAT},
    {"double", "double", TR_KIND_DOUBLE},
    {"tr_string", "string", TR_KIND_STRING},
    {"tr_name", "name", TR_KIND_NAME},
    {"tr_text", "text", TR_KIND_TEXT},
    {"tr_ref", "ref<tr_object>", TR_KIND_REF},
    {"tr_class_ref", "class<tr_object>", TR_KIND_CLASS_REF},
};

/* These stand only in a CustomThunk's signature. */
static const struct builtin wildcards[] = {
    {"void", "any", TR_KIND_WILDCARD},
    {"tr_any", "any", TR_KIND_WILDCARD},
    {"tr_array", "array<any>", TR_KIND_WILDCARD},
    {"tr_map", "map<any,any>", TR_KIND_WILDCARD},
    {"tr_set", "set<any>", TR_KIND_WILDCARD},
};

static const struct builtin *find_builtin(const struct builtin *table, size_t count, const gen_symbol *name) {
    for (size_t i = 0; i < count; i++) {
        if (same(table[i].c_name, name->text)) return &table[i];
    }
    return NULL;
}

static gen_symbol *final_name(const gen_syntax *syntax) {
    gen_symbol *name = syntax->name;
    for (int hops = 0; hops < GEN_DEPTH_MAX && name->alias && !name->decl; hops++) {
        if (find_builtin(builtins, TR_COUNT(builtins), name)) break;
        name = name->alias->name;
    }
    return name;
}

gen_decl *gen_named_decl(const gen_syntax *syntax) {
    return final_name(syntax)->decl;
}

void gen_use(gen_run *run, const gen_token *at, const gen_decl *decl) {
    gen_header *user = at->header, *home = decl->at->header;
    if (!user->listed || user == home) return;
    if (!home->listed && (!home->module || same(home->module, run->module))) {
        gen_fail(run, at, "%s is marked in %s; give that header to troupe-gen too", decl->name, home->path);
    }
    list_each (known, &user->uses) {
        if (*known == home) return;
    }
    list_push(run, &user->uses, home);
}

void gen_fail_unknown(gen_run *run, const gen_token *at, const char *name, const char *expected) {
    tr_near_miss miss = {.word = name};
    list_each (decl, &run->decls) {
        if (!same((*decl)->name, name)) tr_near_miss_offer(&miss, (*decl)->name);
    }
    for (size_t i = 0; i < TR_COUNT(builtins); i++) {
        if (!same(builtins[i].c_name, name)) tr_near_miss_offer(&miss, builtins[i].c_name);
    }
    bool lacks_engine = strncmp(name, "tr_", 3) == 0 && !gen_symbol_of(run, "tr_actor")->decl;
    const char *mend = lacks_engine ? "; the engine's types need #include <troupe/server.h>"
                                    : "; mark it, or include the header that does";
    gen_fail(run, at, "%s is not %s%s%s", name, expected, tr_near_miss_hint(&miss).text, miss.best ? "" : mend);
}

static gen_type *make_type(gen_run *run, gen_type type) {
    return memcpy(gen_alloc(run, sizeof type), &type, sizeof type);
}

static const char *written_name(gen_run *run, const gen_syntax *syntax) {
    return syntax->tag ? gen_format(run, "%s %s", syntax->tag, syntax->name->text) : syntax->name->text;
}

static const gen_type *reference_to(gen_run *run, const gen_syntax *target, tr_kind kind) {
    gen_decl *cls = gen_named_decl(target);
    /* A library's header may name a class from one of its others that this run never reads. */
    bool must_know = target->at->header->listed;
    if (cls && cls->kind == DECL_INTERFACE) {
        gen_fail(run, target->at, "%s is an interface; refer to a class, such as tr_object", cls->name);
    }
    if (cls ? cls->kind != DECL_CLASS : must_know) gen_fail_unknown(run, target->at, target->name->text, "a TCLASS");
    if (cls) gen_use(run, target->at, cls);
    bool is_object = kind == TR_KIND_REF;
    const char *spelling = gen_format(run, "%s<%s>", is_object ? "ref" : "class", cls ? cls->name : target->name->text);
    return make_type(run, (gen_type){kind, spelling, is_object ? "tr_ref" : "tr_class_ref", .decl = cls});
}

static const gen_type *marked_type(gen_run *run, const gen_syntax *syntax, gen_decl *decl) {
    if (decl->kind == DECL_CLASS || decl->kind == DECL_INTERFACE) {
        gen_fail(run, syntax->at, "%s is not a value; refer to an object with TREF(%s)", decl->name,
                 decl->kind == DECL_CLASS ? decl->name : "tr_object");
    }
    gen_use(run, syntax->at, decl);
    tr_kind kind = decl->kind == DECL_ENUM     ? TR_KIND_ENUM
                   : decl->kind == DECL_STRUCT ? TR_KIND_STRUCT
                   : decl->is_multicast        ? TR_KIND_MULTICAST
                                               : TR_KIND_DELEGATE;
    return make_type(run, (gen_type){kind, decl->name, written_name(run, syntax), .decl = decl});
}

static _Noreturn void refuse_name(gen_run *run, const gen_token *at, const char *name) {
    if (tr_word_among(name, "tr_array tr_map tr_set")) {
        gen_fail(run, at, "%s does not say what it holds; write TARRAY(T), TMAP(K, V) or TSET(T)", name);
    }
    if (tr_word_among(name, "tr_delegate tr_multicast"))
        gen_fail(run, at, "%s has no signature; declare a TDELEGATE", name);
    if (same(name, "char")) gen_fail(run, at, "char cannot be reflected; use tr_string for text, or uint8_t for bytes");
    if (strchr(name, ' ') || tr_word_among(name, "long size_t ssize_t ptrdiff_t intptr_t uintptr_t")) {
        gen_fail(run, at, "%s cannot be reflected; use a type of fixed size, such as int64_t", name);
    }
    gen_fail_unknown(run, at, name, "a reflected type");
}

static const gen_type *value_type(gen_run *run, const gen_syntax *syntax, bool may_be_wild);

static const gen_type *container_type(gen_run *run, const gen_syntax *syntax, bool may_be_wild) {
    const char *marker = syntax->name->text;
    for (int i = 0; i < 2 && syntax->arguments[i]; i++) {
        const gen_syntax *argument = syntax->arguments[i];
        if (argument->pointers == 0 && !argument->is_const) continue;
        gen_fail(run, argument->at, "%s takes a plain type, neither const nor a pointer", marker);
    }
    if (same(marker, "TREF")) return reference_to(run, syntax->arguments[0], TR_KIND_REF);
    if (same(marker, "TSUBCLASS")) return reference_to(run, syntax->arguments[0], TR_KIND_CLASS_REF);

    const gen_type *first = value_type(run, syntax->arguments[0], may_be_wild);
    if (same(marker, "TMAP")) {
        const gen_type *value = value_type(run, syntax->arguments[1], may_be_wild);
        const char *spelling = gen_format(run, "map<%s,%s>", first->spelling, value->spelling);
        return make_type(run, (gen_type){TR_KIND_MAP, spelling, "tr_map", .element = value, .key = first});
    }
    bool is_set = same(marker, "TSET");
    const char *spelling = gen_format(run, "%s<%s>", is_set ? "set" : "array", first->spelling);
    return make_type(run, (gen_type){is_set ? TR_KIND_SET : TR_KIND_ARRAY, spelling, is_set ? "tr_set" : "tr_array",
                                     .element = first});
}

/* The type without its const and its pointers. */
static const gen_type *value_type(gen_run *run, const gen_syntax *syntax, bool may_be_wild) {
    if (syntax->arguments[0]) return container_type(run, syntax, may_be_wild);
    const gen_symbol *name = final_name(syntax);
    if (name->decl) return marked_type(run, syntax, name->decl);

    const struct builtin *builtin = find_builtin(builtins, TR_COUNT(builtins), name);
    if (!builtin && may_be_wild) builtin = find_builtin(wildcards, TR_COUNT(wildcards), name);
    if (!builtin && syntax->at->header->listed) refuse_name(run, syntax->at, name->text);
    return make_type(run, (gen_type){builtin ? builtin->kind : TR_KIND_WILDCARD,
                                     builtin ? builtin->spelling : name->text, .c_name = written_name(run, syntax)});
}

static const gen_type *fixed_array_of(gen_run *run, const gen_member *property, const gen_type *element) {
    const gen_type *type = element;
    const char *lengths = "";
    if (property->dimensions.count > 8) gen_fail(run, property->at, "%s has more than 8 dimensions", property->name);
    for (uint32_t i = property->dimensions.count; i-- > 0;) {
        gen_span span = property->dimensions.items[i];
        double length;
        if (!gen_evaluate(span, &length) || length < 1 || length > FIXED_LENGTH_MAX || length != floor(length)) {
            gen_fail(run, span.first,
                     "the length of %s must be a constant from 1 to %d, of literals, macros, enums and the sizeof a "
                     "plain type",
                     property->name, FIXED_LENGTH_MAX);
        }
        lengths = gen_format(run, "[%.0f]%s", length, lengths);
        type = make_type(run, (gen_type){TR_KIND_FIXED_ARRAY, gen_format(run, "%s%s", element->spelling, lengths),
                                         gen_format(run, "%s%s", element->c_name, lengths), .element = type,
                                         .length = (uint32_t)length});
    }
    return type;
}

static bool is_named(const gen_syntax *syntax, const char *name, uint32_t pointers) {
    return syntax->pointers == pointers && same(final_name(syntax)->text, name);
}

void gen_resolve_property(gen_run *run, gen_member *property) {
    const gen_syntax *syntax = &property->syntax;
    const gen_decl *decl = gen_named_decl(syntax);
    if (syntax->pointers > 0) {
        const char *mend = is_named(syntax, "char", 1)        ? "tr_string"
                           : is_named(syntax, "tr_class", 1)  ? "TSUBCLASS(Class)"
                           : decl && decl->kind == DECL_CLASS ? gen_format(run, "TREF(%s)", decl->name)
                                                              : "a value or a TARRAY";
        gen_fail(run, syntax->at, "%s is a pointer, which cannot be reflected; use %s", property->name, mend);
    }
    if (syntax->is_const) gen_fail(run, syntax->at, "%s is const; use VisibleAnywhere to guard it", property->name);
    property->type = fixed_array_of(run, property, value_type(run, syntax, false));
}

/* For pointers that are not a value's address. False if the member is none of those. */
static bool resolve_special(gen_run *run, gen_member *member, bool is_result, bool may_be_wild) {
    static const gen_type any_object = {TR_KIND_REF, "ref<tr_object>", .c_name = "tr_ref"};
    static const gen_type c_string = {TR_KIND_STRING, "string", .c_name = "tr_string"};
    static const gen_type any_class = {TR_KIND_CLASS_REF, "class<tr_object>", .c_name = "tr_class_ref"};
    const gen_syntax *syntax = &member->syntax;
    const gen_decl *decl = gen_named_decl(syntax);
    if (is_result && is_named(syntax, "void", 0)) {
        member->passing = PASS_VOID;
    } else if (is_result && is_named(syntax, "tr_status", 0)) {
        member->passing = PASS_STATUS;
    } else if (!is_result && (is_named(syntax, "tr_heap", 1) || is_named(syntax, "tr_error", 1))) {
        member->passing = is_named(syntax, "tr_heap", 1) ? PASS_HEAP : PASS_ERROR;
    } else if (syntax->pointers == 1 && gen_find(&member->specifiers, "Context")) {
        member->passing = PASS_CONTEXT;
    } else if (syntax->is_const && is_named(syntax, "char", 1)) {
        member->passing = PASS_C_STRING;
        member->type = &c_string;
    } else if (syntax->is_const && is_named(syntax, "tr_class", 1)) {
        member->type = &any_class;
    } else if (syntax->pointers == 1 && decl && (decl->kind == DECL_CLASS || decl->kind == DECL_INTERFACE)) {
        member->passing = PASS_OBJECT;
        member->type = reference_to(run, syntax, TR_KIND_REF);
    } else if (!may_be_wild && is_named(syntax, "void", 1)) {
        member->passing = PASS_OBJECT;
        member->type = &any_object;
    } else {
        return false;
    }
    return true;
}

static void spell_in_c(gen_run *run, gen_member *member) {
    const gen_syntax *syntax = &member->syntax;
    const char *name = syntax->arguments[0] && member->type ? member->type->c_name : written_name(run, syntax);
    member->c_type = syntax->pointers ? gen_format(run, "%s%s *", syntax->is_const ? "const " : "", name) : name;
}

static void resolve_passing(gen_run *run, gen_member *member, bool is_result, bool may_be_wild) {
    const gen_syntax *syntax = &member->syntax;
    if (syntax->dimensions.count > 0) gen_fail(run, syntax->at, "a result cannot point to an array; return a TSTRUCT");
    if (!resolve_special(run, member, is_result, may_be_wild)) {
        if (is_result && syntax->pointers > 0 && syntax->at->header->listed) {
            gen_fail(run, syntax->at, "a result cannot point to a value; return the value itself");
        }
        if (syntax->pointers > 1) gen_fail(run, syntax->at, "a pointer to a pointer cannot be reflected");
        member->type = value_type(run, syntax, may_be_wild);
        member->passing = syntax->pointers == 0                  ? PASS_VALUE
                          : syntax->is_const                     ? PASS_IN
                          : gen_find(&member->specifiers, "Ref") ? PASS_REF
                                                                 : PASS_OUT;
    }
    spell_in_c(run, member);
}

void gen_resolve_signature(gen_run *run, gen_function *function) {
    bool may_be_wild = gen_find(&function->specifiers, "CustomThunk") != NULL;
    if (function->self) spell_in_c(run, function->self);
    list_each (param, &function->params) resolve_passing(run, param, false, may_be_wild);
    function->result.name = "the result";
    resolve_passing(run, &function->result, true, may_be_wild);
}

bool gen_is_plain(const gen_type *type) {
    switch (type->kind) {
    case TR_KIND_STRUCT: return type->decl->is_plain;
    case TR_KIND_FIXED_ARRAY: return gen_is_plain(type->element);
    case TR_KIND_NAME:
    case TR_KIND_ENUM:
    case TR_KIND_REF:
    case TR_KIND_CLASS_REF:
    case TR_KIND_DELEGATE: return true;
    default: return type->kind <= TR_KIND_DOUBLE;
    }
}
