/* Functions on a single value of any type, and on properties by path. */
#pragma once

#include <troupe/thunk.h>

TMODULE(tr_core)

/** Whether two values of one type are equal. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Value", meta=(TiedParams="a|b", Keywords="=="))
bool Value_Equal(const tr_any *a, const tr_any *b);

/** Whether two values of one type differ. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Value", meta=(TiedParams="a|b", Keywords="!="))
bool Value_NotEqual(const tr_any *a, const tr_any *b);

/** -1 if the first sorts before the second, 1 if after, and else 0. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Value", meta=(TiedParams="a|b"))
int32_t Value_Compare(const tr_any *a, const tr_any *b);

/** The first value if the condition holds, and else the second. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Value", meta=(TiedParams="a|b|result"))
void Value_Select(bool condition, const tr_any *a, const tr_any *b, tr_any *result);

/** A value in the text form. A string, name or text gives its own words. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Value",
          meta=(CustomStructureParam="value", Keywords="format convert"))
tr_string Value_ToString(const tr_any *value);

/** Reads the text form, and says whether that worked. If not, the value is the default. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Value",
          meta=(CustomStructureParam="value", Keywords="parse convert"))
bool Value_FromString(tr_string text, tr_any *value);

/** A value as JSON. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Value", meta=(CustomStructureParam="value"))
tr_string Value_ToJson(const tr_any *value);

/** Copies out an object's property by name or path, such as visits[2].who. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Property", meta=(CustomStructureParam="value"))
void Property_Get(TREF(tr_object) object, tr_string path, tr_any *value);

/** Sets an object's property by name or path. Its type, range and access are checked. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Property", meta=(CustomStructureParam="value"))
void Property_Set(TREF(tr_object) object, tr_string path, const tr_any *value);

/** Copies out a part of a struct or container by path. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Property", meta=(CustomStructureParam="holder,value"))
void Property_GetMember(const tr_any *holder, tr_string path, tr_any *value);

/** Whether the object is alive. */
TFUNCTION(BlueprintPure, Category="Utilities|Object")
static inline bool Object_IsValid(tr_heap *heap, TREF(tr_object) object) {
    return tr_heap_get(heap, object, NULL) != NULL;
}

/** Whether the object is alive, and of the class or a subclass. */
TFUNCTION(BlueprintPure, Category="Utilities|Object")
static inline bool Object_IsA(tr_heap *heap, TREF(tr_object) object, TSUBCLASS(tr_object) cls) {
    return cls && tr_heap_get(heap, object, cls);
}
