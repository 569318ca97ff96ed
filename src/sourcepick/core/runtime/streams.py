"""Taming the global random generators, which other people's code draws from."""

import random
from typing import Any, Self

import numpy as np


class GlobalStreams:
    """Inside ``with``, ``random`` and ``numpy.random`` follow the seed; outside, they are untouched.

    Entering again goes on from where the last block stopped.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._waiting: tuple[Any, Any] | None = None

    def restart(self, seed: int) -> None:
        """Inside ``with``: go on as a new block with this seed would, at a tenth of its cost."""
        random.seed(seed)
        np.random.seed(np.random.SeedSequence(seed).generate_state(1))  # noqa: NPY002

    def __enter__(self) -> Self:
        self._swap()
        return self

    def __exit__(self, *_: object) -> None:
        self._swap()

    def _swap(self) -> None:
        waiting, self._waiting = self._waiting, (random.getstate(), np.random.get_state())  # noqa: NPY002
        if waiting is None:
            self.restart(self._seed)
            return
        python, (kind, key, *rest) = waiting
        random.setstate(python)
        np.random.set_state((kind, key.tolist(), *rest))  # noqa: NPY002 (it reads a list far faster)
