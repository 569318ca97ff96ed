import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from sourcepick import Budget, InputError, PacMan, Sarsa
from sourcepick.core.errors import DivergedError
from sourcepick.families.pacman.env import PacManEnv


class Corridor(gymnasium.Env):
    """One action leads from state 0 to state 1 and on to 2, with rewards 1 and 2."""

    observation_space, action_space = Discrete(3), Discrete(1)

    def __init__(self, terminal=True):
        self.terminal = terminal

    def reset(self, seed=None, options=None):
        self.state = 0
        return 0, {}

    def step(self, action):
        self.state += 1
        over = self.state == 2
        return self.state, self.state, over and self.terminal, over and not self.terminal, {}


class Scripted(gymnasium.Env):
    """Random features and rewards. It logs what it offered and what was taken; action 1 is illegal."""

    observation_space, action_space = Box(0, 1, (3, 4), np.float64), Discrete(3)

    def __init__(self):
        self.log = []

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.log.append([])
        return self.offer(), {}

    def offer(self):
        self.features = self.np_random.random((3, 4)) * [[1], [0], [1]]
        return self.features

    def step(self, action):
        reward = self.np_random.normal()
        self.log[-1].append((action, self.features[action], reward))
        return self.offer(), reward, len(self.log[-1]) == 20, False, {}


def table(values):
    return {"shape": np.array([3, 1]), "indices": np.arange(3), "weights": np.array(values, float)}


@pytest.mark.parametrize(("terminal", "values"), [(True, [0.75, 1, 8]), (False, [1.25, 3, 8])])
def test_it_bootstraps_through_a_time_limit_and_not_through_a_terminal_state(terminal, values):
    # δ₁ = 1 and δ₂ = 2, or 2 + 8 γ at a time limit; the first state's trace is γ λ = 1/4 by then.
    learner = Sarsa(alpha=0.5, gamma=0.5, lambda_=0.5, initial_value=0)
    agent = learner.start(lambda: Corridor(terminal), 0, table([0, 0, 8]))
    assert agent.train(Budget(episodes=1)) == (1, 2)
    assert agent.weights()["weights"].tolist() == values


def test_values_start_from_the_first_reward_for_ever_and_keep_that_start_when_transferred():
    agent = Sarsa(gamma=0.5).start(Corridor, 0)
    assert "initial_value" not in agent.weights()
    agent.train(Budget(steps=1))
    assert agent.weights()["initial_value"] == 2
    assert Sarsa(gamma=0.9).start(Corridor, 0, agent.weights()).weights()["initial_value"] == 2


@pytest.mark.parametrize(("traces", "combine"), [("accumulating", np.add), ("replacing", np.maximum)])
def test_the_weights_are_those_of_the_textbook_loop(traces, combine):
    env = Scripted()
    learner = Sarsa(features="given", alpha=0.02, gamma=0.9, lambda_=0.8, epsilon=0.3, traces=traces)
    agent = learner.start(lambda: env, 0)
    agent.train(Budget(episodes=5))
    weights = np.zeros(4)
    for episode in env.log:
        trace, value = np.zeros(4), weights @ episode[0][1]
        for (_, features, reward), following in zip(episode, [*episode[1:], None], strict=True):
            trace = combine(0.9 * 0.8 * trace, features)
            next_value = weights @ following[1] if following else 0
            weights, value = weights + 0.02 * (reward + 0.9 * next_value - value) * trace, next_value
    np.testing.assert_allclose(agent.weights()["weights"], weights)
    assert {action for episode in env.log for action, _, _ in episode} == {0, 2}


def test_compiled_and_interpreted_runs_agree_to_the_bit():
    makers = (lambda: PacMan().make({}), lambda: gymnasium.Wrapper(PacMan().make({})))
    compiled, interpreted = (Sarsa(features="given").start(make, 5) for make in makers)
    assert compiled.train(Budget(episodes=8)) == interpreted.train(Budget(episodes=8))
    assert compiled.weights()["weights"].tolist() == interpreted.weights()["weights"].tolist()
    assert compiled.evaluate(2, 9) == interpreted.evaluate(2, 9)


def test_a_subclass_of_a_compiled_game_is_played_as_it_is_written():
    class Thankless(PacManEnv):
        def step(self, action):
            observation, _, *rest = super().step(action)
            return observation, -1.0, *rest

    maze = PacMan().make({}).maze
    score = Sarsa(features="given").start(lambda: Thankless(maze, "standard", 2, 4), 0).evaluate(1, 0)
    assert score.mean_return == -score.steps


@pytest.mark.parametrize(
    ("make", "features", "steps"),
    [(lambda: PacMan().make({}), "given", 90_000), (lambda: gymnasium.make("CartPole-v1"), "tiles", 300)],
)
def test_training_in_pieces_with_evaluations_between_is_training_in_one_go(make, features, steps):
    whole, pieces = (Sarsa(features=features).start(make, 1) for _ in range(2))
    effort, episodes = whole.train(Budget(steps=3 * steps)), 0
    for _ in range(3):
        episodes += pieces.train(Budget(steps=steps)).episodes
        pieces.evaluate(1, 0)
        pieces.act(make().reset(seed=0)[0])
    assert effort == (episodes, 3 * steps)
    np.testing.assert_equal(whole.weights(), pieces.weights())


def test_neighbouring_seeds_share_no_episodes():
    envs = Scripted(), Scripted()
    for seed, env in enumerate(envs):
        Sarsa(features="given").start(lambda env=env: env, seed).train(Budget(episodes=10))
    assert len({episode[0][2] for env in envs for episode in env.log}) == 20


def test_a_run_that_blows_up_is_reported():
    with pytest.raises(DivergedError, match="alpha"):
        Sarsa(features="given", alpha=5).start(lambda: PacMan().make({}), 0).train(Budget())
    broken = gymnasium.wrappers.TransformReward(Corridor(), lambda reward: np.nan)
    with pytest.raises(DivergedError, match="rewards"):
        Sarsa().start(lambda: broken, 0).train(Budget(episodes=1))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"weights": np.zeros(8)}, "other features"),
        (table([0, np.nan, 0]), "not finite"),
        (table([0, 0, 0]) | {"indices": np.array([0, 1, 9])}, "do not fit"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(weights, message):
    with pytest.raises(InputError, match=message):
        Sarsa().start(Corridor, 0, weights)
