class_name ArenaHud
extends CanvasLayer
## The score, the fighter's state, and what the server and other players have said.

const NEWS_MAX := 6
const LEADERS_MAX := 5
const SIGHT_DISTANCE := 20.0

@export var client: TroupeClient
@export var view: ArenaView

var _news: PackedStringArray


func _ready() -> void:
	client.joined.connect(_listen)
	client.closed.connect(func(_code: StringName, reason: String) -> void: %Banner.text = reason)
	%Chat.text_submitted.connect(_say)
	%Chat.editing_toggled.connect(_set_typing)


func _process(_delta: float) -> void:
	if client.state == TroupeClient.State.REJOINING:
		%Banner.text = "Rejoining..."
	if not client.pawn or not client.game_state:
		return
	var stats := client.get_stats()
	%Network.text = "Ping %d ms   Actors %d   Corrections %d" % [stats.rtt_ms, stats.replicas, stats.corrections]
	_show_round(client.game_state, stats.tick_hz)
	_show_fighter(client.pawn)
	_show_leaders()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"chat"):
		_set_typing(true)
		%Chat.grab_focus()
		get_viewport().set_input_as_handled()


func tell(line: String) -> void:
	_news.append(line)
	_news = _news.slice(-NEWS_MAX)
	%News.text = "\n".join(_news)


func _listen() -> void:
	client.controller.Notice.connect(tell)
	client.game_state.Chat.connect(func(speaker: String, text: String) -> void: tell("%s: %s" % [speaker, text]))


func _set_typing(is_typing: bool) -> void:
	%Chat.visible = is_typing
	client.reads_input = not is_typing


func _say(text: String) -> void:
	%Chat.clear()
	_set_typing(false)
	if text and client.controller:
		client.controller.rpc(&"Say", text)


func _show_round(round_state: TroupeActor, tick_hz: float) -> void:
	var left_s := maxf(0, (round_state.round_end_tick - client.server_tick) / tick_hz)
	%Clock.text = "%d:%02d" % [left_s / 60, fmod(left_s, 60)]
	%RedKills.text = str(round_state.team_kills[0])
	%BlueKills.text = str(round_state.team_kills[1])


func _show_fighter(fighter: TroupeActor) -> void:
	%Banner.text = "" if fighter.health else "You are down"
	%Health.value = fighter.health
	var carried: Dictionary = fighter.inventory
	%Items.text = "Medkits %d      Rail cells %d" % [carried.get(&"ITEM_MEDKIT", 0), carried.get(&"ITEM_RAIL_CELL", 0)]
	var target := view.eyes() + view.aim() * SIGHT_DISTANCE
	%Sight.position = get_viewport().get_camera_3d().unproject_position(target) - %Sight.size / 2


func _show_leaders() -> void:
	var scores := client.get_actors(&"ArenaScore")
	scores.sort_custom(func(a: TroupeActor, b: TroupeActor) -> bool: return a.player_score > b.player_score)
	%Leaders.clear()
	for score: TroupeActor in scores.slice(0, LEADERS_MAX):
		%Leaders.push_color(Teams.COLORS[score.team])
		# Players choose their names, so those are added as text and never as markup.
		%Leaders.add_text("%s   %d\n" % [score.player_name, score.player_score])
		%Leaders.pop()
