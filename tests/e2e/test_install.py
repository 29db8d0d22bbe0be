"""`make install` and `make run`, as a user meets them."""

import os
import re
import shutil
import sys
from urllib.request import urlopen

import pytest
from harness import BUILD, ROOT, Player, Process, run
from links import broken_links

pytestmark = pytest.mark.skipif(BUILD != ROOT / "build", reason="only the plain build is installed")

DOOR = """#include <troupe/server.h>
TCLASS(NetUpdateFrequency=10)
typedef struct Door {
    tr_actor base;
    TPROPERTY(Replicated) bool open;
} Door;
TFUNCTION(Server, Reliable)
void Door_Open(Door *self);
"""
DOOR_CODE = '#include "door.generated.h"\nvoid Door_Open_Implementation(Door *self) { self->open = true; }\n'
STEP = "int step(int n);\nint step(int n) { return n + 1; }\n"  # glibc has one too
BUILD_GAME = """troupe-gen --out gen door.h &&
cc -shared -fPIC -I. -Igen $(pkg-config --cflags troupe) gen/*.c *.c -o door.so $(pkg-config --libs troupe)"""
CLIENT = "#include <troupe/client.h>\nint main(void) { return !tr_close_code_name(TR_CLOSE_LEFT); }\n"
BUILD_CLIENT = "cc client.c -o client $(pkg-config --cflags --libs troupe-client) && ./client"
USE_PYTHON = """import os, troupe.server
with troupe.server.Server(None, "data") as server:
    assert server.join().pawn.health == 100
    assert os.system("PYTHONPATH= troupe bots --data data --count 1 --script bot.py") == 0"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged with DESTDIR, then moved."""
    folder = tmp_path_factory.mktemp("install")
    result = run("make", "-C", ROOT, "-o", "all", "install", "PREFIX=/opt/troupe", f"DESTDIR={folder}/staged",
                 env={"MAKEFLAGS": ""})
    assert result.returncode == 0, result.stderr
    return shutil.move(folder / "staged/opt/troupe", folder / "moved")


def shell(command, prefix, folder):
    paths = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    result = run("sh", "-c", command, cwd=folder, env=paths | {"LD_LIBRARY_PATH": ""})
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_two_commands_build_a_game_that_the_installed_daemon_serves(prefix, start_daemon, tmp_path):
    (tmp_path / "door.h").write_text(DOOR)
    (tmp_path / "door.c").write_text(DOOR_CODE)
    (tmp_path / "level.json").write_text('{"actors": [{"class": "Door", "props": {"open": true}}]}')
    shell(BUILD_GAME, prefix, tmp_path)
    daemon = start_daemon("--game", "door.so", "--level", "level.json", program=prefix / "bin/trouped", cwd=tmp_path)
    assert daemon.join().expect("spawn", class_="Door")["props"]["open"]
    assert "Door" in shell("troupe schema door.so", prefix, tmp_path)
    assert "Fighter" in shell("troupe schema arena", prefix, tmp_path)


def test_a_game_keeps_names_that_a_library_also_uses(prefix, start_daemon, tmp_path):
    (tmp_path / "door.h").write_text(DOOR)
    (tmp_path / "door.c").write_text(DOOR_CODE.replace("true", "step(1) == 2").replace("\nvoid", f"\n{STEP}void"))
    shell(BUILD_GAME, prefix, tmp_path)
    daemon = start_daemon("--game", "door.so", program=prefix / "bin/trouped", cwd=tmp_path)
    door = "/v1/worlds/main/actors/" + daemon.api("POST", "/v1/worlds/main/actors", {"class": "Door"})["id"]
    daemon.api("POST", f"{door}/call/Open")
    assert daemon.api("GET", door)["props"]["open"]


def test_the_libraries_export_only_prefixed_names(prefix, tmp_path):
    names = shell(f"nm -D --defined-only --format=just-symbols {prefix}/lib/libtroupe*.so.0", prefix, tmp_path).split()
    assert names and [name for name in names if not name.startswith(("tr_", "/"))] == []


def test_an_install_has_the_arena_and_a_client_library_and_needs_no_build_tree(prefix, tmp_path):
    (tmp_path / "client.c").write_text(CLIENT)
    shell(f"trouped --check && {BUILD_CLIENT}", prefix, tmp_path)
    libraries = shell(f"ldd {prefix}/bin/* {prefix}/lib/troupe/games/arena.so", prefix, tmp_path)
    assert "not found" not in libraries and str(BUILD) not in libraries


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="Python's headers are not installed")
def test_the_installed_python_package_starts_its_daemon_and_runs_a_script(prefix, tmp_path):
    (tmp_path / "use.py").write_text(USE_PYTHON)
    (tmp_path / "bot.py").write_text("async def main(bot):\n    print(__import__('troupe').__file__)\n")
    output = shell(f"export PYTHON={sys.executable}; PYTHONPATH={prefix}/lib/troupe/python $PYTHON use.py", prefix,
                   tmp_path)
    assert f"{prefix}/lib/troupe/python/troupe" in output


