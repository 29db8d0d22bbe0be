"""What a script for `troupe bots --script` works with."""

from __future__ import annotations

import asyncio
import inspect
import math
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

from .player import Player
from .session import Session

T = TypeVar("T")


class Bot(Player):
    """One player in a run. `number` counts from 0 across all processes, and `random` follows from it and --seed."""

    _look_every_s = 0.1

    def __init__(self, session: Session, number: int, seed: int, data: Path | None = None) -> None:
        super().__init__(session, seed, data)
        self.number = number

    async def every(self, seconds: float) -> AsyncIterator[int]:
        """Counts at a steady rate, out of step with other bots. Turns that were missed are not made up."""
        if not 0 < seconds < math.inf:
            raise ValueError(f"every() needs a positive time, not {seconds}")
        due, turn = time.monotonic() + self.random.uniform(0, seconds), 0
        while True:
            await asyncio.sleep(due - time.monotonic())
            yield turn
            due, turn = max(due + seconds, time.monotonic()), turn + 1

    def start(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Runs it alongside the behaviour, until the bot leaves. Its exception fails the run too."""
        return self._session.start(coroutine)

    def __repr__(self) -> str:
        return f"<Bot {self.number}>"


Play = Callable[[Bot], Coroutine[Any, Any, object]]


class Behaviour:
    def __init__(self, play: Play, weight: float = 1) -> None:
        self.play, self.weight = play, weight
        if not inspect.iscoroutinefunction(self.play):
            raise TypeError(f"a behaviour is an `async def` that takes the bot, and {self.play!r} is not")
        if not 0 <= self.weight < math.inf:
            raise ValueError(f"a weight cannot be {self.weight}")

    def __call__(self, bot: Bot) -> Coroutine[Any, Any, object]:
        return self.play(bot)


def behaviour(weight: float = 1) -> Callable[[Play], Behaviour]:
    """Marks one of a script's behaviours. Each bot draws one, with chances in proportion to the weights."""
    if callable(weight):
        raise TypeError("write @behaviour() or @behaviour(weight=N), with the brackets")
    return lambda play: Behaviour(play, weight)
