extends Node3D
## The client sets each variable that is named after one of the server's properties, and `actor`.

const RailTrail := preload("rail_trail.tscn")
const FULL_HEALTH := 100.0

var actor: TroupeActor
var team: StringName
var health: int
var player_state: TroupeActor


func _ready() -> void:
	actor.RailFired.connect(_draw_rail)
	$Tag.visible = not actor.is_owned


func _process(_delta: float) -> void:
	var color := Teams.COLORS[team]
	$Body.material_override.albedo_color = color
	$Tag/Name.text = player_state.player_name if player_state else ""
	$Tag/Health.modulate = color
	$Tag/Health.region_rect.size.x = $Tag/Health.texture.get_width() * health / FULL_HEALTH


func _draw_rail(from: Vector3, to: Vector3) -> void:
	if from.is_equal_approx(to):
		return
	var trail: Node3D = RailTrail.instantiate()
	add_sibling(trail)
	trail.look_at_from_position(from.lerp(to, 0.5), to)
	trail.scale.z = from.distance_to(to)
	var fade := trail.create_tween()
	fade.tween_property(trail, "scale", Vector3(0.01, 0.01, trail.scale.z), 0.5)
	fade.tween_callback(trail.queue_free)
