"""The example online game, and the conservation of its coins and items through crashes.

KILLS and BOTS make the last two tests larger: KILLS=100 BOTS=200 pytest tests/e2e/test_realm.py -s"""

import json
import os
import random
import re
import shlex
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from signal import SIGCONT, SIGSTOP

import pytest
from guild import DIRECT
from harness import ROOT, TROUPE, Process, game
from keep import crash, hero

REALM = ROOT / "examples/realm"
KILLS, BOTS = int(os.environ.get("KILLS", 2)), int(os.environ.get("BOTS", 16))
STARTING_GOLD = 100
# Bots notice a dead daemon by its silence.
CRASHING = ("--set", "save.interval=1", "--set", "net.timeout=3", "--set", "players.lease=2")


@pytest.fixture
def start(start_daemon):
    with closing(Process(sys.executable, REALM / "backend.py", "--port", 0, "--ban", "mal&lory")) as backend:
        url = backend.wait_until(lambda: backend.stdout.strip(), "its address")
        yield lambda *flags, **options: start_daemon("--game", game("realm"), "--set", f"game.accounts={url}", *flags,
                                                     env=DIRECT, **options)


def test_a_party_descends_chats_with_the_town_and_its_dungeon_closes(start):
    daemon = start()
    banned = daemon.join("--name", "mal&lory", wait=False)
    assert banned.wait() != 0 and "this account is banned" in banned.stderr
    ann, bob, cy = (daemon.join("--client-id", number + 1, "--name", name)
                    for number, name in enumerate(("ann", "bob", "cy")))

    leader = ann.ready["player_state"]
    bob.expect("spawn", id=leader)
    bob.order(call="Follow", args={"leader": leader})
    ann.expect("update", lambda event: event["props"].get("leader") == leader)
    ann.order(call="Descend", args={"depth": 3})
    bob.wait_until(lambda: len(bob.find("spawn", class_="Monster")) == 6, "six monsters")
    monsters = {spawn["id"] for spawn in bob.find("spawn", class_="Monster")}
    bob.expect("update", lambda event: event["id"] in monsters and event["props"].get("location", {"x": 9})["x"] < 1)
    worlds = [daemon.api("GET", f"/v1/players/{client}")["world"] for client in (1, 2, 3)]
    assert worlds[0] == worlds[1] != worlds[2] == "main"

    cy.order(call="Say", args={"text": "hello below"})
    assert bob.expect("rpc")["args"] == {"line": {"speaker": "cy", "text": "hello below"}}
    for client in (1, 2):
        daemon.api("POST", f"/v1/clients/{client}/move", {"world": "main"})
    daemon.wait_until(lambda: len(daemon.api("GET", "/v1/worlds")["worlds"]) == 1, "the dungeon to close")
    assert {folder.name for folder in (daemon.data / "saves").glob("*")} <= {"main", "checkpoints.d"}
    # Whether ticks are on time depends on the machine.
    assert not re.search(" (warning|error) (?!(not )?keeping up)", daemon.stderr), daemon.stderr


def test_the_manual_is_the_realms(start):
    manual = (ROOT / "docs/game/online.md").read_text()
    source = "".join("".join(path.read_text().split()) for path in REALM.glob("*.[ch]"))
    for block in re.findall(r"```c\n(.*?)```", manual, re.S):
        assert "".join(block.split()) in source, block

    daemon = start()
    daemon.join("--client-id", 7)
    *commands, erase = re.findall(r"^troupe (.*)", manual, re.M)
    for command in commands:
        assert daemon.troupe(*shlex.split(command)).returncode == 0, command
    with closing(sqlite3.connect(daemon.data / "players.sqlite")) as database:
        assert database.execute(re.search(r"```sql\n(.*?)```", manual, re.S)[1]).fetchall()[0][2] == 500
    assert hero(daemon, 7)["purse"]["gold"] == 500
    assert daemon.troupe(*shlex.split(erase)).returncode == 0


def contents(purse):
    return Counter(purse["items"]) + Counter(gold=purse["gold"])


