"""Player data in the data folder's own store."""

import json
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest
from harness import FREE_PORTS, ROOT, TROUPE, TROUPED, assert_fails, game, run
from keep import KEEP, crash, hero, keep, leave, refusal, replica, save

TWO_WORLDS = ("--set", "server.worlds=main,cellar")
KEEP2 = ("--game", game("keep2"))
LARGEST_ID = 2**64 - 1
VETERAN = {"gold": 321, "motto": "'); DROP TABLE troupe_players; -- \u00e9\0", "rank": "RANK_KNIGHT",
           "relics": [{"kind": "horn", "charges": 2}], "records": {"z": str(LARGEST_ID), "a": 1}, "mount": None,
           "curses": 0, "logins": 4, "logouts": 4}


def rows(data, table="troupe_players"):
    with closing(sqlite3.connect(data / "players.sqlite")) as database:
        return {client: json.loads(text) for client, text in database.execute(f"SELECT client_id, data FROM {table}")}


def test_data_follows_its_player_between_worlds_and_over_a_logout(start_daemon):
    daemon = start_daemon(*KEEP, *TWO_WORLDS, "--record")
    ann, bob = daemon.join("--client-id", LARGEST_ID, "--name", "ann"), daemon.join("--client-id", 2)
    keep(daemon).call("Deposit", client=str(LARGEST_ID), gold=30)
    ann.expect("update", lambda event: event["props"].get("gold") == 70)
    daemon.api("POST", f"/v1/clients/{LARGEST_ID}/move", {"world": "cellar"})
    ann.expect("spawn", lambda event: event["props"].get("gold") == 70, class_="Hero")
    assert keep(daemon, "cellar").journal() == [f"PreLogin {LARGEST_ID} from 'main'"]
    assert daemon.api("GET", f"/v1/players/{LARGEST_ID}")["world"] == "cellar"

    leave(daemon, ann)
    assert [event["props"]["gold"] for event in bob.find("spawn", class_="Hero")] == [100]
    assert rows(daemon.data)[str(LARGEST_ID)] | {"gold": 70, "logins": 2, "logouts": 2} == hero(daemon, LARGEST_ID)
    assert stat.S_IMODE((daemon.data / "players.sqlite").stat().st_mode) == 0o600
    replay = run(TROUPE, "replay", daemon.api("DELETE", "/v1/worlds/main/replay")["file"], "--json").stdout
    assert '"tr_player_state"' in replay and '"Hero"' not in replay
    crash(daemon)

    daemon = start_daemon(*KEEP, *TWO_WORLDS, data=daemon.data)
    assert replica(daemon.join("--client-id", LARGEST_ID))["gold"] == 70
    assert keep(daemon).props["chest"] == 30


def test_a_crash_takes_players_and_worlds_back_to_the_same_moment(start_daemon):
    daemon = start_daemon(*KEEP)
    daemon.join("--client-id", 1)
    keep(daemon).call("Deposit", client=1, gold=10)
    save(daemon)
    keep(daemon).call("Deposit", client=1, gold=20)
    crash(daemon)
    daemon = start_daemon(*KEEP, data=daemon.data)
    assert (hero(daemon, 1)["gold"], keep(daemon).props["chest"]) == (90, 10)
    assert replica(daemon.join("--client-id", 1))["gold"] == 90
    assert hero(daemon, 1)["logins"] == 1


def test_players_go_back_with_the_worlds_when_a_save_is_damaged(start_daemon):
    daemon = start_daemon(*KEEP)
    daemon.api("PUT", "/v1/players/1", {"props": {"gold": 50}})
    ann, bob = daemon.join("--client-id", 1), daemon.join("--client-id", 2)
    keep(daemon).call("Deposit", client=1, gold=10)
    keep(daemon).call("Deposit", client=2, gold=5)
    leave(daemon, ann)
    crash(daemon)
    assert bob.ready and rows(daemon.data)["1"]["gold"] == 40
    newest = max((daemon.data / "saves/main").glob("*.save"))
    newest.write_bytes(newest.read_bytes()[:-20])

    daemon = start_daemon(*KEEP, data=daemon.data)
    assert keep(daemon).props["chest"] == 0
    assert {client: row["gold"] for client, row in rows(daemon.data).items()} == {"1": 50}


def test_with_saving_off_players_are_still_kept_and_log_out_before_the_last_commit(start_daemon):
    daemon = start_daemon(*KEEP, "--set", "save.enabled=false")
    daemon.join("--client-id", 1)
    keep(daemon).call("Deposit", client=1, gold=10)
    keep(daemon).call("AskForCheckpoint")
    assert keep(daemon).journal(2)[1] == "durable"
    assert rows(daemon.data)["1"]["gold"] == 90
    assert daemon.stop() == 0
    assert rows(daemon.data)["1"]["logouts"] == 1
    assert not (daemon.data / "saves").exists()


