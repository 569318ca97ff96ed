"""One reader of users' tables, as people really save them."""

import logging
import re
from collections import Counter
from collections.abc import Container, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sourcepick.core.errors import InputError
from sourcepick.files.sheets.grids import Grid, read_grid
from sourcepick.files.sheets.numbers import Spellings, plain_numbers
from sourcepick.files.sheets.summaries import names_summary
from sourcepick.files.sheets.writing import unguard

log = logging.getLogger(__name__)

ROW_LABELS = ""
"""The name under which a Sheet keeps a first column that has no heading, such as pandas' index."""

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")


class Sheet:
    """The rows of a file that hold anything. Columns are found by name, in any letter case."""

    def __init__(self, path: Path, grid: Grid, text: Sequence[str], decimal: str | None) -> None:
        self.path = path
        self._separator, self._decimal = grid.separator, decimal
        # Spaces around a name are part of it, unless the header shows that the whole file is spaced out.
        self._spaced = bool(grid.separator) and _is_spaced(grid.header)
        filled = np.flatnonzero(~_empty_rows(grid.columns))
        if not len(filled):
            raise InputError(f"{path} is empty: it needs a header and at least one row under it.")
        self.rows = filled + grid.first_row
        """[rows] each row's number as a spreadsheet shows it."""
        whole = len(filled) == len(grid.columns[0])
        self.cells = self._named(
            grid.header, grid.columns if whole else [c.take(filled) for c in grid.columns]
        )
        """The raw columns by name, as Arrow arrays."""
        self.columns = [name for name in self.cells if name != ROW_LABELS]
        self._text_columns = {self.find(name) for name in text}

    def find(self, name: str) -> str | None:
        """The column's name as the file spells it, or None."""
        if name in self.cells:
            return name
        return next((own for own in self.cells if own.strip().casefold() == name.strip().casefold()), None)

    def require(self, name: str) -> str:
        """Like ``find``, but a missing column is an InputError."""
        if (found := self.find(name)) is None:
            raise InputError(f"{self.path} has no column {name!r}. {self.listing()}")
        return found

    def listing(self) -> str:
        """A sentence that names the columns, to end a message."""
        return f"Its columns are: {', '.join(self.columns[:20])}{', ...' if len(self.columns) > 20 else '.'}"

    def where(self, position: int) -> str:
        """The file and row of the row at ``position``, to begin a message."""
        return f"{self.path}, row {self.rows[position]}"

    def text(self, name: str) -> pd.Series:
        """The column as it was typed, with "" for a blank cell."""
        return unguard(self._strings(self.require(name))).to_pandas()

    def numbers(self, name: str) -> np.ndarray:
        """[rows] floats, NaN where a cell is blank or says so. Any other text is an InputError."""
        values, others = self._parse(name := self.require(name))
        if others.any():
            raise InputError(f"{self._quote(name, others)} is not a number. Correct it, or leave it blank.")
        return values

    def flags(self, name: str) -> np.ndarray:
        """[rows] booleans, from true and false, yes and no, or 1 and 0."""
        words = self._words(name := self.require(name))
        true = pc.is_in(words, pa.array(["true", "yes", "1", "1.0", "1,0", "wahr", "vrai"])).to_numpy()
        false = pc.is_in(words, pa.array(["false", "no", "0", "0.0", "0,0", "falsch", "faux"])).to_numpy()
        if not (true | false).all():
            raise InputError(f"{self._quote(name, ~(true | false))} is neither true nor false. Correct it.")
        return true

    def values(self, name: str, *, mixed: bool = False) -> pd.Series:
        """The column as integers, floats, booleans or else text, with NaN for what is missing.

        Text among mostly numbers is refused as a slip, unless ``mixed`` lets each cell be what it is.
        """
        name = self.require(name)
        if self._all_match(name, "true|false"):
            return pd.Series(self.flags(name))
        if self._all_match(name, r"-?\d{1,18}"):
            return self._words(name).cast(pa.int64()).to_pandas()
        values, others = self._parse(name)
        numeric = ~np.isnan(values)
        if not others.any() and (numeric.any() or _blank(self.cells[name]).all()):
            return pd.Series(values)
        categories = self.categories(name)
        if mixed and numeric.any():
            return categories.astype(object).mask(numeric, pd.Series(values))
        if numeric.sum() > others.sum():
            raise InputError(
                f"{self._quote(name, others)} is not a number, though most of that column is. Correct it, "
                f"leave it blank, or import the file with --categorical {name!r}."
            )
        return categories

    def categories(self, name: str) -> pd.Series:
        """The column as text without spaces around it, with NaN for a blank cell."""
        text = self.text(name).str.strip().str.normalize("NFC")
        return text.mask(text == "")

    def frame(self, *, mixed: bool = False) -> pd.DataFrame:
        """Every named column, by ``text`` or by ``values``. The index holds the row numbers."""
        columns = {
            name: self.text(name) if name in self._text_columns else self.values(name, mixed=mixed)
            for name in self.columns
        }
        return pd.DataFrame(columns, index=range(len(self.rows))).set_axis(pd.Index(self.rows, name="row"))

    def without_summaries(self, keep: Container[str] = (), names: str = "task") -> Self:
        """The sheet less the rows at its foot, such as "Total", that sum up the others.

        ``names`` is the column that names the rows, if there is one. The names in ``keep`` are no summaries.
        """
        rows = len(self.rows)
        while rows > 1 and (label := self._summary_label(rows - 1, names)) and label not in keep:
            log.warning("%s: %r sums up the other rows, so it is left out.", self.where(rows - 1), label)
            rows -= 1
        sheet = copy(self)
        sheet.rows, sheet.cells = self.rows[:rows], {name: cells[:rows] for name, cells in self.cells.items()}
        return sheet

    def _summary_label(self, position: int, names: str) -> str | None:
        """A word such as "mean" in a column of categories is one more category, unless it is "total" or adds up."""
        worded = ((name, cells[position].as_py()) for name, cells in self.cells.items() if _is_text(cells))
        for name, label in worded:
            if names_summary(label or "") and label not in self.cells[name][:position].unique().to_pylist():
                holds_names = name in (ROW_LABELS, self.find(names)) or self._adds_up(position, name)
                if holds_names or "total" in label.casefold() or not self._parse(name)[1][0]:
                    return label
        return None

    def _adds_up(self, position: int, label: str) -> bool:
        """Whether the label is in the first column, and each number beside it is the sum or mean of those above."""
        if label != self.columns[0]:
            return False
        columns = (self._parse(name)[0][: position + 1] for name in self.columns[1:])
        agreeing = [
            np.isclose(values[-1], [np.nansum(values[:-1]), np.nanmean(values[:-1])], rtol=1e-3).any()
            for values in columns
            if np.isfinite(values[-1]) and pd.Series(values[:-1]).nunique() > 1
        ]
        return bool(agreeing) and all(agreeing)

    def _named(self, header: list[str], columns: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
        names = [name.strip() if self._spaced else name for name in unguard(pa.array(header)).to_pylist()]
        if twice := [name for name, count in Counter(names).items() if count > 1 and name.strip()]:
            raise InputError(f"{self.path} has two columns named {twice[0]!r}. Rename or remove one.")
        names += [""] * (len(columns) - len(names))
        columns = columns + [pa.chunked_array([pa.nulls(len(self.rows))])] * (len(names) - len(columns))
        named: dict[str, pa.ChunkedArray] = {}
        for position, (name, cells) in enumerate(zip(names, columns, strict=True)):
            if not _UNNAMED.fullmatch(name.strip()):
                named[name] = cells
            elif (blank := _blank(cells)).all():
                continue
            elif not named:
                named[ROW_LABELS] = cells
            elif not name.strip():
                raise InputError(
                    f"{self.where(int(blank.argmin()))}: column {position + 1} has a value but no heading. "
                    "Give it one, or put quotes around a value that holds the separator."
                )
        return named

    def _strings(self, name: str, rows: int | None = None) -> pa.ChunkedArray:
        try:
            cells = self.cells[name][:rows].cast(pa.string()).fill_null("")
        except pa.ArrowException as error:
            raise InputError(f"{self.path}: column {name!r} must hold one number or word a row.") from error
        return pc.utf8_trim_whitespace(cells) if self._spaced else cells

    def _words(self, name: str, rows: int | None = None) -> pa.ChunkedArray:
        return pc.ascii_lower(pc.ascii_trim_whitespace(self._strings(name, rows)))

    def _all_match(self, name: str, pattern: str) -> bool:
        """Whether every cell matches. The first few usually settle that it does not."""
        samples = (self._words(name, rows).unique() for rows in (20, None))
        return all(pc.all(pc.match_substring_regex(words, f"^({pattern})$")).as_py() for words in samples)

    def _parse(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """[rows] the numbers, and [rows] whether a cell holds other text instead."""
        cells, none = self.cells[name], np.zeros(len(self.rows), bool)
        if not _is_text(cells):
            with suppress(pa.ArrowException):
                return cells.cast(pa.float64(), safe=False).to_numpy(), none
        cells = self._strings(name)
        if self._decimal != "," and (values := plain_numbers(cells)) is not None:
            return values, none
        spellings = Spellings(cells)
        mark = self._decimal or self._mark(name, spellings)
        return spellings.values(mark), ~(spellings.fits[mark] | spellings.missing)

    def _mark(self, name: str, spellings: Spellings) -> str:
        """The column's decimal mark: what its own cells show, or else what the rest of the file does."""
        doubtful = spellings.marked & spellings.fits[","]
        if not doubtful.any() or (mark := spellings.evident_mark()) == ".":
            return "."
        commas = pc.any(pc.match_substring(self._strings(name).filter(doubtful), ",")).as_py()
        # Between commas, "64,64" may be a list, so it proves less there than between semicolons.
        between_commas = self._separator == ","
        if mark == "," and not (between_commas and "." in self._evident_marks):
            return ","
        if mark is None and self._evident_marks == {","} and (commas or not between_commas):
            return ","
        if mark is None and self._evident_marks == {"."}:
            return "."
        if mark is None and not (commas or self._evident_marks or self._separator == ";"):
            return "."
        raise InputError(
            f"{self._quote(name, doubtful)} could have a decimal point or a decimal comma. "
            "Write numbers like 1234.5, or read the file with --decimal . or --decimal ,"
        )

    @cached_property
    def _evident_marks(self) -> set[str]:
        names = [n for n in self.columns if n not in self._text_columns and _is_text(self.cells[n])]
        columns = (Spellings(self._strings(name, 1000)) for name in names)
        marks = ((c.evident_mark(), c) for c in columns)
        return {mark for mark, c in marks if mark and (c.fits[mark] | c.missing).all()}

    def _quote(self, name: str, among: np.ndarray) -> str:
        position = int(among.argmax())
        return f"{self.where(position)}: {self._strings(name)[position].as_py()!r} in column {name!r}"


def read_sheet(
    path: str | Path,
    *,
    expect: Sequence[str] = (),
    text: Sequence[str] = ("task", "source", "target"),
    decimal: str | None = None,
    encoding: str = "utf-8",
    worksheet: str | None = None,
) -> Sheet:
    """Read a CSV, TSV, Parquet or Excel file, skipping any title above the header and any empty rows.

    ``expect`` names columns that mark the header, where the file has them. ``text`` names the columns
    of names, which are never read as numbers. ``decimal`` settles whether "." or "," is the decimal mark.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    return Sheet(Path(path), read_grid(Path(path), expect, encoding, worksheet), text, decimal)


def _is_spaced(header: list[str]) -> bool:
    later = [name for name in header[1:] if name.strip()]
    return bool(later) and all(name != name.strip() for name in later)


def _is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def _blank(cells: pa.ChunkedArray) -> np.ndarray:
    if _is_text(cells):
        return pc.or_(pc.equal(cells, ""), pc.ascii_is_space(cells)).fill_null(True).to_numpy()
    return cells.is_null().to_numpy()


def _empty_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    empty = np.ones(len(columns[0]) if columns else 0, bool)
    for cells in columns:
        if empty.any():
            empty &= _blank(cells)
    return empty
