# Written by `troupe stubs`. Do not edit.
# mypy: disable-error-code="override, misc, assignment"
import builtins as _builtins
import collections.abc as _abc
import enum as _enum
import typing as _typing

import troupe as _troupe

class Color(_troupe.StructBase):
    """Color

    sRGB with alpha.

    C type: tr_color
    Module: troupe

    Properties:
    - r (int): [Read-Write]
    - g (int): [Read-Write]
    - b (int): [Read-Write]
    - a (int): [Read-Write]
    """
    def __init__(self, r: int = ..., g: int = ..., b: int = ..., a: int = ...) -> None: ...
    r: int
    g: int
    b: int
    a: int

class Rotation(_troupe.StructBase):
    """Rotation

    Degrees. Roll about X comes first, then pitch (nose up), then yaw about Z (from X towards Y).

    C type: tr_rotation
    Module: troupe

    Properties:
    - pitch (float): [Read-Write]
    - yaw (float): [Read-Write]
    - roll (float): [Read-Write]
    """
    def __init__(self, pitch: float = ..., yaw: float = ..., roll: float = ...) -> None: ...
    pitch: float
    yaw: float
    roll: float
    @staticmethod
    def make(pitch: float = ..., yaw: float = ..., roll: float = ...) -> _troupe.Rotation:
        """A rotation from its angles, in degrees."""
    @staticmethod
    def break_(rotation: _troupe.Rotation) -> tuple[float, float, float]:
        """The angles of a rotation."""
    def __add__(self, b: _troupe.Rotation) -> _troupe.Rotation:
        """Adds angle by angle."""
    def __iadd__(self, b: _troupe.Rotation) -> _troupe.Rotation:
        """Adds angle by angle."""
    @staticmethod
    def add(a: _troupe.Rotation, b: _troupe.Rotation) -> _troupe.Rotation:
        """Adds angle by angle."""
    def __sub__(self, b: _troupe.Rotation) -> _troupe.Rotation:
        """Subtracts angle by angle."""
    def __isub__(self, b: _troupe.Rotation) -> _troupe.Rotation:
        """Subtracts angle by angle."""
    @staticmethod
    def subtract(a: _troupe.Rotation, b: _troupe.Rotation) -> _troupe.Rotation:
        """Subtracts angle by angle."""
    @_typing.overload
    def __mul__(self, factor: float) -> _troupe.Rotation:
        """Multiplies each angle by a number."""
    @_typing.overload
    def __mul__(self, b: _troupe.Rotation) -> _troupe.Rotation:
        """The rotation that applies the second, and then the first."""
    @_typing.overload
    def __mul__(self, vector: _troupe.Vec3) -> _troupe.Vec3:
        """Turns a vector."""
    def __rmul__(self, factor: float) -> _troupe.Rotation:
        """Multiplies each angle by a number."""
    @_typing.overload
    def __imul__(self, factor: float) -> _troupe.Rotation:
        """Multiplies each angle by a number."""
    @_typing.overload
    def __imul__(self, b: _troupe.Rotation) -> _troupe.Rotation:
        """The rotation that applies the second, and then the first."""
    @staticmethod
    def scale(rotation: _troupe.Rotation, factor: float) -> _troupe.Rotation:
        """Multiplies each angle by a number."""
    def __neg__(self) -> _troupe.Rotation:
        """Negates each angle."""
    @staticmethod
    def negate(rotation: _troupe.Rotation) -> _troupe.Rotation:
        """Negates each angle."""
    def __eq__(self, other: object) -> bool:
        """__eq__(self, b: Rotation) -> bool  Whether every angle is equal."""
    @staticmethod
    def equal(a: _troupe.Rotation, b: _troupe.Rotation) -> bool:
        """Whether every angle is equal."""
    def __ne__(self, other: object) -> bool:
        """__ne__(self, b: Rotation) -> bool  Whether any angle differs."""
    @staticmethod
    def not_equal(a: _troupe.Rotation, b: _troupe.Rotation) -> bool:
        """Whether any angle differs."""
    def compose(self, b: _troupe.Rotation) -> _troupe.Rotation:
        """The rotation that applies the second, and then the first."""
    def inverse(self) -> _troupe.Rotation:
        """The rotation that undoes this one."""
    def rotate(self, vector: _troupe.Vec3) -> _troupe.Vec3:
        """Turns a vector."""
    def forward(self) -> _troupe.Vec3:
        """The direction that it faces."""
    def lerp(self, b: _troupe.Rotation, share: float) -> _troupe.Rotation:
        """Blends the shorter way round: the first at a share of 0, and the second at 1."""

