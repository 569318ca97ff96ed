"""Making sure that a policy fits an environment: before any episode, and then at each step."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from itertools import chain
from math import isfinite

import gymnasium
import numpy as np
from gymnasium import spaces

from sourcepick.core.errors import InputError
from sourcepick.core.observations import copied
from sourcepick.core.policy import Action, Adapted, Observation, Policy, PolicyError, PolicyLike, as_policy
from sourcepick.policies.formats.sb3 import is_live_model, quickened

_NO_ACTION = TypeError, ValueError, OverflowError, RuntimeError
_WHOLE = int, np.int64
_HUGE = 1e3
_TRIALS = 3
"""A random observation may be one that never occurs, so a policy has this many chances, and as many on tamed ones."""


def fitted(given: PolicyLike, env: gymnasium.Env) -> Policy:
    """The policy as it plays in ``env``, which is neither reset nor stepped here.

    Raises PolicyError if it does not fit the spaces. So does the result, whenever the policy raises an
    exception or chooses something that is no action, such as NaN.
    """
    policy = as_policy(given)
    if isinstance(policy, Adapted) and is_live_model(policy.given):
        policy = quickened(policy.given)
    try:
        guarded = _Guarded(policy.for_spaces(env.observation_space, env.action_space), env.action_space)
    except InputError as error:
        raise PolicyError(str(error)) from error
    _try_out(guarded, deepcopy(env.observation_space))
    return guarded


def _try_out(policy: Policy, space: gymnasium.Space) -> None:
    try:
        space.seed(0)
        observations = [space.sample() for _ in range(_TRIALS)]
    except NotImplementedError:
        return  # a space of the user's own, of which nothing can be told
    faults = []
    for observation in chain(observations, map(_tamed, observations)):
        try:
            policy.reset()
            with np.errstate(all="ignore"):
                policy.act(copied(observation))
            policy.reset()
            return
        except PolicyError as fault:
            faults.append(fault)
    # A table may hold only the states that can be reached.
    if isinstance(space, spaces.Dict) or not isinstance(faults[0].__cause__, KeyError):
        raise PolicyError(f"It cannot act on observations from {space}. {faults[0]}") from faults[0]


def _tamed(observation: Observation) -> Observation:
    """Spaces are often far wider than what occurs: a sound policy may fail on 10³⁰, or on a negative stock."""
    if isinstance(observation, dict):
        return {key: _tamed(part) for key, part in observation.items()}
    if not (isinstance(observation, np.ndarray) and observation.dtype.kind == "f"):
        return observation
    return np.where(np.abs(observation) > _HUGE, 1, np.abs(observation))


class _Guarded(Policy):
    def __init__(self, policy: Policy, action_space: gymnasium.Space) -> None:
        self.policy, self.batched, self.side_by_side = policy, policy.batched, policy.side_by_side
        self._space, self._conform = action_space, _conformer(action_space)
        is_vector = isinstance(action_space, spaces.Box) and len(action_space.shape) == 1
        self._vector = action_space.shape if is_vector else None

    def act(self, observation: Observation) -> Action:
        try:
            answer = self.policy.act(observation)
        except Exception as error:
            raise _raised(error) from error
        try:
            if type(answer) is np.ndarray and answer.shape == self._vector and isfinite(sum(answer.tolist())):
                return answer  # the usual case, without a call
            return self._conform(answer)
        except _NO_ACTION:
            return self._repair(answer)

    def act_batch(self, observations: Sequence[Observation]) -> Sequence[Action]:
        try:
            answers = self.policy.act_batch(observations)
        except Exception as error:
            raise _raised(error) from error
        try:
            return list(map(self._conform, answers))
        except _NO_ACTION:
            return list(map(self._repair, answers))

    def _repair(self, answer: Action) -> Action:
        """The action in a tensor, or at the head of a tuple such as (action, state)."""
        try:
            if hasattr(answer, "detach"):
                return self._conform(answer.detach().cpu().numpy())
            return self._conform(answer)
        except _NO_ACTION:
            if isinstance(answer, tuple) and answer and not np.isscalar(answer[-1]):
                return self._repair(answer[0])
            shown = " ".join(str(answer).split())[:80].replace("nan", "NaN")
            raise PolicyError(f"It chose {shown}, which is not an action of {self._space}.") from None

    def reset(self) -> None:
        try:
            self.policy.reset()
        except Exception as error:
            raise _raised(error) from error


def _raised(error: Exception) -> PolicyError:
    return PolicyError(str(error) if isinstance(error, InputError) else f"It raised {error!r}.")


def _conformer(space: gymnasium.Space) -> Callable[[Action], Action]:
    """What turns an answer into an action of the space's form, or raises. A Box's bounds are not enforced."""
    if isinstance(space, spaces.Discrete):
        return partial(_choice, range(space.start, space.start + space.n))
    if isinstance(space, spaces.Box):
        return partial(_amounts, space.shape, space.low.dtype)
    if isinstance(space, spaces.MultiDiscrete | spaces.MultiBinary):
        return partial(_choices, space)
    return lambda answer: answer


def _choice(allowed: range, answer: Action) -> int:
    number = int(answer) if type(answer) in _WHOLE else np.asarray(answer).item()
    if number not in allowed:
        raise ValueError
    return int(number)


def _amounts(shape: tuple[int, ...], dtype: np.dtype | None, answer: Action) -> np.ndarray:
    if type(answer) is not np.ndarray:
        answer = np.asarray(answer)
        if dtype is not None and np.can_cast(answer.dtype, dtype, "same_kind"):
            answer = answer.astype(dtype)
    if answer.shape != shape:
        answer = answer.reshape(shape)
    if not isfinite(sum(answer.ravel().tolist())):  # far quicker than NumPy on a few numbers
        raise ValueError
    return answer


def _choices(space: gymnasium.Space, answer: Action) -> np.ndarray:
    numbers = _amounts(space.shape or (), None, answer)
    action = numbers.astype(space.dtype)
    if (action != numbers).any() or not space.contains(action):
        raise ValueError
    return action
