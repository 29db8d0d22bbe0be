"""The arena, played by real clients. The admin API sets each scene."""

import json
import re
import subprocess

import pytest
from harness import BUILD, ROOT, TROUPED, assert_fails, run, wait_for

ACTORS = "/v1/worlds/main/actors"


@pytest.fixture
def arena(start_daemon):
    daemon = start_daemon("--check-writes", "--set", "game.robots=0", "--set", "game.respawn_s=0.2")
    yield daemon
    assert "warning [main]" not in daemon.stderr


def every(daemon, name):
    return daemon.api("GET", f"{ACTORS}?class={name}")["actors"]


def write(daemon, actor, **props):
    daemon.api("PATCH", f"{ACTORS}/{actor}", {"props": props})


def put(daemon, player, x, y, z=0):
    write(daemon, player.ready["pawn"], location={"x": x, "y": y, "z": z})


def expect_state(player, actor, **wanted):
    def holds():
        return wanted.items() <= player.actors.get(actor, {"props": {}})["props"].items()
    player.wait_until(holds, f"{actor} to have {wanted}")


def face_off(daemon):
    red, blue = daemon.join(), daemon.join()
    put(daemon, red, 20, 44)
    put(daemon, blue, 24, 44)
    expect_state(red, red.ready["pawn"], team="TEAM_RED")
    expect_state(red, blue.ready["pawn"], team="TEAM_BLUE")
    return red, blue


def test_bolts_kill_and_score_and_the_victim_comes_back(arena):
    red, blue = face_off(arena)
    write(arena, blue.ready["pawn"], health=30)
    red.order(input={"look": {"yaw": 0}, "actions": {"Fire": True}})
    blue.expect("rpc", lambda event: event["args"]["text"].endswith("got you"), function="Notice")
    red.order(input={})
    expect_state(red, red.ready["player_state"], player_score=1)
    expect_state(red, blue.ready["player_state"], deaths=1)
    expect_state(red, red.ready["game_state"], team_kills=[1, 0])
    expect_state(blue, blue.ready["pawn"], health=100, hidden=False)


def test_a_pickup_goes_into_an_inventory_that_only_its_owner_sees(arena):
    red, blue = face_off(arena)
    cell = next(actor for actor in every(arena, "Pickup") if actor["props"]["location"]["y"] == 40)
    write(arena, cell["id"], restock_s=3600)
    put(arena, red, 0, 40)
    expect_state(red, red.ready["pawn"], inventory=[["ITEM_RAIL_CELL", 1]])
    expect_state(blue, cell["id"], available=False)
    assert not blue.actors[red.ready["pawn"]]["props"].get("inventory")

    put(arena, red, 20, 44)
    red.order(input={"look": {"yaw": 0}, "actions": {"Rail": True}})
    expect_state(blue, blue.ready["pawn"], health=40)
    expect_state(red, red.ready["pawn"], inventory=[])

    write(arena, blue.ready["pawn"], inventory=[["ITEM_MEDKIT", 1]])
    blue.order(call="UseMedkit")
    expect_state(red, blue.ready["pawn"], health=100)


def test_a_dormant_door_opens_for_a_player_and_closes_behind(arena):
    player = arena.join()
    door = next(actor["id"] for actor in every(arena, "Door") if actor["props"]["location"]["x"] > 0)
    put(arena, player, 13.6, 0)
    expect_state(player, door, open=False)
    player.order(input={"move": {"x": -1, "y": 0}})
    player.expect("update", lambda event: event["props"].get("open"), id=door)
    expect_state(player, door, open=False)
    assert player.actors[player.ready["pawn"]]["props"]["location"]["x"] < 9


def test_a_platform_carries_its_rider(arena):
    player = arena.join()
    arena.api("POST", "/v1/worlds/main/pause")
    ferry = next(actor for actor in every(arena, "Platform") if actor["props"]["location"]["y"] > 0)
    start = ferry["props"]["location"]
    put(arena, player, start["x"], start["y"], 0.35)
    arena.api("POST", "/v1/worlds/main/resume")
    player.expect("update", lambda event: 0.5 < abs(event["props"].get("location", start)["x"] - start["x"]) < 8,
                  id=player.ready["pawn"])


