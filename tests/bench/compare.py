"""What `make bench` runs: each part several times, in turn, printed as medians and ratios beside the targets."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Callable

import endurance
from measure import BUILD, WORKLOADS, Figures, build, measure, positive

COLYSEUS = Path(__file__).resolve().parent / "colyseus"
FLOOR_PACKET_OVERHEAD = 24


def run_json(*command: object) -> Figures:
    """A run that fails, as the floor does when it loses packets, is thrown away and tried again."""
    for _ in range(3):
        result = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True)
        if result.returncode == 0:
            return dict(json.loads(result.stdout.splitlines()[-1]))
    sys.exit(f"{command[0]} keeps failing")


def verified(figures: Figures) -> Figures:
    if not figures["verified"]:
        sys.exit("the clients did not verify, so the run does not count")
    return figures


def against_peers(name: str, seconds: float) -> dict[str, float]:
    ours = verified(measure(WORKLOADS[name], seconds))
    floor = run_json(BUILD / "bench/floor", "--clients", ours["clients"], "--seconds", round(seconds),
                     "--bytes", ours["bytes_per_client_tick"] - FLOOR_PACKET_OVERHEAD)
    peer = run_json(COLYSEUS / "run", name, "--seconds", seconds)
    shown = ("ticks_per_s", "cpu_ms_per_tick", "bytes_per_update", "rss_mb")
    return {
        **{key: ours[key] for key in (*shown, "tick_p99_ms", "mean_in_view")},
        **{f"colyseus {key}": peer[key] for key in shown},
        "floor cpu_ms_per_tick": floor["cpu_ms_per_tick"],
        "cpu / floor": ours["cpu_ms_per_tick"] / floor["cpu_ms_per_tick"],
        "cpu / colyseus": ours["cpu_ms_per_tick"] / peer["cpu_ms_per_tick"],
    }


def growth(seconds: float) -> dict[str, float]:
    crowd, royale = WORKLOADS["crowd"], WORKLOADS["royale"]
    # On ten times the area, with the same movers, each client has as many still actors in view as before.
    wide_royale = replace(royale, stills=royale.stills * 10, side=royale.side * 10**0.5)
    small, large, usual, wide = (verified(measure(workload, seconds))
                                 for workload in (crowd.scaled(0.1), crowd, royale, wide_royale))
    return {
        "crowd cpu per client, scale 1 / 0.1": large["cpu_ms_per_tick"] / small["cpu_ms_per_tick"] / 10,
        "crowd memory per client, scale 1 / 0.1": large["rss_mb"] / small["rss_mb"] / 10,
        "royale cpu, ten times the dormant / usual": wide["cpu_ms_per_tick"] / usual["cpu_ms_per_tick"],
    }


def latency(seconds: float) -> dict[str, float]:
    figures = verified(measure(WORKLOADS["crowd"].scaled(0.5), seconds, latency_ms=150))
    return {"half crowd at 150 ms, bytes_per_update": figures["bytes_per_update"]}


def web(seconds: float) -> dict[str, float]:
    half = WORKLOADS["crowd"].scaled(0.5)
    cpu_ms = {name: verified(measure(half, seconds, transport=name))["cpu_ms_per_tick"]
              for name in ("udp", "websocket", "webtransport")}
    cpu_ms["colyseus"] = run_json(COLYSEUS / "run", "crowd", "--scale", 0.5, "--seconds", seconds)["cpu_ms_per_tick"]
    return {
        **{f"{name} cpu_ms_per_tick": ms for name, ms in cpu_ms.items()},
        **{f"{name} / {other}": cpu_ms[name] / cpu_ms[other]
           for other in ("udp", "colyseus") for name in ("websocket", "webtransport")},
    }


def threads(_seconds: float) -> dict[str, float]:
    figures = run_json(BUILD / "bench/threads")
    return {f"{worlds} {key}": value for worlds in ("one_world", "four_worlds")
            for key, value in figures[worlds].items()}


PARTS: dict[str, Callable[[float], dict[str, float]]] = {
    "crowd": lambda seconds: against_peers("crowd", seconds),
    "royale": lambda seconds: against_peers("royale", seconds),
    "brawl": lambda seconds: against_peers("brawl", seconds),
    "latency": latency,
    "web": web,
    "growth": growth,
    "threads": threads,
    "burst": endurance.burst,
    "idle": endurance.idle_worlds,
    "saving": endurance.saving,
    "many-saves": endurance.many_saves,
    "soak": endurance.soak,
}

# The least and the most that each may be.
TARGETS = {
    ("crowd", "ticks_per_s"): (29.7, None),
    ("crowd", "cpu / floor"): (None, 2),
    ("crowd", "bytes_per_update"): (None, 4),
    ("crowd", "rss_mb"): (None, 150),
    ("royale", "cpu / colyseus"): (None, 0.2),
    ("royale", "rss_mb"): (None, 80),
    ("brawl", "cpu / colyseus"): (None, 0.5),
    ("brawl", "bytes_per_update"): (None, 4),
    ("web", "websocket / udp"): (None, 1.5),
    ("web", "webtransport / udp"): (None, 2),
    ("growth", "crowd cpu per client, scale 1 / 0.1"): (None, 1.5),
    ("growth", "crowd memory per client, scale 1 / 0.1"): (None, 1.5),
    ("growth", "royale cpu, ten times the dormant / usual"): (None, 1.2),
    ("threads", "one_world connections_speedup"): (1.6, None),
    ("threads", "four_worlds tick_speedup"): (1.6, None),
    ("burst", "newcomers connected"): (1000, None),
    ("idle", "percent of a core"): (None, 5),
    ("saving", "tick_ms max, saving"): (None, 33),
    ("many-saves", "seconds for all"): (None, 60),
    ("many-saves", "tick_ms max"): (None, 33),
    ("soak", "memory, last quarter / second"): (None, 1.05),
}


def verdict(part: str, figure: str, value: float) -> str:
    if (part, figure) not in TARGETS:
        return ""
    least, most = TARGETS[part, figure]
    met = (least is None or value >= least) and (most is None or value <= most)
    return f"{'met' if met else 'MISSED'}: " + (f"at most {most}" if least is None else f"at least {least}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all but soak")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N")
    parser.add_argument("--seconds", type=positive, default=10)
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"there is no part {part}")
    parts = options.parts or [part for part in PARTS if part != "soak"]
    build()
    if set(parts) & {*WORKLOADS, "web"} and not (COLYSEUS / "node_modules").exists():
        if not shutil.which("npm"):
            sys.exit("Colyseus needs Node.js 20 or later, with npm")
        subprocess.run(["npm", "install"], cwd=COLYSEUS, stdout=sys.stderr, check=True)

    for part in parts:
        runs = [PARTS[part](options.seconds) for _ in range(options.repeats)]
        print(f"\n{part:<46}{'median':>9}{'least':>9}{'most':>9}")
        for figure in runs[0]:
            values = [run[figure] for run in runs]
            middle = statistics.median(values)
            spread = f"{middle:9.2f}{min(values):9.2f}{max(values):9.2f}"
            print(f"  {figure:<44}{spread}  {verdict(part, figure, middle)}", flush=True)


if __name__ == "__main__":
    main()
