"""Gathering texts and labels from what users bring: a table, a folder or a Hub dataset."""

from dataclasses import dataclass
from pathlib import Path, PurePath

from ..errors import InputError
from .examples import GUESSED_COLUMN, Blank, Examples, Origin
from .labels import trim_label
from .read import SPLIT_NAMES, is_hub_name, read_splits, read_table, split_files, visible_entries
from .source import read_text
from .table import Table, listing, name_key, tidy


@dataclass(frozen=True)
class Gatherer:
    """Adds each source that it is given to `examples`."""

    examples: Examples
    text_column: str = "text"
    label_column: str = "label"
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.text_column == self.label_column:
            raise InputError(
                f"Column {self.text_column!r} cannot be both the text and the label. "
                "Choose two with --text-column and --label-column."
            )

    def add(self, source: str, split: str) -> None:
        """Add a dataset (`split` is "train", and it may bring other splits), or a test set."""
        if is_hub_name(source):
            self._add_hub_dataset(source, split)
        elif Path(source).is_dir():
            self._add_folder(Path(source), split)
        else:
            self._add_file(Path(source), split, needs_labels=True)

    def _add_hub_dataset(self, source: str, split: str) -> None:
        tables = read_splits(source, {"text": self.text_column, "label": self.label_column})
        for name, table in tables.items():
            if split in ("train", name):
                self._add_table(table, [name] * len(table), fillable=False)

    def _add_folder(self, folder: Path, split: str) -> None:
        files = split_files(folder)
        by_split = {
            path: SPLIT_NAMES[key]
            for path in _subfolders(folder)
            if (key := name_key(path.name)) in SPLIT_NAMES
        }
        if split in files:
            for name, path in files.items():
                if split in ("train", name):
                    self._add_file(path, name, needs_labels=name in (split, "validation"))
        elif any(name == split and _subfolders(path) for path, name in by_split.items()):
            for path, name in by_split.items():
                if split in ("train", name):
                    self._add_class_folders(path, name)
        else:
            self._add_class_folders(folder, split)

    def _add_file(self, path: Path, split: str, *, needs_labels: bool) -> None:
        required, optional = {"text": self.text_column}, {"guessed": GUESSED_COLUMN}
        (required if needs_labels else optional)["label"] = self.label_column
        if split == "train" and "split" not in map(name_key, required.values()):
            optional["split"] = "split"
        table = read_table(
            path, required, optional=optional, encoding=self.encoding, sheet=self.sheet
        )
        if not table.has("label") and split == "test":
            self.examples.notes.append(
                f"{path.name} has no column {self.label_column!r}: its rows get predictions, "
                "but no score."
            )
        splits = _split_column(table) if table.has("split") else [split] * len(table)
        self._add_table(table, splits, fillable=True)
        self.examples.inputs.append(path)

    def _add_table(self, table: Table, splits: list[str], *, fillable: bool) -> None:
        examples, file = self.examples, PurePath(table.source).name
        labels = table.column("label") if table.has("label") else [""] * len(table)
        blank_labels = {label for label in set(labels) if not trim_label(label)}
        flags = table.column("guessed") if table.has("guessed") else []
        guessed = {
            position for position, flag in enumerate(flags) if name_key(flag) in ("true", "1")
        }
        if guessed:
            examples.notes.append(
                f"{len(guessed):,} labels of {file} are marked {GUESSED_COLUMN}, so no score is "
                "taken on them. Set it to false in the rows that you have checked."
            )
        rows = zip(table.column("text"), labels, splits, table.row_numbers, strict=True)
        for position, (text, label, split, number) in enumerate(rows):
            if label in blank_labels and fillable:
                examples.blanks[len(examples.texts)] = Blank(table, position)
            known = label not in blank_labels and split != "unlabelled"
            if position in guessed:
                examples.guessed.add(len(examples.texts))
                known = known and split == "train"
            examples.append(text, label if known else None, split, Origin(file, number))

    def _add_class_folders(self, folder: Path, split: str) -> None:
        """Add a folder whose subfolders are classes, with one text in each `.txt` file."""
        n_before = len(self.examples.texts)
        classes = _subfolders(folder)
        if split == "unlabelled" or (split == "test" and not classes):
            self._add_documents(folder, None, split)
        else:
            for path in classes:
                known = SPLIT_NAMES.get(name_key(path.name)) != "unlabelled"
                self._add_documents(path, trim_label(path.name) if known else None, split)
        if len(self.examples.texts) == n_before:
            raise InputError(
                f"{folder} holds no data that can be read. It needs a table named after its "
                f"split, such as {split}.csv, or a folder of .txt files for each class."
            )

    def _add_documents(self, folder: Path, label: str | None, split: str, above: str = "") -> None:
        skipped, where = [], f"{above}{folder.name}/"
        for path in visible_entries(folder):
            if path.is_dir() and not path.is_symlink():  # a link could lead in a circle
                self._add_documents(path, label, split, where)
            elif path.suffix.lower() == ".txt":
                text = tidy(read_text(path, self.encoding))
                self.examples.append(text, label, split, Origin(where + path.name, 1))
                self.examples.inputs.append(path)
            elif path.name not in ("Thumbs.db", "desktop.ini"):
                skipped.append(path.name)
        if skipped:
            self.examples.notes.append(
                f"Only .txt files are read in folder {folder.name!r}; left out: {listing(skipped)}."
            )


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in visible_entries(folder) if path.is_dir()]


def _split_column(table: Table) -> list[str]:
    values = table.column("split")
    splits = {value: SPLIT_NAMES.get(name_key(value)) for value in set(values)}
    if not any(value.strip() for value in splits):  # a template's column, never filled in
        return ["train"] * len(table)
    for position, (value, label) in enumerate(zip(values, table.values("label"), strict=True)):
        if splits[value] is None and (value.strip() or trim_label(label)):
            problem = f"unknown split {listing([value])}" if value.strip() else "no split"
            raise table.error(
                position,
                f"{problem}. Write train, validation (or dev) or test, or rename the column "
                "to have it ignored.",
            )
    return [splits[value] or "unlabelled" for value in values]
