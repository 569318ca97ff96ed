import gymnasium
import numpy as np
import pytest

import sourcepick as sp
from sourcepick.selection.planning.routing import crossed_interval
from sourcepick.study.results.notes import stored_comparison
from sourcepick.study.spec.unseen import unseen_tasks


class Aim(gymnasium.Env):
    """One shot at a goal that the observation does not show. The next observation shows the miss."""

    def __init__(self, goal):
        self.goal = goal
        self.observation_space = self.action_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(1), {}

    def step(self, action):
        return self.goal - action, -abs(self.goal - action[0]), True, False, {}


class Regression(sp.Agent):
    """Linear in the observation, by the least-mean-squares rule."""

    def __init__(self, make_env, seed, weights):
        super().__init__(make_env)
        self.env = make_env()
        self.slopes = np.zeros(len(self.env.reset(seed=seed)[0])) if weights is None else weights["slopes"]

    def train(self, budget):
        for _ in range(min(budget)):
            observation, _ = self.env.reset()
            self.slopes = self.slopes + 0.2 * self.env.step(self.act(observation))[0][0] * observation
        return sp.Effort(min(budget), min(budget))

    def act(self, observation):
        return np.array([self.slopes @ observation])

    def weights(self):
        return {"slopes": self.slopes}


class Learner(sp.Learner):
    def start(self, make_env, seed, weights=None):
        return Regression(make_env, seed, weights)


def aiming(tasks=None, folder=None, **how):
    quick = {"source_episodes": 60, "target_episodes": 0, "eval_episodes": 1, "checkpoints": 1, "repeats": 3}
    return sp.Study.create(Aim, tasks, Learner(), folder, **quick, **how)


RANGES = {"ranges": {"goal": {"low": 0.0, "high": 12.0}}, "count": 16}


def test_specialists_beat_a_blind_generalist_and_every_reader_then_works(tmp_path):
    study = aiming(folder=tmp_path / "study", **RANGES)
    result = sp.cover_study(study, 3, workers=1, generalist="blind")
    goals = study.tasks().set_index("task")["goal"]
    assert sorted(goals[result.rounds["source"]]) == pytest.approx([2, 6, 10], abs=1.2)

    scores = result.comparison.options.set_index("option")["score"]
    assert scores["specialists, routed"] == pytest.approx(-1, abs=0.2)  # a quarter of each one's third
    assert scores["best single specialist"] == pytest.approx(-3, abs=0.4)
    assert result.comparison.use == "specialists"
    assert not set(result.comparison.routes["task"]) & set(goals.index)
    assert study.source_curve("blind generalist x3").trained[-1] == 3 * 60
    assert "Use the specialists" in repr(result) and "<table" in result._repr_html_()

    assert goals[sp.recommend(study, {"goal": 11.3})[0].ranking["source"][0]] > 8
    assert goals[sp.pick(study, attributes={"goal": 0.7}, episodes=6).source] < 4
    assert sp.export_table(study, tmp_path / "table").matrix().shape == (4, 16)
    page = sp.write_report(study).read_text(encoding="utf-8")
    assert len(page) > 10_000 and "not been played" not in page
    assert result.comparison.summary() in page
    assert "one generalist" not in sp.write_report(study, benefit="final").read_text(encoding="utf-8")
    altered = aiming(folder=tmp_path / "study", **RANGES, self_transfer=True)
    assert stored_comparison(altered.plan, altered.store) is None
    assert sp.cover_study(study, 3, workers=1, generalist="blind").tally.runs_done == 0


def test_an_informed_generalist_beats_specialists_where_it_can_learn_the_rule(tmp_path):
    study = aiming(**RANGES)
    comparison = sp.cover_study(study, 3, workers=1).comparison
    assert (comparison.generalist, comparison.use) == ("informed generalist x3", "generalist")
    assert comparison.lead.mean == pytest.approx(-1, abs=0.2)
    sp.recommend(study, {"goal": 4.0}, save_policy=tmp_path / "policy.npz")
    policy = sp.load_policy(tmp_path / "policy.npz", lambda: Aim(4.0), learner=Learner())
    assert policy.act(np.ones(1)) == pytest.approx(4, abs=0.01)


