"""What every episode of a run stands on: frozen encoders, and the corpus and negatives, encoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..common.data.choosing import pick
from ..common.errors import InputError
from ..common.training.checkpoints import Checkpoints
from .config import HELD_OUT, SnowballConfig
from .data.old import OldRelations, first_of_each
from .encoders.base import InstanceEncoder
from .encoders.cache import CachedEncoder
from .encoders.pretraining import pretrain
from .instances import CorpusIndex, Instance
from .rsn import Siamese
from .vectors import Vectors, as_float32

BACKGROUND = 10_000  # sentences that stand for the corpus


@dataclass(frozen=True)
class Encoded[V: Vectors = np.ndarray]:
    """Instances with their vectors under f and under f_s, which may be one array."""

    instances: Sequence[Instance]
    vectors: V
    siamese: V

    def __len__(self) -> int:
        return len(self.instances)

    def take(self, rows: np.ndarray | list[int]) -> Encoded:
        vectors = self.vectors[rows]
        siamese = vectors if self.siamese is self.vectors else self.siamese[rows]
        return Encoded(pick(self.instances, rows), vectors, siamese)

    def loaded(self) -> Encoded:
        vectors = self.vectors[:]
        siamese = vectors if self.siamese is self.vectors else self.siamese[:]
        return Encoded(self.instances, vectors, siamese)

    def __add__(self: Encoded, other: Encoded) -> Encoded:
        vectors = np.concat([self.vectors, other.vectors])
        is_one = self.siamese is self.vectors
        siamese = vectors if is_one else np.concat([self.siamese, other.siamese])
        return Encoded([*self.instances, *other.instances], vectors, siamese)


@dataclass(frozen=True)
class Negatives:
    """The old relations' sentences with their labels; without any, some of the corpus's."""

    vectors: np.ndarray  # float32
    relations: np.ndarray | None


@dataclass(frozen=True)
class Lesson:
    """All that a user says about one relation. `hints` are sentences made from its name.

    In practice on old relations, the `unknown` ones give no negatives.
    """

    examples: Encoded
    refused: Encoded
    hints: Encoded
    seed: tuple[int, ...]
    unknown: tuple[str, ...] = ()

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


class Ground:
    """The sentences of `kept_out`, such as queries, are in no round and in no statistic."""

    def __init__(
        self,
        encoder: InstanceEncoder,
        corpus: Sequence[Instance],
        old: OldRelations,
        kept_out: Sequence[Instance],
        config: SnowballConfig,
        checkpoints: Checkpoints,
    ) -> None:
        self.config, self.old = config, old
        self.pretrained = None
        self._last_left_out: tuple[tuple[str, ...], Any] = (), None
        encoders = [encoder]
        if config.pretraining != "frozen":
            self.pretrained = trained = pretrain(encoder, old, config, checkpoints)
            encoders = list(dict.fromkeys([trained.encoder, trained.siamese_encoder]))
        self.encoder = encoders[0]
        self._encoders = [CachedEncoder(each) for each in encoders]

        # The whole corpus is encoded, so that other queries or examples find it in the cache.
        self.use_corpus(self._stored(corpus, "Encoding the corpus"), kept_out)

    def use_corpus(self, corpus: Encoded[Vectors], kept_out: Sequence[Instance]) -> None:
        """The tuned method searches a whitened copy, so for it the vectors stay on the disk."""
        self.corpus = corpus if self.config.method == "tuned" else corpus.loaded()
        self.index = CorpusIndex(corpus.instances)
        self.open = np.ones(len(corpus), bool)
        self.open[self.index.sentences_of([*kept_out, *self.old.part_b.instances])] = False
        if not self.open.any():
            raise InputError(
                "Every sentence of the corpus is also a query, and queries are kept out of it. "
                "Give --corpus other sentences."
            )
        rows = np.random.default_rng(self.config.seed).permutation(np.flatnonzero(self.open))
        self.background = rows[:BACKGROUND]

    def encode(self, instances: Sequence[Instance], title: str = "Encoding") -> Encoded:
        return self._stored(instances, title).loaded()

    def _stored(self, instances: Sequence[Instance], title: str) -> Encoded[Vectors]:
        vectors = [encoder.encode(instances, title) for encoder in self._encoders]
        return Encoded(instances, vectors[0], vectors[-1])

    def open_for(self, lesson: Lesson) -> np.ndarray:
        """Mark the rows that a lesson's rounds may add."""
        open_rows = self.open.copy()
        open_rows[self.index.sentences_of(lesson.examples.instances)] = False
        open_rows[self.index.copies_of(lesson.refused.instances)] = False
        return open_rows

    @cached_property
    def held_out(self) -> tuple[str, ...]:
        """The old relations that act as new ones in practice; none, if too few can be spared.

        What an encoder was trained on looks too easy, so with one even a few are better than none.
        """
        relations = self.old.held_out(HELD_OUT)
        is_unseen = self.pretrained and relations == self.old.held_out(self.config.held_out)
        return tuple(relations) if is_unseen or len(relations) == HELD_OUT else ()

    @cached_property
    def part_b(self) -> Encoded:
        return self.encode(self.old.part_b.instances, "Encoding the old relations' queries")

    @cached_property
    def negatives(self) -> Negatives:
        rows = first_of_each(self.old.part_a, self.config.negatives_per_relation)
        if not rows:
            return Negatives(as_float32(self.corpus.vectors[self.background]), None)
        vectors = self._encoders[0].encode(rows.instances, "Encoding the negatives")[:]
        return Negatives(as_float32(vectors), np.array(rows.relations))

    def negatives_without(self, relations: tuple[str, ...]) -> Negatives:
        if not relations or self.negatives.relations is None:
            return self.negatives
        if relations != self._last_left_out[0]:
            kept = ~np.isin(self.negatives.relations, relations)
            others = Negatives(self.negatives.vectors[kept], self.negatives.relations[kept])
            self._last_left_out = relations, others
        return self._last_left_out[1]

    @cached_property
    def siamese(self) -> Siamese:
        if self.pretrained:
            return self.pretrained.siamese
        return Siamese.untrained(self.negatives.vectors)

    @property
    def first_weights(self) -> np.ndarray:
        if self.pretrained:
            return self.pretrained.first_weights
        return np.zeros(self.encoder.width, np.float32)
