"""A trained GCN, applied to texts that were not in its graph.

A new text becomes one more document node. It has no row in W0, and it receives from its words
without changing them, so its answer depends on no other new text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..common.graph.words import GraphWords


@dataclass(frozen=True)
class FrozenGCN:
    words: GraphWords
    word_messages: Sequence[np.ndarray]  # each layer's L(k) Wk, (words, width)
    later_weights: Sequence[np.ndarray]  # W1 onwards
    word_scores: np.ndarray  # the last layer's embeddings of the words, (words, classes)
    wordless_logits: np.ndarray  # (classes,), for a text to which the graph has no edge

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        edges, self_loops = self.words.attach(texts)
        states = edges @ self.word_messages[0]
        for messages, weight in zip(self.word_messages[1:], self.later_weights, strict=True):
            # Unlike BLAS, einsum rounds a row the same way whatever the other rows are.
            own = np.einsum("th,hc->tc", np.maximum(states, 0), weight)
            states = edges @ messages + self_loops[:, None] * own
        states[np.diff(edges.indptr) == 0] = self.wordless_logits
        return states

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        description, arrays = self.words.to_stored()
        arrays |= {f"gcn.messages.{k}": array for k, array in enumerate(self.word_messages)}
        arrays |= {f"gcn.weights.{k}": array for k, array in enumerate(self.later_weights, start=1)}
        arrays |= {"gcn.word_scores": self.word_scores, "gcn.wordless": self.wordless_logits}
        return description | {"layers": len(self.word_messages)}, arrays

    @classmethod
    def from_stored(cls, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(
            GraphWords.from_stored(description, arrays),
            [arrays[f"gcn.messages.{k}"] for k in range(description["layers"])],
            [arrays[f"gcn.weights.{k}"] for k in range(1, description["layers"])],
            arrays["gcn.word_scores"],
            arrays["gcn.wordless"],
        )
