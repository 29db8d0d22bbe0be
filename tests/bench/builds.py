"""Builds what the benchmark runs: this tree, and an earlier commit to run beside it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
GAMES = {"bench": "tests/bench/game", "tumble": "tests/bench/tumble", "room": "tests/bench/room"}


def make(tree: Path, *arguments: str) -> None:
    # An outer make's job server does not reach this far.
    environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MAKELEVEL")}
    subprocess.run(["make", "-s", "-C", str(tree), *arguments], stdout=sys.stderr, env=environment, check=True)


def build_this_tree() -> None:
    if not {0, 1} <= os.sched_getaffinity(0):
        sys.exit("the benchmark needs CPUs 0 and 1")
    make(ROOT, "bench-programs")


def can_shed(build: Path) -> bool:
    """An earlier commit may not know the setting."""
    return (build.parent / "server/host/load_shedding.c").exists()


def check_out(revision: str) -> Path:
    found = subprocess.run(["git", "-C", str(ROOT), "rev-parse", "--verify", "--quiet", "--end-of-options",
                            f"{revision}^{{commit}}"], stdout=subprocess.PIPE, text=True)
    if found.returncode != 0:
        sys.exit(f"{revision} is not a commit of this repository")
    commit = found.stdout.strip()
    tree = BUILD / "bench/commits" / commit
    if not tree.exists():
        partial = tree.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        archive = subprocess.run(["git", "-C", str(ROOT), "archive", commit], stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", str(partial)], input=archive.stdout, check=True)
        partial.rename(tree)
    return tree


def build_commit(revision: str) -> Path:
    """Gives the commit's build folder, which is kept for the next run. It gets the games that it did not have yet."""
    tree = check_out(revision)
    for folder in GAMES.values():
        if not (tree / folder).exists():
            shutil.copytree(ROOT / folder, tree / folder)
    make(tree, "deps-build")  # it may use a library that this tree no longer does
    make(tree, "build/bin/trouped", "build/bin/troupe", *(f"build/games/{name}.so" for name in ("arena", *GAMES)))
    return tree / "build"
