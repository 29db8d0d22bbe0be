"""Saves, through real daemons. KILLS=200 makes the test of crashes a long one."""

import hashlib
import http.client
import json
import os
import random
import resource
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from signal import SIG_IGN, SIGCHLD, SIGKILL, signal

import pytest

from harness import BUILD, FREE_PORTS, TROUPE, TROUPED, Process, assert_fails, run, wait_for
from vault import LEVEL, STORAGE, VAULT, VAULT2, WORLD, actors, call, cap_memory, flip, get, patch, spawn

GOODS = {"coins": 70000, "metal": "METAL_GOLD", "label": "Grün", "stock": {"rope": 4}, "keys": [3, 1], "holds": "Chest",
         "ledger": [{"who": "Ann", "amount": -5, "scribble": 0}], "location": {"x": 1.5, "y": 2, "z": 3}}
CAPPED = {"preexec_fn": cap_memory} if BUILD.name == "build" else {}  # sanitizers reserve far more


def save(daemon):
    return Path(daemon.api("POST", f"{WORLD}/save")["file"])


def files_of(data, world="main"):
    return sorted(path.name for path in (data / "saves" / world).iterdir())


@contextmanager
def full_disk(daemon):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    yield
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def try_to_start(data, *flags):
    return run(TROUPED, "--data", data, *FREE_PORTS, *flags, **CAPPED)


def furnish(daemon):
    """The golden saves are of this."""
    wait_for(lambda: get(daemon, "nest")["props"]["hatched"])
    first = get(daemon, "first")["id"]
    chest = spawn(daemon, "Chest", **GOODS | {"ledger": [{"who": "Ann", "amount": -5, "scribble": 9}]}, unsaved=8,
                  twin=first, owner=first, attach_parent=first, initial_life_span=5000, net_cull_distance=7)
    call(daemon, chest, "Enchant", power=6)
    patch(daemon, get(daemon, chest)["props"]["lid"], power=4)
    patch(daemon, "first", coins=0, unsaved=9, twin=None, can_be_damaged=True)
    daemon.api("DELETE", f"{WORLD}/actors/second")
    daemon.api("DELETE", f"{WORLD}/actors/{actors(daemon, 'Relic')[0]['id']}")
    patch(daemon, daemon.join("--client-id", 7, "--name", "Ann").ready["pawn"], gold=33)


def assert_furnished(daemon, version=2):
    """Version 1 held only what was marked SaveGame."""
    first = get(daemon, "first")
    assert {"coins": 0, "twin": None, "can_be_damaged": True}.items() <= first["props"].items()
    assert first["props"]["unsaved"] == (2 if version == 1 else 9)
    assert daemon.http("GET", f"{WORLD}/actors/second")[0] == 404
    assert [relic["props"]["age"] for relic in actors(daemon, "Relic")] == [2]

    chest = get(daemon, next(found["id"] for found in actors(daemon, "Chest") if found["props"]["label"]))
    assert GOODS.items() <= chest["props"].items()
    assert [chest["props"][name] for name in ("twin", "owner", "attach_parent")] == [first["id"]] * 3
    assert (chest["props"]["unsaved"], chest["props"]["net_cull_distance"]) == (0 if version == 1 else 8, 7)
    assert [get(daemon, part["id"])["props"]["power"] for part in chest["components"]] == [4, 6]
    assert chest["props"]["lid"] == chest["components"][0]["id"]
    assert 4800 < call(daemon, chest["id"], "LifeLeft") < 5000

    nest = get(daemon, "nest")
    assert {"eggs": 2, "hatched": 1, "eggs_when_restored": 2}.items() <= nest["props"].items()
    assert nest["props"]["knew_in_begin_play"] == (version == 1)
    assert get(daemon, nest["props"]["hoard"])["props"]["owner"] == nest["id"]
    assert (len(actors(daemon, "Chest")), len(actors(daemon, "Spark")), len(nest["components"])) == (3, 1, 1)

    player = daemon.join("--client-id", 7)
    assert player.expect("spawn", id=player.ready["pawn"], role="autonomous")["props"]["gold"] == 33
    assert get(daemon, player.ready["player_state"])["props"]["player_name"] == "Ann"


