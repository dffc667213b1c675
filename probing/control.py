"""Control tasks and selectivity (Hewitt and Liang 2019)."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .fitting import AlignedTask, Probing
from .scoring import Outcomes
from .tasks import Sentence, Task


def control_task(task: Task, seed: int) -> Task:
    """Give each first span's text, in both splits, the labels of one random training target."""
    pool = [target.labels for sentence in task.train for target in sentence.targets]

    def labels_of(text: str) -> tuple[str, ...]:
        digest = hashlib.sha256(f"{seed} {text}".encode()).digest()
        return pool[int.from_bytes(digest[:8]) % len(pool)]

    def relabelled(sentences: Sequence[Sentence]) -> list[Sentence]:
        return [
            s._replace(
                targets=tuple(t._replace(labels=labels_of(s.phrase(t.spans[0]))) for t in s.targets)
            )
            for s in sentences
        ]

    return replace(task, train=relabelled(task.train), dev=relabelled(task.dev))


def selectivity(probing: Probing, real: Outcomes) -> dict[str, Any]:
    """Train the same probes on the control task. Selectivity is the gap between the accuracies."""
    task = probing.data.task
    data = AlignedTask.of(control_task(task, probing.config.seed), probing.states.pieces)
    control = replace(probing, data=data)
    probes, _ = control.fit(control.caps, "control task")
    accuracy, memorised = (each.accuracy.mean(axis=0) for each in (real, control.score(probes)))
    spans = [target.spans for sentence in task.train for target in sentence.targets]
    is_word_task = task.n_spans == 1 and all(end - start == 1 for [(start, end)] in spans)
    return {
        "keyed_by": "word type" if is_word_task else "first span's text (an extension)",
        "accuracy_by_layer": accuracy.tolist(),
        "control_accuracy_by_layer": memorised.tolist(),
        "selectivity_by_layer": (accuracy - memorised).tolist(),
    }
