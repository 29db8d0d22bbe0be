"""Runs one workload: trouped on CPU 0 and real bots on CPU 1. Prints the same line of JSON as colyseus/run."""

import argparse
import contextlib
import json
import math
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ContextManager, Iterator, Optional

from builds import BUILD, build_commit, build_this_tree, can_shed

WARMUP_S = 3
SETUP_LIMIT_S = 600  # verifying 1,000 bots with 2,000 replicas each takes minutes

Figures = dict[str, Any]
Process = subprocess.Popen[str]


@dataclass(frozen=True)
class Game:
    """A module of build/games, its settings, and how many bots play it."""
    module: str
    clients: int
    settings: dict[str, object]
    shown: tuple[str, ...] = ()  # properties of its game mode, read at the end
    may_shed: bool = False  # unless it may, every client is written to in every tick, as in what it is compared with

    def flags(self, build: Path = BUILD) -> list[object]:
        flags: list[object] = ["--game", build / f"games/{self.module}.so", "--max-clients", self.clients,
                               "--set", "server.seed=1"]
        if not self.may_shed and can_shed(build):
            flags += ["--set", "server.shed_load=false"]
        for name, value in self.settings.items():
            flags += ["--set", f"game.{name}={value}"]
        return flags


@dataclass(frozen=True)
class Workload:
    """As in colyseus/workloads.js, with a radius of 0 for none."""
    clients: int
    movers: int
    stills: int
    still_hits_per_tick: float
    side: float
    radius: float

    def scaled(self, scale: float) -> "Workload":
        return replace(self, clients=max(1, round(self.clients * scale)), movers=max(1, round(self.movers * scale)),
                       stills=round(self.stills * scale), still_hits_per_tick=self.still_hits_per_tick * scale,
                       side=self.side * math.sqrt(scale))

    def game(self) -> Game:
        return Game("bench", self.clients, vars(self))


WORKLOADS = {
    "crowd": Workload(clients=1000, movers=10000, stills=0, still_hits_per_tick=0, side=2000, radius=115),
    "royale": Workload(clients=100, movers=1000, stills=49000, still_hits_per_tick=10, side=2000, radius=150),
    "brawl": Workload(clients=200, movers=200, stills=0, still_hits_per_tick=0, side=50, radius=0),
}

TUMBLING_BODIES = 250
GAMES = {
    "tumble": Game("tumble", 1, {"rocks": TUMBLING_BODIES}),
    "room": Game("room", 200, {}),
    "maze": Game("maze", 1, {"monsters": 500}, ("catches", "failures", "share_running")),
    "arena-500": Game("arena", 500, {}),
    "arena-1000": Game("arena", 1000, {}),
    "flat-ground": Game("terrain", 200, {}),
    "height-field": Game("terrain", 200, {"hills": "true"}),
    "triangles": Game("terrain", 200, {"hills": "true", "loose_triangles": "true"}),
    # The engine's own classes, and a level without player starts.
    "characters": Game("bench", 1000, {"clients": 0, "movers": 0, "default_pawn_class": "tr_character",
                                       "player_state_class": "tr_player_state", "game_state_class": "tr_game_state"}),
}


@contextlib.contextmanager
def pinned(cpu: int, *command: object, limit_s: float) -> Iterator[Process]:
    """A process on one CPU, which ends with the block or at its time limit."""
    process = subprocess.Popen(["taskset", "-c", str(cpu), *map(str, command)], stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE, text=True)
    watchdog = threading.Timer(limit_s, process.kill)
    watchdog.start()
    try:
        yield process
    finally:
        watchdog.cancel()
        process.terminate()
        process.communicate()


class Daemon:
    def __init__(self, process: Process, data: Path, build: Path) -> None:
        while not (data / "server.json").exists():
            if process.poll() is not None:
                sys.exit("trouped stopped early")
            time.sleep(0.02)
        self.data, self.pid, self.build = data, process.pid, build
        self.admin = json.loads((data / "server.json").read_text())["admin"]

    def api(self, path: str, posted: Optional[Figures] = None, method: Optional[str] = None) -> Figures:
        body = None if posted is None else json.dumps(posted).encode()
        request = urllib.request.Request(f"http://{self.admin}/v1/{path}", body, {"Content-Type": "application/json"},
                                         method=method)
        request.add_header("Authorization", "Bearer " + (self.data / "admin.token").read_text().strip())
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
            return dict(json.loads(response.read() or "{}"))

    def status(self, since: Optional[int] = None) -> Figures:
        status = self.api("status" + (f"?since={since}" if since else ""))
        return dict(status, time=time.monotonic(), system_s=self.system_s())

    def system_s(self) -> float:
        after_name = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return int(after_name[12]) / os.sysconf("SC_CLK_TCK")

    def bots(self, count: int, seconds: float, *flags: object) -> ContextManager[Process]:
        return pinned(1, self.build / "bin/troupe", "bots", "--data", self.data, "--count", count,
                      "--seconds", seconds, "--json", "--progress", *flags, limit_s=SETUP_LIMIT_S + seconds)


