/* The meaning of marked functions, and the rules that they must keep. */
#include <ctype.h>

#include "reflect/gen/analysis.h"
#include "reflect/gen/specifiers.h"
#include "reflect/gen/values.h"
#include "reflect/markup/wildcard_keys.h"

static bool has(const gen_function *function, const char *key) {
    return gen_find(&function->specifiers, key) != NULL;
}

/* The marked type with the longest name that, with an underscore, begins the function's. */
static gen_decl *prefix_decl(gen_run *run, const char *name) {
    for (size_t length = strlen(name); length-- > 1;) {
        gen_decl *decl = name[length] == '_' ? gen_intern(run, name, length)->decl : NULL;
        if (decl) return decl;
    }
    return NULL;
}

static size_t static_prefix_length(gen_run *run, const char *name) {
    const gen_decl *decl = prefix_decl(run, name);
    size_t known = decl ? strlen(decl->name) : 0;
    for (size_t i = TR_MAX(known, 1); name[i]; i++) {
        if (name[i] == '_' && isupper((unsigned char)name[i + 1])) return i;
    }
    if (decl) return known;
    size_t start = strncmp(name, "tr_", 3) == 0 ? 3 : 1;
    return start + strcspn(name + start, "_");
}

static void resolve_owner(gen_run *run, gen_function *function) {
    const gen_syntax *self = &function->self->syntax;
    bool is_untyped = same(self->name->text, "void");
    gen_decl *owner = is_untyped ? prefix_decl(run, function->c_name) : gen_named_decl(self);
    if (!owner && is_untyped) gen_fail(run, function->at, "with a void *self, the name must begin with the class's");
    if (!owner) gen_fail_unknown(run, self->at, self->name->text, "a TCLASS or a TINTERFACE");
    if (owner->kind != DECL_CLASS && owner->kind != DECL_INTERFACE) {
        gen_fail(run, self->at, "%s is not a class, so it has no member functions; rename self", owner->name);
    }
    if (self->pointers != 1) gen_fail(run, self->at, "self must be a pointer: %s *self", owner->name);
    gen_use(run, self->at, owner);
    if (function->at->header->listed && !owner->at->header->listed) {
        gen_fail(run, self->at, "%s belongs to another module; subclass it, or rename self", owner->name);
    }
    function->owner = owner;
}

static void resolve_name(gen_run *run, gen_function *function) {
    const char *c_name = function->c_name;
    size_t length = function->owner ? strlen(function->owner->name) : static_prefix_length(run, c_name);
    function->scope = function->owner ? function->owner->name : gen_copy(run, c_name, length);
    if (strncmp(c_name, function->scope, length) != 0 || c_name[length] != '_' || !c_name[length + 1]) {
        gen_fail(run, function->at, "a function's name is its scope, an underscore and its own: %s_%s",
                 function->owner ? function->scope : "Scope", c_name);
    }
    const char *own = c_name + length + 1;
    function->name = islower((unsigned char)own[0]) ? gen_camel_case(run, own) : own;

    gen_symbol *reflected = gen_symbol_of(run, gen_format(run, "%s.%s", function->scope, function->name));
    if (reflected->function) {
        gen_fail(run, function->at, "%s and %s would both be %s", reflected->function->c_name, c_name, reflected->text);
    }
    reflected->function = function;
}

static gen_role role_of(const gen_function *function) {
    if (has(function, "CustomThunk")) return ROLE_CUSTOM_THUNK;
    if (has(function, "Server")) return ROLE_SERVER_RPC;
    if (has(function, "Client") || has(function, "NetMulticast")) return ROLE_OUTBOUND_RPC;
    if (has(function, "BlueprintNativeEvent") || has(function, "Override")) return ROLE_NATIVE_EVENT;
    bool in_interface = function->owner && function->owner->kind == DECL_INTERFACE;
    return in_interface || has(function, "BlueprintImplementableEvent") ? ROLE_IMPLEMENTABLE_EVENT : ROLE_PLAIN;
}

