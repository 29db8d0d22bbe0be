"""What stands behind a client: its connection, its server's classes, and the events that C reports."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from . import _native, catalogue, names
from .errors import CallError, ClosedError
from .functions import Function
from .objects import Object
from .pending import Pending

Event = Literal["spawn", "update", "remove", "call", "state"]


@dataclass(eq=False)
class Subscription:
    _session: Session
    _event: Event
    _class_name: str
    _member: str | None
    _handler: Callable[..., Any]

    def cancel(self) -> None:
        self._session.subscriptions = [other for other in self._session.subscriptions if other is not self]
        self._session.tune()


class Session:
    """C calls the methods from `state_changed` on, during a poll. A subclass says who polls."""

    connection: _native.Connection

    def __init__(self, loop: asyncio.AbstractEventLoop, game: catalogue.Game | None) -> None:
        self.loop, self.game = loop, game
        self.catalogue = catalogue.CORE
        self.state, self.close_reason = "connecting", ""
        self.subscriptions: list[Subscription] = []
        self.tasks: set[asyncio.Task[Any]] = set()

    def wake(self) -> None:
        """Something should be sent now."""

    def report(self, error: BaseException) -> None:
        """A handler or a task has failed, and has no caller to raise to."""
        raise NotImplementedError

    def check(self) -> None:
        """Raises if there is no point in waiting any longer."""
        if self.state == "closed":
            raise ClosedError(f"the connection is closed: {self.close_reason}", "closed")

    def start(self, coroutine: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = self.loop.create_task(self._watch_over(coroutine))
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        task.add_done_callback(lambda _: coroutine.close())  # it may have been cancelled before it began
        return task

    async def _watch_over(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        """Reports a failure at once: by the loop's next turn, the connection may be gone."""
        try:
            return await coroutine
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            self.report(error)
            raise asyncio.CancelledError from error

    def cancel_tasks(self) -> None:
        for task in list(self.tasks):
            task.cancel()

    def replica(self, id: int) -> Any:
        index = self.connection.class_index(id)
        return None if index is None else self._replica_of(id, index)

    def _replica_of(self, id: int, class_index: int) -> Object:
        cls = self.catalogue.by_index[class_index]
        replica = cls.__new__(cls)
        replica._session, replica._id = self, id
        return replica

    def call(self, replica: Object, rpc: Function, arguments: tuple[Any, ...]) -> Pending[Any]:
        reply = _Reply(self, rpc) if rpc.result else None
        self.connection.call(replica._id, rpc.info["name"], arguments, reply.arrive if reply else None)
        self.wake()
        return Pending(self.loop, reply.wait if reply else lambda: asyncio.sleep(0))

    def subscribe(self, event: Event, class_name: str, member: str | None, handler: Callable[..., Any]) -> Subscription:
        if not callable(handler):
            raise TypeError(f"a handler must be callable, and {handler!r} is not")
        subscription = Subscription(self, event, class_name, member, handler)
        self.subscriptions = [*self.subscriptions, subscription]
        self.tune()
        return subscription

    def tune(self) -> None:
        events = {subscription._event for subscription in self.subscriptions}
        self.connection.hear("spawn" in events, "update" in events, "remove" in events, "call" in events)

    def _subscribers(self, event: Event, cls: type[Object] = Object) -> Iterator[Subscription]:
        return (each for each in self.subscriptions if each._event == event and cls._is_a(each._class_name))

    def _run(self, handler: Callable[..., Any], *args: Any) -> Any:
        try:
            outcome = handler(*args)
            return self.start(outcome) if inspect.iscoroutine(outcome) else outcome
        except BaseException as error:
            self.report(error)
            return None

    def state_changed(self, state: str, close_reason: str) -> None:
        self.state, self.close_reason = state, close_reason
        for each in self._subscribers("state"):
            self._run(each._handler, state)

    def schema_arrived(self, digest: bytes) -> None:
        self.catalogue = catalogue.for_schema(digest, self.connection, self.game)

    def spawned(self, id: int, class_index: int) -> None:
        replica = self._replica_of(id, class_index)
        for each in self._subscribers("spawn", type(replica)):
            self._run(each._handler, replica)

    def updated(self, id: int, class_index: int, changes: tuple[tuple[int, Any], ...]) -> None:
        replica = self._replica_of(id, class_index)
        for each in self._subscribers("update", type(replica)):
            changed = [(replica._fields[index], plain) for index, plain in changes]
            if each._member is None or any(field.name == each._member for field, _ in changed):
                self._run(each._handler, replica, {field.name: field.codec.wrap(old, self) for field, old in changed})

    def removed(self, id: int, class_index: int, reason: str) -> None:
        replica = self._replica_of(id, class_index)
        for each in self._subscribers("remove", type(replica)):
            self._run(each._handler, replica, reason)

    def called(self, id: int, class_index: int, name: str, arguments: tuple[Any, ...]) -> tuple[Any] | None:
        """The last handler that returns something gives the reply."""
        replica = self._replica_of(id, class_index)
        reply = None
        for each in self._subscribers("call", type(replica)):
            if each._member == names.member_name(name):
                rpc = replica._functions[name]
                answer = self._run(each._handler, replica, *rpc.wrap_arguments(arguments, self))
                if rpc.result and answer is not None:
                    reply = self._run(lambda result: (result.check(answer),), rpc.result)
        return reply


class _Reply:
    def __init__(self, session: Session, rpc: Function) -> None:
        self._session, self._rpc = session, rpc
        self._arrived = asyncio.Event()
        self._status, self._value = "", None

    def arrive(self, status: str, plain: Any) -> None:
        self._status = status
        if status == "ok" and self._rpc.result:
            self._value = self._rpc.result.wrap(plain, self._session)
        self._arrived.set()

    async def wait(self) -> Any:
        await self._arrived.wait()
        if self._status == "closed":
            raise ClosedError(f"{self._rpc.label} got no reply: {self._session.close_reason or 'closed'}", "closed")
        if self._status != "ok":
            hint = "; is its world paused?" if self._status == "timeout" else ""
            raise CallError(f"{self._rpc.label} failed: {self._status}{hint}", self._status)
        return self._value
