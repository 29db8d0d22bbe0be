"""The Python package of the build under test. Importing this skips a test file where that cannot be loaded."""

import importlib
import os
import sys

import pytest
from harness import BUILD, ROOT, STEADY

if not (BUILD / "python/troupe").exists():
    pytest.skip("Python's headers are not installed", allow_module_level=True)
if BUILD != ROOT / "build" and "asan" not in os.environ.get("LD_PRELOAD", ""):
    pytest.skip("a sanitized extension loads only with the sanitizer's library in LD_PRELOAD", allow_module_level=True)

os.environ.update(STEADY)  # for the daemons that the package starts
sys.path.insert(0, str(BUILD / "python"))
troupe = importlib.import_module("troupe")
# For programs that the tests start.
WITH_PACKAGE = {"PYTHON": sys.executable, "PYTHONPATH": str(BUILD / "python")}
