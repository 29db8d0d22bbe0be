"""`troupe schema` on games built as a user builds them, and the examples of the manual."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TROUPE_BUILD", "build")
MANUAL = (ROOT / "docs/game/reflection.md").read_text()
TOUR, TOUR_OUTPUT, BAG_H, BAG_C = re.findall(r"```(?:c|text)\n(.*?)```", MANUAL, re.S)
CC = ["cc", "-Wall", "-Wextra", "-Werror", f"-I{BUILD}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]

DOOR = """#include <troupe/server.h>
TENUM() typedef enum Lock { LOCK_NONE, LOCK_CODE } Lock;
TSTRUCT() typedef struct Visit { TPROPERTY() int32_t seconds; } Visit;
/** Opens and shuts. */
TCLASS() typedef struct Door {
    tr_actor base;
    TPROPERTY(Replicated, Default=LOCK_CODE, Category="Locks|Doors", Keywords="bolt") Lock lock;
    TPROPERTY(Replicated) int32_t code;
    TPROPERTY(Replicated) TARRAY(Visit) visits;
    TPROPERTY() int32_t secret;
} Door;
TFUNCTION(Client) void Door_Chime(Door *self, int32_t times);
"""
GROWN = (DOOR.replace("LOCK_NONE,", "LOCK_NONE, LOCK_BAR,").replace("int32_t code", "int16_t code")
         .replace("int32_t secret", "float secret; TPROPERTY(Replicated) bool open"))
BROKEN = (DOOR.replace("int32_t seconds", "tr_string seconds").replace("(Replicated) int32_t code", "() int32_t code")
          .replace("int32_t times", "int32_t loudness"))


def build_game(folder, name, header, source=""):
    folder = folder / name
    folder.mkdir()
    (folder / f"{name}.h").write_text("#pragma once\n" + header)
    (folder / f"{name}.c").write_text(source)
    subprocess.run([BUILD / "bin/troupe-gen", "--out", ".", f"{name}.h"], cwd=folder, check=True)
    subprocess.run([*CC, "-shared", "-fPIC", "-I.", *folder.glob("*.c"), "-o", f"../{name}.so", "-ltroupe",
                    "-ltroupe-reflect"], cwd=folder, check=True)


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    for name, header in {"door": DOOR, "grown": GROWN, "broken": BROKEN}.items():
        build_game(folder, name, header)
    return folder


@pytest.fixture
def schema(games):
    def run(*args, status=0):
        done = subprocess.run([BUILD / "bin/troupe", "schema", *args], cwd=games, capture_output=True, text=True,
                              timeout=60)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr
    return run


def test_the_manuals_tour_prints_what_it_says(tmp_path):
    subprocess.run([*CC, "-xc", "-", "-o", tmp_path / "tour", "-ltroupe-reflect"], input=TOUR, text=True, check=True)
    assert subprocess.check_output(tmp_path / "tour", text=True) == TOUR_OUTPUT


def test_the_manuals_wildcard_function_loads(games, schema):
    build_game(games, "bag", BAG_H, BAG_C)
    assert "Bag.Count(items: array<any>, item: any) -> int32" in schema("bag.so", "--category", "bag")


def test_a_list_holds_the_games_own_types_unless_asked_for_all(schema):
    assert schema("door.so").split() == "enum Lock struct Visit class Door : tr_actor".split()
    assert "tr_vec3" in schema("door.so", "--all")
    assert "Door" in [cls["name"] for cls in json.loads(schema("door.so", "--json"))["classes"]]


def test_a_search_needs_every_word_and_a_category_includes_those_under_it(schema):
    for query in (["search", "BOLT", "door"], ["--category", "locks"]):
        found = json.loads(schema("door.so", *query, "--json"))
        assert [(item["kind"], item["scope"], item["name"]) for item in found] == [("property", "Door", "lock")]
    assert schema("door.so", "search", "bolt", "window") == "Nothing matches.\n"
    assert schema("door.so", "--category", "Lock", "--json") == "[]\n"


def test_describe_shows_members_defaults_and_help(schema):
    text = schema("door.so", "describe", "Door")
    assert "Opens and shuts." in text and "lock: Lock = LOCK_CODE  [Replicated" in text
    assert "Chime(times: int32)  [Client, Reliable]" in text
    assert json.loads(schema("door.so", "Door.location", "--json"))["scope"] == "tr_actor"
    assert "did you mean code" in schema("door.so", "Door.cod", status=1)


def test_diff_passes_what_an_older_client_can_play(schema):
    assert schema("diff", "door.so", "door.so") == "Nothing would break.\n"
    report = json.loads(schema("diff", "door.so", "grown.so", "--json"))
    assert report["compatible"]
    assert {change["name"] for change in report["changes"]} == {"Door.code", "Door.open", "Lock.LOCK_BAR"}


def test_diff_names_each_break_and_fails(schema):
    text = schema("diff", "door.so", "broken.so", status=1)
    assert "BREAKS  Door.visits: seconds: string cannot be read as int32" in text
    assert "BREAKS  Door.code: removed" in text
    assert "BREAKS  Door.Chime: times" in text
    assert "int32 cannot be read as int16" in schema("diff", "grown.so", "door.so", status=1)


def test_a_file_that_is_no_game_gets_one_line(games, schema):
    (games / "notes.so").write_text("hello")
    (games / "half.so").write_bytes((games / "door.so").read_bytes()[:5000])
    causes = {"absent.so": "No such file", "notes.so": "not a shared object", "half.so": "cut short",
              "./door": "not a file", "door": "no game called",
              str(BUILD / "lib/libtroupe-reflect.so"): "not a Troupe game"}
    for path, cause in causes.items():
        said = schema(path, status=1)
        assert said.count("\n") == 1 and path in said and cause in said


@pytest.mark.parametrize("args", [[], ["door.so", "search"], ["diff", "door.so"], ["door.so", "--jsno"]])
def test_wrong_usage_exits_with_2(schema, args):
    assert "--help" in schema(*args, status=2)
