"""Troupe from Python: a game's types, a client, and scripted bots. docs/clients/python.md is the manual."""

from . import _native
from .bots import Behaviour, Bot, behaviour
from .catalogue import Game, load
from .client import Client, connect, local_token
from .containers import Array, Map, Set
from .errors import CallError, ClosedError, Error, LoadError, PathError, RemovedError
from .maths import Color, Rotation, Transform, Vec3
from .objects import Object, StructBase
from .pending import Pending
from .player import Player, PredictedSpawn, Stats
from .prediction import LevelShape, Mesh, Predicted
from .session import Subscription

__version__ = _native.version
__all__ = [
    "Array", "Behaviour", "Bot", "CallError", "Client", "ClosedError", "Color", "Error", "Game", "LevelShape",
    "LoadError", "Map", "Mesh", "Object", "PathError", "Pending",
    "Player", "Predicted", "PredictedSpawn", "RemovedError",
    "Rotation", "Set", "Stats", "StructBase", "Subscription", "Transform", "Vec3", "behaviour", "connect", "load",
    "local_token",
]
