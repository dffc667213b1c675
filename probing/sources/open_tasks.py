"""`--dataset open`: the paper's eight tasks on data that anyone may download."""

from collections.abc import Sequence

from ..tasks import Sentence, Task
from .ewt import WebTreebank
from .gum import Gum
from .semeval import relations


class OpenTasks:
    """Downloads and converts only what the wanted tasks need."""

    def __init__(self) -> None:
        self._ewt, self._gum = WebTreebank(), Gum()

    def split(self, name: str, split: str) -> Sequence[Sentence]:
        converters = {
            "pos": self._ewt.pos,
            "constituents": self._ewt.constituents,
            "dependencies": self._ewt.dependencies,
            "entities": self._gum.entities,
            "srl": self._ewt.srl,
            "coref": self._gum.coref,
            "spr": self._ewt.spr,
            "relations": relations,
        }
        return converters[name](split)

    def task(self, name: str) -> Task:
        """A task's corpus is fixed, so its figures do not depend on which others are run."""
        train, dev = self.split(name, "train"), self.split(name, "dev")
        match name:
            case "entities" | "coref":
                corpus = self._gum.corpus
            case "spr" | "relations":  # spr has under a quarter of the treebank
                corpus = frozenset(sentence.words for sentence in (*train, *dev))
            case _:
                corpus = self._ewt.corpus
        return Task(name, train, dev, corpus)
