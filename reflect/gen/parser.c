/* Reads the declaration after each marker. Of the C between them it notes only typedefs, enumerators and arrays. */
#include "reflect/gen/headers.h"
#include "reflect/gen/specifiers.h"
#include "reflect/gen/syntax.h"
#include "reflect/gen/values.h"

typedef struct parser {
    gen_cursor cursor;
    gen_header *header;
} parser;

/* Notes the values of the enumerators that follow an opening brace, as far as they can be known. */
static void note_enumerators(gen_cursor cursor) {
    bool known = true;
    for (double value = 0; !cursor_done(&cursor) && cursor.at->kind == TOKEN_WORD; value++) {
        const gen_token *name = cursor.at++;
        cursor_until(&cursor, "= , ;");
        if (cursor_takes(&cursor, "=")) known = gen_evaluate(cursor_until(&cursor, ", ; TMETA"), &value);
        known &= !name->doubt;
        name->symbol->is_constant = known;
        name->symbol->constant = value;
        cursor_until(&cursor, ", ;");
        if (!cursor_takes(&cursor, ",")) return;
    }
}

static void note_enum(gen_cursor cursor) {
    if (!cursor_done(&cursor) && cursor.at->kind == TOKEN_WORD) cursor.at++;
    if (cursor_takes(&cursor, "{")) note_enumerators(cursor);
}

/* One of the names after a type, as in `*PP` or `Row[4]`. `name` is NULL if something else comes. */
typedef struct declarator {
    const gen_token *name;
    gen_typedef shape;
} declarator;

/* It cannot fail, since most of what it meets is never reflected. */
static declarator scan_declarator(gen_cursor *cursor) {
    declarator found = {0};
    while (cursor_sees(cursor, "*") || cursor_sees(cursor, "const"))
        found.shape.pointers += same(cursor->at++->text, "*");
    if (cursor_done(cursor) || cursor->at->kind != TOKEN_WORD) return found;
    found.name = cursor->at++;
    found.shape.dimensions.first = cursor->at;
    while (cursor_takes(cursor, "[")) {
        cursor_until(cursor, "");
        if (!cursor_takes(cursor, "]")) return (declarator){0};
    }
    found.shape.dimensions.end = cursor->at;
    return found;
}

static bool is_bare(declarator declared) {
    return declared.shape.pointers == 0 && declared.shape.dimensions.first == declared.shape.dimensions.end;
}

static const gen_typedef *keep_shape(gen_run *run, gen_typedef shape, gen_span type) {
    shape.type = type;
    return memcpy(gen_alloc(run, sizeof shape), &shape, sizeof shape);
}

static void define_typedef(gen_run *run, gen_span type, declarator declared) {
    gen_symbol *name = declared.name->symbol;
    bool is_plain = is_bare(declared) && type.end[-1].kind == TOKEN_WORD && !type.end[-1].symbol->compound &&
                    !same(type.first->text, "const");
    if (!is_plain) {
        /* Troupe's own, such as tr_class_ref, are known by name. */
        if (strncmp(name->text, "tr_", 3) != 0) name->compound = keep_shape(run, declared.shape, type);
        return;
    }
    if (type.end - type.first > 1 && tr_word_among(type.first->text, "struct enum")) type.first++;
    gen_syntax alias = {.at = type.first, .name = gen_type_symbol(run, type)};
    if (alias.name != name) name->alias = memcpy(gen_alloc(run, sizeof alias), &alias, sizeof alias);
}

/* The words, or the container, before a declaration's first declarator. It may be empty. */
static gen_span scan_type(gen_cursor *cursor) {
    enum { WORDS_MAX = 8 };
    const gen_token *first = cursor->at;
    if (tr_word_among(first->text, "TARRAY TMAP TSET TREF TSUBCLASS") && same(first[1].text, "(")) {
        cursor->at += 2;
        cursor_until(cursor, "");
        return (gen_span){first, cursor_takes(cursor, ")") ? cursor->at : first};
    }
    while (!cursor_done(cursor) && cursor->at->kind == TOKEN_WORD && cursor->at - first < WORDS_MAX) cursor->at++;
    if (cursor->at > first && !cursor_sees(cursor, "*")) cursor->at--;
    return (gen_span){first, cursor->at};
}

static void note_typedef(gen_cursor cursor) {
    gen_span type = scan_type(&cursor);
    if (type.first == type.end || type.first->doubt) return;
    do {
        declarator declared = scan_declarator(&cursor);
        if (!declared.name || (!cursor_sees(&cursor, ",") && !cursor_sees(&cursor, ";"))) return;
        define_typedef(cursor.run, type, declared);
    } while (cursor_takes(&cursor, ","));
}

