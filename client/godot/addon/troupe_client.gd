class_name TroupeClient
extends Node
## A player's connection to a Troupe server.
##
## It gives each of the server's actors an instance of its scene in [member scenes], and moves that in every frame. It
## sends the input map's actions to the player's pawn. It works while it is in the tree, even a paused one, and before
## any node's [method Node._process]. Freeing it leaves the server.

## The player's own objects are here. It is emitted again after each rejoin, when all actors are new.
signal joined
## [member pawn] or another of the player's own objects has changed, or has come with [signal joined].
signal player_changed
## Its [member TroupeActor.node] is in the tree, unless it may yet take over from a predicted spawn.
signal actor_spawned(actor: TroupeActor)
## Its [member TroupeActor.node] is freed at the end of the frame.
signal actor_removed(actor: TroupeActor, reason: StringName)
## The server has set the player's look, as it does for each new pawn.
signal turned(direction: Vector3)
signal state_changed(state: State)
## The connection has ended for good, and every actor has been removed. The reason is one line for the player.
signal closed(code: StringName, reason: String)

enum State { CONNECTING, JOINING, READY, REJOINING, CLOSED }

const _Driver := preload("internal/driver.gd")
const _Errors := preload("internal/errors.gd")
const _Session := preload("internal/session.gd")

## From the names of the server's classes to their scenes. A class without an entry uses its nearest ancestor's.
@export var scenes: Dictionary[StringName, PackedScene]
## What their instances are added to, if not to this node.
@export var spawn_parent: Node
## For scenes whose root is a [Node2D].
@export var pixels_per_metre := 32.0

@export_group("Connection")
## Whether the player's pawn moves at once, without waiting for the server.
@export var predict := true
## How long to try to rejoin after a shutdown or a lost connection.
@export_range(0, 3600, 1, "suffix:s") var rejoin_s := 30.0
## Where the level's meshes are kept once they have been fetched. Empty for nowhere.
@export var mesh_folder := "user://troupe_meshes"

@export_group("Input")
## Turn it off while the player types: everything is then let go, as it is while the tree is paused.
@export var reads_input := true
@export var left_action := &"ui_left"
@export var right_action := &"ui_right"
## Away from the current [Camera3D], or without one up the screen.
@export var forward_action := &"ui_up"
@export var back_action := &"ui_down"
@export var jump_action := &"ui_select"

var state: State:
	get:
		return _session.state as int as State
var client_id: int:
	get:
		return _session.player[_Session.Player.ID]
## Each of these four is null while the player has none.
var controller: TroupeActor:
	get:
		return _session.own(_Session.Player.CONTROLLER)
var pawn: TroupeActor:
	get:
		return _session.own(_Session.Player.PAWN)
var player_state: TroupeActor:
	get:
		return _session.own(_Session.Player.PLAYER_STATE)
var game_state: TroupeActor:
	get:
		return _session.own(_Session.Player.GAME_STATE)
## Where the server is now, and the earlier moment at which other actors are drawn, with a fraction.
var server_tick: float:
	get:
		return _session.native.server_tick()
var render_tick: float:
	get:
		return _session.native.render_tick()

var _driver := _Driver.new(self)
var _session: _Session:
	get:
		return _driver.session


## Joins with a connect token, as Base64 or as bytes, and ends an earlier connection. Give a [Callable] that returns
## one, and may [code]await[/code], to have the client rejoin by itself: a token is good for one connection.
## With [code]await[/code] it gives [constant OK] once joined, or an error after [signal closed].
func join(token: Variant) -> Error:
	return await _driver.join(token)


## For development: joins a server on this machine, with tokens that are minted from the key in its data folder.
## A relative path starts at the project's folder. An [param id] of 0 makes a new player.
func join_local(data_folder: String, player_name := "", world := "", id := 0) -> Error:
	var folder := ProjectSettings.globalize_path(data_folder)
	var kept_id := id if id else Crypto.new().generate_random_bytes(8).decode_u64(0) & 0xfffffffffffff | 1
	return await join(_mint_local_token.bind(folder, kept_id, player_name, world))


