"""The source tarball and the Debian package, away from the checkout. They take minutes: `make test-packages`."""

import os
import re

import pytest
from harness import BUILD, ROOT, run

pytestmark = pytest.mark.skipif("TEST_PACKAGES" not in os.environ, reason="make test-packages runs these")


def must(*command, **options):
    result = run(*command, timeout=1800, env={"MAKEFLAGS": "", "MAKELEVEL": "0", "LD_LIBRARY_PATH": ""}, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    must("make", "dist", cwd=ROOT)
    must("tar", "-xf", max(BUILD.glob("dist/troupe-[0-9]*.tar.gz"), key=os.path.getmtime), cwd=folder)
    [unpacked] = folder.iterdir()
    must("make", "deb", cwd=unpacked)
    return unpacked


def play_the_arena_and_a_new_game(prefix, start_daemon, folder):
    daemon = start_daemon(program=prefix / "bin/trouped", cwd=folder)
    report = must(prefix / "bin/troupe", "bots", "--data", daemon.data, "--count", 20, "--seconds", 1, "--verify")
    assert re.search(r"\b0 mismatches", report)
    must(prefix / "bin/troupe", "new", "cave", cwd=folder)
    count = sum(path.read_text().count("\ndef test_") for path in (folder / "cave").rglob("test_*.py"))
    assert f"\n{count} passed in" in must("make", "test", cwd=folder / "cave")


def test_each_client_that_needs_no_other_toolchain_has_an_archive(source):
    assert list(BUILD.glob("dist/troupe-client-*-source.tar.gz")) and list(BUILD.glob("dist/troupe_client-*.whl"))


def test_the_tarball_builds_and_plays(source, start_daemon, tmp_path):
    play_the_arena_and_a_new_game(source / "build", start_daemon, tmp_path)


def test_the_debian_package_plays_and_names_its_libraries(source, start_daemon, tmp_path):
    [package] = source.glob("build/dist/*.deb")
    must("dpkg-deb", "--extract", package, tmp_path / "root")
    assert {"libuv1", "libsodium23", "libcurl4", "libpq5", "libsqlite3-0", "librecast1", "ca-certificates"} <= set(
        must("dpkg-deb", "--field", package, "Depends").replace(",", " ").split())
    assert str(source) not in must("ldd", tmp_path / "root/usr/bin/trouped")
    assert (tmp_path / "root/lib/systemd/system/trouped.service").exists()
    play_the_arena_and_a_new_game(tmp_path / "root/usr", start_daemon, tmp_path)
