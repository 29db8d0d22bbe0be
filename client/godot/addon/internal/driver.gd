extends RefCounted
## Does a client node's work in each frame, and emits its signals.
##
## The tree calls this directly, so the node is not on the call stack, and a listener may free it. Each function that
## reaches a listener holds its own reference to the driver, and checks the node afterwards.

const Errors := preload("errors.gd")
const InputReader := preload("input_reader.gd")
const Session := preload("session.gd")
const Spawner := preload("spawner.gd")

var session := Session.new()
var spawner: Spawner

var _client: TroupeClient
var _input_reader := InputReader.new()


func _init(client: TroupeClient) -> void:
	_client = client
	spawner = Spawner.new(client)


func join(token: Variant) -> Error:
	var _held := self
	leave()
	# A listener to the end of that connection may have begun another.
	if session.state != Session.State.CLOSED or not is_instance_valid(_client):
		return ERR_ALREADY_IN_USE
	var joining := Session.new()
	joining.mesh_cache.folder = _client.mesh_folder
	joining.state_changed.connect(_on_state_changed)
	joining.player_changed.connect(_on_player_changed)
	joining.actor_spawned.connect(_on_actor_spawned)
	joining.actor_removed.connect(_on_actor_removed)
	joining.closed.connect(_on_closed)
	session = joining
	return await joining.join(token, _client.rejoin_s, _client.predict)


func leave() -> void:
	var _held := self
	var leaving := session
	leaving.leave()


func advance() -> void:
	var _held := self
	var polled := session
	if polled.state == Session.State.READY:
		_input_reader.read(_client, _client.reads_input and _client.can_process())
	polled.poll()
	for look: Array in session.native.take_server_look():
		_emit(&"turned", TroupeAxes.basis(look[0], look[1], 0).x)
	spawner.update(session)


func check_class(server_class: StringName) -> void:
	if session.state == Session.State.READY and not session.schema.ancestry(server_class):
		Errors.report(&"not_found", "the server has no class " + server_class)


func _emit(...name_and_args: Array) -> void:
	if is_instance_valid(_client):
		_client.emit_signal.callv(name_and_args)


func _on_state_changed(state: Session.State) -> void:
	if state != Session.State.READY:
		spawner.forget_predicted()
	_emit(&"state_changed", state)


func _on_player_changed(has_just_joined: bool) -> void:
	_input_reader.learn_names(session.native)
	if has_just_joined:
		_client.scenes.keys().map(check_class)
	_emit(&"player_changed")
	if has_just_joined and session.state == Session.State.READY:
		_emit(&"joined")


func _on_actor_spawned(actor: TroupeActor) -> void:
	spawner.add(actor)
	_emit(&"actor_spawned", actor)


func _on_actor_removed(actor: TroupeActor, reason: StringName) -> void:
	_emit(&"actor_removed", actor, reason)
	spawner.remove(actor)


func _on_closed(code: StringName, reason: String) -> void:
	_emit(&"closed", code, reason)
