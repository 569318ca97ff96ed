"""An Actor that rounds as ``predict`` does, so that a study's results are those of the library to the last bit."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Self

import numpy as np
import torch
from torch.nn import functional

from sourcepick.core.learner import Weights
from sourcepick.core.policy import Action, Observation
from sourcepick.learners.sb3.actor import Actor
from sourcepick.learners.sb3.architecture import ON_POLICY, Architecture

_IN_PLACE: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "Tanh": torch.Tensor.tanh_,
    "ReLU": torch.Tensor.relu_,
    "LeakyReLU": functional.leaky_relu_,
    "ELU": functional.elu_,
    "SiLU": partial(functional.silu, inplace=True),
}
_CLEAR = 1e-4
"""A lead among logits that no rounding of their probabilities undoes."""


class TorchActor(Actor):
    """Allocating and broadcasting cost more than a small layer's sums, so each size of batch has its own copy."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        super().__init__(architecture, weights)
        self._tensors = [(torch.tensor(bias), torch.tensor(weight.T).T) for weight, bias in self._layers]
        self._logits = architecture.algorithm in ON_POLICY
        self._sized: dict[int, TorchActor] = {}

    def act(self, observation: Observation) -> Action:
        return self.act_batch([observation])[0]

    def act_batch(self, observations: Sequence[Observation]) -> Sequence[Action]:
        if (size := len(observations)) not in self._sized:
            self._sized[size] = copy(self)._prepared(size)
        return self._sized[size]._act_together(observations)

    def _prepared(self, size: int) -> Self:
        """With room for each layer's values, and with its constants repeated in each row."""
        values = torch.empty(size, len(self._layers[0][0]), dtype=torch.float32)
        self._inputs, self._passes, self._sized = values.numpy(), [], {}
        for bias, weight in self._tensors:
            biases = bias.expand(size, -1).contiguous()
            self._passes.append((biases, values, weight, values := torch.empty_like(biases)))
        self._last, self._outputs = values, values.numpy()
        self._scaling, self._bounds = (
            tuple(row[None].repeat(size, 0) for row in rows) for rows in (self._scaling, self._bounds)
        )
        return self

    def _forward(self, x: np.ndarray) -> np.ndarray:
        self._inputs[...], activate = x, _IN_PLACE[self._activation]
        for biases, inputs, weight, values in self._passes:
            torch.addmm(biases, inputs, weight, out=values)
            if values is not self._last:
                activate(values)
        return self._outputs

    def _tanh(self, x: np.ndarray) -> np.ndarray:
        self._outputs[...] = x
        self._last.tanh_()
        return self._outputs

    def _best(self, scores: np.ndarray) -> np.ndarray:
        if self._logits and not _least_lead(scores) > _CLEAR:  # probabilities may tie where logits do not
            logits = torch.from_numpy(scores)
            scores = (logits - logits.logsumexp(-1, keepdim=True)).softmax(-1).numpy()
        return scores.argmax(-1)

    def _switches(self, logits: np.ndarray) -> np.ndarray:
        return torch.from_numpy(logits).sigmoid().round().numpy()


def _least_lead(scores: np.ndarray) -> float:
    """Over the rows of [n, k], the smallest gap between the best score and the next."""
    ranked = np.sort(scores)
    return (ranked[:, -1:] - ranked[:, -2:-1]).min(initial=np.inf)
