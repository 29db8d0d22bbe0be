"""How the values of each reflected type look in Python, and how they turn into the plain ones that C takes."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from .containers import Array, Map, Set
from .names import plain_names
from .objects import Object, StructBase

if TYPE_CHECKING:
    from .catalogue import Catalogue
    from .session import Session

NO_FIT, CONVERTS, EXACT = range(3)


def qualified(cls: type) -> str:
    """Its name in a stub, where a game's own Color may stand beside Troupe's."""
    is_troupes = cls is Object or issubclass(cls, StructBase) and cls.__module__ == "troupe"
    return f"_troupe.{cls.__name__}" if is_troupes else cls.__name__


class Codec:
    """A type in one place. This class serves numbers, bools and text, which C alone checks.

    `label` names the place in errors, and `bounds` is the property whose range applies.
    """

    _SCALARS: dict[str, type] = {"bool": bool, "int": int, "float": float, "str": str, "None": type(None)}

    def __init__(self, info: _native.TypeInfo, catalogue: Catalogue, label: str, bounds: _native.Handle | None) -> None:
        self.info, self.catalogue, self.label, self.bounds = info, catalogue, label, bounds

    def lower(self, value: Any) -> Any:
        """The plain form. C checks that in turn."""
        return value

    def wrap(self, plain: Any, session: Session | None) -> Any:
        """The Python form of what C gave. The session resolves references."""
        return plain

    def adopt(self, value: Any) -> Any:
        """A checked copy to keep."""
        return self.wrap(self.check(value), None)

    def copy(self, value: Any) -> Any:
        return value

    def check(self, value: Any) -> Any:
        return _native.check(self.info["handle"], self.bounds, self.label, self.lower(value))

    def fit(self, value: object) -> int:
        """How well the value suits, for choosing among overloads."""
        wanted = self._SCALARS[self.info["kind"]]
        if type(value) is wanted:
            return EXACT
        converts = isinstance(value, (int, float) if wanted is float else wanted) and not isinstance(value, bool)
        return CONVERTS if converts else NO_FIT

    def annotation(self, given: bool = False) -> str:
        """The type that is read or, if `given`, the types that are accepted."""
        return self.info["kind"]

    def mismatch(self, value: object) -> TypeError:
        return TypeError(f"{self.label}: expected {plain_names(self.annotation())}, not {type(value).__name__}")

    def convert_item(self, convert: Callable[[Any], Any], place: object, item: Any) -> Any:
        """A container's items share its label, so their errors get the index or key here."""
        try:
            return convert(item)
        except (TypeError, ValueError) as error:
            if str(error).startswith(self.label):
                error.args = (f"{self.label}[{place!r}]{str(error).removeprefix(self.label)}",)
            raise


class NamedCodec(Codec):
    """For a type that has a Python class."""

    def __init__(self, info: _native.TypeInfo, catalogue: Catalogue, label: str, bounds: _native.Handle | None) -> None:
        super().__init__(info, catalogue, label, bounds)
        self.cls: Any = catalogue.types[info["target"] if info["kind"] in ("ref", "class") else info["name"]]

    def fit(self, value: object) -> int:
        return EXACT if isinstance(value, self.cls) else NO_FIT

    def annotation(self, given: bool = False) -> str:
        return qualified(self.cls)


class EnumCodec(NamedCodec):
    def lower(self, value: Any) -> Any:
        if self.fit(value) == NO_FIT:
            raise self.mismatch(value)
        return int(value)

    def wrap(self, plain: Any, session: Session | None) -> Any:
        try:
            return self.cls(plain)
        except ValueError:
            return plain  # C lets an enum hold any number

    def fit(self, value: object) -> int:
        is_number = isinstance(value, int) and not isinstance(value, (bool, enum.Enum))
        return CONVERTS if is_number else super().fit(value)


class StructCodec(NamedCodec):
    def lower(self, value: Any) -> Any:
        if not isinstance(value, self.cls):
            raise self.mismatch(value)
        return value._lower()

    def wrap(self, plain: Any, session: Session | None) -> Any:
        return self.cls._wrap(plain, session)

    def adopt(self, value: Any) -> Any:
        self.check(value)
        return self.copy(value)

    def copy(self, value: StructBase) -> StructBase:
        return StructBase.copy(value)


class RefCodec(NamedCodec):
    def lower(self, value: Any) -> Any:
        return 0 if self.adopt(value) is None else value._id

    def wrap(self, plain: Any, session: Session | None) -> Any:
        return session.replica(plain) if session and plain else None

    def adopt(self, value: Any) -> Any:
        if self.fit(value) == NO_FIT:
            raise self.mismatch(value)
        return value

    def fit(self, value: object) -> int:
        fits = value is None or isinstance(value, Object) and value._is_a(self.info["target"])
        return EXACT if fits else NO_FIT

    def annotation(self, given: bool = False) -> str:
        return f"{qualified(self.cls)} | None"


