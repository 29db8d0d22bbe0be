"""troupe ctl and troupe status."""

import json

import pytest
from harness import TROUPE, assert_fails, run
from lab import LAB, WORLD, props_of


@pytest.fixture(scope="module")
def lab(start_shared_daemon, tmp_path_factory):
    level = tmp_path_factory.mktemp("level") / "many.json"
    level.write_text(json.dumps({"actors": [{"class": "Crate", "name": "first"}] + [{"class": "Marker"}] * 1001}))
    return start_shared_daemon(*LAB, "--level", level)


def ctl(daemon, *words):
    result = daemon.troupe("ctl", *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_an_actors_life(lab):
    crate = ctl(lab, "spawn", "Crate", "weight=5", "grade=GRADE_FINE", "label=two words").strip()
    ctl(lab, "set", crate, 'location={"x": 2}', "location.y=3", f"twin={crate}", 'notes="42"')
    assert ctl(lab, "call", crate, "Load", "amount=2").split() == ["7", "before", "5"]
    assert {"weight": 7, "grade": "GRADE_FINE", "label": "two words", "twin": crate, "notes": "42"}.items() <= \
        props_of(lab, crate).items()
    assert ["location", '{"x":2,"y":3,"z":0}'] in map(str.split, ctl(lab, "get", crate).splitlines())
    ctl(lab, "destroy", crate)
    assert_fails(lab.troupe("ctl", "get", crate), 1, crate)


def test_a_list_is_whole_however_many_pages_it_takes(lab):
    assert len(ctl(lab, "actors", "Marker").splitlines()) == 1 + 1001


def test_a_class_stands_for_its_only_actor(lab):
    assert "reconnect_grace_s" in ctl(lab, "get", "tr_game_mode")
    assert_fails(lab.troupe("ctl", "destroy", "Marker"), 1, "1001 actors of the class Marker")


def test_with_several_worlds_it_does_not_guess(lab):
    ctl(lab, "open", "second")
    assert_fails(lab.troupe("ctl", "pause"), 1, "--world")
    ctl(lab, "pause", "--world", "second")
    assert [world["paused"] for world in json.loads(ctl(lab, "worlds", "--json"))["worlds"]] == [False, True]
    ctl(lab, "close", "second")
    ctl(lab, "pause")
    ctl(lab, "resume")
    assert not lab.api("GET", WORLD)["paused"]


def test_clients_are_listed_banned_and_kicked(lab, tmp_path):
    (tmp_path / "token").write_text(ctl(lab, "token", "Ann"))
    ann, bob = lab.join("--token", tmp_path / "token"), lab.join()
    assert "Ann" in ctl(lab, "clients") and ann.ready["pawn"] in ctl(lab, "client", ann.ready["client"])
    ctl(lab, "ban", ann.ready["client"], "no reason", "--seconds", "60")
    ctl(lab, "kick", bob.ready["client"], "go home")
    assert "no reason" in json.dumps(ann.expect("closed")) and "go home" in json.dumps(bob.expect("closed"))
    assert ann.ready["client"] in ctl(lab, "bans")
    ctl(lab, "unban", ann.ready["client"])
    assert ann.ready["client"] not in ctl(lab, "bans")


def test_a_players_text_cannot_steer_the_terminal(lab):
    ctl(lab, "set", "first", "label=\x1b[2Jgone")
    assert "\\u001b[2Jgone" in ctl(lab, "get", "first")


def test_mistakes_are_named(lab):
    assert_fails(lab.troupe("ctl", "spwan"), 2, "did you mean spawn")
    assert_fails(lab.troupe("ctl", "set", "first"), 2, "NAME=VALUE")
    assert_fails(lab.troupe("ctl", "set", "first", "weight"), 2, "NAME=VALUE")
    assert_fails(lab.troupe("ctl", "set", "first", "location={x}"), 2, "location")
    assert_fails(lab.troupe("ctl", "set", "first", "weight=500"), 1, "weight", "100")
    assert_fails(lab.troupe("ctl", "destroy", ""), 2, "empty")


def test_status_shows_the_daemon_or_fails(lab, tmp_path):
    assert f"ready on {lab.info['public']}" in lab.troupe("status").stdout
    assert json.loads(lab.troupe("status", "--json").stdout)["worlds"][0]["actors"] > 1000
    assert_fails(run(TROUPE, "status", "--data", tmp_path), 1, "server.json")
