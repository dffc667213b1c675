"""What single development targets show: ambiguous sentences, and repairs across tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .measures import interval, resampled_sums
from .scoring import probabilities_of
from .study import Study
from .tasks import SEMANTIC, SYNTACTIC, Span, Target, Words
from .traces import Decision, Trace, answer

AMBIGUOUS_UP_TO = 0.7
FEWEST_AMBIGUOUS = 2
N_SENTENCES = 10


def ambiguous_sentences(studies: Sequence[Study]) -> list[Trace]:
    """Trace the ambiguous targets of the sentences that have the most; of equals, the shorter.

    A target is ambiguous if no label's normalised probability, averaged over the caps, exceeds 0.7.
    """
    found: dict[Words, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, study in enumerate(studies):
        if not study.probing.data.task.multi_label:
            for row, words, _ in _decidable(study):
                if study.outcomes.confidence[row] <= AMBIGUOUS_UP_TO:
                    found[words][number].append(row)
    counts = {words: sum(map(len, rows.values())) for words, rows in found.items()}
    ranked = sorted(counts, key=lambda words: (-counts[words], len(words)))
    return [
        Trace(words, [d for n, rows in found[words].items() for d in _decisions(studies[n], rows)])
        for words in ranked[:N_SENTENCES]
        if counts[words] >= FEWEST_AMBIGUOUS
    ]


def repairs(studies: Sequence[Study], seed: int) -> dict[str, Any] | None:
    """Ask whether a syntactic error is repaired more often where semantics is already right.

    Take the syntactic targets that are wrong at the middle cap, and whose first span is also a
    span of some semantic target. They are "guided" if all those are right at that cap, and
    repaired if they are right at the top cap. None means that there is nothing to compare.
    """
    middle = (studies[0].probing.states.n_layers - 1) // 2
    settled: dict[tuple[Words, Span], bool] = {}
    for study in _of_kind(studies, SEMANTIC):
        for row, words, target in _decidable(study):
            for key in ((words, span) for span in target.spans):
                settled[key] = settled.get(key, True) and bool(study.outcomes.right[row, middle])
    by_sentence: dict[Words, np.ndarray] = defaultdict(lambda: np.zeros((2, 2)))
    for study in _of_kind(studies, SYNTACTIC):
        right = study.outcomes.right
        for row, words, target in _decidable(study):
            guided = settled.get((words, target.spans[0]))
            if guided is not None and not right[row, middle]:
                by_sentence[words][int(guided)] += right[row, -1], 1
    counts = np.array(list(by_sentence.values())).reshape(-1, 2, 2)
    unguided, guided = counts.sum(axis=0).astype(int).tolist()
    if not (unguided[1] and guided[1]):
        return None
    draws = resampled_sums(counts, seed)
    has_both = draws[..., 1].all(axis=1)
    rates = draws[..., 0] / draws[..., 1].clip(1)
    return {
        "middle_cap": middle,
        "guided": dict(zip(("repaired", "errors"), guided, strict=True)),
        "unguided": dict(zip(("repaired", "errors"), unguided, strict=True)),
        "difference_interval": interval(np.diff(rates[has_both])[:, 0]),
    }


def dev_predictions(study: Study) -> Iterator[dict[str, Any]]:
    """Give the all-layer probe's answers, one object for each development sentence."""
    data = study.probing.data
    for rows in data.dev.by_sentence:
        sentence = data.task.dev[int(data.dev.sentence[rows[0]])]
        targets = [sentence.targets[position] for position in data.dev.position[rows]]
        answers = [
            answer(data.task.name, target, data.task.labels, chances) | {"gold": target.labels}
            for target, chances in zip(targets, study.outcomes.last[rows], strict=True)
        ]
        source = {"file": sentence.file, "row": sentence.row, "split": "dev"}
        # A treebank's word may hold a space, which would shift the spans of the edge format.
        text = " ".join(word.replace(" ", "\N{NO-BREAK SPACE}") for word in sentence.words)
        yield source | {"text": text, "targets": answers}


def _of_kind(studies: Sequence[Study], names: Sequence[str]) -> list[Study]:
    return [study for study in studies if study.probing.data.task.name in names]


def _decidable(study: Study) -> Iterator[tuple[int, Words, Target]]:
    """Leave out repeated sentences, and targets that share their spans, as in a unary chain."""
    data, seen = study.probing.data, set()
    for rows in data.dev.by_sentence:
        sentence = data.task.dev[int(data.dev.sentence[rows[0]])]
        if sentence.words in seen:
            continue
        seen.add(sentence.words)
        uses = Counter(target.spans for target in sentence.targets)
        for row, position in zip(rows.tolist(), data.dev.position[rows].tolist(), strict=True):
            if uses[sentence.targets[position].spans] == 1:
                yield row, sentence.words, sentence.targets[position]


def _decisions(study: Study, rows: list[int]) -> list[Decision]:
    task, targets = study.probing.data.task, study.probing.data.dev[np.array(rows)]
    sentence = task.dev[targets.sentence[0]]
    chances = probabilities_of(study.probes, targets, study.probing.states)
    return [
        Decision(task.name, sentence.words, sentence.targets[position], task.labels, own, False)
        for position, own in zip(targets.position, chances, strict=True)
    ]
