"""Work that is spread over ticks, or moved off the loop, has the results that it would have had at once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from signal import SIGKILL

from harness import game, wait_for

STRESS = ("--game", game("stress"), "--tick-rate", 120)
CRATES = 5000


def close_a_large_world(daemon):
    daemon.api("POST", "/v1/worlds", {"name": "large"})
    daemon.api("POST", "/v1/worlds/large/actors/Stress/call/Fill", {"args": {"count": CRATES}})
    daemon.api("DELETE", "/v1/worlds/large")


def assert_holds_its_crates(daemon):
    last = daemon.api("GET", f"/v1/worlds/large/actors?class=Crate&limit={CRATES}")["actors"][-1]
    assert last["props"]["number"] == CRATES - 1
    player = daemon.join("--world", "large")
    wait_for(lambda: any(actor["class"] == "Crate" for actor in player.actors.values()))


def test_a_saved_world_opens_over_many_ticks_and_only_once(start_daemon):
    daemon = start_daemon(*STRESS)
    close_a_large_world(daemon)
    before = daemon.api("GET", "/v1/status")["ticks_run"]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda _: daemon.http("POST", "/v1/worlds", {"name": "large"})[0], range(2))
    assert sorted(answers) == [201, 409]
    assert daemon.api("GET", "/v1/status")["ticks_run"] > before + 5
    assert_holds_its_crates(daemon)


def test_a_stop_while_a_world_opens_loses_nothing(start_daemon):
    daemon = start_daemon(*STRESS, "--tick-rate", 30)
    close_a_large_world(daemon)
    with ThreadPoolExecutor() as pool:
        opening = pool.submit(daemon.http, "POST", "/v1/worlds", {"name": "large"})
        daemon.expect_log("restoring")
        assert daemon.stop() == 0
        with suppress(OSError):
            opening.result()
    again = start_daemon(*STRESS, data=daemon.data)
    assert again.http("POST", "/v1/worlds", {"name": "large"})[0] in (201, 409)
    assert_holds_its_crates(again)


def test_a_checkpoint_among_many_worlds_holds_the_idle_and_the_changed(start_daemon):
    flags = (*STRESS, "--set", "server.worlds=" + ",".join(f"w{number}" for number in range(260)))
    daemon = start_daemon(*flags)
    crates = {world: daemon.api("POST", f"/v1/worlds/{world}/actors", {"class": "Crate", "props": {"number": 1}})["id"]
              for world in ("w1", "w259")}
    idle_from = daemon.api("GET", "/v1/status")["ticks_run"] + 20
    wait_for(lambda: daemon.api("GET", "/v1/status")["ticks_run"] > idle_from)
    daemon.api("PATCH", f"/v1/worlds/w1/actors/{crates['w1']}", {"props": {"number": 2}})
    daemon.api("POST", "/v1/worlds/w0/save")
    daemon.stop(SIGKILL)

    again = start_daemon(*flags, data=daemon.data)
    assert [again.api("GET", f"/v1/worlds/{world}/actors/{crate}")["props"]["number"]
            for world, crate in crates.items()] == [2, 1]


def test_a_large_patch_is_applied_in_order_or_not_at_all(start_daemon):
    daemon = start_daemon(*STRESS)
    numbers = list(range(30000))
    store = "/v1/worlds/main/actors/" + daemon.api("POST", "/v1/worlds/main/actors",
                                                   {"class": "Store", "props": {"numbers": numbers}})["id"]
    status, answer = daemon.http("PATCH", store, {"props": {"note": "new", "bytes": numbers}})
    assert status == 400 and "bytes[256]" in answer["error"]
    daemon.api("PATCH", store, {"props": {"numbers[0]": -1, "numbers": numbers[::-1], "numbers[1]": -2}})
    props = daemon.api("GET", store)["props"]
    assert props["note"] == "" and props["numbers"][:3] == [29999, -2, 29997]
