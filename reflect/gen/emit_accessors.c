/* Typed accessors for containers and references, whose C types say nothing of what they hold. */
#include "reflect/gen/emit.h"

/* In these, $ and a letter stand for: T the element's C type, K the key's, P the key as a parameter, A the key's
 * address, C the container's descriptor and address, M the member, and D the descriptor of a reference's class. */
typedef struct accessor {
    const char *result, *verb, *params, *body;
    bool writes;
} accessor;

static const accessor array_accessors[] = {
    {"uint32_t", "count", "", "return $M.count;", false},
    {"const $T *", "at", ", uint32_t index", "return index < $M.count ? (const $T *)$M.items + index : NULL;", false},
    {"$T *", "edit", ", uint32_t index", "return tr_generated_array_edit($C, index);", true},
    {"$T *", "add", "", "return tr_array_add($C);", true},
    {"$T *", "insert", ", uint32_t index", "return tr_array_insert($C, index);", true},
    {"bool", "remove", ", uint32_t index", "return tr_array_remove($C, index);", true},
    {"void", "resize", ", uint32_t count", "tr_array_resize($C, count);", true},
    {"void", "clear", "", "tr_array_resize($C, 0);", true},
    {0},
};

static const accessor map_accessors[] = {
    {"uint32_t", "count", "", "return tr_map_count(&$M);", false},
    {"const $T *", "find", ", $P", "return tr_map_find($C, $A);", false},
    {"const $K *", "key_at", ", uint32_t index", "return tr_map_key_at($C, index);", false},
    {"const $T *", "value_at", ", uint32_t index", "return tr_map_value_at($C, index);", false},
    {"$T *", "put", ", $P", "return tr_map_put($C, $A);", true},
    {"bool", "remove", ", $P", "return tr_map_remove($C, $A);", true},
    {"void", "clear", "", "tr_map_clear($C);", true},
    {0},
};

static const accessor set_accessors[] = {
    {"uint32_t", "count", "", "return tr_set_count(&$M);", false},
    {"bool", "has", ", $P", "return tr_set_has($C, $A);", false},
    {"const $T *", "at", ", uint32_t index", "return tr_set_at($C, index);", false},
    {"bool", "add", ", $P", "return tr_set_add($C, $A);", true},
    {"bool", "remove", ", $P", "return tr_set_remove($C, $A);", true},
    {"void", "clear", "", "tr_set_clear($C);", true},
    {0},
};

static const accessor reference_accessors[] = {
    {"const $T *", "get", "", "return tr_generated_get(tr_generated_heap_of(self), $M, $D);", false},
    {"$T *", "edit", "", "return tr_generated_edit(tr_generated_heap_of(self), $M, $D);", false},
    {"void", "set", ", const $T *target", "$M = tr_generated_ref(target);", true},
    {0},
};

typedef struct subject {
    const char *name; /* Door_visits */
    const gen_member *property;
} subject;

static const char *placeholder(emitter *emit, subject about, char letter) {
    const gen_type *type = about.property->type, *key = type->key ? type->key : type->element;
    switch (letter) {
    case 'T': return type->element ? type->element->c_name : type->decl->c_name;
    case 'K': return key->c_name;
    case 'P': return key->kind == TR_KIND_STRING ? "const char *key" : emit_declare(emit, key->c_name, "key");
    case 'A': return key->kind == TR_KIND_STRING ? "(tr_string[]){tr_string_borrow(key)}" : "&key";
    case 'C': return emit_format(emit, "%s_type(), &self->%s", about.name, about.property->name);
    case 'D': return emit_format(emit, "%s_class()", type->decl->name);
    default: return emit_format(emit, "self->%s", about.property->name);
    }
}

static const char *expand(emitter *emit, subject about, const char *pattern) {
    gen_text text = {0};
    for (const char *at = pattern; *at; at++) {
        if (*at == '$') {
            gen_put(emit->run, &text, "%s", placeholder(emit, about, *++at));
        } else {
            gen_put_char(emit->run, &text, *at);
        }
    }
    return gen_text_of(&text);
}

static const accessor *accessors_of(const gen_type *type, emit_holder holder) {
    switch (type->kind) {
    case TR_KIND_ARRAY: return array_accessors;
    case TR_KIND_MAP: return map_accessors;
    case TR_KIND_SET: return set_accessors;
    case TR_KIND_REF: return holder == HOLDER_OBJECT && type->decl ? reference_accessors : NULL;
    default: return NULL;
    }
}

void emit_accessors(emitter *emit, const char *c_type, const char *prefix, const gen_member *property,
                    emit_holder holder) {
    const accessor *list = accessors_of(property->type, holder);
    if (!list) return;
    subject about = {emit_format(emit, "%s_%s", prefix, property->name), property};
    emit_header(emit, "\n");
    if (property->type->element) emit_lookup(emit, about.name, "type", property->type->spelling);
    for (const accessor *each = list; each->verb; each++) {
        if (each->writes && holder == HOLDER_REPLICA) continue;
        const char *name = emit_format(emit, "%s_%s", about.name, each->verb);
        emit_begin(emit, "%s(%s%s *self%s)", emit_declare(emit, expand(emit, about, each->result), name),
                   each->writes ? "" : "const ", c_type, expand(emit, about, each->params));
        emit_source(emit, "    %s\n", expand(emit, about, each->body));
        emit_end(emit);
    }
}
