extends RefCounted
## Turns the project's input map into the player's input. It passes on only what changes, so a game may set the rest.

var _actions: Dictionary[String, StringName]
var _axes: Dictionary[String, StringName]
var _held: Dictionary[String, bool]
var _axis_values: Dictionary[String, float]
var _move := Vector3.ZERO


## For a new pawn, which may know other names.
func learn_names(native: TroupeNative) -> void:
	var names: Array = native.input_names()
	_actions = _match_names(names[0], "")
	_axes = _match_names(names[1], "_positive")
	_held.clear()
	_axis_values.clear()
	_move = Vector3.ZERO


func read(client: TroupeClient, is_on: bool) -> void:
	var move := _read_move(client) if is_on else Vector3.ZERO
	if move != _move:
		_move = move
		client.set_move(move)
	_read_button("", client.jump_action, is_on, client.set_jump)
	for name in _actions:
		_read_button(name, _actions[name], is_on, func(held: bool) -> void: client.set_action(name, held))
	for name in _axes:
		var value := _strength(_axes[name] + "_positive") - _strength(_axes[name] + "_negative") if is_on else 0.0
		if value != _axis_values.get(name, 0.0):
			_axis_values[name] = value
			client.set_axis(name, value)


## The server's "OpenDoor" is the input map's "OpenDoor", or else its "open_door".
static func _match_names(list: String, suffix: String) -> Dictionary[String, StringName]:
	var matched: Dictionary[String, StringName] = {}
	for name in list.replace_chars(", \t", ord(";")).split(";", false):
		for spelling: String in [name.to_snake_case(), name]:
			if InputMap.has_action(spelling + suffix):
				matched[name] = spelling
	return matched


static func _strength(action: StringName) -> float:
	return Input.get_action_strength(action) if InputMap.has_action(action) else 0.0


## Right is the camera's right, which is level however far it looks up or down.
static func _read_move(client: TroupeClient) -> Vector3:
	var across := _strength(client.right_action) - _strength(client.left_action)
	var ahead := _strength(client.forward_action) - _strength(client.back_action)
	var camera := client.get_viewport().get_camera_3d()
	var right := camera.global_basis.x.slide(Vector3.UP).normalized() if camera else Vector3.RIGHT
	return (right * across + Vector3.UP.cross(right) * ahead).limit_length()


## A tap that began and ended within one frame is passed on as both.
func _read_button(key: String, action: StringName, is_on: bool, setter: Callable) -> void:
	var is_read := is_on and InputMap.has_action(action)
	if is_read and Input.is_action_just_pressed(action):
		_held[key] = true
		setter.call(true)
	var held := is_read and Input.is_action_pressed(action)
	if held != _held.get(key, false):
		_held[key] = held
		setter.call(held)
