"""NLP papers reproduced on one shared layer."""

__version__ = "0.1.0"
