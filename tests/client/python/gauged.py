"""Runs the behaviours named in $BEHAVIOURS, with gauges. docs/operations/load-testing.md has the commands.

Every five seconds a process prints its joins so far, its resident memory, the turns that each bot took a second, and
the CPU time that went to Python for each turn.
"""

import asyncio
import os
import sys
import time
from pathlib import Path

import troupe
from troupe.runner import Runner

sys.path.append(str(Path(__file__).parents[3] / "examples/bots"))
import crowd  # noqa: E402
from fighter import anywhere  # noqa: E402

counts = {"joins": 0, "playing": 0, "turns": 0, "python_s": 0}
steady_every, plain_step = troupe.Bot.every, Runner.step


async def counted_every(bot, seconds):
    async for turn in steady_every(bot, seconds):
        counts["turns"] += 1
        yield turn


def timed_step(runner):
    before = time.thread_time()
    plain_step(runner)
    counts["python_s"] += time.thread_time() - before


async def print_gauges():
    while True:
        counts["turns"], counts["python_s"], since = 0, 0, time.monotonic()
        await asyncio.sleep(5)
        turns = counts["turns"] / max(counts["playing"], 1) / (time.monotonic() - since)
        resident_mb = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        turn_us = counts["python_s"] * 1e6 / max(counts["turns"], 1)
        print(f"{counts['joins']} joins, {resident_mb:.1f} MB, {turns:.2f} turns/s, {turn_us:.0f} us each", flush=True)


@troupe.behaviour()
async def roamer(bot):
    """Unlike fighters, these spread over the arena, and shoot nothing."""
    waypoint = anywhere(bot)
    async for turn in bot.every(0.1):
        assert bot.pawn.health >= 0
        bot.look_at(waypoint)
        if bot.move_towards(waypoint) < 2 or turn % 100 == 99:
            waypoint = anywhere(bot)


async def main(bot):
    mix = [(vars(crowd) | globals())[name] for name in os.environ["BEHAVIOURS"].split(",")]
    counts["joins"] += 1
    counts["playing"] += 1
    try:
        await bot.random.choices(mix, [each.weight for each in mix])[0](bot)
    finally:
        counts["playing"] -= 1


troupe.Bot.every, Runner.step = counted_every, timed_step
gauges = asyncio.create_task(print_gauges())
