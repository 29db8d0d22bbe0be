#include "reflect/gen/csharp_names.h"

#include <ctype.h>

#include "reflect/gen/replica.h"

/* What the generated file has of its own. */
#define FILE_NAMES "Codec Codecs GameTypes InputActions InputAxes"
#define OBJECT_MEMBERS "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString"
/* What Troupe.Replica lets a subclass see. */
#define REPLICA_MEMBERS                                                                                              \
    "BeginCall Bind Class ClassName Client Declare Dispatch Handle Id Interpolate IsAnnounced IsOwned IsRemoved "    \
    "NotifyProperty NotifyRemoval NotifyRole PredictedSpawn ReadProperty ReadRole Receive Removed Role RoleChanged " \
    "TryGetPlacement"
/* Those of C#'s that C lacks. */
#define KEYWORDS                                                                                                    \
    "abstract as base bool byte catch checked class decimal delegate event explicit false finally fixed foreach "   \
    "implicit in interface internal is lock namespace new null object operator out override params private "        \
    "protected public readonly ref sbyte sealed stackalloc string this throw true try typeof uint ulong unchecked " \
    "unsafe ushort using virtual break case char const continue default do double else enum extern float for goto " \
    "if int long return short sizeof static struct switch void volatile while"

const char *csharp_pascal_case(gen_run *run, const char *name) {
    bool has_lower = false, starts_word = true;
    for (const char *at = name; *at; at++) has_lower |= islower((unsigned char)*at) != 0;

    gen_text text = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (isalnum(*at)) {
            if (text.count == 0 && isdigit(*at)) gen_put_char(run, &text, 'N');
            gen_put_char(run, &text, (char)(starts_word ? toupper(*at) : has_lower ? *at : tolower(*at)));
        }
        starts_word = !isalnum(*at);
    }
    return text.count ? text.items : "Unnamed";
}

static bool is_taken(const csharp_names *names, const char *scope, const char *name) {
    return tr_string_map_get(&names->taken, gen_format(names->run, "%s.%s", scope, name)) != NULL;
}

const char *csharp_claim_in(csharp_names *names, const char *scope, const char *wanted) {
    while (is_taken(names, scope, wanted) || same(wanted, scope) ||
           tr_word_among(wanted, FILE_NAMES " " OBJECT_MEMBERS))
        wanted = gen_format(names->run, "%s_", wanted);
    tr_string_map_add(&names->taken, gen_format(names->run, "%s.%s", scope, wanted), wanted);
    return wanted;
}

static bool is_inherited(const csharp_names *names, const gen_decl *holder, const char *name) {
    for (const gen_decl *cls = holder; gen_client_has_type(cls); cls = cls->parent) {
        const char *scope = csharp_type_name(names, cls);
        if (is_taken(names, scope, name) || (cls == holder && same(name, scope))) return true;
    }
    return holder->kind == DECL_CLASS && tr_word_among(name, REPLICA_MEMBERS);
}

const char *csharp_claim_member(csharp_names *names, const gen_decl *holder, const char *wanted) {
    while (is_inherited(names, holder, wanted) || tr_word_among(wanted, FILE_NAMES " " OBJECT_MEMBERS))
        wanted = gen_format(names->run, "%s_", wanted);
    return csharp_claim_in(names, csharp_type_name(names, holder), wanted);
}

/* It drops the words that the entry and its enum both begin with. */
const char *csharp_claim_entry(csharp_names *names, const gen_decl *enumeration, const gen_member *entry) {
    const char *whole = csharp_pascal_case(names->run, entry->at->text), *rest = whole;
    const char *type = csharp_pascal_case(names->run, enumeration->name);
    for (size_t i = 1; whole[i - 1] && whole[i - 1] == type[i - 1]; i++) {
        if (isupper((unsigned char)whole[i]) && (!type[i] || isupper((unsigned char)type[i]))) rest = whole + i;
    }
    return csharp_claim_in(names, csharp_type_name(names, enumeration), rest);
}

const char *csharp_claim_parameter(csharp_names *names, const gen_function *function, const gen_member *param) {
    char *name = gen_format(names->run, "%s", csharp_pascal_case(names->run, param->name));
    name[0] = (char)tolower((unsigned char)name[0]);
    const char *unique = csharp_claim_in(names, gen_format(names->run, "%s()", function->c_name), name);
    return tr_word_among(unique, KEYWORDS) ? gen_format(names->run, "@%s", unique) : unique;
}

csharp_names csharp_names_make(gen_run *run) {
    csharp_names names = {.run = run};
    list_each (decl, &run->decls) {
        if (!gen_client_has_type(*decl)) continue;
        const char *name = csharp_claim_in(&names, "", csharp_pascal_case(run, (*decl)->name));
        tr_string_map_add(&names.types, (*decl)->name, name);
    }
    return names;
}

void csharp_names_free(csharp_names *names) {
    tr_string_map_free(&names->taken);
    tr_string_map_free(&names->types);
}

const char *csharp_type_name(const csharp_names *names, const gen_decl *decl) {
    return tr_string_map_get(&names->types, decl->name);
}
