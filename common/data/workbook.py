"""Reading Excel workbooks."""

import io
import zipfile
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ..errors import InputError
from . import limits
from .source import read_bytes
from .table import Layout, Row, Table, Wanted, listing, name_key, table_from_grid


def read_workbook(path: Path, wanted: Wanted, sheet: str | None) -> Table:
    """Read the chosen sheet, or else the one visible sheet that has the wanted columns."""
    content = io.BytesIO(read_bytes(path))
    try:
        _check_size(path, content)
        content.seek(0)
        with CalamineWorkbook.from_filelike(content) as workbook:
            return _read_sheet(path, workbook, wanted, sheet)
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). "
            "Open it in a spreadsheet program and save it as .xlsx, with no password and no stray "
            "cells far from the table."
        ) from None


def _check_size(path: Path, content: io.BytesIO) -> None:
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            limits.check_size(path, n_bytes=sum(part.file_size for part in archive.infolist()))


def _read_sheet(
    path: Path, workbook: CalamineWorkbook, wanted: Wanted, choice: str | None
) -> Table:
    matches = []
    first_rows: list[Row] = []
    for name in _candidates(path, workbook, choice):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        last_row, last_column = sheet.end or (0, 0)
        limits.check_size(path, n_rows=last_row + 1, n_cells=(last_row + 1) * (last_column + 1))
        top = sheet.to_python(skip_empty_area=False, nrows=limits.MAX_HEADER_ROW)
        first_rows += top[:10]
        if (header_index := wanted.find_header(top)) is not None:
            matches.append((sheet, header_index))
    if not matches:
        raise wanted.not_found(str(path), first_rows)
    if len(matches) > 1:
        names = listing([sheet.name for sheet, _ in matches], 20)
        raise InputError(f"{path} has such a table on sheets {names}. Choose one with --sheet.")

    [(sheet, header_index)] = matches
    grid: list[Row] = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    for (first_row, column), (last_row, _) in sheet.merged_cell_ranges:
        # A label merged over several rows is stored in the first of them only.
        if header_index < first_row < len(grid) and column < len(grid[first_row]):
            for row in grid[first_row + 1 : last_row + 1]:
                row[column] = grid[first_row][column]
    for row in grid:
        row[:] = map(_as_shown, row)
    return table_from_grid(str(path), grid, header_index, wanted, Layout(".xlsx", sheet=sheet.name))


def _candidates(path: Path, workbook: CalamineWorkbook, choice: str | None) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if choice is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    by_number = {str(number): name for number, name in enumerate(names, start=1)}
    by_name = {name_key(name): name for name in names}
    if chosen := (by_number | by_name).get(name_key(choice)):
        return [chosen]
    raise InputError(f"{path} has no sheet {choice!r}. Give --sheet one of {listing(names, 20)}.")


def _as_shown(cell: object) -> object:
    # A workbook has no integers, so an id of 7 would be written back to JSON as 7.0.
    return int(cell) if type(cell) is float and cell.is_integer() else cell
