"""Neural Snowball's settings and recipes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from ..common.config import option
from ..common.encoder.names import BERT_BASE, SMALL_ENGLISH
from ..common.errors import InputError
from ..common.training.config import EncoderConfig

CNN = "cnn"
HELD_OUT = 12  # old relations on which settings and thresholds are chosen
FROZEN_LENGTH = 96  # a sentence that fits is encoded once, however many pairs it has
ENGLISH_NER = "dslim/bert-base-NER"

_SMALL: Mapping[str, Any] = {
    "pooling": "names",
    "depth": 0.67,
    "max_length": 40,
    "pretraining": "shared",
    "pretrain_steps": 2000,
    "pair_batch_size": 16,
    "pretrain_rate": 1e-4,
    "held_out": HELD_OUT,
    "negatives_per_relation": 100,
    "alpha": 0.8,
    "beta": 0.8,
    "learning_rate": 0.002,
    "mu": 3.0,
}

_SMALL_CNN: Mapping[str, Any] = {
    "pretraining": "shared",
    "pretrain_epochs": 100,
    "pretrain_steps": 4000,
    "pretrain_rate": 2e-3,
}


@dataclass(frozen=True, kw_only=True)
class SnowballConfig(EncoderConfig):
    """Defaults follow Gao et al. 2020 and their code."""

    RECIPES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {},
        "short": {**_SMALL, "encoder": SMALL_ENGLISH, "corpus_size": 250_000, "k2": 10},
        "tuned": {**_SMALL, "encoder": "auto", "method": "tuned", "beta": 0.9, "rewind": 0.4},
    }
    CNN_RECIPES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"pretrain_epochs": 100, "pretrain_rate": 1.0},
        "short": _SMALL_CNN,
        "tuned": {**_SMALL_CNN, "rewind": 0.0},
    }

    encoder: str = option(
        BERT_BASE, "A Hugging Face name, a folder, cnn, or auto: a small one for the language."
    )
    vectors: str | None = option(None, "The CNN's word vectors, in GloVe's text format.", kind=str)
    max_length: int = option(90, "Tokens that the encoder reads, around both names.", at_least=16)
    pooling: str = option(
        "first",
        "A sentence's vector: its first token's, or the means of head, tail and context.",
        choices=("first", "names"),
    )
    depth: float = option(1.0, "Share of the encoder's layers to use.", above=0, at_most=1)
    mask_names: bool = option(False, "Hide the names from the encoder.")

    pretraining: str = option(
        "separate",
        "An encoder each for classifier and Siamese network, one for both, or a frozen one.",
        choices=("separate", "shared", "frozen"),
    )
    pretrain_epochs: int = option(10, "Most passes over the old relations.", at_least=1)
    pretrain_steps: int = option(30_000, "Most steps of the Siamese network.", at_least=1)
    pair_batch_size: int = option(32, "Sentences in each of those steps.", at_least=16)
    pretrain_rate: float = option(2e-5, "The encoder's learning rate.", above=0)
    rewind: float = option(
        0.0, "Share of pre-training's change to the weights that is undone.", at_least=0, below=1
    )
    held_out: int = option(0, "Old relations that pre-training leaves out.", at_least=0)
    epochs: int | None = option(None, "A bound on the epochs of each stage.", kind=int, at_least=1)

    method: str = option(
        "paper", "How sentences are scored and the classifier fitted.", choices=("paper", "tuned")
    )
    corpus_size: int | None = option(
        None, "Use only the corpus's first rows.", kind=int, at_least=1
    )
    rounds: int = option(5, "Rounds, each of two phases.", at_least=0, at_most=1000)
    max_accepted: int | None = option(
        None, "Stop once this many sentences are held, examples included.", kind=int, at_least=1
    )
    k1: int = option(5, "Most sentences that phase 1 adds, of known pairs.", at_least=0)
    k2: int = option(5, "Most sentences that phase 2 adds, of new pairs.", at_least=0)
    per_pair: bool = option(False, "Allow k1 sentences for each pair, as the authors' code does.")
    alpha: float = option(0.5, "The score that phase 1 asks for.", at_least=0, at_most=1)
    beta: float = option(0.5, "The score that phase 2 asks for.", at_least=0, at_most=1)
    theta: float = option(0.9, "The probability that makes a phase 2 candidate.", above=0, below=1)

    finetune_epochs: int = option(50, "Epochs of each fit of the classifier.", at_least=1)
    batch_size: int = option(10, "Positives in a batch, beside as many negatives.", at_least=1)
    learning_rate: float = option(0.05, "Adam's rate in those fits.", above=0)
    mu: float = option(0.2, "The weight of a negative.", above=0)
    dropout: float = option(0.0, "Dropout on the positives, one mask a fit.", at_least=0, below=1)
    negatives_per_relation: int | None = option(
        None, "Sentences of each old relation to draw negatives from.", kind=int, at_least=1
    )

    added_weight: float = option(0.15, "Tuned: an addition's weight, in examples.", at_least=0)
    name_weight: float = option(1.5, "Tuned: the relation's name's, in examples.", at_least=0)
    context_weight: float = option(1.0, "Tuned: the wording's weight against the names'.", above=0)
    diversity: float = option(0.5, "Tuned: the penalty for resembling S.", at_least=0)
    mined_negatives: int = option(
        128, "Tuned: clusters of the corpus that serve as rivals.", at_least=0, at_most=2000
    )
    rival_weight: float = option(0.55, "Tuned: the penalty for resembling a rival.", at_least=0)
    threshold: float | None = option(
        None,
        "Tuned: the margin that a yes needs, such as 0.1; if not set, it is calibrated.",
        kind=float,
    )
    threshold_share: float = option(
        0.35, "Tuned: the share of the examples' own cosine that is added to it.", at_least=0
    )
    closeness_share: float = option(
        0.5,
        "Tuned: the share of the old relations' top margin that is added too.",
        at_least=0,
        below=1,
    )

    @classmethod
    def resolve(cls, recipe: str, **given: Any) -> Self:
        """The CNN and a frozen encoder have some defaults of their own."""
        if str(given.get("encoder")).lower() == CNN:
            own = {"max_length": 40, "pair_batch_size": 128, **cls.CNN_RECIPES.get(recipe, {})}
            given = own | given | {"encoder": CNN}
        elif given.get("pretraining") == "frozen":
            given = {"max_length": FROZEN_LENGTH} | given
        return super().resolve(recipe, **given)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.encoder == CNN and self.vectors is None:
            raise InputError(
                "The CNN needs word vectors. Give --vectors a file such as glove.6B.50d.txt, "
                "from https://nlp.stanford.edu/projects/glove/."
            )
        if self.encoder != CNN and self.vectors is not None:
            raise InputError("Only the CNN reads --vectors. Add --encoder cnn, or leave them out.")
        if self.encoder == CNN and self.pretraining == "frozen":
            raise InputError("An untrained CNN knows nothing. Give --pretraining another value.")
        if self.pair_batch_size % 16:
            raise InputError(
                "pair_batch_size (--pair-batch-size) must be a multiple of 16, for an even number "
                f"from each of 8 relations, got {self.pair_batch_size}."
            )

    def bounded(self, epochs: int) -> int:
        return min(epochs, self.epochs or epochs)
