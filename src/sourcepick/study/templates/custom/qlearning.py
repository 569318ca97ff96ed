"""A learner of your own: tabular Q-learning. Test yours with sourcepick.check_learner."""

import numpy as np
from gymnasium.spaces import flatdim

import sourcepick as sp
from sourcepick.core.learner import MakeEnv, Weights


class QLearning(sp.Learner):
    def __init__(self, step_size: float = 0.2, epsilon: float = 0.1) -> None:
        self.step_size, self.epsilon = step_size, epsilon

    def start(self, make_env: MakeEnv, seed: int, weights: Weights | None = None) -> sp.Agent:
        return QAgent(self, make_env, seed, weights)


class QAgent(sp.Agent):
    def __init__(self, settings: QLearning, make_env: MakeEnv, seed: int, weights: Weights | None) -> None:
        super().__init__(make_env)
        self.settings, self.env, self.rng = settings, make_env(), np.random.default_rng(seed)
        self.state, _ = self.env.reset(seed=int(self.rng.integers(2**62)))
        shape = flatdim(self.env.observation_space), flatdim(self.env.action_space)
        self.q = np.zeros(shape) if weights is None else weights["q"].copy()

    def act(self, observation: int) -> int:
        return int(self.q[observation].argmax())

    def weights(self) -> Weights:
        return {"q": self.q.copy()}

    def train(self, budget: sp.Budget) -> sp.Effort:
        episodes = steps = 0
        while episodes < budget.episodes and steps < budget.steps:
            explore = self.rng.random() < self.settings.epsilon
            action = int(self.rng.integers(self.q.shape[1])) if explore else self.act(self.state)
            state, reward, terminated, truncated, _ = self.env.step(action)
            target = float(reward) + (
                0 if terminated else self.q[state].max()
            )  # A time limit is not an ending.
            self.q[self.state, action] += self.settings.step_size * (target - self.q[self.state, action])
            self.state = self.env.reset()[0] if terminated or truncated else state
            episodes, steps = episodes + (terminated or truncated), steps + 1
        return sp.Effort(episodes, steps)
