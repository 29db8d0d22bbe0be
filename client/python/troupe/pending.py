"""One result type for asyncio and for code that has no event loop."""

from __future__ import annotations

import asyncio
import functools
import os
import threading
from collections.abc import Callable, Coroutine, Generator
from typing import Any, Generic, TypeVar

from .errors import Error

T = TypeVar("T", covariant=True)


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


@functools.cache
def background_loop() -> asyncio.AbstractEventLoop:
    """Serves the clients that were made outside any loop, so that they stay connected while a prompt waits."""
    loop, running = asyncio.new_event_loop(), threading.Event()
    loop.call_soon(running.set)
    threading.Thread(target=loop.run_forever, name="troupe", daemon=True).start()
    running.wait()  # result() refuses a loop that is not running
    return loop


# A fork does not copy the thread.
os.register_at_fork(after_in_child=background_loop.cache_clear)


class Pending(Generic[T]):
    """Something to wait for: `await` it or, outside asyncio, call `result()`."""

    __slots__ = ("_loop", "_wait")

    def __init__(self, loop: asyncio.AbstractEventLoop, wait: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._loop, self._wait = loop, wait

    def __await__(self) -> Generator[Any, None, T]:
        if running_loop() is self._loop:
            return self._wait().__await__()
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._wait(), self._loop)).__await__()

    def result(self) -> T:
        if running_loop() is self._loop or not self._loop.is_running():
            raise Error("result() would block the event loop that serves this client; use await")
        future = asyncio.run_coroutine_threadsafe(self._wait(), self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def __bool__(self) -> bool:
        raise TypeError("this is not yet a value: await it, or call its result()")
