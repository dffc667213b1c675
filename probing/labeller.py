"""One task's trained probes and proposer: what is saved, and what labels new sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import nn

from ..common.runs.estimator import Stored
from ..common.runs.store import Arrays
from ..common.training.seeding import seeded
from .config import ProbingConfig
from .edge_probe import EdgeProbes
from .proposer import Habits, Proposer, marked_targets, word_vectors
from .scoring import probabilities_of
from .states import States
from .targets import align_targets
from .tasks import Sentence, Span, Target
from .traces import Decision


@dataclass(frozen=True)
class Labeller:
    task: str
    labels: list[str]
    multi_label: bool
    probes: EdgeProbes
    proposer: Proposer

    def propose(self, sentence: Sentence, states: States, marked: Sequence[Span] = ()) -> Sentence:
        """Give the sentence the targets that the proposer finds, and those that a user marked."""
        found = self.proposer.propose(word_vectors(states, sentence.words))
        found += marked_targets(self.proposer.habits, marked)
        return sentence._replace(targets=tuple(map(Target, sorted(set(found)))))

    def decide(self, sentence: Sentence, states: States) -> list[Decision]:
        """Run every cap on the targets that have this task's number of spans, and have pieces."""
        own = [t for t in sentence.targets if len(t.spans) == self.proposer.habits.n_spans]
        if not own:
            return []
        bare = sentence._replace(targets=tuple(Target(target.spans) for target in own))
        targets, _ = align_targets([bare], states.pieces, self.labels)
        if not len(targets):
            return []
        chances = probabilities_of(self.probes, targets, states)
        return [
            Decision(self.task, sentence.words, own[position], self.labels, each, self.multi_label)
            for position, each in zip(targets.position, chances, strict=True)
        ]

    def to_stored(self, prefix: str) -> Stored:
        description = {
            "task": self.task,
            "labels": self.labels,
            "multi_label": self.multi_label,
            "softmax": self.probes.softmax,
            "habits": self.proposer.habits._asdict(),
        }
        weights = self._modules().state_dict(prefix=prefix)
        return description, {name: tensor.cpu().numpy() for name, tensor in weights.items()}

    @classmethod
    def from_stored(
        cls, stored: dict[str, Any], arrays: Arrays, prefix: str, width: int, config: ProbingConfig
    ) -> Self:
        weights = {
            name.removeprefix(prefix): torch.from_numpy(array)
            for name, array in arrays.items()
            if name.startswith(prefix)
        }
        habits, labels = Habits(**stored["habits"]), stored["labels"]
        shape = weights["probes.mix.allowed"], width, habits.n_spans, len(labels)
        with seeded(0):  # leaves the caller's random state alone
            probes = EdgeProbes(*shape, config, softmax=stored["softmax"])
            labeller = cls(
                stored["task"], labels, stored["multi_label"], probes, Proposer(width, habits)
            )
        labeller._modules().load_state_dict(weights)
        return labeller

    def _modules(self) -> nn.Module:
        return nn.ModuleDict({"probes": self.probes, "proposer": self.proposer})
