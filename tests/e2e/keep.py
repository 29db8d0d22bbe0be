"""The keep game, through the admin API."""

from guild import Hall
from harness import game

KEEP = ("--game", game("keep"), "--set", "save.interval=0")


def keep(daemon, world="main"):
    return Hall(daemon, world, "Keep")


def hero(daemon, client):
    return daemon.api("GET", f"/v1/players/{client}")["props"]


def replica(player):
    """Its own data, once it has come."""
    spawn = player.expect("spawn", lambda event: event["class"] in ("Hero", "Champion"))
    return player.actors[spawn["id"]]["props"]


def leave(daemon, player):
    """Returns once the daemon has committed the player and let go of it."""
    held = daemon.api("GET", "/v1/status")["player_store"]["held"]
    player.process.stdin.close()
    player.stop()
    daemon.wait_until(lambda: daemon.api("GET", "/v1/status")["player_store"]["held"] < held, "the release")


def refusal(daemon, client):
    player = daemon.join("--client-id", client, wait=False)
    assert player.wait() != 0
    assert not player.find("ready")
    return player.stderr


def save(daemon):
    daemon.api("POST", "/v1/worlds/main/save")


def crash(daemon):
    daemon.process.kill()
    daemon.wait()