class ClassCodec(NamedCodec):
    def lower(self, value: Any) -> Any:
        if self.fit(value) == NO_FIT:
            raise self.mismatch(value)
        return value and value._declared

    def wrap(self, plain: Any, session: Session | None) -> Any:
        return plain and self.catalogue.types[plain]

    def fit(self, value: object) -> int:
        return EXACT if value is None or isinstance(value, type) and issubclass(value, Object) else NO_FIT

    def annotation(self, given: bool = False) -> str:
        return f"type[{qualified(self.cls)}] | None"


class CollectionCodec(Codec):
    """Arrays and sets."""

    def __init__(self, info: _native.TypeInfo, catalogue: Catalogue, label: str, bounds: _native.Handle | None) -> None:
        super().__init__(info, catalogue, label, bounds)
        self.element = codec_for(info["element"], catalogue, label, bounds)

    def items_of(self, value: Any, convert: Callable[[Any], Any]) -> list[Any]:
        if self.fit(value) == NO_FIT:
            raise self.mismatch(value)
        return [self.convert_item(convert, index, item) for index, item in enumerate(list(value))]

    def hold(self, items: list[Any]) -> Any:
        length = self.info["length"]
        if length and len(items) != length:
            raise ValueError(f"{self.label} has {length} items, not {len(items)}")
        return Set(self.element, items) if self.info["kind"] == "set" else Array(self.element, items, length > 0)

    def lower(self, value: Any) -> Any:
        return tuple(self.items_of(value, self.element.lower))

    def wrap(self, plain: Any, session: Session | None) -> Any:
        return self.hold([self.element.wrap(item, session) for item in plain])

    def adopt(self, value: Any) -> Any:
        return self.hold(self.items_of(value, self.element.adopt))

    def copy(self, value: Any) -> Any:
        return self.hold([self.element.copy(item) for item in value])

    def fit(self, value: object) -> int:
        return CONVERTS if isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping)) else NO_FIT

    def annotation(self, given: bool = False) -> str:
        holder = "_abc.Iterable" if given else f"_troupe.{self.info['kind'].capitalize()}"
        return f"{holder}[{self.element.annotation(given)}]"


class MapCodec(Codec):
    def __init__(self, info: _native.TypeInfo, catalogue: Catalogue, label: str, bounds: _native.Handle | None) -> None:
        super().__init__(info, catalogue, label, bounds)
        self.key = codec_for(info["key"], catalogue, label, None)
        self.element = codec_for(info["element"], catalogue, label, bounds)

    def entries_of(self, value: object, convert_key: Callable[[Any], Any],
                   convert: Callable[[Any], Any]) -> list[tuple[Any, Any]]:
        if not isinstance(value, Mapping):
            raise self.mismatch(value)
        return [(convert_key(key), self.convert_item(convert, key, item)) for key, item in value.items()]

    def hold(self, entries: Iterable[tuple[Any, Any]]) -> Any:
        return Map(self.key, self.element, entries)

    def lower(self, value: Any) -> Any:
        return tuple(self.entries_of(value, self.key.lower, self.element.lower))

    def wrap(self, plain: Any, session: Session | None) -> Any:
        return self.hold((self.key.wrap(key, session), self.element.wrap(item, session)) for key, item in plain)

    def adopt(self, value: Any) -> Any:
        return self.hold(self.entries_of(value, self.key.adopt, self.element.adopt))

    def copy(self, value: Any) -> Any:
        return self.hold((key, self.element.copy(item)) for key, item in value.items())

    def fit(self, value: object) -> int:
        return CONVERTS if isinstance(value, Mapping) else NO_FIT

    def annotation(self, given: bool = False) -> str:
        holder = "_abc.Mapping" if given else "_troupe.Map"
        return f"{holder}[{self.key.annotation()}, {self.element.annotation(given)}]"


_CODECS: dict[str, type[Codec]] = {
    "enum": EnumCodec, "struct": StructCodec, "ref": RefCodec, "class": ClassCodec,
    "array": CollectionCodec, "set": CollectionCodec, "map": MapCodec,
}


def codec_for(info: _native.TypeInfo, catalogue: Catalogue, label: str, bounds: _native.Handle | None) -> Codec:
    return _CODECS.get(info["kind"], Codec)(info, catalogue, label, bounds)
