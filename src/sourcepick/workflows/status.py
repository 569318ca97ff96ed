"""The state of a study or of a folder of tables."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from sourcepick.study.study import Study
from sourcepick.workflows.tables import is_study, read_table


def folder_status(folder: Path) -> dict[str, Any]:
    if not is_study(folder):
        table = read_table(folder)
        return {"tasks": len(table.tasks), "pairs": len(table.pairs())}
    study = Study(folder)
    status = study.status()
    measured = status.transfers.done and status.scratch.done
    return {**asdict(status), "cost": asdict(study.cost()) if measured else None}
