"""Worlds that a game or an operator opens for a party, in a real daemon."""

import json
import shutil
from signal import SIGKILL, SIGTERM

import pytest
from guild import DIRECT, Hall
from harness import game, wait_for


@pytest.fixture
def start(start_daemon, tmp_path):
    module = shutil.copy(game("guild"), tmp_path)
    (tmp_path / "crypt.json").write_text(json.dumps({"actors": [{"class": "tr_player_start"}]}))

    def start_hall(*flags, **options):
        return Hall(start_daemon("--game", module, "--tick-rate", 120, "--threads", 2, "--set", "save.interval=0",
                                 "--set", "server.worlds=main,hub", *flags, env=DIRECT, **options))
    return start_hall


def worlds(daemon):
    return {world["name"]: world for world in daemon.api("GET", "/v1/worlds")["worlds"]}


def places(daemon):
    return {int(client["id"]): client["world"] for client in daemon.api("GET", "/v1/clients")["clients"]}


def opened(hall, **voyage):
    known = len(hall.journal(0))
    assert hall.call("Open", voyage=voyage) == "ok"
    return hall.journal(known + 1)[-1]


def files(daemon):
    return {path: path.stat().st_mtime_ns for path in daemon.data.rglob("*")}


def test_a_party_gets_a_world_of_its_own_that_closes_behind_it_and_touches_no_file(start, tmp_path):
    daemon = start().daemon
    players = [daemon.join("--client-id", number, "--world", "hub") for number in (1, 2, 3)]
    before = files(daemon)
    players[0].order(call="Delve", args={"friend_id": 2, "difficulty": 9})
    crypt = players[0].expect("reply")["result"]
    assert places(daemon) == {1: crypt, 2: crypt, 3: "hub"}
    kinds = [(world["level"], world["transient"]) for world in worlds(daemon).values()]
    assert kinds[1:] == [("", False), ("crypt", True)]
    assert Hall(daemon, crypt).props["first_difficulty"] == 9

    players[1].stop()
    daemon.api("POST", "/v1/clients/1/move", {"world": "main"})
    assert players[2].expect("rpc", function="Hear")["args"]["line"]["text"] == "it caved in"
    assert set(worlds(daemon)) == {"main", "hub"} and not players[0].find("closed")
    assert daemon.metrics()["troupe_logins_total"] == 3

    (tmp_path / "crypt.json").unlink()
    second = opened(Hall(daemon, "hub"), level="crypt", party=[1, 3]).split()[1]
    assert second != crypt and places(daemon) == {1: second, 3: second}
    Hall(daemon, second).call("Finish")
    wait_for(lambda: second not in worlds(daemon))
    assert places(daemon) == {1: "hub", 3: "hub"}
    assert files(daemon) == before and daemon.metrics()['troupe_instances_total{event="closed"}'] == 2


def test_a_party_moves_whole_or_not_at_all_and_each_failure_has_its_cause(start, tmp_path):
    hall = start()
    for number in (1, 2, 3):
        hall.daemon.join("--client-id", number)
    assert opened(hall, party=[1, 2, 3], rules={"seats": 2}) == "Refused There is no room"
    assert opened(hall, party=[8, 9]) == "NotFound none of the party is a player"
    assert "settings: " in opened(hall, rules={"difficulty": 11})
    assert opened(hall, level="attic").startswith("NotFound ")
    for voyage in ({"level": "../crypt"}, {"level": str(tmp_path / "crypt")}, {"name": "a/b"}, {"is_saved": True}):
        assert hall.call("Open", voyage=voyage) == "invalid"
    wait_for(lambda: len(worlds(hall.daemon)) == 2)
    assert set(places(hall.daemon).values()) == {"main"}

    (tmp_path / "attic.json").write_text("{}")
    assert opened(hall, name="attic", level="attic.json", party=[1, 9, 1], rules={"seats": 2}) == "None attic"
    assert opened(hall, name="attic", party=[2, 3]) == "Refused There is no room"
    assert opened(hall, name="attic", party=[1, 2]) == "None attic was open"
    assert places(hall.daemon) == {1: "attic", 2: "attic", 3: "main"}