def test_a_world_comes_back_from_a_crash_with_the_same_ids(start_daemon):
    daemon = start_daemon(*VAULT, *LEVEL)
    furnish(daemon)
    save(daemon)
    before = {actor["id"]: actor["class"] for actor in actors(daemon) if actor["class"] != "Spark"}
    unsaved = spawn(daemon, "Relic")
    daemon.stop(SIGKILL)

    (daemon.data / "epoch.json").unlink()
    again = start_daemon(*VAULT, data=daemon.data)
    assert {actor["id"]: actor["class"] for actor in actors(again) if actor["class"] != "Spark"} == before
    assert_furnished(again)
    assert spawn(again, "Relic").split("-")[0] != unsaved.split("-")[0]


@pytest.fixture
def golden(tmp_path):
    (tmp_path / "saves/main").mkdir(parents=True)
    shutil.copy(STORAGE / "version-1.save", tmp_path / "saves/main/00000001.save")
    return tmp_path


def test_a_save_of_version_1_loads_and_stays_until_a_checkpoint_is_durable(start_daemon, golden):
    flags = (*VAULT, *LEVEL, "--set", "save.keep=2")
    daemon = start_daemon(*flags, data=golden)
    assert_furnished(daemon, version=1)
    with full_disk(daemon):
        assert daemon.http("POST", f"{WORLD}/save")[0] == 500
    assert files_of(golden) == ["00000001.save"]
    written = save(daemon)
    assert files_of(golden) == ["00000001.save", written.name]
    daemon.stop(SIGKILL)
    assert_furnished(start_daemon(*flags, data=golden), version=1)


def test_a_checkpoint_of_version_2_loads(start_daemon, tmp_path):
    shutil.copytree(STORAGE / "version-2", tmp_path / "saves")
    manifest = json.loads((tmp_path / "saves/checkpoints.d/00000001.json").read_text())
    daemon = start_daemon(*VAULT, *LEVEL, data=tmp_path)
    assert_furnished(daemon)
    assert daemon.api("POST", f"{WORLD}/save")["tick"] > manifest["tick"] > 1 << 32


def test_what_a_level_gains_is_added_and_what_it_loses_is_listed(start_daemon, golden):
    level = json.loads(LEVEL[1].read_text())
    level["actors"][-1]["name"] = "other"
    (golden / "keep.json").write_text(json.dumps(level))
    flags = (*VAULT, "--level", golden / "keep.json")
    assert_fails(try_to_start(golden, *flags), 1, 'Nest nest: the level "keep" no longer places it')
    daemon = start_daemon(*flags, "--accept-data-loss", data=golden)
    nest = get(daemon, "other")["props"]
    assert not nest["knew_in_begin_play"] and get(daemon, nest["hoard"])["class"] == "Chest"


def test_players_and_bots_rejoin_a_changed_game_and_keep_their_pawns(start_daemon):
    grace = ("--set", "game.reconnect_grace_s=0")
    old = start_daemon(*VAULT, *grace)
    chest = spawn(old, "Chest", **GOODS)
    twin = spawn(old, "Chest", twin=chest)
    player = old.join("--rejoin")
    bots = old.adopt(Process(TROUPE, "bots", "--data", old.data, "--count", 3, "--rejoin", "--progress"))
    bots.wait_until(lambda: '"open"' in bots.stdout, "every bot to join")
    patch(old, player.ready["pawn"], gold=5)

    def pawns(daemon):
        clients = daemon.api("GET", "/v1/clients")["clients"]
        return {client["id"]: client["pawn"] for client in clients if client.get("pawn")}
    before = wait_for(lambda: len(pawns(old)) == 4 and pawns(old))
    assert old.stop() == 0
    assert "shutting down" in player.expect("rejoining")["reason"]

    seen = len(player.events)
    new = start_daemon(*VAULT2, *grace, data=old.data)
    wait_for(lambda: len(pawns(new)) == 4)
    assert pawns(new) == before
    assert player.expect("spawn", after=seen, id=player.ready["pawn"])["props"]["gold"] == 5
    assert get(new, twin)["props"]["twin"] == chest
    assert {"coins": 70000, "metal": "METAL_AURUM", "title": "Grün", "label": False, "stock": {"rope": 4},
            "keys": [3, 1], "holds": "Coffer", "ledger": [{"checked": True, "amount": -5, "payer": "Ann"}],
            "hinges": 12, "net_priority": 5}.items() <= get(new, chest)["props"].items()


