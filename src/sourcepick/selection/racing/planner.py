"""The course of a race, on policies' numbers: which to play next, and when to stop."""

from collections.abc import Sequence

import numpy as np

from sourcepick.selection.racing import gradient, likeness
from sourcepick.selection.racing.belief import WEIGHED, Belief
from sourcepick.selection.racing.hypotheses import Prior, allowing_for, draw_hypotheses, without_priors
from sourcepick.selection.racing.inference import Measurements
from sourcepick.selection.racing.returns import ROUNDS, Returns, round_of
from sourcepick.selection.racing.settings import SETTINGS, Settings
from sourcepick.selection.racing.warp import Warp, fit_warp, usual_gap


class Planner:
    """``ask`` names a policy, which plays seed number ``counts[policy]``, and ``tell`` takes its return."""

    def __init__(
        self,
        count: int,
        seed: int | Sequence[int],
        apart: np.ndarray | None = None,
        priors: Sequence[Prior] = (),
        estimates: np.ndarray | None = None,
        settings: Settings = SETTINGS,
    ) -> None:
        self.priors, self.estimates, self.settings = priors, estimates, settings
        self.played: list[int] = []
        self.returns: list[float] = []
        self.queue: list[int] = []
        self.counts, self.running = np.zeros(count, int), np.ones(count, bool)
        self.seed, self._ties = seed, np.random.default_rng(seed).random(count)
        self.warp = Warp()
        self.set_likeness(apart)

    def set_likeness(self, apart: np.ndarray | None) -> None:
        """``apart`` [P, P] says how differently the policies act."""
        self.apart = apart
        self._hypotheses = draw_hypotheses(
            len(self.counts), apart, self.priors, self.estimates, self.settings
        )
        self._typical = (
            np.zeros(len(self.counts)) if apart is None else likeness.typicality(apart, self.settings)
        )
        self._belief: Belief | None = None

    def ask(self) -> int | None:
        """The same policy until its return is told, or None when the race is sure of its pick."""
        if not self.queue and self.running.any() and not self.sure():
            due = self._due()
            self.queue = self._plan(self._planning_belief()) if due is None else [due]
        return self.queue[0] if self.queue else None

    def tell(self, policy: int, episode_return: float) -> None:
        self.played.append(policy)
        self.returns.append(episode_return)
        self.counts[policy] += 1
        self.queue = self.queue[1:] if self.queue[:1] == [policy] else []
        self._belief = None

    def set_aside(self, policy: int) -> None:
        self.running[policy] = False
        self.queue = []

    @property
    def belief(self) -> Belief:
        """Reading it also brings ``summary`` and ``warp`` up to date."""
        if self._belief is None:
            self.summary = returns = Returns(np.array(self.played, int), np.array(self.returns))
            if self.returns:
                self.warp = fit_warp(returns.means, least=returns.luck)
            seen = returns.measurements(self.warp, self.settings)
            # The first rounds of the most played come first: they show both noise and how policies differ.
            telling = np.lexsort((self._ties[seen.policy], -self.counts[seen.policy], seen.seeds > 3))
            hypotheses = allowing_for(returns, self._hypotheses, self._typical, self.settings)
            self._belief = Belief(hypotheses, seen.take(telling), self.settings.kept)
        return self._belief

    def leader(self) -> int:
        return int(self.ranked(self.belief.mean)[0])

    def ranked(self, scores: np.ndarray) -> np.ndarray:
        """The policies that are still in the race, highest score first. The seed settles ties."""
        order = np.lexsort((self._ties, -scores.round(6)))
        return order[self.running[order]]

    def hopeful(self, belief: Belief) -> np.ndarray:
        """The leader, then the others by how high they could be."""
        hopes = belief.mean + 2 * belief.deviation
        hopes[self.ranked(belief.mean)[0]] = np.inf
        return self.ranked(hopes)

    def sure(self) -> bool:
        """Whether the pick's expected regret, at most Σ_j E (f_j − f_pick)⁺, is negligible."""
        mean, leader = self.belief.mean, self.leader()
        if self.counts[leader] < (self.settings.steady_proof if self._steady() else self.settings.proof):
            return False
        if self.running.sum() == 1:
            return True
        if self._fall_is_unmatched():
            return False
        if not np.ptp(self.returns):  # rewards may be rare
            return False
        if len(contenders := self._contenders(self.belief)) == 1:  # all the others are copies
            return True
        regret = np.exp(gradient.log_excess(*self.belief.gaps(contenders))).sum()
        return bool(regret < self.settings.sure * usual_gap(mean[self.running]))

    def _planning_belief(self) -> Belief:
        belief, played = self.belief, len(self.played)
        if self.priors and played >= self.settings.dissent_after and played % 2 == 0:
            return Belief(without_priors(belief.hypotheses), belief.posterior.seen, self.settings.kept)
        return belief

    def _plan(self, belief: Belief) -> list[int]:
        """The rest of a round for the policy that gains most by each episode. A large race plans several at once."""
        policies = self._contenders(belief)
        seen, rounds = belief.posterior.seen, round_of(self.counts[policies])
        episodes = ROUNDS[rounds + 1] - self.counts[policies]
        if len(seen):
            noise = np.ones(len(self.counts))
            noise[seen.policy] = seen.noisiness * seen.episodes
            planned = Measurements(
                policies, np.zeros(len(policies)), episodes, noise[policies] / episodes, rounds
            )
            shifts = gradient.shifts(belief.posterior, belief.weights, belief.means, planned)
            gains = gradient.log_gains(belief.mean[policies], shifts) - np.log(episodes)
        else:  # the first return only gives the level
            gains = belief.mean[policies]
        best = np.lexsort((self._ties[policies], -gains.round(6)))[: 1 + len(seen) // WEIGHED]
        return np.repeat(policies[best], episodes[best]).tolist()

    def _due(self) -> int | None:
        """A policy that the knowledge gradient might not ask for, since it trusts the model and expects no falls."""
        settings, returns, counts, played = self.settings, self.summary, self.counts, len(self.played)
        hopeful = self.hopeful(self.belief)
        leader, untried = int(hopeful[0]), hopeful[counts[hopeful] == 0]
        if len(untried) and len(returns.played) < settings.fresh_share * played:
            return int(untried[0])
        if not played or played < len(counts) <= settings.few or self._steady():
            return None

        def short(policy: int, of: int) -> bool:
            share = min(settings.leader_share * of, settings.proof)
            return self.running[policy] and 0 < counts[policy] < share

        highest = int(returns.played[returns.means.argmax()])  # which the model may take for mere luck
        if short(highest, played - len(counts)):
            return highest
        if short(leader, played):
            return leader
        if self._fall_is_unmatched():
            return next(int(it) for it in self.ranked(self.belief.mean) if it != returns.fallen)
        return None

    def _fall_is_unmatched(self) -> bool:
        fallen = self.summary.fallen
        return fallen is not None and self.running[fallen] and self.running.sum() > 1

    def _steady(self) -> bool:
        returns = self.summary
        quiet = returns.replay_spread < self.settings.steady * returns.gap
        return quiet and returns.repeats > 0 and not returns.tied

    def _contenders(self, belief: Belief) -> np.ndarray:
        """The leader, and the most hopeful of those that are not copies of it."""
        leader, *others = self.hopeful(belief)[: self.settings.contenders].tolist()
        return np.array([leader, *(it for it in others if not self._copies(it, leader))])

    def _copies(self, policy: int, other: int) -> bool:
        """Whether both have acted the same on all observations, and returned the same on many seeds.

        Where no actions tell any policies apart, those returns must all differ, as they do not at a ceiling.
        """
        common = min(self.counts[policy], self.counts[other])
        if common < self.settings.proof or (self.apart is not None and self.apart[policy, other]):
            return False
        played, returns = np.array(self.played), np.array(self.returns)
        own, others = (returns[played == it][:common] for it in (policy, other))
        return np.array_equal(own, others) and (self.apart is not None or len(set(own)) == common)
