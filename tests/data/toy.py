"""A family and a learner simple enough to predict: guess a hidden goal, and move towards it by feedback."""

import os
import time

import gymnasium
import numpy as np

import sourcepick as sp


class Guess(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), np.float64)
    action_space = gymnasium.spaces.Box(-100, 100, (1,), np.float64)

    def __init__(self, goal, noise=0.1):
        self.goal, self.noise = goal, noise

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1), {}

    def step(self, action):
        miss = self.goal - action[0] + self.noise * self.np_random.normal()
        return np.array([miss]), -abs(miss), True, False, {}


class Guesser(sp.Agent):
    def __init__(self, make_env, seed, guess, rate):
        super().__init__(make_env)
        self.env, self.guess, self.rate = make_env(), guess, rate
        self.env.reset(seed=seed)

    def train(self, budget):
        misbehave(self.env.unwrapped.goal)
        episodes = min(budget)
        for _ in range(episodes):
            self.env.reset()
            self.guess += self.rate * self.env.step(self.guess)[0]
        return sp.Effort(episodes, episodes)

    def act(self, observation):
        return self.guess

    def weights(self):
        return {"guess": self.guess}


class Learner(sp.Learner):
    def __init__(self, rate=0.1):
        self.rate = rate

    def start(self, make_env, seed, weights=None):
        return Guesser(make_env, seed, np.zeros(1) if weights is None else weights["guess"], self.rate)


def misbehave(goal):
    """Faults come from the process's environment, so they leave the study's identity alone."""
    time.sleep(float(os.environ.get("TOY_DELAY", 0)))
    if os.environ.get("TOY_RAISE") == str(goal):
        print("chatter from the user's code")
        raise RuntimeError("the toy broke")
    if os.environ.get("TOY_CRASH") == str(goal):
        os._exit(9)
