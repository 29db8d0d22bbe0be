/* The built-in nodes that decide what runs next. */
#include "server/graph/compiler.h"

static const bool yes = true, no = false;
static const int32_t first_index = 0, last_index = INT32_MAX;

static void add_execute(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
}

static void add_then(tr_node *node, const char *name) {
    tr_node_add_pin(node, TR_PIN_THEN, name, NULL);
}

static const tr_type *core_type(const char *spelling) {
    return tr_registry_type(NULL, spelling, NULL);
}

static void event_pins(tr_node *node) {
    if (node->graph->start) tr_node_fail(node, NULL, "a function has one start; put others under \"events\"");
    add_then(node, "Then");
}

static void emit_event(tr_compiler *compiler, tr_node *node) {
    tr_emit_finish(compiler, tr_node_pin(node, "Then"));
}

static void return_pins(tr_node *node) {
    add_execute(node);
    if (node->graph->result) tr_node_add_typed_pin(node, TR_PIN_INPUT, "Value", node->graph->result);
    if (!node->graph->function) tr_node_add_pin(node, TR_PIN_INPUT, "Value", "any");
}

static void emit_return(tr_compiler *compiler, tr_node *node) {
    tr_graph_cell result = compiler->code->result;
    if (result.type) {
        tr_emit_copy(compiler, result.type, result.operand, tr_compile_input(compiler, tr_node_pin(node, "Value")));
    }
    tr_emit(compiler, TR_OP_RETURN);
}

static void branch_pins(tr_node *node) {
    add_execute(node);
    tr_node_add_pin(node, TR_PIN_INPUT, "Condition", "bool");
    add_then(node, "True");
    add_then(node, "False");
}

static void emit_branch(tr_compiler *compiler, tr_node *node) {
    tr_emit(compiler, TR_OP_JUMP_UNLESS, tr_compile_input(compiler, tr_node_pin(node, "Condition")));
    tr_emit_target(compiler, tr_node_pin(node, "False"));
    tr_emit_finish(compiler, tr_node_pin(node, "True"));
}

enum { SEQUENCE_FIXED_PINS = 2, SWITCH_FIXED_PINS = 3 };

static void sequence_pins(tr_node *node) {
    add_execute(node);
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_SETTING, "Count", "uint8"), "2");
}

static void sequence_changed(tr_node *node, tr_pin *pin) {
    tr_node_count_pins(node, SEQUENCE_FIXED_PINS, *(const uint8_t *)tr_pin_literal(pin), TR_PIN_THEN, "Then");
}

/* Runs what the pin leads to, and comes back to the next instruction. */
static void emit_subroutine(tr_compiler *compiler, tr_pin *then) {
    tr_emit(compiler, TR_OP_PUSH, tr_emit_address(compiler) + 4, TR_OP_JUMP);
    tr_emit_target(compiler, then);
}

static void emit_sequence(tr_compiler *compiler, tr_node *node) {
    uint32_t at = SEQUENCE_FIXED_PINS;
    for (; at + 1 < node->pins.count; at++) emit_subroutine(compiler, node->pins.items[at]);
    tr_emit_finish(compiler, tr_node_pin_at(node, at));
}

static void switch_pins(tr_node *node) {
    add_execute(node);
    tr_node_add_pin(node, TR_PIN_SETTING, "Enum", "string");
    tr_node_add_pin(node, TR_PIN_INPUT, "Selection", "any");
}

static void switch_changed(tr_node *node, tr_pin *pin) {
    const tr_type *type = pin->role == TR_PIN_SETTING ? tr_pin_named_type(pin, TR_KIND_ENUM) : NULL;
    if (!type) return;
    tr_node_keep_pins(node, SWITCH_FIXED_PINS);
    tr_pin_set_type(tr_node_pin(node, "Selection"), type->name);
    for (uint32_t i = 0; i < type->enumeration->entry_count; i++) add_then(node, type->enumeration->entries[i]->name);
    add_then(node, "Otherwise");
}

static void emit_switch(tr_compiler *compiler, tr_node *node) {
    tr_pin *selection = node->pins.items[SWITCH_FIXED_PINS - 1];
    const tr_type *wide = core_type("int64");
    const tr_enum *enumeration = selection->type->enumeration;
    uint32_t number = tr_compile_slot(compiler, wide), type = tr_emit_pointer(compiler, wide);
    uint32_t chosen = tr_compile_input(compiler, selection);
    tr_emit(compiler, TR_OP_CONVERT, type, tr_emit_pointer(compiler, selection->type), number, chosen);
    for (uint32_t i = 0; i < enumeration->entry_count; i++) {
        tr_pin *then = node->pins.items[SWITCH_FIXED_PINS + i];
        if (!then->link) continue;
        uint32_t entry = tr_compile_constant(compiler, wide, &enumeration->entries[i]->value);
        tr_emit(compiler, TR_OP_JUMP_IF_EQUAL, type, number, entry);
        tr_emit_target(compiler, then);
    }
    tr_emit_finish(compiler, node->pins.items[node->pins.count - 1]);
}

