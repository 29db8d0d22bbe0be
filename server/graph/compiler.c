#include "server/graph/compiler.h"

enum { WORDS_MAX = 1 << 20, FRAME_SIZE_MAX = 1 << 20 };

void tr_emit_words(tr_compiler *compiler, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) tr_vector_push(&compiler->code->words, words[i]);
    if (tr_emit_address(compiler) > WORDS_MAX) tr_graph_fail(compiler->graph, "its code is too long; split it up");
}

uint32_t tr_emit_pointer(tr_compiler *compiler, const void *pointer) {
    tr_vector_push(&compiler->code->pointers, pointer);
    return compiler->code->pointers.count - 1;
}

void tr_emit_copy(tr_compiler *compiler, const tr_type *type, uint32_t to, uint32_t from) {
    if (type->flags & TR_TYPE_PLAIN && type->size == 4) {
        tr_emit(compiler, TR_OP_COPY_4, to, from);
    } else {
        tr_emit(compiler, TR_OP_COPY, tr_emit_pointer(compiler, type), to, from);
    }
}

void tr_emit_mark(tr_compiler *compiler, const tr_node *node) {
    tr_graph_code *code = compiler->code;
    bool is_unused = code->marks.count && code->marks.items[code->marks.count - 1].address == code->words.count;
    if (is_unused) free(tr_vector_pop(&code->marks).node);
    tr_vector_push(&code->marks, (tr_code_mark){code->words.count, tr_strdup(node->id)});
}

void tr_emit_target(tr_compiler *compiler, tr_pin *then) {
    tr_pin *to = tr_pin_peer(then);
    if (to) tr_vector_push(&compiler->jumps, (tr_jump){tr_emit_address(compiler), to});
    tr_emit(compiler, TR_ADDRESS_NOWHERE);
}

void tr_emit_finish(tr_compiler *compiler, tr_pin *then) {
    tr_pin *to = tr_pin_peer(then);
    if (!to) {
        tr_emit(compiler, TR_OP_END);
    } else if (!to->node->is_emitted && strcmp(to->name, "Execute") == 0) {
        compiler->next = to;
    } else {
        tr_emit(compiler, TR_OP_JUMP);
        tr_emit_target(compiler, then);
    }
}

static uint32_t reserve(tr_compiler *compiler, uint32_t *size, const tr_type *type) {
    uint32_t offset = (uint32_t)tr_align_up(*size, type->align);
    if (offset + type->size <= FRAME_SIZE_MAX) {
        *size = offset + type->size;
    } else {
        tr_graph_fail(compiler->graph, "its values take more than %d bytes", FRAME_SIZE_MAX);
    }
    return offset;
}

uint32_t tr_compile_slot(tr_compiler *compiler, const tr_type *type) {
    tr_graph_cell cell = {type, tr_operand(TR_HOME_FRAME, reserve(compiler, &compiler->code->frame_size, type))};
    if (!(type->flags & TR_TYPE_PLAIN)) tr_vector_push(&compiler->code->owning, cell);
    return cell.operand;
}

uint32_t tr_compile_constant(tr_compiler *compiler, const tr_type *type, const void *value) {
    tr_graph_cell cell = {type, tr_operand(TR_HOME_CONSTANTS, reserve(compiler, &compiler->constants_size, type))};
    tr_vector_push(&compiler->constants, (tr_constant){cell, value});
    return cell.operand;
}

uint32_t tr_compile_output(tr_compiler *compiler, tr_pin *output) {
    if (output->place == TR_NONE) output->place = tr_compile_slot(compiler, output->type);
    return output->place;
}

static void evaluate(tr_compiler *compiler, tr_node *pure, const tr_pin *reader) {
    if (pure->is_under_way) tr_node_fail(reader->node, reader, "its value depends on itself, through \"%s\"", pure->id);
    if (compiler->depth == TR_GRAPH_NESTING_MAX) {
        tr_node_fail(reader->node, reader, "more than %d pure nodes feed it in a row", TR_GRAPH_NESTING_MAX);
    }
    if (pure->walk == compiler->walk || !tr_graph_is_sound(compiler->graph)) return;
    compiler->depth++;
    pure->is_under_way = true;
    tr_emit_mark(compiler, pure);
    pure->primitive->emit(compiler, pure);
    tr_emit_mark(compiler, reader->node);
    pure->is_under_way = false;
    pure->walk = compiler->walk;
    compiler->depth--;
}

uint32_t tr_compile_input(tr_compiler *compiler, tr_pin *input) {
    tr_pin *source = tr_pin_peer(input);
    if (!source) {
        const void *fallback = input->property ? input->property->default_value : NULL;
        const void *value = input->value ? input->value : fallback;
        if (input->place == TR_NONE) input->place = tr_compile_constant(compiler, input->type, value);
        return input->place;
    }
    if (tr_node_is_pure(source->node)) {
        evaluate(compiler, source->node, input);
    } else {
        source->node->is_read = true;
    }
    uint32_t from = tr_compile_output(compiler, source);
    if (source->type == input->type || source->type->target) return from;

    uint32_t to = tr_compile_output(compiler, input);
    tr_emit(compiler, TR_OP_CONVERT, tr_emit_pointer(compiler, input->type), tr_emit_pointer(compiler, source->type),
            to, from);
    return to;
}

