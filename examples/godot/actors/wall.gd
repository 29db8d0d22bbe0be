extends Node3D
## A wall, a platform or a door. Its body is only there to keep the camera out.

const TRIMS := {Wall = Color("55e6d0"), Platform = Color("c08bff"), Door = Color("ffb347")}

var actor: TroupeActor
var size: Vector3:
	set(value):
		size = value.abs()
		$Box.mesh.size = size
		$Box.material_override.set_shader_parameter(&"size", size)
		$Box/Body/Shape.shape.size = size
var open: bool


func _ready() -> void:
	$Box.material_override.set_shader_parameter(&"trim", TRIMS[actor.server_class])


func _process(delta: float) -> void:
	$Box.position.y = move_toward($Box.position.y, 0.05 - size.y if open else 0.0, 12 * delta)