static void loop_pins(tr_node *node) {
    add_execute(node);
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Break", NULL);
    add_then(node, "Body");
    add_then(node, "Completed");
}

/* Returns the operand of a flag that Break clears. */
static uint32_t begin_loop(tr_compiler *compiler) {
    const tr_type *type = core_type("bool");
    uint32_t running = tr_compile_slot(compiler, type);
    tr_emit_copy(compiler, type, running, tr_compile_constant(compiler, type, &yes));
    return running;
}

static void emit_body(tr_compiler *compiler, tr_node *node, uint32_t running) {
    emit_subroutine(compiler, tr_node_pin(node, "Body"));
    tr_emit(compiler, TR_OP_JUMP_UNLESS, running);
    tr_emit_target(compiler, tr_node_pin(node, "Completed"));
}

static void end_loop(tr_compiler *compiler, tr_node *node, uint32_t running) {
    const tr_type *type = core_type("bool");
    tr_emit(compiler, TR_OP_JUMP);
    tr_emit_target(compiler, tr_node_pin(node, "Completed"));
    tr_node_pin(node, "Break")->place = tr_emit_address(compiler);
    tr_emit_copy(compiler, type, running, tr_compile_constant(compiler, type, &no));
    tr_emit(compiler, TR_OP_END);
}

static void for_pins(tr_node *node) {
    loop_pins(node);
    tr_node_add_pin(node, TR_PIN_INPUT, "First", "int32");
    tr_node_add_pin(node, TR_PIN_INPUT, "Last", "int32");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Index", "int32");
}

static void emit_for(tr_compiler *compiler, tr_node *node) {
    const tr_type *type = core_type("int32");
    uint32_t index = tr_compile_output(compiler, tr_node_pin(node, "Index")), last = tr_compile_slot(compiler, type);
    tr_emit_copy(compiler, type, last, tr_compile_input(compiler, tr_node_pin(node, "Last")));
    tr_emit_copy(compiler, type, index, tr_compile_input(compiler, tr_node_pin(node, "First")));
    tr_emit(compiler, TR_OP_JUMP_IF_ABOVE, index, last);
    tr_emit_target(compiler, tr_node_pin(node, "Completed"));
    uint32_t running = begin_loop(compiler), again = tr_emit_address(compiler);
    emit_body(compiler, node, running);
    tr_emit(compiler, TR_OP_STEP, index, last, again);
    end_loop(compiler, node, running);
}

static void each_pins(tr_node *node) {
    loop_pins(node);
    tr_node_add_pin(node, TR_PIN_INPUT, "Array", "array<any>");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Element", "any");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Index", "int32");
}

/* The length is read anew for each element, so the body may change the array. */
static void emit_each(tr_compiler *compiler, tr_node *node) {
    const tr_type *type = core_type("int32");
    tr_pin *element = tr_node_pin(node, "Element");
    uint32_t array = tr_compile_input(compiler, tr_node_pin(node, "Array"));
    uint32_t index = tr_compile_output(compiler, tr_node_pin(node, "Index"));
    tr_emit_copy(compiler, type, index, tr_compile_constant(compiler, type, &first_index));
    uint32_t running = begin_loop(compiler), again = tr_emit_address(compiler);
    tr_emit(compiler, TR_OP_ELEMENT, tr_emit_pointer(compiler, element->type), tr_compile_output(compiler, element),
            array, index);
    tr_emit_target(compiler, tr_node_pin(node, "Completed"));
    emit_body(compiler, node, running);
    tr_emit(compiler, TR_OP_STEP, index, tr_compile_constant(compiler, type, &last_index), again);
    end_loop(compiler, node, running);
}

static void while_pins(tr_node *node) {
    loop_pins(node);
    tr_node_add_pin(node, TR_PIN_INPUT, "Condition", "bool");
}

static void emit_while(tr_compiler *compiler, tr_node *node) {
    uint32_t running = begin_loop(compiler), again = tr_emit_address(compiler);
    tr_emit(compiler, TR_OP_JUMP_UNLESS, tr_compile_input(compiler, tr_node_pin(node, "Condition")));
    tr_emit_target(compiler, tr_node_pin(node, "Completed"));
    emit_body(compiler, node, running);
    tr_emit(compiler, TR_OP_JUMP, again);
    end_loop(compiler, node, running);
}

