"""Reflected functions: those that run here through their thunks, and RPCs."""

from __future__ import annotations

import types
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _native, names
from .codecs import Codec, codec_for
from .errors import Error
from .objects import Object

if TYPE_CHECKING:
    from .catalogue import Catalogue
    from .session import Session


class Parameter:
    def __init__(self, info: _native.PropertyInfo, catalogue: Catalogue, function: str) -> None:
        self.info, self.name = info, names.member_name(info["name"])
        self.codec = codec_for(info["type"], catalogue, f"{function}: {self.name}", info["handle"])
        self.is_given, self.is_returned = info["passing"] != "out", info["passing"] != "in"


class Function:
    """Outputs are returned after the result: one value by itself, and several as a tuple."""

    def __init__(self, info: _native.FunctionInfo, catalogue: Catalogue) -> None:
        self.info, self.catalogue = info, catalogue
        self.__name__ = names.member_name(info["name"])
        self.label = f"{names.type_name(info['scope'])}.{self.__name__}"
        self.params = [Parameter(param, catalogue, self.label) for param in info["params"]]
        self.inputs = [param for param in self.params if param.is_given]
        self.result = codec_for(info["result"]["type"], catalogue, self.label, None) if info["result"] else None
        self.tooltip = names.find_meta(info["meta"], "ToolTip") or ""
        self.__doc__ = f"{self.__name__}({', '.join(self.declared_inputs())}) -> {self.returns()}\n\n{self.tooltip}"
        self.__doc__ = names.plain_names(self.__doc__.strip())

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        result, written, _ = _native.invoke(self.info["handle"], self.lower(args, kwargs))
        return self.outcome(result, written)

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        """A value for each input."""
        if len(args) > len(self.inputs):
            raise TypeError(f"{self.label} takes {len(self.inputs)} arguments, and got {len(args)}")
        rest = self.inputs[len(args):]
        for name in kwargs.keys() - {param.name for param in rest}:
            raise TypeError(f"{self.label} got an unexpected or repeated argument, {name}")
        return [*args, *(kwargs[param.name] if param.name in kwargs else self._default_of(param) for param in rest)]

    def _default_of(self, param: Parameter) -> Any:
        if not param.info["has_default"]:
            raise TypeError(f"{self.label} needs the argument {param.name}")
        return param.codec.wrap(param.info["default"], None)

    def lower(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        given = iter(args if not kwargs and len(args) == len(self.inputs) else self.bind(args, kwargs))
        return tuple([param.codec.lower(next(given)) if param.is_given else None for param in self.params])

    def outcome(self, result: Any, written: tuple[Any, ...]) -> Any:
        values = [self.result.wrap(result, None)] if self.result else []
        values += [param.codec.wrap(plain, None) for param, plain in zip(self.params, written) if param.is_returned]
        return tuple(values) if len(values) > 1 else values[0] if values else None

    def wrap_arguments(self, plain: tuple[Any, ...], session: Session) -> list[Any]:
        return [param.codec.wrap(value, session) for param, value in zip(self.params, plain)]

    def declared_inputs(self, skipped: int = 0) -> list[str]:
        """As a def would list them. What follows a default and has none must go by keyword."""
        words: list[str] = []
        for param in self.inputs[skipped:]:
            if not param.info["has_default"] and "*" not in words and any(word.endswith("= ...") for word in words):
                words.append("*")
            words.append(f"{param.name}: {param.codec.annotation(given=True)}" + " = ..." * param.info["has_default"])
        return words

    def returns(self) -> str:
        codecs: list[Codec] = [self.result] if self.result else []
        codecs += [param.codec for param in self.params if param.is_returned]
        listed = ", ".join(codec.annotation() for codec in codecs)
        return f"tuple[{listed}]" if len(codecs) > 1 else listed or "None"

    def __repr__(self) -> str:
        return f"<Function {self.label}>"


class Method(Function):
    """A function of a class. A Server RPC of a replica is sent at once, and gives a Pending."""

    def __get__(self, holder: Object | None, owner: type | None = None) -> Any:
        return self if holder is None else types.MethodType(self, holder)

    def __call__(self, holder: Object, /, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(holder, Object):
            raise TypeError(f"{self.label} needs an object first")
        method = holder._functions.get(self.info["name"], self)
        if method.info["side"] == "server":
            return holder._live_session().call(holder, method, method.lower(args, kwargs))
        if holder._session:
            raise Error(f"{self.label} is not a Server RPC, so a client cannot call it", "denied")

        result, written, properties = _native.invoke(self.info["handle"], self.lower(args, kwargs), holder._handle,
                                                     holder._lower())
        for field, plain in zip(holder._fields, properties):
            if not field.info["type"]["has_refs"]:
                holder._values[field.index] = field.codec.wrap(plain, None)
        return self.outcome(result, written)

    def returns(self) -> str:
        return f"_troupe.Pending[{super().returns()}]" if self.info["side"] == "server" else super().returns()
