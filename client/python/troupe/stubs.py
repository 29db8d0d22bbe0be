"""Writes a game's types as a stub file, for editors and type checkers."""

from __future__ import annotations

import enum
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from .catalogue import CORE, Game
from .codecs import qualified
from .functions import Function, Method
from .objects import Field, Object, Reflected, StructBase
from .operators import Lifted, Operator

_MATHS = ("Color", "Rotation", "Transform", "Vec3")
_HEAD = '''\
# Written by `troupe stubs`. Do not edit.
# mypy: disable-error-code="override, misc, assignment"
import builtins as _builtins
import collections.abc as _abc
import enum as _enum
import typing as _typing

import troupe as _troupe
'''
# Python's own overloads go from the narrow to the wide.
_BREADTH = {"bool": 0, "enum": 1, "int": 2, "float": 3}


def game_stub(game: Game) -> str:
    public = game._catalogue.public()
    shared = [name for name in _MATHS if public[name] is getattr(CORE.game, name)]
    imports = [f"from troupe import {name} as {name}" for name in shared]
    classes = {name: cls for name, cls in public.items() if name == cls.__name__ and name not in shared}
    aliases = [f"{name} = {qualified(cls)}" for name, cls in public.items() if name != cls.__name__]
    return _join([_HEAD + "\n".join(imports), *map(_class_stub, classes.values()), "\n".join(aliases)])


def maths_stub() -> str:
    """The text of maths.pyi."""
    return _join([_HEAD.rstrip(), *(_class_stub(getattr(CORE.game, name)) for name in _MATHS)])


def _join(parts: Iterable[str]) -> str:
    return "\n\n".join(parts) + "\n"


def _docstring(text: str | None) -> list[str]:
    escaped = (text or "").strip().replace("\\", "\\\\").replace('"', '\\"')
    return [f'"""{escaped}\n"""' if "\n" in escaped else f'"""{escaped}"""'] if escaped else []


def _block(head: str, body: list[str]) -> str:
    return head + ":\n" + textwrap.indent("\n".join(body), "    ") if body else head + ": ..."


def _class_stub(cls: Any) -> str:
    if cls is Object:
        return "Object = _troupe.Object"
    if issubclass(cls, enum.Enum):
        entries = [f"{name} = {entry.value}" for name, entry in cls.__members__.items()]
        return _block(f"class {cls.__name__}(_enum.IntEnum)", _docstring(cls.__doc__) + entries)
    if not issubclass(cls, Reflected):
        members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
        return _block(f"class {cls.__name__}", list(_members(members)))

    parent = cls.__bases__[0]
    base = f"_troupe.{parent.__name__}" if parent in (StructBase, Object) else parent.__name__
    inherited = {*parent._named, *(each.__name__ for each in getattr(parent, "_functions", {}).values())}
    own = {name: member for name, member in vars(cls).items() if name not in inherited}
    return _block(f"class {cls.__name__}({base})", [*_docstring(cls.__doc__), _constructor(cls), *_members(own)])


def _constructor(cls: type[Reflected]) -> str:
    params = [f"{name}: {field.codec.annotation(given=True)} = ..." for name, field in cls._named.items()]
    by_keyword = ["*"] if params and issubclass(cls, Object) else []
    return f"def __init__({', '.join(['self', *by_keyword, *params])}) -> None: ..."


def _members(members: dict[str, object]) -> Iterator[str]:
    for name, member in members.items():
        if isinstance(member, Field):
            yield from _field(member)
        elif isinstance(member, Lifted):
            yield from _lifted(member)
        elif isinstance(member, Function):
            is_method = isinstance(member, Method)
            params = ["self"] * is_method + member.declared_inputs()
            head = "@staticmethod\n" * (not is_method) + f"def {name}({', '.join(params)}) -> {member.returns()}"
            yield _block(head, _docstring(member.tooltip))


def _field(field: Field) -> list[str]:
    if field.is_read_only:
        return [_block(f"@_builtins.property\ndef {field.name}(self) -> {field.codec.annotation()}",
                       _docstring(field.__doc__))]
    return [f"{field.name}: {field.codec.annotation()}", *_docstring(field.__doc__)]


def _lifted(lifted: Lifted) -> Iterator[str]:
    if lifted.__name__ in ("__eq__", "__ne__"):
        yield _block(f"def {lifted.__name__}(self, other: object) -> bool", _docstring(lifted.__doc__))
        return
    overloads = lifted.overloads
    if isinstance(lifted, Operator):
        overloads = sorted(overloads, key=lambda each: _BREADTH.get(each.params[1].info["type"]["kind"], len(_BREADTH)))
    signatures = {lifted.signature(each): each for each in overloads}
    for signature, function in signatures.items():
        yield _block("@_typing.overload\n" * (len(signatures) > 1) + f"def {signature}", _docstring(function.tooltip))
