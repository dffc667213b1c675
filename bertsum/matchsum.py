"""MatchSum (Zhong et al. 2020): the best summary is the one whose vector is nearest the document's.

Nothing here but the loss knows of a reference.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, relu

from ..common.encoder.encoder import Encoder
from ..common.encoder.tokens import Tokens
from .config import BertSumConfig
from .inputs import marked

MARGIN = 0.01  # for each place between two candidates
CANDIDATE_TOKENS = 180  # in training

type Candidate = tuple[int, ...]


def candidates_of(order: Sequence[int], sizes: list[int], config: BertSumConfig) -> list[Candidate]:
    """Combine the extractor's best sentences. The list's order comes from its scores alone."""
    shortlist = order[: config.shortlist_for(sizes)]
    possible = sorted({min(size, len(shortlist)) for size in sizes}, reverse=True)
    return [tuple(sorted(each)) for size in possible for each in combinations(shortlist, size)]


def matching_loss(similarities: Tensor, reference: Tensor) -> Tensor:
    """L1 + L2, for the cosines of a document with its candidates, best first, and its reference."""
    loss = relu(similarities - reference).mean()
    for gap in range(1, len(similarities)):
        loss = loss + relu(similarities[gap:] - similarities[:-gap] + MARGIN * gap).mean()
    return loss


def best_candidate(
    candidates: Sequence[Candidate], similarities: np.ndarray, scores: np.ndarray, blend: float
) -> Candidate:
    """Take the highest cosine, plus `blend` times the extractor's mean score of the sentences."""
    means = np.array([scores[list(candidate)].mean() for candidate in candidates])
    return candidates[int(np.argmax(similarities + blend * means))]


@dataclass(frozen=True)
class Texts:
    """The token ids of a document's windows, and of the summaries that it is compared with."""

    windows: Sequence[np.ndarray]
    summaries: Sequence[np.ndarray]


class Matcher(nn.Module):
    """One encoder for documents and summaries alike, with no markers between their sentences."""

    def __init__(self, encoder: Encoder, config: BertSumConfig) -> None:
        super().__init__()
        self.encoder, self.config = encoder, config
        self.eval()

    def read(
        self,
        sentences: Sequence[str],
        candidates: Sequence[Candidate],
        *,
        truncate: bool,
        reference: str | None = None,
    ) -> Texts:
        """Only training gives a `reference`, which then is the last of the summaries."""
        room = self.config.max_length - 2
        lines = [*sentences, *([] if reference is None else reference.split("\n"))]
        rows = marked(self.encoder, lines, self.config.max_length)
        first, last, words = rows[0][:1], rows[0][-1:], [row[1:-1] for row in rows]
        whole = np.concat(words[: len(sentences)])
        windows = [whole[:room]] if truncate else np.array_split(whole, len(whole) // room + 1)
        if reference is not None:
            candidates = [*candidates, tuple(range(len(sentences), len(lines)))]
            room = min(room, CANDIDATE_TOKENS - 2)
        summaries = [np.concat([words[index] for index in each])[:room] for each in candidates]
        return Texts(
            *([np.concat([first, ids, last]) for ids in own] for own in (windows, summaries))
        )

    def forward(self, batch: Sequence[Texts]) -> list[Tensor]:
        """Give f(D, C) for each document's summaries. A long document is its windows' mean."""
        parts = [part for texts in batch for part in (texts.windows, texts.summaries)]
        rows = [ids for part in parts for ids in part]
        tokens = Tokens(np.concat(rows), np.cumsum([0, *map(len, rows)]))
        pooling = "mean" if self.config.pooling == "mean" else "first"
        vectors = self.encoder.pooled(tokens, np.arange(len(rows)), pooling)
        own = torch.split(vectors, list(map(len, parts)))
        return [
            cosine_similarity(windows.mean(dim=0, keepdim=True), summaries)
            for windows, summaries in zip(own[::2], own[1::2], strict=True)
        ]

    def similarities(self, texts: Texts) -> np.ndarray:
        return self([texts])[0].numpy(force=True)
