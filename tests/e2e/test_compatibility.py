"""Games that were written for earlier releases still build and play, and the files that those stored still open."""

import json
import shutil

import pytest
from harness import ROOT, TROUPE, game, run

FROZEN = ROOT / "tests/compatibility"
OUTPOST = ("--game", game("outpost"), "--level", FROZEN / "0.2/level.json")
ACTORS = "/v1/worlds/main/actors"


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_nothing_frozen_has_been_edited(release):
    result = run("sha256sum", "--check", "SHA256SUMS", cwd=FROZEN / release)
    assert result.returncode == 0, "mend the product, not the frozen files:\n" + result.stdout
    assert result.stdout.count(": OK") == sum(path.is_file() for path in (FROZEN / release).rglob("*")) - 1


@pytest.fixture
def dungeon(start_daemon):
    return start_daemon("--game", game("dungeon"), "--level", FROZEN / "0.1/level.json")


def use(player, class_, **wanted):
    target = player.expect("spawn", lambda event: wanted.items() <= event["props"].items(), class_=class_)["id"]
    player.order(call="Interact", args={"target": target})
    return target


def test_the_dungeon_plays_as_it_did(dungeon):
    ada, bob = dungeon.join(), dungeon.join()
    use(bob, "Door", locked=True)
    bob.expect("rpc", function="Tell", args={"text": "It is locked."})

    use(ada, "Chest")
    ada.expect("update", props={"bag": [["ITEM_IRON_KEY", 1], ["ITEM_GOLD", 30]]})
    ada.order(call="Give", args={"other": bob.ready["pawn"], "stack": {"item": "ITEM_IRON_KEY", "count": 1}})
    bob.expect("rpc", function="Tell", args={"text": "A gift!"})

    gate = use(bob, "Door", locked=True)
    ada.expect("rpc", id=gate, function="Creak", args={"opener": bob.ready["pawn"]})
    assert ada.actors[gate]["props"]["open"]
    ada.expect("update", props={"doors_opened": 1})
    assert not bob.actors[ada.ready["pawn"]]["props"].get("bag")


def call(daemon, actor, function):
    return daemon.api("POST", f"{ACTORS}/{actor}/call/{function}", {})["result"]


def test_the_outpost_plays_as_it_did(start_daemon):
    outpost = start_daemon(*OUTPOST)
    ada, bob = outpost.join("--client-id", 1), outpost.join("--client-id", 2)
    assert call(outpost, "plateau", "Height") == pytest.approx(2, abs=0.01)
    call(outpost, "beacon", "Summon")

    ada.order(call="Sell", id=ada.ready["controller"], args={"weight": 50})
    ada.expect("reply", result=125)
    ada.order(call="Delve", id=ada.ready["controller"], args={"difficulty": 3})
    ada.expect("ready", lambda event: event["controller"] not in (None, ada.find("ready")[0]["controller"]))
    assert outpost.api("GET", "/v1/worlds/mine/actors/Rules")["props"]["difficulty"] == 3
    assert outpost.api("GET", "/v1/players/1")["props"]["visits"] == {"main": 1, "mine": 1}

    bob.order(call="Say", id=bob.ready["controller"], args={"text": "Dig!"})
    ada.expect("rpc", function="Hear", args={"line": {"text": "Dig!"}})
    outpost.wait_until(lambda: outpost.api("GET", f"{ACTORS}/beacon")["props"]["lit_by"], "the guard to arrive")


@pytest.fixture
def restored_outpost(start_daemon, tmp_path):
    """It was stopped while player 1 played, and after player 2 had left."""
    return start_daemon(*OUTPOST, data=shutil.copytree(FROZEN / "0.2/data", tmp_path / "data"))


def test_a_save_of_0_2_opens(restored_outpost):
    beacon = restored_outpost.api("GET", f"{ACTORS}/beacon")["props"]
    assert (beacon["charge"], beacon["motto"], beacon["visitors"]) == (42, "Fiat lüx", 0)
    assert 3500 < call(restored_outpost, "beacon", "TimeLeft") < 3600
    guard = restored_outpost.api("GET", f"{ACTORS}/Guard")["props"]
    assert (guard["pawn"], guard["move_result"]) == (beacon["lit_by"], "Arrived")

    ada = restored_outpost.join("--client-id", 1)
    assert ada.actors[ada.ready["pawn"]]["props"]["location"]["x"] == pytest.approx(-4, abs=0.02)
    ada.order(call="Say", id=ada.ready["controller"], args={"text": "Still subscribed"})
    ada.expect("rpc", function="Hear", args={"line": {"text": "Still subscribed"}})


def test_a_player_store_of_0_2_opens(restored_outpost):
    ada, bob = (restored_outpost.api("GET", f"/v1/players/{client}") for client in (1, 2))
    assert (ada["name"], ada["props"]) == ("ada", {"gold": 125, "titles": [], "visits": {"main": 1}})
    assert (bob["name"], bob["props"]) == ("bob", {"gold": 7, "titles": ["Digger", "Cook"], "visits": {"main": 1}})
    restored_outpost.join("--client-id", 2)
    assert restored_outpost.api("GET", "/v1/players/2")["props"]["visits"] == {"main": 2}


def test_a_replay_of_0_2_plays():
    result = run(TROUPE, "replay", FROZEN / "0.2/outpost.replay", "--json")
    assert result.returncode == 0, result.stderr
    events = [json.loads(line) for line in result.stdout.splitlines()]

    def values_of(class_, name):
        actor = next(event["id"] for event in events if event.get("class") == class_)
        return [event["props"][name] for event in events if event.get("id") == actor and name in event.get("props", {})]

    assert values_of("Beacon", "charge") == [0, 42]
    assert values_of("Beacon", "motto") == ["", "Fiat lüx"]
    walk = [(place["x"], place["y"]) for place in values_of("tr_character", "location")]
    assert walk[0] == pytest.approx((3, 0), abs=0.1) and walk[-1] == pytest.approx((7, 0), abs=1)
    assert max(abs(y) for _, y in walk) > 1.5  # round the wall
