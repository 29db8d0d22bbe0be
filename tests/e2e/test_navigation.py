"""Navigation in a real daemon, with the game of docs/game/navigation.md."""

import json
import math
import re

import pytest
from harness import BUILD, ROOT, run, wait_for
from python_package import WITH_PACKAGE

import troupe

MANUAL = (ROOT / "docs/game/navigation.md").read_text()
WORLD = "/v1/worlds/main"

# Sends any pawn on a numbered errand, and notes the last that arrived and the last that was stopped.
DIRECTOR = {
    "version": 1, "class": "Director", "parent": "tr_actor",
    "variables": {"arrived": {"type": "int32"}, "stopped": {"type": "int32"}},
    "functions": {"Send": {"params": {"who": "ref<tr_actor>", "goal": "ref<tr_actor>", "errand": "int32"},
                           "then": "@go", "nodes": {
        "go": {"node": "AI Move To Actor", "Who": "$who", "Goal": "$goal", "Radius": 2,
               "Arrived": {"node": "Set", "Variable": "arrived", "Value": "$errand"},
               "Stopped": {"node": "Set", "Variable": "stopped", "Value": "$errand"}}}}},
}


def vec(x, y, z=0):
    return {"x": x, "y": y, "z": z}


def wall(name, x, y, half_x, half_y):
    return {"class": "tr_actor", "name": name, "props": {"location": vec(x, y, 1.5)},
            "components": [{"class": "tr_box_component", "props": {"half_extents": vec(half_x, half_y, 1.5)}}]}


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    """A closed yard, whose door is in its north wall, and a sentry outside whose post is inside."""
    folder = tmp_path_factory.mktemp("guard")
    for text, name in re.findall(r"```c\n(/\* (guard\.[ch]) \*/\n.*?)```", MANUAL, re.S):
        (folder / name).write_text(text)
    (folder / "graphs").mkdir()
    (folder / "graphs/sentry.graph.json").write_text(re.search(r"```json\n(.*?)```", MANUAL, re.S)[1])
    (folder / "graphs/director.graph.json").write_text(json.dumps(DIRECTOR))
    (folder / "yard.json").write_text(json.dumps({"actors": [
        wall("south", 0, -3, 3, 0.1), wall("west", -3, 0, 0.1, 3), wall("east", 3, 0, 0.1, 3),
        wall("door", 0, 3, 3, 0.1),
        {"class": "Sentry", "name": "sentry", "props": {"location": vec(0, -6), "post": vec(1, 0)}},
        {"class": "Director", "name": "director"}]}))
    assert run(BUILD / "bin/troupe-gen", "--out", ".", "guard.h", cwd=folder).returncode == 0
    built = run("cc", "-shared", "-fPIC", "-Wall", "-Werror", "-I.", f"-I{BUILD}/include", *folder.glob("*.c"),
                "-o", "guard.so", cwd=folder)
    assert built.returncode == 0, built.stderr
    return "--game", folder / "guard.so", "--graphs", folder / "graphs", "--level", folder / "yard.json"


def props(daemon, actor):
    return daemon.api("GET", f"{WORLD}/actors/{actor}")["props"]


def step(daemon, ticks):
    daemon.api("POST", f"{WORLD}/step", {"ticks": ticks})


def start_paused(start_daemon, flags, **options):
    daemon = start_daemon(*flags, **options)
    daemon.api("POST", f"{WORLD}/pause")
    return daemon


def test_the_manuals_sentry_waits_for_the_door_and_goes_on_after_a_restart(start_daemon, flags):
    daemon = start_paused(start_daemon, flags)
    step(daemon, 5)
    assert props(daemon, "sentry")["trouble"] == "NoPath"
    daemon.api("PATCH", f"{WORLD}/actors/door", {"props": {"enable_collision": False}})
    step(daemon, 35)
    path = daemon.api("GET", f"{WORLD}/actors/sentry/path")
    assert path["moving"] and path["goal"] == [1, 0, 0] and max(y for _, y, _ in path["corners"]) > 3
    daemon.stop()

    again = start_paused(start_daemon, flags, data=daemon.data)
    assert not props(again, "sentry")["on_duty"]
    step(again, 180)  # 20 m at 5 m a second, with its turns
    assert props(again, "sentry")["on_duty"]
    assert again.api("GET", f"{WORLD}/actors/sentry/path") == {"moving": False, "goal": None, "result": "Arrived",
                                                               "corners": []}


