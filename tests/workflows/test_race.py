import numpy as np
import pytest

import sourcepick as sp


def run(race, play):
    while trial := race.ask():
        race.tell(trial, play(trial))
    return race.choice()


def noisy(trial, noise=0.3):
    return trial.source + noise * np.random.default_rng([trial.source, trial.seed]).normal()


def test_a_race_stops_when_it_is_sure():
    choice = run(sp.Race(range(5), episodes=500), lambda trial: noisy(trial, 0.05))
    assert choice.source == 4
    assert choice.episodes < 50
    assert not choice.worth_more


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1, -1e6)])
def test_units_do_not_matter(scale, shift):
    plain = run(sp.Race(range(6), episodes=10), noisy)
    other = run(sp.Race(range(6), episodes=10), lambda trial: shift + scale * noisy(trial))
    assert other.trials["source"].equals(plain.trials["source"])
    assert ((other.ranking["low"] - shift) / scale).tolist() == pytest.approx(
        plain.ranking["low"].tolist(), rel=1e-4
    )


def test_equal_returns_name_no_winner():
    choice = run(sp.Race(["a", "b", "c"], episodes=12), lambda _: 0.1)
    assert choice.ranking["episodes"].tolist() == [4, 4, 4]
    assert choice.ranking["chance_best"].tolist() == pytest.approx([1 / 3] * 3, abs=0.05)
    assert "none told the policies apart" in choice.summary()


def test_ties_on_a_deterministic_task_share_the_chance():
    choice = run(sp.Race(range(4), episodes=24), lambda trial: min(trial.source, 2))
    assert set(choice.ranking["source"][:2]) == {2, 3}
    assert choice.ranking["chance_best"][:2].tolist() == pytest.approx([0.5, 0.5], abs=0.15)


@pytest.mark.parametrize(("count", "episodes"), [(12, 14), (25, 30)])
def test_with_no_noise_hardly_an_episode_is_wasted(count, episodes):
    for seed in range(3):
        means = np.random.default_rng(seed).normal(size=count)
        race = sp.Race(range(count), episodes=episodes, seed=seed)
        while trial := race.ask():
            race.tell(trial, means[trial.source])
        assert race.choice().source == means.argmax()


def test_one_policy_and_one_episode():
    assert run(sp.Race([7], episodes=30), noisy).ranking["chance_best"].tolist() == [1]
    choice = run(sp.Race(range(5), episodes=1), noisy)
    assert choice.ranking["episodes"].iloc[0] == 1
    assert choice.worth_more


def test_rare_disasters_count_in_full():
    race, played = (
        sp.Race(["risky", "steady", "poor"], episodes=60),
        dict.fromkeys(["risky", "steady", "poor"], 0),
    )

    def play(trial):
        played[trial.source] += 1
        return {"risky": 10 if played["risky"] % 3 else -30, "steady": 5, "poor": 0}[trial.source]

    assert run(race, play).source == "steady"


def test_estimates_and_actions_guide_a_race_of_names():
    first = sp.Race(range(50), estimates={name: -abs(name - 20) for name in range(40)}).ask()
    assert first.source == 20
    race = sp.Race(range(200), episodes=12, actions={name: [name / 10] * 3 for name in range(200)})
    assert abs(run(race, lambda trial: -abs(trial.source - 141)).source - 141) <= 5


def test_a_trial_waits_until_it_is_told_once():
    race = sp.Race(["a", "b"], episodes=5)
    trial = race.ask()
    assert race.ask() == trial
    with pytest.raises(sp.InputError, match="one number"):
        race.tell(trial, "fell over")
    race.tell(trial, np.nan)
    with pytest.raises(sp.InputError, match="not waiting"):
        race.tell(trial, 1.0)
    assert list(run(race, lambda _: 1.0).set_aside) == [trial.source]


def test_a_saved_race_goes_on_as_if_it_had_not_stopped(tmp_path):
    def new(history):
        run(sp.Race(range(6), episodes=8, history=history), noisy)
        return sp.Race(range(6), episodes=9, history=history, estimates={0: 1, 1: 2})

    whole, path = run(new(tmp_path / "a"), noisy), tmp_path / "race.npz"
    new(tmp_path / "b").save(path)
    while trial := (race := sp.Race.load(path)).ask():
        race.tell(trial, noisy(trial._replace(source=int(trial.source))))
        race.save(path)
    assert race.choice().ranking["low"].equals(whole.ranking["low"])
    assert sp.read_table(tmp_path / "b").transfers.equals(sp.read_table(tmp_path / "a").transfers)
    with pytest.raises(sp.InputError, match="another race"):
        sp.Race(["a"]).save(path)


