"""Imported levels in a real daemon, and importing them again."""

import http.client
import json
import math
import os
import re
import resource
import shlex
import struct
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

from harness import BUILD, ROOT, TROUPE, assert_fails, game, run
from level_files import Gltf, imported, top_at, try_import

CRATES = ("--game", game("crates"))
WORLD = "/v1/worlds/main"


def follow_the_manual(start_daemon, folder):
    manual = (ROOT / "docs/game/levels.md").read_text()
    *commands, serve = re.search(r"```sh\n(.*?)\n```", manual, re.DOTALL)[1].splitlines()
    (folder / "examples").symlink_to(ROOT / "examples")
    for command in commands:
        result = run("sh", "-c", command, cwd=folder, env={"PATH": f"{BUILD}/bin:{os.environ['PATH']}"})
        assert (result.returncode, result.stderr) == (0, "")
    return start_daemon(*shlex.split(serve, comments=True)[1:], cwd=folder)


def test_the_manual_leads_from_an_export_to_a_walk_over_hills_through_a_gate_and_up_stairs(start_daemon, tmp_path):
    daemon = follow_the_manual(start_daemon, tmp_path)
    assert (tmp_path / "levels/valley.json").read_text() == (BUILD / "games/valley.json").read_text()
    for monster in ("Grendel", "Snark"):
        daemon.api("DELETE", f"{WORLD}/actors/{monster}")
    player = daemon.join()
    hero, gate = player.ready["pawn"], player.expect("spawn", class_="Gate")["id"]

    def walk_until(is_there):
        return player.expect("update", lambda event: "location" in event["props"] and is_there(
            **event["props"]["location"]), id=hero)
    assert player.expect("spawn", id=hero)["props"]["location"]["z"] > 3
    player.order(input={"move": {"x": 1, "y": 0}})
    player.expect("update", id=gate, props={"open": True})
    walk_until(lambda x, y, z: x > -7 and z < 0.1)
    daemon.api("PATCH", f"{WORLD}/actors/{hero}", {"props": {"location": {"x": -6.5, "y": 6.5, "z": 0}}})
    walk_until(lambda x, y, z: x > 1 and abs(z - 3) < 0.05)
    player.expect("update", id=gate, props={"open": False})


def test_a_monster_of_the_valley_walks_round_the_walls_to_a_hero(start_daemon):
    daemon = start_daemon("--game", "valley")
    daemon.api("POST", f"{WORLD}/pause")
    daemon.api("DELETE", f"{WORLD}/actors/Snark")
    daemon.api("POST", f"{WORLD}/actors", {"class": "Hero", "props": {"location": {"x": 0, "y": -10}}})
    way = []
    for _ in range(30):
        daemon.api("POST", f"{WORLD}/step", {"ticks": 10})
        at = daemon.api("GET", f"{WORLD}/actors/Grendel")["props"]["location"]
        way.append((at["x"], at["y"]))
    assert max(y for _, y in way) > 2 and max(x for x, _ in way) > 8 and math.dist(way[-1], (0, -10)) < 2


def write_store(path, crates, generator="Blender", floor=1):
    """Each crate is (room, name, x), and stands at that x. Its label tells the test which it is."""
    file = Gltf()
    file.json["asset"]["generator"] = generator
    cube, rooms = file.cube(), {}
    file.node("Floor", mesh=cube, scale=[99, floor, 99])
    for room, name, x, *label in crates:
        if room not in rooms:
            rooms[room] = file.node(room)
        file.node(name, rooms[room], mesh=cube, translation=[x, 5, 0],
                  extras={"class": "Crate", "label": label[0] if label else str(x)})
    return file.write(path)


def crates_of(daemon):
    listed = daemon.api("GET", f"{WORLD}/actors?class=Crate")["actors"]
    return {props["label"]: props | {"id": entry["id"]} for entry in listed
            if (props := daemon.api("GET", f"{WORLD}/actors/{entry['id']}")["props"])}


def assert_saves_fit(start_daemon, folder, generator, *versions):
    """Play gives each crate a weight of its own, and after each import every one that is left must still have it."""
    weights = {}
    for number, crates in enumerate(versions):
        level = imported(write_store(folder / "store.glb", crates, generator, floor=number + 1), *CRATES)
        daemon = start_daemon(*CRATES, "--level", level.path, data=folder / "data")
        found = crates_of(daemon)
        assert len(found) == len(crates)
        assert {label: crate["weight"] for label, crate in found.items() if label in weights} == weights
        for label in found.keys() - weights.keys():
            weights[label] = 50 + len(weights)
            daemon.api("PATCH", f"{WORLD}/actors/{found[label]['id']}", {"props": {"weight": weights[label]}})
        assert daemon.stop() == 0
    assert len(list((folder / "level.meshes").iterdir())) == 1


