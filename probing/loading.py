"""The data of a probing run: found, read, split and sampled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path, PurePath
from typing import Literal

import numpy as np

from ..common.data.choosing import check_limit
from ..common.data.labels import normalise_labels
from ..common.data.read import is_hub_name
from ..common.data.splits import stratified_holdout
from ..common.data.table import listing
from ..common.errors import InputError
from .sources.open_tasks import OpenTasks
from .sources.user_files import Found, Split, UserFiles
from .tasks import PAPER_TASKS, Sentence, Target, Task

DEV_SHARE = 0.2
_ON_REQUEST = ("xpos",)  # some treebanks have thousands of such tags


@dataclass(frozen=True)
class Tasks:
    """Some tasks, and where they came from. `name` is never a path, so a record can be shared."""

    name: str
    kind: Literal["sample", "named", "user"]
    tasks: list[Task]
    notes: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    limited: bool = False


def load_tasks(
    dataset: str | Path | None = None,
    tasks: Sequence[str] | str = (),
    *,
    dev: str | Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    limit: int | None = None,
) -> Tasks:
    """Load `sample`, `open`, a treebank, an edge file, a folder of them, or `hf:owner/name`.

    `dev` replaces the dataset's development split. `limit` keeps a seeded sample of each split.
    """
    check_limit(limit)
    source = "sample" if dataset is None else str(dataset)
    wanted = [tasks] if isinstance(tasks, str) else list(tasks)
    files, notes = UserFiles(encoding, sheet), []
    if source.lower() in ("sample", "open") and dev is not None:
        raise InputError(f"{source} has its own development split. Leave out --dev.")
    if source.lower() == "open":
        name, kind = "open", "named"
        loaded = list(map(OpenTasks().task, choose_tasks(PAPER_TASKS, wanted, name)))
    elif source.lower() == "sample":
        name, kind = "sample", "sample"
        with resources.as_file(resources.files(__package__) / "sample") as folder:
            loaded = _load(UserFiles().find(str(folder)), wanted, name, seed, notes)
    else:
        name, kind = _name_of(source), "user"
        found = files.find(source)
        if dev is not None:
            _replace_dev(found, files.find(str(dev)), dev)
        loaded = _load(found, wanted, name, seed, notes)
    if limit is not None:
        loaded = [
            Task(task.name, _sample(task.train, limit, seed), _sample(task.dev, limit, seed))
            for task in loaded
        ]
    return Tasks(name, kind, loaded, list(dict.fromkeys(notes)), files.inputs, limit is not None)


def make_task(
    name: str,
    train: Sequence[Sentence],
    dev: Sequence[Sentence] | None,
    seed: int,
    notes: list[str],
) -> Task:
    """Drop sentences without targets, hold out a fifth if need be, and add to `notes`."""
    if n_bare := sum(not sentence.targets for sentence in (*train, *(dev or ()))):
        notes.append(f"{name}: sentences without a target are left out ({n_bare:,}).")
    if name != "xpos":  # in some treebanks' own tags, letter case has a meaning
        merged = _merge_spellings([*train, *(dev or ())], name, notes)
        train, dev = merged[: len(train)], None if dev is None else merged[len(train) :]
    train = [sentence for sentence in train if sentence.targets]
    if dev is None:
        held = stratified_holdout([s.text for s in train], [0] * len(train), DEV_SHARE, seed)
        dev = [sentence for sentence, is_held in zip(train, held, strict=True) if is_held]
        train = [sentence for sentence, is_held in zip(train, held, strict=True) if not is_held]
        notes.append("There is no development split, so a fifth of the sentences is held out.")
    task = Task(name, train, [sentence for sentence in dev if sentence.targets])
    seen, known = {sentence.words for sentence in train}, set(task.labels)
    if n_shared := sum(sentence.words in seen for sentence in task.dev):
        notes.append(f"{name}: {n_shared:,} of the development sentences are also in training.")
    if unseen := sorted({x for s in task.dev for t in s.targets for x in t.labels} - known):
        notes.append(f"{name}: never seen in training, and counted as missed: {listing(unseen)}.")
    return task


def _merge_spellings(sentences: list[Sentence], name: str, notes: list[str]) -> list[Sentence]:
    typed = [label for s in sentences for target in s.targets for label in target.labels]
    merged, remarks = normalise_labels(typed)
    notes += [f"{name}: {text}" for text in remarks]
    if merged == typed:
        return sentences
    spelling = {old: new or old for old, new in zip(typed, merged, strict=True)}

    def respelled(target: Target) -> Target:
        return target._replace(labels=tuple(sorted({spelling[x] for x in target.labels})))

    return [s._replace(targets=tuple(map(respelled, s.targets))) for s in sentences]


def _name_of(source: str) -> str:
    path = Path(source)
    if is_hub_name(source):
        return PurePath(source).name
    if source and path.exists():
        return path.resolve().name if path.is_dir() else path.name
    raise InputError(
        f"Unknown dataset {source!r}: there is no such file or folder. Give sample, open, a "
        "CoNLL-U or edge file, a folder of them, or hf:owner/name."
    )


def choose_tasks(available: Sequence[str], wanted: Sequence[str] | str, owner: str) -> list[str]:
    """Give the wanted tasks in the paper's order, or all of them."""
    wanted = [wanted] if isinstance(wanted, str) else wanted
    known = {name.casefold(): name for name in available}
    for name in wanted:
        if name.casefold() not in known:
            raise InputError(
                f"{owner} has no task {name!r}. Give --task one of {', '.join(available)}."
            )
    chosen = {known[name.casefold()] for name in wanted} or set(available)
    return [name for name in dict.fromkeys([*PAPER_TASKS, *available]) if name in chosen]


