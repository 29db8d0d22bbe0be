"""The subcommands of `troupe` that run in Python."""

import argparse
import os
import sys
from pathlib import Path

from . import _native, stubs
from .catalogue import load
from .client import connect
from .errors import Error
from .runner import GAME_MODULE, Runner


def write_stubs(words: list[str]) -> int:
    parser = argparse.ArgumentParser("troupe stubs", description="Describes a game's types to editors and to mypy.")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("game", nargs="?", metavar="GAME.so", help="the game's module")
    source.add_argument("--data", metavar="DIR", help="join this running server for a moment, and use its schema")
    parser.add_argument("--out", metavar="FILE", type=Path, default=f"{GAME_MODULE}.pyi", help="(%(default)s)")
    options = parser.parse_args(words)

    if options.game:
        game = load(options.game)
    else:
        with connect(options.data) as client:
            game = client.game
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