void gen_resolve_function(gen_run *run, void *subject) {
    gen_function *function = subject;
    /* A library's header may hold functions of a class that this run never reads. */
    bool is_foreign = !function->at->header->listed && function->self && !gen_named_decl(&function->self->syntax) &&
                      !prefix_decl(run, function->c_name);
    if (is_foreign) return;
    if (function->self) resolve_owner(run, function);
    resolve_name(run, function);
    gen_resolve_signature(run, function);
    function->role = role_of(function);
    if (function->owner) list_push(run, &function->owner->functions, function);
}

static const gen_function *find_member(gen_run *run, const gen_decl *holder, const char *name) {
    const gen_function *function = gen_symbol_of(run, gen_format(run, "%s.%s", holder->name, name))->function;
    return function && function->owner ? function : NULL;
}

static const gen_function *find_inherited(gen_run *run, const gen_function *function) {
    const gen_function *found = NULL;
    for (const gen_decl *cls = function->owner; cls && !found; cls = cls->parent) {
        if (cls != function->owner) found = find_member(run, cls, function->name);
        list_each (interface, &cls->interfaces) found = found ? found : find_member(run, *interface, function->name);
    }
    return found;
}

static _Noreturn void fail_nothing_to_override(gen_run *run, const gen_function *function) {
    tr_near_miss miss = {.word = function->name};
    for (const gen_decl *cls = function->owner; cls; cls = cls->parent) {
        list_each (interface, &cls->interfaces) {
            list_each (other, &(*interface)->functions) tr_near_miss_offer(&miss, (*other)->name);
        }
        if (!cls->parent) break;
        list_each (other, &cls->parent->functions) tr_near_miss_offer(&miss, (*other)->name);
    }
    gen_fail(run, function->at, "no parent or interface of %s has a function %s to override%s", function->scope,
             function->name, tr_near_miss_hint(&miss).text);
}

void gen_resolve_override(gen_run *run, void *subject) {
    gen_function *function = subject;
    const gen_function *inherited = find_inherited(run, function);
    if (!inherited) {
        if (has(function, "Override")) fail_nothing_to_override(run, function);
        return;
    }
    if (inherited->role == ROLE_PLAIN || inherited->role == ROLE_CUSTOM_THUNK) {
        gen_fail(run, function->at, "%s is neither an event nor an RPC, so %s cannot replace it; rename one",
                 inherited->c_name, function->c_name);
    }
    if (!has(function, "Override")) {
        gen_fail(run, function->at, "%s has the name of %s; mark it TFUNCTION(Override), or rename it",
                 function->c_name, inherited->c_name);
    }
    function->overrides = inherited;
    if (gen_is_rpc(inherited)) function->role = inherited->role;
    gen_use(run, function->at, inherited->owner);
}

static bool same_passing(const gen_member *a, const gen_member *b) {
    return a->passing == b->passing && (a->type && b->type ? same(a->type->spelling, b->type->spelling) : !a->type) &&
           (a->syntax.pointers == 0 || a->syntax.is_const == b->syntax.is_const);
}

static void check_override(gen_run *run, const gen_function *function) {
    const gen_function *original = function->overrides;
    const char *name = original->c_name;
    if (function->params.count != original->params.count) {
        gen_fail(run, function->at, "%s must match %s, which has %u parameter%s after self", function->c_name, name,
                 original->params.count, original->params.count == 1 ? "" : "s");
    }
    for (uint32_t i = 0; i < function->params.count; i++) {
        const gen_member *own = &function->params.items[i], *theirs = &original->params.items[i];
        if (same_passing(own, theirs)) continue;
        gen_fail(run, own->at, "%s must match %s, whose %s is %s%s%s", own->name, name, theirs->name, theirs->c_type,
                 theirs->syntax.arguments[0] ? " of " : "",
                 theirs->syntax.arguments[0] && theirs->type ? theirs->type->spelling : "");
    }
    if (!same_passing(&function->result, &original->result)) {
        gen_fail(run, function->at, "%s must return %s, as %s does", function->c_name, original->result.c_type, name);
    }
    if (function->self->syntax.is_const != original->self->syntax.is_const) {
        gen_fail(run, function->self->at, "self must %sbe const, as in %s",
                 function->self->syntax.is_const ? "not " : "", name);
    }
    if (has(function, "WithValidation") && function->role != ROLE_SERVER_RPC) {
        gen_fail(run, function->at, "WithValidation needs a Server RPC, and %s is none", name);
    }
}

