"""Finding a task's spans in a new sentence. Edge probes only label spans that they are given.

This is not in the paper, and no figure of a probe depends on it. It learns from a task's own
training targets, so it serves any task and language.
"""

from collections.abc import Sequence
from itertools import batched, product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ..common.training.seeding import seeded
from .scoring import micro_f1
from .states import States
from .tasks import Sentence, Span, Task, Words

MAX_WORDS = 128
TRAINING_SENTENCES, SCORING_SENTENCES = 2000, 200
BATCH_SIZE, MOST_STEPS, MOST_EPOCHS, RATE = 16, 600, 20, 4e-3
TRUNK, SIZE, REACH = 192, 64, 12  # widths and distances beyond REACH words share one bias
MOST_SPANS = 2 * MAX_WORDS

type Spans = tuple[Span, ...]


class Habits(NamedTuple):
    """What the training targets show about a task's shape."""

    n_spans: int
    widest: int
    every_word: bool  # each word is a first span, once: tagging, or dependencies

    @classmethod
    def of(cls, task: Task) -> Habits:
        spans = [span for s in task.train for target in s.targets for span in target.spans]
        widest = max(end - start for start, end in spans)
        complete = [
            sorted(t.spans[0][0] for t in s.targets) == list(range(len(s.words)))
            for s in task.train
        ]
        return cls(task.n_spans, widest, widest == 1 and sum(complete) >= 0.9 * len(complete))


class Proposer(nn.Module):
    """Scores spans by their first and last words, then pairs of spans, with biaffine products."""

    def __init__(self, width: int, habits: Habits) -> None:
        super().__init__()
        self.habits = habits
        self.trunk = nn.Sequential(nn.Linear(width, TRUNK), nn.GELU(), nn.Dropout(0.1))
        slots = range(habits.n_spans)
        self.edges = nn.ModuleList(nn.Linear(TRUNK, 2 * SIZE) for _ in slots)
        self.partners = nn.ModuleList(nn.Linear(3 * TRUNK, SIZE) for _ in slots)
        self.by_width = nn.Parameter(-torch.arange(2.0, REACH + 3).log().repeat(len(slots), 1))
        self.by_distance = nn.Linear(3 * TRUNK, 2 * REACH + 1)

    def span_logits(self, hidden: Tensor, slot: int) -> Tensor:
        """Score each span of (sentences, words, TRUNK): (sentences, first word, last word)."""
        first, last = self.edges[slot](hidden).chunk(2, dim=-1)
        place = torch.arange(hidden.shape[1])
        width = place - place[:, None]
        logits = first @ last.mT / SIZE**0.5 + self.by_width[slot, width.clamp(0, REACH)]
        return logits.masked_fill((width < 0) | (width >= self.habits.widest), -1e4)

    def pair_logits(self, hidden: Tensor, firsts: Tensor, seconds: Tensor) -> Tensor:
        """Score spans (sentences, spans, 2) against each other: (sentences, firsts, seconds)."""
        one, other = _span_vectors(hidden, firsts), _span_vectors(hidden, seconds)
        distance = (seconds[:, None, :, 0] - firsts[:, :, None, 0]).clamp(-REACH, REACH) + REACH
        match = self.partners[0](one) @ self.partners[1](other).mT / SIZE**0.5
        return match + self.by_distance(one).gather(2, distance)

    def loss(self, vectors: Sequence[Tensor], sentences: Sequence[Sentence]) -> Tensor:
        hidden = self.trunk(pad_sequence(list(vectors), batch_first=True))
        is_word = torch.arange(hidden.shape[1]) < torch.tensor([[len(v)] for v in vectors])
        if self.habits.every_word:
            return self._head_loss(hidden, is_word, sentences)
        spans = [
            [sorted({t.spans[slot] for t in sentence.targets}) for sentence in sentences]
            for slot in range(self.habits.n_spans)
        ]
        loss = hidden.new_zeros(())
        for slot, own in enumerate(spans):
            found = [(row, start, end - 1) for row, each in enumerate(own) for start, end in each]
            loss = loss + _binary_loss(self.span_logits(hidden, slot), found, is_word[:, None])
        if len(spans) == 2:
            firsts, seconds = (pad_sequence(list(map(torch.tensor, own)), True) for own in spans)
            found = [
                (row, spans[0][row].index(t.spans[0]), spans[1][row].index(t.spans[1]))
                for row, sentence in enumerate(sentences)
                for t in sentence.targets
            ]
            is_pair = (firsts[:, :, None, 1] > 0) & (seconds[:, None, :, 1] > 0)
            loss = loss + _binary_loss(self.pair_logits(hidden, firsts, seconds), found, is_pair)
        return loss

    @torch.no_grad()
    def propose(self, vectors: Tensor) -> list[Spans]:
        """Give the likely targets of one sentence (words, width), or else the likeliest one."""
        hidden, words = self.eval().trunk(vectors[None]), _single_words(len(vectors))
        if self.habits.every_word:
            spans = [words] * self.habits.n_spans
        else:
            slots = (self.span_logits(hidden, slot)[0] for slot in range(self.habits.n_spans))
            spans = [[(first, last + 1) for first, last in _likely(each)] for each in slots]
        if len(spans) == 1:
            return [(span,) for span in spans[0]]
        logits = self.pair_logits(hidden, *(torch.tensor([own]) for own in spans))[0]
        pairs = enumerate(logits.argmax(1).tolist()) if self.habits.every_word else _likely(logits)
        found = [(spans[0][first], spans[1][second]) for first, second in pairs]
        # Only a treebank's root is paired with itself.
        return [pair for pair in found if self.habits.every_word or pair[0] != pair[1]]

    def _head_loss(self, hidden: Tensor, is_word: Tensor, sentences: Sequence[Sentence]) -> Tensor:
        words = torch.tensor(_single_words(hidden.shape[1])).expand(len(hidden), -1, -1)
        logits = self.pair_logits(hidden, words, words).masked_fill(~is_word[:, None], -1e4)
        rows, firsts, seconds = torch.tensor(
            [(i, t.spans[0][0], t.spans[1][0]) for i, s in enumerate(sentences) for t in s.targets]
        ).T
        return functional.cross_entropy(logits[rows, firsts], seconds)