def test_a_save_fits_after_actors_are_moved_reordered_and_given_namesakes(start_daemon, tmp_path):
    first = [("Hall", "Box", 1), ("Hall", "Keg", 2), ("Hall", None, 3), ("Hall", None, 4), ("Loft", "Twin", 5),
             ("Loft", "Twin", 6), ("Loft", "Jar", 7)]
    second = [("Cellar", "Box", 8), ("Hall", "Keg", 9), ("Loft", "Twin", 6), ("Loft", "Twin", 50, "5"),
              ("Hall", None, 10), ("Hall", None, 4), ("Hall", None, 30, "3"), ("Hall", "Keg", 2),
              ("Hall", "Box", 11, "1"), ("Hall", "Jar", 70, "7")]
    assert_saves_fit(start_daemon, tmp_path, "Blender", first, second, second[::-1])


def test_a_save_fits_after_godot_has_numbered_namesakes_anew(start_daemon, tmp_path):
    first = [("Hall", "Box", 1), ("Hall", "Box2", 2), ("Loft", "Box3", 3)]
    second = [("Cellar", "Box", 4), ("Hall", "Box2", 10, "1"), ("Hall", "Box22", 20, "2"), ("Loft", "Box3", 3)]
    assert_saves_fit(start_daemon, tmp_path, "Godot Engine v4.6", first, second)


def test_importing_again_keeps_what_was_written_by_hand(tmp_path):
    level = imported(write_store(tmp_path / "store.glb", [("Hall", "Box", 1), ("Hall", "Keg", 2)]))
    text = level.path.read_text()
    assert imported(tmp_path / "store.glb").path.read_text() == text

    (tmp_path / "own.mesh").write_bytes(next((tmp_path / "level.meshes").iterdir()).read_bytes())
    marker = {"class": "Marker", "name": "mine", "props": {"attach_parent": "Box"}}
    level.json["actors"].append(marker)
    level.json["meshes"]["own"] = "own.mesh"
    level.json["settings"]["reconnect_grace_s"] = 3
    level.path.write_text(json.dumps(level.json | {"Next": "level.json"}))
    level = imported(write_store(tmp_path / "store.glb", [("Hall", "Box", 1)], floor=4), *CRATES)
    assert (level.actors["mine"], level.json["meshes"]["own"], level.json["next"]) == (marker, "own.mesh", "level.json")
    assert level.json["settings"] == {"ground_z": -2, "reconnect_grace_s": 3}
    assert 'no longer in the level: "Keg"' in level.notes

    level.json["settings"]["ground_z"] = -40
    level.path.write_text(json.dumps(level.json))
    assert imported(write_store(tmp_path / "store.glb", [], floor=6)).json["settings"]["ground_z"] == -40
    assert_fails(try_import(write_store(tmp_path / "store.glb", [("Hall", "mine", 1)])), 1, '"mine"', "by hand")


