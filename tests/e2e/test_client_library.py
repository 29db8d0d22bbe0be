"""Programs built on libtroupe-client alone, against one server. Their sources are in tests/client."""

import pytest
from harness import BUILD, ROOT, game, run


@pytest.fixture(scope="module")
def shop(start_shared_daemon):
    return start_shared_daemon("--game", game("shop"), "--tick-rate", 60)


def visit(shop, program):
    result = run(BUILD / "tests" / program, shop.data)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def test_a_typed_client_gets_items_replies_roles_and_torn_off_actors(shop):
    lines = visit(shop, "shop_current")
    assert lines[:2] == ["pawn role 1; pin 4321", "too many: range"]
    assert sorted(lines[2:4]) == ["balloon at 10 0 2; role 0", "basket had 0; added 1 at 0"]
    assert lines[4:] == ["answer 42", "torn off; loose 1; role 2", "closed left: left"]


def test_an_older_client_plays_with_what_it_knows(shop):
    lines = visit(shop, "shop_older")
    assert "reply ok 93" in lines
    assert [line for line in lines if not line.startswith("reply")] == [
        "gold 0 -> 100", "gold 100 -> 93", "thanked for tea; basket tea; glad 1", "closed left: left"]


def test_a_newer_client_plays_with_what_the_server_has(shop):
    lines = visit(shop, "shop_newer")
    assert "reply ok 79" in lines
    assert [line for line in lines if not line.startswith("reply")] == [
        "gold 0 -> 100", "refund not_found", "say version", "gold 100 -> 79", "thanked for jam; price 21; points 9",
        "basket 3 jam; wrapped 1; coupons 3; glad 1", "closed left: left"]


def test_an_incompatible_property_is_named_before_any_state(shop):
    [line] = visit(shop, "shop_clashing")
    assert line.startswith("closed version:") and "Shopper.gold" in line


def test_the_manuals_example_runs(shop):
    assert (ROOT / "examples/client/watch.c").read_text() in (ROOT / "docs/clients/client.md").read_text()
    lines = visit(shop, "watch")
    assert any(line.startswith("Shopper ") for line in lines)
    assert lines[-1] == "closed: left"
