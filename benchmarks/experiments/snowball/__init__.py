"""Neural Snowball's experiments."""

from . import chairperson, episodes, settings, speed

TABLES = (*episodes.TABLES, *chairperson.TABLES, *settings.TABLES, *speed.TABLES)
