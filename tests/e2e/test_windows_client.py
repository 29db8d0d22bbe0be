"""The Windows client under Wine, against real daemons. `make test-clients` runs this."""

import os
import re
import shutil

import pytest
from conformance import check_dash_walk, check_program
from harness import BUILD, ROOT, game, run

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_CLIENTS"), reason="make test-clients runs it")

PACKAGE = BUILD / "clients/windows"
MINGW = "x86_64-w64-mingw32-"
AS_MINGW = "--target=x86_64-w64-mingw32"
# Microsoft's C library is not to be had, so this system's stands in.
AS_MSVC = ("--target=x86_64-pc-windows-msvc -fms-compatibility -idirafter /usr/include "
           "-idirafter /usr/include/x86_64-linux-gnu")
WINE = {"WINEPREFIX": str(BUILD / "tests/wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml=",
        "WINEPATH": str(PACKAGE / "bin"), "LC_ALL": "C.UTF-8"}


@pytest.fixture(scope="module", autouse=True)
def wine_prefix():
    run("wineboot", "--init", env=WINE, timeout=600)
    yield
    run("wineserver", "--wait", env=WINE)


def wine(program, *words):
    result = run("wine", program, *words, env=WINE)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_the_manuals_client_plays_through_the_dll(start_daemon, tmp_path):
    daemon = start_daemon("--game", game("shop"), data=tmp_path / "données du jeu")
    lines = wine(PACKAGE / "bin/watch.exe", daemon.data)
    assert any(line.startswith("Shopper ") for line in lines) and lines[-1] == "closed: left"


def test_it_names_a_missing_data_folder(tmp_path):
    result = run("wine", PACKAGE / "bin/watch.exe", tmp_path, env=WINE)
    assert result.returncode == 1 and "is trouped running" in result.stderr


def test_a_typed_client_sees_what_it_does_on_linux(start_daemon):
    data = start_daemon("--game", game("shop")).data
    on_linux = run(BUILD / "tests/shop_current", data).stdout.splitlines()
    assert "answer 42" in on_linux and sorted(wine(BUILD / "tests/windows/shop.exe", data)) == sorted(on_linux)


def test_c_conforms(start_daemon):
    check_program(start_daemon, "wine", BUILD / "tests/windows/conformance.exe", env=WINE)


def test_the_games_own_step_gives_the_servers_bits(start_daemon):
    check_dash_walk(start_daemon, "wine", BUILD / "tests/windows/dash_walk.exe", env=WINE)


def test_the_libraries_offer_the_public_names_of_linuxs_and_no_others():
    def names(*command):
        return set(run(*command, "--defined-only", "--extern-only", "--format=just-symbols").stdout.split())

    headers = "".join(path.read_text() for path in (PACKAGE / "include/troupe").iterdir())
    on_linux = names("nm", "-D", BUILD / "lib/libtroupe-client.so", BUILD / "lib/libtroupe-reflect.so")
    public = {name.split("@")[0] for name in on_linux} & set(re.findall(r"(\w+)\(", headers))
    described = run(f"{MINGW}objdump", "-p", PACKAGE / "bin/troupe-client.dll").stdout
    assert "tr_client_poll" in public and set(re.findall(r"^\t\[ *\d+\] (\w+)$", described, re.M)) == public
    assert {name for name in names(f"{MINGW}nm", PACKAGE / "lib/libtroupe-client-static.a") if name[0] != "."} == public
    assert set(re.findall(r"DLL Name: (\w+)", described)) <= {"KERNEL32", "msvcrt", "WS2_32", "ADVAPI32"}


@pytest.mark.parametrize("language", ["-xc -std=c11", "-xc++ -std=c++14"])
@pytest.mark.parametrize("compiler, first", [(AS_MSVC, ""), (AS_MINGW, "#include <windows.h>\n")],
                         ids=["msvc", "mingw"])
def test_the_headers_and_their_initializers_suit_msvc_and_follow_windows_h(compiler, first, language):
    headers = sorted((PACKAGE / "include/troupe").iterdir())
    initializers = re.findall(r"#define (TR_\w+)_INIT\b", "".join(header.read_text() for header in headers))
    source = first + "".join(f"#include <troupe/{header.name}>\n" for header in headers)
    source += "".join(f"{name.lower()} a_{name} = {name}_INIT;\n" for name in initializers)
    result = run("clang", *compiler.split(), *language.split(), "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic",
                 "-Werror", f"-I{PACKAGE}/include", "-", input=source)
    assert initializers and result.returncode == 0, result.stderr


def test_cmake_finds_the_package_wherever_it_is_unpacked(tmp_path):
    archive, = (BUILD / "clients").glob("*-windows-x64.zip")
    shutil.unpack_archive(archive, tmp_path / "troupe")
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.20)
        project(watch C)
        find_package(Troupe REQUIRED)
        add_executable(watch {ROOT}/examples/client/watch.c)
        target_link_libraries(watch PRIVATE Troupe::client)""")
    for words in (["-B", "out", "-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={MINGW}gcc",
                   f"-DCMAKE_PREFIX_PATH={tmp_path}/troupe"], ["--build", "out"]):
        result = run("cmake", *words, cwd=tmp_path, env={"MAKEFLAGS": ""})
        assert result.returncode == 0, result.stdout + result.stderr
