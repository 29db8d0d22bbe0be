/* The virtual machine that runs compiled functions: a register machine whose operands lie in a frame, the constants,
 * the object or its state. code.h lists the instructions. */
#include <assert.h>
#include <troupe/compatible.h>

#include "server/graph/code.h"

enum {
    STEPS_MAX = 1000000, /* in one event, with all that it calls */
    CALL_DEPTH_MAX = 64,
    PENDING_MAX = 64, /* sequences and loops under way in one call */
    ITEMS_MAX = 1000000,
    ITEMS_PER_STEP = 16, /* what copying a string or a container costs */
    STACK_FRAME_SIZE = 512,
};

/* Graphs call each other through C, so what an event has used is kept by its thread. */
typedef struct event_budget {
    int32_t steps;
    uint32_t depth;
    const tr_error *logged; /* a failure that is already in the log, on its way out */
} event_budget;

static _Thread_local event_budget thread_budget;

typedef struct vm {
    const tr_graph_code *code;
    char *homes[4];
    tr_object *self;
    tr_heap *heap;
    event_budget *budget;
    const uint32_t *word; /* the running instruction */
    tr_error error;
} vm;

static inline void *value_at(const vm *m, uint32_t operand) {
    return m->homes[tr_operand_home(operand)] + tr_operand_offset(operand);
}

static inline void *operand(const vm *m, int index) {
    return value_at(m, m->word[index]);
}

static inline const void *pointer(const vm *m, int index) {
    return m->code->pointers.items[m->word[index]];
}

static uint32_t item_count(const tr_type *type, const void *value) {
    if (type->kind == TR_KIND_STRING || type->kind == TR_KIND_TEXT) return ((const tr_string *)value)->length;
    return type->element ? tr_sequence_of(type, value).count : 0;
}

static inline void copy(vm *m, const tr_type *type, void *to, const void *from) {
    if (type->flags & TR_TYPE_PLAIN) {
        memmove(to, from, type->size);
    } else if (to != from) {
        m->budget->steps -= (int32_t)(item_count(type, from) / ITEMS_PER_STEP);
        tr_value_copy(type, to, from);
    }
}

/* An integer that does not fit becomes the nearest that does. */
static int64_t saturate(const tr_type *to, const tr_type *from, int64_t bits) {
    bool negative = from->flags & TR_TYPE_SIGNED && bits < 0, is_signed = to->flags & TR_TYPE_SIGNED;
    if (tr_type_holds_int(to, (uint64_t)bits, negative)) return bits;
    uint64_t max = UINT64_MAX >> (64 - to->size * 8 + is_signed);
    return (int64_t)(!negative ? max : is_signed ? ~max : 0);
}

static void convert(const tr_type *to_type, const tr_type *from_type, void *to, const void *from) {
    if (tr_type_is_real(to_type)) {
        tr_value_set_real(to_type, to, tr_value_get_real(from_type, from));
    } else if (tr_type_is_integer(to_type)) {
        tr_value_set_int(to_type, to, saturate(to_type, from_type, tr_value_get_int(from_type, from)));
    } else {
        tr_value_convert(to_type, to, from_type, from, NULL);
    }
}

tr_status tr_call_parent(const tr_class *cls, uint32_t slot, tr_call *call) {
    bool is_inherited = slot < cls->parent->function_count;
    call->function = is_inherited ? cls->parent->functions[slot] : cls->functions[slot]->overrides;
    return call->function && call->function->thunk ? call->function->thunk(call) : TR_OK;
}

/* `words` starts at the result's operand. */
static inline tr_call prepare_call(vm *m, const tr_call_site *site, const uint32_t *words, uint32_t count,
                                   void **args) {
    for (uint32_t i = 0; i < count; i++) args[i] = value_at(m, words[i + 1]);
    void *result = words[0] == TR_NONE ? NULL : value_at(m, words[0]);
    return (tr_call){site->function, NULL, args, site->types, result, m->heap, &m->error, 0};
}

