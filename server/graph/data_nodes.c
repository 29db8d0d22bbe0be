/* The built-in nodes that read, write and assemble values. Reading one's own variable, or a struct's member, takes no
 * instruction: the output's operand is the value's own. */
#include "server/graph/compiler.h"

static void self_pins(tr_node *node) {
    tr_node_add_typed_pin(node, TR_PIN_OUTPUT, "Self", tr_node_reference_type(node, tr_node_class(node)));
}

static void emit_self(tr_compiler *compiler, tr_node *node) {
    (void)compiler;
    node->pins.items[0]->place = tr_operand(TR_HOME_SELF, offsetof(tr_object, ref));
}

static bool is_hidden(const tr_property *property) {
    return !property || tr_meta_find(&property->meta, TR_GRAPH_INTERNAL);
}

static void enter(tr_variable *variable, const tr_property *property, bool is_own) {
    bool is_guarded = property->flags & TR_PROPERTY_READ_ONLY || tr_meta_find(&property->meta, "BlueprintReadOnly");
    variable->read_only |= is_guarded && !is_own;
    variable->type = property->type;
    variable->property = property;
    variable->offset += property->offset;
}

static bool find_property(tr_variable *variable, const tr_class *cls, const char *name, tr_home home, bool is_ours) {
    const tr_property *property = cls ? tr_class_find_property(cls, name) : NULL;
    if (is_hidden(property)) return false;
    variable->home = home;
    enter(variable, property, is_ours && property->index >= cls->parent->property_count);
    return true;
}

static bool find_own(const tr_graph *graph, tr_variable *variable, const char *name) {
    for (uint32_t i = 0; i < graph->locals.count; i++) {
        if (strcmp(graph->locals.items[i].name, name) != 0) continue;
        *variable = (tr_variable){.type = graph->locals.items[i].type, .home = TR_HOME_FRAME, .local = i};
        return true;
    }
    return find_property(variable, graph->scope.cls, name, TR_HOME_SELF, true) ||
           find_property(variable, graph->scope.state, name, TR_HOME_STATE, true);
}

static void fail_variable(const tr_pin *pin, const tr_class *cls, const char *name) {
    const tr_graph *graph = pin->node->graph;
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < graph->locals.count; i++) tr_near_miss_offer(&miss, graph->locals.items[i].name);
    for (uint32_t i = 0; cls && i < cls->property_count; i++) {
        if (!is_hidden(cls->properties[i])) tr_near_miss_offer(&miss, cls->properties[i]->name);
    }
    tr_node_fail(pin->node, pin, "%s has no variable \"%.60s\"%s", cls ? cls->name : "it", name,
                 tr_near_miss_hint(&miss).text);
}

static bool enter_member(const tr_pin *pin, tr_variable *variable, const char *name) {
    const tr_type *type = variable->type;
    const tr_property *member = type->kind == TR_KIND_STRUCT ? tr_struct_find_property(type->structure, name) : NULL;
    if (member) enter(variable, member, false);
    if (!member) tr_node_fail(pin->node, pin, "%s has no member \"%.60s\"", type->name, name);
    return member != NULL;
}

/* "open", "location.z", or for another object "Door.open". */
static bool find_variable(const tr_pin *pin, char *path, tr_variable *variable) {
    const tr_graph *graph = pin->node->graph;
    const char *name = strsep(&path, ".");
    if (!find_own(graph, variable, name)) {
        variable->holder = path ? tr_registry_find_class(graph->scope.registry, name) : NULL;
        if (variable->holder) name = strsep(&path, ".");
        if (!find_property(variable, variable->holder, name, TR_HOME_SELF, false)) {
            fail_variable(pin, variable->holder ? variable->holder : graph->scope.cls, name);
            return false;
        }
    }
    while (path) {
        if (!enter_member(pin, variable, strsep(&path, "."))) return false;
    }
    return true;
}

static void get_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_SETTING, "Variable", "string");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Value", "any");
}

static void set_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_SETTING, "Variable", "string");
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
    tr_node_add_pin(node, TR_PIN_INPUT, "Value", "any");
    tr_node_add_pin(node, TR_PIN_THEN, "Then", NULL);
}

