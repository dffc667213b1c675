"""Finding the tasks and splits in what users bring: treebanks, edge files and their folders."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path, PurePath

from ...common.data.kinds import format_of
from ...common.data.read import (
    SPLIT_NAMES,
    is_hub_name,
    read_splits,
    read_table,
    split_files,
    visible_entries,
)
from ...common.data.source import plain_name
from ...common.errors import InputError
from ..tasks import Sentence
from .conllu import Tree, dependency_task, read_conllu, tag_task
from .edges import COLUMNS, from_table

_TREEBANK_SUFFIXES = (".conllu", ".conll")

type Split = Callable[[], list[Sentence]]  # read only if its task is wanted
type Found = dict[str, dict[str, Split]]  # by task, then "train", "validation" or "test"


@dataclass
class UserFiles:
    """`inputs` gathers the files that were read."""

    encoding: str | None = None
    sheet: str | None = None
    inputs: list[Path] = field(default_factory=list)

    def find(self, source: str) -> Found:
        """A lone file is a training split."""
        if is_hub_name(source):
            tables = read_splits(source, COLUMNS)
            return {PurePath(source).name: {s: partial(from_table, t) for s, t in tables.items()}}
        path = Path(source)
        if path.is_dir():
            return self._in_folder(path)
        if _is_treebank(path):
            return self._treebank_tasks({"train": path})
        return {plain_name(path).stem: {"train": partial(self._edges, path)}}

    def _in_folder(self, folder: Path) -> Found:
        if treebanks := [path for path in visible_entries(folder) if _is_treebank(path)]:
            return self._treebank_tasks(_by_split(treebanks))
        tasks = {folder.resolve().name: split_files(folder)}
        if not any(tasks.values()):
            tasks = {p.name: split_files(p) for p in visible_entries(folder) if p.is_dir()}
        if not any(tasks.values()):
            raise InputError(
                f"{folder} holds no data that can be read. It needs .conllu files, edge files "
                "named train.jsonl and dev.jsonl, or a sub-folder of those for each task."
            )
        return {
            name: {split: partial(self._edges, path) for split, path in files.items()}
            for name, files in tasks.items()
            if files
        }

    def _edges(self, path: Path) -> list[Sentence]:
        self.inputs.append(path)
        if plain_name(path).suffix.lower() == ".txt":
            raise InputError(
                f"Cannot tell what {path} holds. End a treebank's name in .conllu, and an edge "
                "file's in .jsonl, .csv or .tsv."
            )
        return from_table(read_table(path, COLUMNS, encoding=self.encoding, sheet=self.sheet))

    def _treebank_tasks(self, paths: Mapping[str, Path]) -> Found:
        @cache
        def trees(path: Path) -> list[Tree]:
            self.inputs.append(path)
            return read_conllu(path, self.encoding)

        def convert(name: str, path: Path) -> list[Sentence]:
            if name == "dependencies":
                return dependency_task(trees(path))
            return tag_task(trees(path), "upos" if name == "pos" else "xpos")

        return {
            name: {split: partial(convert, name, path) for split, path in paths.items()}
            for name in ("pos", "xpos", "dependencies")
        }


def _is_treebank(path: Path) -> bool:
    return format_of(path) in _TREEBANK_SUFFIXES


def _by_split(paths: Sequence[Path]) -> dict[str, Path]:
    """Read the split from the end of each name, as in `ko_gsd-ud-dev.conllu`."""
    if len(paths) == 1:
        return {"train": paths[0]}
    found: dict[str, Path] = {}
    for path in paths:
        parts = re.findall(r"[a-z]+", path.name.lower())
        split = next((SPLIT_NAMES[part] for part in reversed(parts) if part in SPLIT_NAMES), None)
        if split is None:
            raise InputError(
                f"The name of {path} does not say which split it is. End it in train, dev or "
                "test, or give one file to --dataset and one to --dev."
            )
        if split in found:
            raise InputError(
                f"{path.parent} has two {split} files, {found[split].name} and {path.name}. "
                "Join them, or move one away."
            )
        found[split] = path
    return found
