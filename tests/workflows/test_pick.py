import json
import logging
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pandas as pd
import pytest

import sourcepick as sp


class Aim(gymnasium.Env):
    """Three steps, each of which loses the squared distance of the action from the goal."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,), np.float64)
    action_space = gymnasium.spaces.Box(-9, 9, (1,), np.float64)

    def __init__(self, goal=0.0, noise=0.01, seeded=True):
        self.goal, self.noise, self.seeded, self.seeds = goal, noise, seeded, []
        self.np_random = np.random.default_rng(0)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed if self.seeded else None)
        self.seeds.append(seed)
        self.left = 3
        return self.np_random.random(1), {}

    def step(self, action):
        self.left -= 1
        reward = -((action[0] - self.goal) ** 2) + self.noise * self.np_random.normal()
        return self.np_random.random(1), reward, self.left == 0, False, {}


def aiming(count=9):
    return {f"at {x:.2f}": lambda _, x=x: [x] for x in np.linspace(-2, 2, count)}


@pytest.mark.parametrize("seeded", [True, False])
def test_the_best_is_picked_within_the_budget_on_common_seeds(seeded):
    env, policies = Aim(1.0, seeded=seeded), aiming()
    choice = sp.pick(policies, env, episodes=12)
    assert choice.source == "at 1.00"
    assert choice.policy is policies["at 1.00"]
    assert len(env.seeds) == choice.episodes == choice.ranking["episodes"].sum() <= 12
    assert choice.trials.groupby(choice.trials.groupby("source").cumcount())["seed"].nunique().eq(1).all()
    assert choice.ranking["chance_best"].sum() == pytest.approx(1)
    assert choice.ranking.eval("low <= mean_return <= high").all()
    assert choice.ranking.equals(sp.pick(policies, Aim(1.0, seeded=seeded), episodes=12).ranking)


def test_likeness_finds_a_good_policy_among_far_more_than_the_budget():
    choice = sp.pick(aiming(201), Aim(0.7), episodes=12)
    assert abs(choice.policy(None)[0] - 0.7) < 0.1


def test_all_policies_act_on_what_a_late_long_episode_reached():
    class Gated(Aim):
        """Only the eighth episode gets past its first observation, which is 0."""

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            self.left = 3 if len(self.seeds) == 8 else 1
            return np.zeros(1), {}

        def step(self, action):
            return np.full(1, 0.25), *super().step(action)[1:]

    shown = {x: [] for x in np.linspace(-2, 2, 30)}
    policies = {x: lambda seen, x=x: shown[x].append(seen[0]) or [x] for x in shown}
    sp.pick(policies, Gated(), episodes=9)
    assert all(0.25 in seen for seen in shown.values())


def test_policies_that_fail_are_named_and_set_aside(caplog):
    class Tires:
        steps = 0

        def reset(self):
            self.steps = 0

        def act(self, _):
            self.steps += 1
            return [0.0 / (3 - self.steps)]

    broken = {"wide": lambda _: [0, 0], "nan": lambda _: [np.nan], "tires": Tires()}
    choice = sp.pick(broken | aiming(4), Aim(), episodes=12)
    assert set(choice.set_aside) == set(broken)
    assert "ZeroDivisionError" in choice.set_aside["tires"]
    assert set(choice.ranking["source"]) == set(aiming(4))
    assert "Set aside wide" in caplog.messages[0]
    env = Aim()
    with pytest.raises(sp.InputError, match=r"wide: .*not an action"):
        sp.pick({"wide": broken["wide"]}, env)
    assert not env.seeds


def test_the_attributes_of_an_id_are_its_parameters():
    policies = {"left": lambda _: 0, "balance": lambda seen: int(seen[2] + seen[3] > 0)}
    choice = sp.pick(policies, "CartPole-v1", episodes=3, attributes={"max_episode_steps": 17})
    assert choice.ranking["observed"].iloc[0] == 17


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episodes": -1}, "whole number"),
        ({"episodes": 0}, "nothing to go on"),
        ({"policies": {}}, "no policy"),
        ({"policies": ["a", "b"]}, "Race needs only names"),
        ({"policies": [abs, abs]}, "need names"),
        ({"policies": {"a": 3}}, "a: A int is not a policy"),
        ({"estimates": {"at 1": 2}}, "Did you mean"),
        ({"env": None}, "Name the environment"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(sp.InputError, match=message):
        sp.pick(**{"policies": aiming(), "env": Aim()} | options)


def test_a_choice_prints_and_plots_with_names_as_text(tmp_path):
    choice = sp.pick({"<b>$x$": lambda _: [0.0], "far": lambda _: [2.0]}, Aim(), episodes=30)
    assert repr(choice).startswith("Pick <b>$x$")
    assert "<b>" not in choice._repr_html_()
    assert not choice.worth_more
    assert choice.plot().axes[0].get_yticklabels()[0].get_text().startswith("<b>$x$")


@pytest.fixture(scope="module")
def races(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    for goal in np.linspace(-2, 2, 9):
        sp.pick(aiming(), Aim(goal), episodes=10, attributes={"goal": goal}, history=folder)
    return folder


def test_a_history_answers_with_no_episodes(races):
    for goal in (-1.0, 1.5):
        choice = sp.pick(aiming(), Aim(goal), episodes=0, attributes={"goal": goal}, history=races)
        assert abs(choice.policy(None)[0] - goal) <= 0.5
        assert (
            sp.Race(list(aiming()), 0, attributes={"goal": goal}, history=races).choice().source in aiming()
        )


def test_a_history_is_a_table(races):
    table = sp.read_table(races)
    assert table.attributes == ["goal", *table.source_attributes]
    assert table.transfers["episodes"].sum() == sum(
        len(json.loads(path.read_text())["episodes"]) for path in races.glob("races/*.json")
    )
    assert sp.recommend(races, {"goal": 1.4})[0].source in ("at 1.00", "at 1.50", "at 2.00")


def test_a_wrong_prior_gives_way():
    names = list(aiming())
    tasks = pd.DataFrame({"task": [*names, *"uvwxyz"]})
    rows = [
        (name, target, -place + 0.1 * np.sin(place * n))
        for place, name in enumerate(names)
        for n, target in enumerate("uvwxyz")
    ]
    table = sp.TransferTable(tasks, pd.DataFrame(rows, columns=["source", "target", "benefit"]))
    assert sp.pick(aiming(), Aim(2.0), episodes=0, table=table).source == "at -2.00"
    assert sp.pick(aiming(), Aim(2.0), episodes=12, table=table).source == "at 2.00"


def test_a_changed_policy_inherits_nothing(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    before = {"a": lambda _: [0.0], "b": lambda _: [1.0], "gone": lambda _: [2.0]}
    sp.pick(before, Aim(), episodes=9, history=tmp_path)
    after = {"a": lambda seen: [5.0 * (seen[0] > 0.5)], "b": lambda _: [1.0], "new": lambda _: [3.0]}
    sp.pick(after, Aim(), episodes=9, history=tmp_path)
    assert "starting afresh: a." in caplog.text
    pairs = sp.read_table(tmp_path).transfers
    assert set(pairs.query("target == 'race 1'")["source"]) == {"b"}


def test_races_that_write_at_once_are_all_kept(tmp_path):
    script = f"""