static const void *default_of(const tr_graph *graph, const tr_variable *variable) {
    if (variable->home == TR_HOME_FRAME) return variable->property ? variable->property->default_value : NULL;
    const tr_class *own = variable->home == TR_HOME_STATE ? graph->scope.state : graph->scope.cls;
    return (const char *)(variable->holder ? variable->holder : own)->defaults + variable->offset;
}

static void variable_changed(tr_node *node, tr_pin *pin) {
    if (pin->role != TR_PIN_SETTING) return;
    char *path = tr_strdup(tr_pin_text(pin));
    tr_variable variable = {0};
    bool found = find_variable(pin, path, &variable);
    free(path);
    if (!found) return;

    node->variable = variable;
    tr_node_remove_pin(tr_node_find_pin(node, "Target"));
    if (variable.holder)
        tr_node_add_typed_pin(node, TR_PIN_INPUT, "Target", tr_node_reference_type(node, variable.holder));
    tr_pin *value = tr_node_pin(node, "Value");
    value->property = variable.property;
    tr_pin_set_type(value, variable.type->name);
    value->defaults = default_of(node->graph, &variable);
}

static uint32_t own_operand(tr_compiler *compiler, const tr_variable *variable) {
    uint32_t start = 0;
    if (variable->home == TR_HOME_FRAME)
        start = tr_operand_offset(compiler->graph->locals.items[variable->local].operand);
    compiler->code->uses_state |= variable->home == TR_HOME_STATE;
    return tr_operand(variable->home, start + variable->offset);
}

static void emit_access(tr_compiler *compiler, tr_node *node, tr_op op, uint32_t value) {
    tr_pin *target = tr_node_pin(node, "Target");
    if (!target->link) tr_node_fail(node, target, "it must be linked to a %s", node->variable.holder->name);
    uint32_t object = tr_compile_input(compiler, target);
    tr_emit(compiler, op, tr_emit_pointer(compiler, node->variable.type), value, object, node->variable.offset);
}

static void emit_get(tr_compiler *compiler, tr_node *node) {
    tr_pin *value = tr_node_pin(node, "Value");
    if (node->variable.holder) {
        emit_access(compiler, node, TR_OP_GET, tr_compile_output(compiler, value));
    } else {
        value->place = own_operand(compiler, &node->variable);
    }
}

static void emit_set(tr_compiler *compiler, tr_node *node) {
    tr_compile_check_write(node, node->pins.items[0], &node->variable);
    uint32_t value = tr_compile_input(compiler, tr_node_pin(node, "Value"));
    if (node->variable.holder) {
        emit_access(compiler, node, TR_OP_SET, value);
    } else {
        tr_emit_copy(compiler, node->variable.type, own_operand(compiler, &node->variable), value);
    }
    tr_emit_finish(compiler, tr_node_pin(node, "Then"));
}

/* Make and Break have the setting, the whole value, and then its members. */
enum { WHOLE_PIN = 1, FIRST_PART_PIN = 2 };

static void make_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_SETTING, "Struct", "string");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Whole", "any");
}

static void break_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_SETTING, "Struct", "string");
    tr_node_add_pin(node, TR_PIN_INPUT, "Whole", "any");
}

static void struct_changed(tr_node *node, tr_pin *pin) {
    const tr_type *type = pin->role == TR_PIN_SETTING ? tr_pin_named_type(pin, TR_KIND_STRUCT) : NULL;
    if (!type) return;
    tr_pin *whole = node->pins.items[WHOLE_PIN];
    tr_node_keep_pins(node, FIRST_PART_PIN);
    tr_pin_set_type(whole, type->name);
    for (uint32_t i = 0; i < type->structure->property_count; i++) {
        tr_pin_role role = whole->role == TR_PIN_INPUT ? TR_PIN_OUTPUT : TR_PIN_INPUT;
        tr_node_add_property_pin(node, role, type->structure->properties[i]);
    }
}

static uint32_t member_operand(uint32_t whole, const tr_pin *part) {
    return tr_operand(tr_operand_home(whole), tr_operand_offset(whole) + part->property->offset);
}

