class_name ArenaView
extends SpringArm3D
## A camera over the fighter's shoulder. The mouse turns it, and the fighter aims where it looks.

const EYE_HEIGHT := 1.6
const SHOULDER := Vector3(1.1, 2.0, 0)
const RADIANS_PER_PIXEL := 0.003
const PITCH_MAX := 1.2

@export var client: TroupeClient


func _ready() -> void:
	client.turned.connect(face)


func _process(_delta: float) -> void:
	if client.pawn:
		position = eyes() + basis * SHOULDER


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		rotation.y -= event.screen_relative.x * RADIANS_PER_PIXEL
		rotation.x = clampf(rotation.x - event.screen_relative.y * RADIANS_PER_PIXEL, -PITCH_MAX, PITCH_MAX)
		client.set_look(aim())


func face(direction: Vector3) -> void:
	basis = Basis.looking_at(direction)
	client.set_look(direction)


func aim() -> Vector3:
	return -basis.z


func eyes() -> Vector3:
	return client.pawn.node.position + Vector3.UP * EYE_HEIGHT
