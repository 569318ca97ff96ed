"""Families for races: rules for running a business."""

from itertools import product

import numpy as np
from racing_played import TASKS, Played, best_of, log_uniform, replayable


def inventory(rng: np.random.Generator) -> Played:
    """Lost sales over 50 days. A policy is the best reorder point and quantity of a task of its own."""

    def draw(count):
        demand, holding, ordering = rng.uniform([3, 0.05, 1], [12, 0.6, 30], (count, 3)).T
        return np.c_[demand, rng.integers(1, 5, count), holding, ordering]

    def play(task, rules, seeds):
        demand, lead, holding, ordering = task
        stock, profit, seen = np.full((len(rules), seeds), 20.0), 0, []
        coming = [np.zeros_like(stock)] * int(lead)
        for wanted in rng.poisson(demand, (50, seeds)):
            position = stock + sum(coming)
            order = (position <= rules[:, :1]) * rules[:, 1:]
            arrived, *coming = *coming, order
            sold = np.minimum(stock + arrived, wanted)
            stock = stock + arrived - sold
            profit = profit + 5 * sold - 2 * order - ordering * (order > 0) - holding * stock
            seen.append(position[:, 0])
        return profit, np.array(seen)

    grid = np.array(list(product(range(0, 70, 2), range(4, 80, 3))))
    rules = best_of(play, [(task, grid) for task in draw(64)], 20)
    return replayable(
        draw(TASKS),
        lambda task: play(task, rules, 200),
        lambda seen: (seen <= rules[:, :1]) * rules[:, 1:],
        rng,
    )


def maintenance(rng: np.random.Generator) -> Played:
    """A machine wears, earns less, and may break. A policy replaces it by its age and its noisily measured wear."""

    def draw(count):
        return log_uniform(rng, [0.01, 1, 5], [0.08, 8, 60], count)

    def act(rules, wear, age):
        return (wear > rules[:, :1]) | (age > rules[:, 1:])

    def play(task, rules, seeds):
        rate, price, damage = task
        wear, age, total, seen = np.zeros((len(rules), seeds)), 0, 0, []
        for chance, worn, error in zip(
            *rng.random((2, 100, seeds)), rng.normal(0, 0.1, (100, seeds)), strict=True
        ):
            age = age + np.ones_like(wear)
            seen.append(np.c_[wear[:, 0] + error[0], age[:, 0]])
            replaced = act(rules, wear + error, age)
            broken = ~replaced & (chance < 0.2 * wear**3)
            total = total + 1 - 0.5 * wear - price * (replaced | broken) - damage * broken
            wear, age = ~(replaced | broken) * np.array([wear - rate * np.log(worn), age])
        return total, np.array(seen)

    grid = np.array(list(product(np.linspace(0.15, 1.2, 12), np.geomspace(4, 80, 10))))
    rules = best_of(play, [(task, grid) for task in draw(40)], 30)
    return replayable(draw(TASKS), lambda task: play(task, rules, 200), lambda seen: act(rules, *seen.T), rng)


def pricing(rng: np.random.Generator) -> Played:
    """Forty seats are sold over 60 days. A policy sets the price by the share of seats left over that of days."""

    def draw(count):
        return log_uniform(rng, [0.8, 5, 1.5], [4, 15, 5], count)

    def act(rules, seats, days):
        return rules[:, :1] * ((days / 60) / (np.maximum(seats, 1) / 40)) ** rules[:, 1:]

    def play(task, rules, seeds):
        arrivals, worth, shape = task
        seats, total, seen = np.full((len(rules), seeds), 40), 0, []
        busy = arrivals * rng.lognormal(0, 0.2, seeds)
        for days in range(60, 0, -1):
            price = act(rules, seats, days)
            offers = worth * rng.weibull(shape, (12, seeds)) * (np.arange(12)[:, None] < rng.poisson(busy))
            seen.append(np.c_[seats[:, 0], np.full(len(rules), days)])
            sold = np.minimum(seats, np.sum(offers[:, None] > price, axis=0))
            seats, total = seats - sold, total + sold * price
        return total, np.array(seen)

    searches = [(task, rng.uniform([3, 0], [20, 1], (40, 2))) for task in draw(50)]
    rules = best_of(play, searches, 10)
    return replayable(draw(TASKS), lambda task: play(task, rules, 200), lambda seen: act(rules, *seen.T), rng)


def dispatching(rng: np.random.Generator) -> Played:
    """Six textbook rules order 20 jobs on a machine, and late jobs cost. The shop is live: no seed repeats a day."""

    def act(jobs):
        """``jobs`` is [rules, ..., jobs, 4]: the time waited, the work, the time until due, and the weight."""
        waited, work, due, weight = np.moveaxis(jobs, -1, 0)
        slack = due - work
        urgencies = [  # first come, shortest, earliest due, least slack, weighted shortest, critical ratio
            waited[0],
            -work[1],
            -due[2],
            -slack[3],
            weight[4] / work[4],
            -due[5] / work[5],
        ]
        return np.where(waited >= 0, urgencies, -np.inf).argmax(-1)

    def play(task):
        load, allowance, spread, penalty = task
        shape = 6, 1000, 20
        arrival, work = rng.exponential(1 / load, shape).cumsum(-1), rng.gamma(2, 0.5, shape)
        due, weight = arrival + work + rng.uniform(0, 2 * allowance, shape), rng.lognormal(0, spread, shape)
        now, total, seen = 0, 0, []
        for _ in range(20):
            now = np.maximum(now, arrival.min(-1, keepdims=True))
            jobs = np.stack([now - arrival, work, due - now, weight], -1)
            chosen = np.arange(20) == act(jobs)[..., None]
            now, arrival = now + np.sum(work * chosen, -1, keepdims=True), np.where(chosen, np.inf, arrival)
            total = total - np.sum(chosen * weight * (np.maximum(now - due, 0) / 5) ** penalty, -1)
            seen.append(jobs[:, 0])
        return total, np.array(seen)

    tasks = rng.uniform([1, 1, 0, 0.3], [1.6, 5, 0.6, 2.5], (TASKS, 4))
    return replayable(tasks, play, lambda seen: act(np.array([seen] * 6)), rng)


def drilling(rng: np.random.Generator) -> Played:
    """Of 60 sites, drill those whose three surveys look good. Most wells are dry, and a few pay for all the rest."""

    def draw(count):
        return np.c_[rng.dirichlet([1, 1, 1], count), log_uniform(rng, [0.3], [4], count)]

    def act(rules, surveys):
        return surveys @ rules[:, :3].T > rules[:, 3]

    def play(task, rules, seeds):
        *telling, cost = task
        surveys = rng.normal(size=(seeds, 60, 3))
        odds = np.exp(-4 + 2 * surveys @ telling / np.linalg.norm(telling))
        oil = (rng.random((seeds, 60)) < odds / (1 + odds)) * rng.lognormal(2, 1.1, (seeds, 60))
        total = np.einsum("swp,sw->ps", act(rules, surveys), oil - cost)
        return total, surveys[0, :, None].repeat(len(rules), 1)

    def drawn_rules(count):
        directions = rng.normal(0.5, 0.7, (count, 3))
        return np.c_[
            directions / np.linalg.norm(directions, axis=1, keepdims=True), rng.uniform(-0.5, 2, count)
        ]

    searches = [(task, drawn_rules(10)) for task in draw(160)]
    rules = best_of(play, searches, 30)
    return replayable(draw(TASKS), lambda task: play(task, rules, 1000), lambda seen: act(rules, seen).T, rng)
