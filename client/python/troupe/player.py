"""What a client and a bot can both do: read replicas, hear events, steer, and wait."""

from __future__ import annotations

import asyncio
import math
import random
import time
from array import array
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from . import names
from .catalogue import CORE, Game
from .errors import Error, RemovedError
from .functions import Function
from .maths import Vec3
from .objects import Object, parse_id
from .paths import PathFinder
from .pending import Pending
from .prediction import LevelShape, Mesh, Predicted
from .session import Session, Subscription

T = TypeVar("T")
R = TypeVar("R", bound=Object)

_PATIENCE_S = 30.0
_SLOWING_M = 2.0
# A walker that gains less than this in a second tries another direction for a while.
_STUCK_M = 0.5
_DETOUR_S = 0.8
# On a path: how near to a corner is near enough, and how slowly a corner is taken, as a share of full speed.
_CORNER_M = 0.35
_CORNER_SPEED = 0.4
# A pawn that is stuck on a path goes aside and back, since a doorway has no room to the side.
_BACK_OFF_RAD = 0.75 * math.pi


class Stats(NamedTuple):
    client_id: int
    tick: int
    tick_hz: int
    rtt_ms: float
    loss: float
    bytes_received: int
    bytes_sent: int
    updates: int
    replicas: int
    rejoins: int
    predicted_ticks: int
    corrections: int


class PredictedSpawn:
    """A projectile that is shown before the server has spawned it, and then becomes the server's."""

    def __init__(self, session: Session, handle: int) -> None:
        self._session, self._handle = session, handle

    @property
    def location(self) -> Vec3 | None:
        """Where to draw it. None once the server has refused it, or its replica is gone."""
        found = self._session.connection.find_spawn(self._handle)
        return Vec3._wrap(found[1]) if found else None

    @property
    def replica(self) -> Any:
        """The server's actor, while the client has that; else None."""
        found = self._session.connection.find_spawn(self._handle)
        return self._session.replica(found[0]) if found else None


