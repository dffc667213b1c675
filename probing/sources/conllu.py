"""CoNLL-U treebanks (https://universaldependencies.org/format.html), and their tasks."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...common.data.source import read_lines
from ...common.data.table import listing
from ...common.errors import InputError
from ..tasks import Sentence, Target, Words

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_NUMBER = re.compile(r"[0-9]{1,9}")
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(.*)")
UNSET = "_"


class Word(NamedTuple):
    """`head` counts from 1; it is 0 for the root, and None where the file leaves it open."""

    form: str
    upos: str
    xpos: str
    head: int | None
    relation: str
    misc: str
    line: int


@dataclass
class Tree:
    """A sentence's syntactic words: neither a multi-word range nor an empty node is one."""

    file: str
    line: int
    id: str = ""
    words: list[Word] = field(default_factory=list)
    has_empty_node: bool = False
    last_range: tuple[int, int] = (0, 0)  # the word that it ends on, and its line

    @property
    def forms(self) -> Words:
        return tuple(word.form for word in self.words)

    def with_targets(self, targets: Iterable[Target], words: Words | None = None) -> Sentence:
        return Sentence(words or self.forms, tuple(targets), Path(self.file).name, self.line)


def read_conllu(path: Path, encoding: str | None = None) -> list[Tree]:
    trees = list(parse_conllu(read_lines(path, encoding), str(path)))
    if not trees:
        raise InputError(f"{path} holds no sentence. Check that it was saved whole.")
    return trees


def parse_conllu(lines: Iterable[str], file: str) -> Iterator[Tree]:
    tree = None
    for number, raw in enumerate([*lines, ""], start=1):
        line = raw.rstrip("\r\n")
        if not line.strip():
            if tree and tree.words:
                _check_references(tree)
                yield tree
            tree = None
            continue
        tree = tree or Tree(file, number)
        if not line.startswith("#"):
            _add_line(tree, line, number)
        elif match := _SENTENCE_ID.fullmatch(line):
            tree.id = match[1].strip()


def tag_task(trees: Sequence[Tree], column: str) -> list[Sentence]:
    """Make each word a target, labelled with its "upos" or "xpos"."""
    sentences = (
        tree.with_targets(
            Target(((i, i + 1),), (tag,))
            for i, word in enumerate(tree.words)
            if (tag := getattr(word, column)) != UNSET
        )
        for tree in trees
    )
    return [sentence for sentence in sentences if sentence.targets]


def dependency_task(trees: Sequence[Tree]) -> list[Sentence]:
    """Pair each word with its head; the root is paired with itself."""
    sentences = (
        tree.with_targets(
            Target(((i - 1, i), ((word.head or i) - 1, word.head or i)), (word.relation,))
            for i, word in enumerate(tree.words, start=1)
            if word.head is not None and word.relation != UNSET
        )
        for tree in trees
    )
    return [sentence for sentence in sentences if sentence.targets]


def _add_line(tree: Tree, line: str, number: int) -> None:
    def malformed(problem: str) -> InputError:
        return InputError(f"{tree.file}, line {number}: {problem}")

    cells = line.split("\t")
    if len(cells) != len(_COLUMNS):
        raise malformed(
            f"a CoNLL-U line has 10 columns, and this one has {len(cells)}. "
            "Separate them with tabs, and write _ in an empty one."
        )
    if "" in cells:
        raise malformed(f"the column {_COLUMNS[cells.index('')]} is empty. Write _ there.")
    index, form, _, upos, xpos, _, head, relation, _, misc = cells
    expected = len(tree.words) + 1
    if _EMPTY_NODE.fullmatch(index):
        tree.has_empty_node = True
    elif covered := _RANGE.fullmatch(index):
        if not int(covered[1]) == expected < int(covered[2]):
            raise malformed(
                f"the range {index} must start at the next word, {expected}, and cover two or "
                "more. Put it just above its words."
            )
        tree.last_range = int(covered[2]), number
    elif not _NUMBER.fullmatch(index) or int(index) != expected:
        raise malformed(
            f"the ID is {listing([index])}, and {expected} was expected. Number each sentence's "
            "words from 1, and put a blank line between sentences."
        )
    elif head != UNSET and not _NUMBER.fullmatch(head):
        raise malformed(f"the HEAD is {listing([head])}. Write a word's ID, or 0 for the root.")
    else:
        form = unicodedata.normalize("NFC", form)
        governor = None if head == UNSET else int(head)
        tree.words.append(Word(form, upos, xpos, governor, relation, misc, number))


def _check_references(tree: Tree) -> None:
    end, line = tree.last_range
    if end > len(tree.words):
        raise InputError(
            f"{tree.file}, line {line}: the range ends at word {end}, in a sentence of "
            f"{len(tree.words)} words. Put each of its words on a line below it."
        )
    for index, word in enumerate(tree.words, start=1):
        if word.head == index or (word.head or 0) > len(tree.words):
            raise InputError(
                f"{tree.file}, line {word.line}: the HEAD of word {index} is {word.head}, in a "
                f"sentence of {len(tree.words)} words. Write another word's ID, or 0 for the root."
            )
