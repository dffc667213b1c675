"""Which pairs can be trained on, and what the extractor is to learn from each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..common.data.splits import stratified_holdout
from ..common.errors import InputError
from .config import BertSumConfig
from .document import Pair
from .extractor import Extractor
from .inputs import Reading, visible
from .oracle import greedy_oracle

VALIDATION_SHARE = 0.15
LONGEST_ORACLE = 30  # sentences, where the summary's length is left to the validation data


@dataclass(frozen=True)
class Lesson:
    """A pair as the extractor reads it. `targets` has a value for each sentence that is read."""

    pair: Pair
    sentences: Sequence[str]
    reading: Reading
    targets: np.ndarray
    n_picks: int


def usable(pairs: Sequence[Pair], config: BertSumConfig) -> tuple[list[Pair], Counter[str]]:
    """Give the pairs that there is something to learn from, and count the others by reason."""
    kept, dropped = [], Counter[str]()
    for pair in pairs:
        if reason := _fault(pair, config):
            dropped[reason] += 1
        else:
            kept.append(pair)
    return kept, dropped


def reasons(dropped: Counter[str]) -> str:
    return ", ".join(f"{n:,} with {reason}" for reason, n in dropped.most_common())


def divide(
    train: list[Pair], validation: list[Pair], config: BertSumConfig
) -> tuple[list[Pair], list[Pair]]:
    """Set validation pairs aside if there are none, and keep to `most_pairs`."""
    if not validation:
        texts = [pair.document.text for pair in train]
        held = stratified_holdout(texts, [0] * len(texts), VALIDATION_SHARE, config.seed)
        validation = [pair for pair, is_held in zip(train, held, strict=True) if is_held]
        train = [pair for pair, is_held in zip(train, held, strict=True) if not is_held]
    if config.most_pairs:
        train = _sample(train, config.most_pairs, config.seed)
        validation = _sample(validation, config.most_pairs // 8, config.seed)
    if not validation:
        raise InputError(
            "Training needs at least two usable pairs with different texts, one of them to "
            "validate on. Add pairs, or use `repro summarize`, which needs no training."
        )
    return train, validation


def make_lesson(pair: Pair, extractor: Extractor, *, whole: bool = False) -> Lesson:
    """Label a pair. `whole` keeps the sentences past `most_sentences`, as validation needs."""
    config, sentences = extractor.config, pair.document.sentences()
    read = sentences if whole or config.truncate else sentences[: config.most_sentences]
    reading = extractor.read(read, truncate=config.truncate)
    seen = visible(reading)
    # The authors label the whole document, so a pick that is not read is lost.
    scope = seen if config.visible_oracle else np.arange(len(sentences))
    picks = greedy_oracle(
        [sentences[index] for index in scope],
        pair.references[0],
        config.sentences or LONGEST_ORACLE,
        stemmed=config.stemmed_oracle,
    )
    targets = np.isin(seen, scope[picks]).astype(np.float64)
    if config.loss == "softmax":
        targets = targets / targets.sum() if targets.any() else targets + 1 / len(targets)
    return Lesson(pair, read, reading, targets, len(picks))


def _fault(pair: Pair, config: BertSumConfig) -> str | None:
    fewest = 3 if config.truncate else 2  # the first is the authors' rule
    if not pair.document:
        return "no text"
    if not pair.references:
        return "no summary"
    if len(pair.document) < fewest:
        return f"fewer than {fewest} sentences"
    sentences, reference = pair.document.sentences(), pair.references[0]
    if not any(greedy_oracle(sentences, reference, 1, stemmed=s) for s in (False, True)):
        return "no word in common between text and summary"
    return None


def _sample(pairs: list[Pair], size: int, seed: int) -> list[Pair]:
    return [pairs[i] for i in sorted(np.random.default_rng(seed).permutation(len(pairs))[:size])]
