"""Traces: how the decision on each target changes from one layer cap to the next."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import regex

from ..common.data.table import cell_text, listing
from ..common.errors import InputError
from .proposer import MAX_WORDS
from .scoring import THRESHOLD
from .tasks import Sentence, Span, Target, Words

_OPENS, _CLOSES = "[[", "]]"
_TOKEN = regex.compile(
    r"\[\[|\]\]|\w+?(?=n['’]t\b)|n['’]t\b|(?<=\w)['’](?:s|re|ve|ll|d|m)\b"
    r"|(?:mrs?|ms|dr|prof|st|jr|vs)\.|(?:[a-z]\.){2,}|\d+(?:[.,:]\d+)+\w*|\w+|\X",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class Decision:
    """One target's probabilities (caps, labels). `target.labels` are its gold labels, if known."""

    task: str
    words: Words
    target: Target
    labels: Sequence[str]
    probabilities: np.ndarray
    multi_label: bool

    @property
    def phrases(self) -> str:
        return " → ".join(" ".join(self.words[start:end]) for start, end in self.target.spans)

    def answers(self) -> list[tuple[str, ...]]:
        """Give each cap's likeliest label or, in a multi-label task, all that it says yes to."""
        if self.multi_label:
            return [_above_threshold(self.labels, row) for row in self.probabilities]
        return [(self.labels[int(index)],) for index in self.probabilities.argmax(axis=1)]

    @property
    def changes(self) -> bool:
        return len(set(self.answers())) > 1

    def shares(self) -> np.ndarray:
        """Normalise each cap's probabilities across the labels, if only one can hold."""
        if self.multi_label:
            return self.probabilities
        return self.probabilities / self.probabilities.sum(axis=1, keepdims=True).clip(1e-30)

    def rivals(self) -> list[int]:
        """Give the gold label, or else the top cap's, and the other with the highest mean.

        In a multi-label task, they are the two labels that move the most.
        """
        shares = self.shares()
        if self.multi_label:
            return np.argsort(-np.ptp(shares, axis=0))[:2].tolist()
        gold = [self.labels.index(label) for label in self.target.labels if label in self.labels]
        first = gold[0] if gold else int(shares[-1].argmax())
        others = [index for index in np.argsort(-shares.mean(axis=0)).tolist() if index != first]
        return [first, *others[:1]]

    def movement(self) -> float:
        return float(np.ptp(self.shares()[:, self.rivals()], axis=0).max())

    def story(self) -> str:
        """Tell the answers in short: "place (0–3), organization (4–12)"."""
        answers = self.answers()
        if self.multi_label:
            parts = [f"{', '.join(answers[0]) or 'none'} at 0"]
            for cap, (before, after) in enumerate(pairwise(answers), start=1):
                moves = [f"+{label}" for label in after if label not in before]
                moves += [f"−{label}" for label in before if label not in after]
                parts += [f"{' '.join(moves)} at {cap}"] if moves else []
            return "; ".join(parts)
        parts = []
        for (label,), run in groupby(range(len(answers)), answers.__getitem__):
            first, *later = run
            parts.append(f"{label} ({first}–{later[-1]})" if later else f"{label} ({first})")
        return ", ".join(parts)

    def to_json(self) -> dict[str, Any]:
        gold = {"gold": list(self.target.labels)} if self.target.labels else {}
        shares = self.shares().astype(np.float64).round(4)
        return {
            "task": self.task,
            **self.target.spans_as_json(),
            **gold,
            "labels_by_layer": [list(answer) for answer in self.answers()],
            "probabilities": {self.labels[i]: shares[:, i].tolist() for i in self.rivals()},
        }


@dataclass(frozen=True)
class Trace:
    """The decisions of every task on one sentence."""

    words: Words
    decisions: Sequence[Decision]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "targets": [each.to_json() for each in self.decisions]}


def answer(task: str, target: Target, labels: Sequence[str], chances: np.ndarray) -> dict[str, Any]:
    """Give one target's prediction as JSON: the likeliest label, and all those that F1 counts."""
    return {
        "task": task,
        **target.spans_as_json(),
        "label": labels[int(chances.argmax())],
        "probability": float(chances.max()),
        "labels": list(_above_threshold(labels, chances)),
    }


def split_words(text: str) -> list[str]:
    """Split typed text as treebanks do: punctuation and English clitics are words."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFC", cell_text(text)))
    return [token.strip() for token in tokens if token.strip()]


def parse_sentence(text: str) -> tuple[Sentence, list[Span]]:
    """Split a sentence to trace, and give the spans that it marks with [[double brackets]]."""
    words: list[str] = []
    marked, unclosed = [], []
    for token in split_words(text):
        if token == _OPENS:
            unclosed.append(len(words))
        elif token != _CLOSES:
            words.append(token)
        elif unclosed and unclosed[-1] < len(words):
            marked.append((unclosed.pop(), len(words)))
        else:
            raise _unbalanced(text)
    if unclosed:
        raise _unbalanced(text)
    if not 0 < len(words) <= MAX_WORDS:
        raise InputError(
            f"A sentence to trace needs 1 to {MAX_WORDS} words, and {listing([text])} has "
            f"{len(words):,}. Give --trace one sentence at a time."
        )
    return Sentence(tuple(words), ()), sorted(marked)


def _unbalanced(text: str) -> InputError:
    return InputError(
        f"The marks in {listing([text])} do not pair up. Put [[ before a span's first word, "
        "and ]] after its last."
    )


def _above_threshold(labels: Sequence[str], chances: np.ndarray) -> tuple[str, ...]:
    return tuple(labels[index] for index in np.flatnonzero(chances >= THRESHOLD).tolist())