static tr_status fail_absent(vm *m) {
    return tr_fail(&m->error, TR_ERR_NOT_FOUND, "its object is null or gone; check it with a Cast first");
}

static tr_status call_member(vm *m, const tr_call_site *site) {
    void *args[TR_PARAMS_MAX];
    tr_call call = prepare_call(m, site, m->word + 3, site->function->param_count, args);
    call.self = m->word[2] == TR_NONE ? m->self : (void *)tr_heap_get(m->heap, *(tr_ref *)operand(m, 2), NULL);
    if (!call.self) return fail_absent(m);
    switch (site->dispatch) {
    case TR_DISPATCH_OVERRIDE: return tr_call_run(&call);
    case TR_DISPATCH_PARENT: return tr_call_parent(m->code->cls, site->function->slot, &call);
    case TR_DISPATCH_DIRECT: return site->function->thunk(&call);
    default:
        /* As when C calls an RPC by its name, a refusal is not the caller's failure. */
        tr_call_send(&call, (tr_reply){0});
        return TR_OK;
    }
}

static tr_status access_object(vm *m, bool writes) {
    char *object = (char *)tr_heap_get(m->heap, *(tr_ref *)operand(m, 3), NULL);
    if (!object) return fail_absent(m);
    if (writes) tr_object_edit(object);
    void *ours = operand(m, 2), *theirs = object + m->word[4];
    copy(m, pointer(m, 1), writes ? theirs : ours, writes ? ours : theirs);
    return TR_OK;
}

static bool take_element(vm *m) {
    const tr_type *type = pointer(m, 1);
    const tr_array *array = operand(m, 3);
    uint32_t index = *(uint32_t *)operand(m, 4);
    if (index >= array->count) return false;
    copy(m, type, operand(m, 2), (char *)array->items + (size_t)index * type->size);
    return true;
}

static void put_element(vm *m) {
    const tr_type *type = pointer(m, 1);
    copy(m, type, (char *)((tr_array *)operand(m, 2))->items + (size_t)m->word[4] * type->size, operand(m, 3));
}

static bool cast(vm *m) {
    const tr_object *object = tr_heap_get(m->heap, *(tr_ref *)operand(m, 3), pointer(m, 1));
    *(tr_ref *)operand(m, 2) = object ? object->ref : (tr_ref){0};
    return object != NULL;
}

static bool step(int32_t *index, const int32_t *last) {
    if (*index >= *last) return false;
    ++*index;
    return true;
}

static tr_status begin_wait(vm *m, const tr_continuation *continuation, tr_name *ticket) {
    tr_object *state = (tr_object *)m->homes[TR_HOME_STATE];
    TR_TRY(tr_state_choose_ticket(continuation, state, ticket, &m->error));
    tr_state_keep(continuation, *ticket, state, m->homes[TR_HOME_FRAME]);
    return TR_OK;
}

static void end_wait(vm *m, const tr_continuation *continuation, tr_name ticket) {
    tr_object *state = (tr_object *)m->homes[TR_HOME_STATE];
    tr_state_restore(continuation, ticket, state, m->homes[TR_HOME_FRAME]);
    if (continuation->waits_for_each_call) tr_state_forget(ticket, state);
}

static inline void advance(vm *m, uint32_t length) {
    m->word += length;
}

/* The address is the last of the instruction's `length` words. */
static inline void jump_if(vm *m, bool condition, uint32_t length) {
    m->word = condition ? m->code->words.items + m->word[length - 1] : m->word + length;
}

