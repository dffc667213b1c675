"""Every table. A new paper adds its own here."""

from .experiments import bertgcn, bertsum, probing, snowball, textgcn

TABLES = (*textgcn.TABLES, *bertgcn.TABLES, *probing.TABLES, *snowball.TABLES, *bertsum.TABLES)
