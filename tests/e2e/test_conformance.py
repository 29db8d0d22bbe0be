"""The conformance scenario, through the bindings that need no toolchain of their own."""

import sys

from conformance import SCENARIO, check_program
from harness import BUILD


def test_c_conforms(start_daemon):
    check_program(start_daemon, BUILD / "tests/conformance")


def test_python_conforms(start_daemon):
    from python_package import WITH_PACKAGE
    check_program(start_daemon, sys.executable, SCENARIO / "scenario.py", env=WITH_PACKAGE)