def test_listed_tasks_that_judge_are_kept_from_both_sides():
    study = aiming([{"goal": goal} for goal in range(12)])
    result = sp.cover_study(study, 2, workers=1)
    judges = set(result.comparison.routes["task"])
    trained_on = {task for source in study.sources() for task in source.tasks}
    assert len(judges) == 3 and len(trained_on) == 9 and not judges & trained_on
    assert result.assignment["source"].notna().sum() == 12


def test_a_grid_is_judged_between_its_values_that_need_not_be_whole():
    study = sp.Study.create("CartPole-v1", grid={"length": [0.1, 1.0, 10.0], "force_mag": [5, 10]})
    new = unseen_tasks(study.settings, study.spec.tasks(), 40).new
    assert {task["force_mag"] for task in new} == {5, 10}
    assert np.histogram([task["length"] for task in new], [0.1, 1, 10])[0] == pytest.approx(20, abs=2)


def test_the_interval_holds_when_each_repeat_has_its_own_luck():
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(1000, 30, 1)) + rng.normal(0, 0.5, (1000, 1, 3)) + rng.normal(size=(1000, 30, 3))
    assert 0.93 < np.mean([low < 0 < high for _, low, high in map(crossed_interval, draws)]) < 0.995


def test_the_command_trains_only_k_tasks_and_serves_each_task_by_the_nearest(toy_study, tmp_path):
    study = toy_study(goals=(1, 2, 3, 21, 22, 23), noise=0, source_episodes=100)
    refused = study.run("cover", "--sources", 2, "--plot", study.folder / "toy.py")
    assert refused.returncode == 2 and not (study.folder / "results.sqlite").exists()

    result = study.json("cover", "--sources", 2, "--workers", 1, "--plot", tmp_path / "cover.png")
    assert (result["runs_done"], result["comparison"]) == (2 * 2 * (1 + 6), None)
    for row in result["assignment"]:
        miss = abs(int(row["task"][5:]) - int(row["source"][5:]))
        assert miss <= 2
        assert row["score"] == pytest.approx(-0.813 * miss, abs=0.01)
    assert (tmp_path / "cover.png").stat().st_size > 5000


@pytest.mark.parametrize(
    ("sources", "generalist", "message"), [(4, "auto", "has 3 tasks"), (2, "blind", "takes unseen tasks")]
)
def test_what_cannot_be_done_is_refused_before_any_training(sources, generalist, message):
    with pytest.raises(sp.InputError, match=message):
        sp.cover_study(
            aiming([{"goal": goal} for goal in range(3)]), sources, workers=1, generalist=generalist
        )


def test_a_task_whose_training_fails_is_given_to_no_other(toy_study, monkeypatch):
    monkeypatch.setenv("TOY_RAISE", "2")
    result = sp.cover_study(toy_study(goals=(1, 2, 3), noise=0).folder, 3, workers=1, generalist="none")
    assert "goal=2" in set(result.rounds["source"]) and result.tally.runs_failed
    assert result.assignment["source"].dropna().tolist() == ["goal=1", "goal=3"]


def test_a_budget_covers_generalists_too():
    study = aiming(ranges=RANGES["ranges"], count=6, generalists=["blind"], budget=20)
    sp.measure(study, workers=1)
    pairs = study.table().pairs()
    assert len(pairs) == 20 and "blind generalist" in set(pairs["source"]) - set(pairs["target"])


def test_policies_that_belong_to_no_task_are_refused_with_the_remedy():
    study = sp.Study.create("CartPole-v1", [{"length": 0.3}, {"length": 1.0}], policies={"left": lambda _: 0})
    with pytest.raises(sp.InputError, match="give trained_on"):
        sp.cover_study(study, 1, workers=1)
