"""Five tasks on the English Web Treebank, whose words all come from its UD release."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import fmean

from ...common.data.archive import read_members
from ...common.data.download import fetch
from ..datasets import PROPBANK_EWT, SPR2, UD_EWT
from ..tasks import Sentence, Span, Target, Words
from .conllu import Tree, dependency_task, read_conllu, tag_task

_BRACKET = re.compile(r"\(([^()*]+)|\)")
_TREE_COLUMN, _FIRST_ROLE_COLUMN = 5, 8
_RATINGS = "protoroles_eng_ud1.2_11082016.tsv"
_HOLDS_FROM = 4  # the mean rating, of 5, from which a proto-role property holds

type Ratings = dict[tuple[Span, Span], dict[str, list[float]]]


class WebTreebank:
    """Each task's method takes "train", "dev" or "test". Every source is read once."""

    def __init__(self) -> None:
        self._trees: dict[str, list[Tree]] = {}

    def trees(self, split: str) -> list[Tree]:
        if split not in self._trees:
            self._trees[split] = read_conllu(fetch(UD_EWT) / f"en_ewt-ud-{split}.conllu")
        return self._trees[split]

    @cached_property
    def corpus(self) -> frozenset[Words]:
        trees = [*self.trees("train"), *self.trees("dev")]
        return frozenset(words for tree in trees for words in (tree.forms, _older_words(tree)))

    def pos(self, split: str) -> list[Sentence]:
        return tag_task(self.trees(split), "xpos")

    def dependencies(self, split: str) -> list[Sentence]:
        """As in the authors' data, the last sentence and those with empty nodes are left out."""
        return dependency_task([tree for tree in self.trees(split)[:-1] if not tree.has_empty_node])

    def constituents(self, split: str) -> list[Sentence]:
        return [
            tree.with_targets(
                (Target((span,), (label,)) for span, label in brackets(columns[_TREE_COLUMN])),
                _older_words(tree),
            )
            for tree, columns in self._with_propbank(split)
        ]

    def srl(self, split: str) -> list[Sentence]:
        sentences = []
        for tree, columns in self._with_propbank(split):
            targets = []
            for roles in map(brackets, columns[_FIRST_ROLE_COLUMN:]):
                predicate = next(span for span, label in roles if label == "V")
                targets += [Target((predicate, s), (label,)) for s, label in roles if label != "V"]
            if targets:
                sentences.append(tree.with_targets(targets, _older_words(tree)))
        return sentences

    def spr(self, split: str) -> list[Sentence]:
        sentences = []
        for number, ratings in sorted(self._ratings[split].items()):
            tree = self.trees(split)[number - 1]
            # A rating of nan makes the mean nan, and so the property false.
            targets = [
                Target(spans, tuple(sorted(p for p, r in rated.items() if fmean(r) >= _HOLDS_FROM)))
                for spans, rated in sorted(ratings.items())
            ]
            sentences.append(tree.with_targets(targets, _older_words(tree)))
        return sentences

    def _with_propbank(self, split: str) -> Iterator[tuple[Tree, list[tuple[str, ...]]]]:
        """Yield each sentence that PropBank has, with its columns there."""
        for tree in self.trees(split):
            document, _, number = tree.id.rpartition("-")
            if blocks := self._propbank.get(document):
                rows = [line.split() for line in blocks[int(number) - 1].splitlines()]
                yield tree, list(zip(*rows, strict=True))

    @cached_property
    def _propbank(self) -> dict[str, list[str]]:
        """The sentences of each document, under UD's name for it."""
        documents = {}
        for path, content in read_members(fetch(PROPBANK_EWT) / PROPBANK_EWT.files[0].path):
            *_, genre, _, name = path.removesuffix(".xml.gold_skel").split("/")
            documents[f"{genre}-{name}"] = content.decode().strip().split("\n\n")
        return documents

    @cached_property
    def _ratings(self) -> dict[str, dict[int, Ratings]]:
        """Proto-role ratings by split, sentence number, spans and property."""
        table = dict(read_members(fetch(SPR2) / SPR2.files[0].path))[_RATINGS].decode()
        found: dict[str, dict[int, Ratings]] = defaultdict(dict)
        for row in csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["Applicable"] == "no":
                continue
            split, number = row["Sentence.ID"].removeprefix("en-ud-").split(".conllu ")
            predicate = int(row["Pred.Token"])
            argument = int(row["Arg.Tokens.Begin"]), int(row["Arg.Tokens.End"]) + 1
            in_sentence = found[split].setdefault(int(number), {})
            rated = in_sentence.setdefault(((predicate, predicate + 1), argument), {})
            rated.setdefault(row["Property"], []).append(float(row["Response"]))
        return found


def brackets(column: Sequence[str]) -> list[tuple[Span, str]]:
    """Read cells such as `(S(NP*`, `*)` and `*)` as labelled spans, in opening order."""
    spans: list[tuple[Span, str]] = []
    unclosed = []
    for index, cell in enumerate(column):
        for label in _BRACKET.findall(cell):
            if label:
                unclosed.append(len(spans))
                spans.append(((index, index), label))
            else:
                (start, _), opened = spans[place := unclosed.pop()]
                spans[place] = (start, index + 1), opened
    return spans


def _older_words(tree: Tree) -> Words:
    """PropBank and SPR2 count two words where UD has since joined them with a soft hyphen."""
    return tuple(part for form in tree.forms for part in form.split("\N{SOFT HYPHEN}"))
