"""TextGCN (Yao, Mao and Luo 2019)."""

from .config import TextGCNConfig
lazy from .estimator import TextGCN

__all__ = ["TextGCN", "TextGCNConfig"]
