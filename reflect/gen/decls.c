/* The meaning of marked types, and the rules that they must keep. */
#include "reflect/gen/analysis.h"
#include "reflect/gen/specifiers.h"
#include "reflect/gen/values.h"

static void resolve_parent(gen_run *run, gen_decl *cls) {
    const gen_syntax *base = &cls->base;
    gen_decl *parent = gen_named_decl(base);
    if (!parent || parent->kind != DECL_CLASS) {
        gen_fail_unknown(run, base->at, base->name->text,
                         "a TCLASS, so it cannot be the parent that a class opens with");
    }
    if (base->pointers > 0) gen_fail(run, base->at, "a class holds its parent itself, not a pointer to it");
    if (parent->order >= cls->order) gen_fail(run, base->at, "%s must be defined before its subclass", parent->name);
    gen_use(run, base->at, parent);
    cls->parent = parent;
}

static void resolve_interfaces(gen_run *run, gen_decl *cls) {
    const gen_specifier *implements = gen_find(&cls->specifiers, "Implements");
    if (!implements || !implements->span.first) return;
    for (const gen_token *name = implements->span.first; name < implements->span.end; name++) {
        if (name->kind != TOKEN_WORD) continue;
        gen_decl *interface = name->symbol->decl;
        if (!interface || interface->kind != DECL_INTERFACE) gen_fail_unknown(run, name, name->text, "a TINTERFACE");
        gen_use(run, name, interface);
        list_push(run, &cls->interfaces, interface);
    }
}

void gen_resolve_decl(gen_run *run, void *subject) {
    gen_decl *decl = subject;
    if (decl->signature) gen_resolve_signature(run, decl->signature);
    if (decl->base.at) resolve_parent(run, decl);
    if (decl->kind == DECL_CLASS) resolve_interfaces(run, decl);
    if (decl->kind != DECL_CLASS && decl->kind != DECL_STRUCT) return;

    bool is_plain = true;
    list_each (property, &decl->members) {
        gen_resolve_property(run, property);
        is_plain &= gen_is_plain(property->type);
    }
    decl->is_plain = is_plain;
}

static const gen_type *innermost(const gen_type *type) {
    while (type->element) type = type->element;
    return type;
}

static void check_numeric_specifiers(gen_run *run, const gen_member *member) {
    tr_kind kind = member->type ? innermost(member->type)->kind : TR_KIND_WILDCARD;
    bool has_reals = kind == TR_KIND_FLOAT || kind == TR_KIND_DOUBLE || kind == TR_KIND_STRUCT;
    bool has_numbers = has_reals || (kind >= TR_KIND_INT8 && kind <= TR_KIND_UINT64);
    list_each (specifier, &member->specifiers) {
        if (!has_numbers && tr_word_among(specifier->key, "Range ClampMin ClampMax Interpolate")) {
            gen_fail(run, specifier->at, "%s needs a number, and %s holds none", specifier->key, member->name);
        }
        if (!has_reals && same(specifier->key, "Precision")) {
            gen_fail(run, specifier->at, "Precision needs a float or a double, and %s holds none", member->name);
        }
    }
    double min, max;
    gen_bounds(run, member, &min, &max);
    if (min > max) gen_fail(run, member->at, "ClampMin is above ClampMax, so %s can hold nothing", member->name);
}

void gen_check_member(gen_run *run, gen_member *member, uint32_t target) {
    gen_check_specifiers(run, &member->specifiers, (gen_marked){.target = target, .member = member});
    check_numeric_specifiers(run, member);
    list_each (specifier, &member->specifiers) {
        if (same(specifier->key, "NetMotion") && !run->library && specifier->at->header->listed) {
            gen_fail(run, specifier->at, "NetMotion is the engine's own; every actor has location and rotation");
        }
        if (same(specifier->key, "Ref") && member->passing != PASS_REF) {
            gen_fail(run, specifier->at, "Ref needs a pointer to a value that the function may change");
        }
        if (same(specifier->key, "Context") && member->passing != PASS_CONTEXT) {
            gen_fail(run, specifier->at, "Context needs a pointer to the heap's host, such as tr_world *");
        }
    }
}

/* A symbol's walk mark finds repeats in one pass, however many properties there are. */
static void check_names(gen_run *run, const gen_decl *decl) {
    run->walk++;
    list_each (member, &decl->members) {
        gen_symbol *name = gen_symbol_of(run, member->name);
        if (name->visit == run->walk) gen_fail(run, member->at, "%s is declared twice", member->name);
        name->visit = run->walk;
    }
    for (const gen_decl *ancestor = decl->parent; ancestor; ancestor = ancestor->parent) {
        list_each (inherited, &ancestor->members) {
            if (inherited->at->symbol->visit != run->walk) continue;
            const gen_member *own = decl->members.items;
            while (!same(own->name, inherited->name)) own++;
            gen_fail(run, own->at,
                     "%s already inherits %s from %s; rename it, or give it a default with Defaults=(...)", decl->name,
                     own->name, ancestor->name);
        }
    }
}

static bool is_on(const gen_specifier *specifier) {
    return specifier && !same(specifier->value, "false");
}

