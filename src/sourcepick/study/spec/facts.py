"""A study's settings as a reader is shown them."""

from collections.abc import Mapping

from sourcepick.study.spec.settings import Settings
from sourcepick.study.spec.spec import shown


def facts(
    settings: Settings, learner: Mapping[str, object], benefit: str | None, *, learns: bool
) -> dict[str, dict[str, object]]:
    """By heading. ``learner`` holds the learner's settings with their defaults."""
    measure = {"seed": settings.seed, **settings.measure.model_dump(exclude_none=True)}
    for role in ("source", "target"):
        if f"{role}_steps" in measure:
            del measure[f"{role}_episodes"]
    if isinstance(policies := settings.measure.policies, dict):
        measure["policies"] = list(policies)
    measure = {key: value for key, value in measure.items() if value not in ({}, [])}
    learner = {key: value for key, value in learner.items() if value is not None}
    measure["benefit"] = benefit or measure["benefit"]
    family = {key: value for key, value in settings.family.model_dump(exclude_unset=True).items() if value}
    family["name"] = shown(settings.family.name)
    sections = {
        "Family": family,
        "Grid": family.pop("grid", {}),
        "Ranges": family.pop("ranges", {}),
        "Learner": {**settings.learner.model_dump(), **learner, "name": shown(settings.learner.name)}
        if learns
        else {},
        "Measure": measure,
    }
    return {heading: section for heading, section in sections.items() if section}
