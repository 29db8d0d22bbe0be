extends "fixture.gd"
## What the add-on does beyond the conformance scenario. These run against the gallery, unless they say otherwise.

const VISITOR := """
var actor: TroupeActor
var lean: float
var numbers: Array[int]
var statue: TroupeActor
var had_actor_when_ready := false
func _ready() -> void:
	had_actor_when_ready = actor != null
"""


func carve(pawn: TroupeActor) -> TroupeActor:
	pawn.rpc("Carve")
	await until(func() -> bool: return pawn.statue != null)
	return pawn.statue


func hold(action: StringName, until_true: Callable) -> void:
	Input.action_press(action)
	await until(until_true)
	Input.action_release(action)


func test_scenes_are_spawned_filled_in_and_freed() -> void:
	client.scenes = {Visitor = scene_of(Node3D.new(), VISITOR), Statue = scene_of(Node3D.new())}
	var pawn := await join()
	var node := pawn.node
	expect([node.get_parent(), node.actor, node.had_actor_when_ready], [client, pawn, true])
	expect(client.controller.node, null)

	client.spawn_parent = Node3D.new()
	root.add_child(client.spawn_parent)
	var bust := await carve(pawn)
	var bust_node := bust.node
	expect([bust_node.get_parent(), node.statue], [client.spawn_parent, bust])
	expect(client.get_actors(&"Statue"), [bust])
	await until(func() -> bool: return bust_node.visible)
	expect_near(bust_node.position, node.position + Vector3(0, 2, 0))
	expect_near(bust.get_interpolated(&"polish"), 0.5)

	pawn.rpc("Count", 3)
	expect(await pawn.numbers_changed, [[0, 1, 2], []])
	expect(node.numbers, [0, 1, 2])
	pawn.rpc("Smash")
	expect(await client.actor_removed, [bust, &"destroyed"])
	await ticks(2)
	expect([is_instance_valid(bust_node), node.statue, bust.polish], [false, null, 0.5])


func test_3d_nodes_move_in_godots_axes_and_by_the_camera() -> void:
	client.scenes = {Visitor = scene_of(Node3D.new())}
	var pawn := await join()
	var node: Node3D = pawn.node
	node.scale = Vector3(1, 2, 3)
	client.set_look(Vector3.FORWARD)
	await hold(&"ui_up", func() -> bool: return node.position.length() > 1)
	expect_near(node.position.normalized(), Vector3.FORWARD)
	expect_near(node.basis.x, Vector3.FORWARD)
	await hold(&"ui_select", func() -> bool: return node.position.y > 0.3)
	await until(func() -> bool: return client.get_prediction().velocity == Vector3.ZERO)
	await until(func() -> bool: return pawn.location.distance_to(node.position) < 0.02)
	expect_near(node.scale, Vector3(1, 2, 3))

	var camera := Camera3D.new()
	root.add_child(camera)
	camera.look_at(Vector3(1, -1, 0))
	await hold(&"ui_up", func() -> bool: return client.get_prediction().velocity.length() > 4)
	expect_near(client.get_prediction().velocity.normalized(), Vector3.RIGHT)


func test_2d_nodes_move_in_pixels() -> void:
	client.scenes = {Visitor = scene_of(Node2D.new())}
	client.pixels_per_metre = 100
	var pawn := await join()
	var node: Node2D = pawn.node
	client.set_look(TroupeAxes.from_2d(Vector2.DOWN))
	await hold(&"ui_down", func() -> bool: return node.position.length() > 100)
	expect_near(node.position.normalized(), Vector2.DOWN)
	expect_near(node.rotation, PI / 2)
	expect_near(node.position.y, 100 * pawn.get_transform().origin.z)


func test_the_input_map_reaches_the_pawn_by_name_and_by_the_games_own_step() -> void:
	for action: StringName in [&"dash", &"lean_positive", &"lean_negative"]:
		InputMap.add_action(action)
	var pawn := await join()
	Input.action_press(&"lean_negative")
	await until(func() -> bool: return pawn.lean == -1)
	paused = true
	await until(func() -> bool: return pawn.lean == 0)
	paused = false
	await until(func() -> bool: return pawn.lean == -1)
	client.reads_input = false
	await until(func() -> bool: return pawn.lean == 0)
	client.reads_input = true

	pawn.rpc("LearnToDash")
	await until(func() -> bool: return not client.get_prediction().get("game_state", []).is_empty())
	Input.action_press(&"ui_right")
	await ticks(2)
	for is_pressed: bool in [true, false]:
		var tap := InputEventAction.new()
		tap.action = &"dash"
		tap.pressed = is_pressed
		Input.parse_input_event(tap)
	await until(func() -> bool: return client.get_prediction().velocity.x > 10)