static void check_network_settings(gen_run *run, const gen_decl *cls) {
    const gen_specifier *owner_only = gen_find(&cls->specifiers, "OnlyRelevantToOwner");
    if (is_on(owner_only) && is_on(gen_find(&cls->specifiers, "AlwaysRelevant"))) {
        gen_fail(run, owner_only->at, "AlwaysRelevant and OnlyRelevantToOwner contradict each other");
    }
    const gen_specifier *least = gen_find(&cls->specifiers, "MinNetUpdateFrequency");
    const gen_specifier *most = gen_find(&cls->specifiers, "NetUpdateFrequency");
    if (least && most && strtod(least->value, NULL) > strtod(most->value, NULL)) {
        gen_fail(run, least->at, "MinNetUpdateFrequency, %s, is above NetUpdateFrequency, %s", least->value,
                 most->value);
    }
}

/* A struct without a TPROPERTY that the type holds at any depth, or NULL. */
static const gen_decl *find_unmarked_struct(gen_run *run, const gen_type *type) {
    const gen_decl *found = type->key ? find_unmarked_struct(run, type->key) : NULL;
    if (type->element) return found ? found : find_unmarked_struct(run, type->element);
    if (type->kind != TR_KIND_STRUCT || type->decl->at->symbol->visit == run->walk) return NULL;
    type->decl->at->symbol->visit = run->walk;
    list_each (member, &type->decl->members) {
        bool stays_behind =
            gen_find(&member->specifiers, "NotReplicated") && gen_find(&member->specifiers, "Transient");
        if (!found && !stays_behind) found = find_unmarked_struct(run, member->type);
    }
    return type->decl->members.count == 0 ? type->decl : found;
}

void gen_check_carried(gen_run *run, const gen_member *member, const gen_token *at, const char *how) {
    run->walk++;
    const gen_decl *unmarked = find_unmarked_struct(run, member->type);
    if (!unmarked) return;
    gen_fail(run, at, "%s would carry nothing of %s, which has no reflected member; put TPROPERTY() before its members",
             how, unmarked->name);
}

/* In a game, every class that replicates has one of the engine's among its ancestors. */
static bool is_plain_object(gen_run *run, const gen_decl *cls) {
    const gen_decl *actor = gen_symbol_of(run, "tr_actor")->decl;
    if (!actor || !actor->at->header->module) return false;
    for (; cls; cls = cls->parent) {
        const char *module = cls->at->header->module;
        if (module && same(module, actor->at->header->module)) return false;
    }
    return true;
}

static void check_destinations(gen_run *run, const gen_decl *cls, const gen_specifiers *specifiers,
                               const gen_member *property) {
    list_each (specifier, specifiers) {
        bool replicates = tr_word_among(specifier->key, "Replicated ReplicatedUsing RepNotify");
        if (replicates && is_plain_object(run, cls)) {
            gen_fail(run, specifier->at,
                     "%s is a plain object, which no client gets; make its parent tr_actor or tr_component, or drop %s",
                     cls->name, specifier->key);
        }
        if (property && (replicates || same(specifier->key, "SaveGame"))) {
            gen_check_carried(run, property, specifier->at, specifier->key);
        }
    }
}

static void check_class(gen_run *run, const gen_decl *cls) {
    check_network_settings(run, cls);
    check_destinations(run, cls, &cls->specifiers, NULL);
    list_each (property, &cls->members) check_destinations(run, cls, &property->specifiers, property);
}

static void check_delegate(gen_run *run, gen_decl *decl) {
    gen_function *signature = decl->signature;
    if (signature->self) gen_fail(run, signature->self->at, "a delegate's self is whatever is bound; leave it out");
    list_each (param, &signature->params) {
        if (!param->type) gen_fail(run, param->at, "a delegate takes only reflected parameters");
        gen_check_member(run, param, ON_PARAM);
    }
    gen_passing passing = signature->result.passing;
    if (decl->is_multicast && passing != PASS_VOID) gen_fail(run, decl->at, "a multicast cannot return a value");
    if (passing != PASS_VOID && passing != PASS_VALUE) gen_fail(run, decl->at, "a delegate returns a plain value");
    if (decl->is_multicast) list_push(run, &decl->specifiers, (gen_specifier){.key = "Multicast", .value = ""});
}

typedef struct placed_member {
    gen_member *member;
    tr_specifier_target target;
} placed_member;

static void check_placed_member(gen_run *run, void *subject) {
    placed_member *placed = subject;
    gen_check_member(run, placed->member, placed->target);
}

void gen_check_decl(gen_run *run, void *subject) {
    gen_decl *decl = subject;
    tr_specifier_target inner = decl->kind == DECL_ENUM    ? ON_ENTRY
                                : decl->kind == DECL_CLASS ? ON_PROPERTY
                                                           : ON_STRUCT_MEMBER;
    gen_marked marked = {.target = 1 << decl->kind, .cls = decl->kind == DECL_CLASS ? decl : NULL};
    list_each (member, &decl->members) gen_attempt(run, check_placed_member, &(placed_member){member, inner});
    gen_check_specifiers(run, &decl->specifiers, marked);
    check_names(run, decl);
    if (decl->kind == DECL_CLASS) check_class(run, decl);
    if (decl->kind == DECL_DELEGATE) check_delegate(run, decl);
    if (decl->kind == DECL_ENUM && decl->members.count == 0) gen_fail(run, decl->at, "%s has no entries", decl->name);
}
