"""Runs a script's bots inside a worker of `troupe bots`. C polls the clients, and steps this event loop."""

from __future__ import annotations

import asyncio
import os
import random
import re
import signal
import sys
import traceback
import types
from pathlib import Path
from typing import Any

from . import _native
from .bots import Behaviour, Bot
from .catalogue import Game
from .errors import Error
from .session import Session

GAME_MODULE = "troupe_game"
_TRACEBACKS_MAX = 10
_PARTING_STEPS = 3
_STEP_LIMIT_S = 20.0
_CAUSE_BYTES_MAX = 250
_PACKAGE = os.path.dirname(__file__)


class Stall(BaseException):
    """Not an Exception, so that a script's own handlers let it pass."""


class Script:
    """It is compiled at once, and run when the first bot is in, since it may import the server's types."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
        except OSError as error:
            raise Error(f"cannot read the script {path}: {error.strerror}", "io") from None
        except (SyntaxError, ValueError) as error:
            raise Error(f"{path}:{getattr(error, 'lineno', None) or 1}: {getattr(error, 'msg', error)}") from None

    def load(self, game: Game) -> list[Behaviour]:
        sys.modules[GAME_MODULE] = game
        sys.path.insert(0, str(self.path.absolute().parent))
        module = sys.modules["troupe_script"] = types.ModuleType("troupe_script")
        module.__file__ = str(self.path)
        exec(self._code, vars(module))

        marked = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, Behaviour)))
        main = vars(module).get("main")
        behaviours = [Behaviour(main)] if main and main not in marked else marked
        if not any(each.weight for each in behaviours):
            raise Error(f"{self.path} needs `async def main(bot)`, or a function marked @behaviour() with some weight")
        return behaviours


class _BotSession(Session):
    """One bot's client. Its behaviour starts afresh each time that it joins."""

    def __init__(self, runner: Runner, connection: _native.Connection, number: int, seed: int) -> None:
        super().__init__(runner.loop, None)
        self._runner, self.connection = runner, connection
        self.bot = Bot(self, number, seed, runner.data)

    def state_changed(self, state: str, close_reason: str) -> None:
        super().state_changed(state, close_reason)
        if state == "ready":
            self.start(self._play())
        elif state in ("rejoining", "closed"):
            self.drop_script()

    def drop_script(self) -> None:
        self.cancel_tasks()
        self.subscriptions = []

    async def _play(self) -> None:
        behaviours = self._runner.behaviours(self.bot)
        if behaviours:
            await self.bot.random.choices(behaviours, [each.weight for each in behaviours])[0](self.bot)
        self.finish()

    def finish(self) -> None:
        self.drop_script()
        self.connection.leave()

    def report(self, error: BaseException) -> None:
        """What goes wrong while a bot is being cancelled follows from its leaving."""
        if self.state == "ready":
            self.connection.fail(self._runner.explain(f"bot {self.bot.number}", error))
            self.finish()


class Runner:
    """C calls `begin` in each worker's process, and then `add_bot`, `remove_bot`, `step` and `end`."""

    def __init__(self, script: bytes, data: bytes) -> None:
        self.data = Path(os.fsdecode(data))
        self._script = Script(Path(os.fsdecode(script)))
        self._behaviours: list[Behaviour] | None = None
        self._sessions: dict[int, _BotSession] = {}
        self._shown: set[tuple[type, str]] = set()

    def begin(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(self._stray_failure)
        asyncio.set_event_loop(self.loop)
        signal.signal(signal.SIGALRM, self._break_stall)

    def add_bot(self, connection: _native.Connection, number: int, seed: int) -> Session:
        if not self._sessions and self._behaviours is None:
            random.seed(seed)
        self._sessions[number] = _BotSession(self, connection, number, seed)
        return self._sessions[number]

    def remove_bot(self, number: int) -> None:
        session = self._sessions.pop(number)
        session.state = "closed"
        session.drop_script()

    def step(self) -> None:
        """Two turns of the loop: one in which timers fire, and one for the tasks that they wake."""
        self.loop.call_soon(self.loop.call_soon, self.loop.stop)
        signal.setitimer(signal.ITIMER_REAL, _STEP_LIMIT_S)
        try:
            self.loop.run_forever()
        except (SystemExit, KeyboardInterrupt, Stall) as error:
            self._stray_failure(self.loop, {"exception": error})
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _break_stall(self, signal_number: int, frame: types.FrameType | None) -> None:
        """A script that never awaits would hang the build that it should fail. Every bot here leaves."""
        self._behaviours = []
        for session in self._sessions.values():
            session.finish()
        raise Stall(f"the script ran for {_STEP_LIMIT_S:g} s without an await, which stops every bot of its process")

    def end(self) -> None:
        """Lets cancelled behaviours run their `finally` blocks. The process then exits without Python's help."""
        for _ in range(_PARTING_STEPS):
            self.step()
        sys.stdout.flush()
        sys.stderr.flush()

    def behaviours(self, first: Bot) -> list[Behaviour]:
        """A script that cannot load fails the first bot, and leaves the others nothing to do."""
        if self._behaviours is None:
            self._behaviours = []
            self._behaviours = self._script.load(first.game)
        return self._behaviours

    def explain(self, who: str, error: BaseException) -> str:
        """Prints the traceback, once for each kind of exception and place, and returns a line for the report."""
        whole = traceback.TracebackException.from_exception(error)
        whole.stack[:] = [frame for frame in whole.stack if os.path.dirname(frame.filename) != _PACKAGE]
        last = whole.stack[-1] if whole.stack else None
        place = f" ({os.path.basename(last.filename)}:{last.lineno})" if last else ""
        if (type(error), place) not in self._shown and len(self._shown) < _TRACEBACKS_MAX:
            self._shown.add((type(error), place))
            sys.stderr.write(_inert(f"troupe: {who} failed:\n{''.join(whole.format())}"))
        cause = _inert(str(error) or last and last.line or "").replace("\n", " ").encode()[:_CAUSE_BYTES_MAX]
        return _inert(f"{who}: {type(error).__name__}: {cause.decode(errors='ignore')}{place}")

    def _stray_failure(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Of a task or a callback that the script started without its bot."""
        line = self.explain("a task", context.get("exception") or Error(context["message"]))
        for session in self._sessions.values():
            session.connection.fail(line)
            return


def _inert(text: str) -> str:
    """An exception may quote other players, whose words must not steer a terminal."""
    return re.sub(r"[^\n -~]", lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], text)
