"""BertGCN's experiments."""

from . import ablations, accuracy, speed

TABLES = (*accuracy.TABLES, *ablations.TABLES, *speed.TABLES)
