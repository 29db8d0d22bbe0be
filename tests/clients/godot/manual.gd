extends "fixture.gd"
## Makes the two scenes as docs/clients/godot.md describes them, around its scripts, and plays.


func add(parent: Node, child: Node, name: String) -> Node:
	child.name = name
	parent.add_child(child)
	child.owner = parent
	return child


func run() -> void:
	var hero := Node3D.new()
	hero.set_script(load("res://hero.gd"))
	add(hero, Label3D.new(), "Label3D")
	var main := Node3D.new()
	main.set_script(load("res://main.gd"))
	client = add(main, TroupeClient.new(), "TroupeClient")
	client.scenes = {Hero = scene_of(hero)}
	root.add_child(main)

	await client.joined
	var node: Node3D = client.pawn.node
	press_key(KEY_RIGHT, true)
	await until(func() -> bool: return node.position.x > 3)
	press_key(KEY_W, true)
	await until(func() -> bool: return node.get_node("Label3D").text == "Waves: 1")
	await ticks(2)
