"""Entities from GUM, and coreference from OntoGUM."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations, islice

from ...common.data.archive import read_members
from ...common.data.download import fetch
from ..datasets import GUM
from ..tasks import Sentence, Span, Target, Words
from .conllu import Tree, parse_conllu

_MENTION = re.compile(r"\((?P<opens>[^()]+)(?P<at_once>\))?|(?P<closes>[^()|]+)\)")
_ENTITY = re.compile(r"(?:^|\|)Entity=([^|]*)")


class Gum:
    """Each task's method takes "train", "dev" or "test". The archive is read once."""

    def __init__(self) -> None:
        self._parsed: dict[str, dict[str, list[Tree]]] = {}

    @cached_property
    def corpus(self) -> frozenset[Words]:
        parts = [task(split) for task in (self.entities, self.coref) for split in ("train", "dev")]
        return frozenset(sentence.words for part in parts for sentence in part)

    def entities(self, split: str) -> list[Sentence]:
        """Keep the mentions whose head is a proper noun, as OntoNotes marks mainly names."""
        sentences = []
        for trees in self._documents(split).values():
            for tree in trees:
                cells = ("".join(_ENTITY.findall(word.misc)) for word in tree.words)
                targets = [
                    Target((span,), (fields[1],))
                    for span, fields in mentions(cells)
                    if _head_tag(tree, span) == "PROPN"
                ]
                sentences.append(tree.with_targets(targets))
        return [sentence for sentence in sentences if sentence.targets]

    def coref(self, split: str) -> list[Sentence]:
        """Label every pair of mentions in a sentence: "1" if they share a chain, else "0"."""
        sentences = []
        for name, trees in self._documents(split).items():
            lines = self._files[f"coref/ontogum/conll/{name}.conll"].split("\n")
            cells = (line.split("\t")[-1] for line in lines if line and not line.startswith("#"))
            for tree in trees:  # OntoGUM has no sentence breaks, and is aligned by position
                chains = defaultdict(set)
                for span, fields in mentions(islice(cells, len(tree.words))):
                    chains[span].add(fields[0])
                targets = [
                    Target((first, second), ("1" if chains[first] & chains[second] else "0",))
                    for first, second in combinations(chains, 2)
                ]
                sentences.append(tree.with_targets(targets))
        return [sentence for sentence in sentences if sentence.targets]

    def _documents(self, split: str) -> dict[str, list[Tree]]:
        if split not in self._parsed:
            listed = self._files["splits.md"].partition(f"## {split}\n")[2].partition("##")[0]
            paths = {name: f"dep/{name}.conllu" for name in sorted(re.findall(r"GUM_\w+", listed))}
            self._parsed[split] = {
                name: list(parse_conllu(self._files[path].split("\n"), path))
                for name, path in paths.items()
                if path in self._files  # the Reddit documents are masked, and not kept
            }
        return self._parsed[split]

    @cached_property
    def _files(self) -> dict[str, str]:
        members = read_members(fetch(GUM) / GUM.files[0].path)
        return {name: content.decode().replace("\r\n", "\n") for name, content in members}


def mentions(cells: Iterable[str]) -> list[tuple[Span, list[str]]]:
    """Read cells such as `(4-place(5-person)` and `4)` as spans with their fields, in order."""
    return sorted(_bracketed(cells), key=lambda mention: mention[0])


def _bracketed(cells: Iterable[str]) -> Iterator[tuple[Span, list[str]]]:
    unclosed = defaultdict(list)
    for index, cell in enumerate(cells):
        for bracket in _MENTION.finditer(cell):
            if bracket["closes"]:
                start, fields = unclosed[bracket["closes"]].pop()
                yield (start, index + 1), fields
                continue
            fields = bracket["opens"].split("-")
            if bracket["at_once"]:
                yield (index, index + 1), fields
            else:
                unclosed[fields[0]].append((index, fields))


def _head_tag(tree: Tree, span: Span) -> str:
    """Give the tag of the span's first word whose head lies outside it."""
    start, end = span
    return next(w.upos for w in tree.words[start:end] if not start < (w.head or 0) <= end)
