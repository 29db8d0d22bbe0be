extends Node3D
## The arena's client. It joins the server whose data folder is given after "--", or else that of `make run`.
##
## Walking, jumping and the rail gun need no code: the client node reads them from the input map.

## As the server's fighter.c has them. The reload is a little longer, so that the server is always ready.
const BOLT_SPEED := 25.0
const BOLT_RADIUS := 0.1
const MUZZLE_DISTANCE := 0.6
const RELOAD_MS := 470

var _reloaded_ms := 0

@onready var client: TroupeClient = $Client
@onready var view: ArenaView = $View
@onready var hud: ArenaHud = $Hud


func _ready() -> void:
	var words := OS.get_cmdline_user_args()
	client.join_local(words[0] if words else "../../troupe-data", "Guest %d" % randi_range(1, 99))


func _process(_delta: float) -> void:
	if not client.pawn or not client.reads_input:
		return
	if Input.is_action_pressed(&"shoot") or Input.is_action_just_pressed(&"shoot"):
		_shoot()
	if Input.is_action_just_pressed(&"heal"):
		_heal()


## Each shot is one press, so the bolt that is predicted here and the server's belong to the same input.
func _shoot() -> void:
	if client.pawn.health == 0 or Time.get_ticks_msec() < _reloaded_ms:
		return
	_reloaded_ms = Time.get_ticks_msec() + RELOAD_MS
	client.set_action("Fire", true)
	client.set_action("Fire", false)
	var muzzle := view.eyes() + view.aim() * MUZZLE_DISTANCE
	var bolt := client.predict_spawn(&"Bolt", muzzle, view.aim() * BOLT_SPEED, 0, BOLT_RADIUS)
	if bolt:
		bolt.team = client.pawn.team


func _heal() -> void:
	var reply := await client.pawn.rpc(&"UseMedkit")
	if reply.error == OK:
		hud.tell("You feel better" if reply.value else "You have no medkit, or no need of one")
