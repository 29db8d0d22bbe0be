"""The C half of the package. Values cross as plain copies, which values.c describes."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NewType, TypedDict

Handle = NewType("Handle", object)
Meta = tuple[tuple[str, str], ...]

class TypeInfo(TypedDict):
    handle: Handle
    kind: Literal["bool", "int", "float", "str", "enum", "struct", "array", "map", "set", "ref", "class", "None"]
    name: str
    element: TypeInfo
    key: TypeInfo
    length: int
    target: str
    has_refs: bool

class PropertyInfo(TypedDict):
    handle: Handle
    name: str
    type: TypeInfo
    meta: Meta
    passing: Literal["in", "out", "ref"]
    has_default: bool
    default: Any

class FunctionInfo(TypedDict):
    sort: Literal["function"]
    handle: Handle
    name: str
    scope: str
    meta: Meta
    params: tuple[PropertyInfo, ...]
    result: PropertyInfo | None
    side: Literal["local", "server", "client"]
    has_wildcards: bool

class EnumInfo(TypedDict):
    sort: Literal["enum"]
    name: str
    meta: Meta
    entries: tuple[tuple[str, int], ...]

class StructInfo(TypedDict):
    sort: Literal["struct"]
    name: str
    meta: Meta
    properties: tuple[PropertyInfo, ...]

class ClassInfo(TypedDict):
    sort: Literal["class"]
    handle: Handle
    name: str
    meta: Meta
    parent: str | None
    index: int
    properties: tuple[PropertyInfo, ...]
    functions: tuple[FunctionInfo, ...]

class Connection:
    def poll(self) -> tuple[int, float]:
        """Returns the descriptor to watch, and the time.monotonic() by which to poll again."""
    def leave(self) -> None: ...
    def fail(self, text: str, /) -> None:
        """Fails the run that this bot is in."""
    def keep_schema(self) -> Handle: ...
    def player(self) -> tuple[int, int, int, int]:
        """The ids of the pawn, the controller, the player state and the game state."""
    def stats(self) -> tuple[int, int, int, float, float, int, int, int, int, int, int, int]: ...
    def hear(self, spawns: bool, updates: bool, removals: bool, calls: bool, /) -> None: ...
    def set_move(self, x: float, y: float, /) -> None: ...
    def set_look(self, yaw: float, pitch: float, /) -> None: ...
    def jump(self) -> None: ...
    def set_action(self, name: str, held: bool, /) -> None: ...
    def set_axis(self, name: str, value: float, /) -> None: ...
    def class_index(self, id: int, /) -> int | None: ...
    def owns(self, id: int, /) -> bool: ...
    def read(self, id: int, property_index: int, /) -> Any: ...
    def locate(self, id: int = ..., /) -> tuple[float, float, float] | None:
        """By default, the pawn. None if it is absent, or has no place."""
    def enable_smoothing(self, steps_path: bytes, mesh_folder: bytes, /) -> None:
        """Either may be empty."""
    def prediction(self) -> tuple[Any, ...] | None: ...
    def add_mesh(self, data: bytes, /) -> str: ...
    def mesh(self, hash: str, /) -> tuple[bytes, bytes, bytes] | None: ...
    def level_shapes(self) -> list[tuple[Any, ...]]: ...
    def drawn(self, id: int = ..., /) -> tuple[float, float, float] | None: ...
    def predict_spawn(
        self, class_name: str, location: Sequence[float], velocity: Sequence[float], gravity: float, radius: float, /
    ) -> int: ...
    def find_spawn(self, handle: int, /) -> tuple[int, tuple[float, float, float]] | None:
        """The id of its replica, or 0, and where it is drawn. None once it is gone."""
    def find_all(self, class_name: str, /) -> tuple[int, ...]: ...
    def find_near(self, class_name: str, centre: Sequence[float], reach: float, /) -> tuple[int, ...]: ...
    def call(self, id: int, name: str, args: tuple[Any, ...], on_reply: Callable[[str, Any], None] | None, /) -> None: ...

version: str

def core() -> Handle: ...
def open_game(path: bytes, /) -> Handle: ...
def describe(registry: Handle, /) -> tuple[EnumInfo | StructInfo | ClassInfo | FunctionInfo | None, ...]:
    """What the registry declares. Of the core's, only classes are repeated for other registries."""
def check(type: Handle, bounds: Handle | None, label: str, plain: Any, /) -> Any:
    """Returns the value as C would store it."""
def invoke(
    function: Handle, args: tuple[Any, ...], cls: Handle = ..., properties: tuple[Any, ...] = ..., /
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    """Returns the result, the arguments if it writes any, and self's properties."""
def local_token(data: bytes, client_id: int, name: str | None, world: str | None, /) -> str: ...
def connect(listener: object, token: bytes, rejoins: bool, conditions: tuple[float, float, float, int], /) -> Connection: ...
def run_bots(args: tuple[bytes, ...], make_runner: Callable[[bytes, bytes], object], /) -> int: ...
