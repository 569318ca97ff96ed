"""The command that pools logs."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from sourcepick.cli.common import Json, Seed, key_values, print_json, print_table
from sourcepick.core.errors import InputError

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def pool(
    target: Annotated[Path, typer.Argument(help="The target's log: npz, Parquet, CSV or a Minari folder.")],
    gamma: Annotated[float, typer.Option(metavar="G", help="The discount, below 1.")],
    out: Annotated[Path, typer.Option(metavar="POLICY", help="Where to save the policy (.npz).")],
    sources: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SOURCE...", help="Other tasks' logs, named by their files."),
    ] = None,
    method: Annotated[str, typer.Option(metavar="M", help="auto, target-only, ast, bat or btt.")] = "auto",
    done: Annotated[
        str | None, typer.Option(help="What a lone `done` column means: terminated or truncated.")
    ] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark of CSV logs, if unclear.")] = None,
    study: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Shortlist the sources by this study's predictions.")
    ] = None,
    attribute: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="What is known of the target, for --study.")
    ] = None,
    shortlist: Annotated[int, typer.Option(metavar="K", help="How many sources --study keeps.")] = 5,
    iterations: Annotated[
        int | None, typer.Option(help="Of fitted Q-iteration.  [default: from gamma]")
    ] = None,
    proportion: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=SHARE", help="ast: the share of a source, or of `target`."),
    ] = None,
    samples: Annotated[int | None, typer.Option(metavar="L", help="ast, bat: the samples in all.")] = None,
    auxiliary: Annotated[
        int | None, typer.Option(metavar="S", help="bat, btt: the most target rows to compare.")
    ] = None,
    draws: Annotated[
        int | None, typer.Option(metavar="T", help="bat, btt: source rows to compare each with.")
    ] = None,
    with_target: Annotated[
        bool, typer.Option("--with-target", help="bat: train on the target's rows too.")
    ] = False,
    tau: Annotated[
        float | None, typer.Option(help="btt: the weight of the estimation term.  [default: 0.75]")
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]N", help="btt: the most rows from a source, or from each."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the result (.png, .pdf, .svg).")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Tell which logs help a target, and fit a policy. Actions must be discrete."""
    from sourcepick.workflows.pool import pool as run

    if clashes := [path for path in (target, *(sources or ())) if path.resolve() == out.resolve()]:
        raise InputError(f"--out would overwrite the log {clashes[0]}. Choose another file.")
    settings: dict[str, Any] = {
        "proportions": proportion and _numbers(key_values(proportion), float),
        "limits": limit and _limits(limit),
        "with_target": with_target or None,
        **{"samples": samples, "auxiliary": auxiliary, "draws": draws, "tau": tau},
    }
    policy = run(
        target,
        sources or (),
        method,
        gamma=gamma,
        seed=seed,
        iterations=iterations,
        study=study,
        attributes=key_values(attribute) or None,
        shortlist=shortlist,
        done=done,
        decimal=decimal,
        **{name: value for name, value in settings.items() if value is not None},
    )
    policy.save(out)
    log.info("Saved the policy to %s.", out)
    if plot:
        from sourcepick.report import pooling, style

        log.info("Saved the plot to %s.", style.save(pooling.plot_pool(policy), plot))
    if json:
        print_json({"summary": policy.summary(), "policy": out, **policy.account()})
        return
    print(policy.summary())
    if policy.sources:
        import numpy as np

        print()
        rows = [vars(verdict) | {"worth": round(verdict.worth, 0)} for verdict in policy.sources]
        print_table({name: np.array([row[name] for row in rows]) for name in rows[0]})


def _limits(given: list[str]) -> int | dict[str, int]:
    if len(given) == 1 and given[0].isdecimal():
        return int(given[0])
    return _numbers(key_values(given), int)


def _numbers(values: dict[str, str], kind: type) -> dict[str, Any]:
    try:
        return {name: kind(value) for name, value in values.items()}
    except ValueError as error:
        raise InputError(f"Expected NAME=NUMBER: {error}.") from error
