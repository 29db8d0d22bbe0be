"""The daemon under a burst of joins, with nothing to do, while it saves, and over a long time."""

import json
import statistics
import sys
import time
from dataclasses import replace

from measure import WORKLOADS, game_flags, serve, watch


def burst(_seconds: float) -> dict[str, float]:
    """1,000 join `crowd` within five seconds, while 100 others play."""
    workload = replace(WORKLOADS["crowd"], clients=1100)
    with serve(*game_flags(workload), seconds=30) as daemon, daemon.bots(100, 8, "--warmup", 1) as playing:
        assert playing.stdout
        while json.loads(playing.stdout.readline()).get("event") != "window":
            pass
        with daemon.bots(1000, 1, "--ramp", 4.5) as joining:
            newcomers = watch(daemon, joining)[2]
        others = json.loads(playing.stdout.readlines()[-1])
    return {
        "newcomers connected": newcomers["connected"],
        "their join_ms p99": newcomers["join_ms"]["p99"],
        "others connected": others["connected"],
        "others' packets a second, each": others["packets_per_client_s"],
        "others' staleness_ms p99": others["staleness_ms"]["p99"],
    }


def idle_worlds(seconds: float) -> dict[str, float]:
    """200 worlds of 100 dormant actors each, without players."""
    names = ",".join(f"w{number}" for number in range(200))
    workload = replace(WORKLOADS["royale"], clients=1, movers=0, stills=100, still_hits_per_tick=0)
    with serve(*game_flags(workload), "--set", f"server.worlds={names}", seconds=seconds) as daemon:
        time.sleep(1)
        before = daemon.status()
        time.sleep(seconds)
        after = daemon.status()
    return {"percent of a core": 100 * (after["cpu_s"] - before["cpu_s"]) / (after["time"] - before["time"])}


SAVING = ("--set", "save.enabled=true", "--set", "save.interval=0")


def saving(seconds: float) -> dict[str, float]:
    """`royale` with its bots: at peace, and then with one checkpoint after another, the first included."""
    workload = WORKLOADS["royale"]
    with (serve(*game_flags(workload), *SAVING, seconds=2 * seconds) as daemon,
          daemon.bots(workload.clients, 2 * seconds, "--warmup", 2) as bots):
        assert bots.stdout
        while json.loads(bots.stdout.readline()).get("event") != "window":
            pass
        start = daemon.status()
        time.sleep(seconds)
        calm = daemon.status(start["tick"])
        sizes: list[int] = []
        while time.monotonic() < calm["time"] + seconds:
            sizes.append(daemon.api("worlds/main/save", {})["bytes"])
        busy = daemon.status(calm["tick"])
    figures = {f"tick_ms {rank}, {name}": status["tick_ms"][rank]
               for name, status in (("not saving", calm), ("saving", busy)) for rank in ("p50", "max")}
    return figures | {"checkpoints": len(sizes), "MB each": sizes[-1] / 1e6}


def many_saves(_seconds: float) -> dict[str, float]:
    """4,096 idle worlds of ten actors: a checkpoint that writes them all, and one that writes one."""
    workload = replace(WORKLOADS["royale"], clients=1, movers=0, stills=10, still_hits_per_tick=0)
    idle = ("--set", "game.clients=0", "--set", "game.tick_enabled=false")
    with serve(*game_flags(workload), *SAVING, *idle, seconds=120) as daemon:
        for number in range(4095):
            daemon.api("worlds", {"name": f"w{number}"})
        marks = [daemon.status()]
        for _ in range(2):
            daemon.api("worlds/main/save", {})
            marks.append(daemon.status(marks[0]["tick"]))
    return {"seconds for all": marks[1]["time"] - marks[0]["time"],
            "seconds for one": marks[2]["time"] - marks[1]["time"],
            "tick_ms max": marks[2]["tick_ms"]["max"],
            "rss_mb": marks[2]["memory_bytes"] / 2**20}


def soak(seconds: float) -> dict[str, float]:
    """The arena, with 300 bots who fire, and five of whom give way to new players each second.

    Memory peaks when a round ends, so only many rounds can tell a leak from a new peak.
    """
    memory_mb = []
    with (serve("--set", "game.round_s=15", seconds=seconds) as daemon,
          daemon.bots(300, seconds, "--churn", 5, "--press", "Fire") as bots):
        assert bots.stdout
        for line in bots.stdout:
            memory_mb.append(daemon.status()["memory_bytes"] / 2**20)
            report = json.loads(line)
    if not report["passed"]:
        sys.exit("\n".join(report["problems"]))
    quarter = len(memory_mb) // 4
    early, late = statistics.mean(memory_mb[quarter:2 * quarter]), statistics.mean(memory_mb[-quarter:])
    return {"joins": report["joins"], "memory at the end, MB": late, "memory, last quarter / second": late / early}
