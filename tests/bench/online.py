"""The realm under a rush of logins: from a store of a million players, and with a backend that is slow."""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from builds import BUILD, ROOT
from measure import Daemon, pinned, serve, watch

STORED, LOGINS, RUSH_S, BACKEND_DELAY_S = 1_000_000, 1000, 5, 5
REALM = ("--game", BUILD / "games/realm.so", "--max-clients", LOGINS, "--set", "save.enabled=true")


def fill_store(data: Path) -> None:
    """One player through the API, and copies of it."""
    with serve(*REALM, seconds=0, data=data) as daemon:
        items = {f"item {number}": number for number in range(1, 41)}
        daemon.api("players/1", {"props": {"purse": {"gold": 5, "items": items}}}, method="PUT")
    with closing(sqlite3.connect(data / "players.sqlite")) as store, store:
        store.execute("WITH RECURSIVE ids(id) AS (SELECT 2 UNION ALL SELECT id + 1 FROM ids WHERE id < ?) "
                      "INSERT INTO troupe_players SELECT id, saved_ms, 'player ' || id, schema_hash, class, data "
                      "FROM ids, (SELECT * FROM troupe_players LIMIT 1)", (STORED,))


def rush(daemon: Daemon) -> dict[str, float]:
    """The ticks from before the first login until a checkpoint has written them all."""
    before = daemon.status()
    with daemon.bots(LOGINS, 2, "--ramp", RUSH_S, "--still", "--client-id", STORED // 2) as bots:
        report = watch(daemon, bots)[2]
    daemon.api("worlds/main/save", {})
    after = daemon.status(before["tick"])
    return {"connected": report["connected"], "join_ms p50": report["join_ms"]["p50"],
            "join_ms p99": report["join_ms"]["p99"], "tick_ms max": after["tick_ms"]["max"],
            "ticks skipped": after["skipped_ticks"] - before["skipped_ticks"]}


def stored_logins() -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="troupe-bench-") as folder:
        fill_store(Path(folder))
        with serve(*REALM, seconds=RUSH_S, data=Path(folder)) as daemon:
            figures = rush(daemon)
            if daemon.api(f"players/{STORED // 2}")["props"]["purse"]["gold"] != 5:
                sys.exit("the bots did not get the stored players")
            return figures


def slow_backend() -> dict[str, float]:
    command = (sys.executable, ROOT / "examples/realm/backend.py", "--port", 0, "--delay", BACKEND_DELAY_S)
    with pinned(1, *command, limit_s=120) as backend:
        assert backend.stdout
        with serve(*REALM, "--set", f"game.accounts={backend.stdout.readline().strip()}", seconds=RUSH_S) as daemon:
            return rush(daemon)
