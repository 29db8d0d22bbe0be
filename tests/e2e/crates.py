"""What the admin API's tests share. The game is tests/server/admin/crates."""

from harness import game, wait_for

CRATES = ("--game", game("crates"))
WORLD = "/v1/worlds/main"
ACTORS = f"{WORLD}/actors"


def spawn(daemon, cls, **props):
    return daemon.api("POST", ACTORS, {"class": cls, "props": props})["id"]


def props_of(daemon, actor):
    return daemon.api("GET", f"{ACTORS}/{actor}")["props"]


def patch(daemon, actor, **props):
    daemon.api("PATCH", f"{ACTORS}/{actor}", {"props": props})


def wait_ticks(daemon, count=2):
    goal = daemon.api("GET", "/v1/status")["tick"] + count
    wait_for(lambda: daemon.api("GET", "/v1/status")["tick"] >= goal, "ticks")
