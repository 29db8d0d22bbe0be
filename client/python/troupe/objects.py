"""The bases of every reflected struct and class, and the attributes that hold their properties."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from . import _native, names
from .errors import Error, RemovedError

if TYPE_CHECKING:
    from .codecs import Codec
    from .functions import Function
    from .session import Session

S = TypeVar("S", bound="StructBase")
T = TypeVar("T", bound="Object")

_SERIAL_BITS = 40


def format_id(id: int) -> str:
    return f"{id >> _SERIAL_BITS}-{id & (1 << _SERIAL_BITS) - 1}"


def parse_id(text: str) -> int:
    epoch, _, serial = text.partition("-")
    if not (epoch.isdecimal() and serial.isdecimal()) or int(serial) >> _SERIAL_BITS or int(epoch) >> 64 - _SERIAL_BITS:
        raise ValueError(f"{text!r} is not an id, such as '1-12'")
    return int(epoch) << _SERIAL_BITS | int(serial)


class Field:
    """A property, as an attribute of its struct or class."""

    def __init__(self, info: _native.PropertyInfo, index: int, codec: Codec) -> None:
        self.info, self.index, self.codec = info, index, codec
        self.name = names.member_name(info["name"])
        self.is_read_only = names.find_meta(info["meta"], "VisibleAnywhere") is not None
        self.__doc__ = names.find_meta(info["meta"], "ToolTip")

    def __get__(self, holder: Reflected | None, owner: type | None = None) -> Any:
        return self if holder is None else holder._get(self)

    def __set__(self, holder: Reflected, value: object) -> None:
        if self.is_read_only:
            raise AttributeError(f"{self.codec.label} is read-only")
        holder._set(self, value)

    def default(self) -> Any:
        return self.codec.wrap(self.info["default"], None)

    def __repr__(self) -> str:
        return f"<Property {self.codec.label}>"


class Reflected:
    """What structs and objects share: properties, by attribute or by name."""

    __slots__ = ("_values",)
    _values: list[Any]
    _declared: ClassVar[str]
    _fields: ClassVar[tuple[Field, ...]] = ()
    _named: ClassVar[dict[str, Field]] = {}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        fields = self._fields
        if len(args) > len(fields):
            raise TypeError(f"{type(self).__name__} has {len(fields)} properties, and got {len(args)} values")
        self._values = [field.codec.adopt(value) for field, value in zip(fields, args)]
        self._values += [field.default() for field in fields[len(args):]]
        for name, value in kwargs.items():
            field = self._field(name, TypeError)
            if field.index < len(args):
                raise TypeError(f"{field.codec.label} is given twice")
            self._set(field, value)

    def get_property(self, name: str) -> Any:
        """By its name in Python or in C."""
        return self._get(self._field(name))

    def set_property(self, name: str, value: object) -> None:
        self._field(name).__set__(self, value)

    @classmethod
    def _field(cls, name: str, failure: type[Exception] = AttributeError) -> Field:
        field = cls._named.get(name) or cls._named.get(names.member_name(name))
        if not field:
            raise failure(f"{cls.__name__} has no property {name}{names.hint(name, cls._named)}")
        return field

    def _get(self, field: Field) -> Any:
        return self._values[field.index]

    def _set(self, field: Field, value: object) -> None:
        self._values[field.index] = field.codec.adopt(value)

    def _lower(self) -> tuple[Any, ...]:
        return tuple([field.codec.lower(value) for field, value in zip(self._fields, self._values)])

    def _shown(self) -> str:
        return "{" + ", ".join(f"{name}: {_show(self._get(field))}" for name, field in self._named.items()) + "}"


def _show(value: object) -> str:
    """A float shows no more digits than C's has."""
    if isinstance(value, enum.Enum):
        return value.name
    return repr(float(f"{value:.7g}")) if isinstance(value, float) else repr(value)