/* Any instruction but those that end a chain or note where to go back to. */
static inline tr_status execute(vm *m) {
    switch ((tr_op)m->word[0]) {
    case TR_OP_JUMP: jump_if(m, true, 2); break;
    case TR_OP_JUMP_UNLESS: jump_if(m, !*(bool *)operand(m, 1), 3); break;
    case TR_OP_JUMP_IF_ABOVE: jump_if(m, *(int32_t *)operand(m, 1) > *(int32_t *)operand(m, 2), 4); break;
    case TR_OP_JUMP_IF_EQUAL: jump_if(m, tr_value_equal(pointer(m, 1), operand(m, 2), operand(m, 3)), 5); break;
    case TR_OP_STEP: jump_if(m, step(operand(m, 1), operand(m, 2)), 4); break;
    case TR_OP_ELEMENT: jump_if(m, !take_element(m), 6); break;
    case TR_OP_CAST: jump_if(m, !cast(m), 5); break;
    case TR_OP_COPY_4:
        memmove(operand(m, 1), operand(m, 2), 4);
        advance(m, 3);
        break;
    case TR_OP_COPY:
        copy(m, pointer(m, 1), operand(m, 2), operand(m, 3));
        advance(m, 4);
        break;
    case TR_OP_CONVERT:
        convert(pointer(m, 1), pointer(m, 2), operand(m, 3), operand(m, 4));
        advance(m, 5);
        break;
    case TR_OP_RESIZE:
        tr_array_resize(pointer(m, 1), operand(m, 2), m->word[3]);
        advance(m, 4);
        break;
    case TR_OP_PUT:
        put_element(m);
        advance(m, 5);
        break;
    case TR_OP_LIMIT:
        if (((tr_array *)operand(m, 1))->count > ITEMS_MAX) {
            return tr_fail(&m->error, TR_ERR_LIMIT, "a container has grown past %d items", ITEMS_MAX);
        }
        advance(m, 2);
        break;
    case TR_OP_GET:
    case TR_OP_SET:
        TR_TRY(access_object(m, m->word[0] == TR_OP_SET));
        advance(m, 5);
        break;
    case TR_OP_CALL_STATIC: {
        const tr_call_site *site = pointer(m, 1);
        void *args[TR_PARAMS_MAX];
        tr_call call = prepare_call(m, site, m->word + 3, m->word[2], args);
        TR_TRY(site->function->thunk(&call));
        advance(m, 4 + m->word[2]);
        break;
    }
    case TR_OP_CALL_MEMBER: {
        const tr_call_site *site = pointer(m, 1);
        TR_TRY(call_member(m, site));
        advance(m, 4 + site->function->param_count);
        break;
    }
    default:
        assert(m->word[0] == TR_OP_KEEP);
        TR_TRY(begin_wait(m, pointer(m, 1), operand(m, 2)));
        advance(m, 3);
    }
    return TR_OK;
}

static tr_status interpret(vm *m) {
    uint32_t pending[PENDING_MAX], pending_count = 0;
    while (--m->budget->steps >= 0) {
        if (m->word[0] > TR_OP_PUSH) {
            TR_TRY(execute(m));
        } else if (m->word[0] == TR_OP_PUSH) {
            if (pending_count == PENDING_MAX) {
                return tr_fail(&m->error, TR_ERR_LIMIT,
                               "sequences and loops nest more than %d deep; does one lead back to itself?",
                               PENDING_MAX);
            }
            pending[pending_count++] = m->word[1];
            advance(m, 2);
        } else if (m->word[0] == TR_OP_END && pending_count > 0) {
            m->word = m->code->words.items + pending[--pending_count];
        } else {
            return TR_OK;
        }
    }
    m->budget->steps = 0;
    /* The end of a chain is no node, so blame the loop that it goes back to. */
    if (m->word[0] == TR_OP_END && pending_count > 0) m->word = m->code->words.items + pending[pending_count - 1];
    return tr_fail(&m->error, TR_ERR_LIMIT, "the event took more than %d steps; is there an endless loop?", STEPS_MAX);
}

static const char *running_node(const vm *m) {
    const char *node = "start";
    uint32_t address = (uint32_t)(m->word - m->code->words.items);
    for (uint32_t i = 0; i < m->code->marks.count && m->code->marks.items[i].address <= address; i++) {
        node = m->code->marks.items[i].node;
    }
    return node;
}

