extends Node3D
## Its class comes from a node graph, which makes no difference here.

const SPIKES := 9

var armed: bool


func _ready() -> void:
	for i in SPIKES:
		var spike: Node3D = $Spikes/Spike.duplicate()
		spike.position += Vector3(1.3, 0, 0).rotated(Vector3.UP, TAU * i / SPIKES)
		$Spikes.add_child(spike)


func _process(delta: float) -> void:
	$Spikes.position.y = move_toward($Spikes.position.y, -0.7 if armed else 0.0, 6 * delta)
