"""Probing's experiments."""

from . import layers, speed

TABLES = (*layers.TABLES, *speed.TABLES)
