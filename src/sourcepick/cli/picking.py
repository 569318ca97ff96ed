"""The commands that race policies: in a simulator, or one trial at a time on anything else."""

# ruff: noqa: PTH110, PTH113 (Path's methods raise on an argument that is too long for a file's name)

from __future__ import annotations

import logging
from os.path import exists, isfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sourcepick.cli.common import Json, Seed, key_values, print_json, progress_bar
from sourcepick.core.errors import InputError

if TYPE_CHECKING:
    from sourcepick.workflows.racing.choice import Choice
    from sourcepick.workflows.racing.race import Race

app = typer.Typer()
race = typer.Typer(help="Race policies one trial at a time, on real hardware.", no_args_is_help=True)
app.add_typer(race, name="race")
log = logging.getLogger(__name__)

Values = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="The task.")]
Episodes = Annotated[int, typer.Option(metavar="N", min=0, help="The most episodes to play.")]
History = Annotated[Path | None, typer.Option(metavar="DIR", help="Earlier races. This one is added.")]
Table = Annotated[Path | None, typer.Option(metavar="DIR", help="A study or tables, as the prior.")]
Estimates = Annotated[Path | None, typer.Option(metavar="FILE", help="Offline guesses: source, estimate.")]
Loader = Annotated[str | None, typer.Option(metavar="MODULE:FUNCTION", help="Reads files of other formats.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the result (.png, .pdf, .svg).")]
RaceFile = Annotated[Path, typer.Argument(metavar="FILE", help="Where the race is kept.")]


@app.command()
def pick(
    policies: Annotated[
        Path, typer.Argument(metavar="POLICIES", help="Policy files, a folder of them, or a study.")
    ],
    values: Values = None,
    env: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Gymnasium id, or module:factory.")
    ] = None,
    episodes: Episodes = 30,
    history: History = None,
    table: Table = None,
    estimates: Estimates = None,
    loader: Loader = None,
    save_policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the pick in its own format.")
    ] = None,
    plot: Plot = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Find the best of some policies, in a few episodes."""
    from sourcepick.workflows.pick import pick as run
    from sourcepick.workflows.racing import inputs
    from sourcepick.workflows.tables import inputs_of

    files, task = _files_and_task(policies, values)
    _check_plot(plot, [*files, *(file for given in (policies, table) if given for file in inputs_of(given))])
    make_env, attributes = inputs.task_of(env, task) if env else (None, task)
    with progress_bar() as progress:
        choice = run(
            files or policies,
            make_env,
            episodes,
            seed=seed,
            attributes=attributes,
            history=history,
            table=table,
            estimates=estimates,
            loader=loader,
            save_policy=save_policy,
            progress=progress,
        )
    _show(choice, plot, json)


@race.command()
def start(
    file: RaceFile,
    policies: Annotated[
        str,
        typer.Argument(
            metavar="POLICIES", help="Names with commas between, a folder of policies, or a study."
        ),
    ],
    values: Values = None,
    episodes: Episodes = 30,
    history: History = None,
    table: Table = None,
    estimates: Estimates = None,
    observations: Annotated[
        Path | None, typer.Option(metavar="LOG", help="A log, on which the policies' actions are compared.")
    ] = None,
    loader: Loader = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Start a race, and name its first trial."""
    from sourcepick.workflows.racing.inputs import logged_observations
    from sourcepick.workflows.racing.race import Race

    names = [name.strip() for name in policies.split(",") if name.strip()]
    if not exists(policies) and (more := [it for it in values or () if "=" not in it]):
        typed = ",".join([*names, *(it.strip(",") for it in more)])
        raise InputError(f"Put commas and no spaces between the policies' names, as in {typed}.")
    files, task = _files_and_task(Path(policies), values)
    started = Race(
        files or (names if "," in policies and not exists(policies) else policies),
        episodes,
        seed=seed,
        attributes=task,
        history=history,
        table=table,
        estimates=estimates,
        observations=logged_observations(observations) if observations else None,
        loader=loader,
    )
    _go_on(started, file, json)


@race.command()
def ask(
    file: RaceFile,
    episodes: Annotated[int | None, typer.Option(metavar="N", min=0, help="A new budget, to go on.")] = None,
    json: Json = False,
) -> None:
    """Name the trial that is waiting, or give the result if the race is over."""
    loaded = _load(file)
    loaded.episodes = loaded.episodes if episodes is None else episodes
    _go_on(loaded, file, json)


@race.command(context_settings={"ignore_unknown_options": True})  # so that a return may be negative
def tell(
    file: RaceFile,
    number: Annotated[int, typer.Argument(metavar="TRIAL", help="The trial's number.")],
    episode_return: Annotated[str, typer.Argument(metavar="RETURN", help="nan sets its policy aside.")],
    json: Json = False,
) -> None:
    """Give a trial's return, and name the next."""
    loaded = _load(file)
    if (trial := loaded.ask()) is None:
        raise InputError(
            "The race is over. See `sourcepick race result`, or go on with `race ask --episodes N`."
        )
    if trial.number != number:
        raise InputError(
            f"Trial {trial.number}, of {trial.source}, is waiting for its return, not trial {number}."
        )
    try:
        value = float(episode_return.replace("−", "-"))
    except ValueError:
        raise InputError(f"The return must be a number such as -12.5, not {episode_return!r}.") from None
    loaded.tell(trial, value)
    _go_on(loaded, file, json)


@race.command()
def result(file: RaceFile, plot: Plot = None, json: Json = False) -> None:
    """Give the pick and the ranking as they stand."""
    _check_plot(plot, [file])
    _show(_load(file).choice(), plot, json)


def _files_and_task(first: Path, values: list[str] | None) -> tuple[list[Path], dict[str, str]]:
    """The policies' paths, if several are listed or the first is a file; and the ``KEY=VALUE`` among the rest."""
    # A file may be named after its task, and a folder that is may just happen to lie here.
    more = [it for it in values or () if (isfile if "=" in it and "/" not in it else exists)(it)]
    task = key_values([it for it in values or () if it not in more])
    return [first, *map(Path, more)] if more or isfile(first) else [], task


def _load(file: Path) -> Race:
    from sourcepick.workflows.racing.race import Race

    return Race.load(file)


def _go_on(under_way: Race, file: Path, json: bool) -> None:
    trial = under_way.ask()
    under_way.save(file)
    if trial is None:
        _show(under_way.choice(), None, json, {"trial": None})
    elif json:
        print_json({"trial": trial._asdict()})
    else:
        print(
            f"Trial {trial.number} of at most {under_way.episodes}: play {trial.source} with seed {trial.seed}."
        )


def _check_plot(plot: Path | None, inputs: list[Path]) -> None:
    if plot:
        from sourcepick.report.style import check_figure

        check_figure(plot, inputs)


def _show(choice: Choice, plot: Path | None, json: bool, more: dict[str, None] | None = None) -> None:
    if json:
        fields = ("source", "episodes", "regret", "worth_more", "ranking", "trials", "set_aside")
        print_json(
            {**(more or {}), "summary": choice.summary(), **{it: getattr(choice, it) for it in fields}}
        )
    else:
        print(choice)
    if plot:
        from sourcepick.report.style import save

        log.info("Saved the plot to %s.", save(choice.plot(), plot))
