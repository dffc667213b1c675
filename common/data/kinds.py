"""What a file is, by its name."""

from pathlib import PurePath

COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
DELIMITED = (".csv", ".tsv", ".tab", ".txt")
JSON = (".json", ".jsonl", ".ndjson")
WORKBOOK = (".xlsx", ".xlsm", ".xls")
TABLES = (*DELIMITED, *JSON, *WORKBOOK, ".parquet")
PROSE = (".txt", ".text", ".md", ".markdown", ".rst")


def uncompressed(path: PurePath) -> PurePath:
    """A file's name without the extension of its compression."""
    return PurePath(path.stem if path.suffix.lower() in COMPRESSED else path.name)


def format_of(path: PurePath) -> str:
    """A file's extension, in lower case, without that of its compression."""
    return uncompressed(path).suffix.lower()