def test_a_full_disk_leaves_the_earlier_level_whole(tmp_path):
    out = imported(write_store(tmp_path / "store.glb", []), out=tmp_path / "out/level.json").path
    before = {path: path.read_bytes() for path in out.parent.rglob("*.*") if path.is_file()}
    source = write_store(tmp_path / "store.glb", [("Hall", f"Box{i}", i) for i in range(20)], floor=2)
    result = run("sh", "-c", 'trap "" XFSZ; exec "$@"', "sh", TROUPE, "level", "import", source, "--out", out,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert_fails(result, 1, "cannot write", "level.json")
    assert {path: path.read_bytes() for path in out.parent.rglob("*.*") if path.is_file()} == before


def test_values_are_spelt_as_editors_write_them_and_an_ambiguous_one_is_refused(start_daemon, tmp_path):
    def store(**props):
        file = Gltf()
        file.node("Box", extras={"class": "crate", "props": props},
                  translation=[0, 1, 0])
        return file.write(tmp_path / "store.gltf")
    level = imported(store(open=1, hidden="no", Weight=40.0, net_priority="50%", stock="(rope=2)", location=[1, 2, 3]))
    props = start_daemon(*CRATES, "--level", level.path).api("GET", f"{WORLD}/actors/Box")["props"]
    assert [props[key] for key in ("open", "hidden", "weight", "net_priority", "stock", "location")] == \
        [True, False, 40, 0.5, {"rope": 2}, {"x": 1, "y": 2, "z": 3}]
    for props in ({"open": 2}, {"weight": 101}, {"rotation": [0, 0, 1.57]}):
        assert_fails(try_import(store(**props), *CRATES), 1, "(Box)", *props)


def test_show_lists_actors_and_meshes_and_can_check_them(tmp_path):
    level = imported(write_store(tmp_path / "store.glb", [("Hall", "Box\x1b[2J", 1)]))
    lines = [line.split() for line in run(TROUPE, "level", "show", level.path, *CRATES).stdout.splitlines()]
    assert ["triangles", "12"] in lines and ["Box\\u001b[2J", "Crate", '{"x":1,"y":0,"z":5}', "1"] in lines
    assert_fails(run(TROUPE, "level", "show", level.path, "--game", "arena"), 1, 'no class is named "Crate"')
    mesh = next((tmp_path / "level.meshes").iterdir())
    mesh.write_bytes(mesh.read_bytes()[:-1])
    assert_fails(run(TROUPE, "level", "show", level.path), 1, "level geometry", mesh.name, "cut short")
    assert run(TROUPE, "level", "show", imported(tmp_path / "store.glb").path).returncode == 0
    assert_fails(run(TROUPE, "level", "import", tmp_path / "store.glb"), 2, "give --out")


def relief(daemon, **query):
    """The revision and the rows of heights; or the status, if there is no picture."""
    connection = http.client.HTTPConnection(daemon.info["admin"])
    token = (daemon.data / "admin.token").read_text().strip()
    connection.request("GET", f"{WORLD}/relief?{urlencode(query)}", headers={"Authorization": f"Bearer {token}"})
    response = connection.getresponse()
    data = response.read()
    connection.close()
    if response.status != 200:
        return response.status
    return struct.unpack_from("<Q", data, 8)[0], list(struct.iter_unpack(f"<{query['columns']}f", data[40:]))


def test_the_daemon_has_each_mesh_where_the_file_put_it_and_draws_it_so(start_daemon, tmp_path):
    file = Gltf()
    hills = file.mesh([(i % 20 / 2, math.sin(i), i // 20 / 2) for i in range(200)],
                      [i + step for i in range(180) if i % 20 < 19 for step in (0, 20, 1, 1, 20, 21)])
    file.node("Mirrored", mesh=hills, scale=[-1, 2, 0.5], rotation=[0.1, 0.7, 0.1, 0.7], translation=[3.01, 0, 1.02])
    file.node("Raft", mesh=hills, translation=[5.03, 4, 0.01], extras={"class": "Crate"})
    file.node("Fence", mesh=file.mesh([(0, 0, -3.3), (0, 9, -3.3), (16, 0, -3.3), (16, 9, -3.3)], mode=5))
    level = imported(file.write(tmp_path / "a.glb"))
    daemon, area = start_daemon(*CRATES, "--level", level.path), {"left": 0, "top": 4, "columns": 16, "rows": 10}
    with ThreadPoolExecutor() as pool:
        (revision, rows), *others = pool.map(lambda _: relief(daemon, **area), range(4))
    assert others == [(revision, rows)] * 3 and rows[0] == (9,) * 16

    triangles = level.triangles()
    area |= {"top": 0, "left": 2, "cell": 1 / 8, "columns": 48, "rows": 24}
    drawn = [(height, top_at(triangles, 2 + (x + 0.5) / 8, -(y + 0.5) / 8))
             for y, row in enumerate(relief(daemon, **area)[1]) if y % 4 == 0 for x, height in enumerate(row)]
    assert sum(top is not None for _, top in drawn) > 150
    assert all(height > top - 0.01 for height, top in drawn if top is not None)
    assert sum(abs(height - top) < 0.01 for height, top in drawn if top is not None) > 100
    assert max(map(max, relief(daemon, below=2.5, **area)[1])) <= 2.5

    assert relief(daemon, unless=revision, **area) == 204
    daemon.api("PATCH", f"{WORLD}/actors/Raft", {"props": {"location": {"x": 90}}})
    assert relief(daemon, unless=revision, **area)[0] != revision
    assert relief(daemon, columns=1025) == relief(daemon, cell="nan") == 400
