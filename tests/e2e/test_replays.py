"""Recording with a real daemon, and `troupe replay`."""

import json
import os
import resource
import shutil
from contextlib import closing
from pathlib import Path
from signal import SIGHUP, SIGKILL

from harness import BUILD, TROUPE, Player, Process, assert_fails, run, wait_for
from vault import STORAGE, VAULT, WORLD, call, cap_memory, flip, patch, spawn

GOLDEN = STORAGE / "version-1.replay"


def replay(path, *flags):
    return run(TROUPE, "replay", path, *flags, preexec_fn=cap_memory if BUILD.name == "build" else None)


def events_of(path, *flags):
    result = replay(path, "--json", *flags)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def summary_of(path):
    return events_of(path, "--summary")[0]


def state_after(events):
    held = {}
    for event in events:
        if event["event"] in ("spawn", "update"):
            held.setdefault(event["id"], {}).update(event["props"])
        elif event["event"] == "remove":
            del held[event["id"]]
    return held


def test_a_replay_tells_what_a_player_was_told_and_what_is_for_replays_only(start_daemon):
    daemon = start_daemon(*VAULT)
    player = daemon.join()
    path = Path(daemon.api("POST", f"{WORLD}/replay")["file"])
    assert daemon.http("POST", f"{WORLD}/replay")[0] == 409
    far = spawn(daemon, "Relic", location={"x": 9000, "y": 0, "z": 0})
    for_replays, for_nobody = (spawn(daemon, "Chest", net_driver_name=name) for name in ("DemoNetDriver", "Other"))
    chest = spawn(daemon, "Chest", secret=1, commentary=2)
    player.expect("spawn", id=chest)
    patch(daemon, chest, coins=5)
    call(daemon, chest, "Creak", loudness=3)
    player.expect("rpc", id=chest)
    daemon.api("DELETE", f"{WORLD}/actors/{chest}")
    player.expect("remove", id=chest)
    assert daemon.api("DELETE", f"{WORLD}/replay")["bytes"] == path.stat().st_size
    assert daemon.http("DELETE", f"{WORLD}/replay")[0] == 409

    events = events_of(path)
    assert {far, for_replays} <= state_after(events).keys() - player.actors.keys()
    assert for_nobody not in state_after(events)
    recorded, told = ([event | {"tick": 0} for event in source if event.get("id") == chest]
                      for source in (events, player.events))
    assert recorded[0]["props"].pop("commentary") == 2
    assert "secret" not in recorded[0]["props"]
    assert recorded == told and [event["event"] for event in told] == ["spawn", "update", "rpc", "remove"]


def test_a_recording_survives_a_crash_and_seeks_through_its_checkpoints(start_daemon):
    daemon = start_daemon("--record", "--set", "replay.checkpoint_interval=1")
    path = wait_for(lambda: next(daemon.data.glob("replays/main-*.replay"), None))
    wait_for(lambda: json.loads(replay(path, "--summary", "--json").stdout or "{}").get("checkpoints", 0) >= 2)
    daemon.stop(SIGKILL)
    summary = summary_of(path)
    assert (summary["ending"], summary["first_tick"], summary["first_objects"]["Fighter"]) == ("cut short", 1, 6)
    for tick in (summary["last_tick"], 15):
        assert state_after(events_of(path, "--to", tick)) == state_after(events_of(path, "--tick", tick))


def test_a_reload_starts_a_recording_and_a_failed_write_ends_only_that(start_daemon, tmp_path):
    config = tmp_path / "troupe.ini"
    config.write_text("")
    daemon = start_daemon(*VAULT, "--config", config, "--set", "save.enabled=false")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (20000, 20000))
    config.write_text("[replay]\nrecord = true\n")
    daemon.signal(SIGHUP)
    path = wait_for(lambda: next(daemon.data.glob("replays/*"), None))
    wait_for(lambda: replay(path).returncode == 0)
    spawn(daemon, "Chest", label="x" * 30000)
    daemon.expect_log("File too large")
    assert daemon.metrics()["troupe_replays_failed_total"] == 1
    assert summary_of(path)["ending"] == "cut short"


def test_a_replay_of_version_1_plays_as_it_did():
    assert replay(GOLDEN, "--json").stdout == (STORAGE / "version-1.events").read_text()
    assert "whole" in replay(GOLDEN).stdout


def test_a_file_as_large_as_the_default_limit_is_played(tmp_path):
    path = Path(shutil.copy(GOLDEN, tmp_path))
    os.truncate(path, 4096 << 20)  # a hole, which takes no room and reads as damage
    result = replay(path, "--json")
    path.unlink()
    assert_fails(result, 1, f"damaged after byte {GOLDEN.stat().st_size}")
    assert result.stdout.splitlines()[:-1] == (STORAGE / "version-1.events").read_text().splitlines()[:-1]


def test_spectators_see_what_the_file_holds(tmp_path):
    flags = ("--serve", "--data", tmp_path, "--listen", "127.0.0.1:0", "--wait", 2)
    with closing(Process(TROUPE, "replay", GOLDEN, *flags)) as host:
        host.wait_until((tmp_path / "server.json").exists, "server.json")
        with closing(Player("--data", tmp_path)) as first, closing(Player("--data", tmp_path)) as second:
            expected = state_after(events_of(GOLDEN))
            for props in expected.values():
                props |= {"first_seen": 0} if "first_seen" in props else {}  # InitialOnly, and it changed later
            for spectator in (first, second):
                assert spectator.ready["pawn"] is None
                assert spectator.expect("closed")["reason"].endswith("the replay has ended")
                watched = [event for event in spectator.events if event.get("reason") != "disconnected"]
                assert state_after(watched) == expected
                assert spectator.expect("rpc", function="Creak")["args"] == {"loudness": 3}
        assert host.wait() == 0 and not (tmp_path / "server.json").exists()


def test_bad_files_and_flags_are_refused_clearly(tmp_path):
    path = Path(shutil.copy(GOLDEN, tmp_path))
    flip(path, -200)
    result = replay(path, "--json")
    assert_fails(result, 1, "damaged after byte")
    assert '"spawn"' in result.stdout
    flip(path, 100)
    assert_fails(replay(path), 1, "damaged")
    path.write_bytes(GOLDEN.read_bytes()[:17] + b"\xdf\xff\xff\xff\xff")
    assert_fails(replay(path), 1, "cut short")
    assert_fails(replay(STORAGE / "version-1.save"), 1, "troupe-replay file")
    assert_fails(replay(tmp_path / "absent"), 1, "No such file")
    assert_fails(replay(GOLDEN, "--tick", 10**9), 1, "it holds ticks")
    assert_fails(replay(GOLDEN, "--tick", 1, "--to", 2), 2, "--tick")
    assert_fails(run(TROUPE, "replay"), 2, "one replay file")
