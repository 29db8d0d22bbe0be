"""Builds Python classes from a registry: a game module's, or a server's schema."""

from __future__ import annotations

import enum
import functools
import os
import sys
import types
from typing import TYPE_CHECKING, Any

from . import _native, names, operators
from .codecs import codec_for
from .errors import Error, LoadError
from .functions import Function, Method
from .objects import Field, Object, Reflected, StructBase

if TYPE_CHECKING:
    Declared = _native.EnumInfo | _native.StructInfo | _native.ClassInfo


class Scope:
    """Holds the static functions whose prefix is no declared type."""


class Game(types.ModuleType):
    """A game's enums, structs, classes and static functions."""

    _catalogue: Catalogue

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the game has no {name}{names.hint(name, vars(self))}")


class Catalogue:
    """The classes of one registry.

    If it is a schema and `twin` is the game's module, then structs and enums that the two declare alike are the twin's,
    with their operators, and each class derives from the twin's of that name. A schema has no documentation, which
    `documented` supplies in the form of the admin API's /v1/schema.
    """

    def __init__(self, registry: _native.Handle, name: str, core: Catalogue | None, twin: Catalogue | None = None,
                 documented: Any = None):
        self.game, self._twin = Game(name, Game.__doc__), twin
        self.game._catalogue = self
        self.types: dict[str, Any] = dict(core.types) if core else {}
        self.by_index: dict[int, type[Object]] = {}
        described = [info for info in _native.describe(registry) if info]
        if documented:
            _copy_tooltips([*documented["classes"], *documented["structs"], *documented["enums"]], described)
        self._declared: dict[str, Declared] = {info["name"]: info for info in described if info["sort"] != "function"}
        if core:
            vars(self.game).update(core.public())

        self._shared = self._declared_alike(twin) if twin else set()
        for declared in self._declared:
            self._make(declared)
        for declared, info in self._declared.items():
            if info["sort"] != "enum" and declared not in self._shared and self.types[declared] is not Object:
                self._furnish(self.types[declared], info)
        for each in described:
            if each["sort"] == "function" and _is_offered(each):
                self._add_static(Function(each, self))

    def public(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.game).items() if not name.startswith("_")}

    def _declared_alike(self, twin: Catalogue) -> set[str]:
        """Those whose parts are all alike too."""
        alike = {name for name, info in self._declared.items() if info["sort"] != "class"
                 and name in twin._declared and _shape(info) == _shape(twin._declared[name])}
        while apart := {name for name in alike if (_parts(self._declared[name]) & self._declared.keys()) - alike}:
            alike -= apart
        return alike

    def _make(self, declared: str) -> Any:
        """The bare class. Its members follow once every type has one, since types may name each other."""
        info = self._declared[declared]
        name = names.type_name(declared)
        name = declared if name in self._declared else name
        if declared in self._shared and self._twin:
            self.types[declared] = self._twin.types[declared]
        elif declared not in self.types:
            self.types[declared] = self._make_class(name, info)
        if info["sort"] == "class":
            self.by_index[info["index"]] = self.types[declared]
        vars(self.game).update({name: self.types[declared], declared: self.types[declared]})
        return self.types[declared]

    def _make_class(self, name: str, info: Declared) -> Any:
        if info["sort"] == "enum":
            return self._make_enum(name, info)
        members: dict[str, Any] = {"__slots__": (), "__module__": self.game.__name__, "_declared": info["name"]}
        if info["sort"] == "struct":
            return type(name, (StructBase,), members)
        if not info["parent"]:
            return Object

        parent = self._make(info["parent"])
        members |= {"_handle": info["handle"], "_catalogue": self, "_ancestry": parent._ancestry | {info["name"]}}
        twin = self._twin.types.get(info["name"]) if self._twin else None
        if not twin or getattr(twin, "_ancestry", None) != members["_ancestry"]:
            return type(name, (parent,), members)
        return type(name, (twin,) if parent is Object else (parent, twin), members)

    def _make_enum(self, name: str, info: _native.EnumInfo) -> Any:
        spelt = [names.entry_name(entry) for entry, _ in info["entries"]]
        entries = {word if spelt.count(word) == 1 else f"{word}_{index}": value
                   for index, (word, (_, value)) in enumerate(zip(spelt, info["entries"]))}
        made: Any = enum.IntEnum(name, entries, module=self.game.__name__)  # type: ignore[misc]
        made.__doc__ = names.find_meta(info["meta"], "ToolTip") or names.spaced(name)
        return made

    def _furnish(self, cls: type[Reflected], info: _native.StructInfo | _native.ClassInfo) -> None:
        cls._fields = tuple(self._make_field(cls, index, each) for index, each in enumerate(info["properties"]))
        cls._named = {field.name: field for field in cls._fields if not names.is_internal(field.info["meta"])}
        if info["sort"] == "class" and issubclass(cls, Object):
            cls._functions = {each["name"]: Method(each, self) for each in info["functions"] if _is_offered(each)}
            for method in cls._functions.values():
                # C tells the property `open` from the function `Open`, and Python's spelling does not.
                setattr(cls, method.__name__ + "_" * (method.__name__ in cls._named), method)

        for field in cls._named.values():
            setattr(cls, field.name, field)
        cls.__doc__ = _document(cls, info)

    def _make_field(self, cls: type, index: int, info: _native.PropertyInfo) -> Field:
        label = f"{cls.__name__}.{names.member_name(info['name'])}"
        return Field(info, index, codec_for(info["type"], self, label, info["handle"]))

    def _add_static(self, function: Function) -> None:
        """A scope of the core's is extended in a subclass, so that no other game sees the addition."""
        operators.lift(function)
        name = function.info["scope"]
        name = name if name in vars(self.game) else names.type_name(name)
        scope = vars(self.game).get(name, Scope)
        if scope is Scope or issubclass(scope, Scope) and vars(scope)["_catalogue"] is not self:
            scope = type(name, (scope,), {"__module__": self.game.__name__, "__doc__": None, "_catalogue": self})
            vars(self.game)[name] = scope
        if function.__name__ not in vars(scope):
            type.__setattr__(scope, function.__name__, function)


