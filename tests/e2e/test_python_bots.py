"""troupe bots --script, and the stubs that scripts are checked against."""

import json
import re
import sys
import textwrap

import pytest
from harness import ROOT, TROUPE, Process, assert_fails, game, given_time, run
from python_package import WITH_PACKAGE

from troupe import stubs

EXAMPLES = ROOT / "examples/bots"


@pytest.fixture(scope="module")
def shop(start_shared_daemon):
    return start_shared_daemon("--game", game("shop"), "--tick-rate", 120)


@pytest.fixture
def play(shop, tmp_path):
    def run_script(text, *flags):
        (tmp_path / "script.py").write_text(textwrap.dedent(text))
        return shop.troupe("bots", "--json", "--script", tmp_path / "script.py", *flags, env={"PYTHON": sys.executable})
    return run_script


def report_of(result):
    return json.loads(result.stdout.splitlines()[-1])


def test_the_examples_play_the_arena_with_churn_and_are_verified(daemon, tmp_path):
    def play(seconds):
        result = daemon.troupe("bots", "--json", "--script", EXAMPLES / "crowd.py", "--count", 20, "--processes", 2,
                               "--seconds", seconds, "--churn", 10, "--verify", "--html", tmp_path / "page.html",
                               env=WITH_PACKAGE)
        assert (result.returncode, result.stderr) == (0, "")
        return report_of(result)

    report = given_time(1, play, lambda report: report["joins"] > 20)
    assert report["connected"] == 20 and report["joins"] > 20 and report["verify"]["mismatches"] == 0
    assert (tmp_path / "page.html").exists()


def test_the_manuals_script_passes(start_daemon, tmp_path):
    daemon = start_daemon("--set", "game.robots=0")
    script = (ROOT / "docs/operations/load-testing.md").read_text().split("```python\n# visit.py")[1].split("```")[0]
    (tmp_path / "visit.py").write_text(script)
    result = daemon.troupe("bots", "--json", "--script", tmp_path / "visit.py", "--count", 2, env=WITH_PACKAGE)
    assert result.returncode == 0 and report_of(result)["calls"] == 2, result.stderr


def test_the_mix_follows_weights_and_the_seed_and_the_run_ends_with_the_scripts(play):
    script = """
        import os
        from troupe import behaviour

        def named(name):
            async def play(bot):
                await bot.pawn.buy("tea")
                os.write(1, f"{bot.number} {name} {bot.random.random()}\\n".encode())
            return play

        often, seldom, never = (behaviour(weight)(named(name)) for name, weight in zip("ABC", (4, 1, 0)))
    """
    one, two, other = (play(script, "--count", 30, *flags) for flags in
                       (("--seed", 1), ("--seed", 1, "--processes", 2), ("--seed", 2, "--require", "rpc_ms.p99<0.001")))
    draws = [sorted(result.stdout.splitlines()[:-1]) for result in (one, two, other)]
    assert draws[0] == draws[1] != draws[2]
    assert 30 == one.stdout.count(" A ") + one.stdout.count(" B ") and 0 < one.stdout.count(" B ") < 15
    assert one.returncode == 0 and report_of(one)["calls"] == report_of(one)["rpc_ms"]["count"] == 30
    assert_fails(other, 1, "rpc_ms.p99")


def test_any_exception_fails_the_run_with_its_traceback_and_its_bot(play):
    result = play("""
        import asyncio, sys

        async def helper():
            raise KeyError("in a task")

        async def main(bot):
            if bot.number == 0:
                return
            if bot.number == 1:
                assert bot.pawn.gold == 0, "rich \\x1b[2J"
            if bot.number == 2:
                sys.exit(0)
            if bot.number == 3:
                bot.start(helper())
            bot.on_call("Thanked", lambda *_: 1 / 0)
            if bot.number == 4:
                bot.pawn.buy("tea")
            await asyncio.sleep(600)
    """, "--count", 5)
    assert result.returncode == 1 and "\x1b" not in result.stderr
    assert re.search(r'bot 1 failed:\nTraceback.*\n.*script.py", line 11, in main\n +assert bot', result.stderr)
    assert [line.split(": ")[:2] for line in sorted(report_of(result)["failures"])] == [
        ["bot 1", "AssertionError"], ["bot 2", "SystemExit"], ["bot 3", "KeyError"], ["bot 4", "ZeroDivisionError"]]


def test_a_failure_as_the_run_ends_still_counts(play):
    result = play("""
        import time

        async def main(bot):
            await bot.pawn.buy("tea")
            async for turn in bot.every(0.02):
                if turn == 1:
                    time.sleep(0.6)
                    raise KeyError("late")
    """, "--count", 1, "--seconds", 0.4)
    assert result.returncode == ("KeyError" in result.stderr) == bool(report_of(result)["failures"])