@contextlib.contextmanager
def serve(*flags: object, seconds: float, build: Path = BUILD, data: Optional[Path] = None) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(prefix="troupe-bench-") as scratch:
        data = data or Path(scratch)
        with pinned(0, build / "bin/trouped", "--data", data, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0",
                    "--log-level", "warning", "--set", "save.enabled=false", *flags,
                    limit_s=SETUP_LIMIT_S + seconds) as process:
            yield Daemon(process, data, build)


def game_flags(workload: Workload) -> list[object]:
    return workload.game().flags()


def watch(daemon: Daemon, bots: Process) -> tuple[Figures, Figures, Figures]:
    """The daemon's figures when the bots' window opens and when it closes, and the bots' report."""
    assert bots.stdout
    marks: list[Figures] = []
    line: Figures = {}
    for line in map(json.loads, bots.stdout):
        if line.get("event") == "window":
            marks.append(daemon.status(marks[0]["tick"] if marks else None))
    if len(marks) != 2 or "passed" not in line:
        sys.exit("the bots stopped early")
    return marks[0], marks[1], line


def measure(game: Game, seconds: float, latency_ms: float = 0, transport: str = "udp", build: Path = BUILD) -> Figures:
    web = () if transport == "udp" else ("--web", "127.0.0.1:0")
    bot_flags = ("--warmup", WARMUP_S, "--latency", latency_ms, "--verify", *(web and ("--transport", transport)))
    with serve(*game.flags(build), *web, seconds=seconds, build=build) as daemon:
        with daemon.bots(game.clients, seconds, *bot_flags) as bots:
            before, after, report = watch(daemon, bots)
        mode = daemon.api("worlds/main/actors?class=tr_game_mode")["actors"][0]["props"] if game.shown else {}

    ticks = after["ticks_run"] - before["ticks_run"]
    ticks_per_s = ticks / (after["time"] - before["time"])
    inputs = after["packets_received"] - before["packets_received"]
    replicating_ms = sum(ms for phase, ms in after["phase_ms"].items() if phase in ("publish", "write", "send"))
    for problem in report["problems"] + list(report["verify"]["details"]):
        print(problem, file=sys.stderr)
    return {name: mode[name] for name in game.shown} | {
        "clients": game.clients,
        "ticks": ticks,
        "ticks_per_s": round(ticks_per_s, 2),
        "cpu_ms_per_tick": round((after["cpu_s"] - before["cpu_s"]) * 1000 / ticks, 3),
        "system_ms_per_tick": round((after["system_s"] - before["system_s"]) * 1000 / ticks, 3),
        "packets_per_client_tick": round((after["packets_sent"] - before["packets_sent"]) / game.clients / ticks, 2),
        "tick_p50_ms": round(after["tick_ms"]["p50"], 2),
        "tick_p99_ms": round(after["tick_ms"]["p99"], 2),
        "patch_share_of_tick": round(replicating_ms / after["tick_ms"]["mean"], 2),
        "bytes_per_client_s": round(report["bytes_per_client_s"]),
        "bytes_per_client_tick": round(report["bytes_per_client_s"] / ticks_per_s),
        "updates_per_s": round(report["updates_per_s"]),
        "bytes_per_update": round(report["bytes_per_update"], 2),
        "inputs_per_client_tick": round(inputs / game.clients / ticks, 2),
        "rss_mb": round(after["memory_bytes"] / 2**20),
        "sdk_actors_in_view": [round(report["in_view"])],
        "verified": report["passed"] and report["verify"]["checked"] > 0,
        "mean_in_view": round(report["in_view"], 1),
        "bot_cpu_percent": round(report["bot_cpu_percent"]),
        "phase_ms": {phase: round(ms, 3) for phase, ms in after["phase_ms"].items()},
    }


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return float(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("workload", choices=[*WORKLOADS, *GAMES])
    parser.add_argument("--scale", type=positive, default=1)
    parser.add_argument("--seconds", type=positive, default=10)
    parser.add_argument("--latency", type=float, default=0, metavar="MS", help="the bots' round trip")
    parser.add_argument("--transport", choices=("udp", "websocket", "webtransport"), default="udp")
    parser.add_argument("--commit", help="measure this earlier commit instead")
    options = parser.parse_args()
    if options.workload in GAMES and options.scale != 1:
        parser.error(f"only {', '.join(WORKLOADS)} can be scaled")
    build_this_tree()
    build = build_commit(options.commit) if options.commit else BUILD
    game = GAMES.get(options.workload) or WORKLOADS[options.workload].scaled(options.scale).game()
    figures = measure(game, options.seconds, options.latency, options.transport, build)
    print(json.dumps({"workload": options.workload, "scale": options.scale} | figures, separators=(",", ":")))
    return 0 if figures["verified"] else 1


if __name__ == "__main__":
    sys.exit(main())
