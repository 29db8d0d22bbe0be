"""What a client that predicts knows of its pawn and of the level."""

from __future__ import annotations

from array import array
from typing import Any, NamedTuple

from .maths import Vec3


class Predicted(NamedTuple):
    """The pawn after the newest input, and counts since the client began."""

    location: Vec3
    velocity: Vec3
    grounded: bool
    game_state: bytes  # of a custom step, as it lies in memory
    ticks: int
    corrections: int  # by more than 2 cm
    mispredictions: int  # by any amount


class LevelShape(NamedTuple):
    """A box grown by a radius; or a mesh, whose vertices are multiplied by `scale`, turned onto `axes` and moved."""

    origin: Vec3
    axes: tuple[Vec3, ...]
    half_extents: Vec3
    radius: float
    carrier: Any  # the replica that it is on the move with, or None
    mesh: str | None  # a hash
    scale: Vec3


class Mesh(NamedTuple):
    data: bytes  # as a file holds it
    vertices: array[float]  # three for each vertex
    indices: array[int]  # three for each triangle
