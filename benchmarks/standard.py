"""Measures the standard Pac-Man table, which other benchmarks replay. It resumes if stopped."""

import argparse
from pathlib import Path

from timing import PACMAN, write_study

import sourcepick as sp

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("benchmark-work"))
    work = parser.parse_args().work
    settings = {"target_episodes": 5, "eval_episodes": 2, "repeats": 3, "keep": "last", "self_transfer": True}
    study = write_study(work / "standard-study", PACMAN, source_episodes=2500, **settings)
    print(
        sp.measure(study), sp.Study(study).cost(), sp.export_table(study, work / "pacman-standard"), sep="\n"
    )
