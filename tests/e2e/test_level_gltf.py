"""`troupe level import` on glTF and height maps."""

import json
import math
import random
import struct
import zlib

import pytest

from harness import TROUPE, assert_fails, run
from level_files import CUBE_CORNERS, Gltf, bounds, imported, png, top_at, try_import

SQUARE = [(0, 1, 0), (0, 1, 2), (4, 1, 0), (4, 1, 2)]
SQUARE_INDICES = [0, 1, 2, 2, 1, 3]


def assert_is_the_square(triangles):
    assert len(triangles) == 2 and bounds(triangles) == [0, -2, 1, 4, 0, 1]
    assert all(top_at(triangles, x, y) == 1 for x, y in ((0.2, -1), (3.8, -1), (2, -0.1), (2, -1.9)))
    assert all((b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]) for a, b, c in triangles), "faces down"


def sparse(file, is_over_zeros):
    changed = [0, 1, 2, 3] if is_over_zeros else [1, 3]
    accessor = file.accessor([(9, 9, 9) if i in changed else at for i, at in enumerate(SQUARE)], sparse={
        "count": len(changed), "indices": {"bufferView": file.view(bytes(changed)), "componentType": 5121},
        "values": {"bufferView": file.view(b"".join(struct.pack("<3f", *SQUARE[i]) for i in changed))}})
    if is_over_zeros:
        del file.json["accessors"][accessor]["bufferView"]
    return file.mesh(accessor, SQUARE_INDICES)


def morphed(file):
    mesh = file.mesh([(x, 0, z) for x, _, z in SQUARE], SQUARE_INDICES,
                     targets=[{"POSITION": file.accessor([(0, 4, 0)] * 4)}])
    file.json["meshes"][mesh]["weights"] = [0.25]
    return mesh


def with_lines_and_decoration(file):
    meshes = [file.mesh(SQUARE, SQUARE_INDICES), file.mesh(CUBE_CORNERS, mode=1),
              file.mesh(CUBE_CORNERS[:3], extras={"collision": False})]
    return file.add("meshes", {"primitives": [file.json["meshes"][mesh]["primitives"][0] for mesh in meshes]})


SQUARES = {
    "bytes": lambda file: file.mesh(SQUARE, SQUARE_INDICES, "B"),
    "shorts": lambda file: file.mesh(SQUARE, SQUARE_INDICES, "H"),
    "ints": lambda file: file.mesh(SQUARE, SQUARE_INDICES, "I"),
    "no indices": lambda file: file.mesh([SQUARE[i] for i in SQUARE_INDICES]),
    "strip": lambda file: file.mesh(SQUARE, mode=5),
    "strip with restarts": lambda file: file.mesh(SQUARE, [0, 1, 2, 2, 2, 2, 2, 1, 3], mode=5),
    "fan": lambda file: file.mesh(SQUARE, [0, 1, 3, 2], mode=6),
    "interleaved": lambda file: file.mesh(file.accessor(SQUARE, padding=20), SQUARE_INDICES),
    "quantized": lambda file: file.mesh(file.accessor(SQUARE, "h", padding=2), SQUARE_INDICES),
    "sparse": lambda file: sparse(file, False),
    "sparse over zeros": lambda file: sparse(file, True),
    "morphed": morphed,
    "several primitives": with_lines_and_decoration,
}


@pytest.mark.parametrize("form", SQUARES)
def test_every_way_to_store_triangles_gives_the_same_ones(tmp_path, form):
    file = Gltf()
    file.node("Floor", mesh=SQUARES[form](file))
    assert_is_the_square(imported(file.write(tmp_path / "a.glb")).triangles())


