extends SceneTree
## What the tests share. A test is a method, and runs alone: godot --script FILE -- [METHOD] DATA_FOLDER.

const PATIENCE_MS := 60_000


## Keeps the errors that Godot would show. One in a script would leave a test hanging, so it ends the run.
class Errors:
	extends Logger
	var messages: Array[String]

	func _log_error(_in: String, _file: String, _line: int, code: String, why: String, _shown: bool, type: int,
			_traces: Array[ScriptBacktrace]) -> void:
		messages.append(why if why else code)
		if type == ERROR_TYPE_SCRIPT:
			Engine.get_main_loop().quit(1)


var client := TroupeClient.new()
var data_folder: String = OS.get_cmdline_user_args()[-1]

var _errors := Errors.new()
var _has_failed := false


func _initialize() -> void:
	OS.add_logger(_errors)
	client.mesh_folder = data_folder.path_join("godot-meshes")
	root.add_child(client)
	await process_frame
	var words := OS.get_cmdline_user_args()
	await call(words[0] if words.size() > 1 else "run")
	expect(_errors.messages, [])
	OS.remove_logger(_errors)
	if not _has_failed:
		print("passed")
	quit(int(_has_failed))


func fail(message: String) -> void:
	printerr("FAILED: ", message, "\n", Engine.capture_script_backtraces()[0].format())
	_has_failed = true
	quit(1)


func expect(actual: Variant, expected: Variant = true) -> void:
	if actual != expected:
		fail("%s is not %s" % [actual, expected])


func expect_near(actual: Variant, expected: Variant, within := 0.02) -> void:
	var distance: float = absf(actual - expected) if actual is float else actual.distance_to(expected)
	if not distance <= within:
		fail("%s is not within %s of %s" % [actual, within, expected])


## Since the last time, Godot has shown exactly one error, which holds that text.
func expect_error(text: String) -> void:
	if _errors.messages.size() != 1 or text not in _errors.messages[0]:
		fail("expected an error with %s, not %s" % [text, _errors.messages])
	_errors.messages.clear()


func take_error_count() -> int:
	var count := _errors.messages.size()
	_errors.messages.clear()
	return count


func until(condition: Callable) -> void:
	var deadline_ms := Time.get_ticks_msec() + PATIENCE_MS
	while not condition.call():
		if Time.get_ticks_msec() > deadline_ms:
			fail("gave up waiting")
		await process_frame


func ticks(count: int) -> void:
	var last := client.server_tick + count
	await until(func() -> bool: return client.server_tick >= last)


func join() -> TroupeActor:
	expect(await client.join_local(data_folder, "Ada", "", 77), OK)
	await until(func() -> bool: return not client.get_prediction().is_empty())
	return client.pawn


func press_key(key: Key, is_down: bool) -> void:
	var event := InputEventKey.new()
	event.keycode = key
	event.physical_keycode = key
	event.unicode = key if key < KEY_SPECIAL else 0
	event.pressed = is_down
	Input.parse_input_event(event)


func scene_of(node: Node, source := "") -> PackedScene:
	if source:
		var script := GDScript.new()
		script.source_code = "extends %s\n%s" % [node.get_class(), source]
		script.reload()
		node.set_script(script)
	var scene := PackedScene.new()
	scene.pack(node)
	node.free()
	return scene
