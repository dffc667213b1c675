"""What the two stages of training minimise: the extractor's loss, then MatchSum's."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
import torch
from scipy.special import xlogy
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ..common.training.objective import Objective, ParameterGroup
from ..common.training.progress import progress
from .encoding import inference
from .extractor import Extractor
from .inputs import visible
from .judge import Judge
from .lessons import Lesson
from .matchsum import Candidate, Matcher, Texts, best_candidate, matching_loss

BLENDS = (10.0, 1.0, 0.3, 0.1, 0.03, 0.0)

type Choice = tuple[Judge, Sequence[Candidate], np.ndarray]  # the last is the extractor's scores


class Extraction(Objective):
    """Binary cross-entropy, summed over a document's sentences; or one softmax over them."""

    def __init__(
        self, extractor: Extractor, train: Sequence[Lesson], validation: Sequence[Lesson]
    ) -> None:
        super().__init__()
        self.extractor, self._train, self._validation = extractor, train, validation
        self.n_examples, self._is_binary = len(train), extractor.config.loss == "binary"
        self._train_cues, self._validation_cues = (
            [extractor.cue_logits(lesson.sentences) for lesson in own]
            for own in (train, validation)
        )
        # A buffer, so that the loop puts back those of the best epoch.
        self._sizes = [len(lesson.sentences) for lesson in validation]
        self.latest_scores = nn.Buffer(torch.zeros(sum(self._sizes), dtype=torch.float64))

    def parameter_groups(self) -> Sequence[ParameterGroup]:
        config, output = self.extractor.config, set(self.extractor.head.output.parameters())
        rate = config.rate(self.extractor.encoder.width)
        others = [p for p in self.extractor.parameters() if p.requires_grad and p not in output]
        faster = rate * config.output_boost
        return [(others, rate), (self.extractor.head.output.parameters(), faster)]

    def loss(self, rows: np.ndarray) -> Tensor:
        lessons = [self._train[row] for row in rows]
        logits = self.extractor([passage for lesson in lessons for passage in lesson.reading])
        parts = logits.split([len(lesson.targets) for lesson in lessons])
        total = logits.new_zeros(())
        for row, lesson, own in zip(rows, lessons, parts, strict=True):
            own = own + own.new_tensor(self._train_cues[row][visible(lesson.reading)])
            targets = own.new_tensor(lesson.targets)
            if self._is_binary:
                total = total + binary_cross_entropy_with_logits(own, targets, reduction="sum")
            else:
                total = total + cross_entropy(own, targets)
        return total / len(rows)

    def validate(self) -> Mapping[str, float]:
        found, losses = [], []
        with (
            inference(self.extractor.encoder.device),
            progress("Validating", len(self._sizes)) as bar,
        ):
            for lesson, cues in zip(self._validation, self._validation_cues, strict=True):
                found.append(self.extractor.scores(lesson.reading, cues))
                scores = found[-1][visible(lesson.reading)].clip(1e-12, 1 - 1e-12)
                noes = xlogy(1 - lesson.targets, 1 - scores) if self._is_binary else 0
                losses.append(-np.sum(xlogy(lesson.targets, scores) + noes))
                bar.advance()
        self.latest_scores.copy_(torch.from_numpy(np.concat(found)))
        return {"validation_loss": fmean(losses)}

    def score(self, figures: Mapping[str, float]) -> float:
        return -figures["validation_loss"]

    def validation_scores(self) -> list[np.ndarray]:
        return [own.numpy() for own in self.latest_scores.split(self._sizes)]


class Matching(Objective):
    """The two hinge losses. Only here are candidates sorted by their ROUGE."""

    def __init__(
        self, matcher: Matcher, train: Sequence[Texts], validation: Sequence[Choice]
    ) -> None:
        super().__init__()
        self.matcher, self._train, self._validation = matcher, train, validation
        self.n_examples = len(train)
        self._validation_texts = [
            matcher.read(judge.sentences, candidates, truncate=matcher.config.truncate)
            for judge, candidates, _ in validation
        ]

    def parameter_groups(self) -> Sequence[ParameterGroup]:
        trained = [parameter for parameter in self.matcher.parameters() if parameter.requires_grad]
        return [(trained, self.matcher.config.rate(self.matcher.encoder.width))]

    def loss(self, rows: np.ndarray) -> Tensor:
        similarities = self.matcher([self._train[row] for row in rows])
        return torch.stack([matching_loss(own[:-1], own[-1]) for own in similarities]).mean()

    def validate(self) -> Mapping[str, float]:
        with inference(self.matcher.encoder.device):
            similarities = list(map(self.matcher.similarities, self._validation_texts))

        def rouge(blend: float) -> np.ndarray:
            found = [
                judge.scores(best_candidate(candidates, own, scores, blend))
                for (judge, candidates, scores), own in zip(
                    self._validation, similarities, strict=True
                )
            ]
            return np.mean(found, axis=0)

        blend = max(BLENDS, key=lambda b: rouge(b).mean()) if self.matcher.config.blend else 0.0
        best = rouge(blend)
        return {"validation_rouge": best.mean(), "validation_rouge1": best[0], "blend": blend}

    def score(self, figures: Mapping[str, float]) -> float:
        return figures["validation_rouge"]