def test_intervals_and_chances_hold_although_the_race_chooses():
    held, chances, right = [], [], []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        means = rng.normal(size=8)
        race = sp.Race(range(8), episodes=14, seed=seed)
        while trial := race.ask():
            race.tell(trial, rng.normal(means[trial.source], 0.7))
        choice = race.choice()
        ranking, true = choice.ranking, means[choice.ranking["source"]]
        held.append(((ranking["low"] <= true) & (true <= ranking["high"])).mean())
        chances.append(ranking["chance_best"].iloc[0])
        right.append(choice.source == means.argmax())
    assert np.mean(held) == pytest.approx(0.8, abs=0.1)
    assert np.mean(chances) == pytest.approx(np.mean(right), abs=0.15)


def test_seeds_that_outweigh_the_policies_cancel_but_widen_the_intervals():
    choice = run(sp.Race(range(6), episodes=20), lambda trial: noisy(trial, 0.05) + trial.seed % 200)
    assert choice.source == 5
    assert 20 < choice.ranking.eval("high - low").iloc[0] < 400


def test_a_policy_that_blows_up_does_not_blur_the_others():
    assert (
        run(
            sp.Race(range(6), episodes=20), lambda trial: noisy(trial, 0.05) if trial.source else -1e12
        ).source
        == 5
    )


def test_a_trial_from_before_saving_can_be_told_whatever_its_name(tmp_path):
    race = sp.Race(range(4))
    trial = race.ask()
    race.save(tmp_path / "race")
    race = sp.Race.load(tmp_path / "race")
    race.tell(trial, 1.5)
    assert race.choice().trials["return"].tolist() == [1.5]


def test_an_empty_history_and_no_episodes_are_nothing_to_go_on(tmp_path):
    with pytest.raises(sp.InputError, match="nothing to go on"):
        sp.Race(range(4), episodes=0, history=tmp_path / "mistyped")


def test_where_returns_tie_an_outlier_that_fails_cheaply_does_not_win():
    def play(trial):
        """Two give up at once. The others reach the goal on half of the seeds, and lose a little on the rest."""
        return -0.02 if trial.source >= 18 else 1.0 if trial.seed % 2 else -0.1

    actions = {name: [name + 30.0 * (name >= 18)] for name in range(20)}
    picks = [run(sp.Race(range(20), 10, seed=seed, actions=actions), play).source for seed in range(30)]
    assert np.mean(np.array(picks) >= 18) < 0.2


def test_doubt_about_the_seeds_reaches_about_as_far_down_as_up():
    returns = {0: iter([-830, -1660]), 1: iter([-850, -1706])}
    best = run(sp.Race(range(2), episodes=4), lambda trial: next(returns[trial.source])).ranking.iloc[0]
    assert best.mean_return - best.low < 2 * (best.high - best.mean_return)


def test_a_copy_of_the_pick_does_not_use_up_the_budget():
    skills = [0, 1, 2, 3, 4, 4]
    race = sp.Race(range(6), episodes=200, actions={name: [float(it)] for name, it in enumerate(skills)})
    choice = run(race, lambda trial: noisy(trial._replace(source=skills[trial.source])))
    assert choice.source in (4, 5)
    assert choice.episodes < 100
    assert not choice.worth_more


def test_policies_that_only_seem_to_be_copies_are_told_apart():
    actions = {name: [float(name >= 6) * name] for name in range(10)}
    race = sp.Race(range(10), episodes=30, actions=actions)
    assert run(race, lambda trial: noisy(trial, 0.1) - 20 * (trial.source >= 6)).source == 5


def test_intervals_stay_between_failure_and_success():
    def play(trial):
        return float(np.random.default_rng([trial.source, trial.seed]).random() < trial.source / 5)

    ranking = run(sp.Race(range(6), episodes=30), play).ranking
    assert (ranking["low"].min(), ranking["high"].max()) == (0, 1)


def test_a_few_very_bad_policies_do_not_make_the_others_differences_a_trifle():
    choice = run(sp.Race(range(10), episodes=20), lambda trial: noisy(trial, 5) - 1e5 * (trial.source < 2))
    assert choice.worth_more


def test_a_lone_best_policy_among_ties_is_found_when_all_can_be_tried():
    actions = {name: [name / 10] for name in range(30)}
    for best in (3, 17, 28):
        race = sp.Race(range(30), episodes=100, actions=actions)
        assert (
            run(race, lambda trial, best=best: min(trial.source // 10, 1) + 2 * (trial.source == best)).source
            == best
        )


def test_a_policy_that_blows_up_has_no_chance_among_noisy_ones():
    ranking = run(
        sp.Race(range(6), episodes=12), lambda trial: noisy(trial, 3) if trial.source else -1e12
    ).ranking
    assert ranking.iloc[-1][["source", "chance_best"]].tolist() == [0, 0]
