"""Neural Snowball (Gao et al. 2020)."""

from .config import SnowballConfig
lazy from .estimator import Snowball

__all__ = ["Snowball", "SnowballConfig"]
