"""BertSumExt's settings and recipes."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ..common.config import option
from ..common.encoder.names import BERT_BASE, SMALL_ENGLISH
from ..common.errors import InputError
from ..common.training.config import EncoderConfig, Schedule

MOST_RERANKED = 10  # sentences in a candidate
MOST_CANDIDATES = 400


@dataclass(frozen=True, kw_only=True)
class InverseRoot(Schedule):
    """The papers' rate, 0.002 min(t^-0.5, t 10,000^-1.5), as a share of its peak of 2e-5.

    The peak thus stays where it is when the warm-up is shorter.
    """

    def rate_factor(self, step: int, steps_per_epoch: int) -> float:
        rising = max(self.warm_up * self.epochs * steps_per_epoch, 1)
        return min((step + 1) / rising, math.sqrt(rising / (step + 1)))


@dataclass(frozen=True, kw_only=True)
class BertSumConfig(EncoderConfig):
    """Defaults follow the code of Liu and Lapata 2019, and of Zhong et al. 2020."""

    RECIPES: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"sentences": 3, "blocking": 3, "learning_rate": 2e-5},
        "short": {
            "sentences": 3,
            "blocking": 3,
            "encoder": SMALL_ENGLISH,
            "pooling": "mean",  # MiniLM gives all markers after the first the same state
            "output_boost": 20.0,
            "most_pairs": 8000,
            "extractor_epochs": 2,
            "batch_size": 8,
            "rerank_epochs": 1,
            "rerank_batch_size": 8,
        },
        "tuned": {
            "encoder": "auto",
            "truncate": False,
            "max_length": 384,
            "short_words": 0,
            "most_sentences": 512,
            "pooling": "mean",
            "cues": True,
            "output_boost": 10.0,
            "loss": "softmax",
            "visible_oracle": True,
            "stemmed_oracle": True,
            "most_pairs": 8000,
            "schedule": "linear",
            "frozen_share": 0.5,
            "encoder_dropout": False,
            "extractor_epochs": 1,
            "batch_size": 8,
            "rerank_epochs": 1,
            "rerank_batch_size": 8,
            "blend": True,
        },
    }

    encoder: str = option(
        BERT_BASE, "A Hugging Face name or a folder; auto picks a small one for the language."
    )
    pretrained: bool = option(True, "Keep the encoder's weights; without, they start at random.")
    segments: bool = option(True, "Alternate the segment ids from sentence to sentence.")
    max_length: int = option(
        512,
        "Tokens that the encoder reads at once; its position table grows to match.",
        at_least=8,
        at_most=8192,
    )
    truncate: bool = option(True, "Train and score on a document's first --max-length tokens only.")
    short_words: int = option(
        5, "With --truncate, leave out sentences of this many words or fewer.", at_least=0
    )
    most_sentences: int = option(100, "Sentences of a document to train on.", at_least=2)
    pooling: str = option(
        "first",
        "A sentence's vector: its marker's, or its tokens' mean.",
        choices=("first", "mean"),
    )
    head: str = option(
        "transformer", "What scores the sentences.", choices=("transformer", "linear", "lstm")
    )
    layers: int = option(2, "Layers of the transformer head.", at_least=1, at_most=12)
    dropout: float = option(0.1, "Dropout in the head.", at_least=0, below=1)
    cues: bool = option(False, "Start from a model of each sentence's place, length and words.")

    sentences: int | None = option(
        None,
        "A summary's length; if not set, a named dataset's own, or the best on validation data.",
        kind=int,
        at_least=1,
        at_most=1000,
    )
    blocking: int | None = option(
        None,
        "Skip a sentence that repeats this many words in a row; 0 is off. If not set, the best "
        "on validation data.",
        kind=int,
        at_least=0,
    )

    loss: str = option(
        "binary",
        "A yes or no for each sentence, or one softmax over a document's sentences.",
        choices=("binary", "softmax"),
    )
    stemmed_oracle: bool = option(False, "Label with ROUGE's stemmed words, not the authors'.")
    visible_oracle: bool = option(
        False, "Let the oracle choose only among sentences that are read."
    )
    most_pairs: int | None = option(
        None, "Most pairs to train on; an eighth as many validate.", kind=int, at_least=8
    )
    epochs: int | None = option(None, "A bound on the epochs of each stage.", kind=int, at_least=1)
    extractor_epochs: int = option(6, "Epochs of the extractor.", at_least=0)
    batch_size: int = option(36, "Documents in a batch of the extractor.", at_least=1)
    learning_rate: float | None = option(
        None, "The peak rate; if not set, 0.04 / the encoder's width.", kind=float, above=0
    )
    output_boost: float = option(1.0, "The output layer's rate over the others'.", above=0)
    schedule: str = option(
        "root",
        "After the warm-up, the rate falls as 1 / √step, or linearly with clipped gradients.",
        choices=("root", "linear"),
    )
    warm_up: float = option(0.2, "Share of the steps over which the rate rises.", above=0, below=1)
    frozen_share: float = option(
        0.0,
        "Share of the encoder's layers, from the bottom, left as they are.",
        at_least=0,
        below=1,
    )
    encoder_dropout: bool = option(True, "Use the encoder's own dropout in training.")

    rerank: bool = option(False, "Train MatchSum, which chooses among whole summaries.")
    shortlist: int = option(5, "The best sentences that candidates are made of.", at_least=2)
    candidate_sizes: str | None = option(
        None,
        "Sentences in a candidate, such as 2,3; if not set, the summary's length and one fewer.",
        kind=str,
    )
    rerank_epochs: int = option(5, "Epochs of MatchSum.", at_least=0)
    rerank_batch_size: int = option(32, "Documents in a batch of MatchSum.", at_least=1)
    blend: bool = option(False, "Add the extractor's scores to MatchSum's, weighed on validation.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"(?:(?:[1-9]|10)(?:, ?|\Z))+", self.candidate_sizes or "1"):
            raise InputError(
                f"candidate_sizes (--candidate-sizes) must be numbers from 1 to {MOST_RERANKED}, "
                f"such as 2,3; got {self.candidate_sizes!r}."
            )
        if self.rerank and (self.sentences or 0) > MOST_RERANKED:
            raise InputError(f"--rerank takes summaries of at most {MOST_RERANKED} --sentences.")
        lengths = [self.sentences] if self.sentences else range(1, MOST_RERANKED + 1)
        for sizes in map(self.sizes, lengths if self.rerank else ()):
            if self.n_candidates(sizes) > MOST_CANDIDATES:
                raise InputError(
                    f"That makes over {MOST_CANDIDATES} candidates for a document. Lower "
                    "--shortlist, or give fewer --candidate-sizes."
                )

    def sizes(self, length: int) -> list[int]:
        """Give the sizes of MatchSum's candidates, for a model whose summaries have `length`."""
        if self.candidate_sizes:
            return sorted(set(map(int, re.findall(r"\d+", self.candidate_sizes))))
        return sorted({max(length - 1, 1), length})

    def shortlist_for(self, sizes: list[int]) -> int:
        return max(self.shortlist, max(sizes) + 1)

    def n_candidates(self, sizes: list[int]) -> int:
        return sum(math.comb(self.shortlist_for(sizes), size) for size in sizes)

    def rate(self, width: int) -> float:
        return self.learning_rate or 0.04 / width

    def stage(self, epochs: int, batch_size: int, *, start_competes: bool) -> Schedule:
        is_linear = self.schedule == "linear"
        return (Schedule if is_linear else InverseRoot)(
            epochs=min(epochs, self.epochs or epochs),
            batch_size=batch_size,
            seed=self.seed,
            warm_up=self.warm_up,
            decay="linear",
            max_gradient_norm=1.0 if is_linear else None,
            start_competes=start_competes,
        )
