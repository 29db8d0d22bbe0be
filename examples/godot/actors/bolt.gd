extends Node3D
## The player's own bolts begin as predicted spawns, whose `actor` is null until the server's arrives.

var actor: TroupeActor
var team: StringName:
	set(value):
		team = value
		$Tail/Streak.material_override.albedo_color = Teams.COLORS[team]


func _ready() -> void:
	create_tween().tween_property($Tail, "scale:x", 1.0, 0.1)