def test_chat_reaches_everyone_and_a_long_line_is_rejected(start_daemon):
    daemon = start_daemon("--set", "game.robots=0")
    speaker, listener = daemon.join("--name", "Ann"), daemon.join()
    speaker.order(call="Say", args={"text": "x" * 201})
    speaker.order(call="Say", args={"text": "hello"})
    assert listener.expect("rpc", function="Chat")["args"] == {"speaker": "Ann", "text": "hello"}
    daemon.expect_log("a chat line has 1 to 200 bytes")


def test_rounds_follow_each_other_with_new_fighters(start_daemon):
    timed = start_daemon("--set", "game.round_s=1")
    daemon = start_daemon("--set", "game.break_s=0.1")
    player = daemon.join()
    [mode] = every(daemon, "ArenaMode")
    daemon.api("POST", f"{ACTORS}/{mode['id']}/call/EndRound")
    player.expect("remove", id=player.ready["pawn"], reason="destroyed")
    player.expect("ready", lambda event: event["pawn"] not in (None, player.ready["pawn"]))
    assert len(every(daemon, "Fighter")) == 7
    timed.expect_log("round 1 ends")


def test_robots_shoot_each_other_and_take_no_players_place(start_daemon):
    daemon = start_daemon("--set", "game.robots=2", "--set", "game.players_max=1", "--set", "game.respawn_s=3600")
    # A bolt flies to where its target was, so only robots that cannot walk are sure to hit.
    daemon.api("POST", "/v1/worlds/main/pause")
    for index, fighter in enumerate(every(daemon, "Fighter")):
        write(daemon, fighter["props"]["movement"], speed=0)
        write(daemon, fighter["id"], location={"x": 20 + 4 * index, "y": 44, "z": 0}, health=100, inventory=[])
    daemon.api("POST", "/v1/worlds/main/resume")
    wait_for(lambda: [actor["props"]["health"] < 100 for actor in every(daemon, "Fighter")] == [True] * 2, "two wounds")
    daemon.join()
    assert "The arena is full" in daemon.join(wait=False).expect("closed")["reason"]


def test_a_bad_level_or_setting_stops_the_daemon_with_one_line(tmp_path):
    level = tmp_path / "bad.json"
    level.write_text(json.dumps({"actors": [{"class": "Door", "name": "front", "props": {"opne": True}}]}))
    flags = (TROUPED, "--data", tmp_path, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0")
    assert_fails(run(*flags, "--level", level), 1, level, "actors[0] (front)", "did you mean open?")
    assert_fails(run(*flags, "--set", "game.robot=1"), 1, "game.robot", "did you mean robots?")
    assert_fails(run(*flags, "--set", "game.game_state_class=None"), 1, "this game needs ArenaState")


def test_the_manuals_lamp_and_level_run(start_daemon, tmp_path):
    manual = (ROOT / "docs/game/actors.md").read_text()
    blocks = re.findall(r"```c\n(.*?)```", manual, re.S)
    header, source = "".join(blocks[::2]), "".join(blocks[1::2])
    (tmp_path / "lamp.h").write_text("#include <troupe/server.h>\n" + header)
    (tmp_path / "lamp.c").write_text('#include "lamp.generated.h"\n' + source)
    (tmp_path / "street.json").write_text(re.search(r"```json\n(.*?)```", manual, re.S)[1])
    subprocess.run([BUILD / "bin/troupe-gen", "--out", ".", "lamp.h"], cwd=tmp_path, check=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-Wall", "-Werror", "-I.", f"-I{BUILD}/include", *tmp_path.glob("*.c"),
                    "-o", "lamp.so", f"-L{BUILD}/lib", "-ltroupe", "-ltroupe-reflect"], cwd=tmp_path, check=True)

    daemon = start_daemon("--game", tmp_path / "lamp.so", "--level", tmp_path / "street.json")
    player = daemon.join()
    hanging = player.expect("spawn", lambda event: event["props"]["location"]["y"] == 1, class_="Lamp")
    player.expect("update", lambda event: "lit" in event["props"], id=hanging["id"])
    beacon = player.actors[hanging["id"]]["props"]["attach_parent"]
    player.expect("update", lambda event: event["props"].get("location", {}).get("z"), id=beacon)

    actors = "/v1/worlds/main/actors"
    keeper = daemon.api("POST", actors, {"class": "Keeper"})["id"]
    daemon.api("POST", f"{actors}/{keeper}/call/Watch", {"args": {"lamp": beacon}})
    daemon.api("DELETE", f"{actors}/{beacon}")
    assert daemon.api("GET", f"{actors}/{keeper}")["props"]["news"] == "A lamp is gone"
