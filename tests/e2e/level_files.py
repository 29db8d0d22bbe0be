"""Writes what editors export, and reads what `troupe level import` makes of it, with none of the product's code."""

import base64
import itertools
import json
import math
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import TROUPE, run

Json = dict[str, Any]
Point = tuple[float, float, float]
Triangle = tuple[Point, Point, Point]

CODES = {"b": 5120, "B": 5121, "h": 5122, "H": 5123, "I": 5125, "f": 5126}
CUBE_CORNERS = list(itertools.product((-0.5, 0.5), repeat=3))
CUBE_INDICES = [0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1,
                2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3]


class Gltf:
    """A glTF file in the making. Its coordinates are glTF's, with Y up."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.json: Json = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}], "nodes": [], "meshes": [],
                           "accessors": [], "bufferViews": []}

    def add(self, kind: str, item: Json) -> int:
        self.json[kind].append(item)
        return len(self.json[kind]) - 1

    def view(self, data: bytes, **members: Any) -> int:
        self.data += bytes(-len(self.data) % 4)
        offset = len(self.data)
        self.data += data
        return self.add("bufferViews", {"buffer": 0, "byteOffset": offset, "byteLength": len(data)} | members)

    def accessor(self, rows: Sequence[Any], code: str = "f", padding: int = 0, **members: Any) -> int:
        rows = [row if isinstance(row, Sequence) else [row] for row in rows]
        layout = struct.Struct(f"<{padding}x{len(rows[0])}{code}")
        view = self.view(b"".join(layout.pack(*row) for row in rows), **{"byteStride": layout.size} if padding else {})
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[len(rows[0])]
        return self.add("accessors", {"bufferView": view, "byteOffset": padding, "componentType": CODES[code],
                                      "count": len(rows), "type": kind} | members)

    def mesh(self, positions: int | Sequence[Any], indices: Sequence[int] = (), code: str = "I", **members: Any) -> int:
        accessor = positions if isinstance(positions, int) else self.accessor(positions)
        primitive = {"attributes": {"POSITION": accessor}} | members
        if indices:
            primitive["indices"] = self.accessor(indices, code)
        return self.add("meshes", {"primitives": [primitive]})

    def cube(self) -> int:
        return self.mesh(CUBE_CORNERS, CUBE_INDICES, "H")

    def node(self, name: str | None = None, parent: int | None = None, **members: Any) -> int:
        index = self.add("nodes", ({"name": name} if name else {}) | members)
        siblings = self.json["scenes"][0]["nodes"] if parent is None else \
            self.json["nodes"][parent].setdefault("children", [])
        siblings.append(index)
        return index

    def write(self, path: Path, uri: str | None = None) -> Path:
        """A .glb; or a .gltf with its data within it, unless the caller has put that at `uri`."""
        buffer: Json = {"byteLength": len(self.data)}
        if path.suffix == ".gltf":
            buffer["uri"] = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        text = json.dumps(self.json | {"buffers": [buffer]}).encode()
        if path.suffix == ".glb":
            chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.data + bytes(-len(self.data) % 4))]
            body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
            text = struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
        path.write_bytes(text)
        return path


def png(rows: Sequence[Sequence[int]], depth: int = 16, channels: int = 1) -> bytes:
    """With a gamma, which must not change a height."""
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    header = struct.pack(">IIBB3x", len(rows[0]) // channels, len(rows), depth, {1: 0, 2: 4, 3: 2, 4: 6}[channels])
    lines = b"".join(b"\0" + struct.pack(f">{len(row)}{'H' if depth == 16 else 'B'}", *row) for row in rows)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"gAMA", struct.pack(">I", 45455))
            + chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b""))


def differences(data: bytes) -> Iterator[int]:
    value = zigzag = shift = 0
    for byte in data:
        zigzag |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            value += zigzag >> 1 ^ -(zigzag & 1)
            zigzag = shift = 0
            yield value


def read_mesh(data: bytes) -> list[Triangle]:
    """As docs/game/levels.md gives the bytes."""
    magic, version, kind, first, second = struct.unpack_from("<4sBBII", data)
    assert (magic, version) == (b"TRMS", 1)
    if kind == 0:
        vertices = list(struct.iter_unpack("<3f", data[14:14 + 12 * first]))
        indices = list(differences(data[14 + 12 * first:]))
    else:
        spacing, step = struct.unpack_from("<2f", data, 14)
        vertices = [((i % first - (first - 1) / 2) * spacing, (i // first - (second - 1) / 2) * spacing, height * step)
                    for i, height in enumerate(differences(data[22:]))]
        indices = [row * first + column + offset for row in range(second - 1) for column in range(first - 1)
                   for offset in (0, 1, first + 1, 0, first + 1, first)]
    return [(vertices[a], vertices[b], vertices[c]) for a, b, c in zip(*[iter(indices)] * 3)]


def placed(transform: Json, point: Point) -> Point:
    """Scale, roll, pitch, yaw, and then the location."""
    at = [point[i] * transform.get("scale", {}).get(axis, 1) for i, axis in enumerate("xyz")]
    for name, a, b in (("roll", 1, 2), ("pitch", 0, 2), ("yaw", 0, 1)):
        angle = math.radians(transform.get("rotation", {}).get(name, 0))
        at[a], at[b] = (at[a] * math.cos(angle) - at[b] * math.sin(angle),
                        at[a] * math.sin(angle) + at[b] * math.cos(angle))
    x, y, z = (at[i] + transform.get("location", {}).get(axis, 0) for i, axis in enumerate("xyz"))
    return x, y, z


class Level:
    def __init__(self, path: Path, notes: str = "") -> None:
        self.path, self.notes, self.json = path, notes, json.loads(path.read_text())
        self.actors = {actor["name"]: actor for actor in self.json["actors"] if "name" in actor}

    def location(self, name: str) -> Point:
        return placed(self.actors[name].get("props", {}), (0, 0, 0))

    def triangles(self, name: str | None = None) -> list[Triangle]:
        """In the world: those of one actor, or of all."""
        found = []
        for actor in [self.actors[name]] if name else self.json["actors"]:
            for props in (component.get("props", {}) for component in actor.get("components", [])):
                for triangle in self._shape(props):
                    a, b, c = (placed(actor.get("props", {}), placed(props.get("relative", {}), at)) for at in triangle)
                    found.append((a, b, c))
        return found

    def _shape(self, props: Json) -> list[Triangle]:
        if "mesh" in props:
            return read_mesh((self.path.parent / self.json["meshes"][props["mesh"]]).read_bytes())
        if "half_extents" not in props:
            return []
        scale = {axis: 2 * half for axis, half in props["half_extents"].items()}
        corners = [placed({"scale": scale}, (x, y, z)) for x, y, z in CUBE_CORNERS]
        return [(corners[a], corners[b], corners[c]) for a, b, c in zip(*[iter(CUBE_INDICES)] * 3)]


def top_at(triangles: list[Triangle], x: float, y: float) -> float | None:
    """The height of the highest surface there, to a millimetre."""
    heights = []
    for corners in triangles:
        weights = [(b[0] - x) * (c[1] - y) - (b[1] - y) * (c[0] - x)
                   for b, c in (corners[1:], corners[2::-2], corners[:2])]
        if abs(sum(weights)) > 1e-9 and all(weight / sum(weights) >= -1e-9 for weight in weights):
            heights.append(sum(weight * at[2] for weight, at in zip(weights, corners)) / sum(weights))
    return round(max(heights), 3) if heights else None


def bounds(triangles: list[Triangle]) -> list[float]:
    """The lowest x, y and z, and then the highest, to a millimetre."""
    axes = list(zip(*itertools.chain(*triangles)))
    return [round(end(axis), 3) for end in (min, max) for axis in axes]


def try_import(source: Path, *flags: Any, out: Path | None = None) -> Any:
    return run(TROUPE, "level", "import", source, "--out", out or source.parent / "level.json", *flags)


def imported(source: Path, *flags: Any, out: Path | None = None) -> Level:
    result = try_import(source, *flags, out=out)
    assert result.returncode == 0, result.stderr
    return Level(out or source.parent / "level.json", result.stderr)
