#include "tests/reflect/common.h"

enum { PARAMS = 3 };

typedef struct declaration {
    const char *name;
    tr_meta_entry meta[3];
    const char *params[PARAMS]; /* each is "NAME TYPE" */
    const char *connected[PARAMS];
    const char *expected; /* the resolved types, "?" where undecided; or a part of the refusal */
} declaration;

#define ARRAYS {"Array1 array<int32>", "Array2 array<int32>", "Array3 array<int32>"}
#define MAPS {"TargetMap map<int32,int32>", "SourceMap map<int32,int32>", "ReturnMap map<int32,int32>"}
#define SETS {"Set1 set<int32>", "Set2 set<int32>", "Set3 set<int32>"}

/* The declarations by which Unreal's wildcards are usually explained, with their usual names. */
static const declaration good[] = {
    {"PropertyFunction1", {{"CustomStructureParam", "Value"}}, {"Value int32"}, {"Visit"}, "Visit"},
    {"PropertyFunction2", {{"CustomStructureParam", "Value"}}, {"Value ref<tr_object>"}, {"Visit"}, "Visit"},
    {"PropertyFunction3",
     {{"CustomStructureParam", "Value1,Value2,Value"}},
     {"Value1 int32", "Value2 int32", "Value int32"},
     {"float", "Lock"},
     "float Lock ?"},
    {"ArrayFunction1", {{"ArrayParm", "Array"}}, {"Array array<int32>"}, {"array<name>"}, "array<name>"},
    {"ArrayFunction2",
     {{"ArrayParm", "Array"}, {"ArrayTypeDependentParams", "Item"}},
     {"Array array<int32>", "Item int32"},
     {NULL, "Visit"},
     "array<Visit> Visit"},
    {"ArrayFunction3",
     {{"ArrayParm", "Array1,Array2,Array3"}, {"ArrayTypeDependentParams", "Array1,Array2,Array3"}},
     ARRAYS,
     {NULL, "array<bool>"},
     "array<bool> array<bool> array<bool>"},
    {"ArrayFunction4",
     {{"ArrayParm", "Array1,Array2,Array3"}, {"ArrayTypeDependentParams", "Array1,Array3"}},
     ARRAYS,
     {"array<bool>"},
     "array<bool> ? array<bool>"},
    {"MapFunciton1", {{"MapParam", "TargetMap"}}, {"TargetMap map<int32,int32>"}, {"map<name,Lock>"}, "map<name,Lock>"},
    {"MapFunciton2",
     {{"MapParam", "TargetMap"}, {"MapKeyParam", "Key"}, {"MapValueParam", "Value"}},
     {"TargetMap map<int32,int32>", "Key int32", "Value int32"},
     {"map<name,Lock>"},
     "map<name,Lock> name Lock"},
    {"MapFunciton3",
     {{"MapParam", "TargetMap,SourceMap,ReturnMap"}},
     MAPS,
     {"map<name,Lock>", "map<int8,bool>"},
     "map<name,Lock> map<int8,bool> ?"},
    {"MapFunciton4",
     {{"MapParam", "TargetMap|SourceMap|ReturnMap"}},
     MAPS,
     {NULL, "map<name,Lock>"},
     "map<name,Lock> map<name,Lock> map<name,Lock>"},
    {"SetFunciton1", {{"SetParam", "TargetSet"}}, {"TargetSet set<int32>"}, {"set<name>"}, "set<name>"},
    {"SetFunciton2",
     {{"SetParam", "TargetSet,NewItem"}},
     {"TargetSet set<int32>", "NewItem int32"},
     {"set<name>"},
     "set<name> ?"},
    {"SetFunciton3",
     {{"SetParam", "TargetSet|NewItem"}},
     {"TargetSet set<int32>", "NewItem int32"},
     {"set<name>"},
     "set<name> name"},
    {"SetFunciton4",
     {{"SetParam", "TargetSet|NewItems"}},
     {"TargetSet set<int32>", "NewItems array<int32>"},
     {"set<name>"},
     "set<name> array<name>"},
    {"SetFunciton5", {{"SetParam", "Set1|Set2,Set3"}}, SETS, {"set<name>"}, "set<name> set<name> ?"},
    {"SetFunciton6", {{"SetParam", "Set1|Set2|Set3"}}, SETS, {"set<name>"}, "set<name> set<name> set<name>"},
    {"TiedValues", {{"TiedParams", "A|B"}}, {"A any", "B any", "C any"}, {"Lock"}, "Lock Lock ?"},
};

