/* The format of a description, in MessagePack. Each list of named types is sorted by name.
 *
 *     description = ["troupe.types", version, [enum], [struct], [function], [interface], [class], [function]]
 *                                                               delegates                        static ones
 *     enum        = [name, meta, size, [[name, meta, value]]]
 *     struct      = [name, meta, [property], default value]
 *     interface   = [name, meta, [function]]
 *     class       = [name, meta, parent, [own property], [own function], [default of every property]]
 *     function    = [name, meta, scope, [parameter], result type or nil, is const, position]
 *     property    = [name, meta, type]
 *     parameter   = [name, meta, type, 0 for in | 1 for out | 2 for ref | 3 for both, default value or nil]
 *     meta        = {key: value}
 */
#pragma once

#define TR_DESCRIPTION_TAG "troupe.types"

enum { TR_DESCRIPTION_VERSION = 1 };