void tr_compile_check_write(const tr_node *node, const tr_pin *pin, const tr_variable *variable) {
    if (variable->read_only) tr_node_fail(node, pin, "%s is read-only", variable->property->name);
    if (node->graph->is_const && variable->home != TR_HOME_FRAME) {
        tr_node_fail(node, pin, "%s may change nothing but its locals", tr_graph_name(node->graph));
    }
}

static void emit_chain(tr_compiler *compiler, tr_node *node) {
    while (node && !node->is_emitted && tr_graph_is_sound(compiler->graph)) {
        node->is_emitted = true;
        compiler->next = NULL;
        compiler->walk++;
        tr_pin *entrance = tr_node_find_pin(node, "Execute");
        if (entrance) entrance->place = tr_emit_address(compiler);
        tr_emit_mark(compiler, node);
        node->primitive->emit(compiler, node);
        node = compiler->next ? compiler->next->node : NULL;
    }
}

static void emit_function(tr_compiler *compiler) {
    tr_graph *graph = compiler->graph;
    tr_graph_code *code = compiler->code;
    for (uint32_t i = 0; i < graph->locals.count; i++) {
        tr_local *local = &graph->locals.items[i];
        local->operand = tr_compile_slot(compiler, local->type);
        if (i < graph->function->param_count)
            tr_vector_push(&code->params, (tr_graph_cell){local->type, local->operand});
    }
    if (graph->result) code->result = (tr_graph_cell){graph->result, tr_compile_slot(compiler, graph->result)};

    tr_emit(compiler, TR_OP_END);
    emit_chain(compiler, graph->start->node);
    for (uint32_t i = 0; i < compiler->jumps.count; i++) {
        tr_jump jump = compiler->jumps.items[i];
        emit_chain(compiler, jump.to->node);
        code->words.items[jump.word] = jump.to->place;
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const tr_node *node = graph->nodes.items[i];
        if (node->is_read && !node->is_emitted) tr_node_fail(node, NULL, "its output is read, but nothing runs it");
    }
}

static void build_constants(tr_compiler *compiler) {
    tr_graph_code *code = compiler->code;
    code->constants = tr_alloc_aligned(TR_MAX(compiler->constants_size, 1), TR_ALIGN_MAX);
    for (uint32_t i = 0; i < compiler->constants.count; i++) {
        tr_constant constant = compiler->constants.items[i];
        void *value = code->constants + tr_operand_offset(constant.cell.operand);
        if (constant.value) {
            tr_value_copy(constant.cell.type, value, constant.value);
        } else {
            tr_value_init(constant.cell.type, value);
        }
        tr_vector_push(&code->constant_cells, constant.cell);
    }
}

tr_graph_code *tr_compile(tr_graph *graph, tr_registry *registry) {
    if (!tr_graph_is_sound(graph)) return NULL;
    tr_compiler compiler = {.graph = graph, .registry = registry, .code = tr_alloc(1, sizeof(tr_graph_code))};
    emit_function(&compiler);
    if (tr_graph_is_sound(graph)) tr_compile_continuations(&compiler);
    if (tr_graph_is_sound(graph)) build_constants(&compiler);
    tr_vector_free(&compiler.constants);
    tr_vector_free(&compiler.jumps);
    tr_vector_free(&compiler.laters);
    if (tr_graph_is_sound(graph)) return compiler.code;
    tr_code_destroy(compiler.code);
    return NULL;
}

static void continuation_destroy(tr_continuation *continuation) {
    for (uint32_t i = 0; i < continuation->kept.count; i++) free(continuation->kept.items[i].label);
    tr_vector_free(&continuation->kept);
    free(continuation);
}

void tr_code_destroy(tr_graph_code *code) {
    for (uint32_t i = 0; i < code->constant_cells.count; i++) {
        tr_graph_cell cell = code->constant_cells.items[i];
        tr_value_destroy(cell.type, code->constants + tr_operand_offset(cell.operand));
    }
    for (uint32_t i = 0; i < code->marks.count; i++) free(code->marks.items[i].node);
    for (uint32_t i = 0; i < code->sites.count; i++) free(code->sites.items[i]);
    for (uint32_t i = 0; i < code->continuations.count; i++) continuation_destroy(code->continuations.items[i]);
    tr_vector_free(&code->words);
    tr_vector_free(&code->pointers);
    tr_vector_free(&code->params);
    tr_vector_free(&code->owning);
    tr_vector_free(&code->marks);
    tr_vector_free(&code->constant_cells);
    tr_vector_free(&code->sites);
    tr_vector_free(&code->continuations);
    free(code->constants);
    free(code->place);
    free(code);
}
