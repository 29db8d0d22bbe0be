#include "reflect/library/containers.h"

tr_status tr_return_bool(tr_call *call, bool value) {
    return tr_call_return(call, "bool", &value);
}

tr_status tr_return_count(tr_call *call, int64_t value) {
    return tr_call_return(call, "int32", &(int32_t){(int32_t)value});
}

tr_status tr_thunk_length(tr_call *call, const char *name, const char *spelling) {
    tr_value container = tr_arg_in(call, name, spelling);
    TR_TRY(tr_args_finish(call));
    return tr_return_count(call, tr_sequence_of(container.type, container.data).count);
}

tr_status tr_thunk_is_empty(tr_call *call, const char *name, const char *spelling) {
    tr_value container = tr_arg_in(call, name, spelling);
    TR_TRY(tr_args_finish(call));
    return tr_return_bool(call, tr_sequence_of(container.type, container.data).count == 0);
}

void *tr_scratch_copy(tr_scratch *scratch, tr_value value) {
    tr_value_copy(value.type, tr_scratch_begin(scratch, value.type), value.data);
    return scratch->value;
}

void tr_scratch_move(tr_scratch *scratch, void *to) {
    tr_scratch_swap(scratch, to);
    tr_scratch_end(scratch);
}

void tr_value_assign(tr_value to, const void *from) {
    tr_scratch copy;
    tr_scratch_copy(&copy, (tr_value){to.type, (void *)from});
    tr_scratch_move(&copy, to.data);
}

void tr_value_reset(tr_value value) {
    tr_value_destroy(value.type, value.data);
    tr_value_init(value.type, value.data);
}