class StructBase(Reflected):
    """A value: assigning one to a property, or putting it in a container, copies it."""

    __slots__ = ()

    @classmethod
    def _wrap(cls: type[S], plain: tuple[Any, ...], session: Session | None = None) -> S:
        made = cls.__new__(cls)
        made._values = [field.codec.wrap(value, session) for field, value in zip(cls._fields, plain)]
        return made

    def copy(self: S) -> S:
        made = self.__new__(type(self))
        made._values = [field.codec.copy(value) for field, value in zip(self._fields, self._values)]
        return made

    __copy__ = copy

    def __deepcopy__(self: S, memo: object) -> S:
        return StructBase.copy(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StructBase) or other._fields is not self._fields:
            return NotImplemented
        return self._values == other._values

    def __hash__(self) -> int:
        return hash(self._lower())

    def __repr__(self) -> str:
        return f"<Struct '{type(self).__name__}' (0x{id(self):016X}) {self._shown()}>"


class Object(Reflected):
    """A replica, which reads what its client holds at that moment; or, if constructed, an object of this process."""

    __slots__ = ("_session", "_id")
    _session: Session | None
    _id: int
    _declared = "tr_object"
    _handle: ClassVar[_native.Handle]
    _functions: ClassVar[dict[str, Function]] = {}
    _ancestry: ClassVar[frozenset[str]] = frozenset(["tr_object"])
    # What tells the classes of one server's schema from those of another, and from a loaded module's.
    _catalogue: ClassVar[object] = None

    def __init__(self, **properties: Any) -> None:
        self._session, self._id = None, 0
        super().__init__(**properties)

    @property
    def object_id(self) -> str:
        """The same on the server and on every client. A constructed object has "0-0"."""
        return format_id(self._id)

    @property
    def is_present(self) -> bool:
        """Whether its client still holds it. One that comes back into view is present again."""
        return self._is_present()

    def _is_present(self) -> bool:
        """The package uses this, since a game's own property may take the public name."""
        session = self._session
        if not session:
            return True
        return session.catalogue is self._catalogue and session.connection.class_index(self._id) is not None

    @property
    def is_owned(self) -> bool:
        """Whether its client may call its Server RPCs."""
        return self._session is not None and self._session.connection.owns(self._id)

    @classmethod
    def _is_a(cls, declared: str) -> bool:
        return declared in cls._ancestry

    def _live_session(self) -> Session:
        if not self._session:
            raise Error(f"this {type(self).__name__} was constructed here, and is no server's")
        if not self._is_present():
            raise self._removed()
        return self._session

    def _removed(self) -> RemovedError:
        return RemovedError(f"{type(self).__name__} {self.object_id} was removed: it is destroyed or out of view, "
                            "or its client has left", "not_found")

    def _get(self, field: Field) -> Any:
        session = self._session
        if not session:
            return self._values[field.index]
        if field.codec.catalogue is not self._catalogue:
            raise AttributeError(f"{field.codec.label} is not replicated")
        if session.catalogue is not self._catalogue:
            raise self._removed()
        try:
            plain = session.connection.read(self._id, field.index)
        except Error:
            raise self._removed() from None
        return field.codec.wrap(plain, session)

    def _set(self, field: Field, value: object) -> None:
        if self._session:
            raise AttributeError(f"{field.codec.label} cannot be set on a replica: the server decides; call an RPC")
        super()._set(field, value)

    def __copy__(self: T) -> T:
        """A replica is only a name for what its client holds, so it is its own copy."""
        if self._session:
            return self
        made = type(self)()
        made._values = [field.codec.copy(value) for field, value in zip(self._fields, self._values)]
        return made

    def __deepcopy__(self: T, memo: object) -> T:
        return self.__copy__()

    def __eq__(self, other: object) -> bool:
        return self is other or isinstance(other, Object) and self._id != 0 and self._id == other._id

    def __hash__(self) -> int:
        return self._id or id(self)

    def __repr__(self) -> str:
        """Without properties, since references can form a cycle."""
        if not self._session:
            return f"<Object '{type(self).__name__}' (0x{id(self):016X})>"
        return f"<{type(self).__name__} {self.object_id}{'' if self._is_present() else ', removed'}>"

    def properties(self) -> dict[str, Any]:
        return {name: self._get(field) for name, field in self._named.items()}
