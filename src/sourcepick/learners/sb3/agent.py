"""One Stable-Baselines3 policy on one task. The model is built only when it is needed, which evaluating is not."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import gymnasium
import numpy as np

from sourcepick.core.episodes import Score, mean_score
from sourcepick.core.learner import Agent, Budget, Effort, MakeEnv, Weights
from sourcepick.core.policy import Action, Observation, Policy
from sourcepick.core.vectorised import FEWEST_EPISODES, has_vector_form, vector_score
from sourcepick.learners.sb3.actor import is_plain
from sourcepick.learners.sb3.architecture import Architecture
from sourcepick.learners.sb3.compiled import CompiledActor
from sourcepick.learners.sb3.frozen import FrozenModel, Predicting
from sourcepick.learners.sb3.isolation import Isolation
from sourcepick.learners.sb3.saved import weights_of

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm

    from sourcepick.learners.sb3.learner import StableBaselines
    from sourcepick.learners.sb3.training import Training


class ModelAgent(Agent):
    def __init__(
        self, learner: StableBaselines, make_env: MakeEnv, seed: int, weights: Weights | None
    ) -> None:
        super().__init__(make_env)
        self._learner, self._isolation = learner, Isolation(seed)
        self._start = None if weights is None else {name: np.array(each) for name, each in weights.items()}
        self._evaluation_envs: list[gymnasium.Env] = []
        with self._isolation:
            self._env = env = make_env()
        self._vectorised = has_vector_form(env)
        if weights is None:
            self._architecture = Architecture.design(learner.algorithm, learner.settings(), env)
        else:
            self._architecture = learner.architecture_of(weights).fitted_to(
                env.observation_space, env.action_space
            )

    @property
    def model(self) -> BaseAlgorithm:
        """The Stable-Baselines3 model."""
        return self._training.model

    @cached_property
    def _training(self) -> Training:
        from sourcepick.learners.sb3.models import build, restore
        from sourcepick.learners.sb3.training import Training

        start, learner = self._start, self._learner
        with self._isolation:
            envs = [self._env, *(self.make_env() for _ in range(learner.n_envs - 1))]
            # A new model, not `load`, which would bring back the source's seed and optimiser.
            model = build(
                self._architecture, envs, learner.arguments(start is not None), self._isolation.seed
            )
        if start is not None:
            restore(model, start)
        self._start = None
        return Training(model, warm=start is not None)

    def train(self, budget: Budget) -> Effort:
        training = self._training
        with self._isolation:
            return training.go_on(budget)

    def act(self, observation: Observation) -> Action:
        if normalizer := self.model.get_vec_normalize_env():
            observation = normalizer.normalize_obs(observation)  # This leaves the statistics as they are.
        return self.model.predict(observation, deterministic=True)[0][()]

    def for_spaces(self, observation_space: gymnasium.Space, action_space: gymnasium.Space) -> Policy:
        return FrozenModel(self.weights()).for_spaces(observation_space, action_space)

    def weights(self) -> Weights:
        if self._start is not None:
            return {name: each.copy() for name, each in self._start.items()} | self._architecture.as_weights()
        return weights_of(self.model) | self._architecture.as_weights()

    def evaluate(self, episodes: int, seed: int) -> Score:
        envs, policy = self._evaluation_envs, self._frozen()
        with Isolation(seed) as streams:
            envs += [self.make_env() for _ in range(min(episodes, policy.side_by_side) - len(envs))]
            if self._vectorised and episodes >= FEWEST_EPISODES:
                streams.restart(seed)
                if score := vector_score(policy, envs[0], episodes, seed):
                    return score
                self._vectorised = False
            streams.restart(seed)  # the same episodes, whether or not environments had to be made
            distinct = {id(env.unwrapped): env for env in envs}  # `make_env` may always give the same one
            return mean_score(policy, list(distinct.values()), episodes, seed)

    def _frozen(self) -> Policy:
        if is_plain(self._architecture):
            return CompiledActor(self._architecture, self._start or self.weights())
        return Predicting(self.model)
