"""How texts become a graph, and which of its labelled documents validate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..config import Config, option


@dataclass(frozen=True, kw_only=True)
class GraphConfig(Config):
    """Defaults follow Yao et al. 2019 and, where the two differ, the authors' code."""

    cleaner: str = option(
        "paper",
        "paper reads English; unicode reads any script; spaces takes words that are split already.",
        choices=("paper", "unicode", "spaces"),
    )
    min_count: int = option(5, "Drop words that the corpus has fewer times than this.", at_least=1)
    rare_share: float = option(
        0.0, "Also drop the rarest words, up to this share of the text.", at_least=0, below=1
    )
    drop_stop_words: bool = option(True, "Drop the paper's 179 English stop words.")
    window_size: int = option(20, "Words in a co-occurrence window.", at_least=2, below=1001)
    pair_count: str = option(
        "reference",
        "Count a word pair for each pair of positions (the authors' code) or once a window.",
        choices=("reference", "paper"),
    )
    sublinear_tf: bool = option(False, "Weigh a word by 1 + ln(count) instead of its count.")
    validation_share: float = option(
        0.1, "Share of the labelled texts held out for validation.", at_least=0, below=1
    )
    split_seed: int | None = option(
        None, "Seed of the validation split alone; --seed if not given.", kind=int, at_least=0
    )

    @property
    def validation_seed(self) -> int:
        return self.seed if self.split_seed is None else self.split_seed


TUNED_GRAPH: Mapping[str, Any] = {
    "cleaner": "unicode",
    "min_count": 1,
    "rare_share": 0.05,
    "drop_stop_words": False,
    "window_size": 10,
    "sublinear_tf": True,
}


def papers_cleaning(dataset: str) -> dict[str, Any]:
    """The paper keeps every word of MR, whose texts are short."""
    return {"min_count": 1, "drop_stop_words": False} if dataset == "mr" else {}
