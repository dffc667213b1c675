"""Every table. A new paper adds its own here."""

from .experiments.textgcn import accuracy, embeddings, speed, sweeps

TABLES = (*accuracy.TABLES, *sweeps.TABLES, *embeddings.TABLES, *speed.TABLES)
