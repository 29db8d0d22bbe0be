extends RefCounted
## Writes Variants as the MessagePack of the server's types. It checks the types, and the native client the ranges.

const Schema := preload("schema.gd")
const Kind := Schema.Kind
const DEPTH_MAX := 64

## MessagePack's widest forms. These bytes do not travel, so their size does not matter.
enum Tag {
	NIL = 0xc0, FALSE = 0xc2, TRUE = 0xc3, DOUBLE = 0xcb, UNSIGNED = 0xcf, SIGNED = 0xd3,
	STRING = 0xdb, ARRAY = 0xdd, MAP = 0xdf,
}

## The first value that did not fit its type, or "".
var mistake := ""

var _schema: Schema
var _out := StreamPeerBuffer.new()
var _depth := 0


func _init(schema: Schema) -> void:
	_schema = schema
	_out.big_endian = true


func bytes() -> PackedByteArray:
	return _out.data_array


## The values may stop short of the members. `path` names what they belong to, in a mistake.
func put_each(members: Array, values: Array, path: String) -> void:
	_put_count(Tag.ARRAY, values.size())
	for i in values.size():
		put(members[i][Schema.TYPE], values[i], path + members[i][Schema.NAME])


func put(type_name: String, value: Variant, path: String) -> void:
	if mistake:
		return
	_depth += 1
	var type := _schema.types[type_name]
	if _depth > DEPTH_MAX:
		mistake = "%s is nested more than %d deep" % [path.left(60), DEPTH_MAX]
	elif not _put_value(type, value, path):
		var expected := "one of " + ", ".join(type.numbers.keys()) if type.numbers else type_name
		mistake = "%s is %s; expected %s" % [path, _describe(value), expected]
	_depth -= 1


func _put_value(type: Schema.TypeInfo, value: Variant, path: String) -> bool:
	match type.kind:
		Kind.BOOL:
			return _put_bool(value)
		Kind.FLOAT, Kind.DOUBLE:
			return _put_real(value)
		Kind.STRING, Kind.NAME, Kind.TEXT:
			return _put_text(value)
		Kind.CLASS_REF:
			return _put_nil(value) or _put_text(value)
		Kind.ENUM:
			return _put_integer(type.numbers.get(StringName(value)) if _is_text(value) else value, Tag.SIGNED)
		Kind.REF:
			return _put_reference(value)
		Kind.STRUCT, Kind.DELEGATE:
			return _put_engine_struct(type, value, path) or _put_struct(type, value, path)
		Kind.FIXED_ARRAY, Kind.ARRAY, Kind.SET, Kind.MULTICAST:
			return _put_items(type, value, path)
		Kind.MAP:
			return _put_pairs(type, value, path)
	return _put_integer(value, Tag.UNSIGNED if type.kind == Kind.UINT64 else Tag.SIGNED)


func _put_count(tag: Tag, count: int) -> void:
	_out.put_u8(tag)
	_out.put_u32(count)


func _put_nil(value: Variant) -> bool:
	if typeof(value) != TYPE_NIL:
		return false
	_out.put_u8(Tag.NIL)
	return true


func _put_bool(value: Variant) -> bool:
	if typeof(value) != TYPE_BOOL:
		return false
	_out.put_u8(Tag.TRUE if value else Tag.FALSE)
	return true


func _put_integer(value: Variant, tag: Tag) -> bool:
	if typeof(value) != TYPE_INT:
		return false
	_out.put_u8(tag)
	_out.put_64(value)
	return true


func _put_real(value: Variant) -> bool:
	if typeof(value) not in [TYPE_INT, TYPE_FLOAT]:
		return false
	_out.put_u8(Tag.DOUBLE)
	_out.put_double(value)
	return true


func _put_text(value: Variant) -> bool:
	if not _is_text(value):
		return false
	var utf8 := String(value).to_utf8_buffer()
	_put_count(Tag.STRING, utf8.size())
	_out.put_data(utf8)
	return true


func _put_reference(value: Variant) -> bool:
	if typeof(value) in [TYPE_NIL, TYPE_OBJECT] and not is_instance_valid(value):
		return _put_integer(0, Tag.SIGNED)
	var is_here: bool = value is TroupeActor and _schema.actors.get(value._handle) == value
	return is_here and _put_integer(value._handle, Tag.SIGNED)


func _put_engine_struct(type: Schema.TypeInfo, value: Variant, path: String) -> bool:
	var members: Array
	match [type.name, typeof(value)]:
		["tr_vec3", TYPE_VECTOR3]:
			members = _components(TroupeAxes.server_vector(value))
		["tr_rotation", TYPE_BASIS], ["tr_rotation", TYPE_QUATERNION]:
			members = _components(TroupeAxes.server_angles(Basis(value)))
		["tr_color", TYPE_COLOR]:
			members = [value.r8, value.g8, value.b8, value.a8]
		["tr_transform", TYPE_TRANSFORM3D]:
			var scale: Vector3 = value.basis.get_scale()
			members = [value.origin, value.basis.get_rotation_quaternion(), {x = scale.x, y = scale.z, z = scale.y}]
		_:
			return false
	put_each(type.members, members, path + ".")
	return true


func _put_struct(type: Schema.TypeInfo, value: Variant, path: String) -> bool:
	if typeof(value) != TYPE_DICTIONARY:
		return false
	var names := type.members.map(func(member: Array) -> String: return member[Schema.NAME])
	for key: Variant in value:
		if not _is_text(key) or String(key) not in names:
			mistake = "%s has %s, which is not a member of %s" % [path, _describe(key), type.name]
	put_each(type.members, names.map(func(name: String) -> Variant: return value.get(name)), path + ".")
	return true


func _put_items(type: Schema.TypeInfo, value: Variant, path: String) -> bool:
	# The packed arrays follow TYPE_ARRAY.
	if typeof(value) < TYPE_ARRAY:
		return false
	_put_count(Tag.ARRAY, value.size())
	for i: int in value.size():
		put(type.element, value[i], "%s[%d]" % [path, i])
	return true


func _put_pairs(type: Schema.TypeInfo, value: Variant, path: String) -> bool:
	if typeof(value) != TYPE_DICTIONARY:
		return false
	_put_count(Tag.MAP, value.size())
	for key: Variant in value:
		put(type.key, key, "a key of " + path)
		put(type.element, value[key], "%s[%s]" % [path, _describe(key)])
	return true


static func _components(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]


static func _is_text(value: Variant) -> bool:
	return typeof(value) in [TYPE_STRING, TYPE_STRING_NAME]


static func _describe(value: Variant) -> String:
	if _is_text(value):
		return '"%s"' % String(value).left(40)
	if is_instance_valid(value) and value is TroupeActor and value.is_removed:
		return "an actor that has been removed"
	return str(value) if typeof(value) < TYPE_STRING else "of type " + type_string(typeof(value))
