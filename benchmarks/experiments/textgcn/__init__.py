"""TextGCN's experiments."""

from . import accuracy, embeddings, speed, sweeps

TABLES = (*accuracy.TABLES, *sweeps.TABLES, *embeddings.TABLES, *speed.TABLES)