def _load(
    found: Found, wanted: Sequence[str], dataset: str, seed: int, notes: list[str]
) -> list[Task]:
    if len(found) == len(wanted) == 1 and wanted[0].lower() in PAPER_TASKS:
        found = {wanted[0].lower(): next(iter(found.values()))}  # names it, for the scoring rules
    tasks = []
    for name in choose_tasks(list(found), wanted, dataset):
        if name in _ON_REQUEST and not wanted and len(found) > 1:
            continue
        train, dev = _train_and_dev(found[name], name, notes)
        if wanted or len(found) == 1 or any(sentence.targets for sentence in train):
            tasks.append(make_task(name, train, dev, seed, notes))
        else:
            notes.append(f"{name}: {dataset} has no labels for it, so it is left out.")
    if not tasks:
        raise InputError(
            f"{dataset} has no labels to train on. Fill in UPOS, or HEAD and DEPREL, or the "
            "targets; for XPOS, give --task xpos."
        )
    return tasks


def _train_and_dev(
    splits: Mapping[str, Split], name: str, notes: list[str]
) -> tuple[list[Sentence], list[Sentence] | None]:
    """Train on the first split that there is, and score on the next."""
    present = [split for split in ("train", "validation", "test") if split in splits][:2]
    if not present or present == ["test"]:
        raise InputError(f"The task {name!r} has no training file. Add one such as train.jsonl.")
    if present[-1] == "test":
        trained = "training" if present[0] == "train" else "development"
        notes.append(f"The {trained} file is trained on, and the test file is the one scored.")
    return splits[present[0]](), splits[present[1]]() if present[1:] else None


def _replace_dev(found: Found, other: Found, source: str | Path) -> None:
    for name, splits in found.items():
        given = next(iter(other.values())) if len(found) == len(other) == 1 else other.get(name)
        if given is None or len(given) > 1:
            raise InputError(
                f"--dev must be one file of the same kind as --dataset, and {source} is not. "
                "For several tasks, put a dev file in each one's folder."
            )
        if "train" not in splits and "validation" in splits:
            splits["train"] = splits["validation"]
        splits["validation"] = next(iter(given.values()))


def _sample(sentences: Sequence[Sentence], limit: int, seed: int) -> list[Sentence]:
    rows = np.random.default_rng(seed).permutation(len(sentences))[:limit]
    return [sentences[row] for row in np.sort(rows)]
