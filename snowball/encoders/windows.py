"""What an encoder reads of an instance: tokens around both names, and where the names are."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...common.encoder.tokens import Tokens
from ...common.graph.vocabulary import Sequences
from ..instances import Instance, Span

type Ids = tuple[int, ...]
type Splitter = Callable[[list[str]], Iterable[tuple[Sequence[int], Sequence[Span]]]]
"""Gives each text's token ids, and the characters that each token covers."""


@dataclass(frozen=True, kw_only=True)
class Frame:
    """The tokens that an encoder adds. A `mask` takes the place of each name."""

    unknown: int
    sentence: tuple[Ids, Ids] = ((), ())
    head: tuple[Ids, Ids] = ((), ())
    tail: tuple[Ids, Ids] = ((), ())
    mask: Ids = ()

    def __len__(self) -> int:
        return sum(map(len, (*self.sentence, *self.head, *self.tail)))


@dataclass(frozen=True)
class Windows:
    """Instances that read the same tokens share a window, so it is encoded once."""

    tokens: Tokens
    window_of: np.ndarray  # (instances,)
    spans: np.ndarray  # (instances, head and tail, start and stop), markers included

    def __len__(self) -> int:
        return len(self.window_of)


def make_windows(
    instances: Sequence[Instance], split: Splitter, frame: Frame, max_length: int
) -> Windows:
    texts = list(dict.fromkeys(instance.text for instance in instances))
    pieces = {}
    for text, (ids, offsets) in zip(texts, split(texts), strict=True):
        starts, ends = zip(*offsets, strict=True) if offsets else ((0,), (0,))
        pieces[text] = tuple(ids) or (frame.unknown,), starts, ends
    numbers: dict[Ids, int] = {}
    window_of, spans, room = [], [], max_length - len(frame)
    for instance in instances:
        ids, starts, ends = pieces[instance.text]
        head, tail = (_tokens_of(s, starts, ends) for s in (instance.head_span, instance.tail_span))
        if len(ids) > room:
            ids, head, tail = cut_around(ids, head, tail, room)
        ids, head, tail = _framed(ids, head, tail, frame)
        window_of.append(numbers.setdefault(ids, len(numbers)))
        spans.append((head, tail))
    joined = Sequences.join(numbers)
    return Windows(
        Tokens(joined.ids, joined.starts),
        np.array(window_of, np.int64),
        np.array(spans, np.int64).reshape(-1, 2, 2),
    )


def cut_around(ids: Ids, head: Span, tail: Span, room: int) -> tuple[Ids, Span, Span]:
    """Keep the `room` tokens that are nearest to either name. A name gets at most a quarter."""
    near = sorted(
        {p for span in (head, tail) for edge in span for p in range(edge - room, edge + room)}
    )
    places = np.array([place for place in near if 0 <= place < len(ids)])
    distance = np.minimum(distance_to(places, *head), distance_to(places, *tail))
    for start, stop in (head, tail):
        distance[(places >= start + room // 4) & (places < stop)] = len(ids)
    distance[(places == head[0]) | (places == tail[0])] = -1
    kept = np.sort(places[np.argsort(distance, kind="stable")[:room]])
    h0, h1, t0, t1 = np.searchsorted(kept, [*head, *tail]).tolist()
    return tuple(ids[place] for place in kept), (h0, h1), (t0, t1)


def distance_to(places: np.ndarray, start: np.ndarray | int, stop: np.ndarray | int) -> np.ndarray:
    """Give 0 within a span, and 1 beside it."""
    return np.maximum(np.maximum(start - places, places - stop + 1), 0)


def _tokens_of(characters: Span, starts: Sequence[int], ends: Sequence[int]) -> Span:
    """A name that the tokenizer drops, such as a zero-width space, gets its neighbour's token."""
    first = min(bisect_right(ends, characters[0]), len(ends) - 1)
    return first, max(bisect_left(starts, characters[1]), first + 1)


def _framed(ids: Ids, head: Span, tail: Span, frame: Frame) -> tuple[Ids, Span, Span]:
    framed, done, placed = frame.sentence[0], 0, {}
    names = [(head, "head", frame.head), (tail, "tail", frame.tail)]
    for (start, stop), role, (opening, closing) in sorted(names):
        framed += ids[done:start]
        name = opening + (frame.mask or ids[start:stop]) + closing
        placed[role] = len(framed), len(framed) + len(name)
        framed, done = framed + name, max(done, stop)
    return framed + ids[done:] + frame.sentence[1], placed["head"], placed["tail"]