class Player:
    """`random` is for the script to use too. `patience_s` limits each wait that is given no timeout."""

    _look_every_s = 0.01

    def __init__(self, session: Session, seed: int | None, data: Path | None = None) -> None:
        self._session, self._connection = session, session.connection
        self._paths = PathFinder(data)
        self.random = random.Random(seed)
        self.patience_s = _PATIENCE_S

    @property
    def state(self) -> str:
        """One of "connecting", "joining", "ready", "rejoining" and "closed"."""
        return self._session.state

    @property
    def close_reason(self) -> str:
        return self._session.close_reason

    @property
    def stats(self) -> Stats:
        return Stats(*self._connection.stats())

    @property
    def game(self) -> Game:
        """The types that the server described."""
        if self._session.catalogue is CORE:
            raise Error("the server has not yet described its types")
        return self._session.catalogue.game

    @property
    def pawn(self) -> Any:
        """None while the player has none, as for the next three. own() gives the same with a static type."""
        return self._session.replica(self._connection.player()[0])

    @property
    def controller(self) -> Any:
        return self._session.replica(self._connection.player()[1])

    @property
    def player_state(self) -> Any:
        return self._session.replica(self._connection.player()[2])

    @property
    def game_state(self) -> Any:
        return self._session.replica(self._connection.player()[3])

    @property
    def player_data(self) -> Any:
        """None if the game has none."""
        controller = self.controller
        return controller.player_data if controller else None

    def own(self, cls: type[R]) -> R:
        """The pawn, controller, player state or game state of this class, or else anything of it that is owned."""
        name = _class_name(cls)
        for id in self._connection.player():
            replica: R | None = self._session.replica(id)
            if replica and replica._is_a(name):
                return replica
        for replica in self.all(cls, lambda each: self._connection.owns(each._id)):
            return replica
        raise RemovedError(f"the player has no {cls.__name__}", "not_found")

    def find(self, id: str) -> Any:
        """The replica with this id, or None."""
        return self._session.replica(parse_id(id))

    def all(self, cls: type[R], where: Callable[[R], object] | None = None) -> list[R]:
        """The replicas of a class and its subclasses, in order of id."""
        replicas = map(self._session.replica, self._connection.find_all(_class_name(cls)))
        return [each for each in replicas if each and (where is None or where(each))]

    def nearest(self, cls: type[R], where: Callable[[R], object] | None = None, within: float = math.inf) -> R | None:
        """The one nearest to the pawn, and other than it, for which `where` holds."""
        pawn = self._connection.player()[0]
        for id in self._connection.find_near(_class_name(cls), self._place(), within):
            replica: R | None = self._session.replica(id)
            if replica and id != pawn and (where is None or where(replica)):
                return replica
        return None

    def _place(self, replica: Object | None = None) -> Sequence[float]:
        """None stands for the pawn."""
        place = self._connection.locate(replica._id) if replica else self._connection.locate()
        if place:
            return place
        if replica and not replica._is_present():
            raise replica._removed()
        subject = replica or self.pawn
        cause = f"{subject} has no place, or hangs from something absent" if subject else "the player has no pawn"
        raise RemovedError(cause, "not_found")

    def _place_of(self, target: Object | Vec3) -> Sequence[float]:
        """Refuses None, which is what nearest() gives when it finds nothing."""
        if isinstance(target, Vec3):
            return target._values
        if not isinstance(target, Object):
            raise TypeError(f"expected a Vec3 or a replica, not {type(target).__name__}")
        return self._place(target)

    def locate(self, replica: Object | None = None) -> Vec3:
        """Where it is in the world, through whatever it is attached to. By default, the pawn."""
        return Vec3._wrap(tuple(self._place() if replica is None else self._place_of(replica)))

    def drawn(self, replica: Object | None = None) -> Vec3 | None:
        """Where to draw it, as of the last poll: predicted for the pawn, and interpolated for others. Without
        prediction it is as locate(). None while it has no place."""
        place = self._connection.drawn(replica._id) if replica else self._connection.drawn()
        return Vec3._wrap(place) if place else None

    def predict_spawn(self, cls: type[Object], location: Vec3, velocity: Vec3, gravity: float = 0,
                      radius: float = 0) -> PredictedSpawn:
        """Call it as you press the action that fires it. It needs a client that predicts."""
        handle = self._connection.predict_spawn(_class_name(cls), location._values, velocity._values, gravity, radius)
        return PredictedSpawn(self._session, handle)

    @property
    def predicted(self) -> Predicted | None:
        """None while the pawn is not predicted."""
        found = self._connection.prediction()
        return Predicted(Vec3._wrap(found[0]), Vec3._wrap(found[1]), *found[2:]) if found else None

    def level_shapes(self) -> list[LevelShape]:
        """What the pawn is predicted against, where it should be drawn. A mesh is listed once it is here."""
        return [LevelShape(Vec3._wrap(origin), tuple(map(Vec3._wrap, axes)), Vec3._wrap(half), radius,
                           self._session.replica(carrier), mesh, Vec3._wrap(scale))
                for origin, axes, half, radius, carrier, mesh, scale in self._connection.level_shapes()]

    def mesh(self, hash: str) -> Mesh | None:
        """A copy of one that the client was given or has fetched."""
        found = self._connection.mesh(hash)
        return Mesh(found[0], array("f", found[1]), array("I", found[2])) if found else None

    def add_mesh(self, data: bytes) -> str:
        """Gives the client the bytes of a mesh file, so that it need not fetch that mesh. Returns its hash."""
        return self._connection.add_mesh(data)

    def distance_to(self, target: Object | Vec3) -> float:
        return math.dist(self._place(), self._place_of(target))

    def on_spawn(self, cls: type[R], handler: Callable[[R], object]) -> Subscription:
        """Any handler may be async, and then runs as a task."""
        return self._session.subscribe("spawn", _class_name(cls), None, handler)

    def on_update(self, cls: type[R], handler: Callable[[R, dict[str, Any]], object],
                  changing: str | None = None) -> Subscription:
        """The handler gets the old values by name. `changing` keeps to updates of that property."""
        return self._session.subscribe("update", _class_name(cls), changing and cls._field(changing).name, handler)

    def on_remove(self, cls: type[R], handler: Callable[[R, str], object]) -> Subscription:
        """The handler gets the reason, and can still read the replica."""
        return self._session.subscribe("remove", _class_name(cls), None, handler)

    def on_call(self, rpc: Callable[..., object] | str, handler: Callable[..., object]) -> Subscription:
        """For a Client or NetMulticast RPC. The handler gets the replica and the arguments, and returns any reply.

        A name serves before the server's types are known.
        """
        if isinstance(rpc, str):
            return self._session.subscribe("call", Object._declared, names.member_name(rpc), handler)
        if not isinstance(rpc, Function) or rpc.info["side"] != "client":
            raise TypeError(f"{rpc!r} is not a Client or NetMulticast RPC of a class")
        return self._session.subscribe("call", rpc.info["scope"], rpc.__name__, handler)

    def on_state(self, handler: Callable[[str], object]) -> Subscription:
        return self._session.subscribe("state", Object._declared, None, handler)

    def move(self, x: float, y: float) -> None:
        """Walks along this direction, in world axes, until told otherwise. A length of 1 is full speed."""
        self._connection.set_move(x, y)

    def stop(self) -> None:
        self.move(0, 0)

    def look(self, yaw: float, pitch: float = 0) -> None:
        self._connection.set_look(yaw, pitch)

    def look_at(self, target: Object | Vec3) -> None:
        x, y, z = self._offset_to(target)
        self.look(math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y))))

    def _offset_to(self, target: Object | Vec3) -> tuple[float, float, float]:
        there, here = self._place_of(target), self._place()
        return there[0] - here[0], there[1] - here[1], there[2] - here[2]

    def move_towards(self, target: Object | Vec3) -> float:
        """Sets off for where it is now, and returns how far that is along the ground."""
        x, y, _ = self._offset_to(target)
        distance = math.hypot(x, y)
        scale = max(distance, _SLOWING_M)
        self.move(x / scale, y / scale)
        return distance

    def jump(self) -> None:
        self._connection.jump()

    def hold(self, action: str, held: bool = True) -> None:
        """By a name in the InputActions of the pawn's class."""
        self._connection.set_action(action, held)

    def press(self, action: str) -> None:
        self.hold(action)
        self.hold(action, False)

    def set_axis(self, axis: str, value: float) -> None:
        self._connection.set_axis(axis, value)

    def until(self, condition: Callable[[], T | None], timeout: float | None = None) -> Pending[T]:
        """Gives the condition's first true value, or raises TimeoutError."""
        if not callable(condition):
            raise TypeError(f"until takes a function to call again and again, such as a lambda, not {condition!r}")
        return Pending(self._session.loop, lambda: self._until(condition, timeout, _describe(condition)), "until")

    async def _until(self, condition: Callable[[], T | None], timeout: float | None, what: str) -> T:
        timeout = self.patience_s if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            self._session.check()
            if time.monotonic() >= deadline:
                raise TimeoutError(f"waited {timeout:g} s for {what}")
            await asyncio.sleep(self._look_every_s)
        return value

    def move_to(self, target: Object | Vec3, within: float = 1, timeout: float | None = None) -> Pending[None]:
        """Walks to a point, or after a replica, and stops; or raises TimeoutError. It goes straight, and when it is
        stuck sideways for a moment. navigate_to() follows a path."""
        return Pending(self._session.loop, lambda: self._move_to(target, within, timeout), "move_to")

    async def _move_to(self, target: Object | Vec3, within: float, timeout: float | None) -> None:
        walk = _Walk(self, target, within)
        try:
            await self._until(walk.step, timeout, f"the pawn to come within {within:g} m of {target}")
        finally:
            if self.state != "closed":
                self.stop()

    def find_path(self, target: Object | Vec3, timeout: float | None = None) -> Pending[list[Vec3]]:
        """The corners of the pawn's way there, or PathError. It asks the admin API, so it needs the data folder."""
        return Pending(self._session.loop, lambda: self._find_path(target, timeout), "find_path")

    async def _find_path(self, target: Object | Vec3, timeout: float | None) -> list[Vec3]:
        goal = Vec3._wrap(tuple(self._place_of(target)))
        return await asyncio.wait_for(self._paths.find(self.stats.client_id, self.locate(), goal),
                                      self.patience_s if timeout is None else timeout)

    def navigate_to(self, target: Object | Vec3, within: float = 1, timeout: float | None = None) -> Pending[None]:
        """As move_to(), along a path from find_path(). It backs off when stuck, and follows a target that moves."""
        return Pending(self._session.loop, lambda: self._navigate_to(target, within, timeout), "navigate_to")

    async def _navigate_to(self, target: Object | Vec3, within: float, timeout: float | None) -> None:
        timeout = self.patience_s if timeout is None else timeout
        try:
            await asyncio.wait_for(self._follow_paths(target, within), timeout)
        except TimeoutError:
            raise TimeoutError(f"waited {timeout:g} s for the pawn to come within {within:g} m of {target}") from None
        finally:
            if self.state != "closed":
                self.stop()

    async def _follow_paths(self, target: Object | Vec3, within: float) -> None:
        while True:
            walk = _PathWalk(self, target, within, await self._find_path(target, math.inf))
            outcome = await self._until(walk.step, math.inf, "")
            if outcome == "arrived":
                return
            if outcome == "stuck":  # on other pawns, which no path knows of
                await asyncio.sleep(_start_detour(self, walk.next_corner(), _BACK_OFF_RAD))


