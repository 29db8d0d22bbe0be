"""`troupe new`, and docs/learn/tutorial.md followed step by step."""

import json
import os
import re
from contextlib import ExitStack
from signal import SIGKILL

import pytest
from browser import Site, chromium, script_errors
from harness import BUILD, ROOT, TROUPE, Process, assert_fails, run, wait_for
from selenium.webdriver import ActionChains, Keys

STEPS = re.findall(r"([^\n]*)\n\n```(\w+)\n(.*?)\n```", (ROOT / "docs/learn/tutorial.md").read_text(), re.DOTALL)
SHELL = {"PATH": f"{BUILD}/bin:{os.environ['PATH']}", "MAKEFLAGS": "", "CFLAGS": "-Wall -Wextra -Werror",
         "TROUPE_LISTEN": "127.0.0.1:0", "TROUPE_ADMIN": "127.0.0.1:0"}


class Reader:
    """Does what the page says, and keeps what each command printed."""

    def __init__(self, folder, cleanup):
        self.folder, self.cleanup, self.printed, self.terminals = folder, cleanup, {}, {}

    def edit(self, instruction, text):
        verb, name = re.search(r"(Add to the end of|Replace) `(.+)`:$", instruction).groups()
        with (self.folder / name).open("w" if verb == "Replace" else "a") as file:
            file.write(f"\n{text}\n")

    def type(self, line):
        command = line.split("#")[0].strip()
        if command.startswith("cd "):
            self.folder /= command[3:]
        elif line.endswith("# leave it running"):
            self.leave_running(command)
        else:
            result = run("sh", "-c", command, cwd=self.folder, env=SHELL)
            assert result.returncode == 0, result.stdout + result.stderr
            self.printed[command] = result.stdout

    def leave_running(self, command):
        terminal = self.terminals[command] = Process("sh", "-c", command, cwd=self.folder, env=SHELL, process_group=0)
        self.cleanup.callback(terminal.close)
        self.cleanup.callback(os.killpg, terminal.process.pid, SIGKILL)
        terminal.wait_until(lambda: re.search(r"\bready\b|Serving .*/\n", terminal.stdout + terminal.stderr), command)

    def output_of(self, part):
        return next(text for command, text in self.printed.items() if part in command)


SPY_ON_DRAWING = """
    window.drawn = {};
    const fillText = CanvasRenderingContext2D.prototype.fillText;
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        drawn[text] = {y, colour: this.fillStyle};
        fillText.call(this, text, x, y);
    };"""


def see_each_other_in_two_tabs(address, folder):
    def drawn(text):
        return wait_for(lambda: browser.execute_script("return drawn[arguments[0]]", text), text)

    def south_of_lamp(text):
        drawn(text)
        return browser.execute_script("return drawn[arguments[0]].y - drawn['L switches this lamp'].y", text)

    with chromium(folder) as browser:
        browser.get(f"{address}?name=Cy")
        browser.execute_script(SPY_ON_DRAWING)
        watcher, lit_colour = browser.current_window_handle, drawn("L switches this lamp")["colour"]
        browser.switch_to.new_window("tab")
        browser.get(f"{address}?name=Di")
        browser.execute_script(SPY_ON_DRAWING)
        drawn("Cy, waves: 0")
        drawn("a gem")
        start_y = south_of_lamp("Di, waves: 0")
        ActionChains(browser).send_keys("l ").key_down(Keys.DOWN).perform()
        wait_for(lambda: south_of_lamp("Di, waves: 1") > start_y + 160, "Di to walk further than prediction runs ahead")

        browser.switch_to.window(watcher)
        wait_for(lambda: south_of_lamp("Di, waves: 1") > start_y + 40, "Cy to see that")
        wait_for(lambda: drawn("L switches this lamp")["colour"] != lit_colour, "the lamp to go out")


@pytest.mark.skipif(BUILD != ROOT / "build", reason="a game of the user's is built without sanitizers")
def test_the_tutorial_leads_to_two_players_who_see_each_other_and_the_lamp(tmp_path):
    with ExitStack() as cleanup:
        reader = Reader(tmp_path, cleanup)
        for instruction, language, text in STEPS:
            if language == "sh":
                for line in text.splitlines():
                    reader.type(line)
            else:
                reader.edit(instruction, text)

        bob = [json.loads(line) for line in reader.output_of("--name Bob").splitlines()]
        assert sum(event.get("class") == "Hero" for event in bob) == 2
        ada = reader.terminals["troupe join --name Ada"]
        wait_for(lambda: "Bob" in ada.stdout and re.search(r"lit\W+true", ada.stdout), lambda: ada.stdout[:3000])
        assert re.search(r"\blit\W+true", reader.output_of("ctl get porch"))
        assert "3 passed" in reader.output_of("make test") and "gem_test passed" in reader.output_of("make test")
        assert "/#token=" in reader.output_of("make inspect")
        assert "0 mismatches" in reader.output_of("make bots")
        see_each_other_in_two_tabs(reader.terminals["make web"].stdout.split()[-1], tmp_path)


