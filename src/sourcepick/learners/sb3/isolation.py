"""Keeping a model's randomness and threads apart from the rest of the process."""

import numpy as np
import torch

from sourcepick.core.runtime.streams import GlobalStreams


class Isolation(GlobalStreams):
    """Private global generators, torch's too, and one torch thread: nothing else in the process matters."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.seed = _cut(seed)
        """The seed, cut to the size that Stable-Baselines3 takes."""
        self._torch = torch.get_rng_state(), 1  # the first block reseeds it

    def restart(self, seed: int) -> None:
        super().restart(seed)
        torch.default_generator.manual_seed(_cut(seed))

    def _swap(self) -> None:
        state, threads = self._torch
        self._torch = torch.get_rng_state(), torch.get_num_threads()
        torch.set_rng_state(state)
        torch.set_num_threads(threads)
        super()._swap()


def _cut(seed: int) -> int:
    return int(np.random.SeedSequence(seed).generate_state(1)[0]) // 2
