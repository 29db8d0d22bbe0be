extends RefCounted
## One join, from its first token until it closes: drives the native client, and keeps the actors that it describes.
##
## A poll applies all of its events, and only then emits signals, so a listener never sees half of an update. The
## notices that emit them wait in one queue, which a listener may drain further, as by leaving.

signal state_changed(state: State)
signal player_changed(has_just_joined: bool)
signal actor_spawned(actor: TroupeActor)
signal actor_removed(actor: TroupeActor, reason: StringName)
signal closed(code: StringName, reason: String)
signal _join_ended(error: Error)

## tr_client_state.
enum State { CONNECTING, JOINING, READY, REJOINING, CLOSED }
## tr_flat_event, in <troupe/flat.h>.
enum Event {
	DATAGRAM, NEED_TOKEN, STATE, SCHEMA, TYPE, CLASS, PLAYER, SPAWN, UPDATE, ROLE, REMOVE, CALL, REPLY,
	MESH_WANTED, MESH_FETCHED,
}
## The fields of its PLAYER event.
enum Player { ID = 1, CONTROLLER, PAWN, PLAYER_STATE, GAME_STATE }

const Calls := preload("calls.gd")
const Errors := preload("errors.gd")
const MeshCache := preload("mesh_cache.gd")
const Schema := preload("schema.gd")


## What a source of tokens gives if it has none.
class NoToken:
	var reason: String

	func _init(why: String) -> void:
		reason = why


var native := TroupeNative.new()
var schema := Schema.new()
var state := State.CLOSED
var player := [Event.PLAYER, 0, 0, 0, 0, 0]
## By handle. One that is removed stays until its notice has run, so that earlier notices can still refer to it.
var actors: Dictionary[int, TroupeActor]
var mesh_cache := MeshCache.new()

var _calls := Calls.new(native)
var _token_source: Variant
var _has_started := false
var _has_joined := false
var _has_player_changed := false
var _notices: Array[Callable]
var _next_notice := 0
## Calls that came during the login. They wait until the game has had its turn to connect to them.
var _early_calls: Array[Callable]


func join(token_source: Variant, rejoin_s: float, predict: bool) -> Error:
	_token_source = token_source
	state = State.CONNECTING
	var token: Variant = await _fetch_token()
	if state == State.CLOSED:
		return ERR_SKIP
	var rejoin_ms := int(rejoin_s * 1000) if typeof(token_source) == TYPE_CALLABLE else 0
	if token is NoToken or not native.start(rejoin_ms, predict, token):
		var reason: String = token.reason if token is NoToken else native.error()[1]
		Errors.report(&"invalid", "cannot join: " + reason)
		_close(&"token", reason)
		_notify()
		return ERR_INVALID_PARAMETER
	_has_started = true
	return await _join_ended


func leave() -> void:
	if state == State.CLOSED:
		return
	native.leave()
	_apply_events()
	_close(&"left", "left")
	_notify()


func poll() -> void:
	if _has_started and state != State.CLOSED:
		_apply_events()
		_notify()


func own(which: Player) -> TroupeActor:
	var actor: TroupeActor = actors.get(player[which])
	return actor if actor and not actor.is_removed else null


## Gives the token's bytes, or a NoToken.
func _fetch_token() -> Variant:
	var token: Variant = _token_source
	if typeof(token) == TYPE_CALLABLE:
		token = await token.call() if token.is_valid() else null
	match typeof(token):
		TYPE_PACKED_BYTE_ARRAY when not token.is_empty():
			return token
		TYPE_STRING when not token.is_empty():
			return token.strip_edges().to_utf8_buffer()
		TYPE_OBJECT when is_instance_valid(token) and token is NoToken:
			return token
	return NoToken.new("no token came: expected its Base64 as a String, or its bytes")


func _rejoin() -> void:
	var token: Variant = await _fetch_token()
	if token is NoToken:
		native.refuse_token(token.reason)
	else:
		native.give_token(token)


func _notify() -> void:
	while _next_notice < _notices.size():
		_next_notice += 1
		_notices[_next_notice - 1].call()
	_notices.clear()
	_next_notice = 0


