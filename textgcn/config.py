"""TextGCN's settings and recipes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ..common.config import option
from ..common.graph.config import TUNED_GRAPH, GraphConfig


@dataclass(frozen=True, kw_only=True)
class TextGCNConfig(GraphConfig):
    """Defaults follow Yao et al. 2019 and, where the two differ, the authors' code."""

    RECIPES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {},
        "tuned": {
            **TUNED_GRAPH,
            "hidden_size": 96,
            "learning_rate": 0.03,
            "validation_share": 0.2,
            "ngrams": True,
        },
    }

    layers: int = option(2, "Graph convolutions.", at_least=1, below=33)
    hidden_size: int = option(200, "Width of the hidden layers.", at_least=1, below=4097)
    dropout: float = option(0.5, "Dropout on each layer's input.", at_least=0, below=1)
    node_dropout: bool = option(True, "Apply dropout to the one-hot input, dropping whole nodes.")
    learning_rate: float = option(0.02, "Adam's step size.", above=0)
    weight_decay: float = option(0.0, "L2 penalty on the first layer.", at_least=0)
    epochs: int = option(200, "Most epochs of each training stage.", at_least=1)
    patience: int = option(
        10, "Stop when validation loss exceeds its mean over this many epochs.", at_least=1
    )
    ngrams: bool = option(False, "Mix in linear n-gram models, then refit on every label.")
