extends "fixture.gd"
## Plays examples/godot by its input map, against the arena.


func run() -> void:
	var arena := await start()
	var fighter: Node3D = client.pawn.node
	expect(client.get_actors(&"Wall").all(func(wall: TroupeActor) -> bool: return wall.node.visible))
	expect_near(arena.view.aim(), fighter.basis.x)
	expect("You play for" in arena.hud.get_node("%News").text)

	var from := fighter.position
	press_key(KEY_W, true)
	await until(func() -> bool: return fighter.position.distance_to(from) > 2)
	press_key(KEY_W, false)
	expect_near(from.direction_to(fighter.position), arena.view.aim())

	await shoot()
	press_key(KEY_E, true)
	await until(func() -> bool: return "no medkit" in arena.hud.get_node("%News").text)
	for key: Key in [KEY_T, KEY_H, KEY_I, KEY_ENTER]:
		press_key(key, true)
		press_key(key, false)
		await process_frame
	await until(func() -> bool: return arena.hud.get_node("%News").text.ends_with(": HI"))
	expect(client.reads_input)
	client.leave()
	await process_frame
	await process_frame


func start() -> Node3D:
	var arena: Node3D = load("res://main.tscn").instantiate()
	root.add_child(arena)
	client = arena.client
	await until(func() -> bool: return not client.get_prediction().is_empty())
	return arena


## Waits for a bolt that was there before its actor, and is the same node once that has come.
func shoot() -> void:
	var guesses: Array[WeakRef] = []
	client.simulate_network(100)
	client.child_entered_tree.connect(func(node: Node) -> void:
		if node.scene_file_path.ends_with("bolt.tscn") and not node.actor:
			guesses.append(weakref(node)))
	Input.action_press(&"shoot")
	await until(guesses.any.bind(func(guess: WeakRef) -> bool: return guess.get_ref() and guess.get_ref().actor))
	Input.action_release(&"shoot")