def test_the_manuals_guard_wanders_and_each_move_of_a_graph_ends_once(start_daemon, flags):
    daemon = start_paused(start_daemon, flags)

    def spawn(**given):
        return daemon.api("POST", f"{WORLD}/actors", {"class": "tr_character", "props": {
            "auto_possess_ai": "Spawned", **given}})["id"]

    def send(who, errand, goal="west"):
        goal = daemon.api("GET", f"{WORLD}/actors/{goal}")["id"]
        daemon.api("POST", f"{WORLD}/actors/director/call/Send", {"args": {"who": who, "goal": goal, "errand": errand}})
        step(daemon, 2)
        return [props(daemon, "director")[name] for name in ("arrived", "stopped")]

    spawn(location=vec(30, 30), ai_controller_class="Guard")
    runner = spawn(location=vec(-20, 0))
    assert send(runner, 1) == [0, 0]
    assert send(runner, 2) == [0, 1]
    assert send(None, 3) == [0, 3]
    step(daemon, 150)
    assert send(runner, 4, goal="east") == [2, 3]
    daemon.api("DELETE", f"{WORLD}/actors/{runner}")
    step(daemon, 1)
    assert props(daemon, "director")["stopped"] == 4
    assert props(daemon, "Guard")["arrivals"] > 0


def wait_for_mesh(daemon, world=WORLD):
    wait_for(lambda: daemon.api("POST", f"{world}/navigation", {})["ready"], "the mesh")


def test_tiles_are_baked_once_for_all_worlds_and_runs_and_again_after_damage(start_daemon, flags):
    flags = (*flags, "--set", "save.enabled=false")
    daemon = start_daemon(*flags)
    wait_for_mesh(daemon)
    daemon.api("POST", "/v1/worlds", {"name": "second"})
    wait_for_mesh(daemon, "/v1/worlds/second")
    daemon.api("POST", "/v1/worlds", {"name": "brief"})
    daemon.api("POST", "/v1/worlds/brief/navigation", {})
    daemon.api("DELETE", "/v1/worlds/brief")
    daemon.stop()
    assert daemon.stderr.count("tiles of a navigation mesh") == 1

    [file] = (daemon.data / "navigation").iterdir()
    whole = file.read_bytes()
    for content, bakes in ((whole, 0), (whole[:200] + b"?" + whole[201:], 1)):
        file.write_bytes(content)
        again = start_daemon(*flags, data=daemon.data)
        wait_for_mesh(again)
        again.stop()
        assert again.stderr.count("tiles of a navigation mesh") == again.stderr.count("will be baked again") == bakes
        assert file.read_bytes() == whole


def test_the_admin_api_pages_the_mesh_and_finds_paths(start_daemon):
    daemon = start_daemon("--set", "game.robots=0")
    assert daemon.api("GET", f"{WORLD}/navigation")["state"] == "none"
    assert not (daemon.data / "navigation").exists()
    daemon.api("POST", f"{WORLD}/pause")
    across = {"from": [-40, 0, 0], "to": [40, 20, 0]}
    assert daemon.api("POST", f"{WORLD}/paths", across)["result"] == "Pending"
    wait_for_mesh(daemon)
    path = daemon.api("POST", f"{WORLD}/paths", across)
    assert path["result"] == "Found" and math.hypot(80, 20) < path["length"] < 95

    whole = daemon.api("GET", f"{WORLD}/navigation")
    assert whole["agent"]["radius"] == 0.4 and whole["next"] is None
    assert len(whole["polygons"]) == whole["polygon_count"]
    first = daemon.api("GET", f"{WORLD}/navigation?limit=100")
    rest = daemon.api("GET", f"{WORLD}/navigation?after={first['next']}")
    assert len(first["polygons"]) == 100 and first["polygons"] + rest["polygons"] == whole["polygons"]

    for body, cause in (({"from": [0, 0]}, '"from" must be [x, y, z]'), (across | {"to": [1e9, 0, 0]}, '"to" must be'),
                        (across | {"pawn": "lift"}, "names no pawn")):
        status, answer = daemon.http("POST", f"{WORLD}/paths", body)
        assert status == 400 and cause in json.dumps(answer).replace("\\", "")