def test_an_operator_reads_edits_exports_and_erases_players_online_or_not(start_daemon):
    daemon = start_daemon(*KEEP)
    assert [daemon.http(method, "/v1/players/1", {"props": {}} if method == "PATCH" else None)[0]
            for method in ("GET", "PATCH", "DELETE")] == [404] * 3
    assert daemon.http("PUT", "/v1/players/1", {"name": "ann'--", "props": VETERAN})[0] == 201
    exported = json.loads(daemon.troupe("ctl", "player", "1", "--json").stdout)
    assert json.dumps(exported["props"]) == json.dumps(VETERAN)
    daemon.api("PUT", "/v1/players/2", exported)
    assert daemon.troupe("ctl", "set-player", "2", "gold=7", "relics[0].charges=9").returncode == 0
    assert rows(daemon.data)["2"] == VETERAN | {"gold": 7, "relics": [{"kind": "horn", "charges": 9}]}

    for props in ({"gold": -1}, {"gold": 5, "glod": 1}, {"logins": 0}, {"target": None}, {"hidden": True}):
        assert daemon.http("PATCH", "/v1/players/1", {"props": props})[0] == 400
    ann = daemon.join("--client-id", 1, "--name", "ann'--")
    assert replica(ann)["gold"] == 321
    daemon.api("PATCH", "/v1/players/1", {"props": {"gold": 8}})
    assert rows(daemon.data)["1"]["gold"] == 8
    ann.expect("update", lambda event: event["props"].get("gold") == 8)

    page = daemon.api("GET", "/v1/players?limit=1&name=ann%27--")
    assert (page["next"], [(seen["client"], seen["world"]) for seen in page["players"]]) == ("1", [("1", "main")])
    assert daemon.api("GET", "/v1/players?limit=1&after=1")["next"] is None
    assert daemon.api("GET", "/v1/players?name=bob")["players"] == []

    for client in ("1", "2"):
        assert daemon.troupe("ctl", "erase-player", client).returncode == 0
        assert daemon.http("GET", f"/v1/players/{client}")[0] == 404
    assert ann.wait() != 0 and "erased" in ann.stderr
    assert rows(daemon.data) == rows(daemon.data, "troupe_undo") == {}
    assert replica(daemon.join("--client-id", 1))["gold"] == 100


def test_the_engine_alone_makes_and_destroys_the_data(start_daemon):
    daemon = start_daemon(*KEEP)
    daemon.join("--client-id", 1)
    assert daemon.http("POST", "/v1/worlds/main/actors", {"class": "Hero"})[0] == 400
    assert daemon.http("DELETE", "/v1/worlds/main/actors/Hero")[0] == 409


def test_a_game_without_player_data_has_no_store(daemon):
    assert "PlayerDataClass" in daemon.http("GET", "/v1/players/1")[1]["error"]
    assert not list(daemon.data.glob("players*"))


def test_rows_migrate_as_saves_do_and_a_loss_stops_only_that_login(start_daemon):
    daemon = start_daemon(*KEEP)
    daemon.api("PUT", "/v1/players/1", {"props": VETERAN})
    daemon.api("PUT", "/v1/players/2", {"props": {"gold": 40000, "mount": "tr_character"}})
    assert daemon.stop() == 0
    assert_fails(run(TROUPED, *KEEP2, "--data", daemon.data, "--check"), 1, "player 2", "Hero.gold", "Hero.mount")

    daemon = start_daemon(*KEEP2, data=daemon.data)
    assert replica(daemon.join("--client-id", 1))["silver"] == 321
    assert hero(daemon, 1) == {"gold": 7, "silver": 321, "motto": VETERAN["motto"], "rank": "RANK_LORD", "logins": 4,
                               "relics": [{"level": 3, "uses": 2, "kind": "horn"}], "records": VETERAN["records"],
                               "logouts": 4}
    assert "does not fit" in refusal(daemon, 2)
    daemon.expect_log("Champion has no such property")
    assert daemon.http("PATCH", "/v1/players/2", {"props": {"silver": 1}})[0] == 409
    assert hero(daemon, 2)["gold"] == 40000
    assert daemon.stop() == 0

    daemon = start_daemon(*KEEP2, "--accept-data-loss", data=daemon.data)
    leave(daemon, daemon.join("--client-id", 2))
    assert rows(daemon.data)["2"]["silver"] == 5
    assert rows(daemon.data, "troupe_before_loss")["2"]["gold"] == 40000