def word_vectors(states: States, words: Words) -> Tensor:
    """Give each word its first piece's mean over the layers, or zeros if it has no piece."""
    first, end = states.pieces.of_words[words].T
    vectors = torch.zeros(len(words), states.width)
    if (readable := first < end).any():
        vectors[readable] = states.read(first[readable]).float().mean(dim=1).cpu()
    return functional.layer_norm(vectors, (states.width,))


def train_proposer(task: Task, states: States, seed: int) -> Proposer:
    generator = np.random.default_rng(seed)
    with seeded(seed):
        proposer = Proposer(states.width, Habits.of(task))
        if proposer.habits.every_word and task.n_spans == 1:
            return proposer
        chosen = _short_sample(task.train, TRAINING_SENTENCES, generator)
        batches = [
            ([word_vectors(states, sentence.words) for sentence in batch], batch)
            for batch in batched(chosen, BATCH_SIZE, strict=False)
        ]
        epochs = (generator.permutation(len(batches)) for _ in range(MOST_EPOCHS))
        order = np.concat(list(epochs))[:MOST_STEPS]
        optimiser = torch.optim.Adam(proposer.parameters(), RATE, fused=True)
        for step, index in enumerate(order):
            optimiser.param_groups[0]["lr"] = RATE * (1 - step / len(order))
            optimiser.zero_grad()
            proposer.loss(*batches[index]).backward()
            optimiser.step()
    return proposer


def proposal_f1(proposer: Proposer, task: Task, states: States, seed: int) -> float:
    """Score the proposals, without labels, on a sample of the development sentences."""
    counts = np.zeros(3)
    for sentence in _short_sample(task.dev, SCORING_SENTENCES, np.random.default_rng(seed)):
        said = set(proposer.propose(word_vectors(states, sentence.words)))
        gold = {target.spans for target in sentence.targets}
        counts += len(said & gold), len(said - gold), len(gold - said)
    return float(micro_f1(counts))


def marked_targets(habits: Habits, marked: Sequence[Span]) -> list[Spans]:
    """Make targets of a user's own spans: each alone, or the first with each later one."""
    if habits.every_word:  # all its words have a target already
        return []
    found = product(marked) if habits.n_spans == 1 else product(marked[:1], marked[1:])
    # A task of single words has no label for a phrase.
    return [own for own in found if habits.widest > 1 or all(b - a == 1 for a, b in own)]


def _short_sample(
    sentences: Sequence[Sentence], size: int, generator: np.random.Generator
) -> list[Sentence]:
    """Draw sentences of a size that can be traced, and sort them by length."""
    short = [sentence for sentence in sentences if len(sentence.words) <= MAX_WORDS]
    drawn = [short[row] for row in generator.permutation(len(short))[:size]]
    return sorted(drawn, key=lambda sentence: len(sentence.words))


def _single_words(n_words: int) -> list[Span]:
    return [(i, i + 1) for i in range(n_words)]


def _span_vectors(hidden: Tensor, spans: Tensor) -> Tensor:
    """Join the first word, the last word and the mean of each span."""
    place, start, end = torch.arange(hidden.shape[1]), spans[..., :1], spans[..., 1:]
    inside = ((start <= place) & (place < end)) / (end - start).clamp(min=1)
    pickers = (place == start).float(), (place == end - 1).float(), inside
    return torch.cat([picker @ hidden for picker in pickers], dim=-1)


def _binary_loss(logits: Tensor, found: list[tuple[int, int, int]], counted: Tensor) -> Tensor:
    gold = torch.zeros_like(logits)
    gold[*torch.tensor(found).T] = 1
    each = functional.binary_cross_entropy_with_logits(logits, gold, reduction="none")
    return (each * counted).sum() / len(found)


def _likely(logits: Tensor) -> list[tuple[int, int]]:
    n_likely = min(max(int((logits > 0).sum()), 1), MOST_SPANS)
    best = logits.flatten().topk(n_likely).indices.tolist()
    return sorted(divmod(index, logits.shape[1]) for index in best)
