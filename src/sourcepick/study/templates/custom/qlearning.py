"""A learner of your own: tabular Q-learning. Test yours with sourcepick.check_learner."""

import numpy as np
from gymnasium.spaces import flatdim

import sourcepick as sp
from sourcepick.core.learner import MakeEnv, Weights


class QLearning(sp.Learner):
    def __init__(self, step_size: float = 0.2) -> None:
        self.step_size = step_size

    def start(self, make_env: MakeEnv, seed: int, weights: Weights | None = None) -> sp.Agent:
        return QAgent(make_env, seed, weights, self.step_size)


class QAgent(sp.Agent):
    def __init__(self, make_env: MakeEnv, seed: int, weights: Weights | None, step_size: float) -> None:
        super().__init__(make_env)
        self.step_size, self.env, self.rng = step_size, make_env(), np.random.default_rng(seed)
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
            action = self.act(self.state) if self.rng.random() > 0.1 else self.rng.choice(self.q.shape[1])
            state, reward, terminated, truncated, _ = self.env.step(action)
            target = float(reward) + (0 if terminated else self.q[state].max())  # even if truncated
            self.q[self.state, action] += self.step_size * (target - self.q[self.state, action])
            self.state = self.env.reset()[0] if terminated or truncated else state
            episodes, steps = episodes + (terminated or truncated), steps + 1
        return sp.Effort(episodes, steps)
