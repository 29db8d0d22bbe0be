"""The routes about worlds and clients, and the HTTP server's manners."""

import json
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from crates import ACTORS, CRATES, WORLD, patch, props_of, spawn, wait_ticks
from harness import BUILD, FREE_PORTS, TIMEOUT_S, ROOT, TROUPED, assert_fails, run, wait_for


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(*CRATES)


def test_worlds_open_take_players_and_close(daemon, tmp_path):
    level = tmp_path / "yard.json"
    level.write_text(json.dumps({"actors": [{"class": "Crate", "name": "first", "props": {"weight": 9}}]}))
    assert daemon.http("POST", "/v1/worlds", {"name": "yard", "level": str(level)})[0] == 201
    assert daemon.api("GET", "/v1/worlds/yard/actors/first")["props"]["weight"] == 9
    for body, code in (({"name": "yard"}, 409), ({"name": "../x"}, 400), ({}, 400),
                       ({"name": "lost", "level": str(tmp_path / "none.json")}, 400)):
        assert daemon.http("POST", "/v1/worlds", body)[0] == code
    assert [world["name"] for world in daemon.api("GET", "/v1/worlds")["worlds"]] == ["main", "yard"]

    player = daemon.join()
    daemon.api("POST", f"/v1/clients/{player.ready['client']}/move", {"world": "yard"})
    player.expect("spawn", class_="Crate")
    assert daemon.http("DELETE", "/v1/worlds/yard")[0] == 204
    player.expect("closed")
    assert daemon.http("DELETE", WORLD)[0] == 409


def test_a_paused_world_stands_still_and_still_replicates(daemon):
    player, counter, crate = daemon.join(), spawn(daemon, "Counter"), spawn(daemon, "Crate")
    assert daemon.api("POST", f"{WORLD}/pause")["paused"]
    ticks = props_of(daemon, counter)["ticks"]
    player.expect("spawn", id=crate)
    patch(daemon, crate, weight=3)
    player.expect("update", id=crate, props={"weight": 3})

    daemon.api("POST", f"{WORLD}/pause", {"seconds": 0.001})  # does not cut the open-ended pause short
    wait_ticks(daemon, 3)
    assert props_of(daemon, counter)["ticks"] == ticks
    assert not daemon.api("POST", f"{WORLD}/resume")["paused"]
    wait_for(lambda: props_of(daemon, counter)["ticks"] > ticks)

    assert daemon.api("POST", f"{WORLD}/pause", {"seconds": 0.001})["paused"]
    wait_for(lambda: not daemon.api("GET", WORLD)["paused"])


def test_a_step_runs_a_paused_world_exactly_that_far_and_no_other(daemon):
    daemon.api("POST", "/v1/worlds", {"name": "other"})
    daemon.api("POST", "/v1/worlds/other/pause")
    assert "pause it first" in daemon.http("POST", f"{WORLD}/step")[1]["error"]
    player, before = daemon.join(), daemon.api("POST", f"{WORLD}/pause")
    other_time_s = daemon.api("GET", "/v1/worlds/other")["time_s"]
    counter, crate = spawn(daemon, "Counter"), spawn(daemon, "Crate", initial_life_span=60)
    player.expect("spawn", id=crate)

    after = daemon.api("POST", f"{WORLD}/step", {"ticks": 60 * 30 - 1})
    assert after["paused"] and after["time_s"] - before["time_s"] == pytest.approx(60 - 1 / 30, abs=0.002)
    assert props_of(daemon, counter)["ticks"] == 1799 and props_of(daemon, crate)
    assert daemon.troupe("ctl", "step", "--world", "main").returncode == 0
    player.expect("remove", id=crate)
    player.expect("update", id=counter, props={"ticks": 1800})
    assert daemon.api("GET", "/v1/worlds/other")["time_s"] == other_time_s
    for ticks in 0, -1, 1.5, 10**6 + 1, "many":
        assert daemon.http("POST", f"{WORLD}/step", {"ticks": ticks})[0] == 400


@pytest.mark.skipif(BUILD != ROOT / "build", reason="Python cannot load a sanitized library")
def test_a_games_own_tests_can_step(tmp_path):
    script = f"""from troupe.server import Server
with Server({str(CRATES[1])!r}, {str(tmp_path)!r}) as server:
    server.pause()
    counter = server.spawn("Counter")
    server.resume()
    server.step()
    ticks = lambda: server.api("GET", "{ACTORS}/" + counter)["props"]["ticks"]
    before = ticks()
    server.step(1800)
    print(ticks() - before)"""
    result = run(sys.executable, "-c", script, env={"PYTHONPATH": str(BUILD / "python")})
    assert result.stdout == "1800\n", result.stderr


