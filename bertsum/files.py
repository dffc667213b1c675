"""Documents to summarise: a file of raw text, or a table with one in each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common.data.kinds import PROSE, TABLES
from ..common.data.read import files_of_kind, is_hub_name, read_table
from ..common.data.source import plain_name, read_text
from ..common.data.table import Layout, Table, listing
from ..common.errors import InputError
from ..common.training.progress import note
from .corpus import TEXT_COLUMNS, cells
from .document import Document, as_document

_NOT_TEXT = (".pdf", ".doc", ".docx", ".hwp", ".hwpx", ".odt", ".rtf", ".ppt", ".pptx", ".epub")


@dataclass(frozen=True)
class Source:
    """A file's documents, with a title for each. Raw text is a table of one row."""

    table: Table
    documents: Sequence[Document]
    titles: Sequence[str]


def files_in(place: str) -> list[str]:
    """Give a folder's text files, or the file itself."""
    if not Path(place).is_dir():
        return [place]
    if not (texts := files_of_kind(Path(place), PROSE)):
        raise InputError(
            f"The folder {place} holds no .txt or .md file. Save the documents as text, or name a "
            "table itself."
        )
    empty = [path for path in texts if not path.stat().st_size]
    if 0 < len(empty) < len(texts):
        note(f"These files are empty, and left out: {listing([path.name for path in empty])}.")
        texts = [path for path in texts if path not in empty]
    return list(map(str, texts))


def index_of(titles: Sequence[str]) -> Table:
    """Give a row for each document of several files, to which their summaries can be added."""
    return Table("", ["source"], [[title] for title in titles], [], {}, Layout(".csv"))


def read_documents(
    file: str,
    *,
    text_column: str | None = None,
    lines: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Source:
    suffix = "" if is_hub_name(file) else plain_name(Path(file)).suffix.lower()
    if is_hub_name(file) or (suffix in TABLES and suffix not in PROSE):
        columns = {"text": text_column or TEXT_COLUMNS}
        table = read_table(file, columns, encoding=encoding, sheet=sheet)
        titles = [f"{file}, row {number}" for number in table.row_numbers]
    else:
        table, titles = _raw_text(file, suffix, encoding), [file]
    documents = [
        as_document(text, f"{title}: the text", lines=lines)
        for text, title in zip(cells(table, "text"), titles, strict=True)
    ]
    if not any(documents):
        raise InputError(f"{file} is empty: it has no text to summarise. Check that it was saved.")
    return Source(table, documents, titles)


def _raw_text(file: str, suffix: str, encoding: str | None) -> Table:
    if suffix in (*_NOT_TEXT, ".html", ".htm"):
        raise InputError(f"{file} is not plain text. Save or export its text as a .txt file.")
    text = read_text(file, encoding)
    if "\0" in text:
        raise InputError(
            f"{file} is not plain text: it holds zero bytes. Save it as UTF-8, or name its "
            "encoding with --encoding, such as utf-16-le."
        )
    return Table(file, ["text"], [[text]], [1], {"text": 0}, Layout(".txt"))
