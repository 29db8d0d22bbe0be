"""Compares the tick of a rule written as a graph with that of the same rule in C, in a daemon. `make bench-graph`."""
import json
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import Daemon, game

ACTORS = 20_000
SECONDS = 2
ROUNDS = 3
SIMULATE = 'troupe_tick_phase_seconds_total{phase="simulate"}'


def nanoseconds_per_actor(cls: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        level = Path(folder, "level.json")
        level.write_text(json.dumps({"actors": [{"class": cls}] * ACTORS}))
        flags = ["--game", game("patrol"), "--graphs", Path(__file__).with_name("graphs"), "--level", level]
        with closing(Daemon(Path(folder, "data"), *flags, "--threads", "1")) as daemon:
            before = daemon.wait_ready().metrics()
            time.sleep(SECONDS)
            after = daemon.metrics()
    ticks = after["troupe_ticks_total"] - before["troupe_ticks_total"]
    return float((after[SIMULATE] - before[SIMULATE]) / ticks / ACTORS * 1e9)


if __name__ == "__main__":
    classes = ["IdlePatrol", "NativePatrol", "GraphPatrol"]
    rounds = [[nanoseconds_per_actor(cls) for cls in classes] for _ in range(ROUNDS)]
    empty, native, graph = map(min, zip(*rounds))
    print(json.dumps({"empty_tick_ns": round(empty, 1), "c_ns": round(native, 1), "graph_ns": round(graph, 1),
                      "graph_over_c": round(graph / native, 1)}))
