"""The Python client, against real daemons."""

import asyncio
import collections
import gc
import os
import random
import sys
import textwrap

import pytest
from harness import BUILD, ROOT, game, run, wait_for
from python_package import WITH_PACKAGE, troupe

from troupe.server import Server


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Server(game("shop"), tmp_path_factory.mktemp("shop"), ["--tick-rate", 120]) as server:
        yield server


def test_without_a_loop_or_game_code_it_reads_calls_and_steers(shop):
    with troupe.connect(shop.data, name="ann") as ann:
        me = ann.own(ann.game.Shopper)
        assert me == ann.pawn == ann.find(me.object_id) and me.is_owned and ann.player_state.player_name == "ann"
        assert me.mood is ann.game.Mood.MOOD_CALM and me.owner == ann.controller
        left = me.buy("tea", count=2).result()
        ann.until(lambda: me.gold == left < 100).result()
        assert me.basket == [ann.game.Purchase("tea", 2)]
        assert me.say("hello").result() is None

        ann.press("Fire")
        ann.set_axis("Throttle", -1)
        ann.until(lambda: me.shots and me.throttle == -1).result()  # a press repeats while the next input is late
    assert ann.state == "closed" and me.gold == left


def test_a_slip_in_steering_or_waiting_is_not_silent(shop):
    with shop.join() as ann:
        for steer in (ann.distance_to, ann.look_at, ann.move_towards, lambda target: ann.move_to(target).result()):
            with pytest.raises(TypeError, match="a Vec3 or a replica, not NoneType"):
                steer(None)
        with pytest.raises(TypeError, match="such as a lambda, not False"):
            ann.until(False)
        with pytest.warns(RuntimeWarning, match=r"move_to\(\) did nothing") as warned:
            ann.move_to(ann.locate())
        assert __file__ in [each.filename for each in warned]


def test_under_asyncio_it_hears_events_and_answers_the_server(shop):
    types, heard = shop.game, []

    async def play():
        async with shop.client() as ann, shop.client() as bob:
            me = ann.own(types.Shopper)
            ann.on_update(types.Shopper, lambda who, old: heard.append((old["gold"], who.gold)), changing="gold")
            ann.on_call(types.Shopper.thanked, lambda who, price, item: heard.append(item))
            ann.on_call(types.Shopper.double, lambda who, number: 2 * number)
            bob.on_call("Said", lambda who, text: heard.append((who.object_id, text)))
            left = await me.buy("tea")
            await ann.until(lambda: heard == [(100, left), "tea"])
            await bob.until(lambda: bob.find(me.object_id))
            me.say("hello")
            me.quiz(21)
            await ann.until(lambda: me.answer == 42 and (me.object_id, "hello") in heard)
            with pytest.raises(troupe.Error, match="use await"):
                me.buy("tea").result()
    asyncio.run(play())


def test_a_removed_actor_says_so_and_is_readable_until_then(shop):
    with shop.join() as ann:
        seen = []
        ann.on_spawn(shop.game.Balloon, seen.append)
        ann.on_remove(shop.game.Actor, lambda who, why: who in seen and seen.append((who.loose, why)))
        ann.pawn.inflate()
        balloon = ann.until(lambda: ann.nearest(shop.game.Balloon)).result()
        assert ann.locate(balloon) - ann.locate() == troupe.Vec3(0, 0, 2)
        shop.destroy(balloon)
        ann.until(lambda: not balloon.is_present).result()
        assert seen == [balloon, (False, "destroyed")] and ann.find(balloon.object_id) is None
        for use in (lambda: balloon.loose, lambda: ann.distance_to(balloon)):
            with pytest.raises(troupe.RemovedError, match=f"Balloon {balloon.object_id} was removed"):
                use()


def test_mistakes_raise_at_the_call(shop):
    with shop.join() as ann, shop.join() as bob:
        me = ann.pawn
        other = ann.until(lambda: ann.find(bob.pawn.object_id)).result()
        for error, words, mistake in [
            (TypeError, "item: expected string", lambda: me.buy(5)),
            (ValueError, "count: 11 is out of range", lambda: me.buy("tea", 11)),
            (ValueError, "limit", lambda: me.say("x" * 10**7)),
            (troupe.Error, "does not own", lambda: other.say("hello")),
            (troupe.Error, "not a Server RPC", lambda: me.said("hello")),
            (AttributeError, "the server decides", lambda: setattr(me, "gold", 1)),
            (AttributeError, "not replicated", lambda: me.net_priority),
            (ValueError, "Fire;Wave", lambda: ann.press("Fyre")),
            (ValueError, "finite", lambda: ann.move(float("nan"), 0)),
            (TimeoutError, "test_python_client.py", lambda: ann.until(lambda: False, timeout=0).result()),
            (TypeError, "await it", lambda: bool(me.buy("tea"))),
        ]:
            with pytest.raises(error, match=words):
                mistake()