/* As in `static const char *names[] = {...}`, whose length may size a property. */
static void note_array(gen_cursor cursor) {
    gen_span type = scan_type(&cursor);
    declarator declared = scan_declarator(&cursor);
    if (!declared.name || declared.name->doubt || declared.shape.dimensions.first == declared.shape.dimensions.end)
        return;
    if (cursor_takes(&cursor, "=") && cursor_takes(&cursor, "{")) declared.shape.items = cursor_until(&cursor, "");
    declared.name->symbol->array = keep_shape(cursor.run, declared.shape, type);
}

static void read_entries(gen_cursor cursor, gen_decl *decl) {
    note_enumerators(cursor);
    while (!cursor_done(&cursor)) {
        gen_member entry = {.at = cursor_word(&cursor, "an entry's name")};
        entry.name = entry.at->text;
        gen_require_certain(cursor.run, entry.at);
        gen_skip_decoration(&cursor);
        if (cursor_sees(&cursor, "TMETA")) entry.specifiers = gen_read_marker(&cursor);
        if (cursor_takes(&cursor, "=")) cursor_until(&cursor, ", TMETA");
        if (entry.specifiers.count == 0 && cursor_sees(&cursor, "TMETA")) entry.specifiers = gen_read_marker(&cursor);
        if (!cursor_done(&cursor)) cursor_expect(&cursor, ",");
        gen_add_tooltip(cursor.run, &entry.specifiers, entry.at, entry.at->doc ? entry.at->doc : cursor.at->doc_behind);
        gen_span name = gen_take_span(cursor.run, &entry.specifiers, "Name");
        if (name.first) entry.name = gen_plain_text(cursor.run, name);
        list_push(cursor.run, &decl->members, entry);
    }
}

static void read_declarator(gen_cursor *cursor, gen_member *property) {
    gen_run *run = cursor->run;
    if (cursor_sees(cursor, "(")) gen_fail(run, cursor->at, "a function pointer cannot be reflected; use a TDELEGATE");
    property->at = cursor_word(cursor, "the property's name");
    property->name = property->at->text;
    while (cursor_sees(cursor, "[")) list_push(run, &property->dimensions, cursor_group(cursor, "[", "]"));
    list_each (dimension, &property->syntax.dimensions) list_push(run, &property->dimensions, *dimension);
    gen_skip_decoration(cursor);
    if (cursor_sees(cursor, ":")) {
        gen_fail(run, property->at, "%s is a bit-field, which has no address; use a whole member and a Range",
                 property->name);
    }
    if (cursor_sees(cursor, "=")) gen_fail(run, cursor->at, "C has no member initializers; use TPROPERTY(Default=...)");
}

static void read_properties(gen_cursor *cursor, gen_decl *decl) {
    gen_specifiers specifiers = gen_read_marker(cursor);
    gen_cursor ahead = *cursor;
    cursor_until(&ahead, "; {");
    if (cursor_sees(&ahead, "{")) {
        gen_fail(cursor->run, cursor->at, "a union or a type defined in place cannot be reflected; declare a TSTRUCT");
    }
    if (cursor_takes(&ahead, ";")) gen_add_tooltip(cursor->run, &specifiers, cursor->at, ahead.at->doc_behind);

    gen_syntax syntax = gen_read_type(cursor);
    do {
        gen_member property = {.syntax = syntax};
        list_each (specifier, &specifiers) list_push(cursor->run, &property.specifiers, *specifier);
        read_declarator(cursor, &property);
        list_push(cursor->run, &decl->members, property);
    } while (cursor_takes(cursor, ","));
    cursor_expect(cursor, ";");
}

static void read_base(gen_cursor *cursor, gen_decl *decl) {
    if (cursor_done(cursor) || gen_is_marker(cursor->at)) {
        gen_fail(cursor->run, cursor->at, "a class opens with its parent, unmarked, such as 'tr_actor base;'");
    }
    decl->base = gen_read_type(cursor);
    cursor_word(cursor, "a name for the parent member");
    cursor_expect(cursor, ";");
}

static void read_members(gen_cursor cursor, gen_decl *decl) {
    if (decl->kind == DECL_CLASS && !same(decl->name, "tr_object")) read_base(&cursor, decl);
    while (!cursor_done(&cursor)) {
        if (cursor_sees(&cursor, "TPROPERTY")) {
            read_properties(&cursor, decl);
        } else {
            decl->has_unmarked_members = true;
            gen_forbid_markers(cursor.run, cursor_until(&cursor, ";"));
            cursor_expect(&cursor, ";");
        }
    }
}

static void name_decl(gen_decl *decl, const gen_token *name) {
    decl->at = name;
    decl->name = decl->c_name = name->text;
}

