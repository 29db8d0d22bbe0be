"""For the tests of saves and replays: the games in tests/server/storage, and short ways to change their actors."""

import resource

from harness import ROOT, game

STORAGE = ROOT / "tests/server/storage"
VAULT, VAULT2 = ("--game", game("vault")), ("--game", game("vault2"))
LEVEL = ("--level", STORAGE / "vault/keep.json")
WORLD = "/v1/worlds/main"


def spawn(daemon, class_, **props):
    return daemon.api("POST", f"{WORLD}/actors", {"class": class_, "props": props})["id"]


def patch(daemon, actor, **props):
    daemon.api("PATCH", f"{WORLD}/actors/{actor}", {"props": props})


def call(daemon, actor, function, **args):
    return daemon.api("POST", f"{WORLD}/actors/{actor}/call/{function}", {"args": args})["result"]


def get(daemon, actor):
    return daemon.api("GET", f"{WORLD}/actors/{actor}")


def actors(daemon, class_=""):
    found, after = [], ""
    while after is not None:
        page = daemon.api("GET", f"{WORLD}/actors?class={class_}&limit=10000&after={after}")
        found, after = found + page["actors"], page["next"]
    return found


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 0x10
    path.write_bytes(data)
