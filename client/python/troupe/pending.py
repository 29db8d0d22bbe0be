"""One result type for asyncio and for code that has no event loop."""

from __future__ import annotations

import asyncio
import concurrent.futures
import functools
import os
import threading
import warnings
from collections.abc import Callable, Coroutine, Generator
from typing import Any, Generic, TypeVar

from .errors import Error

T = TypeVar("T", covariant=True)

NEVER_WAITED_FOR = "did nothing, because it was never waited for"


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

    __slots__ = ("_loop", "_wait", "_unused")

    def __init__(self, loop: asyncio.AbstractEventLoop, wait: Callable[[], Coroutine[Any, Any, T]],
                 lazy_call: str | None = None) -> None:
        """`lazy_call` names a call that does nothing until it is waited for, so that dropping it is a mistake."""
        self._loop, self._wait, self._unused = loop, wait, lazy_call

    def __del__(self) -> None:
        if self._unused:
            warnings.warn(f"{self._unused}() {NEVER_WAITED_FOR}: await it, or call its result()", RuntimeWarning, 2)

    def __await__(self) -> Generator[Any, None, T]:
        self._unused = None
        if running_loop() is self._loop:
            return self._wait().__await__()
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._wait(), self._loop)).__await__()

    def result(self, timeout: float | None = None) -> T:
        """Waits. After `timeout` seconds it gives up with TimeoutError, if the operation has not already."""
        self._unused = None
        if running_loop() is self._loop or not self._loop.is_running():
            raise Error("result() would block the event loop that serves this client; use await")
        future = asyncio.run_coroutine_threadsafe(self._wait(), self._loop)
        try:
            if not concurrent.futures.wait([future], timeout).done:
                raise TimeoutError(f"waited {timeout:g} s for a result")
            return future.result()
        finally:
            future.cancel()

    def __repr__(self) -> str:
        return "<Pending: await it, or call its result()>"

    def __bool__(self) -> bool:
        self._unused = None
        raise TypeError("this is not yet a value: await it, or call its result()")
