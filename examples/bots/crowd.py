"""All three, mixed by their weights: six fighters and three collectors to each chatter."""

from chatter import chatter
from collector import collector
from fighter import fighter

__all__ = ["chatter", "collector", "fighter"]