def test_a_handlers_exception_and_a_kick_reach_whoever_waits(shop):
    with shop.join() as ann:
        subscription = ann.on_call("thanked", lambda *_: 1 / 0)
        ann.pawn.buy("tea")
        with pytest.raises(ZeroDivisionError):
            ann.until(lambda: False).result()
        subscription.cancel()
        ann.pawn.steal("it fell in")
        with pytest.raises(troupe.ClosedError, match="it fell in"):
            ann.until(lambda: False).result()


def test_a_handler_may_close_its_client_and_awaited_replies_then_fail(shop):
    ann, replies = shop.join(), []

    def on_thanks(who, *_):
        ann._connection.poll()
        replies.append(who.buy("jam"))
        ann.close()
    ann.on_call("Thanked", on_thanks)
    ann.pawn.buy("tea")
    wait_for(lambda: ann.state == "closed")
    with pytest.raises(troupe.ClosedError, match="no reply"):
        replies[0].result()


def test_structs_and_references_cross_and_keep_the_modules_operators(tmp_path):
    with Server(game("abacus"), tmp_path, ["--tick-rate", 120]) as server:
        ann, types = server.join(), server.game
        me, lapses = ann.own(types.Clerk), []
        other = ann.until(lambda id=server.spawn(types.Clerk): ann.find(id)).result()
        frame = types.Frame(maker="Zoë", beads=[types.Bead(4)], digits={"a": 1}, marks={7})
        assert me.take(frame, other).result() + 1 == 5
        ann.until(lambda: me.frame == frame and me.watched == other).result()

        ann.on_update(types.Clerk, lambda who, old: lapses.append(who.watched), changing="watched")
        server.destroy(other)
        assert ann.until(lambda: lapses).result()[0] is None


def test_it_rejoins_a_restarted_server(tmp_path):
    with Server(game("shop"), tmp_path):
        ann, states = troupe.connect(tmp_path, rejoin=True), []
        ann.on_state(states.append)
        client_id = ann.stats.client_id
    with Server(game("shop"), tmp_path), ann:
        assert ann.until(lambda: states[-1:] == ["ready"]).result() and "rejoining" in states
        assert ann.pawn.buy("tea").result() < 100 and ann.stats.client_id == client_id


def test_closed_clients_leave_nothing_behind(shop):
    def holdings():
        gc.collect()
        connections = sum(type(each) is troupe._native.Connection for each in gc.get_objects())
        return len(os.listdir("/proc/self/fd")) + connections
    troupe.connect(shop.data).close()
    before = holdings()
    for _ in range(3):
        troupe.connect(shop.data).close()
        troupe.Client(shop.data)
    wait_for(lambda: holdings() <= before)


def run_script(shop, script):
    result = run(sys.executable, "-c", textwrap.dedent(script), shop.data, env=WITH_PACKAGE)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_the_first_connection_waits_for_a_background_thread_that_is_slow_to_start(shop):
    assert run_script(shop, """
        import asyncio, sys, time, troupe
        run_forever = asyncio.BaseEventLoop.run_forever
        asyncio.BaseEventLoop.run_forever = lambda loop: time.sleep(0.2) or run_forever(loop)
        print(troupe.connect(sys.argv[1]).state)
    """) == "ready\n"


def test_a_forked_child_has_clients_of_its_own_and_leaves_its_parents_alone(shop):
    assert run_script(shop, """
        import os, signal, sys, troupe, warnings
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
        ann = troupe.connect(sys.argv[1])
        if os.fork() == 0:
            signal.alarm(30)
            print(troupe.connect(sys.argv[1]).state)
            sys.exit()
        print(os.wait()[1], ann.pawn.buy("tea").result() < 100)
    """) == "ready\n0 True\n"


def test_an_async_handler_hears_that_the_connection_closed(shop):
    states = []

    async def note(state):
        states.append(state)
    with shop.join() as ann:
        ann.on_state(note)
    wait_for(lambda: states == ["closed"])


def test_the_server_takes_the_packages_own_values(shop):
    with shop.join() as ann, shop.join() as bob:
        basket, place = [ann.game.Purchase("tea", 2)], troupe.Vec3(1, 2, 0)
        shop.set(ann.pawn, {"basket": basket, "mood": ann.game.Mood.MOOD_CROSS, "instigator": bob.pawn,
                            "location": place})
        ann.until(lambda: ann.pawn.basket).result()
        shop.set(bob.pawn, {"basket": ann.pawn.basket})
        assert shop.get(bob.pawn)["basket"] == shop.get(ann.pawn)["basket"] != []
        held = shop.get(ann.pawn)
        assert (held["mood"], held["instigator"], held["location"]["y"]) == ("MOOD_CROSS", bob.pawn.object_id, 2)


