"""The tables that the selection benchmarks share."""

import argparse
import sys
from pathlib import Path

import sourcepick as sp


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--shared", type=Path, help="a folder of table folders, or one that holds it as tables/"
    )
    parser.add_argument("--pacman", type=Path, default=Path("benchmark-work/pacman-standard"))
    parser.add_argument("--quick", action="store_true")
    return parser


def public_tables(folder):
    """Every table under ``folder`` by name. rl-cartpole is cut to a random 192 of its tasks."""
    if folder is None:
        print("Skipped the public tables: give their folder as --shared.", file=sys.stderr)
        return {}
    folder = folder / "tables" if (folder / "tables").is_dir() else folder
    tables = {file.parent.name: sp.read_table(file.parent) for file in sorted(folder.glob("*/transfers.csv"))}
    if whole := tables.get("rl-cartpole"):
        tasks, rows = whole.tasks.sample(192, random_state=0).sort_index(), whole.transfers
        among = rows["source"].isin(tasks["task"]) & rows["target"].isin(tasks["task"])
        tables["rl-cartpole"] = sp.TransferTable(tasks, rows[among])
    return tables


def pacman_table(folder):
    if not folder.is_dir():
        print(f"Skipped Pac-Man: {folder} is missing. benchmarks/standard.py measures it.", file=sys.stderr)
        return {}
    return {"pacman": sp.read_table(folder)}