static const declaration bad[] = {
    {"PropertyFunction4",
     {{"CustomStructureParam", "Value1|Value2"}},
     {"Value1 int32", "Value2 int32"},
     .expected = "'|' after Value1; separate its names with ','"},
    {"PropertyFunction5",
     {{"CustomStructureParam", "Value"}},
     {"Value array<int32>"},
     .expected = "Value, which is declared as array<int32>; list it under ArrayParm"},
    {"ArrayFunction5",
     {{"ArrayParm", "Array1|Array2|Array3"}},
     ARRAYS,
     .expected = "'|' after Array1; separate its names with ','"},
    {"Spaced", {{"ArrayParm", "Array1, Array2"}}, ARRAYS, .expected = "a space beside Array2; remove it"},
    {"Misspelt", {{"SetParam", "Items"}}, {"Item set<int32>"}, .expected = "did you mean Item"},
    {"Mapless", {{"MapKeyParam", "Key"}}, {"Key int32"}, .expected = "Key, which has no map to follow; add MapParam"},
    {"Partial", .params = {"Map map<int32,any>"}, .expected = "declare it as map<any,any>"},
};

static tr_status declare(const declaration *given, tr_thunk thunk) {
    char names[PARAMS][16] = {0};
    tr_property_decl params[PARAMS];
    tr_meta_entry meta[4] = {{"CustomThunk", ""}};
    tr_function_decl decl = {given->name, .params = params, .thunk = thunk, .meta = {meta, 1}};
    for (int i = 0; i < 3 && given->meta[i].key; i++) meta[decl.meta.count++] = given->meta[i];
    for (int i = 0; i < PARAMS && given->params[i]; i++) {
        size_t length = strcspn(given->params[i], " ");
        params[decl.param_count++] =
            (tr_property_decl){memcpy(names[i], given->params[i], length), .type = given->params[i] + length};
    }
    return tr_registry_add(registry, &(tr_decls){.functions = &decl, .function_count = 1}, &error);
}

TEST(good_declarations_resolve_from_what_is_connected) {
    for (size_t i = 0; i < TR_COUNT(good); i++) {
        assert_ok(declare(&good[i], NULL));
        const tr_function *function = tr_registry_find_function(registry, good[i].name);
        const tr_type *types[PARAMS];
        for (int k = 0; k < PARAMS; k++) types[k] = good[i].connected[k] ? type_of(good[i].connected[k]) : NULL;
        assert_ok(tr_function_resolve(function, types, &error));

        tr_string resolved = {0};
        for (uint32_t k = 0; k < function->param_count; k++)
            tr_string_appendf(&resolved, " %s", types[k] ? types[k]->name : "?");
        assert_string_equal(resolved.data + 1, good[i].expected);
        tr_string_free(&resolved);
    }
}

TEST(bad_declarations_are_refused_with_the_parameter_and_the_mend) {
    for (size_t i = 0; i < TR_COUNT(bad); i++) {
        assert_int_not_equal(declare(&bad[i], NULL), TR_OK);
        assert_contains(error.message, bad[i].name);
        assert_contains(error.message, bad[i].expected);
    }
}

TEST(a_call_whose_types_conflict_or_are_missing_is_refused) {
    tr_value array = value_of("array<int32>", NULL), item = value_of("float", NULL);
    tr_call call = {tr_registry_find_function(registry, "Array.Add"), .args = (void *[]){array.data, item.data},
                    .error = &error};
    assert_refused(tr_call_run(&call), TR_ERR_TYPE, "nothing decides the type of array");
    call.types = (const tr_type *[]){array.type, item.type};
    assert_refused(tr_call_run(&call), TR_ERR_TYPE, "item has float where array calls for int32");
    call.types = (const tr_type *[]){item.type, item.type};
    assert_refused(tr_call_run(&call), TR_ERR_TYPE, "array takes array<any>, not float");
}

static int mistake;

static tr_status misread(tr_call *call) {
    if (mistake == 0) tr_arg_float(call, "b");
    if (mistake == 1) tr_arg_string(call, "a");
    if (mistake == 2) tr_arg_out(call, "a", "int32");
    tr_arg_int32(call, "a");
    if (mistake != 3) tr_arg_float(call, "b");
    if (mistake == 4) tr_arg_bool(call, "c");
    TR_TRY(tr_args_finish(call));
    return tr_call_return(call, "bool", &(bool){true});
}

TEST(a_thunk_that_misreads_gets_an_error) {
    static const char *const causes[] = {"reads b where a comes next",  "reads a as string, but it is int32",
                                         "writes a, which is an input", "never reads b",
                                         "reads c after the last",      "returns bool in place of void"};
    assert_ok(declare(&(declaration){"Careless", .params = {"a int32", "b float"}}, misread));
    tr_call call = {tr_registry_find_function(registry, "Careless"), .args = (void *[]){&(int32_t){1}, &(float){2}},
                    .error = &error};
    for (mistake = 0; mistake < (int)TR_COUNT(causes); mistake++)
        assert_refused(tr_call_run(&call), TR_ERR_TYPE, causes[mistake]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_HEAP(good_declarations_resolve_from_what_is_connected),
        TEST_WITH_HEAP(bad_declarations_are_refused_with_the_parameter_and_the_mend),
        TEST_WITH_HEAP(a_call_whose_types_conflict_or_are_missing_is_refused),
        TEST_WITH_HEAP(a_thunk_that_misreads_gets_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
