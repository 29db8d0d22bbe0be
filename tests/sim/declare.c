#include "tests/sim/declare.h"

#include <stdio.h>
#include <troupe/value.h>

#include "base/memory.h"

static const char BODY[] = "class Body tr_object ReplicationBase\n"
                           "tr_vec3 location Replicated NetMotion=Location\n"
                           "tr_rotation rotation Replicated NetMotion=Rotation\n";

/* Declarations point into these, so each has room for every word from the start. */
typedef struct parser {
    char *rest_of_line;
    rpc_bodies bodies;
    uint32_t *property_count; /* of the open struct or class */
    TR_VECTOR(tr_meta_entry) meta;
    TR_VECTOR(tr_enum_entry_decl) entries;
    TR_VECTOR(tr_property_decl) properties, params;
    TR_VECTOR(tr_function_decl) functions;
    TR_VECTOR(tr_enum_decl) enums;
    TR_VECTOR(tr_struct_decl) structs;
    TR_VECTOR(tr_class_decl) classes;
} parser;

#define END(vector) ((vector).items + (vector).count)

static char *next_word(parser *in) {
    return strtok_r(NULL, " ", &in->rest_of_line);
}

static tr_meta read_meta(parser *in) {
    tr_meta meta = {END(in->meta), 0};
    for (char *word; (word = next_word(in)); meta.count++) {
        const char *key = strsep(&word, "=");
        tr_vector_push(&in->meta, (tr_meta_entry){key, word ? word : ""});
    }
    return meta;
}

static tr_property_decl read_property(parser *in, const char *type) {
    tr_property_decl property = {.type = type, .name = next_word(in)};
    property.meta = read_meta(in);
    return property;
}

static void read_enum(parser *in) {
    tr_enum_decl decl = {.name = next_word(in), .entries = END(in->entries)};
    for (const char *name; (name = next_word(in)); decl.entry_count++) {
        tr_vector_push(&in->entries, (tr_enum_entry_decl){.name = name, .value = decl.entry_count});
    }
    tr_vector_push(&in->enums, decl);
}

static void read_struct(parser *in) {
    tr_vector_push(&in->structs, (tr_struct_decl){.name = next_word(in), .properties = END(in->properties)});
    in->property_count = &END(in->structs)[-1].property_count;
}

static void read_class(parser *in) {
    tr_class_decl decl = {.name = next_word(in), .properties = END(in->properties), .functions = END(in->functions)};
    decl.parent = next_word(in);
    decl.meta = read_meta(in);
    tr_vector_push(&in->classes, decl);
    in->property_count = &END(in->classes)[-1].property_count;
}

static void read_rpc(parser *in) {
    tr_function_decl decl = {.name = next_word(in),
                             .params = END(in->params),
                             .position = *in->property_count,
                             .thunk = in->bodies.run,
                             .thunk_data = in->bodies.data};
    const char *result = next_word(in);
    if (strcmp(result, "void") != 0) decl.result = result;
    decl.meta = read_meta(in);
    if (tr_meta_find(&decl.meta, "WithValidation")) decl.validate = in->bodies.validate;
    tr_vector_push(&in->functions, decl);
    END(in->classes)[-1].function_count++;
}

static void read_line(parser *in, char *line) {
    const char *first = strtok_r(line, " ", &in->rest_of_line);
    if (strcmp(first, "enum") == 0) {
        read_enum(in);
    } else if (strcmp(first, "struct") == 0) {
        read_struct(in);
    } else if (strcmp(first, "class") == 0) {
        read_class(in);
    } else if (strcmp(first, "rpc") == 0) {
        read_rpc(in);
    } else if (strcmp(first, "param") == 0) {
        tr_vector_push(&in->params, read_property(in, next_word(in)));
        END(in->functions)[-1].param_count++;
    } else {
        tr_vector_push(&in->properties, read_property(in, first));
        ++*in->property_count;
    }
}

#define EACH_VECTOR(in, action, ...)                                                                                   \
    (action(&(in).meta, ##__VA_ARGS__), action(&(in).entries, ##__VA_ARGS__), action(&(in).properties, ##__VA_ARGS__), \
     action(&(in).params, ##__VA_ARGS__), action(&(in).functions, ##__VA_ARGS__), action(&(in).enums, ##__VA_ARGS__),  \
     action(&(in).structs, ##__VA_ARGS__), action(&(in).classes, ##__VA_ARGS__))

static tr_registry *register_all(const parser *in, const char *text) {
    tr_decls decls = {.enums = in->enums.items,
                      .structs = in->structs.items,
                      .classes = in->classes.items,
                      .enum_count = in->enums.count,
                      .struct_count = in->structs.count,
                      .class_count = in->classes.count};
    tr_registry *registry = tr_registry_create(NULL);
    tr_error error;
    if (tr_registry_add(registry, &decls, &error) == TR_OK) return registry;
    fprintf(stderr, "%s\nin these types: %s\n", text, error.message);
    abort();
}

tr_registry *declare_types(const char *text, rpc_bodies bodies) {
    tr_string copy = {0};
    tr_string_appendf(&copy, "%s%s", BODY, text);
    size_t words = 1;
    for (uint32_t i = 0; i < copy.length; i++) words += copy.data[i] == ' ' || copy.data[i] == '\n';

    parser in = {.bodies = bodies};
    EACH_VECTOR(in, tr_vector_reserve, words);
    char *rest;
    for (char *line = strtok_r(copy.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) read_line(&in, line);
    tr_registry *registry = register_all(&in, text);
    EACH_VECTOR(in, tr_vector_free);
    tr_string_free(&copy);
    return registry;
}