static void check_rpc(gen_run *run, const gen_function *function) {
    if (function->owner->kind == DECL_INTERFACE) gen_fail(run, function->at, "an interface cannot hold an RPC");
    list_each (param, &function->params) {
        if (param->passing == PASS_OUT || param->passing == PASS_REF) {
            gen_fail(run, param->at, "an RPC cannot write to %s; make it const, and return any answer", param->name);
        }
        if (param->type) gen_check_carried(run, param, param->at, "an RPC");
    }
    const gen_specifier *timeout = gen_find(&function->specifiers, "Timeout");
    if (!function->result.type) {
        if (timeout) gen_fail(run, timeout->at, "Timeout is for a reply, and %s returns nothing", function->c_name);
        return;
    }
    gen_check_carried(run, &function->result, function->at, "a reply");
    if (!function->overrides && (has(function, "Unreliable") || has(function, "NetMulticast"))) {
        gen_fail(run, function->at, "only a Reliable Server or Client RPC can return a value");
    }
}

/* An event or an RPC, whose declared name troupe-gen defines. */
static void check_dispatched(gen_run *run, const gen_function *function) {
    if (!function->self) {
        gen_fail(run, function->at, "an event or an RPC belongs to an object; its first parameter must be self");
    }
    if (function->has_body) {
        gen_fail(run, function->at, "troupe-gen defines %s; put this body in %s_Implementation", function->c_name,
                 function->c_name);
    }
    if (function->result.passing == PASS_C_STRING) gen_fail(run, function->at, "an event or an RPC returns tr_string");
    if (function->overrides) check_override(run, function);
    if (gen_is_rpc(function)) check_rpc(run, function);
}

static void check_wildcards(gen_run *run, const gen_function *function) {
    tr_meta_entry *entries = gen_alloc(run, (function->specifiers.count + 1) * sizeof *entries);
    tr_wildcard_signature signature = {
        .name = function->c_name,
        .meta = {.entries = entries},
        .is_rpc = has(function, "Server") || has(function, "Client") || has(function, "NetMulticast"),
        .has_custom_thunk = has(function, "CustomThunk"),
    };
    list_each (specifier, &function->specifiers) {
        entries[signature.meta.count++] = (tr_meta_entry){specifier->key, specifier->value};
    }
    list_each (param, &function->params) {
        const gen_type *type = param->type;
        if (!type) continue;
        /* These keep the kind of a wildcard, whatever their shape. */
        tr_kind kind = same(type->spelling, "array<any>")     ? TR_KIND_ARRAY
                       : same(type->spelling, "map<any,any>") ? TR_KIND_MAP
                       : same(type->spelling, "set<any>")     ? TR_KIND_SET
                                                              : type->kind;
        signature.params[signature.param_count++] =
            (tr_wildcard_param){param->name, type->spelling, kind, .is_placeholder = type->kind == TR_KIND_WILDCARD};
    }
    tr_error error;
    if (tr_wildcard_signature_read(&signature, &error) == TR_OK) return;
    const gen_specifier *list = signature.key_read ? gen_find(&function->specifiers, signature.key_read) : NULL;
    gen_fail(run, list ? list->at : function->at, "%s", error.message);
}

void gen_check_function(gen_run *run, void *subject) {
    gen_function *function = subject;
    gen_check_specifiers(run, &function->specifiers, (gen_marked){.target = ON_FUNCTION});
    if (function->self && function->self->specifiers.count > 0)
        gen_fail(run, function->self->at, "self takes no TPARAM");
    list_each (param, &function->params) {
        gen_check_member(run, param, ON_PARAM);
        for (const gen_member *other = function->params.items; other < param; other++) {
            if (same(other->name, param->name)) gen_fail(run, param->at, "%s is declared twice", param->name);
        }
    }
    if (function->role != ROLE_PLAIN && function->role != ROLE_CUSTOM_THUNK) check_dispatched(run, function);
    check_wildcards(run, function);
    gen_check_script(run, function);
}