/* Reads `P, *PP`. The first bare name is the type's own, and the others become typedefs of it. */
static const gen_token *read_typedef_names(gen_cursor *cursor) {
    LIST(declarator) all = {0};
    const gen_token *own = NULL;
    do {
        declarator declared = scan_declarator(cursor);
        if (!declared.name) cursor_fail(cursor, "the type's name");
        if (!own && is_bare(declared)) own = declared.name;
        list_push(cursor->run, &all, declared);
        gen_skip_decoration(cursor);
    } while (cursor_takes(cursor, ","));
    if (!own) gen_fail(cursor->run, all.items[0].name, "a marked type needs a name of its own, beside this one");
    list_each (declared, &all) {
        if (declared->name != own) define_typedef(cursor->run, (gen_span){own, own + 1}, *declared);
    }
    return own;
}

/* Reads `typedef struct Tag {...} Name;` or `struct Name {...};`, and gives what the braces hold. */
static gen_span read_definition(gen_cursor *cursor, gen_decl *decl, const char *keyword) {
    bool is_typedef = cursor_takes(cursor, "typedef");
    if (cursor_sees(cursor, "union")) gen_fail(cursor->run, cursor->at, "a union cannot be reflected");
    cursor_expect(cursor, keyword);
    gen_skip_decoration(cursor);
    const gen_token *tag = is_typedef && cursor_sees(cursor, "{") ? NULL : cursor_word(cursor, "the type's name");
    gen_span body = cursor_group(cursor, "{", "}");
    gen_skip_decoration(cursor);
    name_decl(decl, is_typedef ? read_typedef_names(cursor) : tag);
    if (!is_typedef) decl->c_name = gen_format(cursor->run, "%s %s", keyword, decl->name);
    if (tag && tag->symbol != decl->at->symbol) {
        gen_syntax alias = {.at = tag, .name = decl->at->symbol};
        tag->symbol->alias = memcpy(gen_alloc(cursor->run, sizeof alias), &alias, sizeof alias);
    }
    gen_skip_decoration(cursor);
    cursor_expect(cursor, ";");
    return body;
}

static void read_interface(gen_cursor *cursor, gen_decl *decl) {
    if (!cursor_takes(cursor, "typedef") || !cursor_takes(cursor, "struct")) {
        cursor_fail(cursor, "'typedef struct Name Name;'");
    }
    if (!cursor_sees(cursor, "{")) cursor_word(cursor, "the interface's name");
    if (cursor_sees(cursor, "{")) {
        gen_fail(cursor->run, cursor->at, "an interface holds only functions; write 'typedef struct Name Name;'");
    }
    name_decl(decl, cursor_word(cursor, "the interface's name"));
    cursor_expect(cursor, ";");
}

static void read_signature(gen_run *run, gen_decl *decl) {
    gen_function *signature = decl->signature = gen_alloc(run, sizeof *signature);
    *signature = (gen_function){.at = decl->at, .c_name = decl->name, .name = decl->name};
    signature->result = (gen_member){.at = decl->at, .syntax = {.at = decl->at, .name = gen_symbol_of(run, "void")}};

    gen_span params = gen_take_span(run, &decl->specifiers, "Params");
    if (params.first) {
        gen_cursor outer = cursor_over(run, params), inner = cursor_over(run, cursor_group(&outer, "(", ")"));
        if (!cursor_done(&outer)) cursor_fail(&outer, "','");
        gen_read_params(&inner, signature);
    }
    gen_span result = gen_take_span(run, &decl->specifiers, "Returns");
    if (result.first) {
        gen_cursor cursor = cursor_over(run, result);
        signature->result.syntax = gen_read_type(&cursor);
        if (!cursor_done(&cursor)) cursor_fail(&cursor, "','");
    }
}

static void read_delegate(gen_cursor *cursor, gen_decl *decl) {
    if (!cursor_takes(cursor, "typedef") || !tr_word_among(cursor->at->text, "tr_delegate tr_multicast")) {
        gen_fail(cursor->run, cursor->at,
                 "write a delegate as 'TDELEGATE(Params=(int32_t code)) typedef tr_multicast Name;', or tr_delegate");
    }
    decl->is_multicast = same(cursor->at++->text, "tr_multicast");
    name_decl(decl, cursor_word(cursor, "the delegate's name"));
    cursor_expect(cursor, ";");
    read_signature(cursor->run, decl);
}

static _Noreturn void fail_twice(gen_run *run, const gen_token *at, const gen_token *first) {
    gen_fail(run, at, "%s is already marked, at %s:%u", at->text, first->header->path, first->line);
}

