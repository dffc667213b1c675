"""Layer-wise edge probing (Tenney, Das and Pavlick 2019)."""

from .config import ProbingConfig
lazy from .estimator import LayerProbe
lazy from .loading import load_tasks

__all__ = ["LayerProbe", "ProbingConfig", "load_tasks"]
