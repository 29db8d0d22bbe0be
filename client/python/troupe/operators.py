"""ScriptOperator and ScriptMethod, which lift a static function onto the struct that it takes first."""

from __future__ import annotations

import re
import types
from typing import Any

from . import names
from .codecs import NO_FIT, StructCodec
from .functions import Function
from .objects import StructBase

_COMPUTING = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "%": "mod", "&": "and", "|": "or", "^": "xor",
              ">>": "rshift", "<<": "lshift"}
_COMPARING = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_ASSIGNING = {f"{sign}=": f"i{word}" for sign, word in _COMPUTING.items()}
_UNARY = {"bool": "bool", "neg": "neg"}
_WORDS = _COMPUTING | _COMPARING | _ASSIGNING | _UNARY
# With a number, these mean the same either way round: 2 * v is v * 2.
_COMMUTING = ("+", "*", "&", "|", "^")


class Lifted:
    """The functions behind one method or operator of a struct."""

    def __init__(self, name: str) -> None:
        self.__name__ = name
        self.overloads: list[Function] = []
        self.writing_back: set[Function] = set()

    def add(self, function: Function, writes_back: bool) -> None:
        self.overloads.append(function)
        if writes_back:
            self.writing_back.add(function)
        lines = (f"{self.signature(each)}  {each.tooltip}".rstrip() for each in self.overloads)
        self.__doc__ = names.plain_names("\n".join(lines))

    def signature(self, function: Function) -> str:
        return f"{self.__name__}({', '.join(['self', *function.declared_inputs(1)])}) -> {self.returns(function)}"

    def returns(self, function: Function) -> str:
        return "None" if function in self.writing_back else function.returns()

    def __get__(self, holder: StructBase | None, owner: type | None = None) -> Any:
        return self if holder is None else types.MethodType(self, holder)

    def __call__(self, holder: StructBase, /, *args: Any, **kwargs: Any) -> Any:
        candidates = self.overloads if len(self.overloads) == 1 else self.suited(holder, args, kwargs)
        if not candidates:
            raise TypeError(f"no overload takes these arguments:\n{self.__doc__}")
        return self.run(candidates, holder, args, kwargs)

    def suited(self, holder: StructBase, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Function]:
        """The overloads that take these types: the closest first, and then as they were declared."""
        fits = {function: _fit(function, (holder, *args), kwargs) for function in self.overloads}
        return sorted((function for function, fit in fits.items() if fit), key=lambda function: -fits[function])

    def run(self, candidates: list[Function], holder: StructBase, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A number that is too large for one overload may suit the next."""
        function, *others = candidates
        try:
            result = function(holder, *args, **kwargs)
        except ValueError:
            if not others:
                raise
            return self.run(others, holder, args, kwargs)
        if function not in self.writing_back:
            return result
        holder._values = (result[0] if isinstance(result, tuple) else result)._values
        return None


def _fit(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> int:
    try:
        fits = [param.codec.fit(value) for param, value in zip(function.inputs, function.bind(args, kwargs))]
    except TypeError:
        return NO_FIT
    return NO_FIT if NO_FIT in fits else sum(fits)


class Operator(Lifted):
    """An operator of two operands. One that no overload takes is left to Python, which raises TypeError."""

    def returns(self, function: Function) -> str:
        return function.returns()

    def __call__(self, holder: StructBase, other: object, /) -> Any:  # type: ignore[override]
        candidates = [function for function in self.overloads if function.params[1].codec.fit(other)]
        if len(candidates) > 1:
            candidates = self.suited(holder, (other,), {})
        if not candidates:
            return self.fall_back(holder, other)
        result = self.run(candidates, holder, (other,), {})
        return holder if self.writing_back else result

    def fall_back(self, holder: StructBase, other: object) -> Any:
        if self.__name__ == "__eq__":
            return StructBase.__eq__(holder, other)
        return object.__ne__(holder, other) if self.__name__ == "__ne__" else NotImplemented


def _add(struct: type[StructBase], kind: type[Lifted], name: str, function: Function, writes_back: bool) -> None:
    if not isinstance(vars(struct).get(name), Lifted):
        setattr(struct, name, kind(name))
    vars(struct)[name].add(function, writes_back)


def _add_operator(struct: type[StructBase], sign: str, function: Function) -> None:
    _add(struct, Lifted if sign in _UNARY else Operator, f"__{_WORDS[sign]}__", function, sign in _ASSIGNING)
    if sign in _COMMUTING and function.params[1].info["type"]["kind"] in ("int", "float"):
        _add(struct, Operator, f"__r{_WORDS[sign]}__", function, False)


def lift(function: Function) -> None:
    """troupe-gen has checked the signature."""
    first = function.params[0].codec if function.params else None
    if not isinstance(first, StructCodec):
        return
    meta = function.info["meta"]
    for sign in re.findall(r"[^;\s]+", names.find_meta(meta, "ScriptOperator") or ""):
        _add_operator(first.cls, sign, function)

    method = names.find_meta(meta, "ScriptMethod")
    if method is not None:
        writes_back = names.find_meta(meta, "ScriptMethodSelfReturn") is not None
        _add(first.cls, Lifted, names.member_name(method) or function.__name__, function, writes_back)
