"""`Snowball`: a few examples and a corpus in, a classifier of one relation out."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..common.data.choosing import pick
from ..common.data.table import tidy
from ..common.errors import InputError
from ..common.runs.estimator import Estimator, Stored
from ..common.runs.store import SavedModel
from ..common.training.checkpoints import Checkpoints
from ..common.training.progress import note, progress
from .audit import rounds_of
from .calibration import calibrate
from .config import CNN, SnowballConfig
from .data.corpus import NameSource
from .data.labelled import Labelled
from .data.old import OldRelations
from .data.raw_text import by_rows
from .data.rows import Row, as_instances
from .encoders.loading import encoder_name, new_encoder, saved_encoder
from .facts import Fact, find_facts
from .ground import Ground, Lesson
from .instances import Instance
from .learner import Learner
from .linear import Linear, Prototype
from .rounds import Ball
from .vectors import PART_SIZE
from .whitening import Whitening

LEAST_OLD_RELATIONS = 2
LEAST_FOR_PRETRAINING = 2000  # sentences; with fewer, the tuned method leaves its encoder frozen


class Snowball(Estimator[SnowballConfig]):
    """Neural Snowball (Gao et al. 2020). A row is `(text, head, tail)`, or a mapping of these.

    A saved model holds none of the sentences, and so neither `rounds_` nor `facts_`.
    """

    SYSTEM = "snowball"
    CONFIG = SnowballConfig

    classes_ = np.array([False, True])
    relation_: str | None
    rounds_: list[dict[str, Any]]
    """For each round, the number of `candidates` in each phase, and what was `added`."""
    facts_: list[Fact]
    """The corpus's pairs that have the relation, the likeliest first."""

    @property
    def name(self) -> str:
        config = self.resolved_config()
        kind = "Neural Snowball" if config.method == "paper" else "Snowball with prototypes"
        return kind + ", CNN" * (config.encoder == CNN)

    def fit(
        self,
        examples: Iterable[Row],
        corpus: Iterable[Row] | Iterable[str],
        *,
        relation: str | None = None,
        negatives: Iterable[Row] = (),
        names: Iterable[str] = (),
        old: tuple[Iterable[Row], Iterable[str]] = ((), ()),
    ) -> Self:
        """Learn the relation of `examples`. `old` is other relations' rows, and their labels.

        The corpus may be plain texts. Their names are `names`, or else a named-entity model's.
        """
        examples, negatives = (
            as_instances(examples, "examples"),
            as_instances(negatives, "negatives"),
        )
        if not examples:
            raise InputError("There are no examples. Give about five (text, head, tail).")
        if {each.statement for each in examples} & {each.statement for each in negatives}:
            raise InputError("A negative is also among the examples. Delete one of them.")
        device = self.resolved_config().device
        learner = self.prepare(
            _corpus(corpus, names, examples, device), _old(*old, relation, examples), examples
        )
        lessons = learner.lessons([learner.ground.encode(examples)], [relation], negatives)
        return self.adopt(learner, lessons[0], learner.learn(lessons)[0], relation)

    def prepare(
        self,
        corpus: Sequence[Instance],
        old: OldRelations,
        examples: Sequence[Instance],
        queries: Sequence[Instance] = (),
        relation_names: Mapping[str, str] | None = None,
        checkpoints: Checkpoints | None = None,
    ) -> Learner:
        """Pre-train and encode, for any number of relations. `examples` are those of one."""
        config = self._config_for(old)
        if len(old.relations) < LEAST_OLD_RELATIONS:
            old = OldRelations(Labelled(), Labelled())
        texts = [[each.text for each in rows] for rows in (examples, corpus)]
        config = replace(config, encoder=encoder_name(config, *texts))
        encoder = new_encoder(config, *texts)
        note(f"Encoder: {config.encoder}" + ", frozen" * (config.pretraining == "frozen"))
        ground = Ground(encoder, corpus, old, queries, config, checkpoints or Checkpoints())
        learner = Learner(ground)
        if learner.is_tuned and config.threshold is None:
            calibrate(learner, len(examples), relation_names)
        return learner

    def adopt(self, learner: Learner, lesson: Lesson, ball: Ball, relation: str | None) -> Self:
        """Become the classifier that a snowball ended with."""
        ground = learner.ground
        self._encoder, self._classifier = ground.encoder, ball.classifier
        self._whitening = learner.space.whitening if learner.is_tuned else None
        self._refused = set(map(_digest, lesson.refused.instances))
        self.config_, self.relation_, self.rounds_ = ground.config, relation, rounds_of(ball)
        self.facts_ = find_facts(
            ground.corpus.instances,
            ball.classifier.probabilities(learner.corpus_vectors),
            ground.index.copies_of(lesson.refused.instances),
        )
        return self

    def predict_proba(self, rows: Iterable[Row]) -> np.ndarray:
        """Give (rows, no and yes). A sentence that was given as a negative gets a plain no."""
        self.check_fitted()
        instances = as_instances(rows, "rows")
        yes = np.zeros(len(instances))
        with progress("Predicting", len(instances)) as bar:
            for start in range(0, len(instances), PART_SIZE):
                part = slice(start, start + PART_SIZE)
                vectors = self._encoder.encode(instances[part], bar)
                yes[part] = self.probabilities_of(instances[part], vectors)
        return np.stack([1 - yes, yes], axis=1)

    def predict(self, rows: Iterable[Row]) -> np.ndarray:
        return self.predict_proba(rows)[:, 1] > 0.5

    def probabilities_of(self, instances: Sequence[Instance], vectors: np.ndarray) -> np.ndarray:
        """Apply the classifier to vectors that the model's own encoder has made."""
        vectors = self._whitening(vectors) if self._whitening else vectors
        is_refused = [bool(self._refused) and _digest(each) in self._refused for each in instances]
        return np.where(is_refused, 0.0, self._classifier.probabilities(vectors))

    def _config_for(self, old: OldRelations) -> SnowballConfig:
        config, has_old = self.resolved_config(), len(old.relations) >= LEAST_OLD_RELATIONS
        is_little = not has_old or len(old.part_a) < LEAST_FOR_PRETRAINING
        if config.method == "tuned" and config.encoder != CNN and is_little:
            config = SnowballConfig.resolve(
                self.recipe, **{"pretraining": "frozen"} | self._settings
            )
        if config.pretraining != "frozen" and not has_old:
            raise InputError(
                f"Pre-training needs labelled sentences of at least {LEAST_OLD_RELATIONS} old "
                "relations. Give them with --dataset, or use --recipe tuned with a frozen "
                "sentence encoder, which needs none."
            )
        return config

    def _to_stored(self) -> Stored:
        classifier = self._classifier
        arrays = {"weights": classifier.weights}
        if isinstance(classifier, Prototype) and self._whitening:
            arrays |= {"rivals": classifier.rivals, **vars(self._whitening)}
        description = {
            "relation": self.relation_,
            "encoder": self._encoder.settings,
            "bias": classifier.bias,
            "refused": sorted(self._refused),
        }
        return description, arrays

    def _write_extras(self, folder: Path) -> None:
        self._encoder.save(folder / "encoder")

    def _from_stored(self, saved: SavedModel) -> None:
        described, arrays = saved.description, saved.arrays
        self._encoder = saved_encoder(saved.folder / "encoder", described["encoder"], self.config_)
        self._classifier, self._whitening = Linear(arrays["weights"], described["bias"]), None
        if "rivals" in arrays:
            self._classifier = Prototype(arrays["weights"], described["bias"], arrays["rivals"])
            self._whitening = Whitening(arrays["mean"], arrays["matrix"])
        self.relation_, self._refused = described["relation"], set(described["refused"])


