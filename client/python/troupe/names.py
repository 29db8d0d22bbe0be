"""Python's names for what C declares, and words from its metadata."""

import difflib
import keyword
import re
from collections.abc import Iterable

Metadata = Iterable[tuple[str, str]]

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def _usable(name: str) -> str:
    """Keywords are taken, and so are names that begin with an underscore."""
    return name.lstrip("_") + "_" if keyword.iskeyword(name) or name.startswith("_") or name == "self" else name


def member_name(declared: str) -> str:
    """HasValue is has_value."""
    return _usable(_WORD_BOUNDARY.sub("_", declared).lower())


def entry_name(declared: str) -> str:
    """PingPong is PING_PONG."""
    name = re.sub(r"\W", "_", _WORD_BOUNDARY.sub("_", declared)).upper().strip("_")
    return name if name.isidentifier() else f"N_{name}"


def type_name(declared: str) -> str:
    """tr_player_state is PlayerState, and a game's own names stay as they are."""
    return "".join(map(str.capitalize, declared.split("_")[1:])) if declared.startswith("tr_") else _usable(declared)


def spaced(name: str) -> str:
    return _WORD_BOUNDARY.sub(" ", name)


def find_meta(meta: Metadata, key: str) -> str | None:
    return next((value for name, value in meta if name.lower() == key.lower()), None)


def is_internal(meta: Metadata) -> bool:
    return find_meta(meta, "BlueprintInternalUseOnly") is not None


def hint(misspelt: str, names: Iterable[str]) -> str:
    near = difflib.get_close_matches(misspelt, list(names), n=1)
    return f"; did you mean {near[0]}?" if near else ""


def plain_names(text: str) -> str:
    """Annotations name their modules as a stub imports them, which people need not read."""
    return text.replace("_troupe.", "").replace("_abc.", "")