def test_advance_runs_game_time_and_leaves_a_world_running_or_paused(tmp_path):
    with Server(game("crates"), tmp_path, ["--tick-rate", 50]) as server:
        counter = server.spawn("Counter")
        server.advance(60)
        assert server.get(counter)["ticks"] >= 3000 and not server.api("GET", "/v1/worlds/main")["paused"]
        server.pause()
        before = server.get(counter)["ticks"]
        server.advance(0.14)  # a little over 7 ticks, in floating point
        assert server.get(counter)["ticks"] == before + 7 and server.api("GET", "/v1/worlds/main")["paused"]
        with pytest.raises(ValueError, match="more than 0"):
            server.advance(-1)


def test_result_gives_up_after_its_timeout(shop):
    with shop.join() as ann:
        assert ann.player_data is None
        with pytest.raises(TimeoutError, match="waited 0.01 s for a result"):
            ann.until(lambda: False).result(timeout=0.01)


def test_player_data_outlasts_a_restart_and_a_crash_goes_back_to_the_checkpoint(tmp_path):
    def gold_of(client):
        return client.until(lambda: client.player_data).result().purse.gold

    with Server(game("realm"), tmp_path) as server:
        ann = server.join(client_id=7)
        server.set(ann.until(lambda: ann.player_data).result(), {"purse.gold": 321})
        server.restart()
        ann = server.join(client_id=7)
        assert gold_of(ann) == 321
        server.set(ann.player_data, {"purse.gold": 5})
        server.restart(crash=True)
        assert gold_of(server.join(client_id=7)) == 321 and server.log.count("is ready") == 3


def test_bad_ways_in_are_named(tmp_path):
    with pytest.raises(troupe.Error, match=str(tmp_path)):
        troupe.connect(tmp_path)
    with pytest.raises(troupe.Error, match="token"):
        troupe.connect(token="junk")
    with pytest.raises(troupe.Error, match="--nonsense"):
        Server(None, tmp_path, ["--nonsense"])


def test_the_manuals_test_passes_under_the_pytest_plugin_and_one_that_forgets_to_wait_fails(tmp_path):
    example = (ROOT / "docs/clients/python.md").read_text().split("```python\n# test_arena.py")[1].split("```")[0]
    (tmp_path / "test_arena.py").write_text(example)
    (tmp_path / "test_hasty.py").write_text("def test_hasty(server):\n    server.join().until(lambda: False)\n")
    (tmp_path / "pytest.ini").write_text(f"[pytest]\naddopts = -p troupe.testing\ntroupe_game = {game('arena')}\n")
    result = run(sys.executable, "-m", "pytest", "-q", cwd=tmp_path, env=WITH_PACKAGE)
    assert "1 failed, 1 passed" in result.stdout, result.stdout + result.stderr
    assert "FAILED test_hasty.py" in result.stdout and "until() did nothing" in result.stdout


def test_the_manuals_sessions_print_what_it_says(tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    with Server(None, tmp_path / "troupe-data", ["--set", "game.robots=0"]):
        result = run(sys.executable, "-m", "doctest", ROOT / "docs/clients/python.md", cwd=tmp_path, env=WITH_PACKAGE)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_extension_survives_any_arguments(shop):
    native, chance = troupe._native, random.Random(1)
    described = [each for each in native.describe(native.open_game(bytes(game("abacus")))) if each]
    properties = [each for holder in described for each in holder.get("properties", ())]
    functions = [each["handle"] for each in described if each["sort"] == "function" and each["scope"] != "Bead"]
    with shop.join() as ann:
        scalars = [None, True, 0, 1, -1, 2**64, 1e39, float("nan"), "", "Buy", "Shopper", "\0", b"x", ann.pawn._id]

        def anything(depth=0):
            if depth < 3 and chance.random() < 0.4:
                return tuple(anything(depth + 1) for _ in range(chance.randrange(4)))
            return chance.choice(scalars)

        names = [name for name in dir(ann._connection) if not name.startswith("_") and name != "leave"]
        methods = [getattr(ann._connection, name) for name in names]
        outcomes = collections.Counter()
        for _ in range(5000):
            for call, *args in [(native.check, chance.choice(properties)["type"]["handle"], None, "x", anything()),
                                (native.invoke, chance.choice(functions), (anything(), anything())),
                                (ann._connection.call, ann.pawn._id, "Buy", anything(), lambda *reply: None),
                                (chance.choice(methods), *(anything() for _ in range(chance.randrange(4))))]:
                try:
                    call(*args)
                    outcomes["done"] += 1
                except (TypeError, ValueError, OverflowError, troupe.Error):
                    outcomes["refused"] += 1
        assert min(outcomes["done"], outcomes["refused"]) > 500 and ann.state == "ready"