@pytest.mark.parametrize("flags, recorded", [((), set()), (("--set", "replay.transient_worlds=true"), {"crypt"})])
def test_recording_leaves_out_a_transient_world_unless_it_is_asked_for(start, flags, recorded):
    daemon = start("--record", *flags).daemon
    for name in ("crypt", "cave"):
        daemon.api("POST", "/v1/worlds", {"name": name, "transient": True})
    daemon.http("POST", "/v1/worlds/cave/replay")
    daemon.stop()
    names = {path.name.split("-")[0] for path in daemon.data.glob("replays/*")}
    assert names == {"main", "hub", "cave"} | recorded


def test_stepping_runs_out_the_wait_of_a_world_that_nobody_comes_to(start):
    daemon = start().daemon
    name = daemon.api("POST", "/v1/worlds", {"transient": True, "arrival_timeout_s": 600})["name"]
    daemon.api("POST", f"/v1/worlds/{name}/pause")
    daemon.api("POST", f"/v1/worlds/{name}/step", {"ticks": 500 * 120})
    daemon.api("POST", "/v1/worlds/main/save")
    assert name in worlds(daemon)
    daemon.http("POST", f"/v1/worlds/{name}/step", {"ticks": 101 * 120})
    wait_for(lambda: name not in worlds(daemon))


@pytest.mark.parametrize("signal", [SIGKILL, SIGTERM])
def test_after_a_restart_its_players_come_back_to_a_world_that_lasts(start, signal):
    daemon = start().daemon
    daemon.join("--client-id", 1, "--world", "hub")
    name = daemon.api("POST", "/v1/worlds", {"transient": True, "party": ["1"], "settings": {"difficulty": 9}})["name"]
    crypt = Hall(daemon, name)
    assert places(daemon) == {1: name} and crypt.props["difficulty"] == 9
    assert daemon.http("POST", f"/v1/worlds/{name}/save")[0] == 409
    crypt.call("Commit")
    assert crypt.journal() == ["durable"]
    daemon.stop(signal)
    assert not any(name in str(path) for path in files(daemon))

    hall = start(data=daemon.data)
    assert set(worlds(hall.daemon)) == {"main", "hub"}
    assert hall.journal(0) == ["it caved in"] * (signal == SIGTERM)
    hall.daemon.join("--client-id", 1, "--world", name)
    assert places(hall.daemon) == {1: "main"}


def test_an_operator_closes_a_transient_world_but_not_the_last_that_lasts(start):
    daemon = start("--set", "server.worlds=main", "--set", "game.seats=1").daemon
    for body in ({"settings": {"dificulty": 1}}, {"transient": 1}, {"party": [-1]}, {"party": 1},
                 {"empty_timeout_s": -1}):
        assert daemon.http("POST", "/v1/worlds", {"name": "crypt"} | body)[0] == 400
    assert daemon.http("POST", "/v1/worlds", {"transient": True, "party": [5]})[0] == 409
    daemon.api("POST", "/v1/worlds", {"name": "crypt", "transient": True, "settings": {"seats": 2}})
    players = [daemon.join("--client-id", number, "--world", "crypt") for number in (1, 2)]
    assert daemon.http("DELETE", "/v1/worlds/main")[0] == 409
    daemon.api("DELETE", "/v1/worlds/crypt")
    assert set(worlds(daemon)) == {"main"} and places(daemon) == {1: "main"}
    assert "the world was closed" in str(players[1].expect("closed"))


def test_a_saved_instance_outlasts_a_crash_closes_when_empty_and_opens_from_its_save(start):
    hall = start()
    hall.daemon.join("--client-id", 1)
    assert opened(hall, name="house", level="crypt", is_saved=True, party=[1], rules={"difficulty": 3}) == "None house"
    Hall(hall.daemon, "house").call("Note", line={"text": "furnished"})
    hall.daemon.api("POST", "/v1/worlds/house/save")
    hall.daemon.stop(SIGKILL)

    hall = start(data=hall.daemon.data)
    player = hall.daemon.join("--client-id", 1)
    assert places(hall.daemon) == {1: "house"}
    player.stop()
    wait_for(lambda: "house" not in worlds(hall.daemon))
    assert not (hall.daemon.data / "saves/house/open.json").exists()
    assert opened(hall, name="house", level="crypt", is_saved=True, rules={"difficulty": 5}) == "None house"
    house = Hall(hall.daemon, "house").props
    assert (house["journal"], house["difficulty"]) == (["furnished"], 3)