## Closes the connection at once, and removes every actor.
func leave() -> void:
	_driver.leave()


## The actors of a class and its descendants, or all.
func get_actors(server_class := &"") -> Array[TroupeActor]:
	var found: Array[TroupeActor] = []
	for actor: TroupeActor in _session.actors.values():
		if not actor.is_removed and (not server_class or actor.is_a(server_class)):
			found.append(actor)
	if not found and server_class:
		_driver.check_class(server_class)
	return found


## Each input holds until it is changed. The direction is in the world's axes, and a length of 1 is full speed.
func set_move(direction: Vector3) -> Error:
	var along := TroupeAxes.server_vector(direction)
	return _check(_session.native.set_move(along.x, along.y))


## Where the pawn aims.
func set_look(direction: Vector3) -> Error:
	var look := TroupeAxes.server_look(direction)
	return _check(_session.native.set_look(look.x, look.y))


func set_jump(held: bool) -> Error:
	return _check(_session.native.set_jump(held))


## By a name in the pawn's InputActions. A press that is let go at once still arrives.
func set_action(action: String, held: bool) -> Error:
	return _check(_session.native.set_action(action, held))


## By a name in the pawn's InputAxes, from -1 to 1.
func set_axis(axis: String, value: float) -> Error:
	return _check(_session.native.set_axis(axis, value))


## Shows a projectile at once: call it as you press the action that fires it. It gives the new instance of the class's
## scene, or null. When the server's actor arrives, that takes over the same node. If none does, the node is freed.
func predict_spawn(server_class: StringName, from: Vector3, velocity: Vector3, gravity := 0.0, radius := 0.0) -> Node:
	var at := TroupeAxes.server_vector(from)
	var look := TroupeAxes.server_look(velocity)
	var handle: int = _session.native.predict_spawn(
		String(server_class), at.x, at.y, at.z, look.x, look.y, velocity.length(), gravity, radius
	)
	if _check(handle != 0) != OK:
		return null
	var transform := Transform3D(TroupeAxes.basis(look.x, look.y, 0), from)
	return _driver.spawner.add_predicted(_session, handle, server_class, transform)


## The pawn's predicted [code]position[/code], [code]velocity[/code] and [code]is_grounded[/code], and the
## [code]game_state[/code] of a step of the game's own, as bytes. Empty while the pawn is not predicted.
func get_prediction() -> Dictionary:
	for fields: Array in _session.native.predicted():
		var position := TroupeAxes.vector(fields[0][0], fields[0][1], fields[0][2])
		var velocity := TroupeAxes.vector(fields[1][0], fields[1][1], fields[1][2])
		return {position = position, velocity = velocity, is_grounded = fields[2], game_state = fields[3]}
	return {}


## Numbers such as [code]rtt_ms[/code], [code]loss[/code], [code]tick_hz[/code] and [code]corrections[/code].
func get_stats() -> Dictionary:
	var stats: Array = _session.native.stats()
	return stats[0] if stats else {}


## Makes the connection worse, to try the game on a bad network. The latency is that of the round trip.
func simulate_network(latency_ms: float, jitter_ms := 0.0, loss_percent := 0.0) -> Error:
	return _check(_session.native.set_conditions(loss_percent, latency_ms, jitter_ms, 1))


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			get_tree().process_frame.connect(_driver.advance)
		NOTIFICATION_EXIT_TREE:
			get_tree().process_frame.disconnect(_driver.advance)
		NOTIFICATION_PREDELETE:
			set_block_signals(true)
			_driver.leave()


func _check(worked: bool) -> Error:
	return _Errors.check(_session.native, worked)


static func _mint_local_token(folder: String, id: int, player_name: String, world: String) -> Variant:
	var minted: Array = TroupeNative.new().mint_local_token(folder, id, player_name, world)
	return minted[0] if minted[0] else _Session.NoToken.new(minted[1])