def test_data_may_be_within_the_file_or_beside_it_under_any_name(tmp_path):
    file = Gltf()
    normalized = file.accessor([(x // 4 * 32767, 32767, -z * 16384) for x, _, z in SQUARE], "h", normalized=True)
    file.node("Floor", mesh=file.mesh(normalized, SQUARE_INDICES[::-1]), scale=[4, 1, -2])
    (tmp_path / "data").mkdir()
    (tmp_path / "data/50% è.bin").write_bytes(file.data)
    for uri in (None, "data/50%25%20%C3%A8.bin", "./data/50% è.bin", "data\\50% è.bin"):
        assert_is_the_square(imported(file.write(tmp_path / "a.gltf", uri)).triangles())


def random_transform(dice):
    """As a node's members, and as a function."""
    move, scale = ([dice.choice((-1, 1)) * dice.uniform(0.5, 2) for _ in range(3)] for _ in range(2))
    turn = [dice.gauss(0, 1) for _ in range(4)]
    *axis, w = turn = [part / math.hypot(*turn) for part in turn]

    def cross(a, b):
        return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]

    def apply(point):
        point = [at * factor for at, factor in zip(point, scale)]
        twist = cross(axis, point)
        return [at + 2 * w * t + 2 * u + shift for at, t, u, shift in zip(point, twist, cross(axis, twist), move)]
    if dice.random() < 0.5:
        return {"translation": move, "rotation": turn, "scale": scale}, apply
    columns = [[a - b for a, b in zip(apply(unit), move)] + [0] for unit in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
    return {"matrix": [*sum(columns, []), *move, 1]}, apply


def test_seeded_hierarchies_put_every_vertex_and_actor_where_the_specification_does(tmp_path):
    dice, file = random.Random(1), Gltf()
    ribbon = [(i / 100, i % 2, math.sin(i)) for i in range(300)]
    models = [(file.cube(), CUBE_CORNERS), (file.mesh(ribbon, mode=5), ribbon[::50])]
    chains, vertices, origins = {None: []}, [], {}
    for i in range(40):
        parent, (mesh, points) = dice.choice([None, None, *chains]), dice.choice(models)
        members, apply = random_transform(dice)
        extras = {"class": "Thing"} if i % 3 == 0 else {}
        chain = chains[file.node(f"n{i}", parent, mesh=mesh, extras=extras, **members)] = [apply, *chains[parent]]
        world = [(0, 0, 0), *points]
        for step in chain:
            world = [step(point) for point in world]
        origin, *world = [(x, -z, y) for x, y, z in world]
        vertices += world
        origins |= {f"n{i}": origin} if extras else {}
    level = imported(file.write(tmp_path / "a.glb"))
    found = {point for triangle in level.triangles() for point in triangle}
    assert max(min(math.dist(vertex, point) for point in found) for vertex in vertices) < 1e-3
    assert max(math.dist(level.location(name), origin) for name, origin in origins.items()) < 1e-3


def test_a_large_mesh_is_stored_once_for_all_instances_and_small_ones_are_merged(tmp_path):
    file = Gltf()
    tree, crate = file.mesh([(i / 100, i % 2, 0) for i in range(302)], mode=5), file.cube()
    for i in range(40):
        file.node(mesh=tree, translation=[0, 0, i])
        file.node(mesh=crate, translation=[0, 9, i])
    places = file.accessor([(0, 0, 30), (0, 0, 40)])
    file.node(mesh=tree, translation=[0, 0, 1],
              extensions={"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}})
    file.node(mesh=tree, scale=[0, 0, 0], translation=[0, 50, 0])
    level = imported(file.write(tmp_path / "a.glb"))
    assert bounds(level.triangles()) == [-0.5, -41, 0, 3.01, 0.5, 9.5]
    shown = json.loads(run(TROUPE, "level", "show", level.path, "--json").stdout)
    assert [(mesh["triangles"], mesh["uses"]) for mesh in shown["meshes"]] == [(300, 42), (480, 1)]
    assert [actor["components"] for actor in shown["actors"]] == [32, 11]
    assert shown["triangles"] == len(level.triangles())


@pytest.mark.parametrize("extras", [
    {"class": "Door", "props": {"open": True, "stats": {"hp": 5}}},
    {"Class": " Door ", "open": True, "stats.hp": 5, "_RNA_UI": {}, "cycles": {"use_motion_blur": 1}},
    {"class": "Door", "props": '{"open": true, "stats": {"hp": 5}}', "author": "someone"},
    {"class": "Door", "props.open": True, "props.stats.hp": 5},
    '{"class": "Door", "open": true, "stats": {"hp": 5}}',
], ids=["nested", "flat", "text", "dotted", "all text"])
def test_each_editors_way_to_write_custom_properties_gives_the_same_actor(tmp_path, extras):
    file = Gltf()
    file.node("Gate", extras=extras, translation=[1, 2, 3], rotation=[0, 0.5 ** 0.5, 0, 0.5 ** 0.5])
    assert imported(file.write(tmp_path / "a.gltf")).json["actors"] == [{
        "class": "Door", "name": "Gate", "source": "/Gate",
        "props": {"open": True, "stats": {"hp": 5}, "location": {"x": 1, "y": -3, "z": 2}, "rotation": {"yaw": 90}}}]


def test_collision_is_inherited_and_an_actors_meshes_are_its_own(tmp_path):
    file = Gltf()
    cube = file.cube()
    for spelling in (False, 0, "No", "none"):
        plants = file.node(extras={"collision": spelling}, mesh=cube)
        file.node(parent=plants, mesh=cube)
    file.node("Trunk", plants, mesh=cube, translation=[9, 0.5, 0], extras={"collision": "yes"})
    lift = file.node("Lift", translation=[0, 5, 0], extras={"class": "Lift", "collision.channel": "WorldDynamic"})
    file.node("Deck", lift, mesh=cube, scale=[4, 1, 2])
    file.node("Lamp", translation=[1, 7, 0],
              extras={"class": "Lamp", "attach_parent": {"name": "Lift", "type": "Object"}})
    file.node("Bush", extras={"colision": False})
    level = imported(file.write(tmp_path / "a.glb"))
    assert bounds(level.triangles("level geometry")) == [8.5, -0.5, 0, 9.5, 0.5, 1]
    assert level.actors["Lift"]["components"] == [{"class": "tr_box_component", "name": "shape", "props": {
        "channel": "WorldDynamic", "half_extents": {"x": 2, "y": 1, "z": 0.5}}}]
    assert level.actors["Lamp"]["props"] == {"attach_parent": "Lift", "location": {"x": 1, "y": 0, "z": 2}}
    assert '"Bush": "colision" is passed over' in level.notes


def test_godots_root_and_collision_shapes_are_read(tmp_path):
    file = Gltf()
    root = file.node("World", extras={"game_mode": "Rules", "exits": "a.json, b.json", "settings.lives": 3})
    file.json["extensions"] = {"OMI_physics_shape": {"shapes": [{"type": "box", "box": {"size": [1, 2, 4]}}]}}
    file.node("Shape", root, extensions={"OMI_physics_body": {"collider": {"shape": 0}}})
    level = imported(file.write(tmp_path / "a.glb"))
    assert bounds(level.triangles()) == [-0.5, -2, -1, 0.5, 2, 1]
    assert [level.json[key] for key in ("game_mode", "exits", "settings")] == \
        ["Rules", ["a.json", "b.json"], {"lives": 3, "ground_z": -1}]


def edit(kind, index, **members):
    return lambda file: file.json[kind][index].update(members)


FAULTS = {
    "run past the end of bufferViews[0]": edit("accessors", 0, count=4_000_000_000),
    "past the end of its buffer": edit("bufferViews", 0, byteOffset=4_000_000_000),
    "but there are 3 vertices": edit("accessors", 0, count=3),
    "are not whole triangles": edit("accessors", 1, count=5),
    "expected VEC3": edit("accessors", 0, type="VEC2"),
    "indices must be unsigned": edit("accessors", 1, componentType=5126),
    "overlap at a byteStride of 4": edit("bufferViews", 0, byteStride=4),
    "there is no meshes[7]": edit("nodes", 0, mesh=7),
    "in a cycle": edit("nodes", 0, children=[0]),
    "translation: expected 3 numbers": edit("nodes", 0, translation=[1, 2]),
    "column by column": edit("nodes", 0, matrix=[1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]),
    "over 100 km": edit("nodes", 0, scale=[1e6, 1, 1]),
    "class: expected text": edit("nodes", 0, extras={"class": 3}),
    'but no "class"': edit("nodes", 0, extras={"clas": "Door", "props": {}}),
    "props: line 1": edit("nodes", 0, extras={"class": "Door", "props": "{open"}),
    "collision: expected true, false": edit("nodes", 0, extras={"collision": "maybe"}),
    "is not finite": lambda file: file.data.__setitem__(slice(4), struct.pack("<f", math.nan)),
    "KHR_draco_mesh_compression": lambda file: file.json.update(extensionsRequired=["KHR_draco_mesh_compression"]),
    "over 40000000 triangles": lambda file: file.json["accessors"].__setitem__(
        1, {"componentType": 5125, "type": "SCALAR", "count": 3_000_000_000}),
}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_fault_is_refused_with_its_node_and_cause_and_the_earlier_level_stays(tmp_path):
    def source(fault):
        file = Gltf()
        file.node("Tower", mesh=file.mesh(SQUARE, SQUARE_INDICES))
        fault(file)
        return file.write(tmp_path / "a.glb")
    out = imported(source(lambda file: None), out=tmp_path / "out/level.json").path
    before = snapshot(out.parent)
    for cause, fault in FAULTS.items():
        assert_fails(try_import(source(fault), out=out), 1, "a.glb", '"Tower"', cause)
    unknown_class = source(edit("nodes", 0, extras={"class": "Dor"}, scale=[2, 2, 2], mesh=0))
    assert_fails(try_import(unknown_class, "--game", "arena", out=out), 1, "Tower", "did you mean Door?")
    whole = unknown_class.read_bytes()
    for data, cause in ((whole[:-9], "cut short"), (b"", "empty"), (b"version https://git-lfs", "git lfs pull"),
                        (b"Kaydara FBX", "expected glTF 2.0"),
                        (b'{"asset": {"version": "1.0"}}', "export as glTF 2.0")):
        unknown_class.write_bytes(data)
        assert_fails(try_import(unknown_class, out=out), 1, cause)
    assert snapshot(out.parent) == before


def test_a_file_cannot_name_one_outside_its_folder_unless_that_is_allowed(tmp_path):
    file = Gltf()
    file.node("Floor", mesh=file.mesh(SQUARE, SQUARE_INDICES))
    folder, outside = tmp_path / "map", tmp_path / "map-data.bin"
    folder.mkdir()
    outside.write_bytes(file.data)
    (folder / "link.bin").symlink_to(outside)
    for uri in ("../map-data.bin", "%2E%2E%2Fmap-data.bin", "link.bin", str(outside)):
        source = file.write(folder / "a.gltf", uri)
        assert_fails(try_import(source), 1, '"Floor"', "is outside", "--root")
        assert_is_the_square(imported(source, "--root", tmp_path).triangles())
    assert_fails(try_import(file.write(source, outside.as_uri())), 1, "not a relative path")


HEIGHTS = [[0, 13107, 65535], [26214, 0, 0]]
SAMPLES = sum(HEIGHTS, [])


@pytest.mark.parametrize("name, data, flags", [
    ("a.png", png(HEIGHTS), []),
    ("rgba.png", png([sum(([h, h, h, 9] for h in row), []) for row in HEIGHTS], channels=4), []),
    ("8.png", png([[h // 257 for h in row] for row in HEIGHTS], depth=8), []),
    ("a.R16", struct.pack("<6H", *SAMPLES), ["--columns", 3]),
    ("a.raw", struct.pack(">6H", *SAMPLES), ["--columns", 3, "--big-endian"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_height_map_has_its_top_row_at_the_highest_y(tmp_path, name, data, flags):
    (tmp_path / name).write_bytes(data)
    level = imported(tmp_path / name, "--spacing", 2, "--height", 10, "--at", "100,0,-1", *flags)
    land = level.triangles()
    assert [[top_at(land, x, y) for x in (98, 100, 102)] for y in (1, -1)] == [[-1, 1, 9], [3, -1, -1]]
    assert level.json["settings"] == {"ground_z": -1}


def test_a_height_map_too_wide_for_one_field_becomes_several_that_meet(tmp_path):
    samples = [x * 16 + 1 for x in range(2101)] * 2
    for order, flags in (("<", []), (">", ["--big-endian"])):
        (tmp_path / "a.raw").write_bytes(struct.pack(f"{order}{len(samples)}H", *samples))
        level = imported(tmp_path / "a.raw", "--columns", 2101, "--height", 6553.5, *flags)
        land = level.triangles()
        assert len(level.json["meshes"]) == 2 and len(land) == 4200
        assert [top_at(land, x - 1050, 0) for x in (0, 2047.5, 2048.5, 2100)] == [0.1, 3276.1, 3277.7, 3360.1]


def test_a_height_map_that_cannot_be_read_says_why(tmp_path):
    huge = bytearray(png(HEIGHTS))
    huge[16:24] = struct.pack(">II", 900_000, 900_000)
    huge[29:33] = struct.pack(">I", zlib.crc32(huge[12:29]))
    for name, data, cause in (("a.png", png(HEIGHTS)[:-20], "cut short"), ("a.png", huge, "over 40000000 triangles"),
                              ("a.png", png([[1, 1, 1, 1, 2, 1]] * 2, channels=3), "pixel 1, 0 is not grey"),
                              ("a.png", png([[1, 2]]), "at least 2 by 2"), ("a.r16", bytes(12), "give --columns")):
        (tmp_path / name).write_bytes(data)
        assert_fails(try_import(tmp_path / name), 1, name, cause)
