"""Probing's settings and recipes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ..common.config import option
from ..common.encoder.names import BERT_BASE, SMALL_ENGLISH
from ..common.errors import InputError
from ..common.training.config import EncoderConfig

_FEW_STEPS: Mapping[str, Any] = {
    "schedule": "linear",
    "learning_rate": 2e-3,
    "mix_rate": 1e-2,
    "prior_bias": True,
    "validation_sentences": 300,
}


@dataclass(frozen=True, kw_only=True)
class ProbingConfig(EncoderConfig):
    """Defaults follow the code of Tenney, Das and Pavlick 2019."""

    RECIPES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {},
        "short": {
            **_FEW_STEPS,
            "encoder": SMALL_ENGLISH,
            "steps": 1500,
            "epochs": 4,
            "input_dropout": 0.05,  # with the paper's dropout, so few epochs underfit the low caps
            "dropout": 0.1,
        },
        "tuned": {**_FEW_STEPS, "encoder": "auto", "steps": 3000, "epochs": 20},
    }

    encoder: str = option(
        BERT_BASE,
        "A Hugging Face name or a folder; auto picks a small one for the language. "
        "Repeat it to compare encoders.",
    )
    max_length: int = option(512, "Pieces of a sentence that the encoder reads.", at_least=3)

    classifier: str = option(
        "mlp",
        "mlp has a sigmoid for each label; linear has no hidden layer, and a softmax.",
        choices=("mlp", "linear"),
    )
    projection_size: int = option(256, "Width of a span's vector.", at_least=1, below=4097)
    hidden_size: int = option(256, "Width of the MLP's hidden layer.", at_least=1, below=4097)
    input_dropout: float = option(0.2, "Dropout on the mixed vectors.", at_least=0, below=1)
    dropout: float = option(0.3, "Dropout inside the MLP.", at_least=0, below=1)
    prior_bias: bool = option(False, "Start each output at its label's frequency.")

    schedule: str = option(
        "plateau",
        "plateau halves the rate and stops by development F1; linear warms up and decays to zero.",
        choices=("plateau", "linear"),
    )
    steps: int | None = option(
        None,
        "Most steps for a task; if not set, 250,000, or 10,000 for spr and relations.",
        kind=int,
        at_least=1,
    )
    epochs: int | None = option(None, "Most passes over a task's sentences.", kind=int, at_least=1)
    batch_size: int = option(32, "Sentences in a batch, with all their targets.", at_least=1)
    learning_rate: float = option(1e-4, "Adam's learning rate.", above=0)
    mix_rate: float = option(1e-4, "The learning rate of the mixing weights.", above=0)
    validation_sentences: int = option(
        5000, "Most development sentences in a validation during training.", at_least=1
    )
    mix_seeds: int = option(
        3,
        "Seeds of the all-layer probe, for the centre of gravity's interval.",
        at_least=1,
        at_most=100,
    )

    lexical: bool = option(False, "Add the baseline of word embeddings without positions.")
    random_encoder: bool = option(False, "Add the baseline of an encoder with fresh weights.")
    keep_embeddings: bool = option(False, "Let the random encoder keep the trained embeddings.")
    control: bool = option(False, "Add control tasks, and selectivity.")
    description_length: bool = option(False, "Add the online description length (MDL).")
    single_layers: bool = option(False, "Add a probe for each layer alone.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keep_embeddings and not self.random_encoder:
            raise InputError("--keep-embeddings changes the random encoder. Add --random-encoder.")
