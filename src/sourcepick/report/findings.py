"""The three questions that the page opens with, answered in plain words."""

from typing import NamedTuple

import numpy as np

from sourcepick.report.contents import Contents
from sourcepick.report.statistics import Estimate, estimate, number

FEWEST_TARGETS = 4
"""With fewer held-out targets than this, an interval over them proves nothing."""

SPARSE = (
    "Many pairs are unmeasured. These findings are among the measured pairs, which may favour good sources."
)


class Finding(NamedTuple):
    question: str
    answer: str
    detail: str
    tone: str = "plain"
    """Or "good" or "bad"."""


def findings(contents: Contents) -> list[Finding]:
    found = [
        Finding("Does transfer help here?", *(_gains if contents.table.gains else _raw_scores)(contents)),
        Finding("Can it be predicted?", *_predictability(contents)),
        Finding("Which sources to use?", *_sources(contents)),
    ]
    return (
        [one._replace(detail=f"{one.detail} {SPARSE}") for one in found] if contents.table.sparse else found
    )


def _gains(contents: Contents) -> tuple[str, ...]:
    pairs = contents.pairs
    # Every source weighs the same, since a study on a budget measures the good ones most.
    weights, benefits = 1 / pairs.groupby("source")["benefit"].transform("size"), pairs["benefit"]
    shares = weights / weights.groupby(pairs["target"]).sum().mean()
    typical = estimate((shares * benefits).groupby(pairs["target"]).sum())
    better, worse = np.average([benefits > 0, benefits < 0], axis=1, weights=weights)
    detail = (
        f"Transfer beats learning from scratch in {better:.0%} of cases, and does worse in {worse:.0%}. "
        f"A random source gains {_with_interval(typical)}."
    )
    # The best measured source is partly just lucky, so only a pick for a held-out task counts as evidence.
    picked = typical if isinstance(contents.validation, str) else estimate(contents.validation.picked)
    if picked is not typical:
        detail += f" The source recommended for a held-out task gains {_with_interval(picked)}."
    if typical.low > 0:
        return "Yes, on average.", detail, "good"
    if picked.low > 0:
        return "Yes, from the right source.", detail, "good"
    if typical.high < 0:
        return "No: on average it hurts.", detail, "bad"
    return "Not clearly.", detail


def _raw_scores(contents: Contents) -> tuple[str, ...]:
    best = contents.pairs.groupby("target")["edge"].max().mean()
    return (
        "This table cannot say.",
        "It holds raw scores, with no learning from scratch to compare them with. It does show what the choice "
        f"of source is worth: a target's best measured source scores {number(best)} above its average one.",
    )


def _predictability(contents: Contents) -> tuple[str, ...]:
    if _all_alike(contents) and contents.pairs["target"].duplicated().any():
        return "There is nothing to predict.", "On every target, all the measured sources do equally well."
    if isinstance(contents.validation, str):
        return "Too little data to tell.", contents.validation
    scores, losses = contents.validation.scores.set_index("model"), contents.validation.losses
    default, rival = scores.index[0], scores.loc[scores["baseline"], "loss"].idxmin()
    loss = scores["loss"]
    detail = (
        f"On held-out tasks the recommended source trails the best one by {number(loss[default])}, and a "
        f"random source trails it by {number(loss['random'])}."
    )
    if len(losses) < FEWEST_TARGETS:
        return "Too little data to tell.", f"{detail} That rests on only {len(losses)} targets."
    lead = estimate(losses[rival] - losses[default])
    if rival != "random":
        noise = "" if lead.low > 0 or lead.high < 0 else "; the difference is within noise"
        detail += f" The best simple rule, “{rival}”, trails it by {number(loss[rival])}{noise}."
    if lead.low > 0:
        return "Yes, better than by simple rules.", detail, "good"
    if estimate(losses["random"] - losses[default]).low > 0:
        return (
            f"Yes, but a simple rule does {'better' if lead.high < 0 else 'about as well'}.",
            detail,
            "good",
        )
    return "Not reliably.", f"{detail} The recommendation is not clearly better than chance.", "bad"


def _sources(contents: Contents) -> tuple[str, ...]:
    top = contents.standings.iloc[0]
    if _all_alike(contents):
        return "None stands out.", "No target has one measured source that does better than another."
    if contents.table.gains and contents.standings["benefit"].max() <= 0:
        return (
            "None by default: train from scratch.",
            f"No source helps on average. The best all-rounder, “{top['source']}”, gains "
            f"{number(top['benefit'], '+')}. A source may still suit a particular target.",
            "bad",
        )
    among = ""
    # In a table of blocks, the largest edge may belong to the least harmful source of a block where none helps.
    if contents.table.gains and top["benefit"] <= 0:
        top, among = contents.standings.query("benefit > 0").iloc[0], " of those that help on average"
    gain = f"gains {number(top['benefit'], '+')} on average and " if contents.table.gains else ""
    detail = (
        f"That is the best all-rounder{among}. It {gain}{'trails' if top['edge'] < 0 else 'beats'} the average "
        f"source by {number(abs(top['edge']))}, and is the very best on {top['wins']} of its {top['targets']} targets."
    )
    if not isinstance(contents.validation, str):
        losses = contents.validation.losses
        if not estimate(losses["random"] - losses["best-average"]).low > 0:
            detail += (
                " On held-out tasks, though, an all-rounder was not clearly better than a random source."
            )
    return f"Start from “{top['source']}”.", f"{detail} For a given new task, ask “sourcepick recommend”."


def _all_alike(contents: Contents) -> bool:
    return contents.pairs.groupby("target")["benefit"].nunique().max() == 1


def _with_interval(gain: Estimate) -> str:
    interval = f" (95% interval {number(gain.low)} to {number(gain.high)})" if gain.low <= gain.high else ""
    return number(gain.mean, "+") + interval
