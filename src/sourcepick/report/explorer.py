"""The data behind the page's matrix and its view of one target."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from sourcepick.core.curve import Curve
from sourcepick.report.contents import Contents
from sourcepick.report.statistics import colour_limit, estimate, levels

CURVE_POINTS = 60
"""A longer curve is thinned to this many points."""


def explorer_data(contents: Contents) -> dict[str, Any]:
    table = contents.table
    names = pd.Index(table.tasks["task"])
    cell = names.get_indexer(table.transfers["target"]) * len(names) + names.get_indexer(
        table.transfers["source"]
    )
    by_cell = table.transfers.groupby(cell)
    benefits = by_cell["benefit"].mean()
    errors = by_cell["benefit"].sem()
    stated = table.transfers.get("standard_error")
    if stated is not None and stated.dtype.kind in "iuf":
        errors = errors.fillna(by_cell["standard_error"].first())
    return {
        "names": list(names),
        "gains": bool(table.gains),
        "target": names.get_loc(contents.target),
        # A pair's cell is target × tasks + source.
        "cells": _packed(benefits.index, "<u4"),
        "benefits": _packed(benefits, "<f4"),
        "errors": _packed(errors, "<f4") if errors.notna().any() else None,
        "limits": {column: colour_limit(contents.pairs[column]) for column in ("benefit", "edge")},
        "attributes": [_attribute(table.tasks[name]) for name in contents.order],
        "curves": {
            names.get_loc(name): [_curve(label, curve) for label, curve in curves.items()]
            for name, curves in contents.curves.items()
        },
    }


def _attribute(values: pd.Series) -> dict[str, Any]:
    codes, labels = levels(values)
    return {"name": values.name, "codes": codes.tolist(), "labels": labels}


def _curve(label: str, curve: Curve) -> dict[str, Any]:
    kept = np.unique(np.linspace(0, len(curve.trained) - 1, CURVE_POINTS).round().astype(int))
    points = np.array([curve.trained[kept], *estimate(curve.returns[:, kept])])
    return {"label": label, "unit": curve.unit, "points": _packed(points.T, "<f4")}


def _packed(values: Any, dtype: str) -> str:
    """A typed array as text, at a third of the size of JSON."""
    return base64.b64encode(np.asarray(values, dtype).tobytes()).decode()
