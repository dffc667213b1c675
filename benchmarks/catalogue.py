"""Every table. A new paper adds its own here."""

from .experiments import bertgcn, bertsum, probing, textgcn

TABLES = (*textgcn.TABLES, *bertgcn.TABLES, *probing.TABLES, *bertsum.TABLES)
