from contextlib import ExitStack, closing

import pytest

pytest.register_assert_rewrite("conformance", "harness")

from harness import Daemon  # noqa: E402
from postgresql import Postgresql  # noqa: E402


def starter(tmp_path_factory):
    with ExitStack() as daemons:
        def start(*flags, data=None, wait=True, **options):
            started = Daemon(data or tmp_path_factory.mktemp("data"), *flags, **options)
            daemons.enter_context(closing(started))
            return started.wait_ready() if wait else started
        yield start


@pytest.fixture
def start_daemon(tmp_path_factory):
    """start_daemon(*flags, data=None, wait=True, env=None) gives a Daemon, which is stopped after the test."""
    yield from starter(tmp_path_factory)


@pytest.fixture(scope="module")
def start_shared_daemon(tmp_path_factory):
    """The same, for a daemon that a file's tests share."""
    yield from starter(tmp_path_factory)


@pytest.fixture
def daemon(start_daemon):
    """The arena, with every setting at its default."""
    return start_daemon()


@pytest.fixture(scope="session")
def postgresql():
    with closing(Postgresql()) as server:
        yield server