def test_data_without_a_place_stops_the_load_until_that_is_accepted(start_daemon):
    old = start_daemon(*VAULT)
    chest = spawn(old, "Chest", coins=3, metal="METAL_LEAD", keys=[1, 300])
    spawn(old, "Relic")
    old.stop()
    assert_fails(try_to_start(old.data, *VAULT2), 1, "Relic: the game has no such class",
                 "Metal has no entry METAL_LEAD", "Chest.keys: a saved int32 does not fit uint8", "--accept-data-loss")
    assert_fails(try_to_start(old.data, *VAULT2, "--check"), 1, "Relic: the game has no such class")
    assert try_to_start(old.data, *VAULT2, "--check", "--accept-data-loss").returncode == 0
    assert files_of(old.data) == ["00000001.save"]

    new = start_daemon(*VAULT2, "--accept-data-loss", data=old.data)
    assert {"coins": 3, "metal": "METAL_IRON", "keys": [1]}.items() <= get(new, chest)["props"].items()
    new.expect_log("dropped Relic")
    for _ in range(4):
        save(new)
    assert files_of(new.data) == ["00000001.save.before-loss", "00000003.save", "00000004.save", "00000005.save"]


def test_data_that_a_new_build_would_stop_saving_is_a_loss_too(start_daemon):
    old = start_daemon(*VAULT)
    spawn(old, "Scale", weight=1e300, last={"who": "Ann"})
    old.stop()
    assert_fails(try_to_start(old.data, *VAULT2), 1, "Scale is now Transient",
                 "Reading no longer saves its member who", "Scale.weight: a saved double does not fit float")


def test_damage_leads_to_the_save_before_and_never_to_an_empty_world(start_daemon):
    daemon = start_daemon(*VAULT)
    chest, files = spawn(daemon, "Chest"), []
    for coins in (1, 2, 3):
        patch(daemon, chest, coins=coins)
        files.append(save(daemon))
    daemon.stop(SIGKILL)
    flip(files[2], 2000)  # inside the schema, which only the checksum guards
    os.truncate(files[1], 5000)
    damaged = files[2].read_bytes()

    again = start_daemon(*VAULT, data=daemon.data, **CAPPED)
    assert get(again, chest)["props"]["coins"] == 1
    for words in ("its checksum is wrong", "cut short", "A SAVE IS DAMAGED"):
        again.expect_log(words)
    assert save(again).name == "00000004.save"
    again.stop(SIGKILL)
    assert Path(f"{files[2]}.damaged").read_bytes() == damaged

    for path in files[0].parent.glob("*.save"):
        path.write_bytes(path.read_bytes()[:15] + b"\xdd\xff\xff\xff\xff" * 9)
    names = files_of(daemon.data)
    refusal = try_to_start(daemon.data, *VAULT)
    assert refusal.returncode == 1 and "no save of the world main can be read" in refusal.stderr
    assert files_of(daemon.data) == names
    for path in files[0].parent.glob("*.save"):
        path.unlink()
    assert_fails(try_to_start(daemon.data, *VAULT), 1, "set aside")


def test_a_newer_version_is_not_taken_for_damage(golden):
    item = bytearray((STORAGE / "version-1.save").read_bytes()[1:-18])
    item[item.index(b"troupe-save") + len(b"troupe-save")] = 3
    checksum = hashlib.blake2b(item, digest_size=16).digest()
    (golden / "saves/main/00000002.save").write_bytes(b"\x92" + item + b"\xc4\x10" + checksum)
    assert_fails(try_to_start(golden, *VAULT, *LEVEL), 1, "00000002.save", "version 3")


