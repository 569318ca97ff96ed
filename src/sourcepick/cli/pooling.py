"""The command that pools logs."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from sourcepick.cli.common import Json, Seed, key_values, print_json, progress_bar
from sourcepick.core.errors import InputError

app = typer.Typer()
log = logging.getLogger(__name__)


def _columns(role: str) -> Any:
    return typer.Option(metavar="COLUMN", help=role)


def _paper(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


@app.command()
def pool(
    target: Annotated[
        Path, typer.Argument(metavar="TARGET", help="The target's log: npz, Parquet, CSV, hdf5, Minari ...")
    ],
    gamma: Annotated[float, typer.Option(metavar="G", help="The discount, below 1.")],
    out: Annotated[Path, typer.Option(metavar="POLICY", help="Where to save the policy (.npz or .onnx).")],
    sources: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SOURCE", help="Other tasks' logs, named by their files."),
    ] = None,
    method: Annotated[str, typer.Option(metavar="M", help="auto, target-only, ast, bat or btt.")] = "auto",
    horizon: Annotated[
        int | None, typer.Option(metavar="H", help="Steps of an episode.  [default: the logs' time limit]")
    ] = None,
    env: Annotated[
        str | None, typer.Option(metavar="NAME", help="Settle among the candidates in this environment.")
    ] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="The most episodes to play in --env.")] = 20,
    study: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Shortlist the sources by this study's predictions.")
    ] = None,
    attribute: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="The target's, for --study and --env.")
    ] = None,
    shortlist: Annotated[int, typer.Option(metavar="K", help="How many sources --study keeps.")] = 5,
    iterations: Annotated[
        int | None, typer.Option(metavar="N", help="Of planning, or of fitted Q-iteration.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the result (.png, .pdf, .svg).")
    ] = None,
    observation: Annotated[list[str] | None, _columns("What is observed. Commas and * name several.")] = None,
    next_observation: Annotated[list[str] | None, _columns("The same, after the step.")] = None,
    action: Annotated[list[str] | None, _columns("The action.")] = None,
    reward: Annotated[list[str] | None, _columns("The reward.")] = None,
    cost: Annotated[list[str] | None, _columns("In place of a reward: lower is better.")] = None,
    terminated: Annotated[list[str] | None, _columns("The task ended.")] = None,
    truncated: Annotated[list[str] | None, _columns("The episode was cut short.")] = None,
    episode: Annotated[list[str] | None, _columns("What tells episodes or systems apart.")] = None,
    time: Annotated[list[str] | None, _columns("What orders the rows.")] = None,
    ignore: Annotated[list[str] | None, _columns("Leave it out.")] = None,
    categorical: Annotated[list[str] | None, _columns("Its numbers are only labels.")] = None,
    done: Annotated[
        str | None,
        typer.Option(metavar="MEANING", help="What a lone `done` column means: terminated or truncated."),
    ] = None,
    environments: Annotated[
        int | None, typer.Option(metavar="N", help="How many systems' rows take turns.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar=".|,", help="The decimal mark of CSV logs, if unclear.")
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of CSV logs.")] = "utf-8",
    proportion: Annotated[
        list[str] | None, _paper("NAME=SHARE", "ast: a source's share, or `target`'s.")
    ] = None,
    samples: Annotated[int | None, _paper("L", "ast, bat: the samples in all.")] = None,
    auxiliary: Annotated[int | None, _paper("S", "bat, btt: the most target rows to compare.")] = None,
    draws: Annotated[int | None, _paper("T", "bat, btt: source rows to compare each with.")] = None,
    with_target: Annotated[
        bool, typer.Option("--with-target", help="bat: train on the target's rows too.")
    ] = False,
    tau: Annotated[
        float | None, _paper("TAU", "btt: the weight of the estimation term, 0.75 unless given.")
    ] = None,
    limit: Annotated[
        list[str] | None, _paper("[NAME=]N", "btt: the most rows from a source, or from each.")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Fit a policy from a short log and those of other tasks.

    It says what the policy should earn, and which logs helped.
    """
    from sourcepick.files.logs.options import LogOptions
    from sourcepick.workflows.pool import pool as run

    _check_outputs(out, plot, method, [target, *(sources or ())], study)
    attributes, make_env = key_values(attribute), None
    if env:
        from sourcepick.workflows.racing.inputs import task_of

        make_env, _ = task_of(env, attributes, strict=study is None)
    named = (
        observation,
        next_observation,
        action,
        reward,
        terminated,
        truncated,
        episode,
        time,
        ignore,
        categorical,
    )
    reading: list[Any] = [
        *(names or () for names in named),
        done,
        environments,
        decimal,
        encoding,
        cost or (),
    ]
    with progress_bar() as progress:
        policy = run(
            target,
            sources or (),
            method,
            gamma=gamma,
            seed=seed,
            horizon=horizon,
            env=make_env,
            episodes=episodes,
            study=study,
            attributes=None if env and not study else attributes or None,
            shortlist=shortlist,
            log_options=LogOptions(*reading),
            iterations=iterations,
            samples=samples,
            auxiliary=auxiliary,
            draws=draws,
            proportions=_numbers(key_values(proportion), float) or None,
            with_target=with_target,
            tau=tau,
            limits=_limits(limit) if limit else None,
            progress=progress,
        )
    policy.save(out)
    log.info("Saved the policy to %s.", out)
    if plot:
        from sourcepick.report import pooling, style

        log.info("Saved the plot to %s.", style.save(pooling.plot_pool(policy), plot))
    if json:
        print_json({"summary": policy.summary(), "policy": out, **policy.account()})
    else:
        print(policy)


def _check_outputs(out: Path, plot: Path | None, method: str, logs: list[Path], study: Path | None) -> None:
    from sourcepick.files.outputs import check_output
    from sourcepick.pooling.model_based.export import check_exportable
    from sourcepick.pooling.settings import MIXTURES

    if study:
        from sourcepick.workflows.tables import inputs_of

        logs = [*logs, *inputs_of(study)]
    check_output(out, "policy", logs)
    if out.suffix.lower() == ".onnx":
        check_exportable(method.lower() not in MIXTURES)
    if plot:
        if plot.resolve() == out.resolve():
            raise InputError(f"--out and --plot both name {out}. Give each a file of its own.")
        from sourcepick.report.style import check_figure

        check_figure(plot, logs)


def _limits(given: list[str]) -> int | dict[str, int]:
    if len(given) == 1 and given[0].isdecimal():
        return int(given[0])
    return _numbers(key_values(given), int)


def _numbers(values: dict[str, str], kind: type) -> dict[str, Any]:
    try:
        return {name: kind(value) for name, value in values.items()}
    except ValueError as error:
        raise InputError(f"Expected NAME=NUMBER: {error}.") from error
