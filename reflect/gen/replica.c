#include "reflect/gen/replica.h"

#include <ctype.h>

#include "reflect/gen/specifiers.h"

static bool is_core(const gen_decl *decl) {
    const char *module = decl->at->header->module;
    return module && same(module, GEN_CORE_MODULE);
}

/* The name of the property's notify, or NULL. */
static const char *notify_of(gen_run *run, const gen_member *property) {
    const gen_specifier *notify = gen_find(&property->specifiers, "ReplicatedUsing");
    if (!notify) notify = gen_find(&property->specifiers, "RepNotify");
    if (!notify) return NULL;
    return notify->value[0] ? notify->value : gen_format(run, "OnRep_%s", property->name);
}

static bool is_replicated(gen_run *run, const gen_member *property) {
    return gen_find(&property->specifiers, "Replicated") || notify_of(run, property);
}

static bool class_replicates(gen_run *run, const gen_decl *cls) {
    for (; cls; cls = cls->parent) {
        if (gen_find(&cls->specifiers, "Replicated")) return true;
        list_each (property, &cls->members) {
            if (is_replicated(run, property)) return true;
        }
        list_each (function, &cls->functions) {
            if (gen_is_rpc(*function)) return true;
        }
    }
    return false;
}

/* Adds a type to those that the client gets. Its members are filled in when its turn comes. */
static gen_decl *need(gen_run *run, gen_decls *pending, gen_decl *decl) {
    if (!decl || is_core(decl)) return decl;
    if (decl->replica) return decl->replica;
    gen_decl *copy = decl->replica = gen_alloc(run, sizeof *copy);
    *copy = (gen_decl){
        decl->kind, decl->at, decl->name, decl->name, .is_multicast = decl->is_multicast, .is_plain = decl->is_plain};
    if (decl->kind == DECL_CLASS) {
        copy->c_name =
            gen_format(run, "%s%s", decl->name, islower((unsigned char)decl->name[0]) ? "_replica" : "Replica");
    }
    list_push(run, pending, decl);
    return copy;
}

/* The game's typedefs are not on the client, so each type goes by its own name. */
static const gen_type *copy_type(gen_run *run, gen_decls *pending, const gen_type *type) {
    if (!type) return NULL;
    gen_type *copy = gen_alloc(run, sizeof *copy);
    *copy = *type;
    copy->decl = need(run, pending, type->decl);
    copy->element = copy_type(run, pending, type->element);
    copy->key = copy_type(run, pending, type->key);
    if (type->kind == TR_KIND_FIXED_ARRAY) {
        const gen_type *item = copy->element;
        while (item->kind == TR_KIND_FIXED_ARRAY) item = item->element;
        copy->c_name = gen_format(run, "%s%s", item->c_name, strchr(type->c_name, '['));
    } else if (type->kind >= TR_KIND_INT8 && type->kind <= TR_KIND_UINT64) {
        copy->c_name = gen_format(run, "%s_t", type->spelling);
    } else if (type->kind >= TR_KIND_STRING && type->kind <= TR_KIND_TEXT) {
        copy->c_name = gen_format(run, "tr_%s", type->spelling);
    } else if (type->kind == TR_KIND_REF || type->kind == TR_KIND_CLASS_REF) {
        copy->c_name = type->kind == TR_KIND_REF ? "tr_ref" : "tr_class_ref";
    } else if (!type->element) {
        copy->c_name = type->spelling;
    }
    return copy;
}

static gen_specifiers keep_specifiers(gen_run *run, const gen_specifiers *specifiers, const char *keys) {
    gen_specifiers kept = {0};
    list_each (specifier, specifiers) {
        if (tr_word_among(specifier->key, keys)) list_push(run, &kept, *specifier);
    }
    return kept;
}

static gen_member copy_member(gen_run *run, gen_decls *pending, const gen_member *member) {
    gen_member copy = *member;
    copy.type = copy_type(run, pending, member->type);
    copy.specifiers =
        keep_specifiers(run, &member->specifiers, "DisplayName FormerName Replicated NotReplicated Default");
    if (!copy.type) {
        copy.passing = PASS_VOID;
        copy.c_type = "void";
        return copy;
    }
    /* The class that it names may be none that the client has. */
    if (copy.type->kind == TR_KIND_CLASS_REF)
        copy.specifiers = keep_specifiers(run, &copy.specifiers, "FormerName Replicated");
    if (copy.passing == PASS_OBJECT) copy.passing = PASS_VALUE;
    if (copy.passing != PASS_C_STRING) {
        copy.c_type = copy.passing == PASS_VALUE ? copy.type->c_name : gen_format(run, "const %s *", copy.type->c_name);
    }
    return copy;
}

static gen_function *copy_signature(gen_run *run, gen_decls *pending, const gen_function *function) {
    gen_function *copy = gen_alloc(run, sizeof *copy);
    *copy = (gen_function){function->at, function->c_name, function->scope, function->name, .role = function->role};
    copy->specifiers =
        keep_specifiers(run, &function->specifiers, "Server Client NetMulticast Reliable Unreliable FormerName");
    list_each (param, &function->params) {
        if (param->type) list_push(run, &copy->params, copy_member(run, pending, param));
    }
    copy->result = copy_member(run, pending, &function->result);
    return copy;
}

