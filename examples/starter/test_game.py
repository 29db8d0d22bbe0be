"""`make test` plays the game, on a real server with real clients."""

import os
import subprocess
import time

import pytest
import troupe


@pytest.fixture
def server(tmp_path):
    """A server of the test's own, on free ports. Gives its data folder, which is all that a client needs."""
    flags = ["--game", os.environ["GAME"], "--data", tmp_path, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"]
    with subprocess.Popen(["trouped", *flags]) as daemon:
        try:
            while not (tmp_path / "server.json").exists():
                assert daemon.poll() is None, "trouped did not start"
                time.sleep(0.01)
            yield tmp_path
        finally:
            daemon.terminate()


def test_a_wave_is_seen_by_another_player(server):
    with troupe.connect(server) as ada, troupe.connect(server) as bob:
        hero = bob.until(lambda: bob.find(ada.pawn.id)).result()
        assert ada.pawn.wave().result() == 1
        bob.until(lambda: hero.waves == 1).result()
