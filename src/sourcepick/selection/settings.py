"""Every tuned constant of ``auto`` and of the intervals, with its reason.

benchmarks/selection_ablation.py switches each off in turn, and tests/selection/test_settings.py holds a case that
fails without it. Numbers elsewhere in this package bound time or memory, or are the published algorithms'.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    wild_attribute: float = 5.0
    """An attribute's value this many widths from the bulk sets no scale, or it would squeeze the rest into a point."""
    reach: float = 10.0
    """Standard scores are cut here, or a wild one would flatten the slope of every regression on distance."""
    skew: float = 1.0
    """A skewness above this calls for a logarithm: among sizes from 1 to 10,000, 10 is far from 100."""
    wild_benefit: float = 5.0
    """A lone benefit this many times further out than all others is not learned from. It is most likely a slip."""
    tail: float = 4.0
    """Benefits are pulled in to this many times the 95th percentile of their gaps, or crashes drown the rest."""
    stakes: float = 0.5
    """A target's benefits are divided by this power of their spread. At 0 the targets with most at stake drown
    the others, and at 1 those where nothing matters count as much, although they add nothing to the loss."""
    rank_share: float = 0.15
    """The share of ranks in what is learned. They tell good sources apart where scores meet a ceiling. More
    would predict differences there that are not real, and widen the intervals."""
    ridge: float = 10.0
    """The slopes on distances shrink as if by this many pairs, or a small table would fit its noise."""
    nearness: float = 1.0
    """Before any data, a typical distance costs this many standard deviations of benefit. At 0, tables of four to six
    tasks and sparse ones pick worse."""
    prior_width: float = 2.0
    """The standard deviation of the logarithm of a kernel's parameter. Near 0, none is learned from the table."""
    target_prior_width: float = 1.0
    """The same where a target has just one number, such as its level. Wider, a few targets are fitted too well,
    and intervals come out too narrow."""
    few_sources: float = 1 / 3
    """With at most this many sources for each target, models/router.py learns their leads. It follows cliffs and
    ceilings better. With more, what the sources have in common is worth as much. The next four are its settings."""
    routing_skew: float = 0.5
    """Its ``skew``. Tasks drawn from 1 to 10 on a logarithmic scale have 0.8, and their cliffs crowd at the low end."""
    doubt: float = 0.4
    """A typical distance from a source's own task costs this many standard deviations of its lead. At 0, a task
    beyond those measured goes to any source that has never failed, and not to the one that trained beside it."""
    best_at_home: bool = True
    """A source counts as no worse than the others on its own task. That pair is left out of a table, and may be all
    that speaks for the source in its corner."""
    noise_range: float = 10.0
    """A pattern in the leads may be this many times more or less noisy than all together. At 1, the small
    differences between the best sources are trusted as much as the large ones between good and bad."""
    unproven_share: float = 0.4
    """What is kept of the differences between sources where a small table holds no evidence of any. The order
    stays, but chances are no longer stated on the strength of noise."""
    level_doubt: float = 0.5
    """The mean level m, of standard error e, shrinks to m³ / (m² + doubt · e²), for the same reason. With more,
    the chances on three tasks stay too near a half."""
    remote: float = 2.0
    """A task this many times further from the measured targets than they are from each other gets a notice, and
    beyond that its intervals widen as a random walk does, with the square root of the distance."""
    drift: float = 0.08
    """Each standard score outside the measured range adds this share of the benefits' variance to the square of an
    error's size. Among several attributes, a task can be well outside in one and still not be remote."""
    error_prior: float = 10.0
    """A target, a source or a range of predictions is taken for as predictable as the rest, as if on this many
    pairs, and errors for normal. Without limit, a table's intervals are all equally wide and symmetric."""


SETTINGS = Settings()
