"""troupe-gen as a game's build runs it."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("TROUPE_BUILD", "build")
MANUAL = (ROOT / "docs/game/markup.md").read_text()
DOOR_H, DOOR_C = re.findall(r"```c\n(.*?)```", MANUAL, re.S)[:2]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-fsyntax-only", "-I.", f"-I{BUILD}/include"]
KEY_H = """#pragma once
#include <troupe/server.h>
TCLASS() typedef struct Key { tr_actor base; TPROPERTY(Replicated) TREF(Door) opens; } Key;
TFUNCTION(BlueprintPure) bool Door_Fits(const Door *self, const Key *key);
""".replace("TCLASS", '#include "door.h"\nTCLASS')


@pytest.fixture(autouse=True)
def game_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("door.h").write_text(DOOR_H)
    Path("door.c").write_text(DOOR_C)
    Path("key.h").write_text(KEY_H)


def gen(*args, status=0, tool=BUILD / "bin/troupe-gen"):
    done = subprocess.run([tool, *args], capture_output=True, text=True, timeout=60)
    assert done.returncode == status, done.stderr
    return done


def contents(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir()}


def test_the_manuals_door_compiles_without_warnings():
    gen("--out", "gen", "door.h", "key.h")
    gen("--client", "--out", "gen", "door.h", "key.h")
    subprocess.run(["cc", "-std=c11", *STRICT, "-Igen", "door.c", *Path("gen").glob("*.c")], check=True)


@pytest.mark.skipif(not shutil.which("c++"), reason="no C++ compiler")
def test_a_client_header_compiles_as_cpp():
    gen("--client", "--out", "gen", "door.h")
    subprocess.run(["c++", *STRICT, "-xc++", "-include", "gen/door.client.h", os.devnull], check=True)


def test_the_manual_lists_every_specifier():
    assert gen("--specifiers").stdout in MANUAL


def test_the_order_of_headers_leaves_no_trace():
    gen("--out", "a", "door.h", "key.h")
    gen("--out", "b", "key.h", "door.h", "door.h")
    assert contents("a") == contents("b")


def test_only_files_that_change_are_rewritten():
    gen("--out", "gen", "door.h", "key.h")
    for path in Path("gen").iterdir():
        os.utime(path, (1, 1))
    Path("key.h").write_text(KEY_H.replace("(Replicated)", "(Replicated, SaveGame)"))
    gen("--out", "gen", "door.h", "key.h")
    assert [path.name for path in Path("gen").iterdir() if path.stat().st_mtime != 1] == ["troupe.module.c"]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_header_from_another_system_reads_the_same(ending):
    gen("--out", "a", "door.h")
    Path("door.h").write_bytes(DOOR_H.replace("\n", ending).encode("utf-8-sig"))
    gen("--out", "b", "door.h")
    assert contents("a") == contents("b")


def test_an_error_has_its_place_and_writes_nothing():
    Path("bad.h").write_text("#include <troupe/server.h>\n\nTCLASS(NetDormancy=DormantAl)\n"
                             "typedef struct Bad { tr_actor base; } Bad;\n")
    said = gen("--out", "gen", "bad.h", status=1).stderr
    assert said == "bad.h:3:20: error: tr_dormancy has no entry DormantAl; did you mean DormantAll?\n"
    assert not Path("gen").exists()


@pytest.mark.parametrize("specifiers", ["AlwaysRelevant, OnlyRelevantToOwner", "NetCullDistance=-1",
                                        "NetUpdateFrequency=1, MinNetUpdateFrequency=2"])
def test_impossible_network_settings_are_refused(specifiers):
    Path("door.h").write_text(re.sub(r"TCLASS\(.*\)", f"TCLASS({specifiers})", DOOR_H))
    assert re.match(r"door.h:\d+:\d+: error: ", gen("--out", "gen", "door.h", status=1).stderr)


def test_a_marked_header_left_off_the_command_line_is_named():
    assert "Door is marked in door.h; give that header" in gen("--out", "gen", "key.h", status=1).stderr


def test_bad_files_and_flags_name_their_cause():
    Path("wide.h").write_bytes(DOOR_H.encode("utf-16"))
    assert "save it as UTF-8" in gen("--out", "gen", "wide.h", status=1).stderr
    assert "cannot read absent.h" in gen("--out", "gen", "absent.h", status=1).stderr
    assert "cannot write door.c/" in gen("--out", "door.c", "door.h", status=1).stderr
    assert "--out" in gen("door.h", status=2).stderr
    assert "--fast" in gen("--fast", status=2).stderr


def test_it_finds_troupes_headers_from_any_prefix():
    shutil.copytree(BUILD / "include", "a prefix/include")
    os.mkdir("a prefix/bin")
    shutil.copy(BUILD / "bin/troupe-gen", "a prefix/bin")
    gen("--out", "gen", "--depfile", "gen.d", "door.h", tool="a prefix/bin/troupe-gen")
    assert "a\\ prefix/include/troupe/actor.h" in Path("gen.d").read_text()


def test_a_plain_object_cannot_replicate(tmp_path):
    header = tmp_path / "quest.h"
    header.write_text("#include <troupe/server.h>\n"
                      "TCLASS() typedef struct Quest { tr_object base; TPROPERTY(Replicated) int32_t step; } Quest;\n")
    result = subprocess.run([BUILD / "bin/troupe-gen", "--out", tmp_path / "gen", header],
                            capture_output=True, text=True)
    assert result.returncode == 1 and "quest.h:2:" in result.stderr and "Quest is a plain object" in result.stderr


ORDINARY_C = """#include <troupe/server.h>
#define BIT(n) (1u << (n))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SUM 1 + 2
static const char *const seasons[] = {"dry", "wet", "cold"};
TENUM() typedef enum Perk { PERK_FAST = BIT(0), PERK_TOUGH = BIT(LARGER(1, 3)), PERK_ALL = (uint8_t)0xff } Perk;
TSTRUCT() typedef struct { TPROPERTY() unsigned short int x; TPROPERTY() long long int y; } P, *PP;
typedef signed Row[2], Grid[SUM * 2][3];
typedef TARRAY(P) Path;
TCLASS() typedef struct Unit {
    tr_actor base;
    TPROPERTY(Replicated) Perk perk;
    TPROPERTY(Replicated) Row rows[4];
    TPROPERTY(Replicated) Grid grid;
    TPROPERTY(Replicated) Path path;
    TPROPERTY(Replicated) uint8_t bytes[sizeof(uint32_t) + sizeof(P) + sizeof(tr_vec3) + sizeof "ab"];
    TPROPERTY(Replicated) float rain[COUNT(seasons)];
} Unit, *UnitPointer;
TFUNCTION(BlueprintNativeEvent) void Unit_Aim(UnitPointer self, PP out, const Path *path);
"""


@pytest.mark.parametrize("mode", [[], ["--client"]])
def test_ordinary_c_is_read_as_the_compiler_reads_it(tmp_path, mode):
    (tmp_path / "unit.h").write_text(ORDINARY_C)
    subprocess.run([BUILD / "bin/troupe-gen", *mode, "--out", ".", "unit.h"], cwd=tmp_path, check=True)
    subprocess.run(["cc", *STRICT, *tmp_path.glob("*.*.c")], cwd=tmp_path, check=True)
    written = "".join(path.read_text() for path in tmp_path.glob("*.*.[ch]"))
    for spelling in "uint16", "int64", "int32[4][2]", "int32[5][3]", "array<P>", "uint8[35]", "float[3]":
        assert f'"{spelling}"' in written
    assert not mode or "PERK_TOUGH = 8," in written


ASK = """#include "quiz.client.h"
int main(void) {
    const tr_function *ask = tr_registry_find_function(tr_module_registry(quiz_client_module(), NULL), "Quiz.Ask");
    return ask->thunk(&(tr_call){.function = ask}) != TR_ERR_NOT_FOUND;
}
"""


def test_a_clients_missing_handler_does_not_answer_ok(tmp_path):
    (tmp_path / "quiz.h").write_text("#include <troupe/server.h>\n"
                                     "TCLASS() typedef struct Quiz { tr_actor base; } Quiz;\n"
                                     "TFUNCTION(Client) int32_t Quiz_Ask(Quiz *self);\n")
    (tmp_path / "ask.c").write_text(ASK)
    subprocess.run([BUILD / "bin/troupe-gen", "--client", "--out", ".", "quiz.h"], cwd=tmp_path, check=True)
    subprocess.run(["cc", f"-I{BUILD}/include", "ask.c", "quiz.client.c", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib",
                    "-ltroupe-client", "-ltroupe-reflect", "-o", "ask"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "ask"]).returncode == 0
