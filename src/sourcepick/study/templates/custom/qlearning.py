"""A learner of your own: tabular Q-learning. Test yours with sourcepick.check_learner."""

import numpy as np

import sourcepick as sp


class QLearning(sp.Learner):
    def __init__(self, step_size=0.2, epsilon=0.1):
        self.step_size, self.epsilon = step_size, epsilon

    def start(self, make_env, seed, weights=None):
        return QAgent(self, make_env, seed, weights)


class QAgent(sp.Agent):
    def __init__(self, settings, make_env, seed, weights):
        super().__init__(make_env)
        self.settings, self.env, self.rng = settings, make_env(), np.random.default_rng(seed)
        self.state, _ = self.env.reset(seed=int(self.rng.integers(2**62)))
        shape = self.env.observation_space.n, self.env.action_space.n
        self.q = np.zeros(shape) if weights is None else weights["q"].copy()

    def act(self, observation):
        return int(self.q[observation].argmax())

    def weights(self):
        return {"q": self.q.copy()}

    def train(self, budget):
        episodes = steps = 0
        while episodes < budget.episodes and steps < budget.steps:
            explore = self.rng.random() < self.settings.epsilon
            action = int(self.rng.integers(self.q.shape[1])) if explore else self.act(self.state)
            state, reward, terminated, truncated, _ = self.env.step(action)
            target = reward + (0 if terminated else self.q[state].max())  # A time limit is not an ending.
            self.q[self.state, action] += self.settings.step_size * (target - self.q[self.state, action])
            self.state = self.env.reset()[0] if terminated or truncated else state
            episodes, steps = episodes + (terminated or truncated), steps + 1
        return sp.Effort(episodes, steps)