static void add_function(gen_run *run, gen_decl *cls, gen_function *function) {
    function->owner = cls;
    function->self = gen_alloc(run, sizeof *function->self);
    *function->self = (gen_member){.name = "self", .c_type = gen_format(run, "const %s *", cls->c_name)};
    function->self->syntax.is_const = true;
    list_push(run, &cls->functions, function);
}

static gen_function *find_function(const gen_decl *cls, const char *name) {
    list_each (function, &cls->functions) {
        if (same((*function)->name, name)) return *function;
    }
    return NULL;
}

/* A notify gets the old value, unless several properties share it or C cannot pass that value. */
static void add_notify(gen_run *run, gen_decl *cls, const gen_member *property, const char *name) {
    gen_function *notify = NULL;
    for (const gen_decl *holder = cls; holder && !notify; holder = holder->parent) notify = find_function(holder, name);
    if (notify && notify->specifiers.count > 0) {
        gen_fail(run, property->at, "%s is an RPC, so it cannot be the notify of %s", notify->c_name, property->name);
    }
    if (notify) {
        notify->params.count = 0;
        return;
    }
    notify = gen_alloc(run, sizeof *notify);
    *notify =
        (gen_function){property->at, gen_format(run, "%s_%s", cls->name, name),          cls->name,
                       name,         .result = {.passing = PASS_VOID, .c_type = "void"}, .role = ROLE_OUTBOUND_RPC};
    gen_member old = {.name = "old", .type = property->type, .passing = PASS_IN};
    old.c_type = gen_format(run, "const %s *", property->type->c_name);
    if (property->dimensions.count == 0) list_push(run, &notify->params, old);
    add_function(run, cls, notify);
}

static void add_notifies(gen_run *run, const gen_decl *cls) {
    gen_member *copy = cls->replica->members.items;
    list_each (property, &cls->members) {
        const char *name = notify_of(run, property);
        if (name) {
            list_push(run, &copy->specifiers, (gen_specifier){.key = "ReplicatedUsing", .value = name});
            add_notify(run, cls->replica, copy, name);
        }
        if (is_replicated(run, property)) copy++;
    }
}

static void fill_in(gen_run *run, gen_decls *pending, const gen_decl *decl) {
    gen_decl *copy = decl->replica;
    copy->specifiers = keep_specifiers(run, &decl->specifiers, "Multicast FormerName");
    copy->parent = need(run, pending, decl->parent);
    if (decl->signature) copy->signature = copy_signature(run, pending, decl->signature);
    list_each (member, &decl->members) {
        if (decl->kind == DECL_CLASS && !is_replicated(run, member)) continue;
        list_push(run, &copy->members, copy_member(run, pending, member));
    }
    list_each (function, &decl->functions) {
        if (!gen_is_rpc(*function) || (*function)->overrides) continue;
        add_function(run, copy, copy_signature(run, pending, *function));
    }
}

gen_decls gen_replica_decls(gen_run *run) {
    gen_decls pending = {0}, ordered = {0};
    list_each (decl, &run->decls) {
        if ((*decl)->kind == DECL_CLASS && class_replicates(run, *decl)) need(run, &pending, *decl);
    }
    for (uint32_t i = 0; i < pending.count; i++) fill_in(run, &pending, pending.items[i]);
    list_each (decl, &run->decls) {
        if (!(*decl)->replica) continue;
        if ((*decl)->kind == DECL_CLASS) add_notifies(run, *decl);
        list_push(run, &ordered, (*decl)->replica);
    }
    return ordered;
}

bool gen_client_has_type(const gen_decl *decl) {
    return decl && (decl->replica || (is_core(decl) && (decl->kind == DECL_STRUCT || decl->kind == DECL_ENUM)));
}

bool gen_client_has_property(const gen_decl *cls, const gen_member *property) {
    list_each (copy, &cls->replica->members) {
        if (same(copy->name, property->name)) return true;
    }
    return false;
}

bool gen_may_leave_out(const gen_function *function, const gen_member *param) {
    for (; param < function->params.items + function->params.count; param++) {
        if (param->type && !gen_find(&param->specifiers, "Default")) return false;
    }
    return function->role == ROLE_SERVER_RPC;
}

static void add_input_name(gen_run *run, gen_names *names, const char *text, size_t length) {
    while (length > 0 && text[length - 1] == ' ') length--;
    const char *name = gen_copy(run, text, length);
    list_each (earlier, names) {
        if (same(*earlier, name)) return;
    }
    if (length > 0 && !strpbrk(name, "\"\\\n")) list_push(run, names, name);
}

gen_names gen_input_names(gen_run *run, const char *key) {
    gen_names names = {0};
    list_each (decl, &run->decls) {
        const gen_specifier *list = gen_find(&(*decl)->specifiers, key);
        for (const char *at = list ? list->value : ""; *at; at += strspn(at, ";, ")) {
            size_t length = strcspn(at, ";,");
            add_input_name(run, &names, at, length);
            at += length;
        }
    }
    return names;
}
