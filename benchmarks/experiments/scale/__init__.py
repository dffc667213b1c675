"""Timings that span the papers."""

from . import gpu, growth, inference

TABLES = (*growth.TABLES, *inference.TABLES, *gpu.TABLES)
