"""From a CSV, TSV, Parquet or Excel file to a grid of cells under a header."""

import csv
import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.csv

from sourcepick.core.errors import InputError, unknown

log = logging.getLogger(__name__)

HEAD_ROWS = 50
"""The header is among this many rows."""


class Grid(NamedTuple):
    header: list[str]
    columns: list[pa.ChunkedArray]
    """Text, unless the format has types of its own."""
    first_row: int
    """The number, as a spreadsheet shows it, of the first row under the header."""
    separator: str = ""


def read_grid(path: Path, expect: Sequence[str], encoding: str, worksheet: str | None) -> Grid:
    try:
        match path.suffix.lower():
            case ".parquet" | ".pq":
                return _read_parquet(path)
            case ".xlsx" | ".xlsm" | ".xls" | ".ods":
                return _read_workbook(path, expect, worksheet)
            case ".gz" | ".bz2" | ".xz" | ".zst" | ".zip" | ".7z":
                raise InputError(f"{path} is compressed. Unpack it, and give the file that it holds.")
            case _:
                return _read_text(path, expect, encoding)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text. Save it as CSV UTF-8, or read it with --encoding "
            "(cp1252 for a western European spreadsheet, utf-16 for its Unicode text)."
        ) from error
    except (OSError, LookupError, csv.Error, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _read_parquet(path: Path) -> Grid:
    import pyarrow.parquet

    with path.open("rb") as file:
        table = pyarrow.parquet.ParquetFile(file).read()
    # pandas stores its index last, but it labels the rows, as it does in a CSV file.
    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    names = sorted(table.column_names, key=lambda name: name not in index)
    return Grid(names, list(map(_plain, table.select(names).columns)), first_row=1)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the encodings that only some of Arrow's functions take."""
    if pa.types.is_dictionary(column.type):
        return _plain(column.cast(column.type.value_type))
    return column.cast(pa.string()) if pa.types.is_string_view(column.type) else column


def _read_workbook(path: Path, expect: Sequence[str], worksheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if worksheet is not None and worksheet not in book.sheet_names:
            raise unknown(f"worksheet of {path}", worksheet, book.sheet_names)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {
            name: rows
            for name in ([worksheet] if worksheet else visible)
            if (rows := _cells(book, name, merges=path.suffix.lower() != ".ods"))
        }
    except CalamineError as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}.") from error
    heads = {name: [list(map(_text, row)) for row in rows[:HEAD_ROWS]] for name, rows in sheets.items()}
    fitting = [name for name in sheets if _row_with(heads[name], expect) is not None] or list(sheets)
    if not fitting:
        return Grid([], [], 1)
    name = fitting[0]
    if len(fitting) > 1:
        log.warning("%s has several worksheets; reading %r.", path, name)
    at = _header_row(heads[name], expect)
    return Grid(heads[name][at], _columns(sheets[name][at + 1 :]), first_row=at + 2)


def _cells(book: Any, name: str, merges: bool) -> list[list[Any]]:
    """A cell that is merged downwards counts for each of its rows, as in the index that pandas writes."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _read_text(path: Path, expect: Sequence[str], encoding: str) -> Grid:
    def rows(separator: str, limit: int | None = None) -> list[list[str]]:
        with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="") as file:
            return list(islice(csv.reader(file, delimiter=separator), limit))

    heads = {}
    for separator in "\t;,|":
        with suppress(csv.Error):  # with the wrong separator, a long line is too long for one cell
            heads[separator] = rows(separator, HEAD_ROWS)
    if not heads:
        raise InputError(f"{path} is no table, or has a quote that opens and never closes.")
    # Commas lose a tie, since numbers and names hold them too.
    separator = max(heads, key=lambda s: (_row_with(heads[s], expect) is not None, _regularity(heads[s])))
    head = heads[separator]
    if not any(cell.strip() for row in head for cell in row):
        return Grid([], [], 1)
    at = _header_row(head, expect)
    names = [str(position) for position in range(len(head[at]))]
    try:
        columns = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows_after_names=at + 1, block_size=1 << 24, encoding=encoding
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid:  # Arrow is the fast reader, but only of rows that are all as long as the header.
        columns = _columns(rows(separator)[at + 1 :])
    # A quote that is never closed swallows the rest of the file into one cell.
    if any("\n" in str(cells[-1]) for cells in columns if len(cells)) and path.read_bytes().count(b'"') % 2:
        raise InputError(
            f"{path}, row {at + 1 + len(columns[0])}: a quote opens and never closes. Remove it."
        )
    return Grid(head[at], columns, at + 2, separator)


def _regularity(rows: list[list[str]]) -> int:
    """How many rows split into the same number of cells."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _row_with(rows: list[list[str]], names: Sequence[str]) -> int | None:
    wanted = {name.strip().casefold() for name in names}
    found = (at for at, row in enumerate(rows) if wanted <= {cell.strip().casefold() for cell in row})
    return next(found, None) if wanted else None


def _header_row(rows: list[list[str]], expect: Sequence[str]) -> int:
    """The row with the expected names, or else the first that is too full to be a title or a note."""
    if (at := _row_with(rows, expect)) is not None:
        return at
    filled = [[bool(cell.strip()) for cell in row] for row in rows]
    # A matrix leaves its corner blank.
    counts = [sum(row) + (row[:2] == [False, True]) for row in filled]
    enough = max(min(3, max(counts)), max(counts) / 2)
    return next(at for at, count in enumerate(counts) if count >= enough)


def _columns(rows: Sequence[Sequence[Any]]) -> list[pa.ChunkedArray]:
    """A column of a workbook's own numbers stays numeric. Any other becomes text."""
    columns = []
    for cells in zip_longest(*rows, fillvalue=""):
        if all(cell == "" or type(cell) in (int, float) for cell in cells):
            columns.append(pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64()))
        else:
            columns.append(pa.array(map(_text, cells), pa.string()))
    return [pa.chunked_array([column]) for column in columns]


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