@pytest.mark.skipif(BUILD != ROOT / "build", reason="a game of the user's is built without sanitizers")
def test_the_starters_build_refuses_silent_slips_and_keeps_no_stale_data(tmp_path):
    def make():
        return run("make", "--no-print-directory", cwd=tmp_path, env=SHELL | {"CFLAGS": "-O0"})

    assert run(TROUPE, "new", tmp_path).returncode == 0
    (tmp_path / "slips.c").write_text("""#include "game.generated.h"
        bool Hero_Wave_Validate(Hero *self) { return self->waves < 9; }
        static inline void rest(const Hero *seen) { Hero *hero = seen; hero->waves = 0; }""")
    errors = [line for line in make().stderr.splitlines() if "error:" in line]
    assert any("Hero_Wave_Validate" in line for line in errors) and any("const" in line for line in errors), errors

    (tmp_path / "slips.c").unlink()
    for name in ("graphs/old.graph.json", "levels/cave.json"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("{}")
    assert make().returncode == 0
    (tmp_path / "graphs/old.graph.json").rename(tmp_path / "graphs/new.graph.json")
    assert make().returncode == 0
    copies = {str(path.relative_to(tmp_path / "build")) for path in (tmp_path / "build").rglob("*.json")}
    assert copies == {"level.json", "levels/cave.json", f"{tmp_path.name}.graphs/new.graph.json"}


def cave(vault_class):
    """A Tiled map, with a wall from 2 m to 3 m east of the start."""
    things = [{"id": 1, "type": "tr_player_start", "point": True, "x": 16, "y": 8},
              {"id": 2, "type": vault_class, "point": True, "x": 0, "y": 80}]
    return json.dumps({"type": "map", "orientation": "orthogonal", "tilewidth": 16, "tileheight": 16,
                       "tilesets": [{"firstgid": 1, "name": "set", "tilewidth": 16, "tileheight": 16}],
                       "layers": [{"type": "tilelayer", "name": "collision", "width": 4, "height": 1,
                                   "data": [0, 0, 0, 1]}, {"type": "objectgroup", "objects": things}]})


IS_DRAWN_EAST_AT_M = """
    const canvas = document.querySelector("canvas"), x = canvas.width / 2 + arguments[0] * 40;
    return canvas.getContext("2d").getImageData(x - 2, canvas.height / 2, 5, 1).data.some(Boolean);"""


@pytest.mark.skipif(BUILD != ROOT / "build", reason="a game of the user's is built without sanitizers")
def test_the_starter_imports_a_map_and_its_page_draws_that_and_stays_one_player(start_daemon, tmp_path):
    def make():
        return run("make", "--no-print-directory", cwd=tmp_path, env=SHELL | {"CFLAGS": "-O0"})

    assert run(TROUPE, "new", tmp_path).returncode == 0
    source, level = tmp_path / "levels/cave.tmj", tmp_path / "levels/cave.json"
    source.parent.mkdir()
    source.write_text(cave("Gem"))
    by_hand = run(TROUPE, "level", "import", source, "--out", tmp_path / "level.json")
    assert "also keeps 3 actors that were written into it by hand" in by_hand.stdout
    assert "levels/cave.json: 3 actors, 1 mesh" in make().stdout and "import" not in make().stdout
    assert len(list((tmp_path / "build/level.meshes").iterdir())) == 1

    whole = level.read_text()
    source.write_text(cave("Gme"))
    os.utime(level, (0, 0))
    assert re.search(r"levels/cave.json would not load: .*did you mean Gem", make().stderr)
    assert level.read_text() == whole

    daemon = start_daemon("--game", tmp_path / f"build/{tmp_path.name}.so", "--web", "127.0.0.1:0",
                          "--level", tmp_path / "build/levels/cave.json")
    site = daemon.adopt(Site(daemon.data, tmp_path / "web"))
    with chromium(tmp_path) as browser:
        def visit(query=""):
            browser.get(site.address + query)
            wait_for(lambda: browser.execute_script(IS_DRAWN_EAST_AT_M, 2), "the wall")
            return {client["id"] for client in daemon.api("GET", "/v1/clients")["clients"]}

        first = visit()
        assert not browser.execute_script(IS_DRAWN_EAST_AT_M, 1.5)
        assert len(first) == 1 and visit() == first
        assert "7" in visit("?id=7") and script_errors(browser) == []


def test_new_names_the_game_after_its_folder_and_replaces_nothing(tmp_path):
    folder = tmp_path / "my games/cave-2"
    assert run(TROUPE, "new", f"{folder}/").returncode == 0
    assert "NAME := cave-2\n" in (folder / "Makefile").read_text()
    (folder / "Makefile").unlink()
    (folder / "game.c").write_text("mine")
    assert_fails(run(TROUPE, "new", ".", cwd=folder), 1, "exists already")
    assert (folder / "game.c").read_text() == "mine" and not (folder / "Makefile").exists()


@pytest.mark.parametrize("words", [[], ["a", "b"], ["my game"], ["$(x)"], [".hidden"], [""]])
def test_new_refuses_what_make_could_not_build(tmp_path, words):
    assert_fails(run(TROUPE, "new", *words, cwd=tmp_path), 2, "troupe new --help")
    assert not list(tmp_path.iterdir())
