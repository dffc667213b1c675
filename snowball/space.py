"""The whitened space of the tuned method, with the rivals that every relation has in it."""

from functools import cached_property

import numpy as np

from .config import CNN, SnowballConfig
from .data.labelled import rows_by_relation
from .ground import Ground
from .vectors import as_float32, unit
from .whitening import Whitening

LEAST_FITTED = 5000  # vectors; the corpus makes up what the old relations lack
SMALLEST_CLUSTER = 75  # on average; smaller ones would split the target, and turn parts against it
CLUSTER_STEPS = 8
FEW_VECTORS = 1000
LEAST_CLUSTERED = 2500  # vectors; whitening within the clusters of fewer does harm
WHITENING_CLUSTERS, WHITENING_PASSES = 128, 2


class Space:
    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._old_vectors: dict[tuple[str, ...], np.ndarray] = {}
        self._clusters: dict[int, np.ndarray] = {}
        old = ground.negatives_without(ground.held_out)
        vectors, relations = old.vectors, old.relations
        if relations is not None:
            rows = ground.background[: max(LEAST_FITTED - len(vectors), 0)]
            vectors = np.concat([vectors, as_float32(ground.corpus.vectors[rows])])
            relations = np.concat([relations, np.full(len(rows), "")])
        scale = _scale(vectors, ground.config)
        self.whitening = Whitening.fit(vectors, relations, scale)
        self.is_clustered = relations is None and len(vectors) >= LEAST_CLUSTERED
        if self.is_clustered:
            self.whitening = by_clusters(self.whitening, vectors, scale)

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return as_float32(self.whitening(vectors))

    @cached_property
    def corpus(self) -> np.ndarray:
        return self.whitening(self._ground.corpus.vectors)

    @cached_property
    def old_prototypes(self) -> dict[str, np.ndarray]:
        negatives = self._ground.negatives
        if negatives.relations is None:
            return {}
        vectors, groups = (
            self.project(negatives.vectors),
            rows_by_relation(negatives.relations.tolist()),
        )
        return {relation: unit(vectors[rows].sum(axis=0)) for relation, rows in groups.items()}

    def old_vectors(self, unknown: tuple[str, ...]) -> np.ndarray:
        """Give the old relations' sentences, without those of the `unknown` ones."""
        if unknown not in self._old_vectors:
            old = self._ground.negatives_without(unknown)
            vectors = old.vectors[:0] if old.relations is None else old.vectors
            self._old_vectors[unknown] = self.project(vectors)
        return self._old_vectors[unknown]

    def clusters(self, most: int) -> np.ndarray:
        """Give the centres of what the corpus talks about, whatever that is."""
        if most not in self._clusters:
            vectors = as_float32(self.corpus[self._ground.background])
            size = min(most, len(vectors) // SMALLEST_CLUSTER)
            self._clusters[most] = spherical_k_means(vectors, size)
        return self._clusters[most]


def by_clusters(first: Whitening, vectors: np.ndarray, scale: np.ndarray | float) -> Whitening:
    """Let clusters stand in for old relations, so that what sets them apart is not damped."""
    whitening, size = first, min(WHITENING_CLUSTERS, len(vectors) // SMALLEST_CLUSTER)
    for _ in range(WHITENING_PASSES):
        whitened = as_float32(whitening(vectors))
        nearest = (whitened @ spherical_k_means(whitened, size).T).argmax(axis=1)
        whitening = Whitening.fit(vectors, nearest, scale)
    return whitening


def _scale(vectors: np.ndarray, config: SnowballConfig) -> np.ndarray | float:
    """Balance the parts of a frozen encoder's vector: the names would outweigh the wording.

    Few vectors cannot show the whitening what is only a name's own, so the wording counts more.
    """
    if config.pooling != "names" or config.encoder == CNN:
        return 1.0
    parts = np.array([1, 1, config.context_weight])
    if config.pretraining == "frozen":
        parts = parts / np.sqrt(vectors.var(axis=0).reshape(3, -1).mean(axis=1) + 1e-4)
        parts[2] *= 1 + FEW_VECTORS / (FEW_VECTORS + len(vectors))
    return np.repeat(parts, vectors.shape[1] // 3).astype(np.float32)


def spherical_k_means(vectors: np.ndarray, size: int) -> np.ndarray:
    """Cluster unit vectors by cosine, starting from the first ones; their order is random."""
    centres = vectors[:size]
    for _ in range(CLUSTER_STEPS * (size > 0)):
        nearest = (vectors @ centres.T).argmax(axis=1)
        centres = unit((nearest == np.unique(nearest)[:, None]).astype(np.float32) @ vectors)
    return centres
