"""The conformance checks pass the shipped example, and name the fault in each broken copy of it."""

import runpy
from importlib.resources import files

import gymnasium
import numpy as np
import pytest

from sourcepick import Family, InputError, check_family, check_learner, vary
from sourcepick.learners.load import load_learner

TEMPLATE = files("sourcepick.study") / "templates" / "custom"
RIVER = runpy.run_path(str(TEMPLATE / "river.py"))["River"]
TASKS = [
    {"current": 0.1, "dock": 0, "max_episode_steps": 30},
    {"current": 0.4, "dock": 5, "max_episode_steps": 30},
]


def edited(file, name, old="", new=""):
    code, namespace = (TEMPLATE / file).read_text(), {}
    assert old in code
    exec(code.replace(old, new), namespace)
    return namespace[name]


def make_river():
    return gymnasium.wrappers.TimeLimit(RIVER(0.2, 3), 30)


def test_the_examples_and_the_built_in_ones_conform():
    check_family(RIVER, TASKS)
    check_family("CartPole-v1", [{"length": 0.3}, {"length": 1}])
    check_learner(edited("qlearning.py", "QLearning")(), make_river)
    check_learner(load_learner("sarsa", {}), lambda: gymnasium.make("CartPole-v1"))


def test_an_environment_that_ends_its_own_episodes_conforms():
    def pole(length):
        return vary(gymnasium.make("CartPole-v1").unwrapped, length=length)

    check_family(pole, [{"length": 0.3}, {"length": 1.0}])


def test_a_learner_asks_for_a_function_and_not_an_environment():
    with pytest.raises(InputError, match="give it a function"):
        load_learner("sarsa", {}).start(make_river(), 0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("super().reset(seed=seed)", "pass", "same seed"),
        ("self.np_random.random()", "__import__('random').random()", "same seed"),
        ("self.current, self.dock =", "River.current, River.dock =", "another task changed this one"),
        ("self.along - self.dock", "self.along", "'dock' changes nothing"),
        ("Discrete(SIZE * SIZE)", "Discrete(SIZE * SIZE + dock)", "observation space is Discrete"),
        ("self.along, {}", "self.along + 99, {}", "observation space"),
        ("False, {}", "{}", "not enough values"),
    ],
)
def test_a_broken_environment_is_caught(old, new, message):
    with pytest.raises(InputError, match=message):
        check_family(edited("river.py", "River", old, new), TASKS)


@pytest.mark.parametrize(
    ("method", "result", "message"),
    [
        ("attributes", lambda task: {"shape": np.ones(2)}, "'shape' must be a number or text"),
        ("complete", lambda task: task | {"dock": task["dock"] + 1}, "leave completed parameters"),
        ("complete", lambda task: task | {"maker": RIVER}, "Parameters must be"),
        ("files", lambda task: [TEMPLATE / "absent.xml"], "absent.xml"),
        ("make", lambda task: make_river(), "'current' changes nothing"),
    ],
)
def test_a_broken_family_is_caught(method, result, message):
    class Rivers(Family):
        def make(self, parameters):
            return gymnasium.wrappers.TimeLimit(RIVER(parameters["current"], parameters["dock"]), 30)

    family = Rivers()
    check_family(family, TASKS)
    setattr(family, method, result)
    with pytest.raises(InputError, match=message):
        check_family(family, TASKS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('{"q": self.q.copy()}', '{"q": self.q.tolist()}', "must be a NumPy array"),
        ('{"q": self.q.copy()}', '{"q": self.q}', "Return a copy"),
        ('weights["q"].copy()', 'weights["q"]', "Copy them"),
        ('weights["q"].copy()', "np.zeros(shape)", "does not act like their source"),
        ("default_rng(seed)", "default_rng()", "same seed gave different"),
        ("default_rng(seed)", "default_rng(0)", "Different seeds"),
        ("default_rng(seed)", "default_rng(0 if weights else seed)", "Warm starts ignore their seed"),
        ("default_rng(seed)", "default_rng(np.random.RandomState(seed).randint(99))", r"2\*\*62"),
        ("= step_size, make_env()", "= step_size, self._evaluation_env", "Evaluating changed the training"),
        ("self.q[observation].argmax()", "(self.q[observation] + self.rng.random(4)).argmax()", "Evaluating"),
        ("sp.Effort(episodes, steps)", "sp.Effort(episodes, budget.steps)", "reported"),
        ("steps < budget.steps", "steps < budget.steps - 9", "short of its budget"),
        ("episodes < budget.episodes and ", "", "far past its budget"),
        ("self.step_size *", "0 *", "did not change the weights"),
    ],
)
def test_a_broken_learner_is_caught(old, new, message):
    with pytest.raises(InputError, match=message):
        check_learner(edited("qlearning.py", "QLearning", old, new)(), make_river)