@pytest.mark.skipif(not (BUILD / "bin/arena-viewer").exists(), reason="SDL2 is not installed")
def test_the_viewer_builds_against_an_install(prefix, tmp_path):
    build = f"MAKEFLAGS= make -s -C {ROOT}/examples/viewer BUILD={tmp_path} CFLAGS=-O0"
    assert "Usage: viewer" in shell(f"{build} && ./viewer --help", prefix, tmp_path)


def test_the_demo_runs_bots_says_how_to_join_and_ends_with_them(tmp_path):
    settings = {"TROUPE_LISTEN": "127.0.0.1:0", "TROUPE_ADMIN": "127.0.0.1:0", "TROUPE_DATA": str(tmp_path),
                "TROUPE_LOG_STATUS_INTERVAL": "1"}
    demo = Process(ROOT / "deploy/run-demo", BUILD, 3, env=settings)
    try:
        command = demo.wait_until(lambda: re.search(r"troupe join (.*)", demo.stdout), "the join command")
        player = Player(*command[1].split())
        player.expect("ready")
        if BUILD == ROOT / "build":
            address = re.search(r"Play: +(http:.*)", demo.stdout)[1]
            with urlopen(address) as page, urlopen(f"{address}ticket", b"") as ticket:
                assert b"Troupe Arena" in page.read() and b"websocket" in ticket.read()
        demo.wait_until(lambda: re.search(r"Inspector: +http://127.0.0.1:\d+/#token=\w+", demo.stdout), "the inspector")
        demo.wait_until(lambda: "4 clients" in demo.stderr, "a status line")
    finally:
        assert demo.stop() == 0
        demo.close()
    player.expect("closed")
    player.close()


def test_a_client_links_statically_and_sees_only_public_names(prefix, tmp_path):
    (tmp_path / "client.c").write_text(CLIENT + "void tr_alloc(void) {}\n")
    build = "cc client.c -o client $(pkg-config --cflags --libs troupe-client-static) && ./client && ldd client"
    assert "libtroupe" not in shell(build, prefix, tmp_path)
    shell("cc -static client.c -o client $(pkg-config --static --cflags --libs troupe-client) && ./client", prefix,
          tmp_path)


def test_each_library_has_a_soname(prefix, tmp_path):
    for name in ("troupe", "troupe-reflect", "troupe-client"):
        assert f"soname: [lib{name}.so.0]" in shell(f"LC_ALL=C readelf -d {prefix}/lib/lib{name}.so", prefix, tmp_path)


@pytest.mark.parametrize("compiler", ["cc -std=c11 -xc", "c++ -std=c++11 -xc++"])
def test_each_public_header_compiles_alone(prefix, tmp_path, compiler):
    headers = [header for header in (prefix / "include/troupe").iterdir() if ".generated" not in header.name]
    for header in headers:
        (tmp_path / f"{header.stem}.c").write_text(f"#include <troupe/{header.name}>\nint main(void) {{ return 0; }}\n")
    assert len(headers) > 30
    shell(f"{compiler} -fsyntax-only -Wall -Wextra -Wpedantic -Werror -I{prefix}/include *.c", prefix, tmp_path)


@pytest.mark.parametrize("command", ["trouped", "troupe-gen", "troupe", "troupe bots", "troupe ctl", "troupe schema"])
def test_a_man_page_has_every_word_of_the_help(prefix, tmp_path, command):
    page = prefix / f"share/man/man1/{command.replace(' ', '-')}.1"
    shown = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=400n", page)
    assert shown.stderr == ""
    assert set(shell(f"{command} --help", prefix, tmp_path).split()) - set(shown.stdout.split()) == {"Usage:"}


def test_each_man_page_has_options_files_and_examples_whose_flags_exist(prefix):
    pages = list((prefix / "share/man/man1").iterdir())
    assert len(pages) > 10
    for page in pages:
        described, examples = page.read_text().replace("\\-", "-").split(".SH EXAMPLES\n")
        assert ".SH FILES" in described, page
        assert ".SH OPTIONS" in described or page.stem in ("troupe", "troupe-new"), page
        for flag in re.findall(r"--[\w-]+", examples):
            assert flag in described or page.stem == "troupe", (page, flag)


def test_the_installed_manual_has_all_that_it_links_to(prefix):
    pages = list((prefix / "share/doc/troupe").rglob("*.md"))
    assert len(pages) > 30 and broken_links(pages) == []


def test_the_starter_builds_against_an_install_that_is_not_on_the_path(prefix, tmp_path):
    assert run(prefix / "bin/troupe", "new", tmp_path / "cave").returncode == 0
    made = run("make", "-C", tmp_path / "cave", "test", "CFLAGS=", env={"MAKEFLAGS": ""})
    assert made.returncode == 0 and "2 passed" in made.stdout and "gem_test passed" in made.stdout, \
        made.stdout + made.stderr
    assert (tmp_path / "cave/build/cave.so").exists()


