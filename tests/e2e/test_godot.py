"""The Godot add-on in a real Godot, against real daemons. `make test-clients` runs this, and names Godot in GODOT."""

import json
import os
import re
import shutil
import zipfile

import pytest
from conformance import GALLERY, check_program
from harness import BUILD, ROOT, Process, game, run

GODOT = os.environ.get("GODOT")
pytestmark = pytest.mark.skipif(not GODOT, reason="make test-clients runs it")

SCRIPTS = ROOT / "tests/clients/godot"
LIBRARIES = BUILD / "clients/godot/addons/troupe/bin"
CHECKS = re.findall(r"^func (test_\w+)", (SCRIPTS / "checks.gd").read_text(), re.M)


class Project:
    """A Godot project with the add-on's archive unpacked into it, and settings and user files of its own."""

    def __init__(self, folder, *sources):
        self.folder = folder / "project"
        self.env = {name: str(folder / name) for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")}
        for source in sources:
            shutil.copytree(source, self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("addons", ".godot"))
        archive = max(BUILD.glob("clients/troupe-godot-*.zip"), key=os.path.getmtime)
        zipfile.ZipFile(archive).extractall(self.folder)

    def open_in_editor(self):
        """The editor crashes as it quits, if it found an extension only on the way. So it is told of this one."""
        (self.folder / ".godot").mkdir()
        (self.folder / ".godot/extension_list.cfg").write_text("res://addons/troupe/troupe.gdextension\n")
        result = run(GODOT, "--headless", "--path", self.folder, "--import", env=self.env, timeout=600)
        assert result.returncode == 0 and "ERROR" not in result.stderr, result.stderr
        return self

    def command(self, script, *words):
        return (GODOT, "--headless", "--path", self.folder, "--script", script, "--", *words)

    def play(self, script, *words):
        result = run(*self.command(script, *words), env=self.env, timeout=180)
        assert_passed(result.stdout + result.stderr)
        assert result.returncode == 0
        return result.stdout


def assert_passed(output):
    assert "\npassed\n" in output and "leaked" not in output and "still in use" not in output, output


def manual_scripts():
    return re.findall(r"```gdscript\n(# (\w+\.gd)\n.*?)```", (ROOT / "docs/clients/godot.md").read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With the manual's scripts, and a library that has the gallery's movement step."""
    made = Project(tmp_path_factory.mktemp("godot"), SCRIPTS)
    shutil.copytree(BUILD / "tests/godot/bin", made.folder / "addons/troupe/bin", dirs_exist_ok=True)
    for text, name in manual_scripts():
        (made.folder / name).write_text(text)
    return made.open_in_editor()


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("godot"), SCRIPTS, ROOT / "examples/godot").open_in_editor()


def test_gdscript_conforms(project, start_daemon):
    assert_passed(check_program(start_daemon, *project.command("conformance.gd"), env=project.env))


@pytest.mark.parametrize("check", CHECKS)
def test_the_add_on(project, start_daemon, check):
    project.play("checks.gd", check, start_daemon(*GALLERY).data)


def test_the_level_is_drawn_and_its_meshes_are_cached(project, start_daemon):
    project.play("checks.gd", "level_is_drawn_and_its_meshes_are_cached", start_daemon("--game", game("hills")).data)


def test_level_shapes_lie_where_their_actors_do(project, start_daemon):
    project.play("checks.gd", "level_shapes_lie_where_their_actors_do", start_daemon("--set", "game.robots=0").data)


def test_placed_actors_are_turned_and_hidden(project, start_daemon, tmp_path):
    tilted = {"location": {"x": 1, "y": 2, "z": 3}, "rotation": {"yaw": 40, "pitch": 20, "roll": 70}}
    (tmp_path / "level.json").write_text(json.dumps({"actors": [{"class": "Bust", "props": tilted}]}))
    daemon = start_daemon(*GALLERY, "--level", tmp_path / "level.json")
    command = project.command("checks.gd", "placed_actors_are_turned_and_hidden", daemon.data)
    godot = daemon.adopt(Process(*command, env=project.env))
    [pawn] = godot.wait_until(lambda: re.findall(r"report: hide (.*)\n", daemon.stderr), "the pawn's id")
    daemon.api("PATCH", f"/v1/worlds/main/actors/{pawn}", {"props": {"hidden": True}})
    godot.wait()
    assert_passed(godot.stdout + godot.stderr)


def test_the_manual_leads_to_a_moving_player(project, start_daemon):
    data = project.folder.parent / "mygame/troupe-data"
    data.mkdir(parents=True)
    start_daemon("--game", game("starter"), "--level", ROOT / "examples/starter/level.json", data=data)
    assert "Wave number 1" in project.play("manual.gd", data)


def test_the_arena_plays_and_its_bolts_are_predicted(example, start_daemon):
    example.play("arena.gd", start_daemon("--set", "game.robots=0").data)


def test_the_libraries_export_one_name_and_need_only_the_system():
    linux = run("objdump", "-pT", *LIBRARIES.glob("*.so")).stdout
    assert set(re.findall(r"NEEDED +(\w+)", linux)) <= {"libc", "libm", "ld"}
    assert re.findall(r" g +DF \.text.* (\w+)$", linux, re.M) == ["troupe_godot_open"]
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", linux))) <= 28, "Godot itself runs on glibc 2.28"
    windows = run("x86_64-w64-mingw32-objdump", "-p", *LIBRARIES.glob("*.dll")).stdout
    assert set(re.findall(r"DLL Name: (\w+)", windows)) <= {"KERNEL32", "msvcrt", "WS2_32", "ADVAPI32"}
    assert re.findall(r"^\t\[ *\d+\] (\w+)$", windows, re.M) == ["troupe_godot_open"]
