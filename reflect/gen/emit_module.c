/* The declarations that a registry reads. The compiler works out every size, offset and enum value. */
#include "reflect/gen/emit.h"

/* The rows of one constant array. */
typedef struct table {
    gen_text rows;
    uint32_t count;
} table;

/* The initializer of a tr_meta, with a comma before it; or nothing. */
static const char *meta_of(emitter *emit, const gen_specifiers *specifiers) {
    if (specifiers->count == 0) return "";
    gen_text text = {0};
    list_each (specifier, specifiers) {
        gen_put(emit->run, &text, "%s{\"%s\", %s}", text.count ? ", " : "", specifier->key,
                emit_quote(emit, specifier->value));
    }
    return emit_format(emit, ",\n     .meta = {(const tr_meta_entry[]){%s}, %u}", text.items, specifiers->count);
}

static void add_row(emitter *emit, table *to, const char *name, const char *fields, const gen_specifiers *specifiers) {
    gen_put(emit->run, &to->rows, "    {.name = %s%s%s},\n", emit_quote(emit, name), fields, meta_of(emit, specifiers));
    to->count++;
}

/* Writes the array LIST_of_HOLDER, and gives the initializers of the members `list` and `count`; nothing if empty. */
static const char *emit_table(emitter *emit, const table *rows, const char *type, const char *list, const char *count,
                              const char *holder) {
    if (rows->count == 0) return "";
    emit_source(emit, "\nstatic const %s %s_of_%s[] = {\n%s};\n", type, list, holder, rows->rows.items);
    return emit_format(emit, ",\n     .%s = %s_of_%s, .%s = %u", list, list, holder, count, rows->count);
}

static const char *emit_entries(emitter *emit, const gen_decl *decl) {
    table rows = {0};
    list_each (entry, &decl->members) {
        add_row(emit, &rows, entry->name, emit_format(emit, ", .value = %s", entry->at->text), &entry->specifiers);
    }
    return emit_table(emit, &rows, "tr_enum_entry_decl", "entries", "entry_count", decl->name);
}

static const char *emit_properties(emitter *emit, const gen_decl *decl) {
    table rows = {0};
    list_each (property, &decl->members) {
        const char *fields = emit_format(emit, ", .type = \"%s\", .offset = offsetof(%s, %s)", property->type->spelling,
                                         decl->c_name, property->name);
        add_row(emit, &rows, property->name, fields, &property->specifiers);
        if (property->dimensions.count == 0) continue;
        emit_source(emit, "\n_Static_assert(sizeof(((%s *)0)->%s) == sizeof(%s),\n", decl->c_name, property->name,
                    property->type->c_name);
        emit_source(emit, "               \"troupe-gen saw another length for %s.%s; give it the same -D flags\");\n",
                    decl->name, property->name);
    }
    return emit_table(emit, &rows, "tr_property_decl", "properties", "property_count", decl->name);
}

static const char *emit_signature(emitter *emit, const gen_function *function) {
    table rows = {0};
    list_each (param, &function->params) {
        if (!param->type) continue;
        const char *flags = param->passing == PASS_OUT   ? ", .flags = TR_PARAM_OUT"
                            : param->passing == PASS_REF ? ", .flags = TR_PARAM_REF"
                                                         : "";
        const char *fields = emit_format(emit, ", .type = \"%s\"%s", param->type->spelling, flags);
        add_row(emit, &rows, param->name, fields, &param->specifiers);
    }
    const char *params = emit_table(emit, &rows, "tr_property_decl", "params", "param_count", function->c_name);
    const gen_type *result = function->result.type;
    return result ? emit_format(emit, "%s, .result = \"%s\"", params, result->spelling) : params;
}

static table function_rows(emitter *emit, const gen_functions *functions) {
    table rows = {0};
    list_each (each, functions) {
        const gen_function *function = *each;
        const gen_decl *owner = function->owner;
        gen_text fields = {0};
        const char *thunks = emit_thunks(emit, function);
        if (!owner) gen_put(emit->run, &fields, ", .scope = \"%s\"", function->scope);
        if (thunks) gen_put(emit->run, &fields, ", %s", thunks);
        if (owner && function->self->syntax.is_const) gen_put(emit->run, &fields, ", .flags = TR_FUNCTION_CONST");
        /* C puts a function before or after its struct, never inside. */
        if (owner && (function->order > owner->order || function->at->header != owner->at->header)) {
            gen_put(emit->run, &fields, ", .position = %u", owner->members.count);
        }
        gen_put(emit->run, &fields, "%s", emit_signature(emit, function));
        add_row(emit, &rows, function->name, gen_text_of(&fields), &function->specifiers);
    }
    return rows;
}

static const char *decl_fields(emitter *emit, const gen_decl *decl) {
    if (decl->kind == DECL_DELEGATE) return emit_signature(emit, decl->signature);
    gen_text fields = {0};
    if (decl->parent) gen_put(emit->run, &fields, ", .parent = \"%s\"", decl->parent->name);
    if (decl->kind != DECL_INTERFACE) gen_put(emit->run, &fields, ", .size = sizeof(%s)", decl->c_name);
    if (decl->kind == DECL_ENUM) gen_put(emit->run, &fields, "%s", emit_entries(emit, decl));
    if (decl->kind == DECL_STRUCT || decl->kind == DECL_CLASS) {
        gen_put(emit->run, &fields, ", .align = _Alignof(%s)%s", decl->c_name, emit_properties(emit, decl));
    }
    table functions = function_rows(emit, &decl->functions);
    gen_put(emit->run, &fields, "%s",
            emit_table(emit, &functions, "tr_function_decl", "functions", "function_count", decl->name));
    return fields.items;
}

void emit_module(emitter *emit, const char *name, const char *parent, const emit_contents *contents) {
    static const struct {
        const char *type, *list, *count;
    } sorts[] = {
        [DECL_ENUM] = {"tr_enum_decl", "enums", "enum_count"},
        [DECL_STRUCT] = {"tr_struct_decl", "structs", "struct_count"},
        [DECL_DELEGATE] = {"tr_function_decl", "delegates", "delegate_count"},
        [DECL_INTERFACE] = {"tr_interface_decl", "interfaces", "interface_count"},
        [DECL_CLASS] = {"tr_class_decl", "classes", "class_count"},
        {"tr_function_decl", "functions", "function_count"},
    };
    table tables[TR_COUNT(sorts)] = {0};
    list_each (decl, &contents->decls) {
        add_row(emit, &tables[(*decl)->kind], (*decl)->name, decl_fields(emit, *decl), &(*decl)->specifiers);
    }
    tables[DECL_CLASS + 1] = function_rows(emit, &contents->statics);

    gen_text decls = {0};
    for (size_t i = 0; i < TR_COUNT(sorts); i++) {
        const char *fields = emit_table(emit, &tables[i], sorts[i].type, sorts[i].list, sorts[i].count, "this_module");
        gen_put(emit->run, &decls, "%s", fields);
    }
    emit_source(emit, "\nstatic const tr_module this_module = {\n    .abi_version = TR_ABI_VERSION,\n");
    emit_source(emit, "    .name = \"%s\",\n", name);
    if (parent) emit_source(emit, "    .parent = %s_module,\n", parent);
    if (decls.count > 0) emit_source(emit, "    .decls = {%s},\n", decls.items + 1);
    emit_source(emit, "};\n\nconst tr_module *%s_module(void) {\n    return &this_module;\n}\n", name);
}