class _PathWalk:
    def __init__(self, player: Player, target: Object | Vec3, within: float, corners: list[Vec3]) -> None:
        self._player, self._target, self._within = player, target, within
        self._corners = [corner._values for corner in corners]
        self._planned = player._place_of(target)
        self._last_place, self._look_back_at = player._place(), time.monotonic() + 1

    def _pass_corners(self, place: Sequence[float]) -> None:
        while len(self._corners) > 1:
            (from_x, from_y, _), (x, y, _) = self._corners[:2]
            is_ahead = (x - place[0]) * (x - from_x) + (y - place[1]) * (y - from_y) > 0
            if is_ahead and math.dist(place[:2], (x, y)) > _CORNER_M:
                return
            del self._corners[0]

    def next_corner(self) -> Vec3:
        return Vec3._wrap(tuple(self._corners[min(1, len(self._corners) - 1)]))

    def step(self) -> str:
        """Gives "arrived"; "lost" or "stuck" if it needs a new path; and else nothing."""
        place, goal, now = self._player._place(), self._player._place_of(self._target), time.monotonic()
        self._pass_corners(place)
        distance = math.dist(place[:2], goal[:2])
        if math.dist(goal, self._planned) > max(1, distance / 4):
            return "lost"
        if len(self._corners) <= 2 and math.dist(self._corners[-1][:2], goal[:2]) <= self._within + _SLOWING_M:
            if self._player.move_towards(self._target) <= self._within:
                return "arrived"
        elif len(self._corners) > 1:
            x, y = self._corners[1][0] - place[0], self._corners[1][1] - place[1]
            scale = max(math.hypot(x, y), min(_SLOWING_M, math.hypot(x, y) / _CORNER_SPEED))
            self._player.move(x / scale, y / scale)
        else:
            return "lost"
        if now >= self._look_back_at:
            if math.dist(place, self._last_place) < _STUCK_M:
                return "stuck"
            self._last_place, self._look_back_at = place, now + 1
        return ""