func test_a_predicted_spawn_keeps_its_node_and_a_refused_one_loses_it() -> void:
	client.scenes = {Dart = scene_of(Node3D.new(), "var actor: TroupeActor")}
	var pawn := await join()
	client.simulate_network(150)
	await ticks(30)
	var hand: Vector3 = pawn.location + Vector3.UP
	var refused: Variant = client.predict_spawn(&"Dart", hand, Vector3(0, 0, -10))
	expect_near(refused.basis.x, Vector3.FORWARD)
	await refused.tree_exited

	# A stall of the machine between the guess and the call parts them, as it should.
	var node: Variant
	for attempt in 5:
		pawn.rpc("Throw")
		node = client.predict_spawn(&"Dart", hand, Vector3(10, 0, 0))
		expect([node.is_inside_tree(), node.position, node.actor], [true, hand, null])
		var guess: WeakRef = weakref(node)
		await until(func() -> bool: return not guess.get_ref() or guess.get_ref().actor != null)
		if is_instance_valid(node):
			break
		await until(func() -> bool: return client.get_child_count() == 0)
	expect([node.actor.node, client.get_child_count(), node.position.x > 1], [node, 1, true])


func test_a_handler_may_await_and_its_mistakes_reach_the_server() -> void:
	var pawn := await join()
	var quiz := func() -> String:
		pawn.rpc("Quiz", 4)
		return (await pawn.answer_changed)[0]
	expect(await quiz.call(), "not_found")
	pawn.set_rpc_handler(&"Double", func(number: int) -> int:
		await process_frame
		return 2 * number)
	expect(await quiz.call(), "8")
	pawn.set_rpc_handler(&"Double", func(_number: int) -> String: return "eight")
	expect(await quiz.call(), "invalid")
	expect_error('the result of Double is "eight"; expected int32')


func test_mistakes_are_errors_that_name_their_cause() -> void:
	client.scenes = {Vistor = scene_of(Node.new())}
	var pawn := await join()
	expect_error("the server has no class Vistor")
	var freed := Node.new()
	freed.free()
	var sample: Dictionary = pawn.kept
	var mistakes := [
		[["Cont"], "Visitor has no Server RPC Cont"],
		[["Shown", sample], "Visitor has no Server RPC Shown"],
		[["Count", 1, 2], "Visitor.Count takes 1 arguments, not 2"],
		[["Count", 1.5], "Visitor.Count: more is 1.5; expected int32"],
		[["Count", 1 << 40], "more"],
		[["Count", freed], "expected int32"],
		[["Measure"], "text is missing"],
		[["Keep", {}], "value.flag is <null>; expected bool"],
		[["Keep", sample.merged({flog = 1})], '"flog", which is not a member of Everything'],
		[["Keep", sample.merged({style = "GOTHIC"}, true)], "expected one of STYLE_PLAIN, STYLE_BAROQUE"],
		[["Keep", sample.merged({pair = [1, 2, 3]}, true)], "pair"],
		[["Keep", sample.merged({favourite = pawn}, true)], "expected a Statue, not a Visitor"],
		[["Keep", sample.merged({favourite = root}, true)], "value.favourite is of type Object"],
		[["Keep", sample.merged({place = Vector2.ONE}, true)], "value.place is of type Vector2; expected tr_vec3"],
	]
	for mistake: Array in mistakes:
		var reply: TroupeReply = await pawn.rpc.callv(mistake[0])
		expect(reply.error != OK and mistake[1] in reply.message)
		expect_error(mistake[1])
	expect(pawn.get_value(&"helth"), null)
	expect_error("Visitor has no replicated property helth")
	expect(pawn.get_interpolated(&"lean"), 0.0)
	expect_error("Interpolate")
	expect(pawn.set_rpc_handler(&"Shown", print), ERR_DOES_NOT_EXIST)
	expect_error("Visitor has no Client RPC Shown with a result")
	expect(client.set_move(Vector3(NAN, 0, 0)), ERR_PARAMETER_RANGE_ERROR)
	expect_error("finite")
	expect(client.predict_spawn(&"Dirt", Vector3.ZERO, Vector3.ONE), null)
	expect_error("Dirt")

	client.scenes = {Statue = scene_of(Node.new(), "var polish: String")}
	await carve(pawn)
	expect_error("the variable polish in the scene for Bust is of type String, but the server's is float")
	expect((await pawn.rpc("Keep", sample)).value, sample)


