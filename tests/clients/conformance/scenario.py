"""The scenario of README.md, through the Python package."""

import asyncio
import math
import sys
from collections.abc import Callable
from typing import Any

import troupe

CLIENT_ID, LATENCY_MS, WALKING_TICKS, STANDING_TICKS, WALKS_MAX = 77, 60, 45, 15, 10


def report(client: troupe.Client, *words: object) -> None:
    client.pawn.report(" ".join(str(word).lower() if isinstance(word, bool) else str(word) for word in words))


def fails(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (troupe.Error, ValueError):
        return True
    return False


async def join(client: troupe.Client) -> None:
    greetings: list[str] = []
    client.on_call("Welcome", lambda guest, text: greetings.append(text))
    await client
    await client.until(lambda: greetings)
    report(client, "join", type(client.pawn).__name__, client.pawn.is_owned, *greetings)


async def send_every_value(client: troupe.Client, bust: Any) -> None:
    game, pawn, shown = client.game, client.pawn, []
    sample = game.Everything(
        flag=True, tiny=-128, octet=255, small=65535, whole=-2**31, natural=2**32 - 1, large=-2**63, huge=2**64 - 1,
        real=0.25, precise=0.1, text="\ufeffé🎭<b>", name="hall", caption="Hall", style=game.Style.STYLE_BAROQUE,
        place=troupe.Vec3(1, -2, 0.5), pair=[-1, 2], plaques=[game.Plaque("Dawn", 1650)],
        counts={game.Style.STYLE_BAROQUE: 2, game.Style.STYLE_PLAIN: 1}, tags={"b", "a"},
        favourite=bust, kind=game.Bust)
    client.on_call(game.Visitor.shown, lambda visitor, value: shown.append(value))
    echo = await pawn.keep(sample)
    await client.until(lambda: shown and pawn.kept.flag)
    report(client, "values", echo == sample, shown == [sample], pawn.kept == sample)


async def change_containers(client: troupe.Client) -> None:
    pawn, changes = client.pawn, []
    client.on_update(client.game.Visitor, lambda visitor, old: changes.append(old), changing="kept")
    pawn.rearrange()
    await client.until(lambda: changes)
    kept = pawn.kept
    report(client, "containers", ",".join(f"{plaque.title}:{plaque.year}" for plaque in kept.plaques), len(kept.counts),
           kept.counts[client.game.Style.STYLE_BAROQUE], ",".join(sorted(kept.tags)))

    count = await pawn.count(5000)
    await client.until(lambda: len(pawn.numbers) == 5000)
    report(client, "growth", count, pawn.numbers[-1])


async def call_both_ways(client: troupe.Client) -> None:
    pawn = client.pawn
    length = await pawn.measure("é" * 15_000)
    try:
        refusal = await pawn.measure("")
    except troupe.CallError as error:
        refusal = error.status
    client.on_call(client.game.Visitor.double, lambda visitor, number: 2 * number)
    pawn.quiz(21)
    report(client, "calls", length, refusal, await client.until(lambda: pawn.answer))


async def remove_and_misuse(client: troupe.Client, bust: Any) -> None:
    pawn, reasons = client.pawn, []
    client.on_remove(client.game.Bust, lambda removed, reason: reasons.append(reason))
    pawn.smash()
    await client.until(lambda: reasons)
    report(client, "removal", *reasons, pawn.statue is None, pawn.kept.favourite is None)
    report(client, "misuse", fails(lambda: pawn.count(0)), fails(lambda: client.press("Dosh")),
           fails(lambda: bust.polish))


async def walk(client: troupe.Client) -> None:
    led = False
    for _ in range(WALKS_MAX):
        before = client.stats
        while (tick := client.stats.predicted_ticks - before.predicted_ticks) < WALKING_TICKS + STANDING_TICKS:
            client.move(math.cos(tick / 9), math.sin(tick / 9)) if tick < WALKING_TICKS else client.stop()
            client.look(7.3 * tick)
            if 10 <= tick <= 12:
                client.jump()
            await asyncio.sleep(0.016)
            led |= (client.drawn() - client.pawn.location).length() > 0.05
        if not (corrections := client.stats.corrections - before.corrections):
            break
    report(client, "walk", led, corrections)


async def rejoin(client: troupe.Client) -> None:
    removals: list[str] = []
    client.on_remove(client.game.Visitor, lambda visitor, reason: removals.append(reason))
    report(client, "restart")
    await client.until(lambda: client.stats.rejoins and client.state == "ready" and client.pawn)
    report(client, "rejoin", client.stats.client_id == CLIENT_ID, bool(removals),
           await client.pawn.measure("back"))


async def play(data: str) -> None:
    client = troupe.Client(data, client_id=CLIENT_ID, rejoin=True, predict=True, latency_ms=LATENCY_MS)
    await join(client)
    pawn = client.pawn
    pawn.carve()
    bust = await client.until(lambda: pawn.statue)
    report(client, "reference", type(bust).__name__, bust.polish, bust.attach_parent == pawn, bust.is_owned)
    await send_every_value(client, bust)
    await change_containers(client)
    await call_both_ways(client)
    await remove_and_misuse(client, bust)
    client.set_axis("Lean", -1)
    report(client, "input", f"{await client.until(lambda: pawn.lean):g}")
    await walk(client)
    await rejoin(client)
    await client.pawn.measure("goodbye")
    client.close()


asyncio.run(play(sys.argv[-1]))
