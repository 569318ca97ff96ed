"""study.toml: what it may hold, and reading it."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
    model_validator,
)

from sourcepick.core.errors import InputError, unknown
from sourcepick.study.results.benefit import parse_benefit
from sourcepick.study.runs import Schedule
from sourcepick.study.spec.ranges import Range

FILE = "study.toml"
DEEPEST = 20
"""Levels of lists and tables, one inside another."""

Count = Annotated[int, Field(ge=1, le=10**12)]
Length = Annotated[int, Field(ge=0, le=10**12)]
Few = Annotated[int, Field(ge=1, le=100_000)]
Generalist = Literal["blind", "informed"]
"""Whether a policy that is trained on all tasks sees each one's parameters."""


class Section(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config.get("extra") != "allow":
            for key in given:
                if key not in cls.model_fields:
                    if cls is FamilySettings and not get_close_matches(
                        str(key), cls.model_fields, cutoff=0.75
                    ):
                        raise InputError(
                            f"Unknown key {key!r}. A parameter goes under [family.grid], [family.ranges] or "
                            "[family.fixed]."
                        )
                    raise unknown("key", key, cls.model_fields)
        return given


class FamilySettings(Section):
    name: str
    grid: dict[str, JsonValue] = {}
    tasks: Any = None
    ranges: dict[str, Range] = {}
    count: Count | None = None
    fixed: dict[str, JsonValue] = {}
    describe: list[str] = []
    vouch: list[str] = []
    files: list[str] = []

    @model_validator(mode="after")
    def _has_tasks(self) -> Self:
        if bool(self.grid) + bool(self.tasks) + bool(self.ranges) != 1:
            raise ValueError(
                "Give the tasks in one way: [family.grid], [family.ranges], or tasks = a list or a CSV file."
            )
        if bool(self.ranges) != bool(self.count):
            raise ValueError(
                "[family.ranges] and count, the number of tasks to draw, go together. Give both."
            )
        listed = isinstance(self.tasks, list) and all(isinstance(task, dict) for task in self.tasks)
        if self.tasks and not (listed or isinstance(self.tasks, str)):
            raise ValueError("tasks is a list of tables such as [{length = 0.5}], or the path of a CSV file.")
        return self


class LearnerSettings(Section):
    model_config = ConfigDict(extra="allow")
    name: str = "sarsa"

    @property
    def given(self) -> dict[str, Any]:
        """The learner's own settings, which it checks itself."""
        return dict(self.model_extra or {})


class MeasureSettings(Section):
    source_episodes: Count = 2500
    source_steps: Count | None = None
    target_episodes: Length = 30
    target_steps: Length | None = None
    evaluations: Few | None = None
    eval_episodes: Few = 10
    repeats: Annotated[int, Field(ge=1, le=1000)] = 10
    keep: Literal["best", "last"] = "best"
    checkpoints: Few = 20
    checkpoint_episodes: Few = 10
    patience: Few | None = None
    self_transfer: bool = False
    benefit: str = "jumpstart"
    budget: int | float | None = None
    policies: str | dict[str, str] | None = None
    loader: str | None = None
    trained_on: dict[str, str] = {}
    generalists: list[Generalist] = []

    @field_validator("budget", mode="plain")
    @classmethod
    def _share_or_count(cls, budget: Any) -> Any:
        if (type(budget) is float and 0 < budget <= 1) or (type(budget) is int and budget > 0):
            return budget
        raise ValueError(f"Give a share of the pairs such as 0.05, or a count such as 1500, not {budget!r}.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for role in ("source", "target"):
            if {f"{role}_episodes", f"{role}_steps"} <= self.model_fields_set:
                raise ValueError(f"Give {role}_episodes or {role}_steps, not both.")
        if self.generalists and self.policies:
            raise ValueError(
                "With policies nothing is trained, so there can be no generalists. Give one of them."
            )
        if self.policies in ("", {}) or ((self.loader or self.trained_on) and not self.policies):
            raise ValueError("Give policies: a folder, or a table of them by name.")
        if self.target.evaluations > 100_000:
            raise ValueError("That is over 100,000 evaluations a run. Set evaluations to fewer.")
        parse_benefit(self.benefit, self.target.points)
        return self

    def within_budget(self, pairs: int) -> int:
        """How many of this many pairs are measured."""
        if self.budget is None:
            return pairs
        return min(pairs, round(self.budget * pairs) if isinstance(self.budget, float) else self.budget)

    @property
    def source(self) -> Schedule:
        """How a source is trained."""
        unit, length = _length(self.source_episodes, self.source_steps)
        if self.policies:
            length = 0
        checkpoints = min(self.checkpoints, length)
        return Schedule(unit, length, checkpoints, self.checkpoint_episodes, self.keep, self.patience)

    @property
    def target(self) -> Schedule:
        """How a target is trained, from scratch and after transfer alike."""
        unit, length = _length(self.target_episodes, self.target_steps)
        evaluations = self.evaluations or (length if unit == "episodes" else 10)
        return Schedule(unit, length, min(evaluations, length), self.eval_episodes)


def _length(episodes: int, steps: int | None) -> tuple[str, int]:
    return ("episodes", episodes) if steps is None else ("steps", steps)


class ClusterSettings(Section):
    kind: Literal["slurm", "htcondor"]
    jobs: Few = 4
    cores: Few = 1
    memory: str = "4GB"
    disk: str = "2GB"
    walltime: Annotated[str, Field(pattern=r"^(\d+-)?\d+:[0-5]\d:[0-5]\d$")] = "04:00:00"
    queue: str | None = None
    account: str | None = None
    host: str | None = None
    interface: str | None = None
    prologue: list[str] = []
    tls: bool = True


class Settings(Section):
    seed: Annotated[int, Field(ge=0)] = 0
    family: FamilySettings
    learner: LearnerSettings = LearnerSettings()
    measure: MeasureSettings = MeasureSettings()
    cluster: ClusterSettings | None = None

    @property
    def names_learner(self) -> bool:
        return "learner" in self.model_fields_set


def read_settings(folder: Path) -> Settings:
    path = folder / FILE
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the folder that holds the study's {FILE}.")
    if not path.is_file():
        raise InputError(f"{folder} has no {FILE}. Start a study with `sourcepick init TEMPLATE {folder}`.")
    try:
        return checked_settings(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read {path} as TOML in UTF-8: {error}") from None
    except RecursionError:
        raise _too_deep(str(path)) from None


def checked_settings(given: dict[str, Any], origin: str) -> Settings:
    """``origin`` says in a message where the settings came from."""
    level: list[Any] = [given]
    for _ in range(DEEPEST):
        nests = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for nest in nests for item in nest if isinstance(item, dict | list)]
    if level:
        raise _too_deep(origin)
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        raise InputError("\n".join(_explain(origin, problem) for problem in error.errors())) from None


def _too_deep(origin: str) -> InputError:
    return InputError(f"{origin} nests lists or tables more than {DEEPEST} deep. Flatten them.")


def _explain(origin: str, problem: Any) -> str:
    place = ", ".join(filter(None, [origin, ".".join(map(str, problem["loc"]))]))
    if problem["type"] == "value_error":
        return f"{place}: {problem['ctx']['error']}"
    if problem["type"] == "missing":
        return f"{place}: This is missing. Add it."
    return f"{place}: {problem['msg']}; got {problem['input']!r}."
