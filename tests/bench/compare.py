"""What `make bench` runs: each part several times, in turn, printed as medians and ratios beside the targets."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Optional

import endurance
import online
import spikes
from builds import BUILD, build_commit, build_this_tree
from measure import GAMES, TUMBLING_BODIES, WORKLOADS, Figures, Game, measure, positive

COLYSEUS = Path(__file__).resolve().parent / "colyseus"
FLOOR_PACKET_OVERHEAD = 24
TICK_HZ = 30


@dataclass(frozen=True)
class Turn:
    """One repeat of a part."""
    number: int
    seconds: float
    earlier: Optional[Path]  # the build of the commit to run beside this one
    with_colyseus: bool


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


def beside_earlier(game: Game, turn: Turn, latency_ms: float = 0) -> dict[str, Figures]:
    """This tree's figures under "", and the earlier commit's under "earlier ". They take turns at going first."""
    builds = [("", BUILD), *([("earlier ", turn.earlier)] if turn.earlier else [])]
    runs = {prefix: verified(measure(game, turn.seconds, latency_ms, build=build))
            for prefix, build in (builds[::-1] if turn.number % 2 else builds)}
    return dict(sorted(runs.items()))


def costs(runs: dict[str, Figures]) -> dict[str, float]:
    shown = ("ticks_per_s", "cpu_ms_per_tick", "tick_p99_ms", "bytes_per_update", "rss_mb", "mean_in_view")
    figures = {prefix + key: run[key] for prefix, run in runs.items() for key in shown}
    if "earlier " in runs:
        figures["cpu / earlier"] = figures["cpu_ms_per_tick"] / figures["earlier cpu_ms_per_tick"]
        figures["memory / earlier"] = figures["rss_mb"] / figures["earlier rss_mb"]
    return figures


def against_floor(ours: Figures, turn: Turn) -> dict[str, float]:
    floor = run_json(BUILD / "bench/floor", "--clients", ours["clients"], "--seconds", max(1, round(turn.seconds)),
                     "--bytes", ours["bytes_per_client_tick"] - FLOOR_PACKET_OVERHEAD)
    return {"floor cpu_ms_per_tick": floor["cpu_ms_per_tick"],
            "cpu / floor": ours["cpu_ms_per_tick"] / floor["cpu_ms_per_tick"]}


def against_colyseus(name: str, ours: Figures, turn: Turn) -> dict[str, float]:
    peer = run_json(COLYSEUS / "run", name, "--seconds", turn.seconds)
    shown = ("ticks_per_s", "cpu_ms_per_tick", "bytes_per_update", "rss_mb")
    return {**{f"colyseus {key}": peer[key] for key in shown},
            "cpu / colyseus": ours["cpu_ms_per_tick"] / peer["cpu_ms_per_tick"]}


def against_peers(name: str, turn: Turn) -> dict[str, float]:
    runs = beside_earlier(WORKLOADS[name].game(), turn)
    figures = costs(runs) | against_floor(runs[""], turn)
    return figures | (against_colyseus(name, runs[""], turn) if turn.with_colyseus else {})


def arena(turn: Turn) -> dict[str, float]:
    runs = beside_earlier(GAMES["arena-500"], turn)
    return costs(runs) | against_floor(runs[""], turn)


def characters(turn: Turn) -> dict[str, float]:
    """Neither end keeps up with this, so it is also run as users would have it, with clients taking turns."""
    runs = beside_earlier(GAMES["characters"], turn)
    runs["shedding "] = verified(measure(replace(GAMES["characters"], may_shed=True), turn.seconds))
    figures = costs(runs) | {prefix + "updates_per_s": run["updates_per_s"] for prefix, run in runs.items()}
    if turn.earlier:
        figures["shedding cpu / earlier"] = figures["shedding cpu_ms_per_tick"] / figures["earlier cpu_ms_per_tick"]
    return figures


def tumble(turn: Turn) -> dict[str, float]:
    return {f"{prefix}bytes a body and tick at {ms} ms": run["bytes_per_client_s"] / TUMBLING_BODIES / TICK_HZ
            for ms in (0, 100) for prefix, run in beside_earlier(GAMES["tumble"], turn, ms).items()}


def terrain(turn: Turn) -> dict[str, float]:
    names = ("flat-ground", "height-field", "triangles")
    cpu = {name: verified(measure(GAMES[name], turn.seconds))["cpu_ms_per_tick"]
           for name in (names[::-1] if turn.number % 2 else names)}
    return {"flat cpu_ms_per_tick": cpu["flat-ground"],
            **{f"{name} / flat": cpu[name] / cpu["flat-ground"] for name in names[1:]}}


def maze(turn: Turn) -> dict[str, float]:
    run = verified(measure(GAMES["maze"], turn.seconds))
    return {key: run[key] for key in ("cpu_ms_per_tick", "tick_p99_ms", *GAMES["maze"].shown)}


def growth(seconds: float) -> dict[str, float]:
    crowd, royale = WORKLOADS["crowd"], WORKLOADS["royale"]
    # On ten times the area, with the same movers, each client has as many still actors in view as before.
    wide_royale = replace(royale, stills=royale.stills * 10, side=royale.side * 10**0.5)
    small, large, usual, wide = (verified(measure(workload.game(), seconds))
                                 for workload in (crowd.scaled(0.1), crowd, royale, wide_royale))
    return {
        "crowd cpu per client, scale 1 / 0.1": large["cpu_ms_per_tick"] / small["cpu_ms_per_tick"] / 10,
        "crowd memory per client, scale 1 / 0.1": large["rss_mb"] / small["rss_mb"] / 10,
        "royale cpu, ten times the dormant / usual": wide["cpu_ms_per_tick"] / usual["cpu_ms_per_tick"],
    }


def latency(turn: Turn) -> dict[str, float]:
    return {f"{prefix}crowd at 100 ms, bytes_per_update": run["bytes_per_update"]
            for prefix, run in beside_earlier(WORKLOADS["crowd"].game(), turn, 100).items()}


def web(seconds: float) -> dict[str, float]:
    half = WORKLOADS["crowd"].scaled(0.5).game()
    cpu_ms = {name: verified(measure(half, seconds, transport=name))["cpu_ms_per_tick"]
              for name in ("udp", "websocket", "webtransport")}
    cpu_ms["colyseus"] = run_json(COLYSEUS / "run", "crowd", "--scale", 0.5, "--seconds", seconds)["cpu_ms_per_tick"]
    return {
        **{f"{name} cpu_ms_per_tick": ms for name, ms in cpu_ms.items()},
        **{f"{name} / {other}": cpu_ms[name] / cpu_ms[other]
           for other in ("udp", "colyseus") for name in ("websocket", "webtransport")},
    }


def threads(_turn: Turn) -> dict[str, float]:
    figures = run_json(BUILD / "bench/threads")
    return {f"{worlds} {key}": value for worlds in ("one_world", "four_worlds")
            for key, value in figures[worlds].items()}


def spike(name: str) -> Callable[[Turn], dict[str, float]]:
    return lambda _turn: spikes.run(name)


PARTS: dict[str, Callable[[Turn], dict[str, float]]] = {
    "crowd": lambda turn: against_peers("crowd", turn),
    "royale": lambda turn: against_peers("royale", turn),
    "brawl": lambda turn: against_peers("brawl", turn),
    "latency": latency,
    "tumble": tumble,
    "arena-500": arena,
    "arena-1000": lambda turn: costs(beside_earlier(GAMES["arena-1000"], turn)),
    "characters": characters,
    "room": lambda turn: costs(beside_earlier(GAMES["room"], turn)),
    "terrain": terrain,
    "maze": maze,
    "web": lambda turn: web(turn.seconds),
    "growth": lambda turn: growth(turn.seconds),
    "operations": lambda turn: run_json(BUILD / "bench/growth"),
    "threads": threads,
    "burst": lambda turn: endurance.burst(turn.seconds),
    "idle": lambda turn: endurance.idle_worlds(turn.seconds),
    "saving": lambda turn: endurance.saving(turn.seconds),
    "many-saves": lambda turn: endurance.many_saves(turn.seconds),
    "logins": lambda turn: online.stored_logins(),
    "logins-no-pawns": lambda turn: online.stored_logins(*online.NO_PAWNS),
    "slow-backend": lambda turn: online.slow_backend(*online.NO_PAWNS),
    **{f"spike-{name}": spike(name) for name in spikes.SPIKES},
    "soak": lambda turn: endurance.soak(turn.seconds),
}

# The least and the most that each may be. Those against an earlier commit are for release 0.1.0, which is 759452a.
TARGETS: dict[tuple[str, str], tuple[Optional[float], Optional[float]]] = {
    ("crowd", "ticks_per_s"): (29.7, None),
    ("crowd", "cpu / floor"): (None, 1.7),
    ("crowd", "bytes_per_update"): (None, 2),
    ("crowd", "rss_mb"): (None, 150),
    ("royale", "cpu / colyseus"): (None, 0.2),
    ("royale", "rss_mb"): (None, 80),
    ("brawl", "cpu / colyseus"): (None, 0.5),
    ("brawl", "bytes_per_update"): (None, 4),
    ("latency", "crowd at 100 ms, bytes_per_update"): (None, 2.3),
    ("tumble", "bytes a body and tick at 0 ms"): (None, 2),
    ("tumble", "bytes a body and tick at 100 ms"): (None, 2.5),
    ("arena-500", "cpu / earlier"): (None, 0.65),
    ("arena-1000", "memory / earlier"): (None, 0.5),
    ("characters", "cpu / earlier"): (None, 0.33),
    ("characters", "memory / earlier"): (None, 0.5),
    ("room", "cpu / earlier"): (None, 0.1),
    ("terrain", "height-field / flat"): (None, 1.5),
    ("terrain", "triangles / flat"): (None, 1.5),
    ("maze", "cpu_ms_per_tick"): (None, 100 / TICK_HZ),
    ("web", "websocket / udp"): (None, 1.5),
    ("web", "webtransport / udp"): (None, 2),
    ("growth", "crowd cpu per client, scale 1 / 0.1"): (None, 1.5),
    ("growth", "crowd memory per client, scale 1 / 0.1"): (None, 1.5),
    ("growth", "royale cpu, ten times the dormant / usual"): (None, 1.2),
    ("operations", "*"): (None, 4),  # caches alone may make it 3, and a quadratic cost makes it 10
    ("threads", "one_world connections_speedup"): (1.6, None),
    ("threads", "one_world tick_speedup"): (1.6, None),
    ("threads", "four_worlds tick_speedup"): (1.6, None),
    ("burst", "newcomers connected"): (1000, None),
    ("idle", "percent of a core"): (None, 5),
    ("saving", "tick_ms max, saving"): (None, 33),
    ("many-saves", "seconds for all"): (None, 60),
    ("many-saves", "tick_ms max"): (None, 33),
    ("logins", "connected"): (1000, None),
    ("logins", "latest start, ms"): (None, 33),
    ("logins", "tick_ms max"): (None, 33),
    ("logins-no-pawns", "latest start, ms"): (None, 33),
    ("logins-no-pawns", "tick_ms max"): (None, 33),
    ("slow-backend", "connected"): (1000, None),
    ("slow-backend", "latest start, ms"): (None, 33),
    ("slow-backend", "tick_ms max"): (None, 33),
    **{(f"spike-{name}", "longest / allowed"): (None, 1) for name in spikes.SPIKES},
    ("soak", "memory, last quarter / second"): (None, 1.05),
}


def verdict(part: str, figure: str, value: float) -> str:
    target = TARGETS.get((part, figure)) or TARGETS.get((part, "*"))
    if target is None:
        return ""
    least, most = target
    met = (least is None or value >= least) and (most is None or value <= most)
    return f"{'met' if met else 'MISSED'}: " + (f"at most {most}" if least is None else f"at least {least}")


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def print_table(part: str, runs: list[dict[str, float]]) -> None:
    """In Markdown, to be pasted into docs/operations/performance.md."""
    print(f"\n| {f'`{part}`':<46} | {'Median (least to most)':<24} | Target |\n|---|---|---|")
    for figure in runs[0]:
        values = [run[figure] for run in runs]
        middle, least, most = statistics.median(values), rounded(min(values)), rounded(max(values))
        spread = rounded(middle) + (f" ({least} to {most})" if least != most else "")
        print(f"| {figure:<46} | {spread:<24} | {verdict(part, figure, middle)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all but soak")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N")
    parser.add_argument("--seconds", type=positive, default=10)
    parser.add_argument("--against", metavar="COMMIT", help="build this earlier commit, and run it beside this tree")
    parser.add_argument("--no-colyseus", action="store_true", help="leave Colyseus out of crowd, royale and brawl")
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"there is no part {part}")
    parts = options.parts or [part for part in PARTS if part != "soak"]
    build_this_tree()
    earlier = build_commit(options.against) if options.against else None
    needs_colyseus = "web" in parts or (set(parts) & set(WORKLOADS) and not options.no_colyseus)
    if needs_colyseus and not (COLYSEUS / "node_modules").exists():
        if not shutil.which("npm"):
            sys.exit("Colyseus needs Node.js 20 or later, with npm")
        subprocess.run(["npm", "install"], cwd=COLYSEUS, stdout=sys.stderr, check=True)

    for part in parts:
        turns = [Turn(number, options.seconds, earlier, not options.no_colyseus) for number in range(options.repeats)]
        print_table(part, [PARTS[part](turn) for turn in turns])


if __name__ == "__main__":
    main()