def test_a_bot_that_has_left_is_harmless_to_keep(play):
    result = play("""
        import troupe
        pawns = {}

        async def main(bot):
            pawns[bot.number] = bot, bot.pawn
            if bot.number == 1:
                await bot.until(lambda: 0 in pawns and not pawns[0][1].is_present)
                for use in (pawns[0][0].jump, pawns[0][1].inflate, lambda: pawns[0][1].gold):
                    try:
                        use()
                    except troupe.Error as error:
                        print(type(error).__name__)
    """, "--count", 2)
    assert result.returncode == 0 and result.stdout.split()[:3] == ["ClosedError", "RemovedError", "RemovedError"]


def test_a_script_that_never_awaits_fails_the_run_and_does_not_hang_it(play):
    result = play("""
        import asyncio, troupe.runner

        async def main(bot):
            troupe.runner._STEP_LIMIT_S = 0.3
            for _ in range(2):  # turns in a step, so that the next one has the new limit
                await asyncio.sleep(0)
            while True: pass
    """, "--count", 3)
    assert result.returncode == 1 and "without an await" in result.stderr and "while True" in result.stderr


def test_with_rejoin_a_behaviour_starts_afresh_on_the_next_server(start_daemon, tmp_path):
    (tmp_path / "script.py").write_text(textwrap.dedent("""
        async def main(bot):
            print("bought", await bot.pawn.buy("tea"), flush=True)
            await bot.until(lambda: bot.stats.rejoins, timeout=600)
    """))
    first = start_daemon("--game", game("shop"))
    bots = first.adopt(Process(TROUPE, "bots", "--data", first.data, "--count", 1, "--rejoin", "--script",
                               tmp_path / "script.py", env=WITH_PACKAGE))
    bots.wait_until(lambda: "bought" in bots.stdout, "a purchase")
    first.stop()
    start_daemon("--game", game("shop"), data=first.data)
    assert bots.wait() == 0 and bots.stdout.count("bought") == 2, bots.stderr


def test_a_script_that_cannot_run_is_named(shop, play):
    assert_fails(shop.troupe("bots", "--count", 1, "--script", "absent.py", env=WITH_PACKAGE), 1, "absent.py")
    assert_fails(shop.troupe("bots", "--count", 1, "--script", "x.py", env={"PYTHON": "gone"}), 1, "cannot run gone")
    assert_fails(play("\nasync def main(bot:", "--count", 1), 1, "script.py:2:")
    for script, cause in (("x = 1", "needs `async def main"), ("from troupe_game import Shoper", "Shoper")):
        result = play(script, "--count", 3)
        assert result.returncode == 1 and cause in result.stderr and len(report_of(result)["failures"]) == 1


def test_the_stub_of_troupes_own_structs_is_current():
    assert (ROOT / "client/python/troupe/maths.pyi").read_text() == stubs.maths_stub(), "write it from maths_stub()"


def test_mypy_passes_the_examples_and_knows_rpcs_and_operands(shop, tmp_path):
    sources = {"troupe_game": [game("arena")], "abacus": [game("abacus")], "shop": ["--data", shop.data]}
    for name, source in sources.items():
        assert run(TROUPE, "stubs", *source, "--out", tmp_path / f"{name}.pyi", env=WITH_PACKAGE).returncode == 0
    assert "Returns the gold that is left." in (tmp_path / "shop.pyi").read_text()
    (tmp_path / "wrong.py").write_text(textwrap.dedent("""\
        import abacus, shop, troupe, troupe_game
        async def main(bot: troupe.Bot) -> None:
            await bot.own(troupe_game.Fighter).use_medkitt()
            reveal_type(await bot.own(shop.Shopper).buy("tea"))
            reveal_type((abacus.MyPythonMathStruct() + 1, abacus.MyPythonMathStruct() + 1.0, 2 * troupe.Vec3()))
            abacus.Color(paint=troupe.Color(r=1))
            abacus.Bead() + abacus.Bead()
    """))
    result = run(sys.executable, "-m", "mypy", "--strict", "--cache-dir", ROOT / "build/mypy-scripts", "wrong.py",
                 *EXAMPLES.glob("*.py"), cwd=tmp_path, env=WITH_PACKAGE, timeout=300)
    *findings, summary = result.stdout.splitlines()
    expected = ['has no attribute "use_medkitt"', '"builtins.int"',
                "[abacus.MyPythonMathStruct, builtins.float, troupe.maths.Vec3]", "Unsupported operand types for +"]
    assert len(findings) == len(expected) and "2 errors in 1 file" in summary, result.stdout
    assert all(words in finding for words, finding in zip(expected, findings)), result.stdout