/* The call where a failure begins logs it; the graphs that called that one only stop. */
static void report(vm *m, tr_status status, tr_call *call) {
    if (m->budget->logged != &m->error) {
        const tr_graph_options *options = m->code->options;
        if (!m->error.message[0]) tr_fail(&m->error, status, "%s", tr_status_name(status));
        tr_fail_within(&m->error, status, "%s: stopped at node \"%s\"", m->code->place, running_node(m));
        if (options->log) options->log(options->user, m->self, m->error.message);
    }
    if (call->error) *call->error = m->error;
    m->budget->logged = call->error;
}

static void pass_arguments(vm *m, const tr_call *call) {
    for (uint32_t i = 0; i < m->code->params.count; i++) {
        tr_graph_cell param = m->code->params.items[i];
        copy(m, param.type, value_at(m, param.operand), call->args[i]);
    }
}

static void pass_results(vm *m, const tr_call *call) {
    const tr_graph_code *code = m->code;
    for (uint32_t i = 0; i < code->params.count; i++) {
        if (!(call->function->params[i]->flags & TR_PARAM_WRITTEN)) continue;
        copy(m, code->params.items[i].type, call->args[i], value_at(m, code->params.items[i].operand));
    }
    if (call->result && code->result.type) copy(m, code->result.type, call->result, value_at(m, code->result.operand));
}

static tr_status run_in_frame(vm *m, const tr_continuation *continuation, const tr_call *call) {
    if (m->budget->depth > CALL_DEPTH_MAX) {
        return tr_fail(&m->error, TR_ERR_LIMIT, "calls nest more than %d deep; is there an endless recursion?",
                       CALL_DEPTH_MAX);
    }
    tr_object *state = m->code->uses_state ? tr_state_of(m->code, m->self) : NULL;
    if (m->code->uses_state && !state) return tr_fail(&m->error, TR_ERR_STATE, "its object is in no heap");
    m->homes[TR_HOME_STATE] = (char *)state;

    if (!continuation) pass_arguments(m, call);
    if (continuation && continuation->capture) end_wait(m, continuation, *(const tr_name *)call->args[0]);
    TR_TRY(interpret(m));
    if (!continuation) pass_results(m, call);
    return TR_OK;
}

static tr_status run(const tr_graph_code *code, const tr_continuation *continuation, tr_call *call) {
    assert(!continuation || continuation->code == code);
    _Alignas(TR_ALIGN_MAX) char small[STACK_FRAME_SIZE];
    char *frame = code->frame_size <= sizeof small ? memset(small, 0, code->frame_size)
                                                   : tr_alloc_aligned(code->frame_size, TR_ALIGN_MAX);
    /* Member by member, since clearing the error's message would cost as much as a short event. */
    vm m;
    m.code = code;
    m.self = call->self;
    m.heap = m.self->heap;
    m.homes[TR_HOME_FRAME] = frame;
    m.homes[TR_HOME_CONSTANTS] = code->constants;
    m.homes[TR_HOME_SELF] = call->self;
    m.word = code->words.items + (continuation ? continuation->address : TR_ADDRESS_START);
    m.error.message[0] = '\0';
    m.budget = &thread_budget;
    if (m.budget->depth++ == 0) *m.budget = (event_budget){.steps = STEPS_MAX, .depth = 1};

    tr_status status = run_in_frame(&m, continuation, call);
    if (status != TR_OK) report(&m, status, call);
    m.budget->depth--;
    for (uint32_t i = 0; i < code->owning.count; i++) {
        tr_value_destroy(code->owning.items[i].type, value_at(&m, code->owning.items[i].operand));
    }
    if (frame != small) free(frame);
    return status;
}

tr_status tr_code_run(const tr_graph_code *code, tr_call *call) {
    return run(code, NULL, call);
}

tr_status tr_code_resume(const tr_continuation *continuation, tr_call *call) {
    return run(continuation->code, continuation, call);
}
