/* Functions on a map or set of any type. Both keep the order of insertion. */
#pragma once

#include <troupe/thunk.h>

TMODULE(tr_core)

/** The number of entries. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Map", meta=(MapParam="map", Keywords="count size"))
int32_t Map_Length(const TMAP(tr_any, tr_any) *map);

/** Whether it has no entries. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Map", meta=(MapParam="map"))
bool Map_IsEmpty(const TMAP(tr_any, tr_any) *map);

/** Whether it has the key. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Map", meta=(MapParam="map", MapKeyParam="key"))
bool Map_Contains(const TMAP(tr_any, tr_any) *map, const tr_any *key);

/** Copies out the value under the key, or else the default, and says whether the key is there. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Map",
          meta=(MapParam="map", MapKeyParam="key", MapValueParam="value", Keywords="get"))
bool Map_Find(const TMAP(tr_any, tr_any) *map, const tr_any *key, tr_any *value);

/** Its keys. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Map", meta=(MapParam="map", MapKeyParam="keys"))
void Map_Keys(const TMAP(tr_any, tr_any) *map, TARRAY(tr_any) *keys);

/** Its values. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Map", meta=(MapParam="map", MapValueParam="values"))
void Map_Values(const TMAP(tr_any, tr_any) *map, TARRAY(tr_any) *values);

/** Adds an entry, or replaces the value under its key. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Map",
          meta=(MapParam="map", MapKeyParam="key", MapValueParam="value", Keywords="put set"))
void Map_Add(TPARAM(Ref) TMAP(tr_any, tr_any) *map, const tr_any *key, const tr_any *value);

/** Adds all the entries of another map, replacing values under equal keys. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Map",
          meta=(MapParam="map|source", Keywords="merge"))
void Map_Append(TPARAM(Ref) TMAP(tr_any, tr_any) *map, const TMAP(tr_any, tr_any) *source);

/** Removes an entry, and says whether it was there. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Map", meta=(MapParam="map", MapKeyParam="key"))
bool Map_Remove(TPARAM(Ref) TMAP(tr_any, tr_any) *map, const tr_any *key);

/** Removes every entry. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Map", meta=(MapParam="map"))
void Map_Clear(TPARAM(Ref) TMAP(tr_any, tr_any) *map);

/** The number of items. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Set", meta=(SetParam="set", Keywords="count size"))
int32_t Set_Length(const TSET(tr_any) *set);

/** Whether it has no items. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Set", meta=(SetParam="set"))
bool Set_IsEmpty(const TSET(tr_any) *set);

/** Whether it has the item. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Set", meta=(SetParam="set|item"))
bool Set_Contains(const TSET(tr_any) *set, const tr_any *item);

/** Its items as an array. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Set", meta=(SetParam="set|items"))
void Set_ToArray(const TSET(tr_any) *set, TARRAY(tr_any) *items);

/** The items of either set. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Set", meta=(SetParam="a|b|result"))
void Set_Union(const TSET(tr_any) *a, const TSET(tr_any) *b, TSET(tr_any) *result);

/** The items of both sets. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Set", meta=(SetParam="a|b|result"))
void Set_Intersection(const TSET(tr_any) *a, const TSET(tr_any) *b, TSET(tr_any) *result);

/** The items of the first set that the second lacks. */
TFUNCTION(BlueprintPure, CustomThunk, Category="Utilities|Set", meta=(SetParam="a|b|result"))
void Set_Difference(const TSET(tr_any) *a, const TSET(tr_any) *b, TSET(tr_any) *result);

/** Adds an item, and says whether it is new. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Set", meta=(SetParam="set|item"))
bool Set_Add(TPARAM(Ref) TSET(tr_any) *set, const tr_any *item);

/** Adds the items of an array. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Set", meta=(SetParam="set|items"))
void Set_AddItems(TPARAM(Ref) TSET(tr_any) *set, const TARRAY(tr_any) *items);

/** Removes an item, and says whether it was there. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Set", meta=(SetParam="set|item"))
bool Set_Remove(TPARAM(Ref) TSET(tr_any) *set, const tr_any *item);

/** Removes the items of an array. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Set", meta=(SetParam="set|items"))
void Set_RemoveItems(TPARAM(Ref) TSET(tr_any) *set, const TARRAY(tr_any) *items);

/** Removes every item. */
TFUNCTION(BlueprintCallable, CustomThunk, Category="Utilities|Set", meta=(SetParam="set"))
void Set_Clear(TPARAM(Ref) TSET(tr_any) *set);