static void emit_make(tr_compiler *compiler, tr_node *node) {
    uint32_t whole = tr_compile_output(compiler, node->pins.items[WHOLE_PIN]);
    for (uint32_t i = FIRST_PART_PIN; i < node->pins.count; i++) {
        tr_pin *part = node->pins.items[i];
        tr_emit_copy(compiler, part->type, member_operand(whole, part), tr_compile_input(compiler, part));
    }
}

static void emit_break(tr_compiler *compiler, tr_node *node) {
    uint32_t whole = tr_compile_input(compiler, node->pins.items[WHOLE_PIN]);
    for (uint32_t i = FIRST_PART_PIN; i < node->pins.count; i++) {
        node->pins.items[i]->place = member_operand(whole, node->pins.items[i]);
    }
}

static void array_pins(tr_node *node) {
    tr_pin *count = tr_node_add_pin(node, TR_PIN_SETTING, "Count", "uint8");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Array", "array<any>");
    tr_pin_set_literal(count, "1");
}

static void array_changed(tr_node *node, tr_pin *pin) {
    if (pin->role != TR_PIN_SETTING) return;
    tr_node_count_pins(node, FIRST_PART_PIN, *(const uint8_t *)tr_pin_literal(pin), TR_PIN_INPUT, "Item");
}

static void emit_array(tr_compiler *compiler, tr_node *node) {
    tr_pin *whole = node->pins.items[WHOLE_PIN];
    uint32_t array = tr_compile_output(compiler, whole), element = tr_emit_pointer(compiler, whole->type->element);
    tr_emit(compiler, TR_OP_RESIZE, tr_emit_pointer(compiler, whole->type), array, node->pins.count - FIRST_PART_PIN);
    for (uint32_t i = FIRST_PART_PIN; i < node->pins.count; i++) {
        tr_emit(compiler, TR_OP_PUT, element, array, tr_compile_input(compiler, node->pins.items[i]),
                i - FIRST_PART_PIN);
    }
}

static void select_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_INPUT, "Condition", "bool");
    tr_node_add_pin(node, TR_PIN_INPUT, "True", "any");
    tr_node_add_pin(node, TR_PIN_INPUT, "False", "any");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Value", "any");
}

static void emit_select(tr_compiler *compiler, tr_node *node) {
    tr_pin *value = tr_node_pin(node, "Value");
    uint32_t chosen = tr_compile_output(compiler, value);
    uint32_t condition = tr_compile_input(compiler, tr_node_pin(node, "Condition"));
    uint32_t if_true = tr_compile_input(compiler, tr_node_pin(node, "True"));
    tr_emit_copy(compiler, value->type, chosen, tr_compile_input(compiler, tr_node_pin(node, "False")));
    tr_emit(compiler, TR_OP_JUMP_UNLESS, condition, TR_ADDRESS_NOWHERE);
    uint32_t skip = tr_emit_address(compiler) - 1;
    tr_emit_copy(compiler, value->type, chosen, if_true);
    compiler->code->words.items[skip] = tr_emit_address(compiler);
}

const tr_primitive tr_data_primitives[] = {
    {TR_BUILT_IN("Variables", "Self", "The object that the graph runs for. $self is short for it.", self_pins, NULL),
     emit_self},
    {TR_BUILT_IN("Variables", "Get", "Reads a variable, a parameter or a local; or Class.variable of a Target.",
                 get_pins, variable_changed),
     emit_get},
    {TR_BUILT_IN("Variables", "Set", "Writes a variable, a parameter or a local; or Class.variable of a Target.",
                 set_pins, variable_changed),
     emit_set},
    {TR_BUILT_IN("Values", "Make", "A struct from its members.", make_pins, struct_changed), emit_make},
    {TR_BUILT_IN("Values", "Break", "The members of a struct.", break_pins, struct_changed), emit_break},
    {TR_BUILT_IN("Values", "Make Array", "An array of Count items.", array_pins, array_changed), emit_array},
    {TR_BUILT_IN("Values", "Select", "One of two values. Both are worked out.", select_pins, NULL), emit_select},
    {{0}, NULL},
};
