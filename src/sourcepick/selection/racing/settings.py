"""The constants that shape a race. docs/methods-racing.md explains the model.

Variances are relative to that between the policies' means. A pair is the mean and deviation of a prior.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    hypotheses: int = 128
    """How many are weighed."""
    kept: int = 16
    """How many of them, drawn by their weights, make the estimates."""
    contenders: int = 48
    """How many policies, those that could be highest, are considered for the next episode."""
    leader_share: float = 0.2
    """The leader is given this share of the episodes so far. What wins a few of them may still fail now and then."""
    proof: int = 10
    """But only up to so many. It also takes so many to be sure of a pick, or that another policy is a copy of it."""
    fresh_share: float = 1 / 3
    """While some policies are untried, at least this share of episodes try one. Likeness may have misjudged them."""
    few: int = 16
    """Among so few policies, no replay is due until there have been as many episodes."""
    steady: float = 0.003
    """No share is due while replays deviate by less than this part of the usual gap to the best policy."""
    steady_proof: int = 4
    """Then a pick needs only so many episodes."""

    power: float = 1.5
    """Returns fall with this power of the distance from the best way to act."""
    tilted: float = 0.4
    """The share of what like policies have in common that follows from where that best way lies."""
    typical: float = 0.28
    """The slope of returns on how typically a policy acts. Where the best action is a compromise, outliers are poor."""
    typical_doubt: float = 0.2
    """The deviation of that slope, for in some families the outliers are best."""
    typical_when_tied: float = 1.2
    """What is added to the slope where returns tie, since what little tells them apart often favours the reckless."""
    unlike: tuple[float, float] = (-3.0, 1.4)
    """The log odds of a policy's own variance to that shared with those that act alike."""

    noise: tuple[float, float] = (-1.0, 1.9)
    """The log of the variance of an episode's own noise."""
    common_luck: tuple[float, float] = (-1.0, 1.9)
    alike_luck: tuple[float, float] = (-2.0, 1.9)
    """The same for the luck of a seed: that which all policies share, and that which only the like do."""
    usual_episodes: float = 3.0
    """A policy's noise is estimated as if it had also played so many episodes with the usual noise."""
    rare: float = 10.0
    """The variance of a rare turn, such as a fall, when it comes."""

    unseen: float = 0.9
    """Intervals reach lower by this share of a fall that has not shown yet, over the root of a policy's episodes."""
    unseen_reach: float = 4.0
    """Such a fall is at most so many deviations of replays."""

    distrust: float = 0.2
    """The share of hypotheses that ignore a prior, so that a wrong one gives way."""
    dissent_after: int = 10
    """From so many episodes on, they alone choose every other one. A prior's favourites never show it to be wrong."""
    prior_weight: tuple[float, float] = (0.85, 0.15)
    """What the others multiply its mean by."""
    beyond_prior: float = 0.3
    """The most variance that they add to it."""
    noise_doubt: tuple[float, float] = (0.25, 0.9)
    """The log of this task's noise over that of earlier races."""

    sure: float = 0.001
    """A race ends when the pick's expected regret is below this share of the usual gap to the best policy."""
    trifle: float = 0.01
    """More episodes are worth it while that share is above this."""


SETTINGS = Settings()
