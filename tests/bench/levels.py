"""How importing and loading a level grow with its triangles: python3 tests/bench/levels.py [TRIANGLES...]"""

import array
import base64
import json
import math
import os
import random
import resource
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

BIN = Path(__file__).resolve().parents[2] / os.environ.get("TROUPE_BUILD", "build") / "bin"


def heights(side: int) -> list[float]:
    return [4 + 4 * math.sin(i % side / 20) * math.cos(i // side / 30) for i in range(side * side)]


def write_gltf(folder: Path, triangles: int) -> Path:
    """One mesh of hills."""
    side = round(math.sqrt(triangles / 2)) + 1
    points = array.array("f", (at for i, z in enumerate(heights(side)) for at in (i % side / 2, z, i // side / 2)))
    cells = (row * side + column for row in range(side - 1) for column in range(side - 1))
    indices = array.array("I", (cell + step for cell in cells for step in (0, side, 1, 1, side, side + 1)))
    (folder / "hills.bin").write_bytes(points.tobytes() + indices.tobytes())
    sizes = [4 * len(points), 4 * len(indices)]
    (folder / "hills.gltf").write_text(json.dumps({
        "asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": side * side},
                      {"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": len(indices)}],
        "bufferViews": [{"buffer": 0, "byteLength": sizes[0]},
                        {"buffer": 0, "byteOffset": sizes[0], "byteLength": sizes[1]}],
        "buffers": [{"uri": "hills.bin", "byteLength": sum(sizes)}]}))
    return folder / "hills.gltf"


def write_nodes(folder: Path, triangles: int) -> Path:
    """A node for every 50 triangles, and each tenth of them an actor."""
    path = write_gltf(folder, 50)
    nodes = [{"name": f"Rock.{i}", "mesh": 0, "translation": [i % 300 * 3, 0, i // 300 * 3],
              "extras": {} if i % 10 else {"class": "tr_actor"}} for i in range(triangles // 50)]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"nodes": nodes}))
    return path


def write_height_map(folder: Path, triangles: int) -> Path:
    samples = array.array("H", (round(z * 600) for z in heights(round(math.sqrt(triangles / 2)) + 1)))
    (folder / "hills.r16").write_bytes(samples.tobytes())
    return folder / "hills.r16"


def write_tiled(folder: Path, triangles: int) -> Path:
    """Half of the cells are walls, at random, which makes about 2.6 triangles for a cell."""
    side, dice = round(math.sqrt(triangles / 2.6)), random.Random(1)
    cells = array.array("I", (dice.getrandbits(1) for _ in range(side * side)))
    layer = {"type": "tilelayer", "name": "collision", "width": side, "height": side, "compression": "zlib",
             "data": base64.b64encode(zlib.compress(cells)).decode()}
    (folder / "maze.tmj").write_text(json.dumps({"tilewidth": 16, "tileheight": 16, "layers": [layer]}))
    return folder / "maze.tmj"


def cpu_ms(*command: object) -> float:
    """The least of three runs."""
    runs = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs.append(1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime))
    return min(runs)


def main() -> None:
    writers: dict[str, Callable[[Path, int], Path]] = {
        "glTF, one mesh": write_gltf, "glTF, many nodes": write_nodes, "height map": write_height_map,
        "Tiled": write_tiled}
    print(f"{'':18}{'triangles':>10}{'import ms':>11}{'load ms':>9}")
    for name, write in writers.items():
        for triangles in map(int, sys.argv[1:] or (50_000, 500_000, 5_000_000)):
            with tempfile.TemporaryDirectory() as folder:
                level = Path(folder, "level.json")
                import_ms = cpu_ms(BIN / "troupe", "level", "import", write(Path(folder), triangles), "--out", level)
                load_ms = cpu_ms(BIN / "trouped", "--check", "--game", "arena", "--level", level, "--data", folder)
                print(f"{name:18}{triangles:10}{import_ms:11.0f}{load_ms:9.0f}", flush=True)


if __name__ == "__main__":
    main()