static void read_decl(parser *parse, gen_decl_kind kind) {
    gen_cursor *cursor = &parse->cursor;
    gen_run *run = cursor->run;
    gen_decl *decl = gen_alloc(run, sizeof *decl);
    *decl = (gen_decl){.kind = kind, .order = run->declaration_count++, .specifiers = gen_read_marker(cursor)};
    switch (kind) {
    case DECL_ENUM: read_entries(cursor_over(run, read_definition(cursor, decl, "enum")), decl); break;
    case DECL_INTERFACE: read_interface(cursor, decl); break;
    case DECL_DELEGATE: read_delegate(cursor, decl); break;
    default: read_members(cursor_over(run, read_definition(cursor, decl, "struct")), decl);
    }
    if (decl->at->symbol->decl) fail_twice(run, decl->at, decl->at->symbol->decl->at);
    decl->at->symbol->decl = decl;
    list_push(run, &parse->header->decls, decl);
    list_push(run, &run->decls, decl);
}

static void read_function(parser *parse) {
    gen_cursor *cursor = &parse->cursor;
    gen_run *run = cursor->run;
    gen_function *function = gen_alloc(run, sizeof *function);
    function->order = run->declaration_count++;
    function->specifiers = gen_read_marker(cursor);
    if (cursor_sees(cursor, "typedef")) cursor_fail(cursor, "a function");
    function->result.syntax = gen_read_type(cursor);
    function->at = function->result.at = cursor_word(cursor, "the function's name");
    function->c_name = function->at->text;
    gen_cursor params = cursor_over(run, cursor_group(cursor, "(", ")"));
    gen_read_params(&params, function);
    gen_skip_decoration(cursor);
    function->has_body = cursor_sees(cursor, "{");
    if (!function->has_body) cursor_expect(cursor, ";");

    gen_symbol *symbol = function->at->symbol;
    if (symbol->function) fail_twice(run, function->at, symbol->function->at);
    symbol->function = function;
    list_push(run, &parse->header->functions, function);
    list_push(run, &run->functions, function);
}

static void read_module(parser *parse) {
    gen_cursor *cursor = &parse->cursor;
    gen_require_certain(cursor->run, cursor->at++);
    cursor_expect(cursor, "(");
    const gen_token *name = cursor_word(cursor, "the module's name");
    cursor_expect(cursor, ")");
    if (parse->header->module) gen_fail(cursor->run, name, "this header is already in %s", parse->header->module);
    parse->header->module = name->text;
}

static void read_marked(gen_run *run, void *subject) {
    static const char *const markers[] = {[DECL_ENUM] = "TENUM",
                                          [DECL_STRUCT] = "TSTRUCT",
                                          [DECL_DELEGATE] = "TDELEGATE",
                                          [DECL_INTERFACE] = "TINTERFACE",
                                          [DECL_CLASS] = "TCLASS"};
    parser *parse = subject;
    const gen_token *marker = parse->cursor.at;
    for (gen_decl_kind kind = DECL_ENUM; kind <= DECL_CLASS; kind++) {
        if (!same(marker->text, markers[kind])) continue;
        read_decl(parse, kind);
        return;
    }
    if (same(marker->text, "TFUNCTION")) {
        read_function(parse);
    } else if (same(marker->text, "TMODULE")) {
        read_module(parse);
    } else {
        const char *holder = same(marker->text, "TPROPERTY") ? "a struct marked TSTRUCT or TCLASS"
                             : same(marker->text, "TPARAM")  ? "a function marked TFUNCTION"
                                                             : "an enum marked TENUM";
        gen_fail(run, marker, "%s belongs in %s", marker->text, holder);
    }
}

/* The markers inside a broken declaration would only repeat its error. */
static void skip_to_next_declaration(gen_cursor *cursor, const gen_token *broken) {
    cursor->at = TR_MAX(cursor->at, broken + 1);
    for (; !cursor_done(cursor); cursor->at++) {
        if (gen_is_marker(cursor->at) && !tr_word_among(cursor->at->text, "TPROPERTY TPARAM TMETA")) return;
    }
}

void gen_parse(gen_run *run, gen_header *header, gen_span tokens) {
    parser parse = {cursor_over(run, tokens), header};
    gen_cursor *cursor = &parse.cursor;
    while (!cursor_done(cursor)) {
        const gen_token *token = cursor->at;
        if (gen_is_marker(token)) {
            if (!gen_attempt(run, read_marked, &parse)) skip_to_next_declaration(cursor, token);
        } else if (cursor_takes(cursor, "typedef")) {
            note_typedef(*cursor);
        } else if (cursor_takes(cursor, "static")) {
            note_array(*cursor);
        } else if (cursor_takes(cursor, "enum")) {
            note_enum(*cursor);
        } else {
            cursor->at++;
        }
    }
}