def test_a_failed_write_is_reported_and_keeps_the_old_save(start_daemon):
    daemon = start_daemon(*VAULT)
    chest = spawn(daemon, "Chest", coins=1)
    old = save(daemon)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (old.stat().st_size // 2,) * 2)
    patch(daemon, chest, coins=2)
    status, answer = daemon.http("POST", f"{WORLD}/save")
    assert status == 500 and "File too large" in answer["error"]
    assert daemon.metrics()['troupe_saves_total{result="failed"}'] == 1
    assert daemon.stop() == 1 and "the save failed" in daemon.stderr
    assert files_of(daemon.data) == [old.name]
    assert get(start_daemon(*VAULT, data=daemon.data), chest)["props"]["coins"] == 1


def test_the_timer_saves_and_the_switch_leaves_saves_alone(start_daemon):
    daemon = start_daemon(*VAULT, "--set", "save.interval=1")
    spawn(daemon, "Relic")
    wait_for(lambda: list(daemon.data.glob("saves/main/*.save")))
    daemon.stop()
    names = files_of(daemon.data)
    off = start_daemon(*VAULT, "--set", "save.enabled=false", data=daemon.data)
    assert not actors(off, "Relic") and off.http("POST", f"{WORLD}/save")[0] == 409
    off.stop()
    assert files_of(daemon.data) == names


def test_a_closed_world_opens_again_from_its_save(start_daemon):
    daemon = start_daemon(*VAULT)
    relic = spawn(daemon, "Relic", age=4)
    daemon.api("POST", "/v1/worlds", {"name": "other"})
    daemon.api("DELETE", WORLD)
    daemon.api("POST", "/v1/worlds", {"name": "main"})
    assert get(daemon, relic)["props"]["age"] == 4


def worlds(daemon):
    return [(world["name"], world["level"]) for world in daemon.api("GET", "/v1/worlds")["worlds"]]


def test_worlds_that_the_api_opened_come_back_until_it_closes_them(start_daemon, tmp_path):
    level = Path(shutil.copy(LEVEL[1], tmp_path))
    daemon = start_daemon(*VAULT)
    for body in ({"name": "yard", "level": str(level)}, {"name": "bare"}, {"name": "over"}):
        daemon.api("POST", "/v1/worlds", body)
    daemon.api("DELETE", "/v1/worlds/over")
    daemon.api("PATCH", "/v1/worlds/yard/actors/first", {"props": {"coins": 41}})
    daemon.api("POST", "/v1/worlds/yard/save")
    before = worlds(daemon)
    daemon.stop(SIGKILL)

    level.rename(tmp_path / "away")
    for flags in ((), ("--check",)):
        refusal = try_to_start(daemon.data, *VAULT, "--set", "log.level=warning", *flags)
        assert_fails(refusal, 1, "cannot reopen yard", "yard/open.json", "keep.json")
    (tmp_path / "away").rename(level)
    again = start_daemon(*VAULT, data=daemon.data)
    assert worlds(again) == [before[0], before[2], ("yard", "keep")]
    assert again.api("GET", "/v1/worlds/yard/actors/first")["props"]["coins"] == 41
    again.api("DELETE", "/v1/worlds/bare")
    assert again.stop() == 0
    assert worlds(start_daemon(*VAULT, data=daemon.data)) == [before[0], ("yard", "keep")]


def test_a_player_who_was_moved_to_another_world_returns_to_it(start_daemon):
    old = start_daemon(*VAULT)
    old.api("POST", "/v1/worlds", {"name": "yard"})
    old.join("--client-id", 7)
    old.api("POST", "/v1/clients/7/move", {"world": "yard"})
    pawn = wait_for(lambda: (client := old.api("GET", "/v1/clients/7"))["world"] == "yard" and client.get("pawn"))
    assert old.stop() == 0

    new = start_daemon(*VAULT, data=old.data)
    assert new.join("--client-id", 7).ready["pawn"] == pawn
    new.join("--client-id", 8)
    assert [new.api("GET", f"/v1/clients/{number}")["world"] for number in (7, 8)] == ["yard", "main"]


def test_a_full_disk_fails_the_request_and_keeps_the_world_and_its_players(start_daemon):
    daemon = start_daemon(*VAULT, "--set", "server.worlds=main,second")
    relic, player = spawn(daemon, "Relic", age=4), daemon.join("--client-id", 7)
    with full_disk(daemon):
        assert daemon.http("DELETE", WORLD)[0] == 500
        assert daemon.http("DELETE", "/v1/worlds/second")[0] == 500
        assert daemon.http("POST", "/v1/worlds", {"name": "third"})[0] == 500
    listed = daemon.api("GET", "/v1/worlds")["worlds"]
    assert [(world["name"], world["paused"]) for world in listed] == [("main", False), ("second", False)]
    assert daemon.api("GET", "/v1/clients/7")["pawn"] == player.ready["pawn"]

    daemon.api("DELETE", WORLD)
    assert daemon.api("POST", "/v1/worlds", {"name": "main"})["players_away"] == 0
    assert get(daemon, relic)["props"]["age"] == 4 and not actors(daemon, "Hero")


def test_an_idle_world_is_not_written_again_and_keeps_its_clock(start_daemon):
    daemon = start_daemon(*VAULT, "--set", "server.worlds=main,second")
    chest = spawn(daemon, "Chest", initial_life_span=5000)
    save(daemon)
    wait_for(lambda: call(daemon, chest, "LifeLeft") < 4999.9)
    save(daemon)
    names, then = files_of(daemon.data), daemon.api("GET", WORLD)["time_s"]
    wait_for(lambda: daemon.api("GET", WORLD)["time_s"] > then + 1)
    daemon.api("POST", "/v1/worlds/second/save")
    assert files_of(daemon.data) == names
    daemon.stop(SIGKILL)
    again = start_daemon(*VAULT, data=daemon.data)
    assert again.api("GET", WORLD)["time_s"] > then + 1 and call(again, chest, "LifeLeft") < 4999


def move_between_checkpoints(daemon):
    """Checkpoints a player in main, and then in yard. Gives the second checkpoint's two files."""
    daemon.api("POST", "/v1/worlds", {"name": "yard"})
    daemon.join("--client-id", 7)
    save(daemon)
    daemon.api("POST", "/v1/clients/7/move", {"world": "yard"})
    return save(daemon), daemon.data / "saves/yard/00000002.save"


def away_in(daemon):
    return [world["name"] for world in daemon.api("GET", "/v1/worlds")["worlds"] if world["players_away"]]


@pytest.mark.parametrize("is_committed, world", [(True, "yard"), (False, "main")])
def test_a_crash_in_the_middle_of_a_checkpoint_leaves_one_moment(start_daemon, is_committed, world):
    daemon = start_daemon(*VAULT)
    files = move_between_checkpoints(daemon)
    daemon.stop(SIGKILL)
    for path in files[1:] if is_committed else files:
        path.rename(f"{path}.new")
    if not is_committed:
        (daemon.data / "saves/checkpoints.d/00000002.json").unlink()
    assert away_in(start_daemon(*VAULT, data=daemon.data)) == [world]


@pytest.mark.parametrize("damaged", [0, 1])
def test_damage_to_one_world_takes_all_back_together(start_daemon, damaged):
    daemon = start_daemon(*VAULT)
    files = move_between_checkpoints(daemon)
    daemon.stop(SIGKILL)
    flip(files[damaged], 2000)
    again = start_daemon(*VAULT, data=daemon.data)
    again.expect_log("so all worlds go back")
    assert away_in(again) == ["main"] and "is logged out" not in again.stderr
    assert Path(f"{files[damaged]}.damaged").exists() and Path(f"{files[1 - damaged]}.rolled-back").exists()


def test_saves_that_were_mixed_by_hand_leave_a_player_in_one_world(start_daemon):
    daemon = start_daemon(*VAULT)
    files = move_between_checkpoints(daemon)
    daemon.stop(SIGKILL)
    files[0].unlink()
    assert away_in(start_daemon(*VAULT, data=daemon.data)) == ["main"]


def test_the_daemon_outlives_its_saving_child(start_daemon):
    daemon = start_daemon(*VAULT, "--set", "game.counters=20000")
    children = Path(f"/proc/{daemon.process.pid}/task/{daemon.process.pid}/children")

    def kill_child():
        for child in children.read_text().split():
            with suppress(OSError):
                if Path(f"/proc/{child}/oom_score_adj").read_text() == "1000\n":
                    os.kill(int(child), SIGKILL)

    def fails_to_save():
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(daemon.http, "POST", f"{WORLD}/save")
            while not answer.done():
                kill_child()
        return answer.result()[0] == 500
    wait_for(fails_to_save)
    daemon.expect_log("memory may have run out")
    assert save(daemon).exists()


def test_a_game_hears_when_its_checkpoint_is_durable(start_daemon):
    daemon = start_daemon(*VAULT)
    till = spawn(daemon, "Till")

    def heard(server):
        return [get(server, till)["props"][name] for name in ("sales", "durable", "failed")]
    with full_disk(daemon):
        call(daemon, till, "Sell")
        wait_for(lambda: heard(daemon) == [1, 0, 1])
    call(daemon, till, "Sell")
    wait_for(lambda: heard(daemon) == [2, 1, 1])
    daemon.stop(SIGKILL)
    assert heard(start_daemon(*VAULT, data=daemon.data)) == [2, 1, 1]


def test_a_world_is_saved_though_the_launcher_ignored_sigchld(start_daemon):
    daemon = start_daemon(*VAULT, preexec_fn=lambda: signal(SIGCHLD, SIG_IGN))
    assert save(daemon).exists()


def test_the_arena_goes_on_with_the_robots_that_are_asked_for(start_daemon):
    daemon = start_daemon()
    robots, walls = [robot["id"] for robot in actors(daemon, "Robot")], len(actors(daemon, "Wall"))
    save(daemon)
    daemon.stop()
    again = start_daemon("--set", "game.robots=4", data=daemon.data)
    assert [robot["id"] for robot in actors(again, "Robot")] == robots[:4]
    assert [len(actors(again, name)) for name in ("Fighter", "ArenaScore", "Wall")] == [4, 4, walls]
    again.join().expect_ticks()


class Saver(threading.Thread):
    """Raises a number and saves, over and over, until the daemon dies."""

    def __init__(self, daemon, chest, number):
        super().__init__()
        self.server, self.chest, self.acknowledged, self.written = daemon, chest, number, number

    def run(self):
        try:
            while True:
                self.written += 1
                patch(self.server, self.chest, coins=self.written)
                save(self.server)
                self.acknowledged = self.written
        except (OSError, http.client.HTTPException):
            pass


def test_a_kill_at_any_moment_leaves_the_acknowledged_save_or_a_newer_one(start_daemon):
    counters = 500
    flags = (*VAULT, "--tick-rate", 240, "--set", f"game.counters={counters}")
    dice = random.Random(counters)
    daemon = start_daemon(*flags)
    chest, number = spawn(daemon, "Chest"), 0
    for _ in range(int(os.environ.get("KILLS", "4"))):
        saver = Saver(daemon, chest, number)
        saver.start()
        wait_for(lambda: saver.acknowledged > number)
        time.sleep(dice.uniform(0, 0.05))
        daemon.stop(SIGKILL)
        saver.join()

        daemon = start_daemon(*flags, data=daemon.data)
        number = get(daemon, chest)["props"]["coins"]
        assert saver.acknowledged <= number <= saver.written and "DAMAGED" not in daemon.stderr
        daemon.api("POST", f"{WORLD}/pause")
        counts = [counter["props"]["count"] for counter in actors(daemon, "Counter")]
        assert len(counts) == counters and len(set(counts)) == 1
        daemon.api("POST", f"{WORLD}/resume")