static void cast_pins(tr_node *node) {
    add_execute(node);
    tr_node_add_pin(node, TR_PIN_SETTING, "Class", "class<tr_object>");
    tr_node_add_pin(node, TR_PIN_INPUT, "Object", "ref<tr_object>");
    add_then(node, "Then");
    add_then(node, "Failed");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "As", "ref<tr_object>");
}

static void cast_changed(tr_node *node, tr_pin *pin) {
    if (pin->role != TR_PIN_SETTING) return;
    const tr_class *cls = *(const tr_class_ref *)tr_pin_literal(pin);
    tr_pin_set_type(tr_node_pin(node, "As"), tr_node_reference_type(node, cls)->name);
}

static void emit_cast(tr_compiler *compiler, tr_node *node) {
    tr_pin *as = tr_node_pin(node, "As");
    uint32_t object = tr_compile_input(compiler, tr_node_pin(node, "Object"));
    tr_emit(compiler, TR_OP_CAST, tr_emit_pointer(compiler, as->type->target), tr_compile_output(compiler, as), object);
    tr_emit_target(compiler, tr_node_pin(node, "Failed"));
    tr_emit_finish(compiler, tr_node_pin(node, "Then"));
}

static void later_pins(tr_node *node) {
    add_execute(node);
    char *ticket = tr_graph_format("%s.%s", tr_graph_name(node->graph), node->id);
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_SETTING, "Ticket", "name"), ticket);
    free(ticket);
    add_then(node, "Then");
    add_then(node, "Resumed");
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_SETTING, "Each Call", "bool"), "false");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "This Ticket", "name");
}

static void emit_later(tr_compiler *compiler, tr_node *node) {
    if (node->graph->is_const) tr_node_fail(node, NULL, "%s may change nothing, so it cannot wait", node->graph->name);
    tr_continuation *continuation = tr_alloc(1, sizeof *continuation);
    tr_vector_push(&compiler->code->continuations, continuation);
    tr_vector_push(&compiler->laters, (tr_later){continuation, tr_node_pin(node, "Resumed")});
    uint32_t ticket = tr_compile_output(compiler, tr_node_pin(node, "This Ticket"));
    tr_emit(compiler, TR_OP_KEEP, tr_emit_pointer(compiler, continuation), ticket, TR_OP_JUMP);
    tr_emit_target(compiler, tr_node_pin(node, "Then"));

    continuation->code = compiler->code;
    continuation->ticket = *(const tr_name *)tr_pin_literal(tr_node_pin(node, "Ticket"));
    continuation->waits_for_each_call = *(const bool *)tr_pin_literal(tr_node_pin(node, "Each Call"));
    continuation->address = tr_emit_address(compiler);
    tr_emit_finish(compiler, tr_node_pin(node, "Resumed"));
}

const tr_primitive tr_flow_primitives[] = {
    {TR_BUILT_IN("Flow", "Event", "Where a function starts. Its \"then\" is this node's.", event_pins, NULL),
     emit_event},
    {TR_BUILT_IN("Flow", "Return", "Ends the function, with its result.", return_pins, NULL), emit_return},
    {TR_BUILT_IN("Flow", "Branch", "Goes one way or the other.", branch_pins, NULL), emit_branch},
    {TR_BUILT_IN("Flow", "Sequence", "Runs each of its chains in turn.", sequence_pins, sequence_changed),
     emit_sequence},
    {TR_BUILT_IN("Flow", "Switch", "Goes the way of an enum's entry, or if that is not linked, Otherwise.", switch_pins,
                 switch_changed),
     emit_switch},
    {TR_BUILT_IN("Flow", "For", "Runs Body for each Index from First to Last.", for_pins, NULL), emit_for},
    {TR_BUILT_IN("Flow", "For Each", "Runs Body for each element of an array.", each_pins, NULL), emit_each},
    {TR_BUILT_IN("Flow", "While", "Runs Body for as long as Condition holds.", while_pins, NULL), emit_while},
    {TR_BUILT_IN("Flow", "Cast", "Goes on if the object is alive and of a class.", cast_pins, cast_changed), emit_cast},
    {TR_BUILT_IN("Flow", "Later",
                 "For building waits: keeps what Resumed needs, until This Ticket is handed to " TR_GRAPH_RESUME
                 ". That is its Ticket, unless Each Call is set and there are values to keep.",
                 later_pins, NULL),
     emit_later},
    {{0}, NULL},
};
