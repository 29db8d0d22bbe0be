class_name TroupeActor
extends RefCounted
## The client's copy of one of the server's actors or components.
##
## Each replicated property reads as a member, and has a signal. So has each RPC that the server calls.
## [codeblock]
## print(fighter.health)
## fighter.health_changed.connect(func(health, old): print(old, " to ", health))
## fighter.RailFired.connect(draw_trail)
## var reply: TroupeReply = await fighter.rpc("UseMedkit")
## [/codeblock]

## Any property has changed. The signal of one property is cheaper, since this one also tells of each move.
signal property_changed(property: StringName, value: Variant, old: Variant)
## The server has called any RPC.
signal rpc_received(function: StringName, args: Array)
## [member net_role] or [member is_owned] has changed.
signal net_role_changed
## It has left this client. Its properties stay as they last were.
signal removed(reason: StringName)

enum Role {
	SIMULATED, ## The server or another player moves it.
	AUTONOMOUS, ## This player's input moves it.
	AUTHORITY, ## It is torn off: the server has let go.
}

const _Calls := preload("internal/calls.gd")
const _Errors := preload("internal/errors.gd")
const _Schema := preload("internal/schema.gd")

## As the server's tools show it.
var actor_id: String
var server_class: StringName
var net_role: Role
## Whether this client may call its Server RPCs.
var is_owned: bool
var is_removed: bool
## Its instance of a scene in [member TroupeClient.scenes], or null.
var node: Node

var _native: TroupeNative
var _calls: _Calls
var _schema: _Schema
var _info := _Schema.ClassInfo.new()
var _ancestry: Array[StringName]
var _handle: int
# Values are kept as they came, and decoded when they are first read. Most, such as locations, never are.
var _packed: Array
var _decoded: Dictionary[int, Variant]
var _watched: Dictionary[int, StringName]
var _handlers: Dictionary[StringName, Callable]
var _last_transform: Variant


## Whether its class, or a parent, has that name.
func is_a(name: StringName) -> bool:
	return name in _ancestry


func has_property(property: StringName) -> bool:
	return property in _info.property_indices


## The newest value, even of a property that shares its name with a member of this class.
func get_value(property: StringName) -> Variant:
	var index := _find_property(property)
	if index < 0:
		return null
	if index in _decoded:
		return _decoded[index]
	var value: Variant = _decode(index, _packed[index])
	# Actors refer to each other in cycles, which a removed one must not keep alive.
	if not is_removed:
		_decoded[index] = value
	return value


## The value to draw now, of a property that is marked Interpolate.
func get_interpolated(property: StringName) -> Variant:
	var index := _find_property(property)
	if index < 0:
		return null
	var drawn: Array = [] if is_removed else _native.render_value(_handle, index)
	if drawn:
		return _decode(index, drawn[0])
	_Errors.check(_native, is_removed)
	return get_value(property)


## Where to draw it now, as a [Transform3D]: predicted for the player's pawn, and interpolated for the rest. It is null
## while the actor has no place. A removed actor stays where it was last drawn.
func get_transform() -> Variant:
	if not is_removed:
		_last_transform = _native.render_transform(_handle)
	return _last_transform


## Calls a Server RPC. With [code]await[/code] it gives the reply, or at once an empty one if the function returns
## nothing. Parameters that have defaults may be left out at the end.
func rpc(function: StringName, ...args: Array) -> TroupeReply:
	var name := "%s.%s" % [server_class, function]
	var info: _Schema.RpcInfo = _info.rpcs_by_name.get(function)
	if not info or not info.runs_on_server:
		return _Errors.reported_reply(&"not_found", "%s has no Server RPC %s" % [server_class, function])
	if is_removed:
		return _Errors.reported_reply(&"not_found", name + " failed: the actor has been removed")
	return await _calls.send(_schema, _handle, info, name, args)


## Sets what replies to a Client RPC that returns a value. The handler may [code]await[/code].
func set_rpc_handler(function: StringName, handler: Callable) -> Error:
	var info: _Schema.RpcInfo = _info.rpcs_by_name.get(function)
	if not info or info.runs_on_server or info.result == null:
		return _Errors.report(&"not_found", "%s has no Client RPC %s with a result" % [server_class, function])
	if not is_removed:
		_handlers[function] = handler
	return OK


func _get(name: StringName) -> Variant:
	if has_property(name):
		var value: Variant = get_value(name)
		# Plain null would tell Godot that there is no such property. A null object compares equal to it.
		return instance_from_id(0) if typeof(value) == TYPE_NIL else value
	var property := name.trim_suffix("_changed")
	if has_property(property):
		return _change_signal(property)
	var info: _Schema.RpcInfo = _info.rpcs_by_name.get(name)
	if info and not info.runs_on_server:
		return _signal_named(name)
	return null


func _get_property_list() -> Array[Dictionary]:
	var list: Array[Dictionary] = []
	var usage := PROPERTY_USAGE_EDITOR | PROPERTY_USAGE_READ_ONLY | PROPERTY_USAGE_NIL_IS_VARIANT
	for name in _info.property_indices:
		list.append({name = name, type = TYPE_NIL, usage = usage})
	return list


func _to_string() -> String:
	return "%s %s" % [server_class, actor_id]


func _find_property(property: StringName) -> int:
	if not has_property(property):
		_Errors.report(&"not_found", "%s has no replicated property %s" % [server_class, property])
	return _info.property_indices.get(property, -1)


func _decode(index: int, packed: Variant) -> Variant:
	return _schema.decode(_info.properties[index][_Schema.TYPE], packed)


func _signal_named(name: StringName) -> Signal:
	if not has_signal(name):
		add_user_signal(name)
	return Signal(self, name)


func _change_signal(property: StringName) -> Signal:
	var name := StringName(property + "_changed")
	_watched[_info.property_indices[property]] = name
	return _signal_named(name)


# Gives [index, value, old] for each change that anything listens to, or null.
func _update(changes: Array) -> Variant:
	var heard: Variant = null
	var hears_all := property_changed.has_connections()
	for i in range(0, changes.size(), 2):
		var index: int = changes[i]
		if hears_all or index in _watched:
			heard = heard if heard else []
			heard.append([index, changes[i + 1], _packed[index]])
		_packed[index] = changes[i + 1]
		_decoded.erase(index)
	return heard


func _announce_changes(heard: Array) -> void:
	for change: Array in heard:
		var index: int = change[0]
		var value: Variant = _decode(index, change[1])
		var old: Variant = _decode(index, change[2])
		if index in _watched:
			emit_signal(_watched[index], value, old)
		property_changed.emit(StringName(_info.properties[index][_Schema.NAME]), value, old)


func _announce_call(slot: int, packed: Array, reply_number: int) -> void:
	var info := _info.rpcs[slot]
	var args := _schema.decode_each(info.parameters, packed)
	if has_user_signal(info.name):
		emit_signal.callv([info.name] + args)
	rpc_received.emit(info.name, args)
	if reply_number:
		_calls.answer(_schema, info, _handlers.get(info.name, Callable()), args, reply_number)


# A lambda that has captured its actor is a cycle too.
func _release() -> void:
	_decoded.clear()
	_handlers.clear()
	for described in get_signal_list():
		for connection in get_signal_connection_list(described.name):
			disconnect(described.name, connection.callable)
