"""Builds the wheel of client/python. Its extension comes from make, and carries the reflection library beside it."""

import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
SETTINGS = dict(re.findall(r"^(VERSION|SOVERSION) := (\S+)$", (ROOT / "Makefile").read_text(), re.MULTILINE))
SCRATCH = Path("build/pip")


class BuildWithMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        headers = f"PYTHON_CFLAGS=-isystem {sysconfig.get_path('include')}"
        if subprocess.run(["make", "-C", ROOT, "python", headers]).returncode != 0:
            raise SystemExit("Troupe's extension did not build. It needs the 'build' packages of deploy/packages.txt.")
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "build/python/troupe/_native.abi3.so", target)
        shutil.copy(ROOT / f"build/lib/libtroupe-reflect.so.{SETTINGS['SOVERSION']}", target.parent)


SCRATCH.mkdir(parents=True, exist_ok=True)
setup(
    version=SETTINGS["VERSION"],
    packages=["troupe"],
    package_dir={"": "client/python"},
    package_data={"troupe": ["*.pyi", "py.typed"]},
    ext_modules=[Extension("troupe._native", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithMake},
    options={"build": {"build_base": str(SCRATCH)}, "egg_info": {"egg_base": str(SCRATCH)},
             "bdist_wheel": {"py_limited_api": "cp311"}},
)
