"""Writes the valley as an editor would export it: python3 export.py valley.gltf

Places are given with Z up, as Blender shows them, and turned to glTF's Y up on the way out.
"""

import base64
import itertools
import json
import math
import struct
import sys
from pathlib import Path
from typing import Any

Point = tuple[float, float, float]

LAND_M = 64
WALL_M = 3
STEPS = 15

data = bytearray()
gltf: dict[str, Any] = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}],
                        "nodes": [], "meshes": [], "accessors": [], "bufferViews": []}


def add(kind: str, **members: Any) -> int:
    gltf[kind].append(members)
    return len(gltf[kind]) - 1


def accessor(code: str, numbers: list[Any], **members: Any) -> int:
    packed = struct.pack(f"<{len(numbers)}{code}", *numbers)
    view = add("bufferViews", buffer=0, byteOffset=len(data), byteLength=len(packed))
    data.extend(packed)
    return add("accessors", bufferView=view, **members)


def mesh(points: list[Point], quads: list[tuple[int, int, int, int]]) -> int:
    turned = [(x, z, -y) for x, y, z in points]
    positions = accessor("f", [*itertools.chain(*turned)], componentType=5126, type="VEC3", count=len(points),
                         min=[*map(min, zip(*turned))], max=[*map(max, zip(*turned))])
    corners = [corner for a, b, c, d in quads for corner in (a, b, c, a, c, d)]
    indices = accessor("I", corners, componentType=5125, type="SCALAR", count=len(corners))
    return add("meshes", primitives=[{"attributes": {"POSITION": positions}, "indices": indices}])


def node(name: str, at: Point, size: Point = (1, 1, 1), **members: Any) -> None:
    x, y, z = at
    gltf["scenes"][0]["nodes"].append(
        add("nodes", name=name, translation=[x, z, -y], scale=[size[0], size[2], size[1]], **members))


def height(x: float, y: float) -> float:
    """Level round the fort, and hills that rise from 15 m out. It is rounded so that every machine agrees."""
    rise = min(max((math.hypot(x, y) - 15) / 14, 0), 1)
    return round(rise * rise * (3 - 2 * rise) * (3 + 2 * math.sin(x / 5) * math.cos(y / 6)) * 256) / 256


def build_land() -> None:
    line = [i - LAND_M / 2 for i in range(LAND_M + 1)]
    cells = (row * len(line) + column for row in range(LAND_M) for column in range(LAND_M))
    land = mesh([(x, y, height(x, y)) for y in line for x in line],
                [(cell, cell + 1, cell + len(line) + 1, cell + len(line)) for cell in cells])
    node("Hills", (0, 0, 0), mesh=land)


def build_fort() -> None:
    """The gate is in the west wall, and the east wall has a breach."""
    block = mesh([(x, y, z) for z in (0, 1) for y in (-0.5, 0.5) for x in (-0.5, 0.5)],
                 [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)])
    walls = [(0, 8, 17, 1), (0, -8, 17, 1), (-8, 4.5, 1, 6), (-8, -4.5, 1, 6), (8, 2, 1, 11), (3, -2.5, 1, 10)]
    for number, (x, y, length, width) in enumerate(walls):
        node(f"Wall.{number}", (x, y, 0), (length, width, WALL_M), mesh=block)
    for step in range(STEPS):
        node(f"Step.{step}", (-5 + 0.4 * step, 6.5, 0), (0.4, 2, WALL_M * (step + 1) / STEPS), mesh=block)
    node("Lookout", (2.8, 6.5, 0), (4, 2, WALL_M), mesh=block)
    node("Gate", (-8, 0, 0), (0.3, 3, WALL_M), mesh=block, extras={"class": "Gate", "reach": 3.5})
    node("Banner", (-9, 2, 1), (0.1, 1, 3), mesh=block, extras={"collision": False})


def place_actors() -> None:
    for number, y in enumerate((-1, 1)):
        node(f"Start.{number}", (-24, y, height(-24, y) + 0.2), extras={"class": "tr_player_start"})
    node("Grendel", (0, -5, 0), extras={"class": "Monster", "scent": 16})
    node("Snark", (5.5, 0, 0), extras={"class": "Monster"})


build_land()
build_fort()
place_actors()
gltf["buffers"] = [{"byteLength": len(data),
                    "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}]
Path(sys.argv[1]).write_text(json.dumps(gltf))
