"""BertSumExt's experiments."""

from . import ablations, scores, speed

TABLES = (*scores.TABLES, *ablations.TABLES, *speed.TABLES)
