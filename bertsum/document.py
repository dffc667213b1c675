"""A text with the places of its sentences, and a text with its reference summaries."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..common.data.sentences import Span, split_sentences, trimmed
from ..common.data.table import tidy
from ..common.errors import InputError

MOST_CHARACTERS = 10_000_000

type Text = str | Sequence[str] | Document


@dataclass(frozen=True)
class Document:
    """Sentence i is `text[slice(*spans[i])]`. Those in `headings` are titles and table rows."""

    text: str
    spans: Sequence[Span]
    headings: frozenset[int] = frozenset()

    @classmethod
    def split(cls, text: str) -> Self:
        return cls(text, *split_sentences(text))

    @classmethod
    def of_lines(cls, text: str) -> Self:
        """Take each line as a sentence."""
        spans = (trimmed(text, *line.span()) for line in re.finditer(r"[^\r\n]+", text))
        return cls(text, [(start, end) for start, end in spans if start < end])

    @classmethod
    def of_sentences(cls, sentences: Iterable[str]) -> Self:
        """Take sentences as they are given; the text is them, one a line."""
        kept = [sentence.strip() for sentence in sentences if sentence.strip()]
        spans, start = [], 0
        for sentence in kept:
            spans.append((start, start + len(sentence)))
            start += len(sentence) + 1
        return cls("\n".join(kept), spans)

    def __len__(self) -> int:
        return len(self.spans)

    def sentences(self) -> list[str]:
        """Give the sentences as models and scorers read them: composed, each on one line."""
        return [" ".join(tidy(self.text[start:end]).split()) for start, end in self.spans]


@dataclass(frozen=True)
class Pair:
    """A document and its references, with a sentence a line. Training uses the first."""

    document: Document
    references: Sequence[str]


def as_documents(texts: Iterable[Text]) -> list[Document]:
    """Accept a list, an array or a column of texts; each may be a list of its sentences."""
    return [as_document(text, f"Text {n}") for n, text in enumerate(as_list(texts, "texts"))]


def as_document(text: Any, where: str, *, lines: bool = False) -> Document:
    """`where` names the text in messages. A missing value is an empty document."""
    if isinstance(text, Document):
        return text
    parts = _strings(text, where)
    if sum(map(len, parts)) > MOST_CHARACTERS:
        raise InputError(
            f"{where} is over the limit of {MOST_CHARACTERS:,} characters. Give it in parts."
        )
    if not isinstance(text, str):
        return Document.of_sentences(parts)
    return Document.of_lines(text) if lines else Document.split(text)


def as_references(summary: Any, where: str, *, lines: bool = False) -> list[str]:
    """Accept one summary, or a list of alternatives, and put each sentence on a line."""
    lines = lines or not isinstance(summary, str)  # a list comes from a prepared corpus
    documents = (as_document(each, where, lines=lines) for each in _strings(summary, where))
    return ["\n".join(document.sentences()) for document in documents if document]


def as_list(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes):
        raise InputError(f"Expected a list of {name}, got one string. Put it in a list.")
    if hasattr(values, "columns"):  # iterating over a data frame would give its header
        raise InputError(f"Expected one column of {name}, got a table of shape {values.shape}.")
    return list(values)


def _strings(value: Any, where: str) -> list[str]:
    if isinstance(value, str):
        return [value]
    if value is None or type(value).__name__ == "NAType":  # pandas' blank
        return []
    if isinstance(value, float) and value != value:
        return []
    parts = getattr(value, "tolist", lambda: value)()  # an array, as pandas reads a list
    if isinstance(parts, list | tuple) and all(isinstance(part, str) for part in parts):
        return list(parts)
    raise InputError(f"{where} is of type {type(value).__name__}. Give a text, or a list of texts.")
