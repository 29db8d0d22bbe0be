"""A game that was written for the first release still builds and plays, and the frozen files are as they were."""

import pytest
from harness import ROOT, game, run

FROZEN = ROOT / "tests/compatibility/0.1"


def test_nothing_frozen_has_been_edited():
    result = run("sha256sum", "--check", "SHA256SUMS", cwd=FROZEN)
    assert result.returncode == 0, "mend the product, not the frozen files:\n" + result.stdout
    assert result.stdout.count(": OK") == len(list(FROZEN.iterdir())) - 1


@pytest.fixture
def dungeon(start_daemon):
    return start_daemon("--game", game("dungeon"), "--level", FROZEN / "level.json")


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