def test_a_name_that_only_the_game_could_have_made_is_loaded(start_daemon):
    daemon = start_daemon(*KEEP)
    daemon.api("PUT", "/v1/players/1", {"props": {}})
    assert daemon.stop() == 0
    relics = [{"kind": "long" * 100, "charges": 1}]
    with closing(sqlite3.connect(daemon.data / "players.sqlite")) as database, database:
        database.execute("UPDATE troupe_players SET data = ?", (json.dumps({"relics": relics}),))
    daemon = start_daemon(*KEEP, data=daemon.data)
    assert daemon.join("--client-id", 1).ready and hero(daemon, 1)["relics"] == relics


def test_a_store_of_version_1_opens(start_daemon, tmp_path):
    golden = ROOT / "tests/server/players/version-1"
    shutil.copy(golden / "players.json", tmp_path)
    with closing(sqlite3.connect(tmp_path / "players.sqlite")) as database:
        database.executescript((golden / "players.sql").read_text())
    daemon = start_daemon(*KEEP, data=tmp_path)
    assert replica(daemon.join("--client-id", 1))["gold"] == 321
    assert hero(daemon, 1) == VETERAN | {"logins": 5}


@pytest.mark.parametrize("damage, cause", [("DELETE", "another store"), ("JUNK", "not a database"),
                                           ("UPDATE troupe_store SET version = 2", "later version")])
def test_a_lost_or_unreadable_store_stops_the_start(start_daemon, damage, cause):
    daemon = start_daemon(*KEEP)
    assert daemon.stop() == 0
    store = daemon.data / "players.sqlite"
    if damage == "DELETE":
        store.unlink()
    elif damage == "JUNK":
        store.write_bytes(b"junk" * 1000)
    else:
        with closing(sqlite3.connect(store)) as database, database:
            database.execute(damage)
    assert_fails(run(TROUPED, *KEEP, *FREE_PORTS, "--data", daemon.data), 1, cause)


def test_a_row_that_was_edited_into_nonsense_is_refused_and_can_be_erased(start_daemon):
    daemon = start_daemon(*KEEP)
    daemon.api("PUT", "/v1/players/1", {"props": {}})
    assert daemon.stop() == 0
    with closing(sqlite3.connect(daemon.data / "players.sqlite")) as database, database:
        database.execute("""UPDATE troupe_players SET data = '{"gold": "much"}'""")
    daemon = start_daemon(*KEEP, data=daemon.data)
    assert "does not fit" in refusal(daemon, 1)
    assert "gold" in daemon.api("GET", "/v1/players/1")["problem"]
    daemon.api("DELETE", "/v1/players/1")
    assert replica(daemon.join("--client-id", 1))["gold"] == 100


def test_pre_login_sees_the_data_and_can_answer_later(start_daemon, tmp_path):
    daemon = start_daemon(*KEEP, *TWO_WORLDS)
    main, cellar = keep(daemon), keep(daemon, "cellar")
    daemon.api("PUT", "/v1/players/9", {"props": {"curses": 1}})
    assert "you are cursed" in refusal(daemon, 9)

    def join_and_wait(client):
        minted = daemon.api("POST", "/v1/tokens", {"client": client, "options": "wait"})
        (tmp_path / "token").write_text(minted["token"])
        return daemon.join("--token", tmp_path / "token", wait=False)

    def ticket(hall, questions):
        hall.journal(questions)
        return hall.props["ticket"]

    first = join_and_wait(1)
    assert main.call("Answer", ticket=ticket(main, 2), accepts=False)
    assert first.wait() != 0 and "no room" in first.stderr
    second = join_and_wait(1)
    second_ticket = ticket(main, 3)
    assert not second.find("ready")
    assert main.call("Answer", ticket=second_ticket, accepts=True)
    assert second.ready and not main.call("Answer", ticket=second_ticket, accepts=True)

    assert daemon.http("POST", "/v1/clients/1/move", {"world": "cellar", "options": "wait"})[0] == 202
    cellar.call("Answer", ticket=ticket(cellar, 1), accepts=False)
    assert main.journal(4)[3] == "MoveRefused cellar: no room"
    daemon.api("POST", "/v1/clients/1/move", {"world": "cellar", "options": "wait"})
    cellar.call("Answer", ticket=ticket(cellar, 2), accepts=True)
    daemon.wait_until(lambda: daemon.api("GET", "/v1/players/1")["world"] == "cellar", "the move")

    daemon.api("PATCH", main.path, {"props": {"login_timeout_s": 0.1}})
    third = join_and_wait(2)
    assert third.wait() != 0 and "did not answer the login in time" in third.stderr