def test_the_actor_in_the_readme_builds_checks_its_rpc_and_keeps_its_secret(prefix, start_daemon, tmp_path):
    example = re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) <= 15
    for name, text in re.findall(r"/\* (hero\.[ch]) \*/(.*?)(?=/\* hero|\Z)", example, re.DOTALL):
        (tmp_path / name).write_text(text)
    shell(BUILD_GAME.replace("door", "hero"), prefix, tmp_path)
    daemon = start_daemon("--game", "hero.so", "--set", "game.default_pawn_class=Hero", program=prefix / "bin/trouped",
                          cwd=tmp_path)
    ada, bob = daemon.join(), daemon.join()
    hero = f"/v1/worlds/main/actors/{ada.ready['pawn']}"
    assert ada.expect("spawn", id=ada.ready["pawn"])["props"]["potions"] == 3
    assert not bob.expect("spawn", id=ada.ready["pawn"])["props"].get("potions")

    daemon.api("PATCH", hero, {"props": {"potions": 1}})
    for health in 100, 40:
        daemon.api("PATCH", hero, {"props": {"health": 40}})
        daemon.api("POST", f"{hero}/call/Drink")
        assert daemon.api("GET", hero)["props"]["health"] == health
    daemon.api("PATCH", hero, {"props": {"potions": 1, "health": 7}})
    bob.expect("update", lambda event: event["props"].get("health") == 7, id=ada.ready["pawn"])
    ada.order(call="Drink")
    bob.expect("update", lambda event: event["props"].get("health") == 100, id=ada.ready["pawn"])


def test_cmake_builds_the_manuals_game_and_client(prefix, start_daemon, tmp_path):
    shell("troupe new .", prefix, tmp_path)
    shutil.copy(ROOT / "examples/client/watch.c", tmp_path)
    manual = (ROOT / "docs/clients/client.md").read_text()
    (tmp_path / "CMakeLists.txt").write_text(re.search(r"```cmake\n(.*?)```", manual, re.S)[1])
    build = "MAKEFLAGS= cmake --build out"
    shell(f"MAKEFLAGS= cmake -B out -DCMAKE_PREFIX_PATH={prefix} && {build}", prefix, tmp_path)
    assert "Building" not in shell(build, prefix, tmp_path)

    with (tmp_path / "game.h").open("a") as header:
        header.write("TCLASS()\ntypedef struct Lamp { tr_actor base; TPROPERTY(Replicated) bool lit; } Lamp;\n")
    (tmp_path / "level.json").write_text('{"actors": [{"class": "Lamp"}]}')
    (tmp_path / "flat.r16").write_bytes(bytes(2 * 3 * 3))
    shell("troupe level import flat.r16 --out level.json", prefix, tmp_path)
    shell(build, prefix, tmp_path)
    daemon = start_daemon("--game", tmp_path / "out/lantern.so", program=prefix / "bin/trouped")
    assert "Lamp" in shell(f"out/watch {daemon.data}", prefix, tmp_path)


def test_pip_installs_a_package_that_needs_nothing_of_the_checkout(prefix, daemon, tmp_path):
    pip = f"{sys.executable} -m pip install --no-index --no-build-isolation --break-system-packages"
    shell(f"MAKEFLAGS= {pip} --target site {ROOT}", prefix, tmp_path)
    assert list(tmp_path.glob("site/troupe_client-*.dist-info"))
    (tmp_path / "play.py").write_text(f"""
import troupe, troupe.server
with troupe.connect("{daemon.data}") as client:
    print(type(client.pawn).__name__, troupe.server.program("trouped"), "{ROOT}" in open("/proc/self/maps").read())""")
    assert shell(f"PYTHONPATH=site {sys.executable} play.py", prefix, tmp_path).split() == [
        "Fighter", str(prefix / "bin/trouped"), "False"]


def test_the_clients_headers_use_no_gnu_extension_where_there_is_no_gnu_compiler(prefix, tmp_path):
    """The C library's own headers need those extensions, so empty ones stand in for them."""
    for name in "math stdbool stddef stdint stdio stdlib string".split():
        (tmp_path / f"{name}.h").touch()
    (tmp_path / "all.c").write_text("".join(f"#include <troupe/{name}.h>\n" for name in ("flat", "generated", "json")))
    as_msvc = "-undef -nostdinc -D_WIN32 -D_MSC_VER=1930"
    text = shell(f"cc -E -P -dD {as_msvc} -I. -I{prefix}/include all.c", prefix, tmp_path)
    assert "tr_flat_create" in text and not re.findall(r"__attribute|__builtin|__atomic|typeof|\(\{", text)
