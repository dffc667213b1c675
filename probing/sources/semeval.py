"""Relations between nominals, from SemEval-2010 Task 8."""

import random
import re

from ...common.data.download import fetch
from ..datasets import SEMEVAL
from ..tasks import Sentence, Span, Target

_TAG = re.compile(r"</?e[12]>")
_LINES_EACH = 4  # the sentence, its label, a comment and a blank line
_SPLIT_SEED, _TRAIN_SHARE = 42, 0.85  # the authors' own split, as the release has no dev set


def relations(split: str) -> list[Sentence]:
    """Give the "train", "dev" or "test" split."""
    name = SEMEVAL.files[split == "test"].path
    lines = (fetch(SEMEVAL) / name).read_text("ascii").splitlines()
    sentences = []
    for row in range(0, len(lines) - 1, _LINES_EACH):
        marked = lines[row].partition("\t")[2].strip()[1:-1].split()
        target = Target((_span(marked, "e1"), _span(marked, "e2")), (lines[row + 1].strip(),))
        words = tuple(_TAG.sub("", word) for word in marked)
        sentences.append(Sentence(words, (target,), name, row + 1))
    if split == "test":
        return sentences
    draw = random.Random(_SPLIT_SEED).random
    return [sentence for sentence in sentences if (draw() <= _TRAIN_SHARE) == (split == "train")]


def _span(marked: list[str], tag: str) -> Span:
    first = next(i for i, word in enumerate(marked) if f"<{tag}>" in word)
    last = next(i for i, word in enumerate(marked) if f"</{tag}>" in word)
    return first, last + 1
