"""A dataset: old relations, new ones, and perhaps a corpus. The sample, FewRel or a folder."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Literal

import numpy as np

from ...common.data.download import fetch, is_present
from ...common.data.read import is_hub_name, split_files, visible_entries
from ...common.data.table import name_key
from ...common.errors import InputError
from ..datasets import DOCRED, FEWREL, RE_DOCRED, RELATION_NAMES
from .labelled import Labelled
from .reading import Reader

CHAIRPERSON = "P488"
NEW_SHARE = 0.2  # of the relations, where a dataset has no test split


@dataclass(frozen=True)
class Dataset:
    """`names` gives the words for labels that are Wikidata ids."""

    name: str
    kind: Literal["sample", "named", "own"]
    old: Labelled
    new: Labelled
    corpus: Path | None = None
    inputs: list[Path] = field(default_factory=list)
    names: Mapping[str, str] = field(default_factory=dict)

    @property
    def relations(self) -> list[str]:
        return sorted({*self.old.relations, *self.new.relations})

    @property
    def withholds_chairperson(self) -> bool:
        """Whether this is FewRel, or a copy of it."""
        return "P26" in self.relations and CHAIRPERSON not in self.relations

    def name_of(self, relation: str) -> str:
        return self.names.get(relation, relation)

    def find(self, wanted: str) -> str | None:
        """Find a relation by its label or its name, in any letter case."""
        known = self.relations + [CHAIRPERSON] * self.withholds_chairperson
        matches = (r for r in known if _key(wanted) in (_key(r), _key(self.name_of(r))))
        return wanted if wanted in known else next(matches, None)

    def unknown(self, wanted: str) -> InputError:
        known = self.relations + [CHAIRPERSON] * self.withholds_chairperson
        listed = sorted(r if self.name_of(r) == r else f"{self.name_of(r)} ({r})" for r in known)
        return InputError(
            f"{self.name} has no relation {wanted!r}. Give --examples to teach it, or choose "
            f"from: {', '.join(listed)}."
        )

    def with_new(self, *relations: str) -> Dataset:
        """Make these relations new ones, so that nothing is learnt from their labelled rows."""
        moved = self.old.only(*relations)
        return replace(self, old=self.old.without(*relations), new=self.new + moved)

    def corpus_path(self) -> Path | None:
        return fetch(DOCRED) / DOCRED.files[0].path if self.kind == "named" else self.corpus


def load_dataset(source: str | None, reader: Reader) -> Dataset:
    """Take a name, a folder of `train.*`, `test.*` and `corpus.*`, a file, or `hf:owner/name`."""
    source = source or "sample"
    if source.lower() == "sample":
        dataset = replace(_from_folder(_sample_folder(), Reader()), name="sample", kind="sample")
    elif source.lower() == FEWREL.name and not Path(source).is_dir():
        folder = fetch(FEWREL)
        old, new = (Reader().labelled(folder / file.path) for file in FEWREL.files[:2])
        dataset = Dataset(FEWREL.name, "named", old, new)
    elif is_hub_name(source):
        dataset = _from_splits(source, reader.hub_splits(source), [])
    elif Path(source).is_dir():
        dataset = _from_folder(Path(source), reader)
    elif Path(source).exists():
        dataset = _from_splits(source, {"train": reader.labelled(source)}, [Path(source)])
    else:
        raise InputError(
            f"Unknown dataset {source!r}: there is no such file or folder. Give sample, fewrel, "
            "or a folder with the old relations in train.* and the new ones in test.*."
        )
    return replace(dataset, names=_wikidata_names(dataset))


def chairperson_examples() -> Labelled:
    """Give the sample's labelled sentences, for FewRel, whose own are withheld."""
    rows = Reader().labelled(_sample_folder() / "test.csv").only("chairperson")
    return replace(rows, relations=[CHAIRPERSON] * len(rows))


def chairperson_queries() -> Labelled:
    folder = fetch(RE_DOCRED)
    dev, test = (Reader().labelled(folder / file.path) for file in RE_DOCRED.files)
    return (dev + test).only(CHAIRPERSON)


def _sample_folder() -> Path:
    return Path(str(files("nlprepro.snowball") / "sample"))


def _from_folder(folder: Path, reader: Reader) -> Dataset:
    paths = split_files(folder)
    corpora = [p for p in visible_entries(folder) if name_key(p.name.split(".")[0]) == "corpus"]
    corpus = corpora[0] if corpora else paths.get("unlabelled")
    paths.pop("unlabelled", None)
    if not paths:
        raise InputError(
            f"{folder} holds no dataset. Put the old relations in a file such as train.csv, and "
            "the new ones in test.csv."
        )
    splits = {split: reader.labelled(path) for split, path in paths.items()}
    dataset = _from_splits(str(folder), splits, list(paths.values()))
    return replace(dataset, corpus=corpus)


def _from_splits(source: str, splits: Mapping[str, Labelled], inputs: list[Path]) -> Dataset:
    for rows in splits.values():
        if "" in rows.relations:
            file, row = rows.sources[rows.relations.index("")]
            raise InputError(
                f"{file}, row {row}: there is no relation. Name one in the column 'relation', or "
                "give unlabelled sentences as --corpus."
            )
    name = source if is_hub_name(source) else Path(source).resolve().name
    new = splits.get("test") or splits.get("validation") or Labelled()
    dataset = Dataset(name, "own", splits.get("train", Labelled()), new, inputs=inputs)
    if new and set(dataset.old.relations) - set(new.relations):
        return dataset.with_new(*set(new.relations))
    # With no test split, or the same relations in both, a fifth of the relations are the new ones.
    shuffled = np.random.default_rng(1).permutation(dataset.relations).tolist()
    chosen = shuffled[: max(round(NEW_SHARE * len(shuffled)), 1)] if dataset.old else shuffled
    return replace(dataset, old=dataset.old + new, new=Labelled()).with_new(*chosen)


def _wikidata_names(dataset: Dataset) -> dict[str, str]:
    """A folder of Wikidata ids gets FewRel's names only if they are here already."""
    names = {CHAIRPERSON: "chairperson"}
    if any(r[:1] == "P" and r[1:].isdigit() for r in dataset.relations) and is_present(
        RELATION_NAMES
    ):
        table = json.loads((fetch(RELATION_NAMES) / RELATION_NAMES.files[0].path).read_bytes())
        names |= {identifier: entry[0] for identifier, entry in table.items()}
    return names


def _key(name: str) -> str:
    return name_key(name.replace("_", " ").replace("-", " "))
