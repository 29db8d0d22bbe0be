"""The subcommands of `troupe` that run in Python."""

import argparse
import json
import os
import sys
from pathlib import Path

from . import _native, stubs
from .catalogue import CORE, Catalogue, Game, load
from .client import connect
from .errors import Error
from .runner import GAME_MODULE, Runner
from .server import admin_request


def running_game(data: Path) -> Game:
    """The types that a client of the server has, with the documentation that its admin API gives."""
    with connect(data) as client:
        address = json.loads((data / "server.json").read_text())["admin"]
        documented = None
        try:
            documented = admin_request(data, address, "GET", "/v1/schema") if address else None
        except (Error, OSError) as error:
            print(f"troupe: the admin API did not answer, so the stub has no documentation: {error}", file=sys.stderr)
        return Catalogue(client._connection.keep_schema(), GAME_MODULE, CORE, documented=documented).game


def write_stubs(words: list[str]) -> int:
    parser = argparse.ArgumentParser("troupe stubs", description="Describes a game's types to editors and to mypy.")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("game", nargs="?", metavar="GAME.so", help="the game's module")
    source.add_argument("--data", metavar="DIR", help="join this running server for a moment, and use its schema")
    parser.add_argument("--out", metavar="FILE", type=Path, default=f"{GAME_MODULE}.pyi", help="(%(default)s)")
    options = parser.parse_args(words)

    game = load(options.game) if options.game else running_game(Path(options.data))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text(stubs.game_stub(game), encoding="utf-8")
    return 0


def run_bots(words: list[str]) -> int:
    return _native.run_bots(tuple(map(os.fsencode, words)), Runner)


def main(words: list[str]) -> int:
    command = {"bots": run_bots, "stubs": write_stubs}.get(words[0]) if words else None
    if not command:
        print("Usage: python3 -m troupe bots|stubs [OPTION]...", file=sys.stderr)
        return 2
    try:
        return command(words[1:])
    except (Error, OSError) as error:
        print(f"troupe: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