def _copy_tooltips(sources: Any, infos: Any) -> None:
    by_name = {source["name"]: source for source in sources}
    for info in infos:
        source = by_name.get(info["name"], {})
        if tooltip := source.get("meta", {}).get("ToolTip"):
            info["meta"] += (("ToolTip", tooltip),)
        for members in ("properties", "functions"):
            _copy_tooltips(source.get(members, ()), info.get(members, ()))


def _is_offered(info: _native.FunctionInfo) -> bool:
    """Wildcard functions give graphs what Python's containers have already."""
    return not info["has_wildcards"] and not names.is_internal(info["meta"])


def _shape(info: Declared) -> object:
    if info["sort"] == "enum":
        return info["entries"]
    return info["sort"], [(each["name"], each["type"]["name"]) for each in info["properties"]]


def _parts(info: Declared) -> set[str]:
    """The names of the types that its properties hold by value."""
    pending = [] if info["sort"] == "enum" else [each["type"] for each in info["properties"]]
    for part in pending:
        pending += filter(None, (part["element"], part["key"]))
    return {part["name"] for part in pending}


def _document(cls: type[Reflected], info: _native.StructInfo | _native.ClassInfo) -> str:
    paragraphs = [names.spaced(cls.__name__), names.find_meta(info["meta"], "ToolTip"),
                  f"C type: {info['name']}\nModule: {cls.__module__}"]
    lines = [f"- {name} ({field.codec.annotation()}): [{'Read-Only' if field.is_read_only else 'Read-Write'}] "
             f"{field.__doc__ or ''}".rstrip() for name, field in cls._named.items()]
    paragraphs.append("\n".join(["Properties:", *lines]) if lines else None)
    return names.plain_names("\n\n".join(filter(None, paragraphs)))


CORE = Catalogue(_native.core(), "troupe", None)


@functools.cache
def _open(path: str) -> Game:
    try:
        registry = _native.open_game(os.fsencode(path))
    except (Error, TypeError, ValueError) as error:
        raise LoadError(str(error), getattr(error, "status", "invalid")) from None
    game = Catalogue(registry, os.path.basename(path).removesuffix(".so"), CORE).game
    game.__file__ = path
    return game


def load(path: str | os.PathLike[str], import_as: str | None = None) -> Game:
    """Loads a game module, with the graphs beside it, for the life of the process. This runs the file's code.

    With `import_as`, `import NAME` then gives it too, which lets a stub of that name describe it.
    """
    game = _open(os.path.abspath(path))
    if import_as:
        sys.modules[import_as] = game
    return game


_schemas: dict[tuple[bytes, Catalogue | None], Catalogue] = {}


def for_schema(digest: bytes, connection: _native.Connection, game: Game | None) -> Catalogue:
    """Clients of like servers share their classes."""
    twin = game._catalogue if game else None
    if (digest, twin) not in _schemas:
        _schemas[digest, twin] = Catalogue(connection.keep_schema(), "troupe_game", CORE, twin)
    return _schemas[digest, twin]