def test_a_clients_call_waits_for_a_step(daemon):
    player = daemon.join()
    crate = spawn(daemon, "Crate", code=7, owner=player.ready["controller"])
    player.expect("spawn", id=crate)
    daemon.api("POST", f"{WORLD}/pause")
    player.order(id=crate, call="Unlock", args={"code": 7})
    wait_ticks(daemon, 5)
    assert not props_of(daemon, crate)["open"]
    wait_for(lambda: daemon.api("POST", f"{WORLD}/step") and props_of(daemon, crate)["open"])


def test_a_minted_token_joins_and_a_kick_says_why(daemon, tmp_path):
    client = str(2**64 - 1)
    (tmp_path / "token").write_text(daemon.api("POST", "/v1/tokens", {"client": client, "name": "Zoë"})["token"])
    player, other = daemon.join("--token", tmp_path / "token"), daemon.join()
    first = daemon.api("GET", "/v1/clients?limit=1")
    assert [found["id"] for found in first["clients"]] == [other.ready["client"]]
    [found] = daemon.api("GET", f"/v1/clients?after={first['next']}")["clients"]
    assert {"id": client, "name": "Zoë", "world": "main", "pawn": player.ready["pawn"]}.items() <= found.items()

    assert daemon.http("DELETE", f"/v1/clients/{client}?reason=too%20loud")[0] == 204
    assert "too loud" in json.dumps(player.expect("closed"))
    assert daemon.http("DELETE", f"/v1/clients/{client}")[0] == 404
    assert other.running


def assert_turned_away(daemon, *flags):
    assert "banned" in json.dumps(daemon.join(*flags, wait=False).expect("closed"))


def test_a_ban_disconnects_and_outlasts_a_restart_until_lifted(daemon, start_daemon):
    banned, other = daemon.join("--client-id", "7", "--name", "Mallory"), daemon.join("--client-id", "8")
    assert daemon.http("POST", "/v1/bans", {"client": "7", "reason": "cheating"})[0] == 201
    assert "banned: cheating" in json.dumps(banned.expect("closed"))
    assert other.running
    assert daemon.stop() == 0

    again = start_daemon(*CRATES, data=daemon.data)
    assert_turned_away(again, "--client-id", "7")
    assert "Mallory" in again.troupe("ctl", "bans").stdout
    again.api("DELETE", "/v1/bans/7")
    again.join("--client-id", "7")
    again.api("POST", "/v1/bans", {"address": "::ffff:127.0.0.1", "seconds": 600})
    assert_turned_away(again)


def test_stored_bans_of_version_1_load_and_expire(start_daemon, tmp_path):
    shutil.copy(ROOT / "tests/server/admin/bans-v1.json", tmp_path / "bans.json")
    daemon = start_daemon(*CRATES, data=tmp_path)
    assert daemon.api("GET", "/v1/bans")["bans"] == [
        {"client": "7", "reason": "cheating", "until": None},
        {"address": "2001:db8::1", "reason": None, "until": 32503680000},
    ]
    daemon.join("--client-id", "8")


def test_a_damaged_ban_list_stops_the_start(tmp_path):
    (tmp_path / "bans.json").write_text('{"version": 1, "bans": {"somebody": {}}}')
    assert_fails(run(TROUPED, *CRATES, "--data", tmp_path, *FREE_PORTS), 1, "bans.json", "somebody")


def test_bans_made_at_once_are_all_kept_and_one_that_cannot_be_stored_is_not(daemon):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda client: daemon.api("POST", "/v1/bans", {"client": client}), range(1, 7)))
    stored = daemon.data / "bans.json"
    assert sorted(json.loads(stored.read_text())["bans"]) == list("123456")
    stored.unlink()
    stored.mkdir()
    assert daemon.http("POST", "/v1/bans", {"client": 9})[0] == 500
    assert len(daemon.api("GET", "/v1/bans")["bans"]) == 6


def test_stuck_http_clients_hold_up_neither_ticks_nor_requests_nor_the_exit(daemon):
    crate = spawn(daemon, "Crate", notes="a" * 8_000_000)
    host, port = daemon.info["admin"].rsplit(":", 1)
    headers = f"Host: x\r\nAuthorization: Bearer {(daemon.data / 'admin.token').read_text().strip()}\r\n"
    beginnings = [f"GET {ACTORS}/{crate} HTTP/1.1\r\n{headers}\r\n"]  # and the answer is never read
    beginnings += ["", "GET /v1/sta", f"POST {ACTORS} HTTP/1.1\r\n{headers}Content-Length: 99\r\n\r\n{{"] * 30
    with ExitStack() as sockets:
        for beginning in beginnings:
            sockets.enter_context(socket.create_connection((host, port), TIMEOUT_S)).sendall(beginning.encode())
        wait_ticks(daemon, 3)
        daemon.join().expect("spawn", id=crate)
        assert daemon.stop() == 0


def test_a_taken_admin_port_is_named(daemon, tmp_path):
    result = run(TROUPED, *CRATES, "--data", tmp_path, *FREE_PORTS, "--admin", daemon.info["admin"])
    assert_fails(result, 1, "admin.listen", daemon.info["admin"], "in use")
