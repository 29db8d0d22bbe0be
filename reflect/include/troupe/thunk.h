/* Custom thunks and wildcards: one function that serves many types.
 *
 *     TFUNCTION(BlueprintCallable, CustomThunk, meta=(ArrayParm="Array", ArrayTypeDependentParams="Item"))
 *     int32_t Bag_Count(const TARRAY(tr_any) *Array, const tr_any *Item);
 *
 * The author writes `tr_status Bag_Count_Thunk(tr_call *call)` in place of Bag_Count. It reads each argument in order,
 * checks tr_args_finish, and only then uses them. A mistake in reading is kept until then, and is never a crash. */
#pragma once

#include <troupe/call.h>

TR_BEGIN_DECLS

/* The placeholder for a wildcard, spelt "any". Any other type serves as one where the metadata lists the parameter. */
typedef struct tr_any tr_any;

/* A borrowed value with its type. */
typedef struct tr_value {
    const tr_type *type;
    void *data;
} tr_value;

/* The next argument, which must be the input `name`, of the type `spelling`: "tr_vec3", "any", "array<any>",
 * "map<any,any>" or "set<any>". Both members are NULL after a mistake. */
TR_API tr_value tr_arg_in(tr_call *call, const char *name, const char *spelling);
/* The same for an out or ref parameter. */
TR_API tr_value tr_arg_out(tr_call *call, const char *name, const char *spelling);

/* The next argument, a bool input. False after a mistake. */
TR_API bool tr_arg_bool(tr_call *call, const char *name);
/* The next argument, an int32 input. 0 after a mistake. */
TR_API int32_t tr_arg_int32(tr_call *call, const char *name);
/* The next argument, a float input. 0 after a mistake. */
TR_API float tr_arg_float(tr_call *call, const char *name);
/* The next argument, a string input. "" after a mistake. */
TR_API const char *tr_arg_string(tr_call *call, const char *name);

/* TR_OK if every argument was read, in order and as its own type. Otherwise call->error names the first mistake. */
TR_API tr_status tr_args_finish(tr_call *call);

/* Copies `value`, of the type `spelling`, to the call's result. */
TR_API tr_status tr_call_return(tr_call *call, const char *spelling, const void *value);

/* Infers a call's types. `types` has an item for each parameter: the type of what is connected to it, or NULL. Fills in
 * those that follow, and leaves NULL where nothing decides. A conflict names the parameters, and changes nothing. */
TR_API tr_status tr_function_resolve(const tr_function *function, const tr_type **types, tr_error *error);

TR_END_DECLS