import sourcepick as sp
policies = {{name: lambda seen, k=k: int(seen[2] + k * seen[3] > 0) for name, k in (("a", 0), ("b", -1))}}
for _ in range(4):
    sp.pick(policies, "CartPole-v1", episodes=4, history={str(tmp_path)!r})
"""
    writers = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert sp.read_table(tmp_path).transfers["episodes"].sum() == 32


def test_an_interrupted_race_keeps_its_episodes(tmp_path):
    class Interrupted(Aim):
        def step(self, action):
            if len(self.seeds) == 6:
                raise KeyboardInterrupt
            return super().step(action)

    with pytest.raises(KeyboardInterrupt):
        sp.pick(aiming(), Interrupted(), history=tmp_path)
    assert sp.read_table(tmp_path).transfers["episodes"].sum() == 5


def test_a_memory_that_holds_only_one_episode_is_no_fault():
    class Plan:
        def __init__(self, action):
            self.actions = [[action]] * 3

        def reset(self):
            self.left = list(self.actions)

        def act(self, _):
            return self.left.pop()

    choice = sp.pick({action: Plan(action) for action in range(4)}, Aim(2.0), episodes=8)
    assert (choice.source, choice.set_aside) == (2, {})


def test_a_factory_may_be_named_with_no_attributes():
    assert sp.pick({"left": lambda _: 0}, "gymnasium.envs.classic_control:CartPoleEnv", 1).episodes == 1


def test_a_function_gets_the_attributes_that_it_takes():
    attributes = {"goal": 2.0, "site": "north"}
    assert sp.pick(aiming(3), Aim, episodes=3, attributes=attributes).source == "at 2.00"
    assert sp.pick(aiming(3), partial(Aim, goal=-2.0), episodes=3, attributes=attributes).source == "at -2.00"
