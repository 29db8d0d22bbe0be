#include <troupe/serialize.h>

#include "base/try.h"
#include "reflect/library/lookups.generated.h"

tr_status Variant_GetBool(const char *data, bool *value, tr_error *error) {
    return tr_value_from_text(Variant_GetBool_function()->params[1]->type, value, data, NULL, error);
}

tr_status Variant_GetFloat(const char *data, float *value, tr_error *error) {
    const tr_property *param = Variant_GetFloat_function()->params[1];
    TR_TRY(tr_value_from_text(param->type, value, data, NULL, error));
    return tr_property_check(param, value, error);
}

tr_status Variant_GetColor(const char *data, tr_color *value, tr_error *error) {
    return tr_value_from_text(Variant_GetColor_function()->params[1]->type, value, data, NULL, error);
}

tr_status Table_FindRow_Thunk(tr_call *call) {
    tr_value rows = tr_arg_in(call, "rows", "map<any,any>");
    tr_value name = tr_arg_in(call, "name", "any");
    tr_value row = tr_arg_out(call, "row", "any");
    TR_TRY(tr_args_finish(call));

    const void *found = tr_map_find(rows.type, rows.data, name.data);
    if (found) {
        tr_value_copy(row.type, row.data, found);
    } else {
        tr_value_destroy(row.type, row.data);
    }
    return tr_call_return(call, "bool", &(bool){found != NULL});
}
