extends RefCounted
## Gives each actor an instance of its class's scene, keeps that in place and up to date, and frees it.

const Errors := preload("errors.gd")
const Session := preload("session.gd")


class Placed:
	## Untyped, since the game may free it at any time.
	var node: Variant
	var scene: PackedScene
	var server_class: StringName
	var actor: TroupeActor
	## Only a component has a scale on the server. An actor's node keeps its own.
	var has_scale := false
	var is_hidden := false
	var is_shown := true
	var at: Variant

	func set_hidden(value: bool, _old := false) -> void:
		is_hidden = value


var _client: TroupeClient
var _placed: Dictionary[TroupeActor, Placed]
## Predicted spawns that have no actor yet, by their handles.
var _predicted: Dictionary[int, Placed]
## Actors that may yet turn out to be one of those.
var _undecided: Array[TroupeActor]


func _init(client: TroupeClient) -> void:
	_client = client


func add(actor: TroupeActor) -> void:
	var scene := _scene_of(actor._ancestry)
	if actor.is_removed or not scene:
		return
	var handle: int = actor._native.spawn_handle(actor._handle) if _predicted else 0
	if not handle and _may_be_predicted(actor):
		_undecided.append(actor)
		return
	var placed: Placed = _predicted.get(handle)
	if placed and placed.scene == scene and is_instance_valid(placed.node):
		_predicted.erase(handle)
	else:
		placed = _instantiate(scene, actor.server_class)
	if not placed:
		return
	_placed[actor] = placed
	actor.node = placed.node
	placed.actor = actor
	placed.has_scale = actor.is_a(&"tr_component")
	if actor.is_a(&"tr_actor") and actor.has_property(&"hidden"):
		placed.set_hidden(actor.hidden)
		actor.hidden_changed.connect(placed.set_hidden)
	_bind(actor, placed)
	_place(placed, actor.get_transform())
	_enter_tree(placed)


func remove(actor: TroupeActor) -> void:
	_undecided.erase(actor)
	_free(_placed.get(actor))
	_placed.erase(actor)
	actor.node = null


func add_predicted(session: Session, handle: int, server_class: StringName, at: Transform3D) -> Node:
	var scene := _scene_of(session.schema.ancestry(server_class))
	var placed := _instantiate(scene, server_class) if scene else null
	if not placed:
		return null
	_predicted[handle] = placed
	_place(placed, at)
	_enter_tree(placed)
	return placed.node if is_instance_valid(placed.node) else null


func forget_predicted() -> void:
	for handle: int in _predicted.keys():
		_free(_predicted[handle])
	_predicted.clear()


## Moving a node may run the game's code, which may change these tables. So each loop walks a copy.
func update(session: Session) -> void:
	var undecided := _undecided
	_undecided = []
	for actor in undecided:
		add(actor)
	for placed: Placed in _placed.values():
		_place(placed, placed.actor.get_transform())
	if _predicted:
		_update_predicted(session)


func _update_predicted(session: Session) -> void:
	var places := {}
	for spawn: Array in session.native.predicted_spawns():
		var basis := TroupeAxes.basis(spawn[3][0], spawn[3][1], spawn[3][2])
		places[spawn[0]] = Transform3D(basis, TroupeAxes.vector(spawn[2][0], spawn[2][1], spawn[2][2]))
	for handle: int in _predicted.keys():
		if handle in places and handle in _predicted:
			_place(_predicted[handle], places[handle])
		else:
			_free(_predicted.get(handle))
			_predicted.erase(handle)


## The native client gives such an actor no place until it knows.
func _may_be_predicted(actor: TroupeActor) -> bool:
	for placed: Placed in _predicted.values():
		if actor.is_a(placed.server_class):
			return actor.get_transform() == null
	return false


func _scene_of(ancestry: Array[StringName]) -> PackedScene:
	for name in ancestry:
		if name in _client.scenes:
			return _client.scenes[name]
	return null


func _instantiate(scene: PackedScene, server_class: StringName) -> Placed:
	if not scene.can_instantiate():
		Errors.report(&"invalid", "the scene for %s is empty" % server_class)
		return null
	var placed := Placed.new()
	placed.scene = scene
	placed.server_class = server_class
	placed.node = scene.instantiate()
	# It is placed in every frame, so Godot's own interpolation would only add a delay.
	placed.node.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	return placed


func _enter_tree(placed: Placed) -> void:
	if is_instance_valid(_client) and is_instance_valid(placed.node) and not placed.node.get_parent():
		(_client.spawn_parent if is_instance_valid(_client.spawn_parent) else _client).add_child(placed.node)


func _free(placed: Placed) -> void:
	if placed and is_instance_valid(placed.node):
		placed.node.queue_free()


## Fills the variables of the root's script: each that is named after a property, and then `actor`.
func _bind(actor: TroupeActor, placed: Placed) -> void:
	var script: Script = placed.node.get_script()
	var has_actor := false
	for variable: Dictionary in script.get_script_property_list() if script else []:
		var name: StringName = variable.name
		if name == &"actor":
			has_actor = true
		elif variable.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and actor.has_property(name):
			if _assign(actor.get_value(name), null, placed, name):
				actor._change_signal(name).connect(_assign.bind(placed, name))
	if has_actor:
		_assign(actor, null, placed, &"actor")


func _assign(value: Variant, _old: Variant, placed: Placed, name: StringName) -> bool:
	if not is_instance_valid(placed.node):
		return false
	var node: Node = placed.node
	var held: Variant = node.get(name)
	if not _fits(value, held):
		var words := [name, placed.server_class, type_string(typeof(held)), type_string(typeof(value))]
		Errors.report(&"type", "the variable %s in the scene for %s is of type %s, but the server's is %s" % words)
		return false
	if typeof(held) in [TYPE_ARRAY, TYPE_DICTIONARY] and held.is_typed():
		held = held.duplicate()
		held.assign(value)
		value = held
	node.set(name, value)
	return true


func _fits(value: Variant, held: Variant) -> bool:
	var types := [typeof(value), typeof(held)]
	types.sort()
	var are_alike: bool = types in [[TYPE_INT, TYPE_FLOAT], [TYPE_STRING, TYPE_STRING_NAME]]
	return are_alike or types[0] == TYPE_NIL or types[0] == types[1]


## `at` is a Transform3D, or null for no place. This runs for every node in every frame.
func _place(placed: Placed, at: Variant) -> void:
	if not is_instance_valid(placed.node):
		return
	var node: Node = placed.node
	var has_place := typeof(at) != TYPE_NIL
	if has_place and node is Node3D and not is_same(at, placed.at):
		placed.at = at
		node.transform = at if placed.has_scale else at.scaled_local(node.scale)
	elif has_place and node is Node2D:
		_place_2d(node, at, placed.has_scale)
	if placed.is_shown != (has_place and not placed.is_hidden):
		placed.is_shown = not placed.is_shown
		if is_instance_valid(placed.node) and (node is Node3D or node is Node2D):
			node.visible = placed.is_shown


func _place_2d(node: Node2D, at: Transform3D, has_scale: bool) -> void:
	if not is_instance_valid(_client):
		return
	var scale := TroupeAxes.to_2d(at.basis.get_scale()) if has_scale else node.scale
	var position := TroupeAxes.to_2d(at.origin) * _client.pixels_per_metre
	node.transform = Transform2D(TroupeAxes.to_2d(at.basis.x).angle(), scale, 0, position)
