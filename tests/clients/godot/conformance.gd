extends "fixture.gd"
## The scenario of tests/clients/conformance.

const SAMPLE := {
	"flag": true, "tiny": -128, "octet": 255, "small": 65535, "whole": -2147483648, "natural": 4294967295,
	"large": -9223372036854775807 - 1, "huge": ~0, "real": 0.25, "precise": 0.1,
	"text": "\ufeffé🎭<b>", "name": &"hall", "caption": "Hall", "style": &"STYLE_BAROQUE",
	"place": Vector3(1, 0.5, 2), "pair": [-1, 2], "plaques": [{"title": "Dawn", "year": 1650}],
	"counts": {&"STYLE_BAROQUE": 2, &"STYLE_PLAIN": 1}, "tags": ["b", "a"], "favourite": null, "kind": &"Bust",
}

var pawn: TroupeActor
var bust: TroupeActor


func run() -> void:
	await arrive()
	await carve()
	await keep()
	await rearrange()
	await grow()
	await call_both_ways()
	await smash()
	await misuse()
	await lean()
	await walk()
	await rejoin()
	await pawn.rpc("Measure", "done")
	client.leave()


func report(...words: Array) -> void:
	pawn.rpc("Report", " ".join(words))


func arrive() -> void:
	expect(await client.join_local(data_folder, "", "", 77), OK)
	client.simulate_network(60)
	pawn = client.pawn
	var welcome: String = await client.controller.Welcome
	report("join", pawn.server_class, pawn.net_role == TroupeActor.Role.AUTONOMOUS, welcome)


func carve() -> void:
	pawn.rpc("Carve")
	await until(func() -> bool: return pawn.statue != null)
	bust = pawn.statue
	report("reference", bust.server_class, bust.polish, bust.attach_parent == pawn, bust.is_owned)


func keep() -> void:
	var sample := SAMPLE.merged({"favourite": bust}, true)
	var shown := []
	pawn.Shown.connect(shown.append)
	var reply := await pawn.rpc("Keep", sample)
	await until(func() -> bool: return shown and pawn.kept.flag)
	var is_sample := is_same_value.bind(sample)
	report("values", is_sample.call(reply.value), is_sample.call(shown[0]), is_sample.call(pawn.kept))


## A set has no order.
func is_same_value(a: Dictionary, b: Dictionary) -> bool:
	return a.merged({"tags": sorted(a.tags)}, true) == b.merged({"tags": sorted(b.tags)}, true)


func sorted(items: Array) -> Array:
	var copy := items.duplicate()
	copy.sort()
	return copy


func rearrange() -> void:
	pawn.rpc("Rearrange")
	var kept: Dictionary = (await pawn.kept_changed)[0]
	var plaques: Array = kept.plaques.map(func(plaque: Dictionary) -> String: return "{title}:{year}".format(plaque))
	report("containers", ",".join(plaques), kept.counts.size(), kept.counts.STYLE_BAROQUE, ",".join(sorted(kept.tags)))


func grow() -> void:
	var reply := await pawn.rpc("Count", 5000)
	await until(func() -> bool: return pawn.numbers.size() == 5000)
	report("growth", reply.value, pawn.numbers[-1])


func call_both_ways() -> void:
	var long := await pawn.rpc("Measure", "é".repeat(15000))
	var empty := await pawn.rpc("Measure", "")
	pawn.set_rpc_handler("Double", func(number: int) -> int: return 2 * number)
	pawn.rpc("Quiz", 21)
	await until(func() -> bool: return pawn.answer != "")
	report("calls", long.value, empty.status, pawn.answer)


func smash() -> void:
	pawn.rpc("Smash")
	var reason: StringName = await bust.removed
	await ticks(2)
	report("removal", reason, pawn.statue == null, pawn.kept.favourite == null)


func misuse() -> void:
	var count := await pawn.rpc("Count", 0)
	var dosh := client.set_action("Dosh", true)
	var call := await pawn.rpc("Keep", SAMPLE.merged({"favourite": bust}, true))
	report("misuse", count.error == ERR_PARAMETER_RANGE_ERROR, dosh == ERR_DOES_NOT_EXIST, call.error != OK)
	expect(take_error_count(), 3)


func lean() -> void:
	client.set_axis("Lean", -1)
	await until(func() -> bool: return pawn.lean != 0)
	report("input", int(pawn.lean))


func walk() -> void:
	await until(func() -> bool: return not client.get_prediction().is_empty())
	var outcome: Array
	for attempt in 10:
		outcome = await walk_circle()
		if outcome[1] == 0:
			break
	report("walk", outcome[0], outcome[1])


func walk_circle() -> Array:
	var before := client.get_stats()
	var was_ahead := false
	var t := 0.0
	while t < 60:
		client.set_move(TroupeAxes.vector(cos(t / 9), sin(t / 9), 0) if t < 45 else Vector3.ZERO)
		client.set_look(TroupeAxes.basis(7.3 * minf(t, 45), 0, 0).x)
		client.set_jump(t >= 10 and t <= 12)
		await process_frame
		was_ahead = was_ahead or pawn.get_transform().origin.distance_to(pawn.location) > 0.05
		t = client.get_stats().predicted_ticks - before.predicted_ticks
	return [was_ahead, int(client.get_stats().corrections - before.corrections)]


func rejoin() -> void:
	var old := pawn
	var client_id := client.client_id
	var removals := []
	old.removed.connect(removals.append)
	report("restart")
	await client.joined
	pawn = client.pawn
	report("rejoin", client.client_id == client_id, removals.size() == 1, (await pawn.rpc("Measure", "back")).value)
