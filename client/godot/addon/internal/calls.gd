extends RefCounted
## RPCs in both directions.

const Errors := preload("errors.gd")
const Packer := preload("packer.gd")
const Schema := preload("schema.gd")

const REFUSALS: Dictionary[StringName, String] = {
	&"closed": "the connection closed first",
	&"denied": "the server refused it",
	&"full": "it was called more often than its RateLimit allows",
	&"invalid": "the server refused its arguments",
	&"not_found": "the server no longer has the actor",
	&"timeout": "no reply came in time",
}

## tr_status.
enum Status { DONE = 0, INVALID = 1, NOT_FOUND = 4 }


class Awaited:
	signal ended(status: StringName, result: Variant)


var _native: TroupeNative
var _awaited: Dictionary[int, Awaited]
var _last_tag := 0


func _init(native: TroupeNative) -> void:
	_native = native


func send(schema: Schema, handle: int, rpc: Schema.RpcInfo, name: String, args: Array) -> TroupeReply:
	if args.size() > rpc.parameters.size():
		var counts := [name, rpc.parameters.size(), args.size()]
		return Errors.reported_reply(&"invalid", "%s takes %d arguments, not %d" % counts)
	var packer := Packer.new(schema)
	packer.put_each(rpc.parameters, args, name + ": ")
	if packer.mistake:
		return Errors.reported_reply(&"type", packer.mistake)
	_last_tag = _last_tag % 0x7fffffff + 1
	if not _native.send_call(handle, rpc.slot, packer.bytes(), _last_tag):
		var cause: Array = _native.error()
		return Errors.reported_reply(cause[0], cause[1])

	var reply := TroupeReply.new()
	if rpc.result == null:
		return reply
	_awaited[_last_tag] = Awaited.new()
	var outcome: Array = await _awaited[_last_tag].ended
	if outcome[0] != &"ok":
		return Errors.failed_reply(outcome[0], "%s failed: %s" % [name, REFUSALS.get(outcome[0], outcome[0])])
	reply.value = schema.decode(rpc.result, outcome[1])
	return reply


func take_reply(tag: int, status: StringName, result: Variant) -> void:
	var awaited: Awaited = _awaited.get(tag)
	if _awaited.erase(tag):
		awaited.ended.emit(status, result)


func fail_all() -> void:
	for tag: int in _awaited.keys():
		take_reply(tag, &"closed", null)


## The connection that asked may have gone by the time the handler is done, and then nobody waits for the reply.
func answer(schema: Schema, rpc: Schema.RpcInfo, handler: Callable, args: Array, number: int) -> void:
	if not handler.is_valid():
		_native.send_reply(number, Status.NOT_FOUND, PackedByteArray())
		return
	var packer := Packer.new(schema)
	packer.put(rpc.result, await handler.callv(args), "the result of " + rpc.name)
	if not packer.mistake and _native.send_reply(number, Status.DONE, packer.bytes()):
		return
	var mistake: String = packer.mistake if packer.mistake else _native.error()[1]
	if _native.send_reply(number, Status.INVALID, PackedByteArray()):
		Errors.report(&"type", mistake)
