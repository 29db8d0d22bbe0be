"""Troupe's own structs, which every game shares. maths.pyi is their generated stub."""

from .catalogue import CORE

Vec3, Rotation, Transform, Color = (CORE.types[name] for name in ("tr_vec3", "tr_rotation", "tr_transform", "tr_color"))