func _apply_events() -> void:
	for event: Array in native.poll():
		# Nearly all are updates, which are spared a call.
		if event[0] != Event.UPDATE:
			_apply(event)
			continue
		var actor: TroupeActor = actors[event[1]]
		var heard: Variant = actor._update(event[2])
		if heard:
			_notices.append(actor._announce_changes.bind(heard))
	if _has_player_changed and state == State.READY:
		_notices.append(_announce_player.bind(not _has_joined))
		_notices.append_array(_early_calls)
		_early_calls.clear()
		_has_joined = true
		_has_player_changed = false


func _apply(event: Array) -> void:
	match event[0]:
		Event.SPAWN:
			_spawn(event)
		Event.ROLE:
			actors[event[1]].net_role = event[2]
			actors[event[1]].is_owned = event[3]
			_notices.append(actors[event[1]].net_role_changed.emit)
		Event.REMOVE:
			_remove(actors.get(event[1]), event[2])
		Event.CALL:
			var notice := _announce_call.bind(actors[event[1]], event[2], event[3], event[4])
			(_notices if _has_joined else _early_calls).append(notice)
		Event.REPLY:
			_notices.append(_calls.take_reply.bind(event[1], event[2], event[3]))
		Event.PLAYER:
			player = event
			_has_player_changed = true
		Event.STATE:
			_change_state(State[event[1].to_upper()], event[2], event[3])
		Event.NEED_TOKEN:
			_notices.append(_rejoin)
		Event.SCHEMA:
			schema = Schema.new()
			schema.actors = actors
		Event.TYPE:
			schema.add_type(event[1], event[2], event[3], event[4], event[6], event[7])
		Event.CLASS:
			schema.add_class(event[1], event[2], event[3], event[4], event[5])
		Event.MESH_WANTED:
			mesh_cache.offer(native, event[1])
		Event.MESH_FETCHED:
			mesh_cache.store(native, event[1])


func _spawn(event: Array) -> void:
	var actor := TroupeActor.new()
	actor._native = native
	actor._calls = _calls
	actor._schema = schema
	actor._handle = event[1]
	actor._info = schema.classes[event[2]]
	actor._ancestry = schema.ancestry(actor._info.name)
	actor._packed = event[6]
	actor.server_class = actor._info.name
	actor.actor_id = event[3]
	actor.net_role = event[4]
	actor.is_owned = event[5]
	actors[actor._handle] = actor
	_notices.append(actor_spawned.emit.bind(actor))


func _remove(actor: TroupeActor, reason: StringName) -> void:
	if actor and not actor.is_removed:
		actor.is_removed = true
		_notices.append(_announce_removal.bind(actor, reason))


func _change_state(next: State, code: StringName, reason: String) -> void:
	if next == State.CLOSED:
		if not _has_joined and state != State.REJOINING and code != &"left":
			Errors.report(&"closed", "cannot join: " + reason)
		_close(code, reason)
		return
	if next == State.REJOINING:
		_has_joined = false
		_early_calls.clear()
	state = next
	_notices.append(state_changed.emit.bind(next))


func _close(code: StringName, reason: String) -> void:
	if state == State.CLOSED:
		return
	state = State.CLOSED
	_token_source = null
	_early_calls.clear()
	for actor: TroupeActor in actors.values():
		_remove(actor, &"closed")
	_notices.append(_calls.fail_all)
	_notices.append(state_changed.emit.bind(state))
	_notices.append(closed.emit.bind(code, reason))
	_notices.append(_join_ended.emit.bind({&"left": ERR_SKIP, &"timeout": ERR_TIMEOUT}.get(code, ERR_CANT_CONNECT)))


func _announce_player(has_just_joined: bool) -> void:
	if state == State.READY:
		player_changed.emit(has_just_joined)
	if state == State.READY:
		_join_ended.emit(OK)


func _announce_call(actor: TroupeActor, slot: int, packed: Array, reply_number: int) -> void:
	actor._announce_call(slot, packed, reply_number)


func _announce_removal(actor: TroupeActor, reason: StringName) -> void:
	actor.removed.emit(reason)
	actor_removed.emit(actor, reason)
	actors.erase(actor._handle)
	actor._release()
