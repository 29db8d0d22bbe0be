"""Each recipe of docs/learn/recipes.md, built and tested as the page says."""

import os
import re

import pytest
from harness import BUILD, ROOT, run

INTRODUCTION, *SECTIONS = (ROOT / "docs/learn/recipes.md").read_text().split("\n## ")
RECIPES = dict(section.split("\n", 1) for section in SECTIONS)


@pytest.mark.skipif(BUILD != ROOT / "build", reason="a game of the user's is built without sanitizers")
@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_builds_and_passes_its_own_test(title, tmp_path):
    files = re.findall(r"```\w+\n(?:/\*|#) (\S+).*?\n(.*?)```", RECIPES[title], re.DOTALL)
    assert [name for name, _ in files] == ["game.h", "game.c", "test_game.py"]
    game = tmp_path / "recipe"
    start = re.search(r"```sh\n(.*)", INTRODUCTION)[1]
    assert run("sh", "-c", start, cwd=tmp_path, env={"PATH": f"{BUILD}/bin:{os.environ['PATH']}"}).returncode == 0
    for name, text in files:
        (game / name).write_text(text)
    made = run("make", "test", cwd=game, env={"MAKEFLAGS": "", "CFLAGS": "-O0 -Wall -Wextra -Werror"})
    assert made.returncode == 0 and "1 passed" in made.stdout, made.stdout + made.stderr