func test_a_failed_join_says_why_and_the_next_works() -> void:
	var reasons := []
	client.closed.connect(func(_code: StringName, reason: String) -> void: reasons.append(reason))
	expect(await client.join_local(data_folder.path_join("absent")), ERR_INVALID_PARAMETER)
	expect_error("is trouped running with that data folder?")
	for token: Variant in ["not a token", PackedByteArray([1, 2]), "", 5, null, Callable()]:
		expect(await client.join(token), ERR_INVALID_PARAMETER)
		expect_error("token")
	expect(await client.join_local(data_folder, "", "nowhere"), ERR_CANT_CONNECT)
	expect_error("nowhere")
	expect(reasons.size(), 8)

	client.join_local(data_folder)
	var token := func() -> String:
		await process_frame
		return TroupeNative.new().mint_local_token(data_folder, 5, "", "")[0]
	expect(await client.join(token), OK)
	expect([client.client_id, reasons.size()], [5, 9])


func test_a_closed_client_and_its_actors_stay_safe_to_use() -> void:
	expect([client.pawn, client.get_actors(), client.get_stats(), client.server_tick], [null, [], {}, 0.0])
	expect(client.set_jump(true), ERR_UNAVAILABLE)
	expect(client.predict_spawn(&"Dart", Vector3.ZERO, Vector3.ONE), null)
	client.scenes = {Visitor = scene_of(Node3D.new())}
	var pawn := await join()
	var replies := []
	(func() -> void: replies.append(await pawn.rpc("Count"))).call()
	client.leave()
	expect([client.state, replies[0].error, client.pawn], [TroupeClient.State.CLOSED, ERR_CONNECTION_ERROR, null])
	expect([pawn.is_removed, pawn.numbers, pawn.player_state == null], [true, [], true])
	expect(pawn.get_transform() is Transform3D)
	expect((await pawn.rpc("Count")).error, ERR_DOES_NOT_EXIST)
	expect_error("the actor has been removed")
	client.set_move(Vector3.RIGHT)
	await process_frame
	await process_frame
	expect(client.get_child_count(), 0)

	var again := await join()
	(func() -> void: replies.append(await again.rpc("Count"))).call()
	client.free()
	expect([replies[1].error, again.is_removed], [ERR_CONNECTION_ERROR, true])


func test_a_listener_may_free_nodes_leave_join_and_free_the_client() -> void:
	client.scenes = {Visitor = scene_of(Node3D.new(), VISITOR), Statue = scene_of(Node2D.new())}
	client.actor_spawned.connect(func(actor: TroupeActor) -> void:
		if actor.is_a(&"Statue"):
			actor.node.free())
	var pawn := await join()
	await carve(pawn)
	pawn.property_changed.connect(func(_name: StringName, _value: Variant, _old: Variant) -> void:
		if is_instance_valid(pawn.node):
			pawn.node.free())
	for count in 2:
		pawn.rpc("Count")
		await pawn.numbers_changed
	pawn.rpc("Smash")
	await client.actor_removed

	var second := await join()
	expect([pawn.is_removed, second.is_removed, second.node.actor], [true, false, second])
	client.closed.connect(client.join_local.bind(data_folder).unbind(2), CONNECT_ONE_SHOT)
	second.rpc("Count")
	await second.numbers_changed
	client.leave()
	await client.joined

	var third := client.pawn
	third.rpc("Count")
	await third.numbers_changed
	client.free()
	expect(third.is_removed)
	await process_frame

	client = TroupeClient.new()
	root.add_child(client)
	expect(await client.join_local(data_folder), OK)
	client.free()
	await process_frame


