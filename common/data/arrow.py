"""Reading Parquet files and datasets of the Hugging Face Hub."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
lazy import datasets

from ..errors import InputError
from . import limits
from .source import read_bytes
from .table import Layout, Row, Table, Wanted

_BATCH_ROWS = 256  # small, as a stored value may expand into every row of a batch


def read_parquet(path: Path, wanted: Wanted) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(read_bytes(path)))
        metadata = file.metadata
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.check_size(
            path,
            n_bytes=sum(group.total_byte_size for group in groups),
            n_rows=metadata.num_rows,
            n_cells=metadata.num_rows * metadata.num_columns,
        )
        return _table(str(path), file.schema_arrow, file.iter_batches(_BATCH_ROWS), wanted)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} cannot be read as Parquet ({error}). Export or download it again."
        ) from None


def load_hub_dataset(source: str) -> dict[str, Any]:
    """Load `hf:owner/name[:configuration][@revision]`; the keys are its names for its splits."""
    address, _, revision = source.removeprefix("hf:").partition("@")
    name, _, configuration = address.partition(":")
    try:
        loaded = datasets.load_dataset(name, configuration or None, revision=revision or None)
    except Exception as error:  # the library, its HTTP client and Arrow share no narrower class
        reason = " ".join(str(error).split())
        raise InputError(
            f"Could not load {source} ({reason}). Check the name and the connection, name a "
            "configuration as hf:owner/name:configuration, or save the data to a file."
        ) from None
    return {str(split): part for split, part in loaded.items()}


def read_hub_split(source: str, part: Any, wanted: Wanted) -> Table:
    return _table(source, part.features.arrow_schema, part.data.to_batches(_BATCH_ROWS), wanted)


def _table(source: str, schema: pa.Schema, batches: Iterable[Any], wanted: Wanted) -> Table:
    header = list(schema.names)
    positions = wanted.locate(source, header)
    class_names = _class_names(schema)
    rows: list[Row] = []
    n_bytes = 0
    for batch in batches:
        n_bytes += batch.nbytes
        limits.check_size(source, n_bytes=n_bytes)
        columns = [column.to_pylist() for column in batch.columns]
        for position, names in class_names.items():
            columns[position] = [names.get(number, number) for number in columns[position]]
        rows += map(list, zip(*columns, strict=True))
    numbers = list(range(1, len(rows) + 1))
    return Table(source, header, rows, numbers, positions, Layout(".parquet", schema=schema))


def _class_names(schema: pa.Schema) -> dict[int, dict[int, str | None]]:
    """By column position, what the numbers of a ClassLabel stand for; -1 is no label.

    `datasets` keeps this in the schema, so it also holds for a file downloaded from the Hub.
    """
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
    except KeyError, ValueError:
        return {}
    return {
        position: {-1: None} | dict(enumerate(feature["names"]))
        for position, name in enumerate(schema.names)
        if isinstance(feature := features.get(name), dict) and feature.get("_type") == "ClassLabel"
    }
