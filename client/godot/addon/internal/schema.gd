extends RefCounted
## The server's classes and types, and the reading of its values as Variants.

## tr_kind, in <troupe/type.h>.
enum Kind {
	BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FLOAT, DOUBLE, STRING, NAME, TEXT,
	ENUM, STRUCT, FIXED_ARRAY, ARRAY, MAP, SET, REF, CLASS_REF, DELEGATE, MULTICAST,
}
## The fields of a member, a property or a parameter.
enum { NAME, TYPE }


class TypeInfo:
	var name: String
	var kind: Kind
	var element: Variant
	var key: Variant
	var members: Array
	var numbers: Dictionary[StringName, int]
	var entries: Dictionary[int, StringName]


class RpcInfo:
	var name: StringName
	var slot: int
	var runs_on_server: bool
	var result: Variant
	var parameters: Array


class ClassInfo:
	var name: StringName
	var parent: StringName
	var properties: Array
	var property_indices: Dictionary[StringName, int]
	var rpcs: Array[RpcInfo]
	var rpcs_by_name: Dictionary[StringName, RpcInfo]


var types: Dictionary[String, TypeInfo]
var classes: Dictionary[int, ClassInfo]
## The connection's actors by handle, which is how a reference travels.
var actors: Dictionary

var _classes_by_name: Dictionary[StringName, ClassInfo]


func add_type(name: String, kind: Kind, element: Variant, key: Variant, members: Array, entries: Array) -> void:
	var type := TypeInfo.new()
	type.name = name
	type.kind = kind
	type.element = element
	type.key = key
	type.members = members
	for entry: Array in entries:
		type.numbers[entry[0]] = entry[1]
		type.entries.get_or_add(entry[1], StringName(entry[0]))
	types[name] = type


func add_class(index: int, name: String, parent: String, properties: Array, functions: Array) -> void:
	var info := ClassInfo.new()
	info.name = name
	info.parent = parent
	info.properties = properties
	for i in properties.size():
		info.property_indices[properties[i][NAME]] = i
	for function: Array in functions:
		var rpc := RpcInfo.new()
		rpc.name = function[0]
		rpc.slot = info.rpcs.size()
		rpc.runs_on_server = function[1]
		rpc.result = function[2]
		rpc.parameters = function[3]
		info.rpcs.append(rpc)
		info.rpcs_by_name[rpc.name] = rpc
	classes[index] = info
	_classes_by_name[info.name] = info


## The class's name and then its ancestors', or nothing if the server has no such class.
func ancestry(name: StringName) -> Array[StringName]:
	var names: Array[StringName] = []
	while name in _classes_by_name:
		names.append(name)
		name = _classes_by_name[name].parent
	return names


func decode(type_name: String, packed: Variant) -> Variant:
	if packed == null:
		return null
	var type := types[type_name]
	match type.kind:
		Kind.NAME, Kind.CLASS_REF:
			return StringName(packed)
		Kind.ENUM:
			return type.entries.get(packed, packed)
		Kind.REF:
			return actors.get(packed)
		Kind.STRUCT, Kind.DELEGATE:
			return _decode_struct(type, packed)
		Kind.FIXED_ARRAY, Kind.ARRAY, Kind.SET, Kind.MULTICAST:
			var items := []
			for item: Variant in packed:
				items.append(decode(type.element, item))
			return items
		Kind.MAP:
			var pairs := {}
			for key: Variant in packed:
				pairs[decode(type.key, key)] = decode(type.element, packed[key])
			return pairs
	return packed


func decode_each(members: Array, packed: Array) -> Array:
	var values := []
	for i in members.size():
		values.append(decode(members[i][TYPE], packed[i]))
	return values


func _decode_struct(type: TypeInfo, packed: Array) -> Variant:
	match type.name:
		"tr_vec3":
			return TroupeAxes.vector(packed[0], packed[1], packed[2])
		"tr_rotation":
			return TroupeAxes.basis(packed[1], packed[0], packed[2])
		"tr_color":
			return Color.from_rgba8(packed[0], packed[1], packed[2], packed[3])
		"tr_transform":
			var scale := Basis.from_scale(Vector3(packed[2][0], packed[2][2], packed[2][1]))
			return Transform3D(decode("tr_rotation", packed[1]) * scale, decode("tr_vec3", packed[0]))
	var fields := {}
	for i in type.members.size():
		fields[type.members[i][NAME]] = decode(type.members[i][TYPE], packed[i])
	return fields
