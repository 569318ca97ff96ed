"""Getting a transfer table from a study, a folder or the user's own files, and saving one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from sourcepick.core.errors import InputError
from sourcepick.core.table import TransferTable
from sourcepick.files.curves import folders as curve_folders
from sourcepick.files.history import History, is_history
from sourcepick.files.tables import folders
from sourcepick.files.tables.options import TableOptions
from sourcepick.files.tables.reading import read_table_files

if TYPE_CHECKING:
    from sourcepick.study.results.imported import Curves
    from sourcepick.study.study import Study

TableLike: TypeAlias = "Study | Curves | TransferTable | str | PathLike[str]"
"""A study, a table, or a folder: of a study, of tables, of curves or of races."""


def is_study(given: object) -> bool:
    if isinstance(given, str | PathLike):
        return Path(given, "study.toml").is_file()
    return hasattr(given, "table") and hasattr(given, "status")


def study_of(given: object) -> Study | None:
    if not is_study(given):
        return None
    from sourcepick.study.study import Study  # a folder of tables does without its libraries

    return given if isinstance(given, Study) else Study(given)  # type: ignore[arg-type]


def curves_of(given: TableLike) -> Curves | None:
    from sourcepick.study.results.imported import Curves

    if isinstance(given, str | PathLike) and curve_folders.is_curves(given):
        return _read_curves(given)
    return given if isinstance(given, Curves) else None


def inputs_of(given: TableLike) -> list[Path]:
    """All that the table is read from, which no output may replace."""
    return _holder(given).files()


def read_table(
    path: TableLike | None,
    transfers: str | PathLike[str] | None = None,
    *,
    benefit: str | None = None,
    task_column: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    benefit_column: str | None = None,
    rows: str | None = None,
    lower_is_better: bool | None = None,
    gains: bool | None = None,
    descriptors: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    strip_suffix: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    tasks_sheet: str | None = None,
    transfers_sheet: str | None = None,
) -> TransferTable:
    """The table of a study or a folder, ``read_table(folder)``, or of two files, ``read_table(tasks, transfers)``.

    ``benefit`` picks the measure of a learning curve, such as "area". The other options are those of ``import``.
    With None for the tasks file, the tasks have no attributes.
    """
    options = _given(locals(), but=("path", "transfers", "benefit"))
    if transfers is not None:
        return _read_files(None if path is None else Path(str(path)), Path(transfers), benefit, options)
    given = "." if path is None else path
    if table := _holder(given).table:
        return _with_descriptors(table(benefit), options)
    return _read_files(*_files_in(Path(given)), benefit, options)  # type: ignore[arg-type]


def import_table(
    tasks: str | PathLike[str] | None,
    transfers: str | PathLike[str],
    folder: str | PathLike[str],
    *,
    replace: bool = False,
    task_column: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    benefit_column: str | None = None,
    rows: str | None = None,
    lower_is_better: bool | None = None,
    gains: bool | None = None,
    descriptors: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    strip_suffix: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    tasks_sheet: str | None = None,
    transfers_sheet: str | None = None,
) -> TransferTable:
    """Read the user's files as ``read_table`` does, and save them as a folder that every command takes."""
    table = read_table(tasks, transfers, **_given(locals(), but=("tasks", "transfers", "folder", "replace")))
    inputs = [Path(file) for file in (tasks, transfers) if file is not None]
    origin = folders.digest(file.read_bytes() for file in inputs)
    folders.write_files(Path(folder), folders.table_files(table), origin, replace, inputs)
    return table


def export_table(
    folder: TableLike, out: str | PathLike[str], *, benefit: str | None = None, replace: bool = False
) -> TransferTable:
    """Write the table of a study or of a folder to ``out``."""
    place = folder if isinstance(folder, str | PathLike) else getattr(folder, "folder", None)
    folder = study_of(folder) or folder
    table = read_table(folder, benefit=benefit)
    files = folders.table_files(table)
    origin = bytes(Path(place).resolve()) if place else files[folders.TASKS]
    folders.write_files(Path(out), files, origin, replace, inputs_of(folder))
    return table


class _Holder(NamedTuple):
    files: Callable[[], list[Path]]
    table: Callable[[str | None], TransferTable] | None
    """Under a benefit measure. None for a folder of a table's own files, which are read with options."""


def _holder(given: TableLike) -> _Holder:
    """Tells the kinds of ``TableLike`` apart, and reads no results yet."""
    if study := study_of(given):
        return _Holder(study.files, study.table)
    if isinstance(given, TransferTable):
        return _Holder(list, partial(_without_curves, lambda: given, "a TransferTable"))
    if not isinstance(given, str | PathLike):
        if curves := curves_of(given):
            return _Holder(list, curves.table)
        raise InputError(
            f"A {type(given).__name__} is no table. Give a Study, a folder, or TransferTable(tasks, transfers)."
        )
    if is_history(given):
        history = History(Path(given))
        return _Holder(history.files, partial(_without_curves, history.table, "a history of races"))
    files = [Path(given, name) for name in (*folders.FILES, *curve_folders.FILES)]
    if curve_folders.is_curves(given):
        return _Holder(files.copy, lambda benefit: _read_curves(given).table(benefit))
    return _Holder(files.copy, None)


def _read_curves(folder: str | PathLike[str]) -> Curves:
    from sourcepick.workflows.curves import read_curves  # which imports this module

    return read_curves(folder)


def _without_curves(table: Callable[[], TransferTable], holder: str, benefit: str | None) -> TransferTable:
    _refuse_benefit(benefit, holder)
    return table()


def _given(arguments: dict[str, Any], but: Sequence[str]) -> dict[str, Any]:
    return {
        name: value for name, value in arguments.items() if name not in but and value not in (None, (), [])
    }


def _read_files(
    tasks: Path | None, transfers: Path, benefit: str | None, options: dict[str, Any]
) -> TransferTable:
    _refuse_benefit(benefit, str(transfers))
    notes = folders.read_notes(transfers.parent) if transfers.name == folders.TRANSFERS else {}
    if tasks is None or tasks.parent.resolve() != transfers.parent.resolve():
        notes.pop("categorical", None)  # these are columns of another tasks file
    return read_table_files(tasks, transfers, TableOptions.of(notes | options))


def _refuse_benefit(benefit: str | None, holder: str) -> None:
    if benefit is not None:
        raise InputError(
            f"Only a study or imported curves can give the benefit {benefit!r}; {holder} holds no learning curves. "
            "To read another of its columns, import it with --benefit-column."
        )


def _files_in(folder: Path) -> tuple[Path, Path]:
    if not folder.is_dir():
        problem = "is a file, not a folder" if folder.exists() else "does not exist"
    elif missing := [name for name in (folders.TASKS, folders.TRANSFERS) if not (folder / name).is_file()]:
        problem = f"holds no study.toml and no {' or '.join(missing)}"
    else:
        return folder / folders.TASKS, folder / folders.TRANSFERS
    raise InputError(f"{folder} {problem}. Make a folder with `sourcepick init` or `sourcepick import`.")


def _with_descriptors(table: TransferTable, options: dict[str, Any]) -> TransferTable:
    if others := sorted(options.keys() - {"descriptors"}):
        raise InputError(f"{others[0]} is an option for the files of a table only. Leave it out.")
    if not options:
        return table
    return TransferTable(table.tasks, table.transfers, gains=table.gains, negated=table.negated, **options)
