extends RefCounted
## Keeps the level's meshes in files, so that each is fetched from the server once. A file that cannot be read or
## written only means that its mesh is fetched again.

## Or "" for no cache.
var folder := ""


func offer(native: TroupeNative, mesh_hash: String) -> void:
	if folder and FileAccess.file_exists(_path_of(mesh_hash)):
		native.add_mesh(FileAccess.get_file_as_bytes(_path_of(mesh_hash)))


func store(native: TroupeNative, mesh_hash: String) -> void:
	if not folder or DirAccess.make_dir_recursive_absolute(folder) != OK:
		return
	var file := FileAccess.open(_path_of(mesh_hash), FileAccess.WRITE)
	if file:
		file.store_buffer(native.mesh_bytes(mesh_hash))


func _path_of(mesh_hash: String) -> String:
	return folder.path_join(mesh_hash + ".mesh")
