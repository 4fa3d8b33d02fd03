"""Isolation Forest: growing random trees, and scoring rows by how soon the trees isolate them."""

from engine.forest.forest import Forest
from engine.forest.growing import grow_forest
from engine.forest.splitting import Splitting
from engine.forest.trees import average_path_length

__all__ = ["Forest", "Splitting", "average_path_length", "grow_forest"]