def test_the_arenas_robots_find_the_pickup_behind_the_doors(start_daemon):
    daemon = start_paused(start_daemon, ("--set", "game.robots=1"))
    robot = props(daemon, "Robot")
    daemon.api("PATCH", f"{WORLD}/actors/{robot['pawn']}", {"props": {"location": vec(5, 13)}})
    daemon.api("POST", f"{WORLD}/actors/Robot/call/MoveTo", {"args": {"goal": vec(0, 0, 0.5), "radius": 0.5}})

    def is_there():
        step(daemon, 4)
        place = props(daemon, robot["pawn"])["location"]
        return math.hypot(place["x"], place["y"]) < 1.5
    assert any(is_there() for _ in range(60))


def test_a_python_client_follows_paths_only_with_the_admin_token(start_daemon, flags):
    daemon = start_daemon(*flags)
    inside = troupe.Vec3(-1, -1, 0)
    with troupe.Client(daemon.data) as ann, troupe.Client(token=troupe.local_token(daemon.data)) as stranger:
        daemon.api("PATCH", f"{WORLD}/actors/{ann.pawn.object_id}", {"props": {"location": vec(-4.5, 1)}})
        ann.until(lambda: ann.locate().x < -4).result()
        with pytest.raises(troupe.PathError, match="NoPath"):
            ann.navigate_to(inside).result()
        daemon.api("DELETE", f"{WORLD}/actors/sentry")
        daemon.api("DELETE", f"{WORLD}/actors/door")
        wait_for_mesh(daemon)
        assert max(corner.y for corner in ann.find_path(inside).result()) > 3
        ann.navigate_to(inside).result()
        assert ann.distance_to(inside) < 1.2
        with pytest.raises(troupe.Error, match="admin API"):
            stranger.find_path(inside).result()


def test_a_python_client_backs_off_from_pawns_that_block_its_path(start_daemon, flags):
    daemon = start_daemon(*flags, "--set", "game.default_pawn_class=tr_character")
    for y in -6.35, -5.65:
        daemon.api("POST", f"{WORLD}/actors", {"class": "tr_character", "props": {"location": vec(2, y)}})
    with troupe.Client(daemon.data) as ann:
        daemon.api("PATCH", f"{WORLD}/actors/{ann.pawn.object_id}", {"props": {"location": vec(1, -6)}})
        ann.until(lambda: ann.locate().y < -5).result()
        ann.navigate_to(troupe.Vec3(4.5, -6, 0)).result()
        assert ann.locate().x > 3


def test_the_manuals_bot_finds_its_way_into_the_arenas_keep(start_daemon, tmp_path):
    level = json.loads((ROOT / "examples/arena/arena.json").read_text())
    for actor in level["actors"]:
        if actor["class"] == "TeamStart":
            actor["props"]["location"] = vec(12, 7)
    (tmp_path / "near.json").write_text(json.dumps(level))
    (tmp_path / "tour.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.S)[1])
    daemon = start_daemon("--set", "game.robots=0", "--level", tmp_path / "near.json")
    result = daemon.troupe("bots", "--script", tmp_path / "tour.py", "--count", 1, env=WITH_PACKAGE)
    assert result.returncode == 0, result.stdout + result.stderr