class _Walk:
    def __init__(self, player: Player, target: Object | Vec3, within: float) -> None:
        self._player, self._target, self._within = player, target, within
        self._last_place, self._look_back_at = player._place(), time.monotonic() + 1
        self._detour_until = 0.0

    def step(self) -> bool:
        """Returns whether it has arrived."""
        now = time.monotonic()
        if now < self._detour_until:
            return False
        if self._player.move_towards(self._target) <= self._within:
            return True
        if now >= self._look_back_at:
            self._look_back(now)
        return False

    def _look_back(self, now: float) -> None:
        place = self._player._place()
        if math.dist(place, self._last_place) < _STUCK_M:
            self._detour_until = now + _start_detour(self._player, self._target, math.pi / 2)
        self._last_place, self._look_back_at = place, now + 1


def _start_detour(player: Player, target: Object | Vec3, turn_rad: float) -> float:
    """Turns that far from the target, to either side. Returns for how many seconds, which differ so that two part."""
    x, y, _ = player._offset_to(target)
    heading = math.atan2(y, x) + player.random.choice((-1, 1)) * turn_rad
    player.move(math.cos(heading), math.sin(heading))
    return _DETOUR_S * player.random.uniform(0.5, 2.5)


def _class_name(cls: object) -> str:
    if not (isinstance(cls, type) and issubclass(cls, Object)):
        raise TypeError(f"expected one of the game's classes, not {cls!r}")
    return cls._declared


def _describe(condition: object) -> str:
    code = getattr(condition, "__code__", None)
    return f"the condition at {code.co_filename}:{code.co_firstlineno}" if code else repr(condition)
