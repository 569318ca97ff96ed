"""An Actor, compiled: on a few observations, NumPy spends more on its calls than on arithmetic."""

from collections.abc import Sequence

import numpy as np
from numba import config, types

from sourcepick.core.compiled import inline, kernel
from sourcepick.core.learner import Weights
from sourcepick.core.policy import Action, Observation
from sourcepick.core.runtime.memory import aligned_zeros
from sourcepick.learners.sb3.actor import Actor
from sourcepick.learners.sb3.architecture import Architecture

_KINDS = "Tanh", "ReLU", "LeakyReLU", "ELU", "SiLU"
TANH, RELU, LEAKY_RELU, ELU, SILU = range(len(_KINDS))
f32, u64 = np.float32, np.uint64


class CompiledActor(Actor):
    """An observation gets the same action alone as in a batch. It reuses its buffers, so it serves one thread."""

    side_by_side = 1

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        super().__init__(architecture, weights)
        inputs, outputs = len(self._layers[0][0]), len(self._layers[-1][1])
        widths = [inputs, *(len(bias) for _, bias in self._layers)]
        unscaled = np.array([[0], [1], [-np.inf], [np.inf]]).repeat(inputs, axis=1)
        parts = [part.ravel() for layer in self._layers for part in layer[::-1]]
        self._decided = bool(self._bounds) and self._actions.dtype == f32
        """Whether the kernel's outputs are actions. Wider bounds, rounded to float32, could lie outside the space."""
        self._network = (
            np.array(self._scaling or unscaled, float),
            np.concatenate(parts, out=aligned_zeros(sum(map(len, parts)), f32)),
            np.array(widths, np.int64),
            _KINDS.index(self._activation),
            aligned_zeros(2 * max(widths), f32).reshape(2, -1),
            np.zeros(max(widths), u64),
            float(self._limit or np.inf) if self._decided and self._squashed else 0.0,
            np.array(self._bounds if self._decided else unscaled[2:, :1].repeat(outputs, 1), f32),
        )
        self._features, self._outputs = np.zeros(inputs), np.zeros(outputs, f32)
        self._alone = self._features, self._outputs, *self._network

    def act(self, observation: Observation) -> Action:
        self._features[...] = observation if self._is_vector else self._flatten(observation)
        _unchecked_forward(*self._alone)
        action = self._outputs.copy() if self._decided else self._decide(self._outputs)
        return self._shaped(action, ()) if self._is_grid else action

    def act_batch(self, observations: Sequence[Observation]) -> Sequence[Action]:
        features = np.empty((len(observations), self._features.size))
        features[...] = observations if self._is_vector else [self._flatten(each) for each in observations]
        outputs = np.empty((len(features), self._outputs.size), f32)
        _forward(features.ravel(), outputs.ravel(), *self._network)
        return self._shaped(outputs if self._decided else self._decide(outputs), (len(features),))


@inline
def _expm1(x: np.float32) -> np.float32:
    """eˣ − 1 for |x| ≤ 18, in a form that vectorises: a series at x / 64, then u → u (u + 2) doubles x six times."""
    y = x * f32(1 / 64)
    u = y + y * y * (
        f32(1 / 2) + y * (f32(1 / 6) + y * (f32(1 / 24) + y * (f32(1 / 120) + y * f32(1 / 720))))
    )
    for _ in range(6):
        u *= u + f32(2)
    return u


@inline
def _clip(x: np.float32, low: np.float32, high: np.float32) -> np.float32:
    """NaN stays NaN."""
    return low if x < low else high if x > high else x


@inline
def _tanh(x: np.float32) -> np.float32:
    u = _expm1(f32(2) * _clip(x, f32(-9), f32(9)))
    return u / (u + f32(2))


@inline
def _activate(kind: int, x: np.ndarray) -> None:
    if kind == TANH:
        for i in range(len(x)):
            x[i] = _tanh(x[i])
    elif kind == ELU:
        for i in range(len(x)):
            x[i] = x[i] if x[i] > 0 else _expm1(_clip(x[i], f32(-18), f32(0)))
    elif kind == SILU:
        for i in range(len(x)):
            x[i] *= f32(0.5) * (f32(1) + _tanh(f32(0.5) * x[i]))
    else:
        slope = f32(0.01 if kind == LEAKY_RELU else 0)
        for i in range(len(x)):
            x[i] = x[i] if x[i] > 0 else slope * x[i]


@inline
def _linear(parameters: np.ndarray, x: np.ndarray, y: np.ndarray, live: np.ndarray) -> None:
    """y = b + x W, from ``parameters`` that begin with b and then the rows of W. It overwrites x.

    Memory is the limit, so the rows of zeros in x, half of them after ReLU, are never read. The rest go four a pass.
    """
    n, count = len(y), u64(0)  # an unsigned index is not tested for counting from the end
    for i in range(len(x)):
        live[count], x[count], count = (i + 1) * n, x[i], count + u64(x[i] != 0)
    for j in range(n):
        y[j] = parameters[j]
    whole = np.int64(count) // 4 * 4
    for k in range(0, whole, 4):
        xa, xb, xc, xd = x[k], x[k + 1], x[k + 2], x[k + 3]
        a, b, c, d = live[k], live[k + 1], live[k + 2], live[k + 3]
        for j in range(u64(n)):
            y[j] += (xa * parameters[a + j] + xb * parameters[b + j]) + (
                xc * parameters[c + j] + xd * parameters[d + j]
            )
    for k in range(whole, np.int64(count)):
        a, xa = live[k], x[k]
        for j in range(u64(n)):
            y[j] += xa * parameters[a + j]


_VECTOR, _MATRIX = types.float32[::1], types.float32[:, ::1]
_SIGNATURE = (
    *(types.float64[::1], _VECTOR, types.float64[:, ::1], _VECTOR, types.int64[::1]),
    *(types.int64, _MATRIX, types.uint64[::1], types.float64, _MATRIX),
)


@kernel(_SIGNATURE)
def _forward(
    features: np.ndarray,
    outputs: np.ndarray,
    scaling: np.ndarray,
    parameters: np.ndarray,
    widths: np.ndarray,
    activation: int,
    scratch: np.ndarray,
    live: np.ndarray,
    squash: float,
    limits: np.ndarray,
) -> None:
    """From features [n × d] to outputs [n × k].

    Those are clipped to ``limits``; or, if ``squash`` is positive, to ± that and then squashed into the limits.
    """
    for row in range(len(features) // widths[0]):
        x, later = scratch[0, : widths[0]], parameters
        seen, chosen = features[row * widths[0] :], outputs[row * widths[-1] :]
        for i in range(len(x)):
            x[i] = _clip((seen[i] - scaling[0, i]) / scaling[1, i], scaling[2, i], scaling[3, i])
        for layer in range(1, len(widths)):
            if layer > 1:
                _activate(activation, x)
            y = scratch[layer % 2, : widths[layer]]
            _linear(later, x, y, live)
            later, x = later[(len(x) + 1) * len(y) :], y
        for j in range(len(x)):
            low, high = limits[0, j], limits[1, j]
            if squash > 0:
                squashed = _tanh(_clip(x[j], f32(-squash), f32(squash)))
                chosen[j] = low + f32(0.5) * (squashed + f32(1)) * (high - low)
            else:
                chosen[j] = _clip(x[j], low, high)


_unchecked_forward = _forward if config.DISABLE_JIT else _forward.get_overload(_SIGNATURE)  # type: ignore[attr-defined]
"""The same, without the look at its arguments' types that takes as long as a small layer."""
