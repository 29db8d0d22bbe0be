"""The realm under a rush of logins: from a store of a million players, and with a backend that is slow."""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from builds import BUILD, ROOT
from measure import Daemon, pinned, serve

STORED, LOGINS, RUSH_S, BACKEND_DELAY_S = 1_000_000, 1000, 5, 5
REALM = ("--game", BUILD / "games/realm.so", "--max-clients", LOGINS, "--set", "save.enabled=true")
# In the town, 1,000 characters stand on four spots and all see each other. Without them, the cost is that of logins.
NO_PAWNS = ("--set", "game.default_pawn_class=None")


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
    """The ticks from before the first login until all are in, and then those of their leaving at once."""
    before = daemon.status()
    with daemon.bots(LOGINS, 1, "--ramp", RUSH_S, "--still", "--client-id", STORED // 2) as bots:
        assert bots.stdout
        while json.loads(bots.stdout.readline()).get("event") != "window":
            pass
        joined = daemon.status(before["tick"])
        report = json.loads(bots.stdout.readlines()[-1])
    daemon.api("worlds/main/save", {})
    return {"connected": report["connected"], "seconds until all are in": joined["time"] - before["time"],
            "join_ms p99": report["join_ms"]["p99"],
            "tick_ms max": joined["tick_ms"]["max"], "latest start, ms": joined["late_ms"]["max"],
            "share of ticks shed": joined["shed_ticks"] / (joined["tick"] - before["tick"]),
            "tick_ms max, leaving": daemon.status(joined["tick"])["tick_ms"]["max"]}


def stored_logins(*flags: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="troupe-bench-") as folder:
        fill_store(Path(folder))
        with serve(*REALM, *flags, seconds=RUSH_S, data=Path(folder)) as daemon:
            figures = rush(daemon)
            if daemon.api(f"players/{STORED // 2}")["props"]["purse"]["gold"] != 5:
                sys.exit("the bots did not get the stored players")
            return figures


def slow_backend(*flags: str) -> dict[str, float]:
    command = (sys.executable, ROOT / "examples/realm/backend.py", "--port", 0, "--delay", BACKEND_DELAY_S)
    with pinned(1, *command, limit_s=120) as backend:
        assert backend.stdout
        accounts = f"game.accounts={backend.stdout.readline().strip()}"
        with serve(*REALM, *flags, "--set", accounts, seconds=RUSH_S) as daemon:
            return rush(daemon)
