/* Calls of reflected functions. */
#include "server/graph/compiler.h"

static bool is_parent_call(const tr_node *node) {
    return node->primitive != &tr_call_primitive;
}

static tr_dispatch dispatch_of(const tr_node *node) {
    const tr_function *function = node->function;
    if (is_parent_call(node)) return TR_DISPATCH_PARENT;
    if (function->owner && function->owner == node->graph->scope.state) return TR_DISPATCH_DIRECT;
    return function->flags & TR_FUNCTION_RPC ? TR_DISPATCH_SEND : TR_DISPATCH_OVERRIDE;
}

static void call_pins(tr_node *node) {
    const tr_function *function = node->function;
    tr_dispatch dispatch = dispatch_of(node);
    if (!(function->flags & TR_FUNCTION_PURE)) {
        tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
        tr_node_add_pin(node, TR_PIN_THEN, "Then", NULL);
    }
    if (!(function->flags & TR_FUNCTION_STATIC) && dispatch != TR_DISPATCH_PARENT && dispatch != TR_DISPATCH_DIRECT) {
        tr_node_add_typed_pin(node, TR_PIN_INPUT, "self", tr_node_reference_type(node, function->owner));
    }
    for (uint32_t i = 0; i < function->param_count; i++) {
        const tr_property *param = function->params[i];
        bool is_output = (param->flags & TR_PARAM_WRITTEN) == TR_PARAM_OUT;
        tr_node_add_property_pin(node, is_output ? TR_PIN_OUTPUT : TR_PIN_INPUT, param);
    }
    /* The answer to an RPC comes too late for the nodes that follow. */
    if (function->result && dispatch != TR_DISPATCH_SEND)
        tr_node_add_property_pin(node, TR_PIN_OUTPUT, function->result);
}

static void parent_pins(tr_node *node) {
    const tr_graph *graph = node->graph;
    if (graph->function && !graph->is_override) tr_node_fail(node, NULL, "%s overrides nothing", graph->name);
    node->function = graph->is_override ? graph->function : NULL;
    if (node->function) call_pins(node);
}

/* The function changes the argument in place, so it must be a variable, or a member of one, and not a copy. */
static void check_reference(const tr_pin *pin) {
    const tr_pin *source = tr_pin_peer(pin);
    bool is_exact = source && source->type == pin->type;
    for (int i = 0; source && strcmp(source->node->title, "Break") == 0 && i < TR_GRAPH_NESTING_MAX; i++) {
        source = tr_pin_peer(tr_node_pin_at(source->node, 1));
    }
    if (is_exact && source && source->node->variable.type && !source->node->variable.holder) {
        tr_compile_check_write(pin->node, pin, &source->node->variable);
    } else {
        tr_node_fail(pin->node, pin,
                     "it is changed in place, so link it to a variable of this graph, of type %s: \"$NAME\"",
                     pin->type->name);
    }
}

static uint32_t argument_operand(tr_compiler *compiler, tr_pin *pin) {
    if (pin->role == TR_PIN_OUTPUT) return tr_compile_output(compiler, pin);
    if (pin->property->flags & TR_PARAM_REF) check_reference(pin);
    return tr_compile_input(compiler, pin);
}

static uint32_t object_operand(tr_compiler *compiler, tr_node *node) {
    const tr_function *function = node->function;
    const tr_graph *graph = node->graph;
    tr_pin *object = tr_node_find_pin(node, "self");
    if (graph->is_const && !(function->flags & TR_FUNCTION_CONST)) {
        tr_node_fail(node, NULL, "%s may change nothing, and %s might", graph->name, function->name);
    }
    if (object && object->link) return tr_compile_input(compiler, object);
    if (object && function->owner && !tr_class_is(graph->scope.cls, function->owner)) {
        tr_node_fail(node, object, "it must be linked to a %s", function->owner->name);
    }
    return TR_NONE;
}

static bool can_grow(const tr_pin *pin) {
    return pin->property->flags & TR_PARAM_REF && pin->type->element && pin->type->kind != TR_KIND_FIXED_ARRAY;
}

static void emit_call(tr_compiler *compiler, tr_node *node) {
    const tr_function *function = node->function;
    tr_call_site *site = tr_alloc(1, sizeof *site + function->param_count * sizeof *site->types);
    site->function = function;
    site->dispatch = dispatch_of(node);
    tr_vector_push(&compiler->code->sites, site);

    /* The result's operand, and then the arguments'. */
    uint32_t operands[TR_PARAMS_MAX + 1] = {TR_NONE};
    for (uint32_t i = 0; i < node->pins.count; i++) {
        tr_pin *pin = node->pins.items[i];
        if (!pin->property) continue;
        bool is_result = pin->property == function->result;
        operands[is_result ? 0 : pin->property->index + 1] = argument_operand(compiler, pin);
        if (!is_result) site->types[pin->property->index] = pin->type;
    }
    if (function->flags & TR_FUNCTION_STATIC) {
        if (!function->thunk) tr_node_fail(node, NULL, "%s has no body here", node->title);
        tr_emit(compiler, TR_OP_CALL_STATIC, tr_emit_pointer(compiler, site), function->param_count);
    } else {
        uint32_t object = object_operand(compiler, node);
        tr_emit(compiler, TR_OP_CALL_MEMBER, tr_emit_pointer(compiler, site), object);
    }
    tr_emit_words(compiler, operands, function->param_count + 1);

    for (uint32_t i = 0; i < node->pins.count; i++) {
        const tr_pin *pin = node->pins.items[i];
        if (pin->property && can_grow(pin)) tr_emit(compiler, TR_OP_LIMIT, operands[pin->property->index + 1]);
    }
    if (!tr_node_is_pure(node)) tr_emit_finish(compiler, node->pins.items[1]);
}

const tr_primitive tr_call_primitive = {TR_BUILT_IN("", "Call", "", call_pins, NULL), emit_call};

const tr_primitive tr_call_primitives[] = {
    {TR_BUILT_IN("Flow", "Call Parent", "Runs what this event overrides. It has that event's pins.", parent_pins, NULL),
     emit_call},
    {{0}, NULL},
};
