/* Functions on an array of any type. An index that is out of range is an error. */
#pragma once

#include <troupe/thunk.h>

TMODULE(tr_core)

/** The number of items. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", Keywords="count size"))
int32_t Array_Length(const TARRAY(tr_any) *array);

/** Whether it has no items. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Array", meta=(ArrayParm="array"))
bool Array_IsEmpty(const TARRAY(tr_any) *array);

/** The index of the last item, or -1. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Array", meta=(ArrayParm="array"))
int32_t Array_LastIndex(const TARRAY(tr_any) *array);

/** Whether there is an item at the index. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Array", meta=(ArrayParm="array"))
bool Array_IsValidIndex(const TARRAY(tr_any) *array, int32_t index);

/** A copy of the item at the index. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", ArrayTypeDependentParams="item"))
void Array_Get(const TARRAY(tr_any) *array, int32_t index, tr_any *item);

/** The index of the first equal item, or -1. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", ArrayTypeDependentParams="item", Keywords="search"))
int32_t Array_Find(const TARRAY(tr_any) *array, const tr_any *item);

/** Whether it has an equal item. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", ArrayTypeDependentParams="item"))
bool Array_Contains(const TARRAY(tr_any) *array, const tr_any *item);

/** Replaces the item at the index. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", ArrayTypeDependentParams="item"))
void Array_Set(TPARAM(Ref) TARRAY(tr_any) *array, int32_t index, const tr_any *item);

/** Adds an item at the end, and gives its index. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", ArrayTypeDependentParams="item", Keywords="push"))
int32_t Array_Add(TPARAM(Ref) TARRAY(tr_any) *array, const tr_any *item);

/** Adds an item unless an equal one is there, and gives its index either way. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", ArrayTypeDependentParams="item"))
int32_t Array_AddUnique(TPARAM(Ref) TARRAY(tr_any) *array, const tr_any *item);

/** Adds an item before the one at the index, which may be the length. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", ArrayTypeDependentParams="item"))
void Array_Insert(TPARAM(Ref) TARRAY(tr_any) *array, int32_t index, const tr_any *item);

/** Adds all the items of another array. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array,source", ArrayTypeDependentParams="array,source"))
void Array_Append(TPARAM(Ref) TARRAY(tr_any) *array, const TARRAY(tr_any) *source);

/** Removes the item at the index. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array", meta=(ArrayParm="array"))
void Array_RemoveIndex(TPARAM(Ref) TARRAY(tr_any) *array, int32_t index);

/** Removes every equal item, and says whether there was one. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", ArrayTypeDependentParams="item"))
bool Array_RemoveItem(TPARAM(Ref) TARRAY(tr_any) *array, const tr_any *item);

/** Removes every item. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array", meta=(ArrayParm="array"))
void Array_Clear(TPARAM(Ref) TARRAY(tr_any) *array);

/** Drops items from the end, or adds defaults there. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array", meta=(ArrayParm="array"))
void Array_Resize(TPARAM(Ref) TARRAY(tr_any) *array, int32_t length);

/** Exchanges two items. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array", meta=(ArrayParm="array"))
void Array_Swap(TPARAM(Ref) TARRAY(tr_any) *array, int32_t first, int32_t second);

/** Reverses the order. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array", meta=(ArrayParm="array"))
void Array_Reverse(TPARAM(Ref) TARRAY(tr_any) *array);

/** Puts the items in a random order, and advances the seed. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", Keywords="random"))
void Array_Shuffle(TPARAM(Ref) TARRAY(tr_any) *array, TPARAM(Ref) uint64_t *seed);

/** Sorts by value. Equal items keep their order. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", Keywords="order"))
void Array_Sort(TPARAM(Ref) TARRAY(tr_any) *array, TPARAM(Default=false) bool descending);

/** Sorts structs or objects by the value at a path. Items that lack it go last; equal ones keep their order. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Array",
          meta=(ArrayParm="array", Keywords="order"))
void Array_SortByProperty(TPARAM(Ref) TARRAY(tr_any) *array, tr_string path, TPARAM(Default=false) bool descending);
