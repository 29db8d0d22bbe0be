"""A connection of its own, for asyncio, for tests and for a prompt."""

from __future__ import annotations

import asyncio
import atexit
import functools
import os
import secrets
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

from . import _native
from .catalogue import Game
from .pending import Pending, background_loop, running_loop
from .player import Player
from .session import Session

Token = str | bytes


def local_token(data: str | os.PathLike[str] = "troupe-data", *, client_id: int = 0, name: str | None = None,
                world: str | None = None) -> str:
    """Mints a token with the key in a server's data folder. A client id of 0 asks for a fresh one."""
    if not 0 <= client_id < 1 << 64:
        raise ValueError(f"a client id has 64 bits, and {client_id} does not fit")
    return _native.local_token(os.fsencode(data), client_id, name, world)


class _PolledSession(Session):
    """Polled by an event loop, when its socket is readable or its deadline comes."""

    open: set[_PolledSession] = set()

    def __init__(self, game: Game | None, source: Token | Callable[[], Token], rejoin: bool,
                 conditions: tuple[float, float, float, int]) -> None:
        super().__init__(running_loop() or background_loop(), game)
        self._source, self._descriptor = source, -1
        self._timer: asyncio.TimerHandle | None = None
        self._failure: BaseException | None = None
        self.connection = _native.connect(self, self.new_token(), rejoin, conditions)

    def new_token(self) -> bytes:
        token = self._source() if callable(self._source) else self._source
        return token.encode() if isinstance(token, str) else token

    def begin(self) -> None:
        if self.state == "connecting" and self not in self.open:
            self.open.add(self)
            self.wake()

    def wake(self) -> None:
        self.loop.call_soon_threadsafe(self._poll)

    def _poll(self) -> None:
        if self._timer:
            self._timer.cancel()
        descriptor, deadline = self.connection.poll()
        if descriptor != self._descriptor:
            self._watch(descriptor)
        if self.state == "closed":
            self.open.discard(self)
            self.loop.call_soon(self.cancel_tasks)  # after the last events' handlers have begun
        else:
            self._timer = self.loop.call_later(min(deadline - time.monotonic(), 1), self._poll)

    def _watch(self, descriptor: int) -> None:
        if self._descriptor >= 0:
            self.loop.remove_reader(self._descriptor)
        if descriptor >= 0:
            self.loop.add_reader(descriptor, self._poll)
        self._descriptor = descriptor

    def leave(self) -> None:
        self.connection.leave()
        if self.loop.is_running():
            self.wake()
        else:
            self._watch(-1)
            self.connection.poll()
            self.open.discard(self)

    def report(self, error: BaseException) -> None:
        self._failure = self._failure or error

    def raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def check(self) -> None:
        self.raise_failure()
        super().check()


@atexit.register
def _say_goodbyes() -> None:
    for session in list(_PolledSession.open):
        session.connection.leave()
        session.connection.poll()


# A child that exits must not say goodbye for its parent.
os.register_at_fork(after_in_child=_PolledSession.open.clear)


class Client(Player):
    """A player. Subscribe to what must not be missed, and then wait for ready(), `await` it, or enter it.

    One made inside an event loop is served by that loop. Any other is served by a background thread, which also runs
    its handlers. An exception in a handler is raised from the next wait, or from close().

    Without a `token`, it mints its own from the data folder `data`. A function that gives tokens lets it rejoin too.
    With a loaded `game`, replicas are instances of that module's classes, and its structs keep their operators.
    With `predict`, it moves its pawn ahead of the server, for drawn() and predict_spawn(). So it does with `steps`, a
    library of custom move steps such as the game's module, or `meshes`, a folder that caches the level's meshes.
    """

    def __init__(self, data: str | os.PathLike[str] = "troupe-data", *,
                 token: Token | Callable[[], Token] | None = None, name: str | None = None, world: str | None = None,
                 client_id: int = 0, game: Game | None = None, rejoin: bool = False, loss_percent: float = 0,
                 latency_ms: float = 0, jitter_ms: float = 0, seed: int = 0, predict: bool = False,
                 steps: str | os.PathLike[str] = "", meshes: str | os.PathLike[str] = "") -> None:
        folder = Path(data) if token is None else None
        if token is None:
            client_id = client_id or 1 + secrets.randbits(52)
            token = functools.partial(local_token, data, client_id=client_id, name=name, world=world)
        if rejoin and not callable(token):
            raise ValueError("a token is good for one connection; to rejoin, give a function that gets tokens")
        self._polled = _PolledSession(game, token, rejoin, (loss_percent, latency_ms, jitter_ms, seed))
        if meshes:
            os.makedirs(meshes, exist_ok=True)
        if predict or steps or meshes:
            self._polled.connection.enable_smoothing(os.fsencode(steps), os.fsencode(meshes))
        super().__init__(self._polled, seed, folder)

    def ready(self, timeout: float | None = None) -> Pending[Client]:
        """Connects, and waits for the player's own objects. ClosedError gives the server's reason for a refusal."""
        return Pending(self._session.loop, lambda: self._ready(timeout))

    async def _ready(self, timeout: float | None) -> Client:
        self._polled.begin()
        try:
            await self._until(lambda: self.state == "ready", timeout, "the server to let the player in")
        except BaseException:
            self._polled.leave()
            raise
        return self

    def close(self) -> None:
        """Leaves. Replicas stay readable, as they last were."""
        self._polled.leave()
        if running_loop() is not self._session.loop and self._session.loop.is_running():
            self._closed().result()
        self._polled.raise_failure()

    def _closed(self) -> Pending[bool]:
        return self.until(lambda: self.state == "closed")

    def __await__(self) -> Generator[Any, None, Client]:
        return self.ready().__await__()

    async def __aenter__(self) -> Client:
        return await self.ready()

    async def __aexit__(self, *exception: object) -> None:
        self._polled.leave()
        await self._closed()
        self._polled.raise_failure()

    def __enter__(self) -> Client:
        return self.ready().result()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client {self.stats.client_id}, {self.state}>"


def connect(data: str | os.PathLike[str] = "troupe-data", **options: Any) -> Client:
    """A Client that is ready, for code outside asyncio. Inside it, `await Client(...)`."""
    return Client(data, **options).ready().result()
