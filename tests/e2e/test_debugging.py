"""What docs/game/debugging.md promises about a game that has a bug."""

import http.client
import json
import re
import shutil
from signal import SIGABRT, SIGCONT, SIGINT, SIGSEGV, SIGSTOP, SIGTERM

import pytest
from harness import BUILD, ROOT, TIMEOUT_S, TROUPE, game, run

FAULTS = ("--game", game("faults"), "--set", "server.worlds=main,cave", "--set", "server.hang_timeout=1")
UNSANITIZED = pytest.mark.skipif(BUILD != ROOT / "build", reason="a sanitizer takes over crashes")


def spawn_bug(daemon, **props):
    """It does not wait for the answer, which a bug in the next tick would hold back."""
    token = (daemon.data / "admin.token").read_text().strip()
    connection = daemon.adopt(http.client.HTTPConnection(daemon.info["admin"], timeout=TIMEOUT_S))
    body = json.dumps({"class": "Bug", "props": props})
    connection.request("POST", "/v1/worlds/cave/actors", body, {"Authorization": f"Bearer {token}"})
    if "in_tick" not in props:
        assert connection.getresponse().status == 201


def crash_of(daemon):
    """Waits for it, and keeps the harness from failing the test for it."""
    daemon.may_crash = True
    return daemon.wait()


@UNSANITIZED
@pytest.mark.parametrize("fault, number, function, threads", [
    ("FAULT_BAD_POINTER", SIGSEGV, "commit", 1), ("FAULT_RECURSION", SIGSEGV, "recurse", 1),
    ("FAULT_RECURSION", SIGSEGV, "recurse", 2), ("FAULT_ABORT", SIGABRT, "commit", 2)])
def test_a_crash_says_where_and_the_next_start_mentions_it_once(start_daemon, fault, number, function, threads):
    daemon = start_daemon(*FAULTS, "--threads", threads)
    spawn_bug(daemon, in_tick=fault)
    assert crash_of(daemon) == -number
    headline = re.search(rf"crashed with {number.name} .* in world cave at tick \d+, in Bug.Tick", daemon.stderr)[0]
    assert re.search(rf"#\d+ {function} at \S*faults.c:\d+", daemon.stderr)

    again = start_daemon(*FAULTS, data=daemon.data)
    again.expect_log(f"the last run ended badly: {headline}")
    assert "faults.c" in (daemon.data / "last-crash.log").read_text()
    assert again.stop() == 0
    third = start_daemon(*FAULTS, data=daemon.data)
    third.expect_log("is ready")
    assert "ended badly" not in third.stderr


@UNSANITIZED
def test_crashes_between_ticks_and_at_the_exit_are_placed_too_and_json_stays_json(start_daemon):
    called, ending = start_daemon(*FAULTS, "--log-format", "json"), start_daemon(*FAULTS)
    spawn_bug(called)
    with pytest.raises(ConnectionError):
        called.http("POST", "/v1/worlds/cave/actors/Bug/call/Trigger", {"args": {"fault": "FAULT_ABORT"}})
    crash_of(called)
    assert any(json.loads(line)["message"].endswith("in Bug.Trigger") for line in called.stderr.splitlines())

    spawn_bug(ending, in_end_play="FAULT_BAD_POINTER")
    ending.signal(SIGTERM)
    assert crash_of(ending) == -SIGSEGV and re.search(r"in world cave at tick \d+, in Bug.EndPlay", ending.stderr)


def test_a_hang_says_where_and_a_signal_still_ends_the_daemon(start_daemon):
    hung = [(start_daemon(*FAULTS, "--threads", threads), number, event) for threads, number, event in
            ((1, SIGTERM, "in_tick"), (2, SIGINT, "in_tick"), (1, SIGTERM, "in_end_play"))]
    for daemon, _, event in hung:
        spawn_bug(daemon, **{event: "FAULT_LOOP"})
    slow = start_daemon(*FAULTS)
    spawn_bug(slow)
    slow.api("POST", "/v1/worlds/cave/actors/Bug/call/Trigger", {"args": {"fault": "FAULT_SLOW"}})
    slow.expect_log("the hang is over")

    for daemon, number, event in hung:
        if event == "in_tick":
            daemon.expect_log("in Bug.Tick")
        daemon.signal(number)
    for daemon, _, event in hung:
        assert daemon.wait() == 1
        assert re.search(r"hung for \d+ s in world cave at tick \d+, in Bug.(Tick|EndPlay)", daemon.stderr)
        assert re.search(r"#\d+ commit at", daemon.stderr)
        assert "without a last save" in (daemon.data / "crash.log").read_text()


@pytest.mark.parametrize("new_build", [b"", game("crates")])
def test_copying_a_module_over_the_running_one_harms_nothing(start_daemon, tmp_path, new_build):
    module = shutil.copy(game("faults"), tmp_path)
    daemon = start_daemon(*FAULTS, "--game", module)
    with open(module, "wb") as file:
        file.write(new_build and new_build.read_bytes())
    daemon.api("POST", "/v1/worlds/main/actors", {"class": "Bug"})
    daemon.join().expect("update", lambda event: "ticks" in event["props"])
    assert daemon.stop() == 0


def test_with_debug_a_stop_outlasts_the_timeout_that_drops_other_daemons_clients(start_daemon):
    daemons = [start_daemon("--set", "net.timeout=2", *flags) for flags in ((), ("--debug",))]
    dropped, kept = [daemon.join() for daemon in daemons]
    for daemon in reversed(daemons):
        daemon.signal(SIGSTOP)
    try:
        dropped.wait_until(lambda: dropped.find("closed") or dropped.find("remove"), "the timeout")
    finally:
        for daemon in daemons:
            daemon.signal(SIGCONT)
    kept.expect_ticks()
    assert not kept.find("closed") and daemons[1].metrics()["troupe_connections_total"] == 1
    assert "hung" not in daemons[0].stderr


USE_AFTER_DESTROY = """#include "game.generated.h"
int32_t Hero_Wave_Implementation(Hero *self) {
    static Hero *kept;
    if (!kept) {
        kept = TR_SPAWN(Hero, tr_world_of(self), .name = NULL);
        tr_actor_destroy(kept);
    } else {
        TR_SPAWN(Hero, tr_world_of(self), .name = NULL); /* it must not take the other's memory */
        kept->waves = 5;
    }
    return ++self->waves;
}"""


@UNSANITIZED
def test_the_starters_asan_switch_passes_a_sound_game_and_catches_a_write_to_a_destroyed_actor(tmp_path):
    def make_test():
        return run("make", "test", "ASAN=1", cwd=tmp_path, env={"MAKEFLAGS": ""})

    assert run(TROUPE, "new", tmp_path).returncode == 0
    (tmp_path / "game.c").write_text(USE_AFTER_DESTROY)
    sound = make_test()  # one wave only
    assert sound.returncode == 0, sound.stdout + sound.stderr
    with (tmp_path / "test_game.py").open("a") as test:
        test.write("    server.api('POST', f'/v1/worlds/main/actors/{ada.pawn.object_id}/call/Wave')\n")
    report = make_test().stdout
    assert "heap-use-after-free" in report and "WRITE of size 4" in report
    assert re.search(r"AddressSanitizer stopped the game in world main at tick \d+, in Hero.Wave", report)
