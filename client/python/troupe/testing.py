"""A pytest plugin. Name it in `pytest_plugins` or with `-p troupe.testing`, and the game in `troupe_game`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from .catalogue import load
from .errors import LoadError
from .pending import NEVER_WAITED_FOR
from .runner import GAME_MODULE
from .server import Server


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("troupe_game", "The game module that Troupe's fixtures run, from the folder of this file")


def _game_path(config: pytest.Config) -> Path | None:
    named: str = config.getini("troupe_game")
    return config.rootpath / named if named else None


def pytest_configure(config: pytest.Config) -> None:
    """Before tests are collected, so that they can import the game's types."""
    # A dropped until() checks nothing. Its warning is raised in __del__, so pytest wraps it in one of its own.
    config.addinivalue_line("filterwarnings", f"error:(?s).*{NEVER_WAITED_FOR}")
    try:
        if path := _game_path(config):
            load(path, import_as=GAME_MODULE)
    except LoadError as error:
        raise pytest.UsageError(str(error)) from None


@pytest.fixture
def start_server(pytestconfig: pytest.Config,
                 tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Server]]:
    """start_server(*flags, game=None, data=None) gives a Server, which is stopped after the test."""
    with ExitStack() as servers:
        def start(*flags: object, game: Path | None = None, data: Path | None = None) -> Server:
            server = Server(game or _game_path(pytestconfig), data or tmp_path_factory.mktemp("troupe"), flags)
            servers.callback(lambda: print(server.log))  # pytest shows it if the test failed
            return servers.enter_context(server)
        yield start


@pytest.fixture
def server(start_server: Callable[..., Server]) -> Server:
    """A fresh daemon that runs the game."""
    return start_server()
