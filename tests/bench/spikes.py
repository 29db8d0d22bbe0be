"""Rare work that could hold up a tick. Times are the main thread's CPU time from each tick to the next."""

import contextlib
import json
import time
from dataclasses import replace
from typing import Callable, Iterator

from endurance import SAVING
from measure import WORKLOADS, Daemon, Figures, Game, game_flags, serve

HALF_PERIOD_MS = 1000 / 30 / 2
LARGE = 16 * 2**20 - 4096  # leaves room for the rest of a request
STRESS = Game("stress", 10, {})


def wait_ticks(daemon: Daemon, ticks: int) -> Figures:
    end = daemon.status()["ticks_run"] + ticks
    while (status := daemon.status())["ticks_run"] < end:
        time.sleep(0.1)
    return status


def during(daemon: Daemon, act: Callable[[], object], ticks_after: int) -> Figures:
    start = wait_ticks(daemon, 10)
    act()
    wait_ticks(daemon, ticks_after)
    return daemon.status(start["tick"])


@contextlib.contextmanager
def playing(daemon: Daemon, clients: int) -> Iterator[None]:
    with daemon.bots(clients, 600, "--warmup", 2) as bots:
        assert bots.stdout
        while json.loads(bots.stdout.readline()).get("event") != "window":
            pass
        yield


def new_round() -> Figures:
    with serve(*Game("arena", 300, {}).flags(), seconds=120) as daemon, playing(daemon, 300):
        return during(daemon, lambda: daemon.api("worlds/main/actors/ArenaMode/call/NextRound", {}), 60)


def replay_checkpoint() -> Figures:
    """The first, and the next, which takes over from it."""
    flags = (*game_flags(WORKLOADS["royale"]), "--set", "replay.checkpoint_interval=2")
    with serve(*flags, seconds=120) as daemon, playing(daemon, 10):
        return during(daemon, lambda: daemon.api("worlds/main/replay", {}), 150)


def large_write(write: Callable[[Daemon], object]) -> Figures:
    with serve(*STRESS.flags(), seconds=120) as daemon, playing(daemon, STRESS.clients):
        daemon.api("worlds/main/actors", {"class": "Store"})
        return during(daemon, lambda: write(daemon), 45)


def patch(name: str, value: object) -> Figures:
    return large_write(lambda daemon: daemon.api("worlds/main/actors/Store", {"props": {name: value}}, "PATCH"))


def call(function: str) -> Figures:
    route = f"worlds/main/actors/Store/call/{function}"
    return large_write(lambda daemon: daemon.api(route, {"args": {"size": LARGE}}))


def open_world() -> Figures:
    with serve(*STRESS.flags(), *SAVING, seconds=120) as daemon, playing(daemon, STRESS.clients):
        daemon.api("worlds", {"name": "large"})
        daemon.api("worlds/large/actors/Stress/call/Fill", {"args": {"count": 50000}})
        daemon.api("worlds/large", method="DELETE")
        times = during(daemon, lambda: daemon.api("worlds", {"name": "large"}), 30)
        assert daemon.api("worlds/large")["actors"] > 50000
        return times


def checkpoint_among_many() -> Figures:
    """One that writes them all, and one that writes one."""
    workload = replace(WORKLOADS["royale"], clients=1, movers=0, stills=10, still_hits_per_tick=0)
    idle = ("--set", "game.clients=0", "--set", "game.tick_enabled=false")
    with serve(*game_flags(workload), *SAVING, *idle, seconds=120) as daemon:
        for number in range(4095):
            daemon.api("worlds", {"name": f"w{number}"})
        return during(daemon, lambda: [daemon.api("worlds/main/save", {}) for _ in range(2)], 5)


SPIKES: dict[str, Callable[[], Figures]] = {
    "new-round": new_round,
    "replay-checkpoint": replay_checkpoint,
    "patch-string": lambda: patch("note", "x" * LARGE),
    "patch-array": lambda: patch("bytes", [7] * (LARGE // 3)),
    "write-string": lambda: call("FillNote"),
    "write-array": lambda: call("FillBytes"),
    "open-world": open_world,
    "many-worlds": checkpoint_among_many,
}


def run(name: str) -> dict[str, float]:
    """Work that is done in slices between ticks counts too, though it holds none up. The last figure shows that."""
    status = SPIKES[name]()
    times = status["loop_cpu_ms"]
    return {"median ms": times["p50"], "longest ms": times["max"],
            "longest / allowed": times["max"] / max(3 * times["p50"], HALF_PERIOD_MS),
            "latest start, ms": status["late_ms"]["max"]}
