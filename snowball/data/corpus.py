"""The corpus T: tables whose rows name a pair, or raw text, in a file or a folder."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from ...common.data.kinds import PROSE, TABLES
from ...common.data.read import files_of_kind, is_hub_name
from ...common.data.source import plain_name, read_lines, read_text
from ...common.data.table import listing, tidy
from ...common.errors import InputError
from ...common.training.progress import note
from ..config import ENGLISH_NER
from .labelled import Labelled
from .mentions import NameList
from .raw_text import NameFinder, Source, by_rows, pairs_in, sentences_in
from .reading import Reader, from_table, has_names
lazy from .ner import EntityModel


@dataclass(frozen=True)
class NameSource:
    """Where raw text gets its names: from `listed` and `examples`, or else from the model `ner`."""

    listed: Collection[str] = ()
    examples: Collection[str] = ()
    ner: str | None = None
    device: str = "auto"

    def pairs(self, sentences: Sequence[tuple[str, Source]], where: object) -> Labelled:
        if not sentences:
            raise InputError(f"{where} is empty: it has no text. Check that it was saved whole.")
        if found := pairs_in(sentences, self._finder()):
            self._note_unpaired(found)
            return found
        (file, first), (last_file, last) = sentences[0][1], sentences[-1][1]
        rows = f"from row {first} of {file} to row {last} of {last_file}"
        cure = "Check that --names spells them as the text does"
        if not self.listed:
            cure = "List them with --names, one a line"
        raise InputError(f"{where} has no sentence with a pair of names, {rows}. {cure}.")

    def _note_unpaired(self, found: Labelled) -> None:
        if unpaired := sorted(set(self.listed) - {each.head for each in found.instances}):
            note(
                f"Of the listed names, these stand beside no other in any sentence: "
                f"{listing(unpaired)}. Letter case and spelling must be those of the text."
            )

    def _finder(self) -> NameFinder:
        if self.listed:
            return NameList({*self.listed, *self.examples})
        note(f"Finding names with {self.ner or ENGLISH_NER}; --names takes a list of your own.")
        return EntityModel(self.ner or ENGLISH_NER, self.device)


def read_corpus(source: str | Path, reader: Reader, names: NameSource) -> Labelled:
    """Read a file, or every table and text file in a folder. Its labels serve only for audits."""
    paths = {PurePath(source).name: source}
    if Path(source).is_dir():
        inside = files_of_kind(Path(source), (*PROSE, *TABLES))
        paths = {path.relative_to(source).as_posix(): path for path in inside}
    if not paths:
        raise InputError(f"The folder {source} holds no corpus. Put .txt files or tables in it.")
    found, raw = Labelled(), []
    for name, path in paths.items():
        if _is_prose(path, reader):
            text = tidy(read_text(path, reader.encoding))
            raw += [(sentence, (name, line)) for sentence, line in sentences_in(text)]
        elif (special := reader.special(path)) is not None:
            found += special.from_file(name)
        elif has_names(table := reader.table(path)):
            found += from_table(table).from_file(name)
        else:
            sources = [(name, row) for row in table.row_numbers]
            raw += by_rows(zip(table.column("text"), sources, strict=True))
    if raw or not found:
        found += names.pairs(raw, source)
    return found


def _is_prose(path: str | Path, reader: Reader) -> bool:
    """A text file is raw text, unless it is a table as Excel saves one, with head and tail."""
    if is_hub_name(path) or plain_name(Path(path)).suffix.lower() not in PROSE:
        return False
    header = "".join(read_lines(Path(path), reader.encoding)[:1])
    return not {"head", "tail"} <= {cell.strip().lower() for cell in header.split("\t")}
