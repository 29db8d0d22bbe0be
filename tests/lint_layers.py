"""Fails on an include that points the wrong way, and on folders that include each other in a circle."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# Each may include those before it in its line. A path belongs to the longest of these that it begins with.
SHARED = ["base", "reflect", "proto", "replication"]
ORDERS = [
    SHARED + ["server/include", "server/world", "server/graph", "server/testing", "server/host", "server/services",
              "server/daemon", "server/tools"],
    SHARED + ["client/include", "client/core", "client/platform", "client/common", "client/bots", "client"],
]
LAYERS = sorted({layer for order in ORDERS for layer in order}, key=len, reverse=True)
# Their subfolders are chapters of one module, and may include each other.
MODULES = ["server/world", "server/host"]
INCLUDE = re.compile(r'^#\s*include\s+(?:"([^"]+)"|<(troupe/[^>]+)>)', re.MULTILINE)


def layer_of(path: Path) -> str:
    return next(layer for layer in LAYERS if path.is_relative_to(layer))


def module_of(path: Path) -> str:
    return next((module for module in MODULES if path.is_relative_to(module)), str(path.parent))


def may_include(layer: str, other: str) -> bool:
    return any(layer in order and other in order[:order.index(layer) + 1] for order in ORDERS)


def find_faults(root: Path) -> list[str]:
    tops = {layer.split("/")[0] for layer in LAYERS}
    files = {path.relative_to(root) for top in tops for path in (root / top).rglob("*.[ch]")
             if "node_modules" not in path.parts}
    public = {f"troupe/{path.name}": path for path in files if path.parent.name == "troupe"}
    faults = []
    uses: dict[str, set[str]] = {}
    for path in sorted(files):
        for private, installed in INCLUDE.findall((root / path).read_text()):
            header = public.get(installed, Path(private))
            if header not in files:
                continue
            if not may_include(layer_of(path), layer_of(header)):
                faults.append(f"{path} includes {header}, but {layer_of(path)} is not above {layer_of(header)}")
            elif private and module_of(header) != module_of(path):
                uses.setdefault(module_of(path), set()).add(module_of(header))
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as cycle:
        faults.append("these folders include each other: " + " <- ".join(cycle.args[1]))
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path.cwd())) or None)
