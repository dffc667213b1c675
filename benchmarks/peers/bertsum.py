"""BertSum the plain way: the greedy search on Python sets, and inference as the authors run it."""

import re
from collections.abc import Sequence
from itertools import batched, pairwise
from pathlib import Path

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer

from ...common.encoder.pretrained import quiet

BATCH = 6  # documents: 3,000 padded tokens, as in the authors' training


def plain_oracle(sentences: Sequence[str], reference: str, most: int = 3) -> list[int]:
    """Each sentence's n-gram sets are made once, and every trial joins and intersects them."""

    def ngram_sets(text: str) -> tuple[set, set]:
        words = re.sub(r"[^a-z0-9 ]", "", text.lower()).split()
        return set(words), set(pairwise(words))

    def f1(found: set, wanted: set) -> float:
        hits = len(found & wanted)
        precision, recall = hits / max(len(found), 1), hits / max(len(wanted), 1)
        return 2.0 * (precision * recall / (precision + recall + 1e-8))

    wanted, sets = ngram_sets(reference.replace("\n", " ")), list(map(ngram_sets, sentences))
    picks, best = [], 0.0
    for _ in range(most):
        choice = None
        for index in (each for each in range(len(sets)) if each not in picks):
            trial = [sets[each] for each in (*picks, index)]
            score = sum(f1(set.union(*(own[n] for own in trial)), wanted[n]) for n in (0, 1))
            if score > best:
                best, choice = score, index
        if choice is None:
            break
        picks.append(choice)
    return picks


class AuthorsWay:
    """Float32, eager attention, and batches grouped by length and padded to their longest."""

    def __init__(self, encoder: Path, head: nn.Module) -> None:
        with quiet():
            self.tokenizer = AutoTokenizer.from_pretrained(encoder)
            self.model = AutoModel.from_pretrained(encoder, attn_implementation="eager").eval()
        self.head, self.device = head, next(head.parameters()).device
        self.model.to(self.device)

    @torch.no_grad()
    def scores(self, documents: Sequence[Sequence[str]]) -> list[list[float]]:
        """Score the sentences of over five words that begin within 512 tokens; others get 0."""
        inputs = list(map(self._input, documents))
        order = sorted(range(len(inputs)), key=lambda row: len(inputs[row][0]))
        found: list[list[float]] = [[0.0] * len(sentences) for sentences in documents]
        for rows in batched(order, BATCH, strict=False):
            ids, segments, markers = (
                pad_sequence([torch.tensor(inputs[row][part]) for row in rows], True, -1).to(
                    self.device
                )
                for part in range(3)
            )
            states = self.model(
                ids.clamp(min=0), attention_mask=ids >= 0, token_type_ids=segments.clamp(min=0)
            ).last_hidden_state
            vectors, mask = states[torch.arange(len(rows))[:, None], markers], markers >= 0
            logits = self.head(
                vectors, mask, torch.arange(mask.shape[1], device=self.device).expand_as(mask)
            )
            for row, own, real in zip(rows, logits.sigmoid(), mask, strict=True):
                for index, score in zip(_kept(documents[row]), own[real].tolist(), strict=False):
                    found[row][index] = score
        return found

    def _input(self, sentences: Sequence[str]) -> tuple[list[int], list[int], list[int]]:
        kept = [sentences[index] for index in _kept(sentences)]
        ids, segments, markers = [], [], []
        for number, own in enumerate(
            self.tokenizer(kept, truncation=True, max_length=202).input_ids
        ):
            if len(ids) < 511:
                markers.append(len(ids))
                ids += own
                segments += [number % 2] * len(own)
        return [*ids[:512][:-1], self.tokenizer.sep_token_id], segments[:512], markers


def _kept(sentences: Sequence[str]) -> Sequence[int]:
    long = [index for index, each in enumerate(sentences) if len(each.split()) > 5]
    return long[:100] or range(len(sentences))