def _digest(instance: Instance) -> str:
    return hashlib.sha256(ascii(instance.statement).encode()).hexdigest()[:16]


def _corpus(
    rows: Iterable[Any], names: Iterable[str], examples: Sequence[Instance], device: str
) -> list[Instance]:
    rows = [rows] if isinstance(rows, str) else list(rows)
    if not all(isinstance(row, str) for row in rows):
        return as_instances(rows, "corpus")
    if isinstance(names, str):
        raise InputError("`names` must be a list of names, and not one text.")
    listed = [tidy(name).strip() for name in names if name.strip()]
    source = NameSource(listed, [n for e in examples for n in (e.head, e.tail)], device=device)
    texts = ((tidy(text), ("the corpus", row)) for row, text in enumerate(rows, start=1))
    return source.pairs(by_rows(texts), "The corpus").instances


def _old(
    rows: Iterable[Row], labels: Iterable[str], target: str | None, examples: Sequence[Instance]
) -> OldRelations:
    """Leave out the target: the relation with its name, and any that has one of its examples."""
    instances, relations = as_instances(rows, "old relations"), list(map(str, labels))
    if len(instances) != len(relations):
        raise InputError(f"`old` has {len(instances)} rows but {len(relations)} labels.")
    labelled = Labelled(instances, relations)
    aliases = labelled.relations_of(examples)
    aliases |= {own for own in relations if own.casefold() == (target or "").casefold()}
    kept = [n for n, own in enumerate(relations) if own not in aliases]
    sources = [("old", row + 1) for row in kept]
    return OldRelations.divide(Labelled(pick(instances, kept), pick(relations, kept), sources))
