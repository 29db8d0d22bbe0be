extends Node3D

var item: StringName
var available: bool


func _process(delta: float) -> void:
	$Spinner.rotate_y(2 * delta)
	$Spinner/Medkit.visible = available and item == &"ITEM_MEDKIT"
	$Spinner/Cell.visible = available and item == &"ITEM_RAIL_CELL"
