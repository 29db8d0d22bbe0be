## Troupe's statuses as Godot's errors.

const BY_STATUS: Dictionary[StringName, Error] = {
	&"ok": OK,
	&"invalid": ERR_INVALID_PARAMETER,
	&"type": ERR_INVALID_DATA,
	&"range": ERR_PARAMETER_RANGE_ERROR,
	&"not_found": ERR_DOES_NOT_EXIST,
	&"denied": ERR_UNAUTHORIZED,
	&"limit": ERR_OUT_OF_MEMORY,
	&"full": ERR_BUSY,
	&"state": ERR_UNAVAILABLE,
	&"timeout": ERR_TIMEOUT,
	&"closed": ERR_CONNECTION_ERROR,
}


## For a mistake of the game's own: shows it in the debugger.
static func report(status: StringName, message: String) -> Error:
	push_error("Troupe: " + message)
	return BY_STATUS.get(status, FAILED)


## The same for a native call that did not work. Having no pawn or connection just now is not a mistake.
static func check(native: TroupeNative, worked: bool) -> Error:
	if worked:
		return OK
	var cause: Array = native.error()
	return ERR_UNAVAILABLE if cause[0] == "state" else report(cause[0], cause[1])


static func failed_reply(status: StringName, message: String) -> TroupeReply:
	var reply := TroupeReply.new()
	reply.error = BY_STATUS.get(status, FAILED)
	reply.status = status
	reply.message = message
	return reply


static func reported_reply(status: StringName, message: String) -> TroupeReply:
	report(status, message)
	return failed_reply(status, message)
