"""troupe ctl and troupe status."""

import json

import pytest
from crates import CRATES, WORLD, props_of
from harness import TROUPE, assert_fails, run


@pytest.fixture(scope="module")
def daemon(start_shared_daemon, tmp_path_factory):
    level = tmp_path_factory.mktemp("level") / "many.json"
    level.write_text(json.dumps({"actors": [{"class": "Crate", "name": "first"}] + [{"class": "Marker"}] * 1001}))
    return start_shared_daemon(*CRATES, "--level", level)


def ctl(daemon, *words):
    result = daemon.troupe("ctl", *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_an_actors_life(daemon):
    crate = ctl(daemon, "spawn", "Crate", "weight=5", "grade=GRADE_FINE", "label=two words").strip()
    ctl(daemon, "set", crate, 'location={"x": 2}', "location.y=3", f"twin={crate}", 'notes="42"')
    assert ctl(daemon, "call", crate, "Load", "amount=2").split() == ["7", "before", "5"]
    assert {"weight": 7, "grade": "GRADE_FINE", "label": "two words", "twin": crate, "notes": "42"}.items() <= \
        props_of(daemon, crate).items()
    assert ["location", '{"x":2,"y":3,"z":0}'] in map(str.split, ctl(daemon, "get", crate).splitlines())
    ctl(daemon, "destroy", crate)
    assert_fails(daemon.troupe("ctl", "get", crate), 1, crate)


def test_a_list_is_whole_however_many_pages_it_takes(daemon):
    assert len(ctl(daemon, "actors", "Marker").splitlines()) == 1 + 1001


def test_a_class_stands_for_its_only_actor(daemon):
    assert "reconnect_grace_s" in ctl(daemon, "get", "tr_game_mode")
    assert_fails(daemon.troupe("ctl", "destroy", "Marker"), 1, "1001 actors of the class Marker")


def test_with_several_worlds_it_does_not_guess(daemon):
    ctl(daemon, "open", "second")
    assert_fails(daemon.troupe("ctl", "pause"), 1, "--world")
    ctl(daemon, "pause", "--world", "second")
    assert [world["paused"] for world in json.loads(ctl(daemon, "worlds", "--json"))["worlds"]] == [False, True]
    ctl(daemon, "close", "second")
    ctl(daemon, "pause")
    ctl(daemon, "resume")
    assert not daemon.api("GET", WORLD)["paused"]


def test_clients_are_listed_banned_and_kicked(daemon, tmp_path):
    (tmp_path / "token").write_text(ctl(daemon, "token", "Ann"))
    ann, bob = daemon.join("--token", tmp_path / "token"), daemon.join()
    assert "Ann" in ctl(daemon, "clients") and ann.ready["pawn"] in ctl(daemon, "client", ann.ready["client"])
    ctl(daemon, "ban", ann.ready["client"], "no reason", "--seconds", "60")
    ctl(daemon, "kick", bob.ready["client"], "go home")
    assert "no reason" in json.dumps(ann.expect("closed")) and "go home" in json.dumps(bob.expect("closed"))
    assert ann.ready["client"] in ctl(daemon, "bans")
    ctl(daemon, "unban", ann.ready["client"])
    assert ann.ready["client"] not in ctl(daemon, "bans")


def test_a_players_text_cannot_steer_the_terminal(daemon):
    ctl(daemon, "set", "first", "label=\x1b[2Jgone")
    assert "\\u001b[2Jgone" in ctl(daemon, "get", "first")


def test_mistakes_are_named(daemon):
    assert_fails(daemon.troupe("ctl", "spwan"), 2, "did you mean spawn")
    assert_fails(daemon.troupe("ctl", "set", "first"), 2, "NAME=VALUE")
    assert_fails(daemon.troupe("ctl", "set", "first", "weight"), 2, "NAME=VALUE")
    assert_fails(daemon.troupe("ctl", "set", "first", "location={x}"), 2, "location")
    assert_fails(daemon.troupe("ctl", "set", "first", "weight=500"), 1, "weight", "100")
    assert_fails(daemon.troupe("ctl", "destroy", ""), 2, "empty")


def test_status_shows_the_daemon_or_fails(daemon, tmp_path):
    assert f"ready on {daemon.info['public']}" in daemon.troupe("status").stdout
    assert json.loads(daemon.troupe("status", "--json").stdout)["worlds"][0]["actors"] > 1000
    assert_fails(run(TROUPE, "status", "--data", tmp_path), 1, "server.json")


def test_status_shows_the_admin_token_only_in_the_inspectors_address(daemon):
    token = (daemon.data / "admin.token").read_text().strip()
    assert daemon.troupe("status", "--inspector").stdout == f"http://{daemon.info['admin']}/#token={token}\n"
    assert token not in daemon.troupe("status").stdout
