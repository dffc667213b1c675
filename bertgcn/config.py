"""BertGCN's settings and recipes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from ..common.config import option
from ..common.encoder.names import BERT_BASE, SMALL_ENGLISH
from ..common.errors import InputError
from ..common.graph.config import TUNED_GRAPH, GraphConfig
from ..common.training.config import EncoderConfig, Schedule

ENCODER_ALONE = (
    "No epoch with the graph beat the encoder alone on the validation texts, so the model is the "
    "encoder alone."
)

_FEW_EPOCHS: Mapping[str, Any] = {
    "schedule": "linear",
    "finetune_epochs": 3,
    "finetune_batch_size": 32,
    "finetune_rate": None,
    # A few joint epochs cannot train the graph from nothing, and it would drag the mixture down.
    "graph_epochs": 10,
}


@dataclass(frozen=True, kw_only=True)
class BertGCNConfig(EncoderConfig, GraphConfig):
    """Defaults follow the code of Lin et al. 2021."""

    RECIPES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"finetune_rate": 1e-4},
        "short": {**_FEW_EPOCHS, "encoder": SMALL_ENGLISH, "joint_epochs": 2},
        "tuned": {
            **_FEW_EPOCHS,
            **TUNED_GRAPH,
            "encoder": "auto",
            "raw_text": True,
            "pooling": "mean",
            "probe_first": True,
            "joint_epochs": 0,  # one takes a quarter of the time, and gained nothing on validation
            "batch_unlabelled": False,
            "validation_share": 0.15,
            "ngrams": True,
        },
    }

    encoder: str = option(
        BERT_BASE, "A Hugging Face name or a folder; auto picks a small one for the language."
    )
    raw_text: bool = option(False, "Give the encoder the text as it is, not the graph's words.")
    max_length: int = option(128, "Tokens of a text that the encoder reads.", at_least=3)
    pooling: str = option(
        "first", "A text's vector: its first token's, or the mean.", choices=("first", "mean")
    )
    gnn: str = option(
        "gcn",
        "The graph network; learned is a GCN that also learns the weights of each word's edges.",
        choices=("gcn", "gat", "learned"),
    )
    lambda_: float = option(0.7, "The graph branch's share of the mixture.", at_least=0, at_most=1)
    layers: int = option(2, "Graph layers.", at_least=1, below=33)
    hidden_size: int = option(200, "Width of a hidden layer or head.", at_least=1, below=4097)
    heads: int = option(8, "Attention heads of GAT's hidden layers.", at_least=1, below=65)
    dropout: float = option(0.5, "Dropout in the graph network.", at_least=0, below=1)

    epochs: int | None = option(None, "A bound on the epochs of each stage.", kind=int, at_least=1)
    schedule: str = option(
        "step",
        "step divides the rates by 10 after epoch 30; linear warms up, decays and clips gradients.",
        choices=("step", "linear"),
    )
    probe_first: bool = option(False, "Fit the head on the frozen encoder before fine-tuning.")
    finetune_epochs: int = option(60, "Epochs of stage 1, the encoder alone.", at_least=0)
    finetune_batch_size: int = option(128, "Texts in a batch of stage 1.", at_least=1)
    finetune_rate: float | None = option(
        None,
        "Learning rate of stage 1; if not set, 0.04 / the encoder's width.",
        kind=float,
        above=0,
    )
    graph_epochs: int = option(0, "Epochs of the graph alone, before stage 2.", at_least=0)
    graph_alone_rate: float = option(0.05, "Learning rate of those epochs; 0.005 for gat.", above=0)
    joint_epochs: int = option(50, "Epochs of stage 2, encoder and graph together.", at_least=0)
    batch_size: int = option(64, "Texts in a batch of stage 2.", at_least=1)
    batch_unlabelled: bool = option(True, "Put texts without a label in stage 2's batches too.")
    encoder_rate: float = option(1e-5, "The encoder's learning rate in stage 2.", above=0)
    graph_rate: float = option(1e-3, "The graph network's learning rate in stage 2.", above=0)
    ngrams: bool = option(False, "Mix in linear n-gram models, weighted on validation data.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.joint_epochs or self.graph_epochs):
            raise InputError(
                "Nothing would train the graph. Raise --joint-epochs or --graph-epochs."
            )

    @classmethod
    def resolve(cls, recipe: str, **given: Any) -> Self:
        """Some settings bring others with them, unless those are given too."""
        if str(given.get("cleaner")) == "unicode":  # no encoder knows its pairs of Korean letters
            given = {"raw_text": True} | given
        if str(given.get("gnn")) == "gat":  # it hardly learns at GCN's rate
            given = {"graph_alone_rate": 0.005} | given
        return super().resolve(recipe, **given)

    def stage(self, epochs: int, batch_size: int, rate_option: str, **others: Any) -> Schedule:
        shape: dict[str, Any] = {"drop_after_epoch": 30}
        if self.schedule == "linear":
            shape = {"warm_up": 0.1, "decay": "linear", "max_gradient_norm": 1.0}
        return Schedule(
            epochs=min(epochs, self.epochs or epochs),
            batch_size=batch_size,
            seed=self.seed,
            rate_option=rate_option,
            **shape | others,
        )