def chest_of(daemon):
    return contents(daemon.api("GET", "/v1/worlds/main/actors/chest")["props"]["purse"])


def audit(rows, chests):
    """All that is held was a newcomer's gold, or was looted. Returns what has happened."""
    heroes = [json.loads(row) for row in rows]
    looted = sum((contents(each["looted"]) for each in heroes), Counter())
    held = sum((contents(each["purse"]) for each in heroes), sum(chests, Counter()))
    assert held == looted + Counter(gold=STARTING_GOLD * len(heroes))
    return {"players": len(heroes), "trades": sum(each["trades"] for each in heroes),
            "items": looted.total() - looted["gold"], "in chests": sum(chests, Counter()).total()}


def bots(daemon, count, first_id=1):
    return closing(Process(TROUPE, "bots", "--data", daemon.data, "--script", REALM / "bot.py", "--count", count,
                           "--client-id", first_id, "--rejoin"))


def let_play(daemon, dice, clients):
    """Until that many are in and a checkpoint has followed, and then to a random tick, which may be inside the next."""
    def metric(name):
        return daemon.metrics()[name]
    daemon.wait_until(lambda: metric("troupe_clients") >= clients and metric("troupe_player_writes_total"), "play")
    last_tick = metric("troupe_ticks_total") + dice.randrange(60)
    daemon.wait_until(lambda: metric("troupe_ticks_total") >= last_tick, "a random tick")


def test_every_coin_and_item_outlasts_kills(start):
    dice = random.Random(1)
    daemon = start(*CRASHING)

    def stored():
        with closing(sqlite3.connect(daemon.data / "players.sqlite")) as database:
            return [row for row, in database.execute("SELECT data FROM troupe_players")]

    with bots(daemon, BOTS) as crowd:
        crowd.wait_until(lambda: any(json.loads(row)["trades"] for row in stored()), "a trade")
        for _ in range(KILLS):
            let_play(daemon, dice, BOTS // 2)
            crash(daemon)
            crowd.signal(SIGSTOP)  # so that nothing moves during the audit
            daemon = start(*CRASHING, data=daemon.data)
            happened = audit(stored(), [chest_of(daemon)])
            crowd.signal(SIGCONT)
        assert "Traceback" not in crowd.stderr, crowd.stderr
    print(happened)
    assert happened["players"] == BOTS and all(happened.values())


def test_every_coin_and_item_outlasts_a_frozen_daemon_and_a_restarted_database(start, postgresql):
    dice = random.Random(2)
    url = postgresql.create_database()
    flags = (*CRASHING, "--player-database", url)
    fleet = [start(*flags), start(*flags)]

    def stored():
        return postgresql.query(url, "SELECT data FROM troupe_players")

    for turn in range((KILLS + 1) // 2):
        frozen, other = fleet[turn % 2], fleet[1 - turn % 2]
        with bots(frozen, BOTS) as first_crowd:
            first_crowd.wait_until(lambda: any(json.loads(row)["trades"] for row in stored()), "a trade")
            let_play(frozen, dice, BOTS)
            frozen.signal(SIGSTOP)
        try:
            with bots(other, BOTS // 2, first_id=dice.randrange(1, BOTS // 2)):
                other.wait_until(lambda: "0" in postgresql.query(url, "SELECT lease_end_ms FROM troupe_daemons"),
                                 "the fence")
                frozen.signal(SIGCONT)
                assert frozen.wait() == 1
                postgresql.stop(crash=True)
                postgresql.start()
                writes = other.metrics()["troupe_player_writes_total"]
                other.wait_until(lambda: other.metrics()["troupe_player_writes_total"] > writes, "a commit")
                let_play(other, dice, BOTS // 4)
                crash(other)
        finally:
            frozen.signal(SIGCONT)
        fleet = [start(*flags, data=daemon.data) for daemon in fleet]
        happened = audit(stored(), [chest_of(daemon) for daemon in fleet])
    print(happened)
    assert happened["players"] == BOTS and all(happened.values())
