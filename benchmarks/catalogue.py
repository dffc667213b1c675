"""Every table. A new paper adds its own here."""

from .experiments import bertgcn, bertsum, probing, scale, snowball, textgcn

_OWNERS = textgcn, bertgcn, probing, snowball, bertsum, scale
TABLES = tuple(table for owner in _OWNERS for table in owner.TABLES)
