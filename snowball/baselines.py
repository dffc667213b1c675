"""What the snowball is compared with. Each gives a margin for every query; above 0 is yes."""

from collections.abc import Mapping

import numpy as np

from .breds import Breds, confidence
from .calibration import Trial, practice
from .ground import Encoded, Lesson
from .learner import Learner
from .paper_ball import PaperBall
from .scores import best_threshold, mean_scores, score
from .vectors import as_float32, unit

RSN_THRESHOLD = 0.7
BREDS_SIMILARITIES = (0.4, 0.5, 0.6)
PROTOTYPE_SHARE = 0.4  # of the examples' own cosine: the threshold where nothing can calibrate it


class Baselines:
    """The prototype, BREDS and `finetune_tuned` take their thresholds from old relations."""

    def __init__(self, learner: Learner, shots: int) -> None:
        self._learner, self._ground = learner, learner.ground
        self._breds, self._similarity = None, BREDS_SIMILARITIES[-1]
        if vectors := learner.config.vectors:
            self._breds = Breds(vectors, self._ground.corpus.instances, self._ground.index.pairs)
        self.thresholds: dict[str, float] = {}
        trials = practice(learner, shots)
        self._is_calibrated = bool(trials)
        if trials:
            self._calibrate(trials)

    def margins(
        self, lesson: Lesson, queries: Encoded, whitened: np.ndarray
    ) -> Mapping[str, np.ndarray]:
        ground, ball = self._ground, PaperBall(lesson, self._ground)
        same_pair = ground.index.pairs.rows(lesson.examples.instances)
        distant = ball.fit_with(ground.corpus.vectors[same_pair[ball.open[same_pair]]])
        found = {
            "finetune": ball.classifier.logits(queries.vectors),
            "rsn": ground.siamese.score(queries.siamese, lesson.examples.siamese) - RSN_THRESHOLD,
            "distant": distant.logits(queries.vectors),
            "prototype": self._prototype(lesson, whitened),
        }
        if "finetune_tuned" in self.thresholds:
            found["finetune_tuned"] = found["finetune"]
        if self._breds:
            found["breds"] = self._patterns(lesson, queries, self._similarity)
        return {name: values - self.thresholds.get(name, 0) for name, values in found.items()}

    def _prototype(self, lesson: Lesson, whitened: np.ndarray) -> np.ndarray:
        """The cosine to the mean of the examples, on whitened vectors."""
        examples = as_float32(self._learner.space.whitening(lesson.examples.vectors))
        prototype = unit(examples.mean(axis=0))
        cosines = as_float32(whitened) @ prototype
        if self._is_calibrated:
            return cosines
        return cosines - PROTOTYPE_SHARE * (examples @ prototype).mean()

    def _patterns(self, lesson: Lesson, queries: Encoded, similarity: float) -> np.ndarray:
        assert self._breds
        open_rows = self._ground.open_for(lesson)
        patterns = self._breds.patterns(lesson.examples.instances, open_rows, similarity)
        return confidence(self._breds.represent(queries.instances), patterns, similarity)

    def _calibrate(self, trials: list[Trial]) -> None:
        whitened = self._learner.space.whitening(self._ground.part_b.vectors)
        scored = {"prototype": [], "finetune_tuned": []}
        for trial in trials:
            cosines = self._prototype(trial.lesson, whitened[trial.rows])
            logits = PaperBall(trial.lesson, self._ground).classifier.logits(trial.pool.vectors)
            scored["prototype"].append((trial.gold, cosines))
            scored["finetune_tuned"].append((trial.gold, logits[trial.rows]))
        self.thresholds = {name: best_threshold(each) for name, each in scored.items()}
        if self._breds:
            tried = []
            for least in BREDS_SIMILARITIES:
                each = [(t.gold, self._patterns(t.lesson, t.queries(), least)) for t in trials]
                threshold = max(best_threshold(each), 0.0)
                f1 = mean_scores([score(gold, values - threshold) for gold, values in each])["f1"]
                tried.append((f1, least, threshold))
            _, self._similarity, self.thresholds["breds"] = max(tried)
