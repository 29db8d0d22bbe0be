"""The client as CMake builds it from its source package, here and for arm64. `make test-source` runs this."""

import os

import pytest
from conformance import check_dash_walk, check_program
from harness import BUILD, run

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_CLIENTS"), reason="make test-clients runs it")

BUILDS = BUILD / "tests/source"
each_processor = pytest.mark.parametrize("processor, emulator", [("native", []), ("arm64", ["qemu-aarch64"])])


@each_processor
def test_c_conforms(start_daemon, processor, emulator):
    check_program(start_daemon, *emulator, BUILDS / processor / "conformance")


@each_processor
def test_the_games_own_step_gives_the_servers_bits(start_daemon, processor, emulator):
    check_dash_walk(start_daemon, *emulator, BUILDS / processor / "dash_walk")


def test_the_static_library_defines_no_name_that_a_game_may_have():
    names = run("nm", "--defined-only", "--extern-only", "--format=just-symbols",
                BUILDS / "arm64/troupe/libtroupe-client.a").stdout.split()
    assert "tr_client_poll" in names and [name for name in names if not name.startswith("tr_")] == []