func test_actors_that_refer_to_each_other_are_freed() -> void:
	var pawn := await join()
	expect(pawn.owner.pawn, pawn)
	pawn.lean_changed.connect(func(_value: float, _old: float) -> void: print(pawn))
	pawn.set_rpc_handler(&"Double", func(_number: int) -> int: return pawn.numbers.size())
	var held := [weakref(pawn), weakref(pawn._native)]
	await process_frame
	client.free()
	pawn = null
	await process_frame
	expect(held.map(func(weak: WeakRef) -> Variant: return weak.get_ref()), [null, null])


func test_the_engines_own_types_survive_both_ways() -> void:
	await join()
	var schema := client._session.schema
	var turn := TroupeAxes.basis(90, 30, 0)
	expect_near(turn.x, Vector3(0, 0.5, -0.866))
	expect_near(TroupeAxes.basis(0, 0, 90) * TroupeAxes.vector(0, 1, 0), Vector3.UP)
	expect_near(TroupeAxes.server_angles(TroupeAxes.basis(10, 20, 30)), Vector3(20, 10, 30))

	var packer := preload("res://addons/troupe/internal/packer.gd").new(schema)
	var transform := Transform3D(turn * Basis.from_scale(Vector3(2, 3, 4)), Vector3(5, 6, 7))
	packer.put("tr_transform", transform, "it")
	var numbers := []
	var bytes := StreamPeerBuffer.new()
	bytes.big_endian = true
	bytes.data_array = packer.bytes()
	while bytes.get_available_bytes():
		if bytes.get_u8() == packer.Tag.ARRAY:
			bytes.get_u32()
		else:
			numbers.append(roundi(bytes.get_double()))
	expect(numbers, [5, -7, 6, 30, 90, 0, 2, 4, 3])
	expect(schema.decode("tr_transform", [[5, -7, 6], [30, 90, 0], [2, 4, 3]]).is_equal_approx(transform))


## Against the hills.
func level_is_drawn_and_its_meshes_are_cached() -> void:
	var level := TroupeLevel3D.new()
	level.client = client
	root.add_child(level)
	for fetched: float in [2, 0]:
		await join()
		await until(func() -> bool: return level.get_child_count() == 2)
		expect(client.get_stats().fetched_meshes, fetched)
		var boxes := level.get_children().map(func(drawn: Node3D) -> AABB: return drawn.transform * drawn.get_aabb())
		var stairs: AABB = boxes[0] if boxes[0].size.x < boxes[1].size.x else boxes[1]
		expect_near(stairs.position, Vector3(3, 0, -4))
		expect_near(stairs.size, Vector3(4.2, 2.4, 8))
		client.leave()
		await until(func() -> bool: return level.get_child_count() == 0)


## Against a level with a tilted bust. The test hides the pawn when it is asked to.
func placed_actors_are_turned_and_hidden() -> void:
	client.scenes = {Statue = scene_of(Node3D.new()), Visitor = scene_of(Node2D.new())}
	var pawn := await join()
	await until(func() -> bool: return pawn.node.visible and client.get_actors(&"Bust"))
	pawn.rpc("Report", "hide " + pawn.actor_id)
	await until(func() -> bool: return not pawn.node.visible)
	var node: Node3D = client.get_actors(&"Bust")[0].node
	expect_near(node.position, Vector3(1, 3, -2))
	for axis in 3:
		expect_near(node.basis[axis], TroupeAxes.basis(40, 20, 70)[axis])
		expect_near(node.basis[axis], client.get_actors(&"Bust")[0].rotation[axis])


## Against the arena.
func level_shapes_lie_where_their_actors_do() -> void:
	var level := TroupeLevel3D.new()
	level.client = client
	root.add_child(level)
	await join()
	var is_drawn := func(wall: TroupeActor) -> bool:
		var at: Variant = wall.get_transform()
		return at != null and level.get_children().any(func(drawn: MeshInstance3D) -> bool:
			return drawn.position.distance_to(at.origin) < 0.1 and drawn.mesh.size.is_equal_approx(wall.size.abs()))
	await until(func() -> bool: return client.get_actors(&"Wall").all(is_drawn))
	for platform in client.get_actors(&"Platform"):
		var from: Vector3 = platform.location
		await until(func() -> bool: return platform.get_transform().origin.distance_to(from) > 0.5)
		await create_timer(0).timeout
		expect(is_drawn.call(platform))
