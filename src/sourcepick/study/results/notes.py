"""What the store notes beside the runs, so that a plan can be made again without running any code."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple

from sourcepick.core.task import Task
from sourcepick.study.plan import Origin, Plan
from sourcepick.study.provenance.manifest import (
    Entry,
    GivenPolicy,
    Setup,
    entry_keys,
    policy_digest,
    setup_key,
)
from sourcepick.study.results.store import Store
from sourcepick.study.runs import Schedule, digest
from sourcepick.study.spec.settings import Settings
from sourcepick.study.spec.spec import Spec
from sourcepick.study.spec.tasks import TaskSpec

_SETUPS = "setups"
"""The key of all setups ever used, the latest first."""


def stored_plan(spec: Spec, store: Store) -> tuple[Plan | None, list[str]]:
    """The plan of the tasks that the store knows and whose files are as they were, and the files that changed."""
    tasks = spec.tasks()
    if (setup := stored_setup(spec.settings, store)) is None:
        return None, []
    if changed := setup.reads_from(spec.root).changes(spec.root):
        return None, changed
    entries = zip(tasks, stored_entries(spec.settings, tasks, store), strict=True)
    known = [(task, entry, entry.changes(spec.root)) for task, entry in entries if entry]
    given = [
        (name, each, each.changes(spec.root)) for name, each in stored_policies(spec, tasks, store).items()
    ]
    changed = sorted({name for _, _, changes in (*known, *given) for name in changes})
    if not (sound := [(task, entry) for task, entry, changes in known if not changes]):
        return None, changed
    plan = Plan(spec.settings, setup, sound, {name: each for name, each, changes in given if not changes})
    return with_added_sources(plan, store), changed


def stored_setup(settings: Settings, store: Store) -> Setup | None:
    """The one that these settings were last measured with."""
    note = store.note(setup_key(settings))
    return Setup.from_note(note, settings.family.files) if note else None


def earlier_setups(settings: Settings, store: Store) -> list[Setup]:
    setups = [Setup.from_note(note, []) for note in store.note(_SETUPS) or ()]
    last = stored_setup(settings, store)
    return [last, *setups] if last and all(last.digest != each.digest for each in setups) else setups


def stored_entries(settings: Settings, tasks: list[TaskSpec], store: Store) -> list[Entry | None]:
    notes = map(store.note, entry_keys(settings, tasks))
    return [
        note and Entry(**{k: v for k, v in note.items() if not k.startswith("policy_")}) for note in notes
    ]


def stored_policies(spec: Spec, tasks: list[TaskSpec], store: Store) -> dict[str, GivenPolicy]:
    if not spec.settings.measure.policies:
        return {}
    if noted := store.note(_policies_key(spec.settings)):
        return {name: GivenPolicy(**policy) for name, policy in noted.items()}
    return {  # format 1 noted a task's policy with the task
        task.name: GivenPolicy(
            file, note["policy_files"], policy_digest(note["policy_files"]), task.name, True
        )
        for task, note in zip(tasks, map(store.note, entry_keys(spec.settings, tasks)), strict=True)
        if note and (file := note.get("policy_file"))
    }


def note_policies(settings: Settings, policies: Mapping[str, GivenPolicy], store: Store) -> None:
    store.write_notes({_policies_key(settings): {name: vars(policy) for name, policy in policies.items()}})


def note_setup(settings: Settings, setup: Setup, store: Store) -> None:
    others = [each for each in earlier_setups(settings, store) if each.digest != setup.digest]
    store.write_notes({setup_key(settings): asdict(setup), _SETUPS: list(map(asdict, [setup, *others]))})


def note_entries(settings: Settings, tasks: list[TaskSpec], entries: Sequence[Entry], store: Store) -> None:
    store.write_notes(dict(zip(entry_keys(settings, tasks), map(vars, entries), strict=True)))


def note_source(plan: Plan, name: str, store: Store) -> None:
    """A source that the settings don't ask for, such as a generalist. It lasts as long as the same tasks do."""
    origin, key = plan.origin(name), _sources_key(plan)
    store.write_notes(
        {key: {**(store.note(key) or {}), name: [origin.tasks, vars(origin.task), astuple(origin.schedule)]}}
    )


def with_added_sources(plan: Plan, store: Store) -> Plan:
    for name, (tasks, task, schedule) in (store.note(_sources_key(plan)) or {}).items():
        plan.origins[name] = Origin(tuple(tasks), Task(**task), Schedule(*schedule))
    return plan


def note_comparison(plan: Plan, found: Mapping[str, object], store: Store) -> None:
    """What `cover` last found of specialists and generalist. It lasts as long as the same tasks and settings do."""
    store.write_notes({_comparison_key(plan): found})


def stored_comparison(plan: Plan, store: Store) -> dict[str, object] | None:
    return store.note(_comparison_key(plan))


def _comparison_key(plan: Plan) -> str:
    return digest("comparison", _sources_key(plan), plan.settings.seed, plan.settings.measure.model_dump())


def _policies_key(settings: Settings) -> str:
    measure = settings.measure
    how = measure.loader, measure.trained_on, measure.target.length > 0, settings.names_learner
    return digest("policies", setup_key(settings), measure.policies, *how)


def _sources_key(plan: Plan) -> str:
    tasks = sorted((name, task.digest) for name, task in plan.tasks.items())
    return digest("sources", plan.setup.digest, tasks, plan.source_schedule.values)
