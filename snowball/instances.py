"""A sentence with two names in it. An instance has no label, so no round can read one."""

import hashlib
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

lazy import numpy as np

type Span = tuple[int, int]

RECENT = 4096  # texts and names; the rounds ask about the accepted ones again and again
_NOT_A_LETTER = re.compile(r"[\W_]+")


@dataclass(frozen=True, slots=True)
class Instance:
    """The spans are half-open and count characters. `ids` are the entities', if both are known."""

    text: str
    head_span: Span
    tail_span: Span
    ids: tuple[str, str] | None = None

    @property
    def head(self) -> str:
        return self.text[slice(*self.head_span)]

    @property
    def tail(self) -> str:
        return self.text[slice(*self.tail_span)]

    @property
    def pair(self) -> tuple[str, str]:
        return _name_key(self.head), _name_key(self.tail)

    @property
    def sentence(self) -> str:
        """The text's letters and digits, which are the same however it was tokenised."""
        return _letters(self.text)

    @property
    def statement(self) -> tuple[str, str, str]:
        """What two copies of an instance have in common."""
        return self.sentence, *self.pair

    @classmethod
    def joining(cls, head: str, words: str, tail: str) -> Self:
        """Make the sentence "head words tail"."""
        text = f"{head} {words} {tail}"
        return cls(text, (0, len(head)), (len(text) - len(tail), len(text)))


def digest(instances: Iterable[Instance]) -> str:
    """Stand for all that an encoder reads of these instances."""
    content = hashlib.sha256()
    for each in instances:
        content.update(ascii((each.text, each.head_span, each.tail_span)).encode())
    return content.hexdigest()


class _Lookup:
    """Finds rows by the hash of a key. A dictionary would take many times the memory."""

    def __init__(self, keys: Iterable[Hashable]) -> None:
        hashes = np.fromiter(map(hash, keys), np.int64)
        self._order = hashes.argsort(kind="stable")
        self._hashes = hashes[self._order]

    def rows(self, keys: Iterable[Hashable]) -> list[int]:
        hashes = np.fromiter(set(map(hash, keys)), np.int64)
        starts, stops = (self._hashes.searchsorted(hashes, side) for side in ("left", "right"))
        ranges = zip(starts.tolist(), stops.tolist(), strict=True)
        return sorted(row for start, stop in ranges for row in self._order[start:stop].tolist())


class PairIndex:
    """Finds the instances with a given entity pair: by ids where both have them, else by names."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self._instances = instances
        self._by_names = _Lookup(instance.pair for instance in instances)
        self._by_ids = _Lookup(instance.ids for instance in instances)

    def rows(self, instances: Sequence[Instance]) -> np.ndarray:
        """Give, in order, the rows that share their pair with any of these instances."""
        with_ids = [each for each in instances if each.ids]
        namesakes = self._by_names.rows(each.pair for each in with_ids)
        found = {row for row in namesakes if self._instances[row].ids is None}
        found.update(self._by_ids.rows(each.ids for each in with_ids))
        found.update(self._by_names.rows(each.pair for each in instances if not each.ids))
        return np.array(sorted(found), np.int64)


class CorpusIndex:
    """Finds the rows of a corpus by their content."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self.instances = instances
        self.pairs = PairIndex(instances)
        self._sentences = _Lookup(instance.sentence for instance in instances)

    def __len__(self) -> int:
        return len(self.instances)

    def sentences_of(self, instances: Iterable[Instance]) -> list[int]:
        """Give the rows that have the sentence of any of these instances, with whatever pair."""
        return self._sentences.rows(instance.sentence for instance in instances)

    def copies_of(self, instances: Sequence[Instance]) -> list[int]:
        statements = {instance.statement for instance in instances}
        rows = self.sentences_of(instances)
        return [row for row in rows if self.instances[row].statement in statements]


@lru_cache(RECENT)
def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.casefold())


@lru_cache(RECENT)
def _name_key(name: str) -> str:
    # Punctuation stays: C, C# and C++ are three names.
    return "".join(name.casefold().split())
