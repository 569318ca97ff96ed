"""An environment of your own. A factory is anything that takes a task's parameters and returns one."""

import gymnasium

SIZE = 7
MOVES = (1, 0), (-1, 0), (0, 1), (0, -1)


class River(gymnasium.Env):
    """Row across to the dock. At each stroke, the current carries the boat downstream with some chance."""

    def __init__(self, current: float, dock: int) -> None:
        self.current, self.dock = current, dock
        self.observation_space = gymnasium.spaces.Discrete(SIZE * SIZE)
        self.action_space = gymnasium.spaces.Discrete(len(MOVES))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)  # Seeds self.np_random, from which all chance must come.
        self.across, self.along = 0, int(self.np_random.integers(SIZE))
        return self.across * SIZE + self.along, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        across, along = MOVES[action]
        drift = self.np_random.random() < self.current
        self.across = min(max(self.across + across, 0), SIZE - 1)
        self.along = min(max(self.along + along + drift, 0), SIZE - 1)
        distance = SIZE - 1 - self.across + abs(self.along - self.dock)
        return self.across * SIZE + self.along, -distance / SIZE, distance == 0, False, {}
