"""The C# library under .NET and Mono, against real daemons. `make test-csharp` runs this."""

import os
import re
import shutil

import pytest
from conformance import GALLERY, check_program
from harness import BUILD, ROOT, game, run

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_CLIENTS"), reason="make test-clients runs it")

DOTNET = (ROOT / "deploy/with-dotnet", "dotnet")
PROGRAMS = BUILD / "tests/csharp/bin/Tests/release"
STARTER = ("--game", game("starter"), "--level", ROOT / "examples/starter/level.json")
each_runtime = pytest.mark.parametrize("runtime", [DOTNET, ["mono"]], ids=["dotnet", "mono"])


@pytest.fixture
def package(tmp_path):
    archive, = (BUILD / "clients").glob("troupe-unity-*.tgz")
    shutil.unpack_archive(archive, tmp_path)
    return tmp_path / "package"


def succeed(*command, **options):
    result = run(*command, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@each_runtime
def test_csharp_conforms(start_daemon, runtime):
    check_program(start_daemon, *runtime, PROGRAMS / "Tests.dll", "Scenario")


@each_runtime
@pytest.mark.parametrize("suite, flags", [
    ("Misuse", GALLERY), ("Frames", GALLERY), ("UnityLayer", GALLERY), ("Versions", ("--game", game("shop"))),
    ("Meshes", ("--game", game("hills"))), ("Manual", STARTER)])
def test_a_suite_passes(start_daemon, runtime, suite, flags):
    """The suites are classes in tests/clients/csharp."""
    assert "passed: " in succeed(*runtime, PROGRAMS / "Tests.dll", suite, start_daemon(*flags).data)


def test_the_manuals_program_builds_from_the_archive_and_walks(start_daemon, package, tmp_path):
    project = tmp_path / "walker"
    succeed(*DOTNET, "new", "console", "--no-restore", "--no-update-check", "--output", project)
    succeed(*DOTNET, "add", project, "reference", package / "DotNet~/Troupe.csproj")
    succeed(BUILD / "bin/troupe-gen", "--csharp", "--module", "lantern", "--out", project, "game.h",
            cwd=ROOT / "examples/starter")
    examples = re.findall(r"```csharp\n(.*?)```", (ROOT / "docs/clients/csharp.md").read_text(), re.DOTALL)
    (project / "Program.cs").write_text(examples[1])
    succeed(*DOTNET, "build", project, "--disable-build-servers", "--output", tmp_path / "out", "-warnaserror")
    assert succeed(*DOTNET, tmp_path / "out/walker.dll", start_daemon(*STARTER).data) == "left\n"


def test_unity_has_a_meta_file_for_each_asset_and_plugins_with_every_function(package):
    assets = {path for path in package.rglob("*") if path.suffix != ".meta" and "DotNet~" not in path.parts}
    metas = set(package.rglob("*.meta"))
    assert {path.with_name(path.name + ".meta") for path in assets} == metas
    assert len({re.search("^guid: ([0-9a-f]{32})$", meta.read_text(), re.M)[1] for meta in metas}) == len(metas)

    imported = set(re.findall(r"tr_flat_\w+", (package / "Runtime/Binding/Native.cs").read_text()))
    linux = succeed("objdump", "-pT", package / "Plugins/Linux/x86_64/libtroupe-client.so")
    windows = succeed("x86_64-w64-mingw32-objdump", "-p", package / "Plugins/Windows/x86_64/troupe-client.dll")
    assert "tr_flat_poll" in imported and imported <= set(linux.split()) & set(windows.split())
    assert set(re.findall(r"NEEDED +lib(\w+)", linux)) <= {"c", "m"}


def test_the_library_uses_nothing_that_il2cpp_lacks_or_strips():
    """An assembly holds the name of each type and method that it uses."""
    names = set((PROGRAMS / "Troupe.dll").read_bytes().split(b"\0"))
    assert b"System.Runtime.InteropServices" in names
    assert not names & {b"System.Reflection.Emit", b"System.Linq.Expressions", b"Microsoft.CSharp", b"Activator",
                        b"MakeGenericType", b"GetMethod", b"GetField", b"GetFunctionPointerForDelegate"}
