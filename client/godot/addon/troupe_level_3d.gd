class_name TroupeLevel3D
extends Node3D
## Draws the shapes and meshes that the player's pawn collides with, as the server sent them.
##
## It shows a level before the game has art for it, or where the art and the collision differ. Only a client that
## predicts is sent them.

# The fields of a shape, from tr_flat_level_shapes.
enum { _ID, _ORIGIN, _AXES, _HALF_EXTENTS, _RADIUS, _CARRIER, _MESH_HASH, _MESH_SCALE }

@export var client: TroupeClient
## Meshes have two sides, so one of your own should not cull.
@export var material: Material

var _native: TroupeNative
var _revision := 0
var _instances: Dictionary[int, MeshInstance3D]
# By hash, or by dimensions.
var _meshes: Dictionary[Variant, Mesh]


func _init() -> void:
	physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF


func _process(_delta: float) -> void:
	var is_ready := is_instance_valid(client) and client.state == TroupeClient.State.READY
	var native := client._session.native if is_ready else null
	var revision: int = native.level_revision() if native else 0
	if native != _native or revision != _revision:
		_native = native
		_revision = revision
		_rebuild(native.level_shapes(false) if native else [])
	elif native:
		for shape: Array in native.level_shapes(true):
			if is_instance_valid(_instances.get(shape[_ID])):
				_instances[shape[_ID]].transform = _transform_of(shape)


func _rebuild(shapes: Array) -> void:
	if not material:
		material = StandardMaterial3D.new()
		material.cull_mode = BaseMaterial3D.CULL_DISABLED
	var old_instances := _instances
	var old_meshes := _meshes
	_instances = {}
	_meshes = {}
	for shape: Array in shapes:
		var key: Variant = shape[_MESH_HASH] if shape[_MESH_HASH] else [shape[_HALF_EXTENTS], shape[_RADIUS]]
		if key not in _meshes:
			_meshes[key] = old_meshes[key] if key in old_meshes else _make_mesh(shape)
		var instance := _reuse(old_instances, shape[_ID])
		instance.mesh = _meshes[key]
		instance.material_override = material
		instance.transform = _transform_of(shape)
		_instances[shape[_ID]] = instance
	for instance: Variant in old_instances.values():
		if is_instance_valid(instance):
			instance.queue_free()


func _reuse(old_instances: Dictionary, id: int) -> MeshInstance3D:
	var instance: Variant = old_instances.get(id)
	old_instances.erase(id)
	if not is_instance_valid(instance):
		instance = MeshInstance3D.new()
		add_child(instance)
	return instance


static func _vector(numbers: Array) -> Vector3:
	return TroupeAxes.vector(numbers[0], numbers[1], numbers[2])


static func _transform_of(shape: Array) -> Transform3D:
	var axes: Array = shape[_AXES]
	var by: Array = shape[_MESH_SCALE]
	var turn := Basis(_vector(axes[0]) * by[0], _vector(axes[2]) * by[2], -_vector(axes[1]) * by[1])
	return Transform3D(turn, _vector(shape[_ORIGIN]))


func _make_mesh(shape: Array) -> Mesh:
	if shape[_MESH_HASH]:
		return _make_triangles(shape[_MESH_HASH])
	var half := _vector(shape[_HALF_EXTENTS]).abs()
	var radius: float = shape[_RADIUS]
	if half.x == 0 and half.z == 0:
		var capsule := CapsuleMesh.new()
		capsule.radius = radius
		capsule.height = 2 * (half.y + radius)
		return capsule
	var box := BoxMesh.new()
	box.size = 2 * (half + Vector3.ONE * radius)
	return box


func _make_triangles(mesh_hash: String) -> Mesh:
	var numbers: PackedFloat32Array = _native.mesh_vertices(mesh_hash).to_float32_array()
	var indices: PackedInt32Array = _native.mesh_indices(mesh_hash).to_int32_array()
	# Godot's front faces are the clockwise ones.
	indices.reverse()
	var surface := SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	surface.set_smooth_group(-1)
	for index in indices:
		surface.add_vertex(TroupeAxes.vector(numbers[3 * index], numbers[3 * index + 1], numbers[3 * index + 2]))
	surface.generate_normals()
	return surface.commit()
