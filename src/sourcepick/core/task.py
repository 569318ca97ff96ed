"""A task: one member of a family."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Parameters = Mapping[str, Any]
"""What makes a task from its family, by name. Values are plain JSON: numbers, text, booleans, lists."""

Attributes = Mapping[str, Any]
"""What is known of a task without playing it, by name. Numbers are numeric; text is a category."""


@dataclass(frozen=True)
class Task:
    name: str
    parameters: Parameters
    attributes: Attributes
    digest: str
    """Changes whenever results on the task would: it covers parameters, files and the family's version."""
