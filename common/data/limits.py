"""How much one file may hold. Past these comes a refusal, before memory runs out."""

from ..errors import InputError

MAX_BYTES = 2 << 30  # after decompression
MAX_ROWS = 20_000_000  # lines, in a text file
MAX_CELLS = 100_000_000  # rows times columns
MAX_FIELD_LENGTH = 10_000_000
MAX_LINE_LENGTH = 5 * MAX_FIELD_LENGTH
MAX_NESTING = 100
MAX_HEADER_ROW = 50


def check_size(source: object, *, n_bytes: int = 0, n_rows: int = 0, n_cells: int = 0) -> None:
    """Refuse a file that is larger than the limits."""
    if n_bytes > MAX_BYTES:
        excess = f"{MAX_BYTES:,} bytes of uncompressed data"
    elif n_rows > MAX_ROWS:
        excess = f"{MAX_ROWS:,} rows"
    elif n_cells > MAX_CELLS:
        excess = f"{MAX_CELLS:,} cells, counting empty ones"
    else:
        return
    raise InputError(f"{source} is over the limit of {excess}. Use a smaller part of it.")


def field_too_long(source: object, row: int) -> InputError:
    return InputError(
        f"{source}, row {row}: a value is over the limit of {MAX_FIELD_LENGTH:,} characters. "
        "Shorten it, or look there for a quotation mark that is never closed."
    )
