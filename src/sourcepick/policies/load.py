"""Loading one policy, to play or to train on. One from ``pool`` loads with NumPy alone."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sourcepick.core.errors import InputError
from sourcepick.policies.formats.archive import ArchiveFormat, is_pooled

if TYPE_CHECKING:
    import gymnasium

    from sourcepick.core.learner import Learner, MakeEnv
    from sourcepick.core.policy import Policy
    from sourcepick.policies.formats.custom import Loader


def load_policy(
    path: Path | str,
    env: gymnasium.Env | MakeEnv | str | None = None,
    *,
    learner: Learner | None = None,
    loader: Loader | str | None = None,
    seed: int = 0,
) -> Policy:
    """The policy in a file of Stable-Baselines3, ONNX, a study or ``pool``, or in any file that ``loader`` reads.

    With ``env``, one that a built-in learner or ``learner`` can train comes as an Agent on that environment:
    give a function that makes one, so that evaluating does not disturb training. A study's policy is an Agent
    on its own task even without. No code is ever imported on a file's say-so.
    """
    if env is None and is_pooled(Path(path)):
        with suppress(InputError):  # a damaged one is refused below, like any other
            return ArchiveFormat().read(Path(path))
    from sourcepick.policies.trainable import load_trainable  # loads Gymnasium

    return load_trainable(Path(path), env, learner, loader, seed)
