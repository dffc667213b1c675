"""BertGCN (Lin et al. 2021)."""

from .config import BertGCNConfig
lazy from .estimator import BertGCN

__all__ = ["BertGCN", "BertGCNConfig"]
