"""Daemons that share their players through PostgreSQL."""

from contextlib import closing
from signal import SIGCONT, SIGSTOP

import pytest
from harness import FREE_PORTS, TIMEOUT_S, TROUPED, assert_fails, run
from keep import KEEP, crash, hero, keep, leave, refusal, replica, save
from postgresql import CommitRelay


@pytest.fixture
def url(postgresql):
    return postgresql.create_database()


@pytest.fixture
def start(start_daemon, url):
    return lambda *flags, **options: start_daemon(*KEEP, "--player-database", url, *flags, **options)


def stored_gold(postgresql, url):
    return postgresql.query(url, "SELECT client_id, data->>'gold' FROM troupe_players ORDER BY client_id")


def test_a_login_elsewhere_has_the_holder_commit_and_let_go(start, postgresql, url):
    east, west = start(wait=False), start(wait=False)
    ann = east.wait_ready().join("--client-id", 1)
    keep(east).call("Deposit", client=1, gold=30)
    status, answer = west.wait_ready().http("PATCH", "/v1/players/1", {"props": {"gold": 1}})
    assert status == 409 and east.info["listen"] in answer["error"]

    assert replica(west.join("--client-id", 1))["gold"] == 70
    assert ann.wait() != 0 and "another server" in ann.stderr
    assert hero(west, 1)["logouts"] == 1
    assert stored_gold(postgresql, url) == ["1|70"]
    crash(east)
    assert keep(start(data=east.data)).props["chest"] == 30


def test_a_daemon_that_was_cut_off_cannot_overwrite_its_successor(start, postgresql, url):
    east, west = start("--set", "players.lease=2"), start()
    east.join("--client-id", 1), east.join("--client-id", 2)
    keep(east).call("Deposit", client=1, gold=10)
    save(east)
    keep(east).call("Deposit", client=1, gold=20)
    keep(east).call("Deposit", client=2, gold=-15)
    east.signal(SIGSTOP)
    try:
        assert replica(west.join("--client-id", 1))["gold"] == 90
        keep(west).call("Deposit", client=1, gold=1)
        save(west)
    finally:
        east.signal(SIGCONT)
    assert east.wait() == 1 and "taken over" in east.stderr
    assert stored_gold(postgresql, url) == ["1|89", "2|100"]

    east = start(data=east.data)
    assert keep(east).props["chest"] == 10
    assert keep(east).journal()[-1] == "Logout 1 taken over with 0"
    save(east)
    assert stored_gold(postgresql, url) == ["1|89", "2|100"]
    assert east.api("GET", "/v1/players/2")["world"] == "main"


def test_a_restored_player_has_what_it_gained_elsewhere(start):
    east, west = start(), start()
    east.join("--client-id", 1)
    assert east.stop() == 0
    ann = west.join("--client-id", 1)
    keep(west).call("Deposit", client=1, gold=25)
    leave(west, ann)
    west.wait_until(lambda: west.metrics()["troupe_players_held"] == 0, "the release")
    assert west.stop() == 0
    assert replica(start(data=east.data).join("--client-id", 1))["gold"] == 75


def test_while_the_store_is_down_play_goes_on_and_logins_get_a_reason(start, postgresql, url):
    daemon = start("--set", "players.timeout=1")
    daemon.api("PUT", "/v1/players/2", {"props": {"gold": 7}})
    ann = daemon.join("--client-id", 1)
    daemon.wait_until(lambda: daemon.metrics()["troupe_players_held"] == 1, "the release")
    postgresql.stop(crash=True)
    assert "cannot be loaded now" in refusal(daemon, 2)
    assert daemon.metrics()["troupe_player_store_up"] == 0
    keep(daemon).call("Deposit", client=1, gold=30)
    ann.expect("update", lambda event: event["props"].get("gold") == 70)
    assert daemon.http("POST", "/v1/worlds/main/save")[0] == 500
    assert [daemon.http("GET", "/v1/players/2")[0], daemon.http("DELETE", "/v1/players/2")[0]] == [503, 503]

    postgresql.start()
    daemon.expect_log("answers again")
    assert replica(daemon.join("--client-id", 2))["gold"] == 7
    save(daemon)
    assert stored_gold(postgresql, url) == ["1|70", "2|7"]


@pytest.mark.parametrize("fault, gold", [("lost", 90), ("unanswered", 70), ("held", 90)])
def test_worlds_follow_the_store_when_a_commit_is_in_doubt(start_daemon, postgresql, url, fault, gold):
    with closing(CommitRelay(postgresql.port)) as relay:
        relayed = ("--player-database", url.replace(str(postgresql.port), str(relay.port)))
        daemon = start_daemon(*KEEP, *relayed)
        daemon.join("--client-id", 1)
        keep(daemon).call("Deposit", client=1, gold=10)
        save(daemon)
        keep(daemon).call("Deposit", client=1, gold=20)
        relay.fault = fault
        keep(daemon).call("AskForCheckpoint")
        assert relay.reached.wait(TIMEOUT_S)
        if fault != "held":
            assert keep(daemon).journal(2)[1] == ("durable" if gold == 70 else "in doubt")
        crash(daemon)
        daemon = start_daemon(*KEEP, *relayed, data=daemon.data)
        assert (hero(daemon, 1)["gold"], keep(daemon).props["chest"]) == (gold, 100 - gold)
        assert daemon.stop() == 0


def test_a_daemon_that_freezes_while_it_sends_rows_keeps_no_lock(start_daemon, start, postgresql, url):
    with closing(CommitRelay(postgresql.port)) as relay:
        relayed = url.replace(str(postgresql.port), str(relay.port))
        east, west = start_daemon(*KEEP, "--player-database", relayed, "--set", "players.lease=2"), start()
        east.join("--client-id", 1)
        relay.fault = "stalled"
        keep(east).call("AskForCheckpoint")
        assert relay.reached.wait(TIMEOUT_S)
        east.signal(SIGSTOP)
        try:
            assert replica(west.join("--client-id", 1))["gold"] == 100
        finally:
            crash(east)


def test_one_setting_moves_the_players_and_a_slip_in_it_stops_the_start(start_daemon, start, postgresql, url):
    daemon = start_daemon(*KEEP)
    daemon.api("PUT", "/v1/players/2", {"name": "b\u00f6b", "props": {"gold": 7, "motto": "a\0b"}})
    daemon.join("--client-id", 1)
    keep(daemon).call("Deposit", client=1, gold=30)
    assert daemon.stop() == 0

    daemon = start(data=daemon.data)
    assert postgresql.query(url, "SELECT name FROM troupe_players WHERE client_id = 2") == ["b\u00f6b"]
    assert (hero(daemon, 1)["gold"], hero(daemon, 2)["motto"], keep(daemon).props["chest"]) == (70, "a\0b", 30)
    assert daemon.stop() == 0

    def try_start(*flags):
        return run(TROUPED, *KEEP, *FREE_PORTS, "--data", daemon.data, *flags)
    assert_fails(try_start(), 1, "another store", "players.database")
    assert_fails(try_start("--player-database", postgresql.create_database()), 1, "another store")
    assert try_start("--player-database", url, "--check").returncode == 0
    postgresql.query(url, "CREATE DATABASE narrow ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    assert_fails(try_start("--player-database", postgresql.url("narrow")), 1, "LATIN1")
    mistyped = try_start("--player-database", "postgres:/troupe:secret@127.0.0.1/game")
    assert_fails(mistyped, 1, "players.database")
    assert "secret" not in mistyped.stderr
