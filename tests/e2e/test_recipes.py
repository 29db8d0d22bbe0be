"""Each recipe of docs/learn/recipes.md, built and tested as the page says."""

import re

import pytest
from harness import BUILD, ROOT, TROUPE, run

RECIPES = dict(section.split("\n", 1) for section in (ROOT / "docs/learn/recipes.md").read_text().split("\n## ")[1:])


@pytest.mark.skipif(BUILD != ROOT / "build", reason="a game of the user's is built without sanitizers")
@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_builds_and_passes_its_own_test(title, tmp_path):
    files = re.findall(r"```\w+\n(?:/\*|#) (\S+).*?\n(.*?)```", RECIPES[title], re.DOTALL)
    assert [name for name, _ in files] == ["game.h", "game.c", "test_game.py"]
    game = tmp_path / "recipe"
    assert run(TROUPE, "new", game).returncode == 0
    for name, text in files:
        (game / name).write_text(text)
    made = run("make", "test", cwd=game, env={"MAKEFLAGS": "", "CFLAGS": "-O0 -Wall -Wextra -Werror"})
    assert made.returncode == 0 and "1 passed" in made.stdout, made.stdout + made.stderr