class Transform(_troupe.StructBase):
    """Transform

    Scale, then rotation, then location.

    C type: tr_transform
    Module: troupe

    Properties:
    - location (Vec3): [Read-Write]
    - rotation (Rotation): [Read-Write]
    - scale (Vec3): [Read-Write]
    """
    def __init__(self, location: _troupe.Vec3 = ..., rotation: _troupe.Rotation = ..., scale: _troupe.Vec3 = ...) -> None: ...
    location: _troupe.Vec3
    rotation: _troupe.Rotation
    scale: _troupe.Vec3
    def point(self, local: _troupe.Vec3) -> _troupe.Vec3:
        """A local point in the world."""
    def inverse_point(self, world: _troupe.Vec3) -> _troupe.Vec3:
        """A world point as a local one."""
    def __mul__(self, relative: _troupe.Transform) -> _troupe.Transform:
        """A child's world transform, from its parent's and its relative one."""
    def __imul__(self, relative: _troupe.Transform) -> _troupe.Transform:
        """A child's world transform, from its parent's and its relative one."""
    def compose(self, relative: _troupe.Transform) -> _troupe.Transform:
        """A child's world transform, from its parent's and its relative one."""

class Vec3(_troupe.StructBase):
    """Vec3

    A point or a direction, in metres.

    C type: tr_vec3
    Module: troupe

    Properties:
    - x (float): [Read-Write]
    - y (float): [Read-Write]
    - z (float): [Read-Write]
    """
    def __init__(self, x: float = ..., y: float = ..., z: float = ...) -> None: ...
    x: float
    y: float
    z: float
    def __add__(self, b: _troupe.Vec3) -> _troupe.Vec3:
        """The sum."""
    def __iadd__(self, b: _troupe.Vec3) -> _troupe.Vec3:
        """The sum."""
    def __sub__(self, b: _troupe.Vec3) -> _troupe.Vec3:
        """The first less the second."""
    def __isub__(self, b: _troupe.Vec3) -> _troupe.Vec3:
        """The first less the second."""
    @_typing.overload
    def __mul__(self, factor: float) -> _troupe.Vec3:
        """Multiplies by a number."""
    @_typing.overload
    def __mul__(self, b: _troupe.Vec3) -> _troupe.Vec3:
        """Multiplies part by part."""
    def __rmul__(self, factor: float) -> _troupe.Vec3:
        """Multiplies by a number."""
    @_typing.overload
    def __imul__(self, factor: float) -> _troupe.Vec3:
        """Multiplies by a number."""
    @_typing.overload
    def __imul__(self, b: _troupe.Vec3) -> _troupe.Vec3:
        """Multiplies part by part."""
    def __truediv__(self, divisor: float) -> _troupe.Vec3:
        """Divides by a number. Dividing by zero gives zero."""
    def __itruediv__(self, divisor: float) -> _troupe.Vec3:
        """Divides by a number. Dividing by zero gives zero."""
    def __neg__(self) -> _troupe.Vec3:
        """The opposite direction."""
    def __eq__(self, other: object) -> bool:
        """__eq__(self, b: Vec3) -> bool  Whether every part is equal."""
    def __ne__(self, other: object) -> bool:
        """__ne__(self, b: Vec3) -> bool  Whether any part differs."""
    def __bool__(self) -> bool:
        """Whether any part is not zero."""
    def __or__(self, b: _troupe.Vec3) -> float:
        """The dot product."""
    def dot(self, b: _troupe.Vec3) -> float:
        """The dot product."""
    def __xor__(self, b: _troupe.Vec3) -> _troupe.Vec3:
        """The cross product."""
    def cross(self, b: _troupe.Vec3) -> _troupe.Vec3:
        """The cross product."""
    def length(self) -> float:
        """The length, in metres."""
    def distance(self, b: _troupe.Vec3) -> float:
        """The distance between two points, in metres."""
    def normalized(self) -> _troupe.Vec3:
        """The same direction with a length of 1. Zero stays zero."""
    def lerp(self, b: _troupe.Vec3, share: float) -> _troupe.Vec3:
        """The first at a share of 0, and the second at 1."""
    def facing(self) -> _troupe.Rotation:
        """The rotation, without roll, that faces along the vector."""
