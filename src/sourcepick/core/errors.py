"""The errors that sourcepick raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


class DivergedError(ArithmeticError):
    """A learner's weights or returns stopped being finite, so the run has no result."""


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among ``known``, with the likeliest spelling or else the choices."""
    choices = [str(choice) for choice in known]
    if close := get_close_matches(str(name), choices, n=1):
        return InputError(f"Unknown {kind} {name!r}. Did you mean {close[0]!r}?")
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return InputError(f"Unknown {kind} {name!r}. " + (f"Choose from: {listed}." if choices else "Remove it."))
