"""TARRAY, TMAP and TSET. They behave as a list, a dict and a set do, and check what is put in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableMapping, MutableSequence, MutableSet
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    from .codecs import Codec

K = TypeVar("K")
V = TypeVar("V")

_FOREIGN = object()


def _identity_of(codec: Codec, key: object) -> object:
    """What C would compare. A key of another type is in no container."""
    try:
        return codec.check(key)
    except (TypeError, ValueError):
        return _FOREIGN


class Array(MutableSequence[V]):
    """A C array of fixed length is one too, and cannot grow or shrink."""

    __slots__ = ("_element", "_items", "_is_fixed")

    def __init__(self, element: Codec, items: list[V], is_fixed: bool) -> None:
        self._element, self._items, self._is_fixed = element, items, is_fixed

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[V]:
        return iter(self._items)

    @overload
    def __getitem__(self, index: int) -> V: ...

    @overload
    def __getitem__(self, index: slice) -> list[V]: ...

    def __getitem__(self, index: int | slice) -> V | list[V]:
        return self._items[index]

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if isinstance(index, slice):
            items = [self._element.adopt(item) for item in value]
            if len(items) != len(self._items[index]):
                self._check_resizable()
            self._items[index] = items
        else:
            self._items[index] = self._element.adopt(value)

    def __delitem__(self, index: int | slice) -> None:
        self._check_resizable()
        del self._items[index]

    def insert(self, index: int, value: V) -> None:
        self._check_resizable()
        self._items.insert(index, self._element.adopt(value))

    def _check_resizable(self) -> None:
        if self._is_fixed:
            raise ValueError(f"{self._element.label} always has {len(self)} items")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (Array, list, tuple)):
            return NotImplemented
        return self._items == list(other)

    def __repr__(self) -> str:
        return repr(self._items)


class Map(MutableMapping[K, V]):
    """Keeps the order of insertion."""

    __slots__ = ("_key", "_element", "_entries")

    def __init__(self, key: Codec, element: Codec, entries: Iterable[tuple[K, V]]) -> None:
        self._key, self._element = key, element
        self._entries = {key.lower(entry[0]): entry for entry in entries}

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[K]:
        return (self._key.copy(key) for key, _ in self._entries.values())

    def __contains__(self, key: object) -> bool:
        return bool(self._entries) and _identity_of(self._key, key) in self._entries

    def __getitem__(self, key: K) -> V:
        entry = self._entries.get(_identity_of(self._key, key))
        if entry is None:
            raise KeyError(key)
        return entry[1]

    def __setitem__(self, key: K, value: V) -> None:
        key = self._key.adopt(key)
        self._entries[self._key.lower(key)] = key, self._element.adopt(value)

    def __delitem__(self, key: K) -> None:
        if self._entries.pop(_identity_of(self._key, key), None) is None:
            raise KeyError(key)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (Map, dict)):
            return NotImplemented
        return len(self) == len(other) and all(key in self and self[key] == value for key, value in other.items())

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{key!r}: {value!r}" for key, value in self._entries.values()) + "}"


class Set(MutableSet[K]):
    """Keeps the order of insertion. Operators such as | give a plain set."""

    __slots__ = ("_element", "_items")

    def __init__(self, element: Codec, items: Iterable[K]) -> None:
        self._element = element
        self._items = {element.lower(item): item for item in items}

    @classmethod
    def _from_iterable(cls, items: Iterable[V]) -> set[V]:
        return set(items)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[K]:
        return map(self._element.copy, self._items.values())

    def __contains__(self, value: object) -> bool:
        return _identity_of(self._element, value) in self._items

    def add(self, value: K) -> None:
        value = self._element.adopt(value)
        self._items[self._element.lower(value)] = value

    def discard(self, value: K) -> None:
        if value in self:
            del self._items[_identity_of(self._element, value)]

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self._items.values())) + "}" if self._items else "set()"
