"""Every table. A new paper adds its own here."""

from .experiments.bertgcn import ablations
from .experiments.bertgcn import accuracy as bertgcn_accuracy
from .experiments.bertgcn import speed as bertgcn_speed
from .experiments.textgcn import accuracy, embeddings, speed, sweeps

_MODULES = accuracy, sweeps, embeddings, speed, bertgcn_accuracy, ablations, bertgcn_speed
TABLES = tuple(table for module in _MODULES for table in module.TABLES)
